import numpy as np
import pytest

from faceperc.base.arrays import BLANK
from faceperc.factor import parallel_analysis
from faceperc.factor.polychoric import compute_polychorics

REPLICATE_COUNT = 150


@pytest.fixture(scope="module", params=[None, [[-0.5], [0.4], [1.5]]], ids=["binary", "ratings"])
def simulate_with_blanks(simulate_responses, request):
    def simulate_one_factor(loading, seed):
        responses = simulate_responses(np.full((10, 1), loading), 1500, seed, request.param)
        responses[:700, :3] = BLANK
        return responses

    return simulate_one_factor


@pytest.fixture(scope="module")
def null_eigenvalues(simulate_with_blanks):
    """Return the eigenvalues of samples that were simulated with independent items."""
    samples = (simulate_with_blanks(0.0, seed) for seed in range(REPLICATE_COUNT))
    return [compute_polychorics(responses).compute_eigenvalues() for responses in samples]


@pytest.mark.parametrize("max_permuted_count", [20_000, 0], ids=["permuted", "hypergeometric"])
def test_compute_parallel_eigenvalues_matches_simulated_95th_percentile(
    max_permuted_count, simulate_with_blanks, null_eigenvalues, monkeypatch
):
    monkeypatch.setattr(parallel_analysis, "MAX_PERMUTED_PERSON_COUNT", max_permuted_count)
    monkeypatch.setattr(parallel_analysis, "REPLICATE_COUNT", REPLICATE_COUNT)
    responses = simulate_with_blanks(0.7, 0)
    eigenvalues = parallel_analysis.compute_parallel_eigenvalues(
        responses, compute_polychorics(responses), np.random.default_rng(0)
    )
    assert eigenvalues == pytest.approx(np.quantile(null_eigenvalues, 0.95, axis=0), abs=0.04)
