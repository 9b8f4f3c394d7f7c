"""A child's rank among children of the same age who are given the same items.

Children are ranked by a weighted sum of their item scores. Under the 1PL, the 2PL and the partial
credit model the weights are the slopes, and the sum is sufficient for θ. Under other models they
are the best weights for the child's age. The sum's distribution at each θ follows from the
recursion of Lord and Wingersky (1984), and is averaged over the age's θ.
"""

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.irt.model import CHUNK_CELLS, ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import accumulate_rows
from faceperc.irt.scoring.lord_wingersky import compute_total_likelihoods

# The weight of an item with the mean slope. Rounding to whole weights then adds about 0.1% to the
# variance of a score's error.
MEAN_WEIGHT = 8
# The weights suit θ with this SD, which includes the tails, about μ rounded to this step.
WEIGHT_SD, WEIGHT_STEP = 1.5, 0.25
# Where an item's score has less variance than this, its weight is its slope.
MIN_SCORE_VARIANCE = 1e-7
# Large enough that rounding is negligible beside `MIN_SCORE_VARIANCE`.
FINITE_DIFFERENCE_STEP = 1e-3
_DEVIATES = np.linspace(-3, 3, 25)
# At a node with less of a child's posterior than this, peers are all below or all above the child.
MIN_NODE_WEIGHT = 1e-7
# With fewer nodes at once, the overhead of the recursion dominates.
MIN_CHUNK_NODES = 64


def compute_item_weights(items: ItemModel, mean: float | None = None) -> Ints:
    """Return each item's whole weight. An item that does not rise with θ has none.

    For θ about `mean`, it is the slope of the item's expected score over the score's variance. An
    item that such children can only guess then has none. Without `mean`, it is the item's slope.
    """
    slopes = items.discrimination
    if mean is not None:
        theta = mean + WEIGHT_SD * _DEVIATES
        parameters, density = items.to_items(), compute_normal_weights(_DEVIATES)
        lower, scores, upper = (
            items.family.compute_expected_scores(parameters, theta + shift)
            for shift in (-FINITE_DIFFERENCE_STEP / 2, 0, FINITE_DIFFERENCE_STEP / 2)
        )
        probabilities = items.family.compute_probabilities(parameters, theta)
        squares = np.arange(1, probabilities.shape[1] + 1) ** 2 @ probabilities
        gradients = (upper - lower) @ density / FINITE_DIFFERENCE_STEP
        variances = (squares - scores**2) @ density
        slopes = (gradients + MIN_SCORE_VARIANCE * slopes) / (variances + MIN_SCORE_VARIANCE)
    slopes = np.maximum(slopes, 0)
    return np.rint(MEAN_WEIGHT * slopes / (slopes.mean() or 1)).astype(np.int64)


def compute_rank_bounds(
    items: ItemModel, responses: Responses, nodes: Floats, priors: Floats, posteriors: Floats
) -> Floats:
    """Return the proportions of peers under each child's sum, and at or under it, as (2, people).

    Parameters
    ----------
    responses : ndarray, (people, items)
        Category codes. Rows with the same blanks share their work.
    priors, posteriors : ndarray, (nodes, people)
        Of θ on `nodes`. Each column sums to 1.
    """
    steps, step_indices = np.unique(np.rint(nodes @ priors / WEIGHT_STEP), return_inverse=True)
    step_weights = [compute_item_weights(items, WEIGHT_STEP * step) for step in steps]
    distinct_weights, weight_indices = np.unique(step_weights, axis=0, return_inverse=True)
    probabilities = items.family.compute_probabilities(items.to_items(), nodes).transpose(2, 0, 1)
    bounds = np.empty((2, *posteriors.shape))
    for index, weights in enumerate(distinct_weights):
        rows = weight_indices[step_indices] == index
        bounds[..., rows] = _compute_node_ranks(
            probabilities, weights, responses[rows], posteriors[:, rows]
        )
    return np.asarray(np.vecdot(bounds, priors, axis=-2))


def _compute_node_ranks(
    probabilities: Floats, weights: Ints, responses: Responses, posteriors: Floats
) -> Floats:
    """Return `compute_rank_bounds` among peers at each node, as (2, nodes, people).

    `probabilities` is (nodes, items, K − 1).
    """
    nodes, is_answered = np.arange(len(posteriors)), responses != BLANK
    sums = np.maximum(responses, 0) @ weights
    forms, form_indices = np.unique(is_answered, axis=0, return_inverse=True)
    is_needed = posteriors > MIN_NODE_WEIGHT
    node_indices, person_indices = np.nonzero(is_needed)
    keys = form_indices[person_indices] * nodes.size + node_indices
    distinct_keys, key_indices = np.unique(keys, return_inverse=True)
    key_forms, key_nodes = np.divmod(distinct_keys, nodes.size)

    is_below = ~is_needed & (nodes[:, np.newaxis] < nodes @ posteriors)
    bounds = np.stack([is_below * 1.0] * 2)
    sum_count = weights.sum() * probabilities.shape[2] + 1
    chunk_size = max(CHUNK_CELLS // sum_count, MIN_CHUNK_NODES)
    order = np.argsort(key_indices, kind="stable")
    starts = np.arange(0, len(distinct_keys), chunk_size)
    chunks = np.split(order, np.searchsorted(key_indices[order], starts[1:]))
    for start, pairs in zip(starts, chunks, strict=True):
        chunk = slice(start, start + chunk_size)
        below = _compute_cumulative(
            probabilities[key_nodes[chunk]], forms[key_forms[chunk]], weights
        )
        rows = sums[person_indices[pairs]] + np.array([[0], [1]])
        bounds[:, node_indices[pairs], person_indices[pairs]] = below[
            rows, key_indices[pairs] - start
        ]
    return bounds


def _compute_cumulative(probabilities: Floats, is_given: Mask, weights: Ints) -> Floats:
    """Return the probability of a sum under 0, 1, …, as (sums + 1, abilities).

    `probabilities` is (abilities, items, K − 1), and `is_given` is (abilities, items).
    """
    is_used = is_given.any(axis=0)
    given = (probabilities * is_given[..., np.newaxis])[:, is_used]
    likelihoods = compute_total_likelihoods(given, weights=weights[is_used])
    return accumulate_rows(np.pad(likelihoods.T, [(1, 0), (0, 0)]))
