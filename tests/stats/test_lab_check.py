"""The lab check's tests. The truth is each statistic's closed form."""

from math import comb, exp, log, sqrt

import numpy as np
import pytest

from faceperc.stats.lab_check import check_mean, check_proportion, check_sd, check_slope

# With 2 df, t has a two-sided p of 1 − |t| / sqrt(2 + t²), and χ² a survival of exp(−x / 2).
CRITICAL_T = sqrt(2 * 0.95**2 / (1 - 0.95**2))


def compute_t_test(estimate, standard_error, expected):
    """Return the estimate, its 95% limits and the two-sided p, with 2 df."""
    t_value, margin = abs(estimate - expected) / standard_error, CRITICAL_T * standard_error
    return [estimate, estimate - margin, estimate + margin, 1 - t_value / sqrt(2 + t_value**2)]


def compute_binomial_probability(counts, sample_size, probability):
    return sum(
        comb(sample_size, count) * probability**count * (1 - probability) ** (sample_size - count)
        for count in counts
    )


def list_statistics(test):
    return [test.estimate, test.lower, test.upper, test.p]


def test_check_mean_matches_t_distribution():
    test = check_mean(np.array([80.0, 90, 100]), 100)
    assert list_statistics(test) == pytest.approx(compute_t_test(90, 10 / sqrt(3), 100))


def test_check_sd_matches_chi_square_distribution():
    test = check_sd(np.array([80.0, 90, 100]), 15)
    lower, upper = (10 / sqrt(-log(tail)) for tail in (0.025, 0.975))
    p_value = 2 * (1 - exp(-((10 / 15) ** 2)))
    assert list_statistics(test) == pytest.approx([10, lower, upper, p_value])


def test_check_slope_matches_t_distribution():
    # The residuals from 100 + 2 age are 1, −1, −1 and 1, and the ages' sum of squares is 5.
    test = check_slope(np.arange(4.0), np.array([101.0, 101, 103, 107]))
    assert list_statistics(test) == pytest.approx(compute_t_test(2, sqrt(4 / 2 / 5), 0))


def test_check_proportion_doubles_smaller_tail():
    test = check_proportion(5, 20, 0.1)
    assert test.p == pytest.approx(2 * compute_binomial_probability(range(5, 21), 20, 0.1))
    assert compute_binomial_probability(range(5, 21), 20, test.lower) == pytest.approx(0.025)
    assert compute_binomial_probability(range(6), 20, test.upper) == pytest.approx(0.025)


@pytest.mark.parametrize(
    ("count", "expected_proportion", "expected"),
    [
        (0, 0.3, [0, 0, 1 - 0.025**0.1, 2 * 0.7**10]),
        (0, 0.0, [0, 0, 1 - 0.025**0.1, 1]),
        (10, 1 + 1e-15, [1, 0.025**0.1, 1, 1]),
    ],
)
def test_check_proportion_handles_extreme_counts(count, expected_proportion, expected):
    test = check_proportion(count, 10, expected_proportion)
    assert list_statistics(test) == pytest.approx(expected)


@pytest.mark.parametrize(("value", "p_value"), [(100.0, 1), (91.3, 0)])
def test_check_mean_is_finite_for_constant_values(value, p_value):
    test = check_mean(np.full(7, value), 100)
    assert list_statistics(test) == pytest.approx([value, value, value, p_value])


def test_check_sd_rejects_constant_values():
    assert list_statistics(check_sd(np.full(7, 91.3), 15)) == pytest.approx([0] * 4, abs=1e-9)


@pytest.mark.parametrize(("slope", "p_value"), [(0, 1), (2, 0)])
def test_check_slope_is_finite_without_residuals(slope, p_value):
    age = np.arange(7.0)
    test = check_slope(age, 91.3 + slope * age)
    assert list_statistics(test) == pytest.approx([slope, slope, slope, p_value], abs=1e-6)
