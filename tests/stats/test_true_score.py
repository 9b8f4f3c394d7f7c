"""True scores and reliable change, against closed forms and simulated classical test theory."""

import numpy as np
import pytest

from faceperc.stats.true_score import (
    compute_measurement_error,
    compute_min_reliable_change,
    compute_probability_below,
    compute_reliable_change,
    compute_true_score_interval,
)


def test_compute_probability_below_is_calibrated_on_simulated_true_scores():
    generator, reliability = np.random.default_rng(0), 0.8
    true_scores = generator.normal(0, np.sqrt(reliability), 400_000)
    observed_scores = generator.normal(true_scores, np.sqrt(1 - reliability))
    probabilities = compute_probability_below(observed_scores, reliability, np.array(-2.0))
    is_in_bin = (probabilities > 0.75) & (probabilities < 0.85)
    assert 0.75 < np.mean(true_scores[is_in_bin] < -2) < 0.85


def test_compute_true_score_interval_is_centred_on_kelley_estimate():
    lower, upper = compute_true_score_interval(np.array([-2.0]), 0.8)
    assert [*lower, *upper] == pytest.approx([-1.6 - 1.96 * 0.4, -1.6 + 1.96 * 0.4])


def test_compute_min_reliable_change_is_at_significance_level():
    change = np.array([compute_min_reliable_change(0.8)])
    difference_se = np.sqrt([2]) * compute_measurement_error(0.8)
    index, p_value = compute_reliable_change(np.zeros(1), change, difference_se)
    assert [*index, *p_value] == pytest.approx([1.96, 0.05], abs=1e-5)
