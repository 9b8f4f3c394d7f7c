import numpy as np
import pytest
from scipy import stats

from faceperc.norms.screening_fit import fit_predictive_model, fit_robust_model
from tests.norms.test_screening import build_sample, draw_children


def test_fit_robust_model_gives_true_residuals_despite_outliers():
    age, raw = draw_children(5000)
    raw[:50] //= 10
    fit = fit_robust_model(build_sample(age, raw), np.ones(5000, dtype=bool))
    deviates = fit.compute_deviates(build_sample([7, 10, 13], [21.5, 40, 58.5]))
    assert deviates == pytest.approx([-3, 0, 3], abs=0.25)


def test_compute_predictive_deviates_matches_student_t_with_two_ages():
    """With two ages each has its own mean and SD, so a new score follows t with n − 1 df."""
    scores = 5 * stats.norm.ppf((np.arange(150) + 0.5) / 150)
    sample = build_sample(np.repeat([6, 12], 150), np.concatenate([scores - 20, scores]))
    is_included = np.ones(300, dtype=bool)
    fit = fit_predictive_model(sample, is_included, fit_robust_model(sample, is_included))
    raw = np.array([15.0, 25, 35])
    t = raw / scores.std(ddof=1) / np.sqrt(1 + 1 / 150)
    deviates = fit.compute_predictive_deviates(build_sample([12] * 3, raw))
    assert deviates == pytest.approx(stats.norm.isf(stats.t.sf(t, 149)), rel=0.02)
