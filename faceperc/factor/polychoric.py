"""Polychoric correlations by Olsson's (1979) two steps, for all pairs of items at once.

A response is the number of the item's thresholds that a standard normal variable exceeds. The
thresholds are estimated from all responses to their item, and each correlation ρ from the people
who answered both items. For two binary items, ρ is the tetrachoric correlation.

K is the largest number of categories. The pairs are the last axis of every array.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.factor.bivariate_normal import compute_normal_pdf
from faceperc.factor.contingency_tables import (
    adjust_boundary_tables,
    compute_category_probabilities,
    compute_cell_terms,
    count_concordance,
    count_pair_tables,
    difference_thresholds,
)
from faceperc.factor.item_pairs import list_item_pairs, to_symmetric_matrix

# A correlation of ±1 has no density, and so no standard error.
MAX_CORRELATION = 0.999
# The density vanishes towards ±1, where Newton's method would start with a very long step.
MAX_INITIAL_CORRELATION = 0.9
# Stands for an infinite threshold: the normal tail beyond it is under the machine precision.
MAX_THRESHOLD = 9.0
# Newton's method converges quadratically, so the error is about the square of the last step.
STEP_TOLERANCE = 1e-5
# Bisection alone would reach machine precision in fewer.
MAX_ROOT_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Polychorics:
    """The polychoric correlations of all pairs of items.

    Attributes
    ----------
    thresholds : (items, K − 1)
        The normal quantiles of each item's cumulative proportions. An item with fewer categories
        is padded with `MAX_THRESHOLD`.
    counts : (K + 1, K + 1, pairs)
        Each pair's contingency table. The last row and column are the blank responses.
    correlations : (pairs,)
        A pair that is not estimable holds the mean of the others.
    is_estimable : (pairs,)
        Whether both items vary among the people who answered both.
    is_on_boundary : (pairs,)
        Whether the pair is estimable, and its likelihood is greatest at ±1. For a 2 × 2 table
        that is whether it has an empty cell.
    """

    thresholds: Floats
    counts: Floats
    correlations: Floats
    is_estimable: Mask
    is_on_boundary: Mask

    @property
    def pairs(self) -> tuple[Ints, Ints]:
        """The indices of the first and the second item of each pair."""
        return list_item_pairs(len(self.thresholds))

    @property
    def matrix(self) -> Floats:
        """The unsmoothed correlation matrix, (items, items)."""
        return to_symmetric_matrix(self.correlations) + np.eye(len(self.thresholds))

    def compute_eigenvalues(self) -> Floats:
        """Compute the eigenvalues of `matrix`, in descending order."""
        return np.asarray(np.linalg.eigvalsh(self.matrix)[::-1], dtype=float)


def compute_polychorics(responses: Responses) -> Polychorics:
    """Estimate the polychorics of `responses`, (people, items), in which every item varies."""
    category_count = max(int(responses.max()) + 1, 2)
    counts, item_counts = count_pair_tables(responses, category_count)
    cumulative_counts = item_counts[:BLANK].cumsum(axis=0)
    thresholds = ndtri(cumulative_counts[:-1] / cumulative_counts[-1]).T
    return estimate_from_counts(thresholds.clip(-MAX_THRESHOLD, MAX_THRESHOLD), counts)


def estimate_from_counts(
    thresholds: Floats, counts: Floats, tolerance: float = STEP_TOLERANCE
) -> Polychorics:
    """Estimate the correlations from `thresholds` and `counts`, which are as in `Polychorics`.

    An estimate is final after a Newton step of at most `tolerance`.
    """
    tables = counts[:BLANK, :BLANK]
    concordant, discordant = count_concordance(tables)
    is_estimable = concordant + discordant > 0
    is_on_boundary = is_estimable & (concordant * discordant == 0)
    tables = adjust_boundary_tables(tables, is_on_boundary).compress(is_estimable, axis=-1)
    first_items, second_items = (items[is_estimable] for items in list_item_pairs(len(thresholds)))

    def compute_negative_score(rho: Floats, indices: Ints) -> tuple[Floats, Floats]:
        probabilities, derivatives, second_derivatives = compute_cell_terms(
            thresholds, first_items[indices], second_items[indices], rho
        )
        ratios = tables.take(indices, axis=-1) / probabilities
        curvatures = derivatives**2 / probabilities - second_derivatives
        return -np.einsum("abp,abp->p", ratios, derivatives), np.einsum(
            "abp,abp->p", ratios, curvatures
        )

    initial_rho = _compute_initial_correlations(thresholds, first_items, second_items, tables)
    bound = np.full_like(initial_rho, MAX_CORRELATION)
    estimates = _find_roots(compute_negative_score, initial_rho, -bound, bound, tolerance)
    correlations = np.full(len(is_estimable), estimates.mean() if is_estimable.any() else 0.0)
    correlations[is_estimable] = estimates
    return Polychorics(thresholds, counts, correlations, is_estimable, is_on_boundary)


def _compute_initial_correlations(
    thresholds: Floats, first_items: Ints, second_items: Ints, tables: Floats
) -> Floats:
    """Solve the first two terms of Pearson's series in ρ for the covariance of the normal scores.

    A category's normal score is the mean of the underlying variable within it.
    """
    densities = compute_normal_pdf(thresholds.T)
    first_moments = -difference_thresholds(densities)
    scores = first_moments / compute_category_probabilities(thresholds.T)
    variances = np.sum(scores * first_moments, axis=0)
    skews = -np.sum(scores * difference_thresholds(thresholds.T * densities), axis=0) / variances
    first_scores, second_scores = (
        (scores / variances).take(items, axis=1) for items in (first_items, second_items)
    )
    sizes = tables.sum(axis=(0, 1))
    first_scores -= np.einsum("ap,ap->p", tables.sum(axis=1), first_scores) / sizes
    first_order = np.einsum("abp,ap,bp->p", tables, first_scores, second_scores) / sizes
    discriminant = 1 + 2 * skews[first_items] * skews[second_items] * first_order
    second_order = 2 * first_order / (1 + np.sqrt(np.maximum(discriminant, 0)))
    return np.asarray(second_order.clip(-MAX_INITIAL_CORRELATION, MAX_INITIAL_CORRELATION))


def _find_roots(
    evaluate_functions: Callable[[Floats, Ints], tuple[Floats, Floats]],
    initial: Floats,
    lower: Floats,
    upper: Floats,
    tolerance: float,
) -> Floats:
    """Find the roots of many increasing functions by Newton's method, safeguarded by bisection.

    `evaluate_functions(points, indices)` returns the values and the derivatives of the functions
    `indices`. Each root is between `lower` and `upper`, and is final after a step of at most
    `tolerance`.
    """
    roots, indices, points = initial.copy(), np.arange(len(initial)), initial
    for _ in range(MAX_ROOT_ITERATIONS):
        values, derivatives = evaluate_functions(points, indices)
        lower, upper = np.where(values < 0, points, lower), np.where(values > 0, points, upper)
        newton_points = points - values / np.maximum(derivatives, 1e-100)
        is_bracketed = (lower <= newton_points) & (newton_points <= upper)
        roots[indices] = np.where(is_bracketed, newton_points, (lower + upper) / 2)
        is_active = np.abs(roots[indices] - points) > tolerance
        if not is_active.any():
            break
        indices, lower, upper = indices[is_active], lower[is_active], upper[is_active]
        points = roots[indices]
    return roots
