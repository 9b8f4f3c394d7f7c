"""The claims of lesson 4, against the exact distributions that its scores are drawn from."""

import pytest

from faceperc.lessons.tails import NOMINAL_PERCENTAGE, ScoreShape, TailsSettings, simulate_tails


@pytest.mark.parametrize("shape", ScoreShape)
def test_simulate_tails_sd_cutoff_is_nominal_at_zero_strength(shape):
    result = simulate_tails(TailsSettings(shape, strength=0, seed=1))
    assert result.sd_cutoff.true_percentage == pytest.approx(NOMINAL_PERCENTAGE, abs=0.7)


@pytest.mark.parametrize(
    ("shape", "min_percentage", "max_percentage"),
    [(ScoreShape.SKEW, 4, 5), (ScoreShape.CEILING, 4.6, 5.5), (ScoreShape.CHANCE_FLOOR, 0, 1.6)],
)
def test_simulate_tails_only_fitted_cutoff_is_nominal_at_max_strength(
    shape, min_percentage, max_percentage
):
    result = simulate_tails(TailsSettings(shape, strength=5, seed=1))
    assert min_percentage < result.sd_cutoff.true_percentage < max_percentage
    assert result.fitted_cutoff.true_percentage == pytest.approx(NOMINAL_PERCENTAGE, abs=0.7)
