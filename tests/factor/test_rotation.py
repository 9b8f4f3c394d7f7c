"""The reference is `efa(x, 3, ordered = names(x))` of lavaan 0.7.2, oblique with ε = .01."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceperc.factor.polychoric import compute_polychorics
from faceperc.factor.rotation import compute_rotated_standard_errors, rotate_loadings
from faceperc.factor.wlsmv import fit_factor_models


@pytest.fixture(scope="module")
def ability_fit(read_responses):
    responses = read_responses("ability", drop_incomplete=True)
    polychorics = compute_polychorics(responses)
    return fit_factor_models(responses, polychorics, 3, np.random.default_rng(0))[2]


def rotate_with_seed(loadings, *, is_bifactor):
    return rotate_loadings(loadings, np.random.default_rng(0), is_bifactor=is_bifactor)


def test_rotate_loadings_matches_lavaan_bigeomin_and_standard_errors(ability_fit):
    rotation = rotate_with_seed(ability_fit.loadings, is_bifactor=True)
    loading_se, correlation_se = compute_rotated_standard_errors(
        rotation, ability_fit.compute_covariance()
    )
    expected_loadings = np.array([[0.704, 0.080, 0.138], [0.612, 0.539, 0.041]])
    expected_se = np.array([[0.027, 0.045, 0.054], [0.045, 0.049, 0.043]])
    assert rotation.loadings[[0, -1]] == pytest.approx(expected_loadings, abs=0.001)
    assert loading_se[[0, -1]] == pytest.approx(expected_se, abs=0.001)
    assert rotation.correlations[1] == pytest.approx([0, 1, -0.064], abs=0.001)
    assert correlation_se[1, 2] == pytest.approx(0.065, abs=0.001)


def test_rotate_loadings_matches_lavaan_geomin(ability_fit):
    rotation = rotate_with_seed(ability_fit.loadings, is_bifactor=False)
    assert rotation.loadings[0] == pytest.approx([0.384, 0.307, 0.172], abs=0.001)
    assert rotation.correlations[0] == pytest.approx([1, 0.571, 0.528], abs=0.001)


@pytest.mark.parametrize("is_bifactor", [False, True])
def test_compute_rotated_standard_errors_matches_finite_differences(is_bifactor, ability_fit):
    perturbation = np.random.default_rng(1).normal(0, 0.001, ability_fit.loadings.shape)
    backward, central, forward = (
        rotate_with_seed(ability_fit.loadings + sign * perturbation, is_bifactor=is_bifactor)
        for sign in (-1, 0, 1)
    )
    loading_se, _ = compute_rotated_standard_errors(central, np.outer(perturbation, perturbation))
    assert loading_se == pytest.approx(np.abs(forward.loadings - backward.loadings) / 2, abs=1e-5)


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(1, 4), st.booleans())
def test_rotate_loadings_preserves_implied_correlations(seed, factor_count, is_bifactor):
    rng = np.random.default_rng(seed)
    unrotated = rng.uniform(-0.5, 0.5, (12, factor_count))
    rotation = rotate_loadings(unrotated, rng, is_bifactor=is_bifactor)
    implied_correlations = rotation.loadings @ rotation.correlations @ rotation.loadings.T
    assert implied_correlations == pytest.approx(unrotated @ unrotated.T, abs=1e-8)
    assert np.diag(rotation.correlations) == pytest.approx(1)


def test_rotate_loadings_recovers_bifactor_pattern_after_random_rotation(bifactor_loadings):
    rng = np.random.default_rng(2)
    unrotated = bifactor_loadings @ np.linalg.qr(rng.standard_normal((3, 3))).Q
    rotation = rotate_loadings(unrotated, rng, is_bifactor=True)
    # With ε above 0, the criterion's minimum is only near the true zeros.
    assert rotation.loadings == pytest.approx(bifactor_loadings, abs=0.06)
