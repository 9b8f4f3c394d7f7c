"""The claims of lesson 6, against the true θ of simulated people."""

import numpy as np
import pytest

from faceperc.lessons.answers import (
    BIN_CENTRES,
    ITEM_COUNT,
    THETA_GRID,
    AnswersSettings,
    simulate_answers,
)

DEFAULT_CORRECT_ITEMS = (1, 2, 3, 4, 5, 6)


def compute_mean_and_sd(theta, density):
    mean = np.average(theta, weights=density)
    return mean, np.sqrt(np.average((theta - mean) ** 2, weights=density))


def compute_posterior_moments(answered_count, correct_items):
    result = simulate_answers(AnswersSettings(answered_count, tuple(correct_items)))
    return compute_mean_and_sd(THETA_GRID, result.posterior)


def test_simulate_answers_gives_different_theta_for_equal_totals():
    easy_items_mean, _ = compute_posterior_moments(ITEM_COUNT, range(1, 6))
    hard_items_mean, _ = compute_posterior_moments(ITEM_COUNT, range(6, 11))
    assert easy_items_mean > hard_items_mean + 1.5


def test_simulate_answers_posterior_follows_each_response_and_narrows():
    means, sds = np.transpose(
        [compute_posterior_moments(count, DEFAULT_CORRECT_ITEMS) for count in range(ITEM_COUNT + 1)]
    )
    assert (means[0], sds[0]) == pytest.approx((0, 1), abs=0.001)
    assert np.sign(np.diff(means)).tolist() == [1] * 6 + [-1] * 4
    assert sds[-1] < 0.6


def test_simulate_answers_posterior_matches_true_theta_of_people_with_same_pattern():
    result = simulate_answers(AnswersSettings(ITEM_COUNT, DEFAULT_CORRECT_ITEMS))
    expected = compute_mean_and_sd(BIN_CENTRES, result.true_density)
    assert compute_mean_and_sd(THETA_GRID, result.posterior) == pytest.approx(expected, abs=0.05)
