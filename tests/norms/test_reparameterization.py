import numpy as np
import pytest
from scipy import stats

from faceperc.norms.mode import find_mode
from faceperc.norms.priors import LOG_TAU_PRIOR_SD
from faceperc.norms.reparameterization import Reparameterization


def test_transform_points_matches_scipy_prior_with_numerical_jacobian(spline_design):
    design, count = spline_design, spline_design.coefficient_count
    coordinates = Reparameterization.from_mode(design, find_mode(design))

    def compute_normalizing_constant(point):
        perturbed_points = point + 1e-6 * np.eye(len(point))[:count]
        coefficients, log_priors = coordinates.transform_points(
            np.vstack([point, perturbed_points])
        )
        log_tau = point[count:]
        prior_sds = design.compute_prior_precision(log_tau) ** -0.5
        expected = stats.norm.logpdf(coefficients[0], 0, prior_sds).sum()
        expected += stats.norm.logpdf(log_tau, design.prior_log_tau, LOG_TAU_PRIOR_SD).sum()
        log_jacobian = np.linalg.slogdet(coefficients[1:] - coefficients[0])[1]
        return log_priors[0] - expected - log_jacobian

    points = np.random.default_rng(0).normal(-1, 1, (2, count + len(design.prior_log_tau)))
    first, second = map(compute_normalizing_constant, points)
    assert first == pytest.approx(second, abs=1e-4)
