"""The contingency table of each pair of items: its observed counts and its cell probabilities.

K is the largest number of categories. A table is (K, K, pairs), with the first item in the rows.
"""

import numpy as np
from scipy.special import ndtr

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.factor.bivariate_normal import compute_bivariate_excess, compute_bivariate_pdf
from faceperc.factor.item_pairs import list_item_pairs

# The likelihood and its derivatives divide by each cell's probability.
MIN_CELL_PROBABILITY = 1e-15
# Sums of this many ones are exact in single precision.
MAX_CHUNK_ROWS = 16_384


def count_pair_tables(responses: Responses, category_count: int) -> tuple[Floats, Floats]:
    """Count `responses` by pair, (K + 1, K + 1, pairs), and by item, (K + 1, items).

    K is `category_count`. The index `BLANK`, which is the last, counts the blank responses.
    """
    person_count, item_count = responses.shape
    # Category 0 needs no indicator, as its counts follow from the margins.
    codes = [*range(1, category_count), *([BLANK] if responses.min() == BLANK else [])]
    cross_products = np.zeros((len(codes) * item_count,) * 2)
    for start in range(0, person_count, MAX_CHUNK_ROWS):
        chunk = responses[start : start + MAX_CHUNK_ROWS]
        indicators = np.hstack([chunk == code for code in codes]).astype(np.float32)
        cross_products += indicators.T @ indicators
    item_counts = np.zeros((category_count + 1, item_count))
    item_counts[codes] = np.diag(cross_products).reshape(-1, item_count)
    item_counts[0] = person_count - item_counts.sum(axis=0)

    first_items, second_items = list_item_pairs(item_count)
    blocks = cross_products.reshape((len(codes), item_count) * 2).transpose(0, 2, 1, 3)
    counts = np.zeros((category_count + 1, category_count + 1, len(first_items)))
    counts[np.ix_(codes, codes)] = blocks[:, :, first_items, second_items]
    counts[1:, 0] = item_counts[1:].take(first_items, axis=1) - counts[1:].sum(axis=1)
    counts[0] = item_counts.take(second_items, axis=1) - counts.sum(axis=0)
    return counts, item_counts


def count_concordance(tables: Floats) -> tuple[Floats, Floats]:
    """Count the pairs of people whom both items of `tables` order alike, and oppositely."""
    order = np.tri(len(tables), k=-1)
    in_lower_rows = np.tensordot(order, tables, 1)
    return (
        np.einsum("abp,abp->p", tables, order @ in_lower_rows),
        np.einsum("abp,abp->p", tables, order.T @ in_lower_rows),
    )


def adjust_boundary_tables(tables: Floats, is_on_boundary: Mask) -> Floats:
    """Move one person towards independence in each of `tables` that `is_on_boundary`.

    The margins are preserved, and no cell changes by over 0.5. In a 2 × 2 table this adds 0.5 to
    the empty cell (Brown and Benedetti, 1977).
    """
    observed = tables[..., is_on_boundary]
    expected = observed.sum(axis=1, keepdims=True) * observed.sum(axis=0) / observed.sum((0, 1))
    adjusted = tables.copy()
    adjusted[..., is_on_boundary] += (
        2 * (expected - observed) / np.abs(expected - observed).sum(axis=(0, 1))
    )
    return adjusted


def difference_thresholds(values: Floats, axis: int = 0) -> Floats:
    """Convert `values` at the K − 1 thresholds along `axis` to their change across each category.

    The values at −∞ and ∞ are taken as 0.
    """
    values = values.swapaxes(0, axis)
    changes = np.zeros((len(values) + 1, *values.shape[1:]))
    changes[:-1] = values
    changes[1:] -= values
    return changes.swapaxes(0, axis)


def compute_category_probabilities(thresholds: Floats) -> Floats:
    """Compute the probabilities, (K, ...), of a standard normal cut at `thresholds`."""
    probabilities = difference_thresholds(ndtr(thresholds))
    probabilities[-1] += 1
    return np.maximum(probabilities, MIN_CELL_PROBABILITY)


def compute_cell_terms(
    thresholds: Floats, first_items: Ints, second_items: Ints, rho: Floats
) -> tuple[Floats, Floats, Floats]:
    """Compute each cell's probability and its first two derivatives in `rho`, each (K, K, pairs).

    `thresholds` is (items, K − 1), and the other arguments are (pairs,).
    """
    h = thresholds.T.take(first_items, axis=1)[:, np.newaxis]
    k = thresholds.T.take(second_items, axis=1)
    density, conditional_variance = compute_bivariate_pdf(h, k, rho), 1 - rho**2
    log_density_slope = (rho + (h - rho * k) * (k - rho * h) / conditional_variance) / (
        conditional_variance
    )
    excess, derivatives, second_derivatives = (
        difference_thresholds(difference_thresholds(values, axis=1))
        for values in (compute_bivariate_excess(h, k, rho), density, density * log_density_slope)
    )
    margins = compute_category_probabilities(thresholds.T)
    independent = margins.take(first_items, axis=1)[:, np.newaxis] * margins.take(
        second_items, axis=1
    )
    return np.maximum(independent + excess, MIN_CELL_PROBABILITY), derivatives, second_derivatives
