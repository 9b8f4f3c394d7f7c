"""The revised standardised difference test, or RSDT (Crawford & Garthwaite, 2005).

It tests whether the difference d between a case's z scores on two tests is larger than the
controls' differences. With n controls and the tests' correlation r, t² is the positive root of

    (1 + r)(1 − r²) t⁴ + (1 − r)(4 m² + 4 (1 + r) m + (1 + r)(5 + r)) t² = 2 d² n m² / (n + 1)

where m = n − 1 is also the df.
"""

import numpy as np
from scipy.special import stdtr

from faceperc.base.arrays import Floats


def compute_rsdt(
    z_difference: Floats, correlation: float, control_count: int
) -> tuple[Floats, Floats]:
    """Compute t, with the sign of `z_difference`, and its two-sided p."""
    r, n, df = correlation, control_count, control_count - 1
    quartic = (1 + r) * (1 - r**2)
    quadratic = (1 - r) * (4 * df**2 + 4 * (1 + r) * df + (1 + r) * (5 + r))
    constant = 2 * z_difference**2 * n * df**2 / (n + 1)
    # This form of the root loses no digits when n is large.
    t = np.sqrt(2 * constant / (quadratic + np.sqrt(quadratic**2 + 4 * quartic * constant)))
    return np.sign(z_difference) * t, 2 * stdtr(df, -t)


def standardize_difference(z_difference: Floats, correlation: float) -> Floats:
    """Divide `z_difference` by its SD in the controls, √(2 − 2 r)."""
    return np.asarray(z_difference / np.sqrt(2 - 2 * correlation))


def estimate_proportion_below(t: Floats, control_count: int) -> Floats:
    """Estimate the proportion of the population with a lower difference, from the RSDT's `t`."""
    return stdtr(control_count - 1, t)
