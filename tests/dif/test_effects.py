import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chi2, ncx2, norm

from faceperc.dif.effects import compute_detectable_shifts, compute_effect_sizes
from faceperc.irt.families.logistic import THREE_PL


def test_compute_effect_sizes_matches_adaptive_integration():
    items = np.array([[[1.5, 0.0, 0.2]], [[2.0, -0.8, 0.2]]])
    sizes = compute_effect_sizes(items, 0.5, 1.2, THREE_PL, np.array([[0.0, 1.0]]))

    def compute_difference(theta):
        return 0.8 * (expit(2 * theta - 0.8) - expit(1.5 * theta))

    focal_distribution = norm(0.5, 1.2)
    mean = focal_distribution.expect(compute_difference)
    mean_square = focal_distribution.expect(lambda theta: compute_difference(theta) ** 2)
    assert (sizes.difference[0], sizes.ncdif[0]) == pytest.approx((mean, mean_square), rel=1e-4)


def test_compute_detectable_shifts_gives_power_of_80_percent():
    covariance = np.array([[0.05, 0.01], [0.01, 0.02]])
    is_tested, is_intercept = np.array([True, True]), np.array([False, True])
    (shift,) = compute_detectable_shifts(np.array([2.0]), covariance[None], is_tested, is_intercept)
    difference = np.array([0, -2 * shift])
    noncentrality = difference @ np.linalg.solve(covariance, difference)
    assert ncx2.sf(chi2.isf(0.05, 2), 2, noncentrality) == pytest.approx(0.8)
