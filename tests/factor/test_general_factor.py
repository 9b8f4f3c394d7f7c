from dataclasses import replace

import numpy as np
import pytest

from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError
from faceperc.factor import wlsmv
from faceperc.factor.efa import fit_efa
from faceperc.factor.general_factor import compute_general_discriminations, compute_general_scores

PERSON_COUNT, SEED = 12_000, 4


@pytest.fixture(scope="module")
def responses(simulate_responses, bifactor_loadings):
    """Return responses in which rows 0 to 4 are blank, and rows 5 to 499 are half blank."""
    responses = simulate_responses(bifactor_loadings, PERSON_COUNT, SEED)
    responses[:5], responses[5:500, ::2] = BLANK, BLANK
    return responses


@pytest.fixture(scope="module")
def solution(responses):
    with pytest.MonkeyPatch.context() as patch:
        # The blocks affect only χ² and the SEs, and small ones are faster.
        patch.setattr(wlsmv, "MAX_BLOCK_SIZE", 500)
        return fit_efa(responses, np.random.default_rng(0), max_factors=3, force_bifactor=True)


def test_compute_general_discriminations_recovers_simulated_slopes(solution, bifactor_loadings):
    unique_variances = 1 - np.square(bifactor_loadings).sum(axis=1)
    expected_slopes = 1.702 * bifactor_loadings[:, 0] / np.sqrt(unique_variances)
    assert compute_general_discriminations(solution) == pytest.approx(expected_slopes, rel=0.2)


def test_compute_general_scores_recovers_simulated_factor(solution, responses, bifactor_loadings):
    true_scores = np.random.default_rng(SEED).standard_normal((PERSON_COUNT, 3))[:, 0]
    # The rotated general factor differs slightly from the simulated one.
    true_solution = replace(solution, loadings=bifactor_loadings, factor_correlations=np.eye(3))
    scores, standard_errors = compute_general_scores(true_solution, responses)
    assert scores[:5] == pytest.approx(0)
    assert standard_errors[:5] == pytest.approx(1, abs=1e-3)
    assert np.std((scores - true_scores) / standard_errors) == pytest.approx(1, abs=0.06)
    assert standard_errors[5:500].mean() > standard_errors[500:].mean()


def test_compute_general_scores_rejects_code_outside_solution(solution):
    with pytest.raises(InputError, match="got 2"):
        compute_general_scores(solution, np.full((1, 18), 2, np.int8))


def test_compute_general_scores_recovers_simulated_factor_from_ratings(
    simulate_responses, bifactor_loadings
):
    thresholds = np.array([[-1.0], [0.0], [0.8], [1.6]]) + np.linspace(-0.5, 0.5, 18)
    thresholds[2:, ::3] = np.inf
    responses = simulate_responses(bifactor_loadings, 1500, SEED, thresholds)
    solution = fit_efa(responses, np.random.default_rng(0), max_factors=3, force_bifactor=True)
    true_solution = replace(solution, loadings=bifactor_loadings, factor_correlations=np.eye(3))
    scores, standard_errors = compute_general_scores(true_solution, responses)
    true_scores = np.random.default_rng(SEED).standard_normal((1500, 3))[:, 0]
    assert solution.factor_count == 3
    assert np.std((scores - true_scores) / standard_errors) == pytest.approx(1, abs=0.06)
