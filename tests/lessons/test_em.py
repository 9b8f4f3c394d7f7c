"""The claims of lesson 7, against the item parameters that its data are simulated from."""

from functools import cache

import numpy as np
import pytest

from faceperc.lessons.em import MAX_ITERATION, TRUE_MODEL, EmSettings, build_blocks, simulate_em

SEEDS = range(1, 6)


@cache
def simulate_to_convergence(sample_size, seed):
    return simulate_em(EmSettings(MAX_ITERATION, item_number=1, sample_size=sample_size, seed=seed))


def compute_mean_error(result, iteration):
    """Return the mean absolute error of all estimates in `result` at `iteration`."""
    discrimination_errors = result.discriminations[:, iteration] - TRUE_MODEL.discrimination
    difficulty_errors = result.difficulties[:, iteration] - TRUE_MODEL.difficulty
    return np.abs([discrimination_errors, difficulty_errors]).mean()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("sample_size", [250, 1000, 4000])
def test_simulate_em_converges_monotonically_within_max_iteration(sample_size, seed):
    result = simulate_to_convergence(sample_size, seed)
    assert (np.diff(result.log_likelihoods) >= 0).all()
    assert len(result.log_likelihoods) <= MAX_ITERATION + 1
    assert compute_mean_error(result, result.iteration) < compute_mean_error(result, 0) / 2


def test_simulate_em_final_error_decreases_with_sample_size():
    small_sample_error, large_sample_error = (
        np.mean([compute_mean_error(simulate_to_convergence(size, seed), -1) for seed in SEEDS])
        for size in (250, 4000)
    )
    assert large_sample_error < small_sample_error / 2.5


def test_build_blocks_keeps_all_estimates_within_fixed_axes():
    max_abs_difficulty = 0
    for seed in range(1, 41):
        first_chart, last_chart = (
            build_blocks(simulate_em(EmSettings(iteration, 5, 250, seed)), show_truth=True)[0]
            for iteration in (0, MAX_ITERATION)
        )
        assert first_chart.spec == last_chart.spec
        rows = last_chart.datasets["rows"]
        for channel in "xy":
            lower, upper = last_chart.spec["layer"][0]["encoding"][channel]["scale"]["domain"]
            assert rows[channel].between(lower, upper).all()
        max_abs_difficulty = max(max_abs_difficulty, rows["x"].abs().max())
    # The default axis ends at 3.5, so some of these samples need a wider one.
    assert max_abs_difficulty > 3.5
