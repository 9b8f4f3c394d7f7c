"""The significance level of all tests, and the critical values and p values that follow from it."""

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from faceperc.base.arrays import Floats

SIGNIFICANCE_LEVEL = 0.05
CONFIDENCE_LEVEL = 1 - SIGNIFICANCE_LEVEL
CRITICAL_Z = float(ndtri(1 - SIGNIFICANCE_LEVEL / 2))
"""The two-sided critical value of the standard normal distribution."""


def compute_critical_t(df: float, *, is_two_sided: bool) -> float:
    """Return the positive critical value of Student's t with `df` degrees of freedom."""
    return float(stdtrit(df, 1 - SIGNIFICANCE_LEVEL / (2 if is_two_sided else 1)))


def compute_two_sided_p(z: Floats) -> Floats:
    """Return the two-sided p value of each standard normal deviate in `z`."""
    return 2 * ndtr(-np.abs(z))
