"""Scores and ages that are far from all the others, found without a model."""

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.sample import infer_scale

# A gross score is beyond the middle 95% by this many times its width: 14 SDs, for normal scores.
GROSS_WIDTH_COUNT = 3
# A range of discrete values counts as at least this many steps wide.
MIN_WIDTH_IN_STEPS = 4
# Above this proportion of the rows, distant values are part of the distribution.
MAX_ERROR_PROPORTION = 0.1
# The usual codes for a missing score, with either sign.
SCORE_CODES = (99, 999, 9999, 99999)
# The usual codes for a missing age, in any unit, and the greatest possible age.
AGE_CODES, MAX_AGE_IN_YEARS = (0, 99, 999), 120
# A code is further from the other ages than these proportions of their range and of the nearest.
CODE_GAP_PER_RANGE, CODE_GAP_PER_AGE = 0.5, 0.25
# In years. If everyone else is older than this, an age of 0 is a code whatever their range.
MAX_GAP_FROM_ZERO = 3
# At most this many of the youngest, and of the oldest, are isolated. More are an age group.
MAX_ISOLATED_AGE_COUNT = 3


def find_gross_scores(raw_scores: Floats) -> Mask:
    """Flag the `raw_scores` that are far beyond the middle 95%, such as the code 999."""
    lower, upper, width = _compute_central_range(raw_scores)
    distances = np.maximum(lower - raw_scores, raw_scores - upper)
    return np.asarray((width > 0) & (distances > GROSS_WIDTH_COUNT * width))


def find_zero_codes(raw_scores: Floats) -> Mask:
    """Flag zeros, as entered for absent people, if the gap above them exceeds the central range."""
    is_zero: Mask = raw_scores == 0
    if not 0 < is_zero.mean() <= MAX_ERROR_PROPORTION:
        return np.zeros_like(is_zero)
    nonzero_scores = raw_scores[~is_zero]
    return is_zero & (float(nonzero_scores.min()) > _compute_central_range(nonzero_scores)[2] > 0)


def find_age_codes(ages: Floats, age_unit: str) -> Mask:
    """Flag the `ages` that are in `AGE_CODES` or impossible, and far from all other ages."""
    units_per_year = UNITS_PER_YEAR[age_unit]
    is_code: Mask = np.isin(ages, AGE_CODES) | (ages > MAX_AGE_IN_YEARS * units_per_year)
    other_ages = ages[~is_code]
    if not is_code.any() or len(other_ages) < len(ages) / 2 or not np.ptp(other_ages):
        return np.zeros_like(is_code)
    nearest_ages = ages.clip(other_ages.min(), other_ages.max())
    min_gaps = np.maximum(
        CODE_GAP_PER_RANGE * _compute_width(other_ages, np.ptp(other_ages)),
        CODE_GAP_PER_AGE * nearest_ages,
    )
    min_gaps[ages == 0] = min_gaps[ages == 0].clip(max=MAX_GAP_FROM_ZERO * units_per_year)
    is_code &= np.abs(ages - nearest_ages) > min_gaps
    # A frequent 0 is a grade, or infants in completed years.
    return is_code & ((ages > 0) | (np.mean(ages == 0) <= MAX_ERROR_PROPORTION))


def find_isolated_ages(ages: Floats) -> Mask:
    """Flag the few `ages` beyond a gap that is wider than the range of the others."""
    count, sorted_ages = MAX_ISOLATED_AGE_COUNT, np.sort(ages)
    inner_ages = sorted_ages[count:-count]
    if not inner_ages.size or not np.ptp(inner_ages):
        return np.zeros(len(ages), dtype=bool)
    gaps = np.flatnonzero(np.diff(sorted_ages) > _compute_width(inner_ages, np.ptp(inner_ages)))
    min_age = sorted_ages[max(gaps[gaps < count], default=-1) + 1]
    max_age = sorted_ages[min(gaps[gaps >= len(ages) - 1 - count], default=-1)]
    return np.asarray((ages < min_age) | (ages > max_age))


def _compute_central_range(values: Floats) -> tuple[float, float, float]:
    """Return the limits of the middle 95% of `values`, and its width."""
    tail_count = max(1, len(values) // 40)
    lower, upper = np.sort(values)[[tail_count, -1 - tail_count]]
    return lower, upper, _compute_width(values, upper - lower)


def _compute_width(values: Floats, width: float) -> float:
    """Return `width`, or `MIN_WIDTH_IN_STEPS` steps of `values` if that is more."""
    step = infer_scale(values).step if np.ptp(values) else 0.0
    return max(width, MIN_WIDTH_IN_STEPS * step)
