"""The correction against deviates of a known distribution."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import skewnorm

from faceperc.item_norms.correction import fit_correction
from faceperc.item_norms.model import NormedItems
from faceperc.norms.model import ScoreScale
from faceperc.norms.sample import NormSample

AGE = np.linspace(4, 12, 2000)
SAMPLE = NormSample(AGE, np.zeros(len(AGE)), AGE, ScoreScale())


def fit_deviates(z):
    return NormedItems(None, fit_correction(SAMPLE, np.stack([z - 0.01, z + 0.01])))


def draw_deviates(seed):
    """Return the normal scores of the sample in a random order."""
    return np.random.default_rng(seed).permutation(ndtri((np.arange(len(AGE)) + 0.5) / len(AGE)))


@pytest.mark.parametrize("seed", range(3))
def test_normal_deviates_are_not_corrected(seed):
    assert fit_deviates(draw_deviates(seed)).correction is None


def test_ties_at_ceiling_are_not_taken_for_skew():
    z = draw_deviates(0)
    bounds = np.where(z > 0.5, [[0.5], [6.0]], [z - 0.01, z + 0.01])
    assert fit_correction(SAMPLE, bounds) is None


@pytest.mark.parametrize("shape", [-3, 3])
def test_correction_recovers_ranks_of_skewed_deviates(shape):
    distribution = skewnorm(shape)
    grid = np.linspace(-4, 4, 81)
    quantiles = (distribution.ppf(ndtr(grid)) - distribution.mean()) / distribution.std()
    normed = fit_deviates(np.interp(draw_deviates(0), grid, quantiles))
    z, age = np.array([-2.0, -1, 0, 1, 2]), np.full(5, 8.0)
    skewed = np.interp(z, grid, quantiles)
    assert np.abs(skewed - z).max() > 0.25
    corrected = normed.correct_deviates(age, skewed)
    assert corrected == pytest.approx(z, abs=0.1)
    assert normed.uncorrect_deviates(age, corrected) == pytest.approx(skewed)


def test_correction_follows_spread_that_changes_with_age():
    normed = fit_deviates(draw_deviates(0) * (AGE / 8) ** 0.5)
    age = np.array([5.0, 11.0])
    assert normed.correct_deviates(age, -2 * (age / 8) ** 0.5) == pytest.approx([-2, -2], abs=0.15)
