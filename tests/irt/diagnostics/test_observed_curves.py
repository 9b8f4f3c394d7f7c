import numpy as np

from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.diagnostics.observed_curves import compute_observed_curves


def test_compute_observed_curves_recovers_simulated_curves_in_short_test():
    generator = np.random.default_rng(0)
    model = CFMT.model.parameters.select_items(ITEM_NAMES[20:26])
    responses = model.simulate_responses(generator.normal(size=50_000), generator)
    responses[::3, 0] = -1
    observed = compute_observed_curves(model, responses, responses, [0, 1])
    is_central = np.abs(observed.theta) < 2.2
    incorrect, correct = observed.proportions[..., is_central]
    assert np.abs(correct.T - model.compute_probabilities(observed.theta[is_central])).max() < 0.015
    assert np.allclose(incorrect + correct, 1)
