"""The sinh-arcsinh family."""

from typing import override

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.families.interface import (
    LOG_SQRT_2PI,
    DifferentiableFamily,
    ShapeParameter,
    ZGradients,
)
from faceperc.norms.priors import CurvePrior
from faceperc.norms.transforms import LogitTransform, LogTransform, RawTransform

# With fewer people, bends in the skew are only noise, and slow to sample.
MIN_SAMPLE_SIZE_FOR_SKEW_BENDS = 400
PARAMETER_COUNT = 4
# Keeps the products of gradients finite.
MAX_ABS_ANGLE = 100.0


def _to_tail_weight(log_delta: Floats) -> Floats:
    return np.exp(-log_delta)


class SinhArcsinh(DifferentiableFamily):
    """The sinh-arcsinh family of Jones and Pewsey (2009), centred on its median.

        score = m + σ δ (sinh(asinh(z) / δ + s) − sinh s) / cosh s

    Parameters: the median m, log σ, the skew s and log δ (negative for heavy tails). As m and σ are
    the value and the slope at z = 0 whatever the shape, the four are nearly uncorrelated.
    """

    name = "shash"
    description = "scores that may be skewed (sinh-arcsinh)"
    centre_name = "median"
    shape_caption = (
        "The spread is like an SD, in {units}. A skew under 0 is a longer tail of low values, and "
        "a tail weight over 1 is heavier tails than the normal's."
    )
    complexity = 3
    transform_names = (RawTransform.name, LogTransform.name, LogitTransform.name)
    shape_parameters = (
        ShapeParameter(
            "skew",
            CurvePrior(
                level_sd=0.6,
                slope_sd=0.25,
                bend_sd=0.05,
                max_knots=5,
                min_sample_size_for_bends=MIN_SAMPLE_SIZE_FOR_SKEW_BENDS,
            ),
        ),
        ShapeParameter("tail weight", CurvePrior(level_sd=0.4), _to_tail_weight),
    )

    @override
    def compute_z(self, eta: Floats, scores: Floats) -> Floats:
        angle = self._compute_angle(eta, scores)[0]
        z: Floats = 0.5 * (np.exp(angle) - np.exp(-angle))
        return z

    @override
    def compute_quantile(self, eta: Floats, z: Floats) -> Floats:
        median, log_spread, skew, log_delta = eta[:PARAMETER_COUNT]
        angle = self._invert_z(eta, z) * np.exp(-log_delta)
        deviation = np.sinh(angle) + np.tanh(skew) * (np.cosh(angle) - 1)
        scores: Floats = median + np.exp(log_spread + log_delta) * deviation
        return scores

    @override
    def compute_log_density(self, eta: Floats, scores: Floats) -> Floats:
        angle, slope = self._compute_angle(eta, scores)
        exp_angle = np.exp(angle)
        cosh = 0.5 * (exp_angle + 1 / exp_angle)
        log_density: Floats = np.log(cosh * slope) - 0.5 * cosh * cosh + (0.5 - LOG_SQRT_2PI)
        return log_density

    @override
    def compute_z_gradients(self, eta: Floats, scores: Floats) -> ZGradients:
        angle, log_slope, angle_gradient, log_slope_gradient = self._differentiate_angle(
            eta, scores
        )
        exp_angle = np.exp(angle.clip(-MAX_ABS_ANGLE, MAX_ABS_ANGLE))
        cosh = 0.5 * (exp_angle + 1 / exp_angle)
        z = exp_angle - cosh
        return ZGradients(
            z,
            log_slope + np.log(cosh),
            angle_gradient * cosh,
            log_slope_gradient + angle_gradient * (z / cosh),
        )

    def _compute_angle(self, eta: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Return the angle, asinh z, of `scores`, and its derivative with respect to the score."""
        return _compute_terms(eta, scores)[:2]

    def _invert_z(self, eta: Floats, z: Floats) -> Floats:
        """Return the angle that the first four parameters give to the quantile at `z`."""
        return np.arcsinh(z)

    def _differentiate_angle(self, eta: Floats, scores: Floats) -> ZGradients:
        """Return `compute_z_gradients` of the angle instead of z."""
        angle, slope, sinh, cosh, delta, skew_sinh, skew_cosh = _compute_terms(eta, scores)
        deviation, skew_tanh = sinh - skew_sinh, skew_sinh / skew_cosh
        sinh_gradient = np.array(
            [-slope * cosh / delta, -deviation, deviation * skew_tanh + skew_cosh, -deviation]
        )
        angle_gradient = sinh_gradient * (delta / cosh)
        angle_gradient[2:] += [-delta, angle]
        log_slope_gradient = sinh_gradient * (-sinh / cosh**2)
        log_slope_gradient[1] -= 1
        log_slope_gradient[2] += skew_tanh
        return ZGradients(angle, np.log(slope), angle_gradient, log_slope_gradient)


def _compute_terms(
    eta: Floats, scores: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats, Floats]:
    """Return the angle a and its slope in the score; sinh and cosh of a / δ + s; δ, sinh s, cosh s.

    numpy vectorises exp, log and sqrt, which makes them up to ten times as fast as its hyperbolic
    functions.
    """
    median, log_spread, skew, log_delta = eta[:PARAMETER_COUNT]
    exp_skew, delta = np.exp(skew), np.exp(log_delta)
    skew_cosh = 0.5 * (exp_skew + 1 / exp_skew)
    skew_sinh, slope = exp_skew - skew_cosh, skew_cosh * np.exp(-log_spread)
    sinh = (scores - median) * (slope / delta) + skew_sinh
    cosh = np.sqrt(1 + sinh * sinh)
    arcsinh = np.copysign(np.log(np.abs(sinh) + cosh), sinh)
    return delta * (arcsinh - skew), slope / cosh, sinh, cosh, delta, skew_sinh, skew_cosh
