"""Base rates and composites, against closed forms and simulated populations."""

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import binom, multivariate_normal

from faceperc.stats.battery import (
    Correlations,
    attenuate_correlations,
    compute_composite,
    compute_count_base_rates,
    compute_count_tails,
    compute_difference_base_rates,
    estimate_correlations,
)

MATRIX = np.array([[1, 0.7, 0.3, -0.2], [0.7, 1, 0.5, 0], [0.3, 0.5, 1, 0.4], [-0.2, 0, 0.4, 1]])


def simulate_deviates(rng, person_count, matrix=MATRIX):
    return rng.standard_normal((person_count, len(matrix))) @ np.linalg.cholesky(matrix).T


def test_count_tails_of_independent_tests_are_binomial():
    tails = compute_count_tails(np.eye(6), np.full(6, 0.16))
    assert tails == pytest.approx(binom.sf(np.arange(7) - 1, 6, 0.16), abs=1e-12)


def test_count_tails_at_correlation_one_half_are_uniform():
    # With r = 1/2 and median cut-offs, the count is the rank of one of 8 independent variables.
    tails = compute_count_tails((1 + np.eye(7)) / 2, np.full(7, 0.5))
    assert tails == pytest.approx(1 - np.arange(8) / 8, abs=1e-4)


def test_count_tails_match_scipy_orthant_probabilities():
    thresholds = np.array([-1, -0.5, -1.2, -1])
    tails = compute_count_tails(MATRIX, ndtr(thresholds))
    population = multivariate_normal(cov=MATRIX, seed=0)
    assert tails[4] == pytest.approx(population.cdf(thresholds), abs=2e-4)
    assert tails[1] == pytest.approx(1 - population.cdf(-thresholds), abs=1e-3)


def test_count_base_rates_use_only_the_tests_taken():
    is_present = np.array([[1, 1, 0, 0], [1, 0, 0, 0], [0, 1, 0, 1]], dtype=bool)
    base_rates = compute_count_base_rates(
        np.ones((3, 4), dtype=bool), is_present, np.full(4, 0.5), Correlations.from_matrix(MATRIX)
    )
    sheppard_probability = 1 / 4 + np.arcsin(0.7) / (2 * np.pi)
    assert base_rates == pytest.approx([sheppard_probability, np.nan, 0.25], abs=1e-4, nan_ok=True)


def test_composite_has_unit_sd_with_missing_tests():
    rng = np.random.default_rng(0)
    z = simulate_deviates(rng, 50_000)
    z[rng.random(z.shape) < 0.3] = np.nan
    composite = compute_composite(z, Correlations.from_matrix(MATRIX))
    assert np.array_equal(np.isnan(composite), np.isfinite(z).sum(axis=1) < 2)
    assert np.nanstd(composite) == pytest.approx(1, abs=0.01)


def test_difference_base_rate_matches_closed_form():
    z = np.array([[1.0, -1.0, 0, 0]])
    base_rates = compute_difference_base_rates(z, 0, 1, Correlations.from_matrix(MATRIX), (1, 0.5))
    assert base_rates == pytest.approx(2 * ndtr(-1.5 / np.sqrt(1 + 0.25 - 0.7)))


def test_correlations_from_ten_controls_keep_rates_nominal():
    rng, composites, base_rates = np.random.default_rng(0), [], []
    for _ in range(300):
        correlations = estimate_correlations(simulate_deviates(rng, 10))
        z = simulate_deviates(rng, 200)
        composites.append(compute_composite(z, correlations))
        base_rates.append(compute_difference_base_rates(z, 0, 1, correlations))
    assert 15 * np.std(composites) == pytest.approx(15, abs=0.5)
    assert np.mean(np.less(base_rates, 0.05)) == pytest.approx(0.05, abs=0.01)


def test_pair_without_enough_rows_is_unknown():
    z = simulate_deviates(np.random.default_rng(0), 20)
    z[4:, 3] = np.nan
    correlations = estimate_correlations(z)
    assert correlations.matrix[0, 1] == pytest.approx(np.corrcoef(z[:, 0], z[:, 1])[0, 1])
    assert np.isnan(correlations.matrix[3, :3]).all()
    assert np.array_equal(np.isnan(compute_composite(z, correlations)), np.arange(20) < 4)


def test_inconsistent_pairwise_estimates_become_positive_definite():
    x, blank = np.arange(6.0), np.full(6, np.nan)
    z = np.vstack([np.c_[x, x, blank], np.c_[blank, x, x], np.c_[x, blank, -x]])
    assert estimate_correlations(z).is_valid


def test_attenuation_matches_simulated_norm_samples():
    rng, sample_size = np.random.default_rng(0), 15
    matrix = MATRIX[:2, :2]
    samples = rng.standard_normal((sample_size, 50_000, 2))
    z = (simulate_deviates(rng, 50_000, matrix) - samples.mean(axis=0)) / samples.std(0, ddof=1)
    correlations, counts = Correlations.from_matrix(matrix), np.full(2, float(sample_size))
    attenuated = attenuate_correlations(correlations, counts, np.zeros((2, 2), dtype=bool))
    assert attenuated.matrix == pytest.approx(np.corrcoef(z.T), abs=0.015)
    assert attenuate_correlations(correlations, counts, np.ones((2, 2), dtype=bool)).matrix == (
        pytest.approx(matrix)
    )


def test_difference_base_rate_is_calibrated_with_ten_controls():
    """The truth is the normal tail beyond each lab's 5% limit, averaged over simulated labs."""
    correlation, levels = 0.6, []
    matrix = np.array([[1, correlation], [correlation, 1]])
    labs = np.random.default_rng(0).multivariate_normal([0, 0], matrix, (2000, 10))
    estimates = [np.corrcoef(lab.T)[0, 1] for lab in labs]
    differences = np.linspace(0, 8, 200)
    z = np.column_stack([differences, np.zeros(200)])
    for r in np.quantile(estimates, (np.arange(200) + 0.5) / 200):
        correlations = Correlations.from_matrix(np.array([[1, r], [r, 1]]), 10)
        base_rates = compute_difference_base_rates(z, 0, 1, correlations)
        limit = np.interp(-0.05, -base_rates, differences)
        levels.append(2 * ndtr(-limit / np.sqrt(2 * (1 - correlation))))
    assert np.mean(levels) == pytest.approx(0.05, abs=0.005)
