"""The sampler, against a conjugate posterior and the closed-form ESS of an autoregression."""

import numpy as np
import pytest
from scipy import signal, stats

from faceperc.base.progress import CancelledError, ignore_progress
from faceperc.stats.sampler import StudentProposal, compute_ess, sample_posterior

SCORES = np.array([41.0, 38, 45, 47, 36, 43, 40, 44])


def compute_log_probability(points):
    return stats.norm.logpdf(SCORES, points[:, :1], np.exp(points[:, 1:])).sum(axis=1)


def sample_normal_model(seed=0, progress=ignore_progress):
    centre, covariance = np.array([35.0, 2.0]), np.diag([25.0, 1.0])
    generator = np.random.default_rng(seed)
    return sample_posterior(
        compute_log_probability, centre, covariance, generator, target_ess=8000, progress=progress
    ).chain


def compute_min_ks_p(chain):
    """Return the lower Kolmogorov–Smirnov p of `chain` against the two exact marginal posteriors.

    Under the prior 1 / σ², the mean is a t and the variance a scaled inverse χ², on n − 1 df.
    """
    n, sd = len(SCORES), SCORES.std(ddof=1)
    means, log_sds = chain[::8].reshape(-1, 2).T
    mean_posterior = stats.t(n - 1, SCORES.mean(), sd / np.sqrt(n))
    variance_posterior = stats.invgamma((n - 1) / 2, scale=(n - 1) * sd**2 / 2)
    return min(
        stats.kstest(means, mean_posterior.cdf).pvalue,
        stats.kstest(np.exp(2 * log_sds), variance_posterior.cdf).pvalue,
    )


def test_sample_posterior_matches_conjugate_posterior():
    assert compute_min_ks_p(sample_normal_model()) > 0.01


def test_sample_posterior_fails_conjugate_check_without_hastings_ratio(monkeypatch):
    build_move = StudentProposal._build_move
    monkeypatch.setattr(StudentProposal, "_build_move", lambda *args: (build_move(*args)[0], 0.0))
    assert compute_min_ks_p(sample_normal_model()) < 1e-6


def test_sample_posterior_depends_only_on_seed():
    chain = sample_normal_model(seed=1)
    assert np.array_equal(chain, sample_normal_model(seed=1))
    assert not np.array_equal(chain, sample_normal_model(seed=2))


def test_sample_posterior_propagates_cancellation():
    def cancel_job(step, fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        sample_normal_model(progress=cancel_job)


def test_compute_ess_matches_closed_form_for_autoregression():
    noise = np.random.default_rng(0).standard_normal((300, 128, 1))
    chain = signal.lfilter([1], [1, -0.6], noise, axis=0)[100:]
    assert compute_ess(chain) == pytest.approx(chain.size * 0.4 / 1.6, rel=0.1)


def test_compute_ess_counts_one_draw_per_stalled_walker():
    chain = np.random.default_rng(0).standard_normal((1, 128, 1)).repeat(50, axis=0)
    assert compute_ess(chain) <= 128
