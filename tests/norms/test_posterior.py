import numpy as np
import pytest
from scipy import special

from faceperc.norms import posterior
from faceperc.norms.candidates import Candidate
from faceperc.norms.design import build_design
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.mode import find_mode
from faceperc.norms.posterior import (
    PosteriorTarget,
    iterate_log_likelihoods,
    sample_norm_posterior,
    sample_short_run,
)
from faceperc.norms.sample import NormSample, infer_scale


def test_sample_norm_posterior_large_sample_approximation_is_near_exact_posterior(
    spline_design, spline_posterior, monkeypatch
):
    exact = spline_posterior.summary
    monkeypatch.setattr(posterior, "MAX_EXACT_SAMPLE_SIZE", 10)
    approximate = sample_norm_posterior(spline_design, np.random.default_rng(0)).summary
    hdi_widths = exact[:, 2] - exact[:, 1]
    assert (0.15 * hdi_widths > np.abs(approximate - exact).T).all()


def test_sample_short_run_rejects_inaccurate_approximation(spline_design, monkeypatch):
    def sample_draws():
        mode = find_mode(spline_design)
        return sample_short_run(
            PosteriorTarget.from_mode(spline_design, mode), np.random.default_rng(0), 128
        )

    exact_draws = sample_draws()
    monkeypatch.setattr(posterior, "MIN_APPROXIMATED_SAMPLE_SIZE", 10)
    monkeypatch.setattr(posterior, "MAX_APPROXIMATION_ERROR", np.inf)
    assert not np.array_equal(sample_draws(), exact_draws)
    monkeypatch.setattr(posterior, "MAX_APPROXIMATION_ERROR", 0.01)
    assert np.array_equal(sample_draws(), exact_draws)


@pytest.mark.parametrize("family_name", SCORE_FAMILIES)
def test_iterate_log_likelihoods_in_single_precision_matches_double(family_name):
    generator = np.random.default_rng(0)
    age = generator.uniform(4, 14, 2000)
    raw = 1.0 * generator.binomial(80, special.expit(age / 3 - 2 + generator.normal(0, 0.5, 2000)))
    sample = NormSample(age, 0 * age, raw, infer_scale(raw, 80))
    design = build_design(sample, Candidate.from_names("spline", family_name))
    draws = find_mode(design).coefficients
    draws = draws + generator.normal(0, 0.01, (20, len(draws)))
    single, double = (
        np.vstack([*iterate_log_likelihoods(design, draws.astype(dtype))]).sum(axis=1, dtype=float)
        for dtype in (np.float32, float)
    )
    assert np.ptp(single - double) < 0.005


def test_sample_short_run_matches_full_run(spline_design, spline_posterior):
    generator, mode = np.random.default_rng(0), find_mode(spline_design)
    short_eta = spline_design.compute_eta(
        sample_short_run(PosteriorTarget.from_mode(spline_design, mode), generator, 1000)
    )
    full_eta = spline_design.compute_eta(spline_posterior.draws)
    sds = full_eta.std(axis=1)
    assert np.abs((short_eta.mean(axis=1) - full_eta.mean(axis=1)) / sds).mean() < 0.15
    assert (short_eta.std(axis=1) / sds).mean(axis=1) == pytest.approx(1, abs=0.1)
