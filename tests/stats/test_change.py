"""Retest regressions. The truth is the prediction interval of ordinary least squares."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.change import RetestRegression


def test_standardize_residual_matches_least_squares_prediction_interval():
    rng = np.random.default_rng(0)
    first_z = stats.zscore(rng.standard_normal(12))
    second_z = 0.3 + 0.7 * first_z + 0.6 * rng.standard_normal(12)
    design = np.column_stack([np.ones(12), first_z])
    coefficients, (squared_error,), *_ = np.linalg.lstsq(design, second_z)
    new_z, later_z = np.array([-2.0]), np.array([-2.5])
    point = np.array([1, new_z[0]])
    variance = squared_error / 10 * (1 + point @ np.linalg.inv(design.T @ design) @ point)
    expected = stats.t.cdf((later_z - point @ coefficients) / np.sqrt(variance), 10)

    regression = RetestRegression(np.nan, *coefficients, np.sqrt(squared_error / 12), 12)
    residual = later_z - regression.predict_retest(new_z, 0, np.array([False]))
    deviate = regression.standardize_residual(residual, new_z)
    assert stats.norm.cdf(deviate) == pytest.approx(expected)
