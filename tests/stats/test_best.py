"""BEST, against Wang et al. (2020), numerical integration and simulated parameters."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.best import DIFFERENCE_TARGET_ESS, compute_cohens_d, fit_best
from faceperc.stats.intervals import summarize_draws


def fit_groups(first_scores, second_scores):
    groups = np.asarray(first_scores, float), np.asarray(second_scores, float)
    return fit_best(*groups, np.random.default_rng(0))


def build_normal_scores(size, mean, sd):
    quantiles = stats.norm.ppf((np.arange(size) + 0.5) / size)
    return mean + sd * quantiles / quantiles.std(ddof=1)


def test_fit_best_reproduces_sex_difference_of_wang_2020():
    # The paper gives these sizes, means and SDs, d = 0.35, and an HDI of 0.88 to 2.90.
    male, female = build_normal_scores(362, 41.20, 5.15), build_normal_scores(156, 43.03, 5.28)
    posterior = fit_groups(male, female)
    assert summarize_draws(posterior.difference) == pytest.approx((1.83, 0.88, 2.90), abs=0.12)
    assert compute_cohens_d(male, female) == pytest.approx(0.35, abs=0.005)
    assert posterior.ess >= DIFFERENCE_TARGET_ESS


def test_fit_best_matches_grid_integration_in_small_sample():
    first_scores = np.array([1.0, 2.11, 2.9, 3.4, 4.2, 9.5])
    second_scores = np.array([4.1, 5, 5.6, 6.3, 6.4, 7.7])
    centres, scales = np.linspace(-15, 25, 321), np.geomspace(0.03, 60, 40)
    normalities = 1 + stats.expon(scale=29).ppf((np.arange(50) + 0.5) / 50)

    def integrate_over_scale(scores):
        """Return the marginal likelihood, (centres, normalities)."""
        densities = stats.t.pdf(
            scores[:, None, None, None], normalities, centres[:, None, None], scales[:, None]
        )
        return np.einsum("csn,s->cn", densities.prod(axis=0), scales)

    joint_density = integrate_over_scale(first_scores) @ integrate_over_scale(second_scores).T
    differences = centres - centres[:, None]
    draws = fit_groups(first_scores, second_scores).difference
    for threshold in (0.0625, 2.0625, 4.0625):
        expected = joint_density[differences > threshold].sum() / joint_density.sum()
        assert np.mean(draws > threshold) == pytest.approx(expected, abs=0.015)


def test_fit_best_recovers_simulated_parameters_of_large_heavy_tailed_sample():
    generator = np.random.default_rng(1)
    posterior = fit_groups(
        500 + 40 * generator.standard_t(3, 50_000), 520 + 60 * generator.standard_t(3, 50_000)
    )
    assert np.median(posterior.centres, axis=0) == pytest.approx([500, 520], abs=1)
    assert np.median(posterior.scales, axis=0) == pytest.approx([40, 60], rel=0.02)
    assert np.median(posterior.normality) == pytest.approx(3, abs=0.1)


def test_fit_best_is_reproducible_and_invariant_to_unit():
    first_scores, second_scores = build_normal_scores(20, 0, 1), build_normal_scores(25, 1, 2)
    draws = fit_groups(first_scores, second_scores).difference
    assert np.array_equal(draws, fit_groups(first_scores, second_scores).difference)
    scaled_draws = fit_groups(1000 * first_scores + 7, 1000 * second_scores + 7).difference
    assert summarize_draws(scaled_draws / 1000) == pytest.approx(summarize_draws(draws), abs=0.06)


@pytest.mark.parametrize(
    ("first_scores", "second_scores"),
    [([1, 2, 4], [2, 3, 9]), ([5] * 9, [3, 4, 5, 5]), ([54] * 80 + [50, 40], [54] * 60 + [45] * 9)],
    ids=["minimum size", "constant group", "ceiling"],
)
def test_fit_best_reaches_target_ess_with_degenerate_scores(first_scores, second_scores):
    posterior = fit_groups(first_scores, second_scores)
    summary = summarize_draws(posterior.difference)
    assert posterior.ess >= DIFFERENCE_TARGET_ESS
    assert summary.upper - summary.lower > 0.1
