"""The raw scores that a printed range can start and end at, indexed from the worst to the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log10

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.grid import compute_likely_range
from faceperc.base.arrays import Floats, Ints
from faceperc.base.formatting import format_significant_digits
from faceperc.norms.model import NormModel, ScoreScale
from faceperc.norms.prediction import compute_centiles
from faceperc.stats.score_scales import STANDARD_SCALE

# An unbounded score is searched this many times its likely range beyond it, for heavy tails.
SEARCH_RANGE_COUNT = 100
# An SD near 0, as at a floor, counts as this proportion of the median SD.
MIN_SD_PROPORTION = 0.1
# Scores with a step such as 100 / 54 are written to this many of its significant digits.
STEP_DIGITS = 3
# Whole scores up to this far apart need not be multiples of their step, as odd scores are not.
MAX_OFFSET_STEP = 10


@dataclass(frozen=True)
class RawGrid:
    """The multiples of `step` from `first_index` to `last_index`. A higher index is better."""

    scale: ScoreScale
    step: float
    first_index: int
    last_index: int
    has_whole_points: bool = False

    @property
    def signed_step(self) -> float:
        """The change in the raw score from one index to the next."""
        return -self.step if self.scale.lower_is_better else self.step

    @cached_property
    def decimal_count(self) -> int:
        """The decimals with which a raw score is printed."""
        return len(format_significant_digits(self.step).partition(".")[2])

    def to_raw_scores(self, indices: Ints) -> Floats:
        """Convert `indices` to raw scores."""
        scale = self.scale
        raw_scores = (self.signed_step * indices).round(self.decimal_count + 6) + 0.0
        # A censored score is recognised by equality, which rounding error would defeat.
        for limit in (scale.minimum, scale.floor, scale.ceiling, scale.maximum):
            raw_scores[np.abs(raw_scores - limit) < self.step / 4] = limit
        return raw_scores

    def build_ranges(self, starts: Ints, stops: Ints) -> pd.DataFrame:
        """Build `raw_from` ≤ `raw_to` for indices from `starts` to the exclusive `stops`.

        The end of an unbounded score is NaN.
        """
        scale, ends = self.scale, np.stack([starts, stops - 1])
        limits = self.to_raw_scores(ends)
        is_outermost = ends == [[self.first_index], [self.last_index]]
        if scale.lower_is_better:
            limits, is_outermost = limits[::-1], is_outermost[::-1]
        limits[is_outermost & np.isinf([[scale.minimum], [scale.maximum]])] = np.nan
        return pd.DataFrame({"raw_from": limits[0], "raw_to": limits[1]})

    def format_ranges(self, ranges: pd.DataFrame) -> list[str]:
        """Format each row of `build_ranges` as "12–14", "12", "≤ 12" or "≥ 12"."""
        return [
            self._format_range(*row) for row in ranges[["raw_from", "raw_to"]].to_numpy().tolist()
        ]

    def format_score(self, raw: float) -> str:
        """Format `raw` with the decimals of the grid."""
        return f"{raw:z.{self.decimal_count}f}".replace("-", "−")

    def _format_range(self, raw_from: float, raw_to: float) -> str:
        lower, upper = self.format_score(raw_from), self.format_score(raw_to)
        if lower == upper:
            return "any" if lower == "nan" else lower
        if "nan" in (lower, upper):
            return f"≤ {upper}" if lower == "nan" else f"≥ {lower}"
        # A dash beside a minus sign is unreadable.
        return f"{lower} to {upper}" if raw_from < 0 else f"{lower}–{upper}"


def build_raw_grid(models: Sequence[NormModel], *, has_whole_points: bool) -> RawGrid:
    """Build the grid of `models`, which share a score.

    A continuous score gets the largest power of ten that is at most one standard-score point,
    unless the test `has_whole_points`.
    """
    scale = models[0].scale
    step = 1.0 if has_whole_points and not scale.step else _select_step(models)
    likely_limits = [compute_likely_range(model) for model in models]
    margin = SEARCH_RANGE_COUNT * max(np.ptp(likely_limits), step)
    lower = scale.minimum if np.isfinite(scale.minimum) else np.min(likely_limits) - margin
    upper = scale.maximum if np.isfinite(scale.maximum) else np.max(likely_limits) + margin
    if scale.lower_is_better:
        lower, upper = -upper, -lower
    first_index, last_index = ceil(lower / step - 0.01), floor(upper / step + 0.01)
    return RawGrid(scale, step, first_index, last_index, has_whole_points)


def _select_step(models: Sequence[NormModel]) -> float:
    """Select a step whose multiples include every score as it is written down."""
    if not (step := models[0].scale.step):
        return _select_resolution(models)
    if float(f"{step:.{STEP_DIGITS}g}") != step:
        return float(10.0 ** (floor(log10(step)) + 1 - STEP_DIGITS))
    return 1.0 if step % 1 == 0 and step <= MAX_OFFSET_STEP else step


def _select_resolution(models: Sequence[NormModel]) -> float:
    centiles = np.vstack(
        [
            compute_centiles(model, group.select_probe_ages(30, is_even=True), index, (16, 84))
            for model in models
            for index, group in enumerate(model.groups)
        ]
    )
    sds = np.ptp(centiles, axis=1) / 2
    typical_sd = np.median(sds[sds > 0]) if sds.any() else models[0].spread
    min_sd = max(sds.min(), MIN_SD_PROPORTION * typical_sd)
    return float(10.0 ** floor(log10(min_sd / STANDARD_SCALE.sd)))
