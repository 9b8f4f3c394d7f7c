"""Bins and round steps, against uniform distributions and normal quantiles."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.binning import (
    MAX_BIN_COUNT,
    compute_bin_edges,
    compute_histogram,
    round_up_step,
)


@pytest.mark.parametrize(("min_step", "expected"), [(0.03, 0.05), (1, 1), (1.1, 2), (51, 100)])
def test_round_up_step_returns_next_of_1_2_5(min_step, expected):
    assert round_up_step(min_step) == pytest.approx(expected)


def test_compute_histogram_matches_numpy_for_continuous_values():
    values = np.random.default_rng(0).normal(size=500)
    counts, edges = compute_histogram(values, 30)
    expected_counts, expected_edges = np.histogram(values, 30)
    assert counts.tolist() == expected_counts.tolist()
    assert edges == pytest.approx(expected_edges)


def test_compute_histogram_is_flat_for_discrete_uniform_values():
    counts, _ = compute_histogram(np.arange(0, 50, 0.5), 30, step=0.5)
    assert counts.tolist() == [4] * 25


def test_compute_bin_edges_gives_flat_histogram_for_uniform_integers():
    values = np.arange(99.0)
    assert np.histogram(values, compute_bin_edges(values))[0].tolist() == [9] * 11


def test_compute_bin_edges_starts_at_normal_quantile_of_tail_proportion():
    edges = compute_bin_edges(stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000), 0.025)
    assert edges[[0, MAX_BIN_COUNT]] == pytest.approx(stats.norm.interval(0.95), abs=0.002)
