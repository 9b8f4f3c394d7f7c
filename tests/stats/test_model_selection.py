"""Information criteria and the likelihood ratio test, against closed forms and scipy's G test."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.model_selection import compute_aic, compute_bic, compute_likelihood_ratio_test


def test_compute_aic_matches_closed_form():
    assert compute_aic(log_likelihood=-100, parameter_count=3) == 206


def test_compute_bic_matches_closed_form():
    bic = compute_bic(log_likelihood=-100, parameter_count=3, sample_size=1000)
    assert bic == pytest.approx(200 + 3 * 6.907755)


def test_compute_likelihood_ratio_test_matches_scipy_g_test():
    counts = np.array([30, 14, 34, 22])
    saturated, uniform = stats.multinomial.logpmf(counts, 100, [counts / 100, [0.25] * 4])
    expected = stats.power_divergence(counts, lambda_="log-likelihood")
    assert compute_likelihood_ratio_test(saturated - uniform, 3) == pytest.approx(tuple(expected))


def test_compute_likelihood_ratio_test_treats_negative_gain_as_zero():
    assert compute_likelihood_ratio_test(-1e-9, 2) == (0, 1)
