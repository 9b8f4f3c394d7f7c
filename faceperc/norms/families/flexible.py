"""The flexible family: the sinh-arcsinh, with a smooth, monotone transformation of its z."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, override

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.curves.polynomial import LinearCurve
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.families.interface import ScoreFamily, ZGradients
from faceperc.norms.families.monotone_spline import COEFFICIENT_COUNT, MonotoneSpline
from faceperc.norms.families.sinh_arcsinh import PARAMETER_COUNT, SinhArcsinh

if TYPE_CHECKING:
    from faceperc.norms.sample import NormSample

# Under 1,000, so that a sample of 1,000 keeps the family after exclusions and in cross-validation.
MIN_EFFECTIVE_SIZE = 750
# T is anchored at the median. Near a half at one limit, its coefficients are barely identified.
MAX_CENSORED_PROPORTION = 0.45


class Flexible(SinhArcsinh):
    """Scores for which z = sinh T(asinh u), where u is their z under the sinh-arcsinh.

    Parameters: the four of the sinh-arcsinh, then the coefficients of T (`monotone_spline`). As
    T(0) = 0, the first is still the median. A model has no constants beyond the module's, and
    every parameter is a sum of `SmoothTerm`s and `FactorTerm`s.
    """

    name = "flexible"
    description = "scores of a flexible shape (a smoothly transformed sinh-arcsinh)"
    requirement = (
        f"family needs at least {MIN_EFFECTIVE_SIZE} people, with under "
        f"{MAX_CENSORED_PROPORTION:.0%} of them at a floor or at a ceiling"
    )
    shape_caption = (
        "The spread is like an SD, in {units}. A skew under 0 is a longer tail of low values, and "
        "a tail weight over 1 is heavier tails than the normal's. A smooth transformation adds "
        "detail to this shape, which the centiles show."
    )
    # With coarser scores, T could inflate the density by a peak at each score.
    min_steps_per_sd = 10.0
    complexity = 6
    penalized_parameter_count = COEFFICIENT_COUNT
    curve_names = (LinearCurve.name, SplineCurve.name)

    @override
    def is_suitable(self, sample: NormSample) -> bool:
        raw_scores, scale = sample.raw_scores, sample.scale
        proportions = (raw_scores <= scale.floor).mean(), (raw_scores >= scale.ceiling).mean()
        is_median_observed = max(proportions) < MAX_CENSORED_PROPORTION
        return bool(sample.effective_size >= MIN_EFFECTIVE_SIZE and is_median_observed)

    @override
    def bind_constant_parameters(self, eta: Floats) -> tuple[ScoreFamily, Floats]:
        first_row = eta[..., :1]
        if (eta[PARAMETER_COUNT:] == first_row[PARAMETER_COUNT:]).all():
            return _BoundFlexible(self._build_spline(first_row)), eta[:PARAMETER_COUNT]
        return self, eta

    def _build_spline(self, eta: Floats) -> MonotoneSpline:
        return MonotoneSpline.from_coefficients(eta[PARAMETER_COUNT:])

    @override
    def _compute_angle(self, eta: Floats, scores: Floats) -> tuple[Floats, Floats]:
        base_angle, base_slope = super()._compute_angle(eta, scores)
        angle, slope = self._build_spline(eta).evaluate(base_angle)
        return angle, slope * base_slope

    @override
    def _invert_z(self, eta: Floats, z: Floats) -> Floats:
        return self._build_spline(eta).invert(np.arcsinh(z))

    @override
    def _differentiate_angle(self, eta: Floats, scores: Floats) -> ZGradients:
        base = super()._differentiate_angle(eta, scores)
        angle, slope, bend, angle_gradient, slope_gradient = self._build_spline(eta).differentiate(
            base.z
        )
        return ZGradients(
            angle,
            base.log_slope + np.log(slope),
            np.vstack([base.z_gradient * slope, angle_gradient]),
            np.vstack(
                [base.log_slope_gradient + base.z_gradient * (bend / slope), slope_gradient / slope]
            ),
        )


@dataclass(frozen=True)
class _BoundFlexible(Flexible):
    """The family with a given `spline`, which takes the place of its coefficients in `eta`."""

    spline: MonotoneSpline

    @override
    def _build_spline(self, eta: Floats) -> MonotoneSpline:
        return self.spline
