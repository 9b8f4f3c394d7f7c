import numpy as np
import pytest
from scipy import special

from faceperc.stats.tempering import sample_by_tempering


def draw_from_standard_approximation(log_probability, dimension_count):
    """Pool 8 runs, so that the tolerances are of bias more than of Monte Carlo error."""
    approximation = np.zeros(dimension_count), np.eye(dimension_count)
    generators = np.random.default_rng(0).spawn(8)
    return np.vstack(
        [
            sample_by_tempering(log_probability, *approximation, generator, min_draw_count=1000)
            for generator in generators
        ]
    )


def test_sample_by_tempering_matches_log_gamma_moments_far_from_approximation():
    shape = 4
    draws = draw_from_standard_approximation(lambda x: (shape * x - np.exp(x)).sum(axis=1), 3)
    assert draws.mean(axis=0) == pytest.approx(special.digamma(shape), abs=0.08)
    assert draws.std(axis=0) == pytest.approx(np.sqrt(special.polygamma(1, shape)), rel=0.1)


def test_sample_by_tempering_rejects_nan_and_matches_half_normal_mean():
    draws = draw_from_standard_approximation(lambda x: (0 * np.log(x) - x**2 / 2).sum(axis=1), 2)
    assert draws.min() > 0
    assert draws.mean(axis=0) == pytest.approx(np.sqrt(2 / np.pi), abs=0.06)
