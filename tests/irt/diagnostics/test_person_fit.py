from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar

from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.diagnostics.person_fit import MISFIT_THRESHOLD, compute_person_fit
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.testlets import Testlets
from tests.irt.diagnostics.rating_models import build_rating_model, simulate_ratings

MODEL = CFMT.model.parameters


def score_person_fit(responses):
    return compute_person_fit(MODEL, responses, score_responses(MODEL, responses).theta)


@pytest.fixture
def responses():
    generator = np.random.default_rng(0)
    return MODEL.simulate_responses(generator.normal(size=5000), generator)


def test_compute_person_fit_matches_snijders_formula_at_posterior_mode(responses):
    x = responses[0]

    def compute_probabilities(theta):
        return MODEL.compute_probabilities(np.array([theta]))[0]

    theta = minimize_scalar(
        lambda t: t**2 / 2 - np.log(np.abs(1 - x - compute_probabilities(t))).sum()
    ).x
    p, slope = (
        compute_probabilities(theta),
        (compute_probabilities(theta + 1e-6) - compute_probabilities(theta)) / 1e-6,
    )
    w, r = np.log(p / (1 - p)), slope / (p * (1 - p))
    k = slope @ w / (slope @ r)
    expected = ((x - p) @ w + k * -theta) / np.sqrt((w - k * r) ** 2 @ (p * (1 - p)))
    assert_allclose(compute_person_fit(MODEL, x[None], np.array([theta])), expected, atol=0.01)


@pytest.mark.parametrize("blank_proportion", [0, 0.3])
def test_compute_person_fit_flags_about_5_percent_under_model(responses, blank_proportion):
    responses[np.random.default_rng(1).random(responses.shape) < blank_proportion] = -1
    assert 0.03 < (score_person_fit(responses) < MISFIT_THRESHOLD).mean() < 0.07


def test_compute_person_fit_flags_guessing_on_easy_items(responses):
    responses[:, :18] = np.random.default_rng(1).random((5000, 18)) < 1 / 3
    assert (score_person_fit(responses) < MISFIT_THRESHOLD).mean() > 0.85


def test_compute_person_fit_is_nan_under_min_responses(responses):
    responses[0, 4:] = responses[1] = -1
    assert np.isnan(score_person_fit(responses[:3])).tolist() == [True, True, False]


@pytest.mark.parametrize("family", [GRM, GPCM])
def test_compute_person_fit_is_calibrated_and_flags_random_ratings(family):
    model = build_rating_model([5, 4, 5, 3, 5] * 4, family)
    responses, generator = simulate_ratings(model, 4000), np.random.default_rng(1)
    responses[:200] = generator.integers(model.category_counts, size=(200, 20))
    responses[generator.random(responses.shape) < 0.1] = -1
    lz = compute_person_fit(model, responses, score_responses(model, responses).theta)
    assert 0.03 < (lz[200:] < MISFIT_THRESHOLD).mean() < 0.07
    assert abs(lz[200:].std() - 1) < 0.05
    assert (lz[:200] < MISFIT_THRESHOLD).mean() > 0.4


def test_compute_person_fit_allows_for_testlets_of_model_or_its_error_model():
    independent = build_rating_model([5] * 24)
    testlets = Testlets(tuple("ABCD"), np.arange(24) // 6, np.full(4, 1.5))
    model = replace(independent, testlets=testlets)
    responses = simulate_ratings(model, 3000)
    theta = score_responses(model, responses).theta
    own, corrected, uncorrected = (
        (compute_person_fit(candidate, responses, theta) < MISFIT_THRESHOLD).mean()
        for candidate in (model, replace(independent, error_model=model), independent)
    )
    assert 0.03 < own == corrected < 0.07
    assert uncorrected > 0.2
