"""The truths are R's mirt (structure.R), direct integration, and simulated parameters."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from faceperc.base.arrays import BLANK
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.estimation.optimizer import run_first_e_step
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.logistic import THREE_PL, TWO_PL
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.scoring.lord_wingersky import compute_total_distribution, score_totals
from faceperc.irt.testlets import NO_TESTLET, Testlets, build_kernels

TESTLETS = Testlets(("p", "q"), np.array([0, 1, 0, NO_TESTLET, 1, 0, 1]), np.array([1.5, 0.01]))
MODEL = ItemModel(
    tuple("abcdefg"),
    discrimination=np.linspace(0.8, 2, 7),
    difficulty=np.linspace(1, -1, 7),
    guessing=np.full(7, 0.15),
    testlets=TESTLETS,
)
PATTERNS = np.array(list(product([0, 1], repeat=7)), np.int8)
NODES = np.linspace(-7, 7, 57)
PRIOR = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


def integrate_likelihoods(patterns, theta):
    """Return P(pattern | θ), (patterns, abilities), by Gauss–Hermite quadrature."""
    effects, weights = np.polynomial.hermite_e.hermegauss(30)
    likelihoods = np.ones((len(patterns), len(theta)))
    for is_member, variance in TESTLETS.iterate_members():
        eta = (theta[:, np.newaxis] + np.sqrt(variance) * effects)[..., np.newaxis]
        correct = 0.15 + 0.85 * expit(MODEL.discrimination * (eta - MODEL.difficulty))
        responses = patterns[:, np.newaxis, np.newaxis]
        terms = np.where(responses == BLANK, 1, np.where(responses == 1, correct, 1 - correct))
        likelihoods *= terms[..., is_member].prod(axis=-1) @ weights / weights.sum()
    return likelihoods


@pytest.fixture(scope="module")
def joint():
    return integrate_likelihoods(PATTERNS, NODES) * PRIOR


@given(variance=st.floats(0, 2), step=st.floats(0.1, 0.4))
def test_build_kernels_gives_exact_variance(variance, step):
    nodes = step * np.arange(-100, 101)
    kernels, derivatives = build_kernels(np.array([variance]), nodes)
    assert kernels[0, 100].sum() == pytest.approx(1)
    assert kernels[0, 100] @ nodes**2 == pytest.approx(variance, abs=1e-9)
    assert derivatives[0, 100] @ nodes**2 == pytest.approx(1)


def test_score_responses_matches_direct_integration():
    patterns = PATTERNS[::9].copy()
    patterns[::2, [1, 2]] = BLANK
    posteriors = integrate_likelihoods(patterns, NODES) * PRIOR
    mean, mean_square = NODES ** [[1], [2]] @ posteriors.T / posteriors.sum(axis=1)
    estimates = score_responses(MODEL, patterns)
    assert_allclose(estimates.theta, mean, atol=1e-4)
    assert_allclose(estimates.se, np.sqrt(mean_square - mean**2), atol=1e-4)


def test_score_totals_matches_enumeration(joint):
    by_total = np.eye(8)[PATTERNS.sum(axis=1)].T @ joint
    assert_allclose(compute_total_distribution(MODEL), by_total.sum(axis=1), atol=1e-5)
    expected = by_total @ NODES / by_total.sum(axis=1)
    assert_allclose(score_totals(MODEL, np.arange(8.0)).theta, expected, atol=1e-4)


def test_compute_probabilities_averages_over_effect(joint):
    expected = (joint / PRIOR).T @ PATTERNS
    assert_allclose(MODEL.compute_probabilities(NODES), expected, atol=1e-5)


def test_compute_test_information_approximates_fisher_information():
    theta, step = np.array([-1.0, 0, 1]), 1e-4
    below, above = (integrate_likelihoods(PATTERNS, theta + shift) for shift in (-step, step))
    expected = np.sum(((above - below) / (2 * step)) ** 2 / ((above + below) / 2), axis=0)
    assert_allclose(MODEL.compute_test_information(theta), expected, rtol=0.05)


def test_error_model_gives_root_mean_square_error_of_independent_scores(joint):
    independent = replace(MODEL, testlets=None)
    theta = score_responses(independent, PATTERNS).theta
    estimates = score_responses(replace(independent, error_model=MODEL), PATTERNS)
    squared_errors = (theta[:, np.newaxis] - NODES) ** 2
    assert_allclose(estimates.theta, theta)
    assert_allclose(
        estimates.se**2, np.vecdot(joint, squared_errors) / joint.sum(axis=1), atol=1e-4
    )


def test_fit_items_reaches_likelihood_of_mirt(shared, reference):
    responses = pd.read_csv(shared / "data/reading_testlets.csv").to_numpy(np.int8)
    fit = fit_items(responses, TWO_PL, priors=False, testlets=np.arange(12) // 4)
    # mirt stops with the second variance at 0, which is 0.08 under the maximum.
    floor = reference("reading_testlets")["testlet_2pl"]["log_likelihood"]
    assert fit.converged
    assert floor < fit.log_likelihood < floor + 0.1


def test_run_e_step_gives_likelihood_of_direct_integration(joint):
    batches = ResponseBatches.from_responses(PATTERNS, THREE_PL)
    constraints = ParameterConstraints.from_batches(batches, THREE_PL, False, None, TESTLETS.codes)
    parameters = ParameterVector.from_parts(MODEL.to_items()[np.newaxis], np.zeros(0), np.zeros(1))
    parameters = parameters.with_testlets(TESTLETS.codes, TESTLETS.variances)
    state = run_first_e_step(batches, constraints, parameters)
    assert state.log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum(), abs=0.01)


@pytest.mark.slow
def test_fit_items_recovers_variances_and_covers_theta():
    variances, generator = np.linspace(0, 1, 6), np.random.default_rng(1)
    codes = CFMT.item_design["target"].to_numpy() - 1
    model = replace(CFMT.model.parameters, testlets=Testlets(tuple("123456"), codes, variances))
    theta = generator.normal(size=2497)
    responses = model.simulate_responses(theta, generator)
    fit = fit_items(responses, THREE_PL, testlets=codes, covariance=True)
    estimates = score_responses(fit.to_item_model(model.names), responses)
    assert fit.testlet_variances[0] < 0.05
    assert (np.abs(fit.testlet_variances - variances) < 3 * fit.testlet_variance_errors)[1:].all()
    assert 0.93 < np.mean((estimates.lower < theta) & (theta < estimates.upper)) < 0.97
