from dataclasses import dataclass

import numpy as np
import pytest

from faceperc.norms.candidates import Candidate
from faceperc.norms.derived_quantities import list_derived_quantities
from faceperc.norms.design import build_constant_design, build_design
from faceperc.norms.families.normal import Normal
from faceperc.norms.mode import find_mode
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.sample import NormSample, infer_scale

PERSON_COUNT = 2000


@dataclass(kw_only=True, frozen=True, eq=False)
class TwoFactorSample(NormSample):
    """A sample with a factor that the engine has no name for."""

    urban: np.ndarray

    @property
    def predictors(self):
        return {**super().predictors, "urban": self.urban}

    @property
    def factor_names(self):
        return (*super().factor_names, "urban")


@pytest.fixture(scope="module")
def two_factor_data():
    """A sample and one covariate, simulated with known coefficients."""
    generator = np.random.default_rng(0)
    age = generator.uniform(5, 15, PERSON_COUNT)
    female, urban = generator.integers(0, 2, (2, PERSON_COUNT)).astype(float)
    covariate, noise = generator.standard_normal((2, PERSON_COUNT))
    raw = 10 + 2 * age + 1.5 * female - 3 * urban + 0.8 * covariate + 0.5 * noise
    return TwoFactorSample(age, female, raw, infer_scale(raw), urban=urban), covariate[:, None]


@pytest.mark.parametrize("curve", ["linear", "spline"])
def test_build_design_recovers_simulated_factor_and_covariate_effects(two_factor_data, curve):
    sample, covariates = two_factor_data
    design = build_design(sample, Candidate.from_names(curve, "normal"), covariates=covariates)
    draws = find_mode(design).coefficients[None]
    estimates = {
        quantity.name: quantity.evaluate(draws)[0] for quantity in list_derived_quantities(design)
    }
    effects = [estimates["female"], estimates["urban"], estimates["covariate_0"]]
    assert effects == pytest.approx([1.5, -3, 0.8], abs=0.07)


def test_compute_parameters_equals_design_eta_for_every_term_type(two_factor_data):
    sample, covariates = two_factor_data
    design = build_design(sample, Candidate.from_names("spline", "shash"), covariates=covariates)
    coefficients = np.random.default_rng(0).standard_normal(design.coefficient_count)
    model = build_norm_model(design, coefficients[None], ())
    eta = model.compute_parameters({**sample.predictors, **design.covariates})[..., 0]
    np.testing.assert_allclose(eta, design.compute_eta(coefficients), atol=1e-4)


def test_build_constant_design_gives_sample_mean_and_sd_at_mode():
    raw = np.random.default_rng(0).normal(-3, 2, PERSON_COUNT)
    sample = NormSample(np.ones(PERSON_COUNT), np.zeros(PERSON_COUNT), raw, infer_scale(raw))
    design = build_constant_design(sample, Normal())
    scores = Normal().compute_quantile(find_mode(design).coefficients, np.array([0.0, 1.0]))
    expected = [raw.mean(), raw.mean() + raw.std()]
    assert design.likelihood.to_raw_scores(scores) == pytest.approx(expected, abs=0.01)
