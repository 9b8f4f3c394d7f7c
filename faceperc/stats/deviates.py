"""Operations on people's normal deviates: pooling two populations, and rescaling to controls."""

import numpy as np
from scipy.special import ndtr, ndtri

from faceperc.base.arrays import Floats, Mask

MAX_ABS_CORRELATION = 0.999
"""At ±1 the difference between two z scores has no variance, and cannot be tested."""


def pool_deviates(first_z: Floats, second_z: Floats) -> Floats:
    """Return the deviate in an equal mixture of two populations, from the deviate in each."""
    return ndtri((ndtr(first_z) + ndtr(second_z)) / 2)


def compute_control_differences(
    first_z: Floats, second_z: Floats, is_control: Mask
) -> tuple[Floats, float]:
    """Standardize two scores on the rows in `is_control`, where both must be finite and vary.

    Returns
    -------
    differences : (people,) array
        The first standardized score minus the second. NaN for the controls.
    correlation : float
        The controls' correlation, within ±`MAX_ABS_CORRELATION`.
    """
    correlation = np.corrcoef(first_z[is_control], second_z[is_control])[0, 1]
    first_standardized, second_standardized = (
        (z - z[is_control].mean()) / z[is_control].std(ddof=1) for z in (first_z, second_z)
    )
    return (
        np.where(is_control, np.nan, first_standardized - second_standardized),
        float(np.clip(correlation, -MAX_ABS_CORRELATION, MAX_ABS_CORRELATION)),
    )
