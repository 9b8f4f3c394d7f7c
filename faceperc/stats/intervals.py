"""Intervals from posterior draws and from the bootstrap."""

from typing import NamedTuple

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.stats.significance import CONFIDENCE_LEVEL

BOOTSTRAP_RESAMPLE_COUNT = 2000
# A bootstrap interval of fewer values is much too narrow.
MIN_BOOTSTRAP_SAMPLE_SIZE = 5
# Bounds the time and the memory for a large sample.
MAX_RESAMPLE_SIZE = 500


class DrawSummary(NamedTuple):
    """The median of one quantity's posterior draws, and the limits of their 95% HDI."""

    median: float
    lower: float
    upper: float


def compute_hdi(draws: Floats, mass: float = CONFIDENCE_LEVEL) -> Floats:
    """Compute the highest density interval (HDI): the shortest that holds `mass` of the draws.

    Parameters
    ----------
    draws
        (draws, ...).
    mass
        A proportion under 1.

    Returns
    -------
    Floats
        (2, ...): the lower and the upper limits.
    """
    sorted_draws = np.sort(draws, axis=0)
    span = int(mass * len(draws))
    start = np.argmin(sorted_draws[span:] - sorted_draws[: len(draws) - span], axis=0)
    return np.take_along_axis(sorted_draws, np.stack([start, start + span]), axis=0)


def summarize_draws(draws: Floats) -> DrawSummary:
    """Compute the median and the 95% HDI of one-dimensional `draws`."""
    lower, upper = compute_hdi(draws)
    return DrawSummary(float(np.median(draws)), float(lower), float(upper))


def compute_probability_positive(draws: Floats) -> float:
    """Compute the proportion of `draws` over 0."""
    return float(np.mean(draws > 0))


def bootstrap_mean_interval(values: Floats, generator: np.random.Generator) -> Floats:
    """Compute the limits (2,) of the 95% HDI of the bootstrapped mean of `values`.

    They are NaN for under `MIN_BOOTSTRAP_SAMPLE_SIZE` values. A resample has m = min(n,
    `MAX_RESAMPLE_SIZE`) of the n values, and the interval is scaled about the mean by √(m / n).
    """
    if len(values) < MIN_BOOTSTRAP_SAMPLE_SIZE:
        return np.full(2, np.nan)
    resample_size = min(len(values), MAX_RESAMPLE_SIZE)
    means = generator.choice(values, (BOOTSTRAP_RESAMPLE_COUNT, resample_size)).mean(axis=1)
    deviations = compute_hdi(means) - values.mean()
    return np.asarray(values.mean() + deviations * np.sqrt(resample_size / len(values)))
