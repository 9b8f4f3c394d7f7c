"""Oblique geomin (Yates, 1987) and bi-geomin (Jennrich & Bentler, 2012) rotation.

Geomin minimises the sum over items of the geometric mean of λ² + ε. Bi-geomin omits the first
factor from that mean, so that it becomes the general one. Both have local minima, so Jennrich's
(2002) gradient projection runs from many starts at once.
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.progress import Progress, ignore_progress

# ε keeps the criterion smooth at a loading of zero.
GEOMIN_EPSILON = 0.01
# The principal axes, and random orthogonal rotations.
START_COUNT = 30
MAX_ROTATION_ITERATIONS = 2000
# A start has converged when the norm of its projected gradient is under this.
GRADIENT_TOLERANCE = 1e-6
# A start whose step falls under the minimum can make no further progress in double precision.
INITIAL_STEP_SIZE, MIN_STEP_SIZE, MAX_STEP_SIZE = 0.1, 1e-10, 10
# A step is accepted if it gains this proportion of the decrease that the gradient predicts.
ARMIJO_CONSTANT = 1e-4
FINITE_DIFFERENCE_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Rotation:
    """A rotated solution.

    The factors are in descending order of their squared loadings, after a general factor. Each is
    signed so that its large loadings are positive.

    Attributes
    ----------
    loadings : (items, factors)
        The unrotated loadings times `transformation`.
    correlations : (factors, factors)
        The correlations of the factors.
    transformation : (factors, factors)
        The oblique transformation matrix.
    is_bifactor : bool
        Whether the criterion is bi-geomin, and the first factor is the general one.
    """

    loadings: Floats
    correlations: Floats
    transformation: Floats
    is_bifactor: bool


def rotate_loadings(
    unrotated: Floats,
    rng: np.random.Generator,
    *,
    is_bifactor: bool,
    progress: Progress = ignore_progress,
) -> Rotation:
    """Rotate `unrotated`, (items, factors), to the lowest minimum that the starts reach."""
    factor_count = unrotated.shape[1]
    starts = np.linalg.qr(rng.standard_normal((START_COUNT, factor_count, factor_count))).Q
    starts[0] = np.linalg.svd(unrotated, full_matrices=False).Vh.T
    axes = _run_gradient_projection(unrotated, starts, is_bifactor, progress)
    loadings = unrotated @ np.linalg.inv(axes).T
    sums_of_squares = np.square(loadings).sum(axis=0)
    if is_bifactor:
        sums_of_squares[0] = np.inf
    # Cubing lets a factor's large loadings determine its sign.
    signs = np.where((loadings**3).sum(axis=0) < 0, -1, 1)
    axes = (axes * signs)[:, np.argsort(-sums_of_squares)]
    transformation = np.asarray(np.linalg.inv(axes).T)
    return Rotation(unrotated @ transformation, axes.T @ axes, transformation, is_bifactor)


def compute_rotated_standard_errors(
    rotation: Rotation, covariance: Floats
) -> tuple[Floats, Floats]:
    """Compute the SEs of the loadings and of the correlations of `rotation` (Jennrich, 1973).

    `covariance` is that of the flattened unrotated loadings. When those change, the transformation
    changes so as to stay at the criterion's minimum, and the delta method includes both changes.
    """
    loadings, correlations = rotation.loadings, rotation.correlations
    item_count, factor_count = loadings.shape
    # The first axis is the variable of differentiation: an unrotated loading, or an entry of the
    # relative change in the transformation.
    unrotated_basis = np.eye(loadings.size).reshape(-1, item_count, factor_count)
    transformation_basis = np.eye(factor_count**2).reshape(-1, factor_count, factor_count)
    loadings_by_unrotated = unrotated_basis @ rotation.transformation
    loadings_by_transformation = loadings @ transformation_basis
    correlations_by_transformation = (
        -transformation_basis @ correlations - correlations @ transformation_basis.mT
    )
    constraints_by_unrotated = _differentiate_constraints(
        rotation, loadings_by_unrotated, np.zeros_like(correlations)
    )
    constraints_by_transformation = _differentiate_constraints(
        rotation, loadings_by_transformation, correlations_by_transformation
    )
    # The implicit function theorem.
    transformation_by_unrotated = -constraints_by_unrotated @ np.linalg.pinv(
        constraints_by_transformation
    )
    loading_jacobian = loadings_by_unrotated + np.tensordot(
        transformation_by_unrotated, loadings_by_transformation, 1
    )
    correlation_jacobian = np.tensordot(
        transformation_by_unrotated, correlations_by_transformation, 1
    )
    return (
        _apply_delta_method(loading_jacobian, covariance),
        _apply_delta_method(correlation_jacobian, covariance),
    )


def _apply_delta_method(jacobian: Floats, covariance: Floats) -> Floats:
    """Compute SEs, (...), from `jacobian`, (parameters, ...), and the parameters' `covariance`."""
    gradients = jacobian.reshape(len(covariance), -1)
    variances = np.maximum((covariance @ gradients * gradients).sum(axis=0), 0)
    return np.asarray(np.sqrt(variances).reshape(jacobian.shape[1:]))


def _compute_geomin(loadings: Floats, is_bifactor: bool) -> tuple[Floats, Floats]:
    """Compute the criterion, (...), and its gradient at `loadings`, (..., items, factors)."""
    is_included = np.arange(loadings.shape[-1]) >= is_bifactor
    exponents = is_included / max(int(is_included.sum()), 1)
    squares = loadings**2 + GEOMIN_EPSILON
    geometric_means = np.exp(np.log(squares) @ exponents)
    gradient = loadings / squares * (2 * exponents) * geometric_means[..., np.newaxis]
    return geometric_means.sum(axis=-1), gradient


def _differentiate_constraints(
    rotation: Rotation, loading_directions: Floats, correlation_directions: Floats
) -> Floats:
    """Differentiate the constraints of `rotation` along each direction, (directions, factors²).

    At a minimum Λ' G Φ⁻¹ is diagonal, where G is the criterion's gradient, and Φ's diagonal is 1.
    """

    def evaluate_constraints(step: float) -> Floats:
        loadings = rotation.loadings + step * loading_directions
        phi = rotation.correlations + step * correlation_directions
        _, gradient = _compute_geomin(loadings, rotation.is_bifactor)
        stationarity = loadings.mT @ gradient @ np.linalg.inv(phi)
        is_diagonal = np.eye(phi.shape[-1], dtype=bool)
        return np.where(is_diagonal, phi, stationarity).reshape(len(loadings), -1)

    step = FINITE_DIFFERENCE_STEP
    return (evaluate_constraints(step) - evaluate_constraints(-step)) / (2 * step)


def _run_gradient_projection(
    unrotated: Floats, axes: Floats, is_bifactor: bool, progress: Progress
) -> Floats:
    """Minimise the criterion from each of `axes`, (starts, factors, factors); return the best."""

    def evaluate_criterion(axes: Floats) -> tuple[Floats, Floats]:
        inverse = np.linalg.inv(axes)
        loadings = unrotated @ inverse.mT
        criterion, loading_gradient = _compute_geomin(loadings, is_bifactor)
        gradient = -(loadings.mT @ loading_gradient @ inverse).mT
        return criterion, gradient - axes * (axes * gradient).sum(axis=1, keepdims=True)

    criteria, gradients = evaluate_criterion(axes)
    step_sizes = np.full(len(axes), INITIAL_STEP_SIZE)
    for iteration in range(MAX_ROTATION_ITERATIONS):
        progress("Rotating the factors", iteration / MAX_ROTATION_ITERATIONS)
        squared_norms = np.square(gradients).sum(axis=(1, 2))
        is_active = (squared_norms > GRADIENT_TOLERANCE**2) & (step_sizes > MIN_STEP_SIZE)
        active_starts = np.flatnonzero(is_active)
        if not len(active_starts):
            break
        current_axes, current_gradients = axes[active_starts], gradients[active_starts]
        current_steps = step_sizes[active_starts]
        trial_axes = current_axes - current_steps[:, np.newaxis, np.newaxis] * current_gradients
        trial_axes /= np.linalg.norm(trial_axes, axis=1, keepdims=True)
        trial_criteria, trial_gradients = evaluate_criterion(trial_axes)
        min_decrease = ARMIJO_CONSTANT * current_steps * squared_norms[active_starts]
        is_accepted = trial_criteria < criteria[active_starts] - min_decrease
        # Barzilai and Borwein's step size follows the curvature, and saves most of the iterations.
        gradient_changes = trial_gradients - current_gradients
        curvatures = np.abs(((trial_axes - current_axes) * gradient_changes).sum(axis=(1, 2)))
        secant_steps = curvatures / (np.square(gradient_changes).sum(axis=(1, 2)) + 1e-300)
        step_sizes[active_starts] = np.where(
            is_accepted, np.minimum(secant_steps, MAX_STEP_SIZE), current_steps / 4
        )
        accepted_starts = active_starts[is_accepted]
        axes[accepted_starts] = trial_axes[is_accepted]
        criteria[accepted_starts] = trial_criteria[is_accepted]
        gradients[accepted_starts] = trial_gradients[is_accepted]
    best_axes: Floats = axes[np.argmin(criteria)]
    return best_axes
