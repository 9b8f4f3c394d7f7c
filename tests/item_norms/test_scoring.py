"""Standings against direct integration, and their invariants."""

import numpy as np
import pytest
from scipy.special import expit, ndtr, ndtri

from faceperc.base.arrays import BLANK
from faceperc.item_norms.correction import fit_correction
from faceperc.item_norms.design import PRIOR_THETA_SD
from faceperc.item_norms.model import NormedItems
from faceperc.item_norms.scoring import MAX_DEVIATE, score_item_norms
from faceperc.norms.model import ScoreScale
from faceperc.norms.posterior import DRAW_DECIMALS
from faceperc.norms.predictors import AGE, FEMALE
from faceperc.norms.sample import NormSample

ITEM_COUNT = 24
# A model's draws are rounded, in units of `PRIOR_THETA_SD`.
ROUNDING_ERROR = PRIOR_THETA_SD * 10.0**-DRAW_DECIMALS


@pytest.fixture(scope="module")
def items(build_items):
    return build_items(np.resize([1.0, 1.5, 2.0], ITEM_COUNT), np.linspace(-5, 5, ITEM_COUNT))


def score_rows(norms, items, responses, age, cutoffs=(), correction=None):
    responses = np.array(responses, np.int8)
    predictors = {AGE: np.full(len(responses), age, float), FEMALE: np.full(len(responses), np.nan)}
    return score_item_norms(norms, NormedItems(items, correction), responses, predictors, cutoffs)


def stack_figures(standings):
    true_z = standings.true_z
    return np.stack([standings.z, true_z.lower, true_z.upper, true_z.se, standings.eap])


def simulate_children(items, seed, count, missing_proportion=0.2):
    """Return the ages, true deviates and responses of children under the default norms."""
    rng = np.random.default_rng(seed)
    age, z = rng.uniform(4, 16, count), rng.normal(size=count)
    theta = 3 * (np.sqrt(age) - 3) + z
    probabilities = expit(items.discrimination * (theta[:, np.newaxis] - items.difficulty))
    responses = (rng.random(probabilities.shape) < probabilities).astype(np.int8)
    responses[rng.random(responses.shape) < missing_proportion] = BLANK
    return age, z, responses


def test_posterior_matches_direct_integration(build_norms, items):
    age, _, responses = simulate_children(items, 0, 12)
    standings = score_rows(build_norms(), items, responses, age, [-1.0])
    true_z, grid = standings.true_z, np.linspace(-12, 12, 4801)
    for row, mean in enumerate(3 * (np.sqrt(age) - 3)):
        correct = expit(items.discrimination * (mean + grid[:, np.newaxis] - items.difficulty))
        likelihood = np.where(responses[row] == 1, correct, 1 - correct)
        density = likelihood[:, responses[row] != BLANK].prod(axis=1) * np.exp(-(grid**2) / 8)
        density /= density.sum()
        cumulative, expected_mean = density.cumsum() - density / 2, grid @ density
        assert standings.means[row] == pytest.approx(mean, abs=ROUNDING_ERROR)
        assert true_z.theta[row] == pytest.approx(expected_mean, abs=ROUNDING_ERROR)
        assert true_z.se[row] ** 2 == pytest.approx(
            (grid - expected_mean) ** 2 @ density, abs=ROUNDING_ERROR
        )
        limits = np.interp([0.025, 0.975], cumulative, grid).clip(-MAX_DEVIATE, MAX_DEVIATE)
        assert [true_z.lower[row], true_z.upper[row]] == pytest.approx(limits, abs=3e-3)
        below = np.interp(-1, grid, cumulative)
        assert true_z.probability_below[row, 0] == pytest.approx(below, abs=1e-3)


def test_posterior_includes_variance_of_norms(build_norms, items):
    responses = [items.difficulty < 0]
    exact = score_rows(build_norms(), items, responses, 9.0)
    uncertain = score_rows(build_norms(shifts=(-0.3, 0.3)), items, responses, 9.0)
    # The predictive variance is 1 + 0.3², and the error of μ adds 0.3² to that of the deviate.
    assert uncertain.sds**2 == pytest.approx([1.09], abs=ROUNDING_ERROR)
    assert uncertain.true_z.se**2 == pytest.approx(exact.true_z.se**2 / 1.09 + 0.09, rel=0.01)


def test_probability_below_lower_limit_is_tail_of_interval(build_norms, items):
    arguments = build_norms(shifts=(-0.4, 0.4)), items, [items.difficulty < -1], 9.0
    lower = score_rows(*arguments).true_z.lower
    assert score_rows(*arguments, lower).true_z.probability_below == pytest.approx(0.025, abs=1e-4)


def test_ranks_are_uniform_and_intervals_cover_under_true_model(build_norms, items):
    age, z, responses = simulate_children(items, 1, 4000, missing_proportion=0)
    standings = score_rows(build_norms(), items, responses, age)
    lower, upper = ndtr(standings.z_bounds)
    for proportion in (0.023, 0.16, 0.5, 0.977):
        below = np.clip((proportion - lower) / (upper - lower), 0, 1).mean()
        se = np.sqrt(proportion * (1 - proportion) / len(z))
        assert below == pytest.approx(proportion, abs=3 * se)
    assert 0.94 < np.mean((standings.true_z.lower < z) & (z < standings.true_z.upper)) < 0.97


@pytest.mark.parametrize("seed", range(3))
def test_score_rises_with_correct_response_and_falls_with_age(build_norms, items, seed):
    norms, (age, _, responses) = build_norms(), simulate_children(items, seed, 40)
    z = score_rows(norms, items, responses, age).z
    improved = responses.copy()
    improved[np.arange(len(age)), (responses == 0).argmax(axis=1)] = 1
    has_error = (responses == 0).any(axis=1)
    assert (score_rows(norms, items, improved, age).z > z)[has_error].all()
    assert (score_rows(norms, items, responses, (age + 16) / 2).z < z).all()


def test_score_does_not_depend_on_other_rows_even_20_sds_from_mean(build_norms, build_items):
    norms, items = build_norms(growth=22), build_items(1.5, np.linspace(-13, 13, 60))
    responses = [items.difficulty < limit for limit in (-14, -9, 1, 14)]
    ages = [16.0, 15.0, 9.0, 4.0]
    together = stack_figures(score_rows(norms, items, responses, ages))
    for row, age in enumerate(ages):
        alone = stack_figures(score_rows(norms, items, [responses[row]], age))
        np.testing.assert_allclose(alone[:, 0], together[:, row], atol=1e-6)
    np.testing.assert_allclose(together[0, [0, 1, 3]], np.array([-1, -1, 1]) * MAX_DEVIATE, 1e-6)


def test_extreme_scores_are_finite_under_light_tailed_correction(build_norms, items):
    z = np.random.default_rng(0).uniform(-1.7, 1.7, 1000)
    sample = NormSample(np.linspace(4, 16, len(z)), np.zeros(len(z)), z, ScoreScale())
    correction = fit_correction(sample, np.stack([z - 0.01, z + 0.01]))
    responses = [[0] * ITEM_COUNT, [1] * ITEM_COUNT]
    standings = score_rows(build_norms(), items, responses, [16.0, 4.0], correction=correction)
    assert standings.z == pytest.approx([-MAX_DEVIATE, MAX_DEVIATE])


def test_score_is_mid_rank_of_ties(build_norms, build_items):
    # Half of the children pass an item at their mean, so the two groups have mid-ranks of ¼ and ¾.
    standings = score_rows(build_norms(), build_items(1.0, [0.0]), [[0], [1], [BLANK]], 9.0)
    assert standings.z == pytest.approx(ndtri([0.25, 0.75, 0.5]), abs=1e-6)


def test_score_is_nan_outside_ages_of_norms(build_norms, items):
    standings = score_rows(build_norms(), items, [items.difficulty < 0] * 3, [3.0, np.nan, 9.0])
    assert np.isnan(standings.z).tolist() == [True, True, False]
