import numpy as np
import pytest

from faceperc.dif.raju import compute_difficulty_shift, compute_raju_test
from faceperc.irt.families.logistic import THREE_PL, TWO_PL

# The area between the curves of R's mirt 1.46.1 (Chalmers, 2012) by numerical integration, and its
# z by mirt's `DeltaMethod`, on the first six items. See mirt_reference.R.
MIRT_AREAS = {
    "msatb": [-0.8129, -0.0571, -0.0621, 0.2137, -0.1238, -0.2121],
    "verbal": [0.3956, 0.3964, 0.3580, 0.7106, 0.4715, 0.8055],
}
MIRT_STATISTICS = {
    "msatb": [-2.0263, -0.2520, -0.5832, 1.6357, -0.9321, -0.5087],
    "verbal": [1.3610, 2.1907, 1.5048, 2.5241, 2.6512, 3.0550],
}
ITEMS = np.array([[[1.0, 0.0, 0.2]], [[1.0, -0.6, 0.2]]])
COVARIANCE = np.diag([0.01, 0.02, 0, 0.01, 0.02, 0])[np.newaxis]


@pytest.mark.parametrize("name", MIRT_STATISTICS)
def test_compute_raju_test_matches_integrated_area_from_mirt(real_estimates, name):
    estimates = real_estimates[name]
    areas = compute_difficulty_shift(estimates.items, TWO_PL)
    assert areas[:6] == pytest.approx(MIRT_AREAS[name], abs=0.005)
    assert estimates.tests["raju"].statistic[:6] == pytest.approx(MIRT_STATISTICS[name], abs=0.015)


def test_compute_raju_test_matches_closed_form():
    test = compute_raju_test(ITEMS, COVARIANCE, THREE_PL)
    assert test.statistic[0] == pytest.approx(0.6 / (0.04 + 0.0036) ** 0.5)


def test_compute_raju_test_is_nan_for_negative_variance():
    assert np.isnan(compute_raju_test(ITEMS, -COVARIANCE, THREE_PL).p[0])
