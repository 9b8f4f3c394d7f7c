"""Cut-offs, in SDs or as raw scores, at either end of the scale."""

import re
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.stats.score_scales import STANDARD_SCALE

MAX_CUTOFF_COUNT = 6
"""As many as fit on a person's one-page report."""
MAX_ABS_SD = 5
_MAX_QUOTED_LENGTH = 30
_CUTOFF_PATTERN = re.compile(
    r"(?:(?P<sign>[<>])=?)?(?P<value>[+-]?[0-9]{1,9}(?:\.[0-9]{1,9})?)(?P<unit>sds?|z)?"
)


@dataclass(frozen=True)
class Cutoff:
    """A cut-off as stated. `value` is in SDs from the mean or raw, and `sign` is "<", ">" or ""."""

    value: float
    is_in_sds: bool = True
    sign: str = ""

    @property
    def label(self) -> str:
        """The form for a report: "−2 SD" or "raw 42"."""
        text = f"{self.value:+g} SD" if self.is_in_sds else f"raw {self.value:g}"
        return text.replace("-", "−")

    @property
    def name(self) -> str:
        """The form for a column's name: "minus_2_sd" or "raw_42"."""
        return self.label.lower().replace("−", "minus ").replace("+", "plus ").replace(" ", "_")

    @property
    def probability_column(self) -> str:
        """The name of the column with the probability that the true score is beyond it."""
        return f"prob_beyond_{self.name}"

    @property
    def count_column(self) -> str:
        """The name of the cohort table's column with the number of people beyond it."""
        return f"beyond_{self.name}"

    def is_lower_tail(self, *, default: bool, lower_is_better: bool = False) -> bool:
        """Return whether it selects low standard scores, which without a `sign` is `default`."""
        if not self.sign:
            return default
        return (self.sign == "<") != (lower_is_better and not self.is_in_sds)

    def check_range(self, min_score: float, max_score: float) -> None:
        """Raise an `InputError` if it is a raw score outside `min_score` to `max_score`."""
        if not self.is_in_sds and not min_score <= self.value <= max_score:
            raise InputError(
                t"A raw {Option('cutoff')} must be in this test's range, {min_score:g} to "
                t"{max_score:g}, got {self.value:g}. For SDs from the mean, use "
                t"{Option('cutoff', f'{self.value:g}sd')}.",
                code="invalid-option",
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class ResolvedCutoff:
    """A cut-off on one model's scale. A scalar holds for everyone, and an array is (people,).

    Attributes
    ----------
    is_lower_tail
        Whether it selects low standard scores.
    z, raw
        Its position as a normal deviate and as a raw score. `raw` is NaN if no score reaches it.
    is_beyond
        Whether each observed score is at or beyond it.
    probability
        The probability that each true score is beyond it, or None without a measurement error.
    expected_proportion
        The proportion of the norm population whose observed score is at or beyond it.
    """

    cutoff: Cutoff
    is_lower_tail: bool
    z: float | Floats
    raw: float | Floats
    is_beyond: Mask
    probability: Floats | None
    expected_proportion: float | Floats

    @property
    def standard_score(self) -> float:
        """Its standard score, or NaN if that differs between people."""
        return np.nan if isinstance(self.z, np.ndarray) else STANDARD_SCALE.from_z(self.z)

    def compute_expected_proportion(self, is_included: Mask) -> float:
        """Average `expected_proportion` over the rows of `is_included`. NaN if there are none."""
        proportions = np.broadcast_to(self.expected_proportion, is_included.shape)[is_included]
        return float(proportions.mean()) if len(proportions) else np.nan


DEFAULT_CUTOFFS = (Cutoff(-1), Cutoff(-2))
RATING_CUTOFFS = (Cutoff(-2), Cutoff(2))
"""The default for one rating scale, on which either end may be the unusual one."""


def parse_cutoffs(option_value: object) -> tuple[Cutoff, ...]:
    """Parse one or more values such as "-2sd", "+1.5 SD", 42 or ">68", or return the defaults."""
    texts = [
        text
        for item in to_list(option_value)
        for text in re.split(r";|, ", str(item))
        if text.strip()
    ]
    cutoffs = tuple({cutoff.label: cutoff for cutoff in map(_parse_cutoff, texts)}.values())
    if len(cutoffs) > MAX_CUTOFF_COUNT:
        raise InputError(
            t"{Option('cutoff')} takes at most {MAX_CUTOFF_COUNT} cut-offs, got {len(cutoffs)}.",
            code="limit-exceeded",
        )
    return cutoffs or DEFAULT_CUTOFFS


def _parse_cutoff(text: str) -> Cutoff:
    match = _CUTOFF_PATTERN.fullmatch("".join(text.casefold().replace("−", "-").split()))
    if not match:
        raise InputError(
            t"{Option('cutoff')} must be in SDs from the mean, such as -2sd or +1.5sd, or a raw "
            t"score, such as 42 or >68. Got '{text.strip()[:_MAX_QUOTED_LENGTH]}'.",
            code="invalid-option",
        )
    cutoff = Cutoff(float(match["value"]), is_in_sds=bool(match["unit"]), sign=match["sign"] or "")
    if cutoff.is_in_sds and abs(cutoff.value) > MAX_ABS_SD:
        raise InputError(
            t"{Option('cutoff')} must be within {MAX_ABS_SD} SD of the mean, got {cutoff.label}.",
            code="invalid-option",
        )
    return cutoff
