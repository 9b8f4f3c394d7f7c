"""An increasing quadratic spline T, with T(0) = 0, that is the identity at coefficients of 0.

Its slope is positive at each of `KNOTS`, linear between them and constant beyond them, so T is
monotone whatever the coefficients. The log slopes at the knots are `BASIS` @ coefficients.

Saved models hold only the coefficients: a change to `KNOTS` or `BASIS` changes their percentiles.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Ints

COEFFICIENT_COUNT = 10
# In asinh z, so the knots span z = ±4.1 and are closest together where most people are.
KNOT_SPACING, KNOT_COUNT = 0.21, 21
KNOTS = KNOT_SPACING * (np.arange(KNOT_COUNT) - KNOT_COUNT // 2)
# Cosines of fewer half-periods would repeat the spread, the skew and the tail weight.
FIRST_FREQUENCY = 3


def _build_basis() -> Floats:
    """Return (knots, coefficients) cosines, with amplitudes inverse to their frequencies.

    Each is made orthogonal, for a normal z, to the changes in the log slope that the tail weight,
    the spread and the skew of the sinh-arcsinh make. So those three stay identified.
    """
    frequencies = FIRST_FREQUENCY + np.arange(COEFFICIENT_COUNT)
    cosines = np.cos(np.outer(np.linspace(0, np.pi, KNOT_COUNT), frequencies))
    # Tapered to 0 at the end knots, whose slopes are extrapolated from few people.
    cosines *= 1 - (KNOTS[:, None] / KNOTS[-1]) ** 4
    cosines *= FIRST_FREQUENCY / frequencies
    z, cosh = np.sinh(KNOTS), np.cosh(KNOTS)
    changes = np.column_stack([np.ones(KNOT_COUNT), 1 / cosh**2, z / cosh**2])
    weighted_changes = changes.T * np.exp(-z * z / 2) * cosh
    projections = np.linalg.solve(weighted_changes @ changes, weighted_changes @ cosines)
    return np.asarray(cosines - changes @ projections)


def _build_integrator() -> Floats:
    """Return the (knots, knots) trapezoid weights that convert the slopes to T at the knots."""
    identity = np.eye(KNOT_COUNT)
    areas = KNOT_SPACING * (identity.cumsum(axis=0) - (identity + identity[0]) / 2)
    return np.asarray(areas - areas[KNOT_COUNT // 2])


BASIS, _INTEGRATOR = _build_basis(), _build_integrator()


@dataclass(frozen=True, eq=False)
class MonotoneSpline:
    """An array of splines, given by their `slopes` at the knots, (knots, ...).

    The remaining axes broadcast against the argument of each method.
    """

    slopes: Floats

    @classmethod
    def from_coefficients(cls, coefficients: Floats) -> Self:
        """Build the splines of `coefficients`, (coefficients, ...)."""
        return cls(np.exp(np.tensordot(BASIS.astype(coefficients.dtype), coefficients, 1)))

    @cached_property
    def _values(self) -> Floats:
        """T at the knots."""
        return np.tensordot(_INTEGRATOR.astype(self.slopes.dtype), self.slopes, 1)

    @cached_property
    def _slope_changes(self) -> Floats:
        return np.diff(self.slopes, axis=0)

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        """Return T(`x`) and T′(`x`)."""
        segments, fractions, offsets = _locate_segments(x)
        left_slope, slope_change, left_value = self._select_segments(segments)
        increase = slope_change * fractions
        slope = left_slope + increase
        return left_value + slope * offsets - increase * fractions * (KNOT_SPACING / 2), slope

    def invert(self, y: Floats) -> Floats:
        """Return x such that T(x) = `y`."""
        segments = np.sum([y >= knot_value for knot_value in self._values[1:-1]], axis=0)
        left_slope, slope_change, left_value = self._select_segments(segments)
        rise = np.clip(y - left_value, 0, KNOT_SPACING * (left_slope + slope_change / 2))
        slope = np.sqrt(np.maximum(left_slope**2 + 2 * slope_change * rise / KNOT_SPACING, 0))
        offset = 2 * rise / (left_slope + slope) + (y - left_value - rise) / slope
        return np.asarray(KNOTS[segments] + offset)

    def differentiate(self, x: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return T, T′ and T″ at `x`, then the (coefficients, rows) gradients of T and of T′.

        `x` is (rows,), and `slopes` is (knots, rows).
        """
        segments, fractions, offsets = _locate_segments(x)
        rows = np.arange(len(x))
        left_slope, right_slope = self.slopes[segments, rows], self.slopes[segments + 1, rows]
        # T is a sum of one addend for each knot, which is proportional to the slope there.
        addends = _INTEGRATOR.T.take(segments, axis=1) * self.slopes
        right_weight = fractions * (offsets - fractions * (KNOT_SPACING / 2))
        addends[segments, rows] += left_slope * (offsets - right_weight)
        addends[segments + 1, rows] += right_slope * right_weight
        left_addend, right_addend = left_slope * (1 - fractions), right_slope * fractions
        return (
            addends.sum(axis=0),
            left_addend + right_addend,
            (right_slope - left_slope) / KNOT_SPACING * (np.abs(x) < KNOTS[-1]),
            BASIS.T @ addends,
            BASIS.T.take(segments, axis=1) * left_addend
            + BASIS.T.take(segments + 1, axis=1) * right_addend,
        )

    def _select_segments(self, segments: Ints) -> tuple[Floats, Floats, Floats]:
        """Return T′ at the left knot of `segments`, its change over them, and T at that knot."""
        spline_count = self.slopes[0].size
        indices = segments * spline_count + np.arange(spline_count).reshape(self.slopes.shape[1:])
        # The indices are in range, and "clip" is the mode with the cheapest check.
        return (
            self.slopes.take(indices, mode="clip"),
            self._slope_changes.take(indices, mode="clip"),
            self._values.take(indices, mode="clip"),
        )


def _locate_segments(x: Floats) -> tuple[Ints, Floats, Floats]:
    """Return each segment's index, the fraction of it before `x`, and `x` minus its left knot."""
    positions = x * (1 / KNOT_SPACING) + KNOT_COUNT // 2
    # Unlike `clip`, these replace NaN, which has no index.
    segments = np.floor(np.fmin(np.fmax(positions, 0), KNOT_COUNT - 2))
    positions -= segments
    return segments.astype(np.int64), positions.clip(0, 1), positions * KNOT_SPACING
