from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special

import faceperc
from faceperc.norms.candidates import Candidate, list_candidates
from faceperc.norms.design import build_design
from faceperc.norms.families.flexible import Flexible
from faceperc.norms.families.monotone_spline import COEFFICIENT_COUNT
from faceperc.norms.families.sinh_arcsinh import SinhArcsinh
from faceperc.norms.likelihood import build_likelihood
from faceperc.norms.mode import find_mode
from faceperc.norms.sample import NormSample, infer_scale

ETA = np.append([0.3, -0.2, 0.4, -0.1], np.resize([0.4, -0.3, 0.2], COEFFICIENT_COUNT))[:, None]


def build_sample(age, raw, **fields):
    return NormSample(age, np.arange(len(age)) % 2.0, raw, infer_scale(raw), **fields)


def compute_fitted_cdf(sample, curve, family):
    """Return each person's distribution function at their score, at the mode."""
    design = build_design(sample, Candidate.from_names(curve, family))
    eta, likelihood = design.compute_eta(find_mode(design).coefficients), design.likelihood
    return special.ndtr(likelihood.family.compute_z(eta, likelihood.scores))


def test_flexible_equals_sinh_arcsinh_at_zero_coefficients():
    eta, scores = np.vstack([ETA[:4], 0 * ETA[4:]]), np.linspace(-9, 9, 19)
    expected = SinhArcsinh().compute_log_density(eta[:4], scores)
    assert Flexible().compute_log_density(eta, scores) == pytest.approx(expected)


def test_compute_log_density_integrates_to_distribution_function():
    scores, family = np.linspace(-12, 6, 20_001), Flexible()
    integral = integrate.cumulative_trapezoid(
        np.exp(family.compute_log_density(ETA, scores)), scores
    )
    assert integral == pytest.approx(special.ndtr(family.compute_z(ETA, scores[1:])), abs=1e-5)


def test_bind_constant_parameters_preserves_log_density():
    scores, family = np.linspace(-3, 3, 7), Flexible()
    constant_eta = ETA + 0 * scores
    for eta, expected_count in [(constant_eta, 4), (ETA + 0.1 * scores, len(ETA))]:
        bound_family, bound_eta = family.bind_constant_parameters(eta)
        assert len(bound_eta) == expected_count
        expected = family.compute_log_density(eta, scores)
        assert bound_family.compute_log_density(bound_eta, scores) == pytest.approx(expected)


def test_find_mode_recovers_bimodal_distribution_that_sinh_arcsinh_misses():
    generator = np.random.default_rng(0)
    age = generator.uniform(5, 16, 4000)
    residuals = generator.normal(0, 3, 4000) - 14 * (generator.random(4000) < 0.15)
    true_cdf = 0.85 * special.ndtr(residuals / 3) + 0.15 * special.ndtr((residuals + 14) / 3)
    sample = build_sample(age, 20 + 2 * age + residuals)
    flexible_error, shash_error = (
        np.abs(compute_fitted_cdf(sample, "linear", family) - true_cdf).mean()
        for family in ("flexible", "shash")
    )
    assert flexible_error < 0.012 < shash_error


def test_find_mode_recovers_shape_that_changes_with_age_in_large_sample():
    generator = np.random.default_rng(0)
    age, z = generator.uniform(5, 16, 12_000), generator.standard_normal(12_000)
    sample = build_sample(age, age + z + (age - 10.5) / 25 * np.sin(3 * z))
    flexible_error, shash_error = (
        np.abs(compute_fitted_cdf(sample, "linear", family) - special.ndtr(z)).mean()
        for family in ("flexible", "shash")
    )
    assert flexible_error < 0.01 < shash_error


def test_find_mode_recovers_covariate_slope_with_weights_and_sites():
    generator = np.random.default_rng(0)
    age, covariate = generator.uniform(5, 16, 2000), generator.standard_normal(2000)
    site_codes = generator.integers(1, 6, 2000)
    raw = age + 2 * covariate + site_codes / 2 + generator.standard_t(5, 2000)
    # Rows of weight 0 have the opposite slope.
    weights = 1.0 * (np.arange(2000) < 1600)
    raw -= 4 * covariate * (1 - weights)
    sample = build_sample(
        age, raw, weights=weights, covariates={"x": covariate}, site_codes=site_codes
    )
    design = build_design(sample, Candidate.from_names("linear", "flexible"))
    weights = design.compute_weights(0, {**sample.predictors, "x": covariate + 1})
    weights -= design.compute_weights(0, sample.predictors)
    slope = design.likelihood.spread * weights[0] @ find_mode(design).coefficients
    assert slope == pytest.approx(2, abs=0.1)


def test_list_candidates_requires_effective_size_and_uncensored_median():
    generator = np.random.default_rng(0)
    age, raw = generator.uniform(5, 16, 1000), generator.standard_normal(1000)
    sample = build_sample(age, raw)
    curves = [candidate.curve.name for candidate in list_candidates(sample, family="flexible")]
    assert curves == ["linear", "spline"]
    assert len(list_candidates(sample, "inverse", "flexible")) == 1
    assert not list_candidates(replace(sample, weights=np.full(1000, 0.5)), family="flexible")
    assert not list_candidates(build_sample(age, raw.clip(0.2)), family="flexible")


@pytest.mark.slow
def test_save_model_preserves_percentiles_of_age_varying_transformation(tmp_path):
    generator = np.random.default_rng(0)
    age, z = generator.uniform(5, 16, 10_500), generator.standard_normal(10_500)
    sex = np.resize(["male", "female"], 10_500)
    table = pd.DataFrame({"age": age, "sex": sex, "raw": z + np.sin(3 * z) / 5 + age})
    result = faceperc.fit_norms(table, curve="linear", family="flexible")
    path = faceperc.save_model(result, tmp_path / "norms.json")
    fitted, loaded = (
        faceperc.score(table[:500], model).table["percentile"].to_numpy()
        for model in (result, path)
    )
    assert loaded == pytest.approx(fitted, abs=1e-9)
    assert np.abs(loaded - 100 * special.ndtr(z[:500])).mean() < 1


def test_compute_pointwise_sums_to_one_when_density_peaks_are_narrower_than_step():
    raw = np.tile(np.arange(25.0), 5)
    likelihood = build_likelihood(build_sample(np.arange(125.0), raw), Flexible())
    eta = np.vstack([ETA[:4], 6 * ETA[4:]]) + 0 * raw
    assert np.exp(likelihood.compute_pointwise(eta)).sum() / 5 == pytest.approx(1)
