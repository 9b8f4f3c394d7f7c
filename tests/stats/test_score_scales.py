"""The reporting scales, against their definitions and scipy."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.score_scales import STANDARD_SCALE, T_SCALE, to_percentile


@pytest.mark.parametrize(
    ("scale", "scores"), [(STANDARD_SCALE, [70, 100, 115]), (T_SCALE, [30, 50, 60])]
)
def test_linear_scale_converts_conventional_scores_in_both_directions(scale, scores):
    assert scale.from_z(np.array([-2.0, 0, 1])).tolist() == scores
    assert scale.to_z(np.array(scores, dtype=float)).tolist() == [-2, 0, 1]


def test_to_percentile_matches_scipy():
    z = np.array([-8, -2, 0, 1.5])
    assert to_percentile(z) == pytest.approx(100 * stats.norm.cdf(z), rel=1e-12, abs=0)


def test_to_percentile_stays_under_100_and_keeps_nan():
    extreme, missing = to_percentile(np.array([37, np.nan]))
    assert 99.999 < extreme < 100
    assert np.isnan(missing)
