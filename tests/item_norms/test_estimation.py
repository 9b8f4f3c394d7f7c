"""The joint fit against the curves and the items that the responses were simulated from."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy.special import expit

from faceperc.base.arrays import BLANK
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.model import ItemModel
from faceperc.item_norms.ability_norms import draw_coefficients
from faceperc.item_norms.design import build_latent_design
from faceperc.item_norms.estimation import fit_latent_norms
from faceperc.item_norms.growth import estimate_growth
from faceperc.norms.model import SEXES, ScoreScale
from faceperc.norms.posterior import DRAW_DECIMALS, build_norm_model
from faceperc.norms.sample import NormSample, build_groups

CHILD_COUNT, ITEM_COUNT = 1500, 40


@dataclass(frozen=True)
class Simulation:
    sample: NormSample
    responses: np.ndarray
    means: np.ndarray
    log_sds: np.ndarray
    slopes: np.ndarray
    difficulties: np.ndarray


@cache
def simulate(growth, seed=0):
    """Give each child the items within 4 of the age's mean. μ and log σ have means of 0."""
    rng = np.random.default_rng(seed)
    age, female = rng.uniform(2, 12, CHILD_COUNT), rng.integers(2, size=CHILD_COUNT) * 1.0
    fractions = np.log(age / 2) / np.log(6)
    means, log_sds = growth * fractions + 0.4 * female, 0.5 * fractions
    means, log_sds = means - means.mean(), log_sds - log_sds.mean()
    slopes = rng.uniform(1, 2, ITEM_COUNT)
    difficulties = np.linspace(means.min() - 1, means.max() + 1, ITEM_COUNT)
    theta = rng.normal(means, np.exp(log_sds))[:, np.newaxis]
    is_correct = rng.random((CHILD_COUNT, ITEM_COUNT)) < expit(slopes * (theta - difficulties))
    responses = np.where(np.abs(means[:, np.newaxis] - difficulties) < 4, is_correct, BLANK)
    sample = NormSample(age, female, age, ScoreScale())
    return Simulation(sample, responses.astype(np.int8), means, log_sds, slopes, difficulties)


def compute_curves(fit, sample):
    design, coefficients = build_latent_design(sample), fit.items.parameters.coefficients
    return design.mean_design @ coefficients, design.spread_design @ coefficients


def compute_rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("growth", [5, -5, 0, pytest.param(22, marks=pytest.mark.slow)])
def test_fit_recovers_simulated_curves_and_items(growth):
    truth = simulate(growth)
    fit = fit_latent_norms(truth.responses, TWO_PL, truth.sample)
    means, log_sds = compute_curves(fit, truth.sample)
    items = ItemModel.from_items(map(str, range(ITEM_COUNT)), fit.items.parameters.items[0], TWO_PL)
    # The unit of θ has an SE of 3 to 4%, which moves a value in proportion to its distance from 0.
    tolerance = 0.12 + 0.08 * truth.means.std()
    assert fit.items.converged
    assert compute_rms(means - truth.means) < tolerance
    assert compute_rms(items.difficulty - truth.difficulties) < 1.5 * tolerance
    assert compute_rms(log_sds - truth.log_sds) < 0.1
    assert np.median(items.discrimination / truth.slopes) == pytest.approx(1, abs=0.08)
    assert np.corrcoef(items.discrimination, truth.slopes)[0, 1] > 0.6


def test_every_draw_has_sample_means_of_zero():
    truth = simulate(5)
    sample, design = truth.sample, build_latent_design(truth.sample)
    fit = fit_latent_norms(truth.responses, TWO_PL, sample)
    draws = draw_coefficients(fit, design, seed=0)
    norms = build_norm_model(design.norm_design, draws, build_groups(sample, SEXES))
    location, spread = norms.compute_parameters(sample.predictors)
    means, log_sds = norms.centre + norms.spread * location, np.log(norms.spread) + spread
    # A model's draws are rounded, in units of `norms.spread`.
    tolerance = 2 * norms.spread * 10.0**-DRAW_DECIMALS
    np.testing.assert_allclose([means.mean(axis=0), log_sds.mean(axis=0)], 0, atol=tolerance)
    curves = [means.mean(axis=1), log_sds.mean(axis=1)]
    np.testing.assert_allclose(curves, compute_curves(fit, sample), atol=tolerance)


def test_weights_remove_selection_bias():
    truth = simulate(0)
    totals = np.maximum(truth.responses, 0).sum(axis=1)
    # Two thirds of the girls who score under the median are left out.
    is_thinned = (truth.sample.female == 1) & (totals < np.median(totals))
    rows = ~is_thinned | (np.arange(CHILD_COUNT) % 3 == 0)
    sample = truth.sample.select_rows(rows)
    differences = []
    for weights in (None, np.where(is_thinned, 3.0, 1.0)[rows]):
        fit = fit_latent_norms(truth.responses[rows], TWO_PL, replace(sample, weights=weights))
        means = compute_curves(fit, sample)[0]
        differences.append(means[sample.female == 1].mean() - means[sample.female == 0].mean())
    assert differences[0] > 0.6
    assert differences[1] == pytest.approx(0.4, abs=0.15)


def test_warm_start_reaches_same_curves_in_fewer_iterations():
    truth = simulate(5)
    first = fit_latent_norms(truth.responses, TWO_PL, truth.sample)
    second = fit_latent_norms(truth.responses, TWO_PL, truth.sample, first)
    curves = [compute_curves(fit, truth.sample) for fit in (first, second)]
    np.testing.assert_allclose(*curves, atol=0.02)
    assert second.items.iteration_count < first.items.iteration_count


@pytest.mark.parametrize("growth", [5, -5, 0])
def test_growth_estimate_has_sign_of_simulated_growth(growth):
    truth = simulate(growth)
    estimate = estimate_growth(truth.responses, np.sqrt(truth.sample.age))
    assert np.sign(np.trunc(estimate.slope / estimate.slope_se / 3)) == np.sign(growth)
