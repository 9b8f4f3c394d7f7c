import numpy as np
import pytest
from scipy import special, stats

from faceperc.norms.families.beta_binomial import BetaBinomial


def test_beta_binomial_matches_scipy_far_into_both_tails():
    alpha, beta, trial_count = 60.0, 40.0, 228
    eta = np.array([special.logit(0.6), np.log(1 / 100 - 1e-5) / 2])[:, None, None]
    family, reference = BetaBinomial(trial_count), stats.betabinom(trial_count, alpha, beta)
    scores = np.arange(trial_count + 1.0)
    assert family.compute_log_density(eta, scores)[0] == pytest.approx(reference.logpmf(scores))
    lower_z, upper_z = family.compute_z(eta, np.array([[10.5, 225.5]]))[0]
    assert lower_z == pytest.approx(stats.norm.ppf(reference.pmf(scores[:11]).sum()))
    assert upper_z == pytest.approx(stats.norm.isf(reference.pmf(scores[226:]).sum()))
