"""Q3 and the tests of local dependence, against direct computation and simulated parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from faceperc.base.arrays import BLANK
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.diagnostics.local_dependence import (
    ResidualCovariances,
    compute_q3,
    compute_residual_covariances,
)
from faceperc.irt.diagnostics.testlet_search import find_testlets, run_dependence_tests
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.testlets import NO_TESTLET, Testlets

NAMES = tuple(map(str, range(24)))
BINARY = ItemModel(NAMES, np.full(24, 1.5), np.linspace(-1.5, 1.5, 24), np.zeros(24), family=TWO_PL)
RATED = replace(
    BINARY,
    difficulty=BINARY.difficulty[:, np.newaxis] + [-1, 0, 1],
    family=GRM.with_category_count(4),
)


def simulate_responses(model, person_count, seed=0, blank_rate=0.0):
    generator = np.random.default_rng(seed)
    responses = model.simulate_responses(generator.normal(size=person_count), generator)
    responses[generator.random(responses.shape) < blank_rate] = BLANK
    return responses


def fit_covariances(codes, variance):
    testlets = Testlets(("",) * (codes.max() + 1), codes, np.full(codes.max() + 1, variance))
    responses = simulate_responses(replace(BINARY, testlets=testlets), 1000)
    model = fit_items(responses, TWO_PL).to_item_model(NAMES)
    return compute_residual_covariances((model, responses))


@pytest.mark.parametrize("model", [BINARY, RATED])
def test_q3_is_pairwise_correlation_of_residuals(model):
    responses = simulate_responses(model, 1500, blank_rate=0.2)
    theta = score_responses(model, responses).theta
    expected = np.tensordot(
        np.arange(model.family.category_count), np.exp(model.compute_log_probabilities(theta)), 1
    )
    residuals = pd.DataFrame(responses - expected).mask(responses == BLANK)
    assert_allclose(compute_q3(model, responses, theta), residuals.corr(), atol=1e-9)


@pytest.mark.parametrize("model", [BINARY, RATED, CFMT.model.parameters])
def test_z_of_independent_items_is_standard_normal(model):
    responses = simulate_responses(model, 2000, blank_rate=0.2)
    z = compute_residual_covariances((model, responses)).z[np.triu_indices(len(model.names), 1)]
    assert abs(z.mean()) < 0.1
    assert z.std() == pytest.approx(1, abs=0.1)


def test_false_alarms_are_rare_with_easy_items_and_few_people():
    model = CFMT.model.parameters
    samples = (simulate_responses(model, 100, seed) for seed in range(100))
    tests = [run_dependence_tests(compute_residual_covariances((model, x))) for x in samples]
    assert np.mean([test.is_significant for test in tests]) <= 0.07


def test_one_dependent_pair_is_found_alone():
    codes = np.where(np.isin(np.arange(24), [8, 14]), 0, NO_TESTLET)
    covariances = fit_covariances(codes, 2.0)
    assert run_dependence_tests(covariances).pair_p < 0.001
    assert find_testlets(covariances).tolist() == codes.tolist()


def test_interleaved_testlets_are_found():
    codes = np.arange(24) % 4
    covariances = fit_covariances(codes, 0.7)
    assert run_dependence_tests(covariances).diffuse_p < 0.001
    assert find_testlets(covariances).tolist() == codes.tolist()


def test_find_testlets_separates_items_that_nobody_answered_together():
    # Two forms of six items, each with one testlet of three.
    forms, codes = np.arange(12) // 6, np.repeat([0, NO_TESTLET, 1, NO_TESTLET], 3)
    weights = (forms == forms[:, np.newaxis]) * (1 - np.eye(12))
    is_dependent = (codes == codes[:, np.newaxis]) & (codes != NO_TESTLET)
    covariances = ResidualCovariances(
        weights * np.where(is_dependent, 8, -2), weights, 500 * weights
    )
    assert find_testlets(covariances).tolist() == codes.tolist()
