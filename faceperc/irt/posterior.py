"""The posterior of θ on evenly spaced nodes, which estimation, scoring and diagnostics share."""

import numpy as np
from numpy.typing import NDArray

from faceperc.base.arrays import BLANK, Floats, Mask, Responses

# Smaller log weights are negligible, and would give subnormal numbers, which are very slow.
MIN_LOG_WEIGHT = -200.0
# Standard errors skip a node with less of a person's posterior than this, and most have less.
MIN_WEIGHT = 1e-7


def compute_normal_weights(nodes: Floats) -> Floats:
    """Return the standard normal prior on evenly spaced `nodes`. It sums to 1."""
    density = np.exp(-(nodes**2) / 2)
    weights: Floats = density / density.sum()
    return weights


def encode_responses(responses: Responses, category_count: int) -> Mask:
    """Return the indicators of `responses`, (people, items), as `compute_posterior` takes them.

    Each item has a column for each of its categories after the first. If any response is blank, a
    column for each item's blanks follows those.
    """
    indicators: Mask
    if category_count == 2:
        indicators = responses == 1
    else:
        categories = np.arange(1, category_count, dtype=np.int8)
        indicators = (responses[..., np.newaxis] == categories).reshape(len(responses), -1)
    if responses.min(initial=0) == BLANK:
        return np.hstack([indicators, responses == BLANK])
    return indicators


def select_item_columns(indicators: Floats, is_selected: Mask, width: int) -> Floats:
    """Return the `indicators` of the items in `is_selected`. An item has `width` columns."""
    is_column_selected = np.append(np.repeat(is_selected, width), is_selected)
    return indicators[:, is_column_selected[: indicators.shape[1]]]


def compute_posterior(
    indicators: Floats,
    log_odds: Floats,
    log_baseline: Floats,
    nodes: Floats,
    prior_means: Floats | None = None,
    prior_precision: Floats | float = 1.0,
    log_factors: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Compute each person's posterior under a normal prior, in one matrix product.

    Parameters
    ----------
    indicators : ndarray, (people, columns)
        The result of `encode_responses`, as floats.
    log_odds, log_baseline : ndarray, (items, K − 1, nodes) and (items, nodes)
        As in `ItemCurves`.
    nodes : ndarray, (nodes,)
    prior_means : ndarray, (people,), optional
        0 by default.
    prior_precision : float or ndarray, (people,)
        The reciprocal of the prior variance.
    log_factors : ndarray, (nodes, people), optional
        The log-likelihood of any further responses.

    Returns
    -------
    weights : ndarray, (nodes, people)
        Each column sums to 1.
    log_normalizers : ndarray, (people,)
        The log marginal likelihood, less the terms of the log prior that do not depend on θ.
    """
    effects = log_odds.reshape(-1, nodes.size)
    if indicators.shape[1] > len(effects):
        effects = np.vstack([effects, -log_baseline])
    weights = effects.T @ indicators.T
    weights += log_baseline.sum(axis=0)[:, np.newaxis] - np.outer(nodes**2 / 2, prior_precision)
    if prior_means is not None and prior_means.any():
        weights += np.outer(nodes, prior_precision * prior_means)
    if log_factors is not None:
        weights += log_factors
    maxima = weights.max(axis=0)
    weights -= maxima
    np.exp(np.maximum(weights, MIN_LOG_WEIGHT, out=weights), out=weights)
    totals = weights.sum(axis=0)
    weights *= 1 / totals
    return weights, maxima + np.log(totals)


def sum_categories[T: np.floating](values: NDArray[T], axis: int) -> NDArray[T]:
    """Sum `values` over `axis`, the categories after the first. For binary items it is a view."""
    return values.squeeze(axis) if values.shape[axis] == 1 else np.asarray(values.sum(axis))
