"""The saved retest regressions. The truths are the simulated parameters."""

import numpy as np
import pytest

from faceperc.norms.retest import (
    RetestCorrelation,
    compute_retest_correlations,
    select_regressions,
)


@pytest.fixture(scope="module")
def saved():
    """Three yearly visits that correlate .64, of which the first is 0.5 SD lower."""
    rng = np.random.default_rng(0)
    z = 0.8 * rng.standard_normal((5000, 1)) + rng.normal([-0.5, 0, 0], 0.6, (5000, 3))
    years = rng.uniform(5.1, 5.9, (5000, 1)) + np.arange(3)
    return compute_retest_correlations(z.ravel(), years.ravel(), np.arange(5000).repeat(3))


def test_first_visit_regression_applies_only_at_the_samples_first_ages(saved):
    assert saved[0].first_ages == (5, 6)
    ages, is_first = np.array([5.5, 5.5, 7]), np.array([True, False, True])
    regression = select_regressions(saved, np.ones(3), ages, is_first)
    assert regression.intercept == pytest.approx([0.32, 0, 0], abs=0.03)
    assert regression.slope == pytest.approx([0.64] * 3, abs=0.03)
    assert regression.residual_sd == pytest.approx([np.sqrt(1 - 0.64**2)] * 3, abs=0.02)


def test_correlation_is_interpolated_in_log_interval_and_not_extrapolated():
    saved = [RetestCorrelation(4, 0.6, 100), RetestCorrelation(1, 0.8, 100)]
    intervals = np.array([0, 0.4, 0.5, 2, 6, 6.1, np.nan])
    regression = select_regressions(saved, intervals, np.full(7, 8.0), np.ones(7, dtype=bool))
    expected = [np.nan, np.nan, 0.8, 0.7, 0.6, np.nan, np.nan]
    assert regression.correlation == pytest.approx(expected, nan_ok=True)
