"""How a person's z at one visit predicts that at a later one, by the interval between them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.stats.change import RetestRegression
from faceperc.stats.deviates import MAX_ABS_CORRELATION

# In years. Each class of intervals is up to twice as long as the one before it.
INTERVAL_EDGES = (0.25, 0.5, 1, 2, 4, 8, 16)
# A correlation from fewer people is too imprecise to save.
MIN_PERSON_COUNT = 20
# Visits further apart in a person's sequence are not paired, which bounds the work.
MAX_VISIT_LAG = 30
# The nearest saved entry serves intervals from this multiple of the shortest, to this multiple of
# the longest. The second is tighter, as too high a correlation gives false alarms.
MIN_INTERVAL_RATIO, MAX_INTERVAL_RATIO = 0.5, 1.5
# In years. A saved interval is rounded to two decimals, and 0 has no logarithm.
_MIN_INTERVAL = 0.004
# The ages at first visits are saved as these quantiles, rounded outward to this step in years, so
# that neither limit is one person's age.
_FIRST_AGE_QUANTILES, _FIRST_AGE_STEP = (0.01, 0.99), 0.25
_SAVED_DIGITS = 3


@dataclass(frozen=True)
class RetestCorrelation:
    """The `correlation` over the pairs of visits of `person_count` people.

    Attributes
    ----------
    interval
        The mean time between those visits, in years.
    from_first, from_later
        The regression of the later z on the earlier, for the pairs that start at a person's first
        visit and for the others. They differ by what practice the age curve did not absorb.
    first_ages
        The range of the ages, in years, at which the pairs of `from_first` start.
    """

    interval: float
    correlation: float
    person_count: int
    from_first: RetestRegression[float] | None = None
    from_later: RetestRegression[float] | None = None
    first_ages: tuple[float, float] | None = None


def compute_retest_correlations(
    z: Floats, years: Floats, person_codes: Ints
) -> tuple[RetestCorrelation, ...]:
    """Correlate `z` over all pairs of one person's rows at different ages, which are in `years`."""
    order = np.lexsort((years, person_codes))
    lags = range(1, min(MAX_VISIT_LAG, int(np.bincount(person_codes).max()) - 1) + 1)
    pairs = [np.empty((2, 0), np.int64)]
    for lag in lags:
        earlier, later = candidates = np.stack([order[:-lag], order[lag:]])
        is_pair = (person_codes[earlier] == person_codes[later]) & (years[later] > years[earlier])
        pairs.append(candidates[:, is_pair])
    earlier, later = np.hstack(pairs)
    first_years = np.full(person_codes.max() + 1, np.inf)
    np.minimum.at(first_years, person_codes, years)
    is_first = years == first_years[person_codes]
    starts_first = is_first[earlier]

    def fit_pairs(is_included: Mask) -> RetestRegression[float] | None:
        rows = earlier[is_included]
        return _fit_regression(z[rows], z[later[is_included]], person_codes[rows])

    intervals = years[later] - years[earlier]
    # Visits at a nominal interval scatter around it, so the classes are centred on the edges.
    classes = np.searchsorted(np.multiply(INTERVAL_EDGES, np.sqrt(2)), intervals)
    correlations = []
    for is_member in classes == np.unique(classes)[:, np.newaxis]:
        if pooled := fit_pairs(is_member):
            from_first = fit_pairs(is_member & starts_first)
            entry = RetestCorrelation(
                interval=round(float(intervals[is_member].mean()), 2),
                correlation=pooled.correlation,
                person_count=int(pooled.sample_size),
                from_first=from_first,
                from_later=fit_pairs(is_member & ~starts_first),
                first_ages=_round_age_range(years[is_first]) if from_first else None,
            )
            correlations.append(entry)
    return tuple(correlations)


def get_interval_range(saved: Sequence[RetestCorrelation]) -> tuple[float, float]:
    """Return the shortest and the longest interval, in years, to which `saved` applies."""
    intervals = [entry.interval for entry in saved]
    longest = max(*intervals, _MIN_INTERVAL)
    return MIN_INTERVAL_RATIO * min(intervals), MAX_INTERVAL_RATIO * longest


def select_regressions(
    saved: Sequence[RetestCorrelation], intervals: Floats, from_ages: Floats, is_first: Mask
) -> RetestRegression[Floats]:
    """Interpolate the regression of each change from `saved`, or give NaN outside its intervals.

    A change from a person's first visit takes `from_first` at the ages where the sample had its
    first visits, and any other takes `from_later`. Where that is missing, the correlation alone
    serves. `intervals` and `from_ages` are in years.
    """
    is_sample_first = np.zeros(len(intervals), dtype=bool)
    for entry in saved:
        if ages := entry.first_ages:
            is_sample_first |= is_first & (from_ages >= ages[0]) & (from_ages <= ages[1])
    pooled = [RetestRegression.from_correlation(e.correlation, e.person_count) for e in saved]
    parameters = np.full((len(astuple(pooled[0])), len(intervals)), np.nan)
    for regressions, is_eligible in (
        (pooled, np.ones_like(is_first)),
        ([entry.from_later for entry in saved], ~is_sample_first),
        ([entry.from_first for entry in saved], is_sample_first),
    ):
        knots = {e: astuple(fit) for e, fit in zip(saved, regressions, strict=True) if fit}
        if knots:
            entries = sorted(knots, key=lambda entry: entry.interval)
            shortest, longest = get_interval_range(entries)
            is_covered = is_eligible & (intervals >= shortest) & (intervals <= longest)
            log_intervals = _to_log_interval(intervals[is_covered])
            log_knots = _to_log_interval(np.array([entry.interval for entry in entries]))
            for index, values in enumerate(np.transpose([knots[entry] for entry in entries])):
                parameters[index, is_covered] = np.interp(log_intervals, log_knots, values)
    return RetestRegression(*parameters)


def _to_log_interval(intervals: Floats) -> Floats:
    return np.log(np.maximum(intervals, _MIN_INTERVAL))


def _fit_regression(
    first_z: Floats, second_z: Floats, person_codes: Ints
) -> RetestRegression[float] | None:
    """Regress `second_z` on `first_z`, or return None for too few people or no variance."""
    person_count = len(np.unique(person_codes))
    if person_count < MIN_PERSON_COUNT or not (np.ptp(first_z) and np.ptp(second_z)):
        return None
    correlation = np.corrcoef(first_z, second_z)[0, 1]
    slope = correlation * second_z.std() / first_z.std()
    residual_sd = second_z.std() * np.sqrt(1 - min(abs(correlation), MAX_ABS_CORRELATION) ** 2)
    values = correlation, second_z.mean() - slope * first_z.mean(), slope, residual_sd
    return RetestRegression(*[*(round(float(v), _SAVED_DIGITS) for v in values), person_count])


def _round_age_range(years: Floats) -> tuple[float, float]:
    lower, upper = np.quantile(years, _FIRST_AGE_QUANTILES) / _FIRST_AGE_STEP
    return float(np.floor(lower) * _FIRST_AGE_STEP), float(np.ceil(upper) * _FIRST_AGE_STEP)
