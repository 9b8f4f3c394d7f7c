"""Coordinates in which a norm model's posterior has no funnels.

There are two funnels. As a spline's τ shrinks, so must its bends; and as the spread of the scores
shrinks, so does the posterior SD of the location. No single proposal suits either. So a walker
holds, in place of each coefficient, its distance in SDs from its mean under the normal
approximation, given τ and the spread. That is nearly standard normal everywhere, and the Jacobian
keeps the posterior exact.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.design import NormDesign
from faceperc.norms.families.interface import LOCATION_INDEX, SPREAD_INDEX
from faceperc.norms.mode import PosteriorMode
from faceperc.norms.priors import LOG_TAU_PRIOR_SD

# The spread changes slowly with age, so this many age bands can represent the people.
MAX_AGE_BANDS = 40
# A log τ or a log spread further than this from its typical value would break the factorisations.
MAX_LOG_DEVIATION = 8


@dataclass(frozen=True, eq=False)
class Reparameterization:
    """A point is a standardised distance for each coefficient, then each log τ.

    Attributes
    ----------
    band_information
        (bands, leading, leading): each age band's information at the mode about the leading
        coefficients, which are those of the location that precede any other parameter's.
    spread_weights
        (coefficients, bands): the change in each band's log spread per unit of each coefficient.
    """

    design: NormDesign
    mode: PosteriorMode
    band_information: Floats
    spread_weights: Floats

    @classmethod
    def from_mode(cls, design: NormDesign, mode: PosteriorMode) -> Self:
        """Build the coordinates of `design` from the normal approximation at `mode`."""
        matrix, indices = design.parameter_matrices[LOCATION_INDEX]
        matrix = matrix[: sum(rank == index for rank, index in enumerate(indices))]
        band_count = min(MAX_AGE_BANDS, len(design.sample))
        bands = np.array_split(np.argsort(design.sample.age), band_count)
        band_information = [
            matrix[:, rows] * mode.location_weights[rows] @ matrix[:, rows].T for rows in bands
        ]
        spread_weights = np.zeros((design.coefficient_count, band_count))
        # Other families have sampling noise of their own, which bounds the SD from below.
        if design.likelihood.family.is_location_scale:
            matrix, indices = design.parameter_matrices[SPREAD_INDEX]
            band_means = [matrix[:, rows].mean(axis=1) for rows in bands]
            spread_weights[indices] = np.column_stack(band_means)
        return cls(design, mode, np.array(band_information), spread_weights)

    def approximate_posterior(self) -> tuple[Floats, Floats]:
        """Return the posterior's approximate mean and covariance, in these coordinates."""
        count = self.design.coefficient_count
        variances = np.append(np.ones(count), self.mode.log_tau_sd**2)
        return np.append(np.zeros(count), self.mode.log_tau), np.diag(variances)

    def transform_points(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the coefficients of each row of `points`, and its log prior with the Jacobian."""
        mode, prior_log_tau = self.mode, self.design.prior_log_tau
        count, leading_count = self.design.coefficient_count, self.band_information.shape[1]
        leading, trailing = slice(leading_count), slice(leading_count, count)
        log_tau = points[:, count:]
        precision = self.design.compute_prior_precision(
            np.clip(log_tau, prior_log_tau - MAX_LOG_DEVIATION, prior_log_tau + MAX_LOG_DEVIATION)
        )

        # Bordered by the linear term, the factor's last row is the forward solve for the mean.
        bordered = np.block(
            [[mode.information, mode.linear_term[:, None]], [mode.linear_term, 1e300]]
        )
        factors = _compute_cholesky(np.tile(bordered, (len(points), 1, 1)), precision)
        # This leaves the leading coefficients at their mean, conditional on the trailing ones.
        factors[:, count, trailing] += points[:, trailing]
        coefficients = _solve_transposed(factors, factors[:, count, :count])

        spread_changes = (coefficients - mode.coefficients) @ self.spread_weights
        spread_changes = np.clip(spread_changes, -MAX_LOG_DEVIATION, MAX_LOG_DEVIATION)
        information = np.tensordot(np.exp(-2 * spread_changes), self.band_information, 1)
        leading_factors = _compute_cholesky(information, precision[:, leading])
        coefficients[:, leading] += _solve_transposed(leading_factors, points[:, leading])

        pivots = np.hstack(
            [leading_factors.diagonal(0, 1, 2), factors.diagonal(0, 1, 2)[:, trailing]]
        )
        log_prior = (np.log(precision / pivots**2) - precision * coefficients**2).sum(axis=1) / 2
        log_prior -= (((log_tau - prior_log_tau) / LOG_TAU_PRIOR_SD) ** 2).sum(axis=1) / 2
        return coefficients, log_prior


def _compute_cholesky(matrices: Floats, precision: Floats) -> Floats:
    """Add each row of `precision` to a diagonal of `matrices` in place, and return the factors."""
    indices = np.arange(precision.shape[1])
    # The slight inflation outweighs rounding. Any factor is valid, as the Jacobian follows it.
    matrices[:, indices, indices] = (1 + 1e-10) * matrices[:, indices, indices] + precision
    return np.linalg.cholesky(matrices).astype(float, copy=False)


def _solve_transposed(factors: Floats, vectors: Floats) -> Floats:
    """Solve factor' x = vector for each walker. numpy has no triangular solver for a stack."""
    solution = vectors.copy()
    for row in reversed(range(vectors.shape[1])):
        solution[:, row] /= factors[:, row, row]
        solution[:, :row] -= factors[:, row, :row] * solution[:, row, None]
    return solution
