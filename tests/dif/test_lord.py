import numpy as np
import pytest

from faceperc.dif.lord import compute_lord_test

# `wald` in R's mirt 1.46.1 (Chalmers, 2012) on the first six items. See mirt_reference.R.
MIRT_STATISTICS = {
    "msatb": [14.5398, 1.0004, 0.4960, 2.6377, 2.2160, 0.5742],
    "verbal": [2.3749, 3.3690, 2.8256, 5.1109, 4.4392, 11.4193],
}
MIRT_P_VALUES = {
    "msatb": [0.00070, 0.60641, 0.78036, 0.26744, 0.33023, 0.75045],
    "verbal": [0.30499, 0.18554, 0.24346, 0.07766, 0.10865, 0.00331],
}
ITEMS = np.array([[[1.0, 0.0, 0.2]], [[1.0, -0.6, 0.2]]])
COVARIANCE = np.diag([0.01, 0.02, 0, 0.01, 0.02, 0])[np.newaxis]
IS_TESTED = np.array([True, True, False])


@pytest.mark.parametrize("name", MIRT_STATISTICS)
def test_compute_lord_test_matches_mirt(real_estimates, name):
    test = real_estimates[name].tests["lord"]
    assert test.statistic[:6] == pytest.approx(MIRT_STATISTICS[name], abs=0.03)
    assert test.p[:6] == pytest.approx(MIRT_P_VALUES[name], abs=0.01)


def test_compute_lord_test_matches_closed_form():
    test = compute_lord_test(ITEMS, COVARIANCE, IS_TESTED)
    assert (test.statistic[0], test.p[0]) == pytest.approx((9, np.exp(-4.5)))


def test_compute_lord_test_is_nan_for_negative_variance():
    assert np.isnan(compute_lord_test(ITEMS, -COVARIANCE, IS_TESTED).p[0])
