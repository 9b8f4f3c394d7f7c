"""How unusual a retest is, given the earlier score (McSweeny et al., 1993).

With deviates z₁ and z₂, and a gain g from having taken the test before,

    z₂ ~ N(a + b z₁ + g, s²)

From their correlation r alone, a = 0, b = r and s² = 1 − r². If the earlier visit was not the
first, z₁ holds the gain too, and the mean is a + b (z₁ − g) + g. Where the regression was
estimated from n people, the residual is Student's t with n − 2 df, and its variance is that of a
new observation (Crawford & Garthwaite, 2007).
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.stats.crawford_howell import to_deviate
from faceperc.stats.deviates import MAX_ABS_CORRELATION

MIN_SAMPLE_SIZE = 3
"""A regression on fewer people has no residual df."""
MIN_RESIDUAL_SD = float(np.sqrt(1 - MAX_ABS_CORRELATION**2))


@dataclass(frozen=True)
class RetestRegression[Values: (float, Floats)]:
    """The regression of a later deviate on an earlier one, or one such for each change.

    `residual_sd` has no correction for df. `sample_size` counts people, and is infinite for a
    regression that is taken as exact.
    """

    correlation: Values
    intercept: Values
    slope: Values
    residual_sd: Values
    sample_size: Values

    @staticmethod
    def from_correlation(correlation: float, sample_size: float) -> RetestRegression[float]:
        """Build the regression between two standard normal deviates with this `correlation`."""
        residual_sd = float(np.sqrt(1 - correlation**2))
        return RetestRegression(correlation, 0.0, correlation, residual_sd, sample_size)

    def predict_retest(self, first_z: Floats, gain: float, has_gain: Mask) -> Floats:
        """Return the mean later deviate. `has_gain` is whether `first_z` was itself a retest."""
        return np.asarray(self.intercept + self.slope * (first_z - gain * has_gain) + gain)

    def standardize_residual(self, residual: Floats, first_z: Floats) -> Floats:
        """Convert each `residual` from `predict_retest` to its normal deviate."""
        n = np.maximum(self.sample_size, MIN_SAMPLE_SIZE)
        inflation = (1 + 2 / (n - 2)) * (1 + (1 + first_z**2) / n)
        sd = np.maximum(self.residual_sd, MIN_RESIDUAL_SD) * np.sqrt(inflation)
        return to_deviate(residual / sd, n - 2)
