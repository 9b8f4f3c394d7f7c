"""Priors of the curves in a norm model.

Every prior is in SDs of the score and of the predictor, so no result depends on their units.
"""

from dataclasses import dataclass, replace
from typing import Self

# Wide enough for any level of a standardised score or of its log spread.
INTERCEPT_PRIOR_SD = 2.5
# The SD of log τ: wide enough for a straight line and for a steep rise and fall.
LOG_TAU_PRIOR_SD = 1.25


@dataclass(frozen=True)
class CurvePrior:
    """The prior and the flexibility of one curve.

    Attributes
    ----------
    level_sd, slope_sd
        The prior SDs of the curve's mean and of each of its standardised trend columns.
    bend_sd
        The prior median of τ, the SD of a spline's bends.
    max_knots
        The knot count of a spline. With 1, a spread or a shape parameter is constant.
    min_sample_size_for_bends
        In a smaller sample, a spline has two knots and so no bends.
    """

    level_sd: float
    slope_sd: float = 0.0
    bend_sd: float = 0.0
    max_knots: int = 1
    min_sample_size_for_bends: int = 0

    @property
    def is_constant(self) -> bool:
        return self.max_knots == 1

    def scale_sds(self, factor: float) -> Self:
        """Return the prior with each SD multiplied by `factor`."""
        return replace(
            self,
            level_sd=self.level_sd * factor,
            slope_sd=self.slope_sd * factor,
            bend_sd=self.bend_sd * factor,
        )
