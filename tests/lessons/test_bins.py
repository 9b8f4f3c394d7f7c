"""The claims of lesson 1, against the growth curve that its data are simulated from."""

import numpy as np
import pytest

from faceperc.lessons.bins import AGE_GRID, BIN_WIDTHS, BIRTHDAY_AGE, BinsSettings, simulate_bins


def simulate_score_35(bin_width, sample_size, seed=1):
    return simulate_bins(BinsSettings(bin_width, score=35, sample_size=sample_size, seed=seed))


def compute_birthday_drop(percentiles):
    """Return the fall in `percentiles` from the day before the birthday to the birthday."""
    index = np.searchsorted(AGE_GRID, BIRTHDAY_AGE)
    return percentiles[index - 1] - percentiles[index]


@pytest.mark.parametrize("seed", range(1, 6))
def test_simulate_bins_is_discontinuous_only_for_binned_norms(seed):
    result = simulate_score_35(2, 480, seed)
    assert compute_birthday_drop(result.binned_percentiles) > 15
    assert 0 < compute_birthday_drop(result.curve_percentiles) < 0.2
    assert 0 < compute_birthday_drop(result.true_percentiles) < 0.2


def test_simulate_bins_drop_increases_with_bin_width_in_large_sample():
    narrow_drop, medium_drop, wide_drop = (
        compute_birthday_drop(simulate_score_35(bin_width, 1920).binned_percentiles)
        for bin_width in BIN_WIDTHS
    )
    assert narrow_drop < medium_drop < wide_drop
    assert wide_drop > 40


@pytest.mark.parametrize("bin_width", BIN_WIDTHS)
def test_simulate_bins_curve_has_lower_error_at_half_the_sample_size(bin_width):
    result = simulate_score_35(bin_width, 60)
    assert (result.curve_errors[:-1] < result.binned_errors[1:]).all()
