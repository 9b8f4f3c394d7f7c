import numpy as np
import pytest
from scipy import stats

from faceperc.norms.families.sinh_arcsinh import SinhArcsinh


def test_sinh_arcsinh_matches_density_of_jones_and_pewsey():
    location, scale, epsilon, delta = 1.0, 2.0, 0.6, 0.8
    scores = np.linspace(-4, 12, 9)
    deviations = (scores - location) / scale
    z = np.sinh(delta * np.arcsinh(deviations) - epsilon)
    density = delta * np.sqrt((1 + z**2) / (1 + deviations**2)) * stats.norm.pdf(z) / scale

    skew = epsilon / delta
    spread = scale * np.cosh(skew) / delta
    eta = np.array([location + scale * np.sinh(skew), np.log(spread), skew, np.log(delta)])
    assert SinhArcsinh().compute_z(eta, scores) == pytest.approx(z)
    assert SinhArcsinh().compute_log_density(eta, scores) == pytest.approx(np.log(density))
