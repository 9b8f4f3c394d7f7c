"""The truth is numerical differentiation of the objective."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from faceperc.base.arrays import BLANK, Floats
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.estimation.e_step import EStepResult, run_e_step
from faceperc.irt.estimation.information import (
    compute_item_information,
    compute_observed_information,
    invert_information,
)
from faceperc.irt.estimation.initial_parameters import compute_initial_parameters
from faceperc.irt.estimation.optimizer import run_em, run_first_e_step
from faceperc.irt.estimation.parameters import ParameterConstraints
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.testlets import NO_TESTLET, Testlets
from tests.irt.families.normal_ogive import NORMAL_OGIVE

STEP = 1e-5
LOGISTIC_MODEL = CFMT.model.parameters.select_items(ITEM_NAMES[20:27])
THRESHOLDS = np.linspace([-1, 0, 0.5], [0, 1, 1.5], 7)
THRESHOLDS[1, 1:] = THRESHOLDS[2, 2:] = np.nan
MODELS = [
    LOGISTIC_MODEL,
    replace(LOGISTIC_MODEL, discrimination=np.full(7, 0.8), family=NORMAL_OGIVE),
    *(
        replace(LOGISTIC_MODEL, difficulty=THRESHOLDS, family=family.with_category_count(4))
        for family in (GRM, GPCM)
    ),
]
TESTLETS = Testlets(("p", "q"), np.array([0, 1, 0, NO_TESTLET, 1, 0, 1]), np.array([0.6, 1.5]))
MODELS += [replace(model, testlets=TESTLETS) for model in (MODELS[0], MODELS[2])]


def format_model_id(model):
    return model.family.name + "-testlets" * bool(model.testlets)


class Maximum(NamedTuple):
    batches: ResponseBatches
    state: EStepResult
    numerical_gradient: Floats
    numerical_hessian: Floats


@pytest.fixture(scope="module", params=MODELS, ids=format_model_id)
def maximum(request):
    """Fit two groups with blanks, priors and one free item, and differentiate the objective."""
    model, generator, groups = request.param, np.random.default_rng(1), np.arange(500) % 2
    responses = model.simulate_responses(generator.normal(groups / 2), generator)
    responses[generator.random(responses.shape) < 0.1] = BLANK
    batches = ResponseBatches.from_responses(responses, model.family, groups)
    codes = model.testlets and model.testlets.codes
    constraints = ParameterConstraints.from_batches(batches, model.family, True, None, codes)
    constraints.is_shared[0] = ~model.family.is_linear
    start = run_first_e_step(batches, constraints, compute_initial_parameters(batches, constraints))
    state, _ = run_em(batches, constraints, start, tolerance=1e-10)

    def evaluate_at(step):
        parameters = state.parameters.replace_vector(state.parameters.vector + step)
        result = run_e_step(batches, constraints, parameters, state.nodes)
        return np.append(result.objective, result.gradient)

    steps = STEP * np.eye(state.gradient.size)
    derivatives = np.array([evaluate_at(step) - evaluate_at(-step) for step in steps]) / (2 * STEP)
    return Maximum(batches, state, derivatives[:, 0], derivatives[:, 1:])


def test_run_e_step_gradient_matches_numerical_gradient(maximum):
    assert maximum.state.gradient == pytest.approx(maximum.numerical_gradient, abs=1e-5)


def test_compute_observed_information_matches_numerical_hessian(maximum):
    information = compute_observed_information(maximum.batches, maximum.state)
    # The tolerance allows for the nodes under MIN_WEIGHT, which are skipped.
    assert information == pytest.approx(-maximum.numerical_hessian, rel=5e-4, abs=2e-3)


@pytest.mark.parametrize("maximum", MODELS[:4], ids=format_model_id, indirect=True)
def test_compute_item_information_matches_rows_of_numerical_hessian(maximum):
    expected = -maximum.numerical_hessian[maximum.state.parameters.item_indices[:, 2]]
    rows = compute_item_information(maximum.batches, maximum.state, 2)
    assert rows == pytest.approx(expected, abs=1e-5)


def test_invert_information_returns_nan_only_for_unidentified_parameters():
    inverse = invert_information(np.array([[4.0, 0, 0], [0, 1, 1], [0, 1, 1]]))
    assert inverse[0, 0] == pytest.approx(0.25)
    assert np.isnan(np.diag(inverse)[1:]).all()
