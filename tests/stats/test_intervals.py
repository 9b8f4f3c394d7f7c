"""Intervals, against closed forms."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.intervals import (
    MAX_RESAMPLE_SIZE,
    bootstrap_mean_interval,
    compute_hdi,
    compute_probability_positive,
    summarize_draws,
)

PROBABILITIES = (np.arange(10_000) + 0.5) / 10_000


def test_compute_hdi_matches_closed_form_for_exponential():
    draws = stats.expon.ppf(np.linspace(0, 1, 10_000, endpoint=False))
    assert compute_hdi(draws) == pytest.approx([0, -np.log(0.05)], abs=0.01)


def test_compute_hdi_matches_normal_quantiles_in_each_column():
    distribution = stats.norm([0, 10], [1, 3])
    draws = distribution.ppf(PROBABILITIES[:, None])
    assert compute_hdi(draws, 0.5) == pytest.approx(np.array(distribution.interval(0.5)), abs=0.01)


def test_summarize_draws_matches_normal_quantiles():
    draws = stats.norm.ppf(PROBABILITIES, 1, 2)
    expected = stats.norm.ppf([0.5, 0.025, 0.975], 1, 2)
    assert summarize_draws(draws) == pytest.approx(expected, abs=0.01)


def test_compute_probability_positive_matches_normal_tail():
    draws = stats.norm.ppf(PROBABILITIES, 1, 2)
    assert compute_probability_positive(draws) == pytest.approx(stats.norm.sf(0, 1, 2), abs=1e-4)


@pytest.mark.parametrize("sample_size", [100, 10 * MAX_RESAMPLE_SIZE])
def test_bootstrap_mean_interval_matches_normal_theory(sample_size):
    generator = np.random.default_rng(0)
    values = generator.normal(50, 10, sample_size)
    standard_error = stats.sem(values)
    expected = stats.norm.interval(0.95, values.mean(), standard_error)
    interval = bootstrap_mean_interval(values, generator)
    assert interval == pytest.approx(expected, abs=0.3 * standard_error)


def test_bootstrap_mean_interval_is_nan_with_four_values():
    assert np.isnan(bootstrap_mean_interval(np.arange(4.0), np.random.default_rng(0))).all()
