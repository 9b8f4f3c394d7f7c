import numpy as np
import pytest
from scipy import stats

from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.families.sinh_arcsinh import SinhArcsinh
from faceperc.norms.likelihood import build_likelihood
from faceperc.norms.sample import NormSample, infer_scale


@pytest.mark.parametrize(("maximum", "tolerance"), [(6, 1e-6), (200, 1e-3)])
@pytest.mark.parametrize(
    ("family_name", "transform_name"),
    [
        (family_name, transform_name)
        for family_name, family_class in SCORE_FAMILIES.items()
        for transform_name in family_class.transform_names
    ],
)
def test_compute_pointwise_sums_to_one_over_possible_scores(
    family_name, transform_name, maximum, tolerance
):
    raw = np.tile(np.arange(maximum + 1.0), 5)
    sample = NormSample(np.arange(len(raw)) + 5.0, 0 * raw, raw, infer_scale(raw, maximum))
    likelihood = build_likelihood(sample, SCORE_FAMILIES[family_name](), transform_name)
    parameters = np.append([0.4, -0.2, 0.5, -0.1], np.tile([0.1, -0.1], 5))
    eta = parameters[: likelihood.family.parameter_count, None] + 0 * raw
    assert np.exp(likelihood.compute_pointwise(eta)).sum() / 5 == pytest.approx(1, abs=tolerance)


def test_compute_pointwise_matches_scipy_lognormal_on_log_scale_without_skew():
    raw = np.random.default_rng(0).lognormal(3, 0.5, 50)
    sample = NormSample(raw, 0 * raw, raw, infer_scale(raw))
    likelihood = build_likelihood(sample, SinhArcsinh(), "log")
    reference = stats.lognorm(
        likelihood.spread, -likelihood.transform.margin, np.exp(likelihood.centre)
    )
    assert likelihood.compute_pointwise(np.zeros((4, 50))) == pytest.approx(reference.logpdf(raw))


def build_integer_likelihood(family_name, maximum, weights=None):
    """Return the likelihood of every score from 0 to `maximum`, and an `eta` for each."""
    raw = np.tile(np.arange(maximum + 1.0), 5)
    age, scale = np.arange(len(raw)) + 5.0, infer_scale(raw, maximum)
    sample = NormSample(age, 0 * raw, raw, scale, weights=weights and np.full(len(raw), weights))
    likelihood = build_likelihood(sample, SCORE_FAMILIES[family_name](), "logit")
    parameters = np.append([0.1, -0.6, 0.2, -0.1], np.tile([0.1, -0.1], 5))
    return likelihood, parameters[: likelihood.family.parameter_count, None] + 0 * raw


@pytest.mark.parametrize("maximum", [6, 200])
@pytest.mark.parametrize("family_name", ["shash", "flexible"])
def test_compute_derivatives_matches_finite_differences(family_name, maximum):
    likelihood, eta = build_integer_likelihood(family_name, maximum, weights=0.7)
    values, gradient, _ = likelihood.compute_derivatives(eta)
    assert values == pytest.approx(likelihood.compute_pointwise(eta))
    differences = [
        likelihood.compute_pointwise(eta + step) - likelihood.compute_pointwise(eta - step)
        for step in 1e-6 * np.eye(len(eta))[:, :, None]
    ]
    assert gradient == pytest.approx(np.array(differences) / 2e-6, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(("maximum", "tolerance"), [(6, 1e-9), (1000, 0.01)])
@pytest.mark.parametrize("family_name", ["shash", "flexible"])
def test_compute_derivatives_has_fisher_information_as_expected_curvature(
    family_name, maximum, tolerance
):
    likelihood, eta = build_integer_likelihood(family_name, maximum)
    values, gradient, curvature = likelihood.compute_derivatives(eta)
    probabilities, indices = np.exp(values) / 5, range(len(eta))
    information = [
        [curvature(row, column) @ probabilities for column in indices] for row in indices
    ]
    assert information == pytest.approx(gradient * probabilities @ gradient.T, abs=tolerance)
