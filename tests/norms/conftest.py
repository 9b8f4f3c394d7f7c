import numpy as np
import pytest

from faceperc.norms.candidates import Candidate
from faceperc.norms.design import build_design
from faceperc.norms.posterior import sample_norm_posterior
from faceperc.norms.sample import NormSample, infer_scale


@pytest.fixture(scope="session")
def spline_design():
    """A normal spline model of 800 people whose mean and SD both change with age."""
    generator = np.random.default_rng(1)
    age = generator.uniform(5, 80, 800)
    raw = 10 * np.sin(age / 25) + generator.normal(0, 1 + age / 40)
    sample = NormSample(age, np.zeros(800), raw, infer_scale(raw))
    return build_design(sample, Candidate.from_names("spline", "normal"))


@pytest.fixture(scope="session")
def spline_posterior(spline_design):
    return sample_norm_posterior(spline_design, np.random.default_rng(0))
