"""The truth is the E-step on all the nodes."""

import numpy as np
import pytest

from faceperc.base.arrays import BLANK
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.estimation.e_step import run_e_step
from faceperc.irt.estimation.initial_parameters import compute_initial_parameters
from faceperc.irt.estimation.optimizer import run_first_e_step
from faceperc.irt.estimation.parameters import ParameterConstraints
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.logistic import INTERCEPT, THREE_PL


@pytest.mark.parametrize("shift", [0.05, 5.0])
def test_run_e_step_with_windows_matches_all_nodes_after_shift(shift):
    generator = np.random.default_rng(1)
    responses = CFMT.model.parameters.simulate_responses(generator.normal(size=6000), generator)
    responses[::3, 20:40] = BLANK
    batches = ResponseBatches.from_responses(responses, THREE_PL)
    constraints = ParameterConstraints.from_batches(batches, THREE_PL, priors=True)
    state = run_first_e_step(batches, constraints, compute_initial_parameters(batches, constraints))
    assert min(state.nodes[window].size for window in state.windows) < 0.7 * state.nodes.size

    shifted = state.parameters.replace_vector(state.parameters.vector.copy())
    shifted.items[..., INTERCEPT] += shift
    windowed = run_e_step(batches, constraints, shifted, state.nodes, state.windows)
    expected = run_e_step(batches, constraints, shifted, state.nodes)
    assert windowed.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-6, rel=0)
    assert windowed.gradient == pytest.approx(expected.gradient, abs=1e-5)
