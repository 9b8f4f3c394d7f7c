import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit

from faceperc.base.errors import InputError
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.families.logistic import ONE_PL, THREE_PL, TWO_PL

ITEMS = np.array([[1.5, 0.3, 0.2], [0.7, -1.0, 0.05], [-2.0, 2.0, 0.4]])
THETA = np.linspace(-4, 4, 9)


def test_compute_probabilities_matches_closed_form():
    a, d, c = ITEMS.T[..., np.newaxis]
    expected = c + (1 - c) * expit(a * THETA + d)
    assert_allclose(THREE_PL.compute_probabilities(ITEMS, THETA)[:, 0], expected)
    assert_allclose(THREE_PL.compute_curves(ITEMS, THETA).probabilities[:, 0], expected)


@pytest.mark.parametrize("guessing", [0, 0.2])
def test_compute_log_probabilities_matches_closed_form_beyond_max_logit(guessing):
    logits = 100 * THETA
    with np.errstate(divide="ignore"):
        log_correct = np.logaddexp(np.log(guessing), np.log1p(-guessing) + log_expit(logits))
    expected = [np.log1p(-guessing) + log_expit(-logits), log_correct]
    actual = THREE_PL.compute_log_probabilities(np.array([100, 0, guessing]), THETA)
    assert_allclose(actual, expected, atol=1e-12)


def test_compute_curvature_matches_central_differences():
    residuals = np.random.default_rng(0).normal(size=(3, 1, THETA.size))
    arguments = ITEMS, THETA, THREE_PL.compute_curves(ITEMS, THETA), residuals
    expected = ItemFamily.compute_curvature(THREE_PL, *arguments)
    assert_allclose(THREE_PL.compute_curvature(*arguments), expected, rtol=1e-6, atol=1e-8)


def test_parameter_names_omit_fixed_guessing():
    assert ONE_PL.parameter_names == TWO_PL.parameter_names == ("a", "b")
    assert THREE_PL.parameter_names == ("a", "b", "c")


def test_fit_items_rejects_response_of_2():
    with pytest.raises(InputError, match="from 0 to 1, or -1 for a blank, for the 3PL, got 2"):
        fit_items(np.array([[0, 1, 2], [1, 0, 1]], np.int8))
