"""Operations on normal deviates. The truth is each one's closed form."""

from statistics import NormalDist

import numpy as np
import pytest

from faceperc.stats.deviates import (
    MAX_ABS_CORRELATION,
    compute_control_differences,
    pool_deviates,
)

IS_CONTROL = np.array([True, True, True, False])


def test_pool_deviates_averages_probabilities():
    first_z, second_z, expected = (NormalDist().inv_cdf(value) for value in (0.1, 0.5, 0.3))
    assert pool_deviates(np.array([first_z]), np.array([second_z])) == pytest.approx([expected])


def test_compute_control_differences_standardizes_on_controls():
    differences, correlation = compute_control_differences(
        np.array([-1.0, 0, 1, 3]), np.array([0.0, 4, 2, 4]), IS_CONTROL
    )
    assert differences == pytest.approx([np.nan, np.nan, np.nan, 3 - 1], nan_ok=True)
    assert correlation == pytest.approx(0.5)


def test_compute_control_differences_limits_perfect_correlation():
    z = np.arange(4.0)
    assert compute_control_differences(z, -z, IS_CONTROL)[1] == -MAX_ABS_CORRELATION
