"""Pearson's correlation."""

import numpy as np

from faceperc.base.arrays import Floats


def compute_pearson_r(first: Floats, second: Floats) -> float:
    """Return the correlation of `first` with `second`, or NaN if either is constant."""
    if np.ptp(first) > 0 and np.ptp(second) > 0:
        return float(np.corrcoef(first, second)[0, 1])
    return np.nan
