"""Tukey's fences, against their closed form for the normal distribution."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.fences import find_extreme_outliers


@pytest.mark.parametrize("sign", [-1, 1])
def test_find_extreme_outliers_has_fence_at_4_72_normal_sds(sign):
    # The quartile is at 0.6745, and three interquartile ranges are six times that.
    values = np.append(stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000), [4.70, 4.74]) * sign
    assert values[find_extreme_outliers(values)].tolist() == [sign * 4.74]


def test_find_extreme_outliers_finds_none_with_equal_quartiles():
    assert not find_extreme_outliers(np.array([54.0] * 9 + [20])).any()
