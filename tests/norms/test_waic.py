import numpy as np
import pytest
from scipy import special

from faceperc.norms.candidates import Candidate
from faceperc.norms.mode import find_mode
from faceperc.norms.waic import WaicComparison, compare_waic, compute_elpd, select_candidate


@pytest.fixture(scope="module")
def expected_elpd(spline_design, spline_posterior):
    """Watanabe's (2010) definition, computed directly."""
    eta = spline_design.compute_eta(spline_posterior.draws)
    log_likelihoods = spline_design.likelihood.compute_pointwise(eta)
    log_means = special.logsumexp(log_likelihoods, axis=0) - np.log(len(log_likelihoods))
    return log_means - log_likelihoods.var(axis=0)


def test_compute_elpd_matches_definition(spline_design, spline_posterior, expected_elpd):
    assert compute_elpd(spline_design, spline_posterior.draws) == pytest.approx(expected_elpd)


def test_find_mode_approximates_elpd_of_posterior_draws(spline_design, expected_elpd):
    assert find_mode(spline_design).elpd.sum() == pytest.approx(expected_elpd.sum(), abs=1.5)


@pytest.mark.parametrize(("waic", "se", "expected_index"), [(3, 4, 0), (5, 4, 1), (40, 45, 1)])
def test_select_candidate_prefers_simpler_within_se_unless_decisive(waic, se, expected_index):
    candidates = [Candidate.from_names("linear", "normal"), Candidate.from_names("spline", "shash")]
    comparison = WaicComparison(np.array([waic, 0.0]), np.array([se, 0.0]))
    assert select_candidate(candidates, comparison) == expected_index


def test_compare_waic_se_is_unchanged_by_splitting_each_person_into_identical_rows():
    elpds = np.random.default_rng(0).normal(size=(3, 50))
    comparison = compare_waic(np.tile(elpds / 4, 4), np.tile(7 * np.arange(50), 4))
    assert comparison.se == pytest.approx(compare_waic(elpds).se)
