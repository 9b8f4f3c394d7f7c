"""Inference from an observed score to the true score, given the test's reliability ρ.

With z on the norms' scale, the true score's posterior is normal (Kelley, 1947):

    mean = ρ z        variance = ρ (1 − ρ)

An interval centred on z itself ignores regression to the mean.
"""

import numpy as np
from scipy.special import ndtr

from faceperc.base.arrays import Floats
from faceperc.stats.significance import CRITICAL_Z, compute_two_sided_p

_ROUNDED_CRITICAL_Z = round(CRITICAL_Z, 2)
"""The conventional 1.96, with which a reader can reproduce the limits from the formulas."""


def estimate_true_score(z: Floats, reliability: float) -> tuple[Floats, float]:
    """Return the mean and the SD of the true score's posterior, for each observed `z`."""
    return reliability * z, float(np.sqrt(reliability * (1 - reliability)))


def compute_true_score_interval(z: Floats, reliability: float) -> tuple[Floats, Floats]:
    """Return the 95% limits of the true score, for each observed `z`."""
    mean, sd = estimate_true_score(z, reliability)
    return mean - _ROUNDED_CRITICAL_Z * sd, mean + _ROUNDED_CRITICAL_Z * sd


def compute_probability_below(z: Floats, reliability: float, cutoff: Floats) -> Floats:
    """Return the probability that the true score is below `cutoff`, for each observed `z`."""
    mean, sd = estimate_true_score(z, reliability)
    return ndtr((cutoff - mean) / sd)


def compute_measurement_error(reliability: float) -> float:
    """Return the standard error of measurement, sqrt(1 − ρ), in SDs."""
    return float(np.sqrt(1 - reliability))


def compute_reliable_change(
    first_z: Floats, second_z: Floats, difference_se: Floats
) -> tuple[Floats, Floats]:
    """Return Jacobson and Truax's (1991) index of `second_z` − `first_z`, and its two-sided p."""
    change_index = (second_z - first_z) / difference_se
    return change_index, compute_two_sided_p(change_index)


def compute_min_reliable_change(reliability: float) -> float:
    """Return the smallest change, in SDs, whose reliable change index is significant."""
    return _ROUNDED_CRITICAL_Z * float(np.sqrt(2 * (1 - reliability)))
