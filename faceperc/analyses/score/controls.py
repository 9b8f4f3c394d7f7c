"""The lab check: whether the norms fit a lab's own controls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.score import messages
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Ints, Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count, format_person_count
from faceperc.base.message import Option
from faceperc.base.result import Note
from faceperc.data.person_rows import count_people, select_person_rows
from faceperc.data.sample import Sample
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.stats.lab_check import (
    HypothesisTest,
    check_mean,
    check_proportion,
    check_sd,
    check_slope,
)
from faceperc.stats.score_scales import STANDARD_SCALE
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

MIN_CONTROL_COUNT = 5

# A large sample detects deviations that are too small to matter. These are the smallest that do:
# in standard-score points for the mean, the SD and the drift across the sample's ages, and as a
# ratio of observed to expected for the proportion beyond a cut-off.
MIN_MEAN_DEVIATION = 3.0
MIN_SD_DEVIATION = 1.5
MIN_DRIFT = 5.0
MIN_PROPORTION_RATIO = 1.5

MAX_MEAN_UNCERTAINTY = STANDARD_SCALE.sd / 2
"""A fit is not claimed while the mean's interval reaches further than this from the norm."""
_MIN_EXPECTED_PERCENT = 1e-9
"""Keeps the ratio finite where no score reaches the cut-off."""


@dataclass(frozen=True)
class LabCheck:
    """The comparison of a lab's controls with one test's norms.

    Attributes
    ----------
    table : DataFrame
        One row a check.
    mean, sd : HypothesisTest
        The tests of the controls' standard scores.
    misfits : tuple of str
        A clause that describes each failed check.
    """

    table: pd.DataFrame
    control_count: int
    mean: HypothesisTest
    sd: HypothesisTest
    misfits: tuple[str, ...]

    @property
    def is_inconclusive(self) -> bool:
        """Whether the mean's interval is too wide to claim a fit."""
        mean = self.mean
        return max(mean.expected - mean.lower, mean.upper - mean.expected) > MAX_MEAN_UNCERTAINTY


@dataclass(frozen=True)
class _Criterion:
    """One check: its row's `name`, and the `description` that the finding gives if it fails."""

    name: str
    test: HypothesisTest
    is_substantial: bool
    description: str

    def is_failed(self, significance_level: float) -> bool:
        return bool(self.is_substantial and self.test.p < significance_level)


def find_control_rows(sample: Sample, controls: str | Sequence[str] | None) -> Mask | None:
    """Return the rows of `sample` that `controls` selects, or None if it is not given."""
    if not controls:
        return None
    if controls in ("all", ["all"]):
        return np.ones(len(sample.table), dtype=bool)
    return sample.match_rows(controls, "controls")


def build_repeated_control_notes(person_codes: Ints | None, is_control: Mask | None) -> list[Note]:
    """Build a note if `person_codes` gives any person several rows of `is_control`."""
    if person_codes is None or is_control is None:
        return []
    row_count, person_count = int(is_control.sum()), count_people(person_codes, is_control)
    text = (
        f"The controls' {row_count:,} rows are of {format_person_count(person_count)}. Each "
        "counts once as a control, with their earliest scored visit."
    )
    return [Note(text, code="repeated-ids")] if person_count < row_count else []


def run_lab_checks(
    battery: Sequence[InstrumentScores], is_control: Mask | None, person_codes: Ints | None
) -> tuple[dict[InstrumentScores, LabCheck], list[Note]]:
    """Check each test that enough controls took, and note the others. There must be one."""
    if is_control is None:
        return {}, []
    checked_tests = [
        scores
        for scores in battery
        if count_people(person_codes, is_control & scores.is_scored) >= MIN_CONTROL_COUNT
    ] or battery
    notes = [
        Note(
            f"The {scores.instrument.label} norms were not checked, as under {MIN_CONTROL_COUNT} "
            "controls have a score."
        )
        for scores in battery
        if scores not in checked_tests
    ]
    return {s: run_lab_check(s, is_control, person_codes) for s in checked_tests}, notes


def run_lab_check(
    scores: InstrumentScores, is_control: Mask, person_codes: Ints | None
) -> LabCheck:
    """Test each control's earliest scored row against the norms that gave `scores`."""
    is_included = select_person_rows(person_codes, is_control & scores.is_scored, scores.age)
    control_count = int(is_included.sum())
    if control_count < MIN_CONTROL_COUNT:
        raise InputError(
            t"{Option('controls')} selects {format_count(control_count, 'scored control')}, and "
            t"checking the norms requires {MIN_CONTROL_COUNT} or more.",
            code="insufficient-data",
        )
    standard_scores = STANDARD_SCALE.from_z(scores.z[is_included])
    mean = check_mean(standard_scores, STANDARD_SCALE.mean)
    sd = check_sd(standard_scores, STANDARD_SCALE.sd * scores.population_sd)
    criteria = [
        _build_moment_criterion("mean", mean, MIN_MEAN_DEVIATION),
        _build_moment_criterion("SD", sd, MIN_SD_DEVIATION),
        *_iterate_tail_criteria(scores, is_included),
        *_iterate_drift_criteria(scores, is_included),
    ]
    # Bonferroni's correction: norms that fit are rejected at no more than the significance level.
    corrected_level = SIGNIFICANCE_LEVEL / len(criteria)
    table = pd.DataFrame(
        {
            "check": criterion.name,
            "estimate": criterion.test.estimate,
            "lower": criterion.test.lower,
            "upper": criterion.test.upper,
            "expected": criterion.test.expected,
            "p": criterion.test.p,
            "fits": not criterion.is_failed(corrected_level),
        }
        for criterion in criteria
    )
    misfits = tuple(
        criterion.description for criterion in criteria if criterion.is_failed(corrected_level)
    )
    return LabCheck(table, control_count, mean, sd, misfits)


def _build_moment_criterion(name: str, test: HypothesisTest, min_deviation: float) -> _Criterion:
    is_substantial = abs(test.estimate - test.expected) >= min_deviation
    description = messages.format_moment_misfit(name, test.estimate)
    return _Criterion(name, test, is_substantial, description)


def _iterate_tail_criteria(scores: InstrumentScores, is_included: Mask) -> Iterator[_Criterion]:
    """Yield a check of the per cent of controls beyond each cut-off."""
    for resolved in scores.cutoffs:
        test = check_proportion(
            int(resolved.is_beyond[is_included].sum()),
            int(is_included.sum()),
            resolved.compute_expected_proportion(is_included),
        ).to_percent()
        ratio = test.estimate / max(test.expected, _MIN_EXPECTED_PERCENT)
        yield _Criterion(
            f"per cent beyond {resolved.cutoff.label}",
            test,
            is_substantial=not 1 / MIN_PROPORTION_RATIO < ratio < MIN_PROPORTION_RATIO,
            description=messages.format_tail_misfit(resolved.cutoff, test.estimate),
        )


def _iterate_drift_criteria(scores: InstrumentScores, is_included: Mask) -> Iterator[_Criterion]:
    """Yield a check of the slope on age, if enough controls have ages and these vary."""
    has_age = is_included & np.isfinite(scores.age)
    age_in_years = scores.age[has_age] / UNITS_PER_YEAR[scores.age_unit]
    if len(age_in_years) >= MIN_CONTROL_COUNT and (age_span := float(np.ptp(age_in_years))) > 0:
        test = check_slope(age_in_years, STANDARD_SCALE.from_z(scores.z[has_age]))
        yield _Criterion(
            "drift a year of age",
            test,
            is_substantial=abs(test.estimate) * age_span >= MIN_DRIFT,
            description=messages.format_drift_misfit(test.estimate),
        )
