"""The pairs of scores between which a change is computed: two visits, or a test and its retest."""

from dataclasses import dataclass

import numpy as np

from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.visits import Visits
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.norms.age_limits import UNITS_PER_YEAR

PREVIOUS_VISIT, FIRST_VISIT, SAME_ROW = range(3)
BASELINE_LABELS = ("previous visit", "first visit", "first test")
"""The values of the column `since`, by baseline code."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ScorePairs:
    """Earlier and later scores on one test. Arrays are (pairs,).

    Attributes
    ----------
    from_rows, to_rows
        The rows of the earlier and the later score.
    intervals
        The time between them, in years.
    baselines
        `PREVIOUS_VISIT`, `FIRST_VISIT` or `SAME_ROW`.
    is_practised
        Whether the person had taken the test before the earlier score.
    """

    from_rows: Ints
    to_rows: Ints
    intervals: Floats
    baselines: Ints
    from_z: Floats
    to_z: Floats
    from_age: Floats
    to_age: Floats
    age_unit: str
    is_practised: Mask


def pair_visits(scores: InstrumentScores, visits: Visits) -> ScorePairs:
    """Pair each scored visit with the previous one, and from the third on with the first too."""
    rows = _select_unambiguous_rows(scores, visits)
    indices = np.arange(len(rows))
    is_first = np.diff(visits.person_codes[rows], prepend=-1) != 0
    first_indices = np.maximum.accumulate(np.where(is_first, indices, 0))
    later, from_third = indices[~is_first], indices[indices > first_indices + 1]
    from_rows = rows[np.concatenate([later - 1, first_indices[from_third]])]
    to_rows = rows[np.concatenate([later, from_third])]

    # A visit that the norms could not score was practice all the same.
    first_times = np.full(visits.person_count, np.inf)
    is_taken = np.isfinite(scores.raw) | scores.is_scored
    np.fmin.at(first_times, visits.person_codes[is_taken], visits.years[is_taken])
    return ScorePairs(
        from_rows=from_rows,
        to_rows=to_rows,
        intervals=visits.years[to_rows] - visits.years[from_rows],
        baselines=np.repeat([PREVIOUS_VISIT, FIRST_VISIT], [len(later), len(from_third)]),
        from_z=scores.z[from_rows],
        to_z=scores.z[to_rows],
        from_age=visits.age[from_rows],
        to_age=visits.age[to_rows],
        age_unit=visits.age_unit,
        is_practised=visits.years[from_rows] > first_times[visits.person_codes[from_rows]],
    )


def pair_retest(baseline: InstrumentScores, retest: InstrumentScores) -> ScorePairs:
    """Pair each row's two scores, if both exist and the retest's age is not the lower."""
    _check_same_scale(baseline, retest)
    rows = np.flatnonzero(baseline.is_scored & retest.is_scored & ~(retest.age < baseline.age))
    return ScorePairs(
        from_rows=rows,
        to_rows=rows,
        intervals=(retest.age - baseline.age)[rows] / UNITS_PER_YEAR[baseline.age_unit],
        baselines=np.full(len(rows), SAME_ROW),
        from_z=baseline.z[rows],
        to_z=retest.z[rows],
        from_age=baseline.age[rows],
        to_age=retest.age[rows],
        age_unit=baseline.age_unit,
        is_practised=np.zeros(len(rows), dtype=bool),
    )


def _select_unambiguous_rows(scores: InstrumentScores, visits: Visits) -> Ints:
    """Return one row for each scored visit, in order. A visit whose rows disagree has none."""
    rows, visit_numbers = visits.group_by_visit(scores.is_scored)
    visit_rows = rows[np.diff(visit_numbers, prepend=-1) != 0]
    is_different = scores.z[rows] != scores.z[visit_rows][visit_numbers]
    return np.delete(visit_rows, visit_numbers[is_different])


def _check_same_scale(baseline: InstrumentScores, retest: InstrumentScores) -> None:
    unit = baseline.score_unit
    if unit not in ("raw", retest.score_unit):
        raise InputError(
            t"The first score is in {unit}, but the retest was read as {retest.score_unit}. Give "
            t"both in one unit, marked alike, or state it with {Option('unit')}.",
            code="score-unit",
            choices={unit: f"both scores are in {unit}"},
        )
    if baseline.max_score != retest.max_score:
        raise InputError(
            t"The first score is out of {baseline.max_score} trials, but the retest would be read "
            t"as out of {retest.max_score}. State the trials that were given with "
            t"{Option('subset')}.",
            code="test-form",
        )
