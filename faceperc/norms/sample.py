"""A norming sample, and what it shows about its score and its ages before any model is fitted."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.age_limits import round_age_limits
from faceperc.norms.model import AgeRange, NormGroup, ScoreScale
from faceperc.norms.predictors import AGE, FEMALE, SITE, Predictors

# A score with more possible values than this is treated as continuous.
MAX_STEP_COUNT = 2000
# The step is sought among the smallest gap between scores divided by 1 to this number.
MAX_STEPS_PER_GAP = 10
# An extreme score is censored if it has this many people, and a third as many as the next score.
MIN_CENSORED_COUNT = 5
# An age is sparse with fewer people, or fewer of one group, within this proportion of the range.
MIN_WINDOW_COUNT, MIN_WINDOW_GROUP_COUNT, WINDOW_PROPORTION = 15, 5, 0.075
# Sparseness is tested at this many ages.
PROBE_AGE_COUNT = 200


@dataclass(frozen=True, eq=False)
class NormSample:
    """The people that norms are fitted to. Each array is (people,), with nothing missing.

    Attributes
    ----------
    age
        The ages, in any unit.
    female
        1 or 0, and all 0 if the sexes are pooled.
    raw_scores, scale
        The raw scores, and the values that they can take.
    age_unit
        "years" or "months".
    weights
        The power of each row's likelihood, or None for 1. They sum to the effective sample size.
    between_person_inflation
        The factor by which `weights` understate the variance of a difference between people.
    person_codes
        Equal for the rows of one person, or None if each row is another person.
    covariates
        Further predictors, which are linear in the location. Each is 0 at its reference value,
        and has an SD near 1 or is an indicator.
    site_codes
        Each row's site, from 1, or None.
    """

    age: Floats
    female: Floats
    raw_scores: Floats
    scale: ScoreScale
    age_unit: str = "years"
    weights: Floats | None = None
    between_person_inflation: float = 1.0
    person_codes: Ints | None = None
    covariates: Predictors = field(default_factory=dict)
    site_codes: Ints | None = None

    def __len__(self) -> int:
        return len(self.raw_scores)

    @property
    def has_both_sexes(self) -> bool:
        """Whether the sample has both sexes."""
        return bool(self.female.min() < self.female.max())

    @property
    def sex_codes(self) -> Floats:
        """`female` as scoring takes it: NaN unless the sample has both sexes."""
        return self.female if self.has_both_sexes else np.full(len(self), np.nan)

    @property
    def predictors(self) -> Predictors:
        """The columns that terms read."""
        return {AGE: self.age, FEMALE: self.female, **self.adjustments}

    @property
    def adjustments(self) -> Predictors:
        """The predictors other than age and sex."""
        sites = {} if self.site_codes is None else {SITE: self.site_codes.astype(float)}
        return {**self.covariates, **sites}

    @property
    def person_count(self) -> int:
        """The number of different people."""
        return len(self) if self.person_codes is None else len(np.unique(self.person_codes))

    @property
    def effective_size(self) -> float:
        """The number of independent, unweighted people that would be as informative."""
        return float(len(self) if self.weights is None else self.weights.sum())

    @property
    def factor_names(self) -> tuple[str, ...]:
        """The two-level factors among `predictors` that have both levels in the sample."""
        return (FEMALE,) if self.has_both_sexes else ()

    def draw_independent_rows(self, generator: np.random.Generator) -> Ints:
        """Draw one row of each person, in ascending order."""
        if self.person_codes is None:
            return np.arange(len(self))
        order = generator.permutation(len(self))
        return np.sort(order[np.unique(self.person_codes[order], return_index=True)[1]])

    def select_rows(self, rows: Ints | Mask) -> Self:
        """Return the sample of the people in `rows`."""
        return replace(
            self,
            age=self.age[rows],
            female=self.female[rows],
            raw_scores=self.raw_scores[rows],
            weights=None if self.weights is None else self.weights[rows],
            person_codes=None if self.person_codes is None else self.person_codes[rows],
            covariates={name: column[rows] for name, column in self.covariates.items()},
            site_codes=None if self.site_codes is None else self.site_codes[rows],
        )


def infer_scale(
    raw: Floats,
    maximum: float | None = None,
    minimum: float | None = None,
    *,
    lower_is_better: bool = False,
) -> ScoreScale:
    """Infer the scale of the scores `raw`. The default `minimum` is 0, if none is negative."""
    values, counts = np.unique(raw, return_counts=True)
    minimum = (0.0 if values[0] >= 0 else -np.inf) if minimum is None else float(minimum)
    maximum = np.inf if maximum is None else float(maximum)
    return ScoreScale(
        step=_infer_step(values),
        minimum=minimum,
        maximum=maximum,
        floor=float(values[0]) if _is_censored(counts) else minimum,
        ceiling=float(values[-1]) if _is_censored(counts[::-1]) else maximum,
        lower_is_better=lower_is_better,
    )


def build_groups(sample: NormSample, labels: tuple[str, ...]) -> tuple[NormGroup, ...]:
    """Build the group of each of one or two `labels`, with its age range and its sparse ages."""
    root_ages = np.sort(np.sqrt(sample.age))
    window = WINDOW_PROPORTION * np.ptp(root_ages)
    groups = []
    for group_index, label in enumerate(labels):
        group_ages = (
            sample.age[sample.female == group_index] if sample.has_both_sexes else sample.age
        )
        age_range = round_age_limits(group_ages, sample.age_unit)
        probe_ages = build_age_grid(*age_range, PROBE_AGE_COUNT)
        centres = _snap_to_grades(np.unique(sample.age), probe_ages)
        total_counts = _count_in_windows(root_ages, centres, window)
        group_counts = _count_in_windows(np.sort(np.sqrt(group_ages)), centres, window)
        is_sparse = (total_counts < MIN_WINDOW_COUNT) | (group_counts < MIN_WINDOW_GROUP_COUNT)
        groups.append(NormGroup(label, age_range, _find_age_ranges(probe_ages, is_sparse)))
    return tuple(groups)


def _snap_to_grades(sampled_ages: Floats, ages: Floats) -> Floats:
    """Replace each of `ages` between adjacent grades or waves by the nearer `sampled_ages`."""
    gaps = np.diff(sampled_ages)
    indices = np.clip(np.searchsorted(sampled_ages, ages) - 1, 0, len(gaps) - 1)
    nearest_ages = sampled_ages[indices + (ages - sampled_ages[indices] > gaps[indices] / 2)]
    is_regular = np.sum(gaps <= 1.01 * gaps.min()) > 1
    return np.where(gaps[indices] <= 1.01 * (gaps.min() if is_regular else 1), nearest_ages, ages)


def _infer_step(distinct_values: Floats) -> float:
    """Return the largest common divisor of the gaps between sorted `distinct_values`, else 0.

    So half points, and integers times 1,000, are treated exactly as integers are.
    """
    offsets = distinct_values - distinct_values[0]
    if not (width := offsets[-1]):
        return 0.0
    # The wider tolerance admits percentages of a total that were rounded to two decimals.
    tolerance = 0.02 if len(distinct_values) > 10 else 1e-6
    for steps_per_gap in range(1, MAX_STEPS_PER_GAP + 1):
        step_count = np.round(steps_per_gap * width / np.diff(distinct_values).min())
        if step_count > MAX_STEP_COUNT:
            break
        positions = offsets / width * step_count
        if np.abs(positions - positions.round()).max() < tolerance:
            return float(f"{width / step_count:.12g}")
    return 0.0


def _is_censored(counts: Ints) -> bool:
    """Return whether an extreme score is censored, given the `counts` from that score inwards."""
    return bool(counts[0] >= max(MIN_CENSORED_COUNT, counts[1] / 3))


def _count_in_windows(root_ages: Floats, ages: Floats, window: float) -> Ints:
    """Count the sorted `root_ages` within `window` of each √age, moved inside their range."""
    centres = np.sqrt(ages)
    if np.ptp(root_ages) > window:
        centres = np.clip(centres, root_ages[0] + window / 2, root_ages[-1] - window / 2)
    starts, stops = np.searchsorted(root_ages, [centres - window, centres + window])
    return np.asarray(stops - starts)


def _find_age_ranges(ages: Floats, is_selected: Mask) -> tuple[AgeRange, ...]:
    """Return the runs of selected `ages`. Short breaks are bridged, or a plot would be striped."""
    indices = np.flatnonzero(is_selected)
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > len(ages) / 20) + 1)
    # Two decimals are printed, and what is printed must be what is scored.
    limits = ages.round(2).tolist()
    return tuple((limits[run[0]], limits[run[-1]]) for run in runs if run.size)
