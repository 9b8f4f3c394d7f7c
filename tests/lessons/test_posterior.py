"""The claims of lesson 3, against least squares and the line that its data are simulated from."""

import numpy as np
import pytest

from faceperc.lessons.growth import TRUE_SD
from faceperc.lessons.posterior import (
    SAMPLE_SIZES,
    STEP_COUNT,
    TRUE_SLOPE,
    PosteriorSettings,
    simulate_posterior,
)


@pytest.fixture(scope="module")
def results_by_size():
    return {
        size: simulate_posterior(PosteriorSettings(size, slope_prior_sd=1.0, seed=1))
        for size in SAMPLE_SIZES
    }


def compute_mean_width(band):
    return np.diff(band, axis=0).mean()


def test_simulate_posterior_narrows_mean_band_but_not_prediction_band(results_by_size):
    small, large = results_by_size[20], results_by_size[500]
    assert compute_mean_width(large.mean_band) < compute_mean_width(small.mean_band) / 3
    assert compute_mean_width(large.prediction_band) == pytest.approx(2 * 1.96 * TRUE_SD, rel=0.1)


def test_simulate_posterior_converges_to_least_squares(results_by_size):
    widths = [np.diff(result.slope_hdi).item() for result in results_by_size.values()]
    assert widths == sorted(widths, reverse=True)
    result = results_by_size[max(SAMPLE_SIZES)]
    (slope, _), covariance = np.polyfit(result.sample["age"], result.sample["raw"], 1, cov=True)
    assert result.slope_mean == pytest.approx(slope, abs=0.02)
    assert widths[-1] == pytest.approx(2 * 1.96 * np.sqrt(covariance[0, 0]), rel=0.1)


def test_simulate_posterior_underestimates_slope_with_narrow_prior():
    small, large = (
        simulate_posterior(PosteriorSettings(size, slope_prior_sd=0.1, seed=1))
        for size in (20, 500)
    )
    lower, upper = large.slope_hdi
    assert abs(small.slope_mean) < 0.2
    assert TRUE_SLOPE / 2 < lower < upper < TRUE_SLOPE


def test_simulate_posterior_walkers_converge_to_hdi(results_by_size):
    result = results_by_size[20]
    lower, upper = result.slope_hdi
    is_in_hdi = (result.walker_slopes >= lower) & (result.walker_slopes <= upper)
    assert is_in_hdi[0].mean() < 0.5
    assert is_in_hdi[np.arange(STEP_COUNT + 1) > 0.75 * STEP_COUNT].mean() > 0.85
