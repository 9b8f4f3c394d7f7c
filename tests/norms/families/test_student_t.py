import numpy as np
import pytest
from scipy import stats

from faceperc.norms.families.student_t import SCALE_PER_SD, StudentT4

ETA, SCORES = np.array([[1.0], [np.log(2)]]), np.array([-1e4, -9, 0.5, 1, 4, 30])
REFERENCE = stats.t(4, loc=1, scale=2 * SCALE_PER_SD)


def test_student_t4_matches_scipy():
    family = StudentT4()
    z = family.compute_z(ETA, SCORES)
    assert z == pytest.approx(stats.norm.ppf(REFERENCE.cdf(SCORES)))
    assert family.compute_log_density(ETA, SCORES) == pytest.approx(REFERENCE.logpdf(SCORES))
    assert family.compute_quantile(ETA, z) == pytest.approx(SCORES)


def test_scale_per_sd_is_maximum_likelihood_scale_of_normal_scores():
    scores = stats.norm.ppf(np.linspace(0, 1, 5001)[1:-1])
    assert stats.t.fit(scores, fdf=4, floc=0)[2] == pytest.approx(SCALE_PER_SD, abs=0.003)
