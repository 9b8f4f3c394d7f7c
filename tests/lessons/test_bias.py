"""The claims of lesson 8, against the bias and the ability gap that its data are simulated with."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from faceperc.lessons.bias import BiasSettings, build_blocks, simulate_bias

PAGE_PATH = Path(__file__).parents[2] / "pages" / "learn" / "bias.py"
SEEDS = range(1, 6)

simulate_cached = cache(simulate_bias)


def simulate_seeds(difficulty_shift, ability_gap, group_size=500):
    return [
        simulate_cached(BiasSettings(difficulty_shift, ability_gap, group_size, seed))
        for seed in SEEDS
    ]


def compute_flag_rate(results, *, is_biased):
    """Return the proportion flagged of the biased, or of the unbiased, items of all `results`."""
    flags = [result.is_flagged[result.is_biased == is_biased] for result in results]
    return np.concatenate(flags).mean()


def compute_mean_gap(results):
    return np.mean([result.estimated_gap for result in results])


def test_simulate_bias_finds_raw_differences_but_no_dif_with_ability_gap():
    results = simulate_seeds(difficulty_shift=0, ability_gap=0.9)
    assert np.mean([result.has_raw_difference for result in results]) > 0.9
    assert compute_flag_rate(results, is_biased=False) <= 0.1
    assert compute_mean_gap(results) == pytest.approx(0.9, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("difficulty_shift", "ability_gap"), [(1.2, 0), (0.8, 0.6)])
def test_simulate_bias_recovers_biased_items_and_ability_gap(difficulty_shift, ability_gap):
    results = simulate_seeds(difficulty_shift, ability_gap)
    assert compute_flag_rate(results, is_biased=True) == 1
    assert compute_flag_rate(results, is_biased=False) <= 0.1
    assert compute_mean_gap(results) == pytest.approx(ability_gap, abs=0.1)


def test_simulate_bias_has_low_power_in_small_groups():
    results = simulate_seeds(difficulty_shift=0.4, ability_gap=0, group_size=100)
    assert compute_flag_rate(results, is_biased=True) < 0.6


def test_simulate_bias_matches_exercise_answer_at_default_seed():
    gap_result = simulate_cached(BiasSettings(0, 0.9, group_size=500, seed=1))
    bias_result = simulate_cached(BiasSettings(1.2, 0, group_size=500, seed=1))
    page_source = PAGE_PATH.read_text(encoding="utf-8").replace('"\n    "', "")
    for row_label in ("Raw comparison", "Two of the three"):
        assert f"*{row_label}*" in page_source
        assert row_label in str(build_blocks(gap_result, show_truth=False)[0].spec)
    assert (gap_result.has_raw_difference.sum(), gap_result.is_flagged.sum()) == (10, 0)
    np.testing.assert_array_equal(bias_result.is_flagged, bias_result.is_biased)
    assert bias_result.has_raw_difference[bias_result.is_biased].all()
