"""Unrotated factor loadings by diagonally weighted least squares.

The loadings Λ minimise Σ w (r − ΛΛ')² over pairs of items, where w is 1 / variance of r.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from faceperc.base.arrays import Floats
from faceperc.base.progress import Progress

# A proper solution takes a few hundred iterations. One that takes more has a diverging loading.
MAX_EXTRACTION_ITERATIONS = 1500
# A factor with all loadings zero is a stationary point, which the optimizer would not leave.
MIN_INITIAL_EIGENVALUE = 0.01
_ITERATION_LIMIT_STATUS = 1


@dataclass(frozen=True, eq=False)
class Extraction:
    """A least-squares solution.

    Attributes
    ----------
    loadings : (items, factors)
        The loadings on uncorrelated factors.
    discrepancy : float
        The weighted sum of squared residuals.
    is_converged : bool
        Whether the optimizer stopped before `MAX_EXTRACTION_ITERATIONS`.
    """

    loadings: Floats
    discrepancy: float
    is_converged: bool


def extract_factors(
    correlations: Floats, weights: Floats, previous_loadings: Floats, progress: Progress
) -> Extraction:
    """Fit one factor more than `previous_loadings`, (items, factors), which may have no columns.

    `correlations` and `weights` are (items, items), and the diagonal of `weights` is zero. There
    can be several minima, so it starts both from the principal axes and from `previous_loadings`.
    """
    scale = np.sqrt(weights.mean(axis=1, keepdims=True) + weights.mean() * 1e-6)
    reduced_correlations = correlations.copy()
    np.fill_diagonal(reduced_correlations, 0)
    np.fill_diagonal(reduced_correlations, np.abs(reduced_correlations).max(axis=1))
    residuals = correlations - previous_loadings @ previous_loadings.T
    scaled_residuals = weights * residuals / (scale * scale.T)
    starts = (
        _compute_principal_axes(reduced_correlations, previous_loadings.shape[1] + 1),
        np.hstack([previous_loadings, _compute_principal_axes(scaled_residuals, 1)]),
    )
    extractions = [
        _minimize_discrepancy(correlations, weights, start, scale, progress) for start in starts
    ]
    return min(extractions, key=lambda extraction: extraction.discrepancy)


def _compute_principal_axes(matrix: Floats, factor_count: int) -> Floats:
    """Compute the loadings on the `factor_count` largest principal components of `matrix`."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    variances = np.maximum(eigenvalues[-factor_count:], MIN_INITIAL_EIGENVALUE)
    loadings: Floats = eigenvectors[:, -factor_count:] * np.sqrt(variances)
    return loadings


def _minimize_discrepancy(
    correlations: Floats, weights: Floats, start: Floats, scale: Floats, progress: Progress
) -> Extraction:
    """Run L-BFGS from `start`, on loadings times `scale`, which equalises the items' curvature."""

    def compute_objective(scaled_loadings: Floats) -> tuple[float, Floats]:
        progress("Fitting factor models", 0)
        loadings = scaled_loadings.reshape(start.shape) / scale
        residuals = correlations - loadings @ loadings.T
        weighted_residuals = weights * residuals
        gradient = -2 * weighted_residuals @ loadings / scale
        return float(np.vdot(weighted_residuals, residuals)) / 2, gradient.ravel()

    optimum = minimize(
        compute_objective,
        (start * scale).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": MAX_EXTRACTION_ITERATIONS, "ftol": 1e-11, "gtol": 1e-6},
    )
    return Extraction(
        optimum.x.reshape(start.shape) / scale,
        float(optimum.fun),
        is_converged=bool(optimum.status != _ITERATION_LIMIT_STATUS),
    )
