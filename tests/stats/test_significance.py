"""Critical values and p values, against printed tables and scipy."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.significance import (
    CONFIDENCE_LEVEL,
    CRITICAL_Z,
    compute_critical_t,
    compute_two_sided_p,
)


def test_critical_z_matches_scipy_interval_at_confidence_level():
    assert stats.norm.interval(CONFIDENCE_LEVEL) == pytest.approx((-CRITICAL_Z, CRITICAL_Z))
    assert round(CRITICAL_Z, 2) == 1.96


@pytest.mark.parametrize(
    ("df", "is_two_sided", "expected"), [(1, True, 12.706), (10, True, 2.228), (10, False, 1.812)]
)
def test_compute_critical_t_matches_printed_table(df, is_two_sided, expected):
    assert compute_critical_t(df, is_two_sided=is_two_sided) == pytest.approx(expected, abs=5e-4)


def test_compute_two_sided_p_matches_chi_square_tail():
    z = np.array([-10, -1.5, 0, 2.0])
    assert compute_two_sided_p(z) == pytest.approx(stats.chi2.sf(z**2, 1), rel=1e-9, abs=0)
