"""Tests of a lab's controls against the norms: mean, SD, tail proportion and slope on age.

They use `scipy.special`, as `scipy.stats` takes longer to import than scoring takes to run.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, chdtr, chdtri, stdtr

from faceperc.base.arrays import Floats
from faceperc.stats.significance import SIGNIFICANCE_LEVEL, compute_critical_t

MIN_STANDARD_ERROR = 1e-12
"""Replaces a smaller SE, so that constant data give a p of 0 or 1 and not NaN."""
_TAIL_LEVEL = SIGNIFICANCE_LEVEL / 2


@dataclass(frozen=True)
class HypothesisTest:
    """A two-sided test of one statistic.

    Attributes
    ----------
    estimate, lower, upper : float
        The statistic and its 95% confidence limits.
    expected : float
        Its value under the null hypothesis.
    p : float
        The two-sided p value.
    """

    estimate: float
    lower: float
    upper: float
    expected: float
    p: float

    def to_percent(self) -> HypothesisTest:
        """Convert a test of a proportion to per cent."""
        return HypothesisTest(
            100 * self.estimate, 100 * self.lower, 100 * self.upper, 100 * self.expected, self.p
        )


def check_mean(values: Floats, expected: float) -> HypothesisTest:
    """Test the mean of `values` against `expected`, with Student's t."""
    standard_error = values.std(ddof=1) / np.sqrt(len(values))
    return _run_t_test(values.mean(), standard_error, expected, df=len(values) - 1)


def check_sd(values: Floats, expected: float) -> HypothesisTest:
    """Test the SD of `values` against `expected`, with χ². This assumes normal `values`."""
    df, sd = len(values) - 1, values.std(ddof=1)
    lower, upper = sd * np.sqrt(df / chdtri(df, [_TAIL_LEVEL, 1 - _TAIL_LEVEL]))
    lower_tail = float(chdtr(df, df * (sd / expected) ** 2))
    return HypothesisTest(sd, lower, upper, expected, 2 * min(lower_tail, 1 - lower_tail))


def check_proportion(count: int, sample_size: int, expected: float) -> HypothesisTest:
    """Test `count` out of `sample_size` against the proportion `expected`.

    The interval is Clopper and Pearson's, and p is twice the smaller tail, which agrees with it.
    """

    def compute_upper_tail(successes: int, probability: float) -> tuple[float, float]:
        """Return the probability of `successes` or more, and the proportion's lower limit."""
        if not successes:
            return 1, 0
        shape = successes, sample_size - successes + 1
        return float(betainc(*shape, probability)), float(betaincinv(*shape, _TAIL_LEVEL))

    # A sum of probabilities can exceed 1 by a rounding error.
    upper_tail, lower = compute_upper_tail(count, min(expected, 1.0))
    lower_tail, complement_lower = compute_upper_tail(sample_size - count, max(1 - expected, 0.0))
    p_value = min(1.0, 2 * upper_tail, 2 * lower_tail)
    return HypothesisTest(count / sample_size, lower, 1 - complement_lower, expected, p_value)


def check_slope(age: Floats, values: Floats) -> HypothesisTest:
    """Test the least-squares slope of `values` on `age` against 0. `age` must vary."""
    centered_age, deviations, df = age - age.mean(), values - values.mean(), len(age) - 2
    age_sum_of_squares = centered_age @ centered_age
    slope = float(centered_age @ deviations / age_sum_of_squares)
    residual_variance = np.sum((deviations - slope * centered_age) ** 2) / df
    return _run_t_test(slope, np.sqrt(residual_variance / age_sum_of_squares), 0, df)


def _run_t_test(estimate: float, standard_error: float, expected: float, df: int) -> HypothesisTest:
    standard_error = max(standard_error, MIN_STANDARD_ERROR)
    margin = compute_critical_t(df, is_two_sided=True) * standard_error
    p_value = 2 * float(stdtr(df, -abs(estimate - expected) / standard_error))
    return HypothesisTest(estimate, estimate - margin, estimate + margin, expected, p_value)
