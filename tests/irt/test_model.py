from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from faceperc.instruments.definitions.cfmt import CFMT

MODEL = CFMT.model.parameters
THETA = np.linspace(-3, 3, 7)


def test_compute_information_matches_numerical_derivative():
    correct = MODEL.compute_probabilities(THETA)
    slope = (
        MODEL.compute_probabilities(THETA + 1e-5) - MODEL.compute_probabilities(THETA - 1e-5)
    ) / 2e-5
    assert_allclose(
        MODEL.compute_information(THETA), slope**2 / (correct * (1 - correct)), rtol=1e-4
    )


def test_compute_log_probabilities_is_finite_and_normalized_at_extreme_theta():
    incorrect, correct = MODEL.compute_log_probabilities(np.array([-500.0, 0, 500]))
    assert np.isfinite([correct, incorrect]).all()
    assert_allclose(np.exp(correct) + np.exp(incorrect), 1)


def test_simulate_responses_matches_expected_mean_total():
    generator = np.random.default_rng(0)
    responses = MODEL.simulate_responses(generator.normal(size=40_000), generator)
    assert abs(responses.sum(axis=1).mean() - 54.37) < 0.15


def test_select_items_preserves_order_and_items_without_parameters():
    model = replace(MODEL, always_correct=("easy",), always_incorrect=("hard",))
    subset = model.select_items(["item_3", "easy", "item_1"])
    assert subset.all_names == ("item_3", "item_1", "easy")
    assert subset.difficulty.tolist() == [-3.04, -5.67]
    assert_allclose(subset.compute_expected_total(np.array([50.0])), 3)
