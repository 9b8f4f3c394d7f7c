"""The three forms of a score's likelihood: a density, an interval's mass and a tail's mass.

Each is evaluated only on its own rows, in the precision of `eta`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import override

import numpy as np
from scipy.special import ndtr

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.norms.families.interface import LOG_SQRT_2PI, DifferentiableFamily, ScoreFamily

# Keeps a log-probability finite.
MIN_PROBABILITY = 1e-300

type Derivatives = tuple[Floats, Floats, Floats]
"""Log-likelihoods, (rows,); their gradient, (parameters, rows); and factors F, (factors,
parameters, rows), whose outer products sum to the curvature."""


@dataclass(frozen=True, eq=False)
class ScoreGroup(ABC):
    """The `rows` of a sample whose likelihoods have one form, and their standardised `scores`."""

    rows: Ints
    scores: Floats

    @abstractmethod
    def compute_log_likelihood(self, family: ScoreFamily, eta: Floats) -> Floats:
        """Return the (..., rows) log-likelihoods for `eta` of (parameters, ..., rows)."""

    @abstractmethod
    def compute_derivatives(
        self, family: DifferentiableFamily, eta: Floats, batch: slice
    ) -> Derivatives:
        """Differentiate the `batch` of the rows at their `eta`, (parameters, batch rows).

        The curvature is the generalised Gauss–Newton matrix. It omits the second derivatives of z,
        whose contribution has an expectation of 0, and it is never indefinite.
        """


@dataclass(frozen=True, eq=False)
class PointScores(ScoreGroup):
    """Scores whose probability is the density times one step, of which `log_widths` is the log."""

    log_widths: Floats

    @override
    def compute_log_likelihood(self, family: ScoreFamily, eta: Floats) -> Floats:
        values = family.compute_log_density(eta, self.scores.astype(eta.dtype, copy=False))
        values += self.log_widths.astype(values.dtype, copy=False)
        return values

    @override
    def compute_derivatives(
        self, family: DifferentiableFamily, eta: Floats, batch: slice
    ) -> Derivatives:
        z, log_slope, z_gradient, slope_gradient = family.compute_z_gradients(
            eta, self.scores[batch]
        )
        values = log_slope - z * z / 2 + self.log_widths[batch] - LOG_SQRT_2PI
        return values, slope_gradient - z * z_gradient, np.array([z_gradient, slope_gradient])


class IntervalScores(ScoreGroup):
    """Scores whose probability is the mass between two edges. `scores` is (2, rows)."""

    @override
    def compute_log_likelihood(self, family: ScoreFamily, eta: Floats) -> Floats:
        # One call for both edges, which share all that depends only on `eta`.
        edges = np.expand_dims(self.scores.astype(eta.dtype), tuple(range(1, eta.ndim - 1)))
        lower_z, upper_z = family.compute_z(eta, edges)
        return _compute_log_mass_between(lower_z, upper_z)

    @override
    def compute_derivatives(
        self, family: DifferentiableFamily, eta: Floats, batch: slice
    ) -> Derivatives:
        lower, upper = (family.compute_z_gradients(eta, edges) for edges in self.scores[:, batch])
        values = _compute_log_mass_between(lower.z, upper.z)
        lower_ratio, upper_ratio = (_compute_density_ratio(z, values) for z in (lower.z, upper.z))
        # The Cholesky factor of the negative Hessian in the two z.
        first = np.sqrt(np.maximum(upper_ratio * (upper_ratio + upper.z), MIN_PROBABILITY))
        mixed = -upper_ratio * lower_ratio / first
        second = np.sqrt(np.maximum(lower_ratio * (lower_ratio - lower.z) - mixed**2, 0))
        return (
            values,
            upper_ratio * upper.z_gradient - lower_ratio * lower.z_gradient,
            np.array(
                [first * upper.z_gradient + mixed * lower.z_gradient, second * lower.z_gradient]
            ),
        )


@dataclass(frozen=True, eq=False)
class CensoredScores(ScoreGroup):
    """Scores at a floor, where `signs` is 1, or a ceiling, where it is −1. Each is an edge."""

    signs: Floats

    @override
    def compute_log_likelihood(self, family: ScoreFamily, eta: Floats) -> Floats:
        z = family.compute_z(eta, self.scores.astype(eta.dtype, copy=False))
        return _compute_log_mass(ndtr(self.signs * z))

    @override
    def compute_derivatives(
        self, family: DifferentiableFamily, eta: Floats, batch: slice
    ) -> Derivatives:
        edge, signs = family.compute_z_gradients(eta, self.scores[batch]), self.signs[batch]
        values = _compute_log_mass(ndtr(signs * edge.z))
        ratio = _compute_density_ratio(edge.z, values)
        factor = np.sqrt(np.maximum(ratio * (ratio + signs * edge.z), 0))
        return values, signs * ratio * edge.z_gradient, factor * edge.z_gradient[None]


def group_scores(
    scores: Floats, log_widths: Floats, is_binned: Mask, edges: Floats
) -> tuple[ScoreGroup, ...]:
    """Partition `scores`. The binned ones have `edges` of (2, binned), infinite where censored."""
    point_rows, binned_rows = np.flatnonzero(~is_binned), np.flatnonzero(is_binned)
    is_floor, is_censored = np.isinf(edges[0]), np.isinf(edges).any(axis=0)
    groups = (
        PointScores(point_rows, scores[point_rows], log_widths[point_rows]),
        IntervalScores(binned_rows[~is_censored], edges.compress(~is_censored, axis=1)),
        CensoredScores(
            binned_rows[is_censored],
            np.where(is_floor, edges[1], edges[0])[is_censored],
            np.where(is_floor, 1.0, -1.0)[is_censored],
        ),
    )
    return tuple(group for group in groups if group.rows.size)


def _compute_log_mass_between(lower_z: Floats, upper_z: Floats) -> Floats:
    # Reflected into the lower tail, where the difference keeps its precision.
    mass = ndtr(np.minimum(upper_z, -lower_z), dtype=float)
    mass -= ndtr(np.minimum(lower_z, -upper_z), dtype=float)
    return _compute_log_mass(np.asarray(mass, dtype=float))


def _compute_density_ratio(z: Floats, log_mass: Floats) -> Floats:
    """Return φ(`z`) over the mass, or 0 where that is held at `MIN_PROBABILITY`."""
    ratio: Floats = np.exp(-z * z / 2 - LOG_SQRT_2PI - log_mass) * (
        log_mass > np.log(MIN_PROBABILITY)
    )
    return ratio


def _compute_log_mass(mass: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(mass, MIN_PROBABILITY)))
