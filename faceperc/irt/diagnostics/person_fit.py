"""The person-fit statistic lz* (Snijders, 2001; for ratings, Sinharay, 2016).

    lz* = Σ (u − E u) / sqrt(Σ Var u),   u = w − k r,   k = Σ Cov(w, r) / Σ Var r

The sums run over the items answered, at the person's estimated θ. w is the log-probability of the
response and r is its derivative by θ. Subtracting k r from w allows for θ being estimated. lz* is
near standard normal, and low when easy items are incorrect while hard ones are correct.

Each testlet has its own k, and is taken at the person's estimated ability in that testlet.
"""

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.base.threads import map_in_threads
from faceperc.irt.diagnostics.item_groups import ItemGroup, list_item_groups
from faceperc.irt.model import ItemModel, split_into_chunks
from faceperc.irt.posterior import encode_responses, sum_categories
from faceperc.irt.scoring.eap import MAX_THETA, build_scoring_nodes

MISFIT_THRESHOLD = -1.645
"""The 0.05 quantile of the standard normal distribution."""
SEVERE_MISFIT_THRESHOLD = -3.09
"""The 0.001 quantile of the standard normal distribution."""
# With fewer responses than this, lz* is far from normal.
MIN_RESPONSES = 5
# The items' terms are computed once, on a grid of θ with this step. lz* varies little with θ.
GRID_STEP = 0.01
# Limits the memory for many items with many categories.
MAX_TABULATED_CELLS = 2**21
# Items of equal difficulty make all patterns with one total equally likely, and the variance 0.
MIN_STATISTIC_VARIANCE = 1e-9


def compute_person_fit(model: ItemModel, responses: Responses, theta: Floats) -> Floats:
    """Return lz*, (people,), of the category codes `responses` to `model.names` at `theta`.

    It allows for the testlets of `model.precision_model`, and is NaN for a person with under
    `MIN_RESPONSES` responses.
    """
    model = model.precision_model
    model.family.validate_responses(responses)
    theta, sums = np.nan_to_num(theta), np.zeros((3, len(responses)))
    for group in list_item_groups(model):
        eta = _estimate_eta(model, group, responses, theta) if group.effect_variance else theta
        sums += _sum_group_terms(model, group, responses[:, group.columns], eta)
    residual, variance, response_counts = sums
    is_defined = (response_counts >= MIN_RESPONSES) & (variance > MIN_STATISTIC_VARIANCE)
    return np.asarray(residual / np.sqrt(np.where(is_defined, variance, np.nan)))


def _estimate_eta(
    model: ItemModel, group: ItemGroup, responses: Responses, theta: Floats
) -> Floats:
    """Return the posterior mean of each person's ability in `group`, given their `theta`."""
    nodes = build_scoring_nodes(model)
    posteriors = group.iterate_eta_posteriors(model, responses, theta, nodes)
    return np.concatenate([np.empty(0), *(nodes @ chunk for chunk in posteriors)])


def _sum_group_terms(
    model: ItemModel, group: ItemGroup, responses: Responses, eta: Floats
) -> Floats:
    """Return Σ (u − E u), Σ Var u and the number of `responses` to `group`, as (3, people)."""
    # The θ of age norms ranges more widely than a standard normal one.
    limit = np.ceil(np.abs(eta).max(initial=MAX_THETA))
    grid = np.arange(-limit, limit + GRID_STEP / 2, GRID_STEP)
    # The curves' derivatives have about K² values for each item and ability.
    step = max(MAX_TABULATED_CELLS // (responses.shape[1] * model.family.category_count**2), 1)
    parts = [
        _tabulate_terms(model, group, part) for part in np.split(grid, range(step, len(grid), step))
    ]
    weights, item_moments = (np.concatenate(tables) for tables in zip(*parts, strict=True))
    group_moments, item_count = item_moments.sum(axis=1), responses.shape[1]
    grid_indices = np.rint((eta + limit) / GRID_STEP).astype(int)
    sums = np.empty((3, len(responses)))

    def compute_chunk(rows: slice) -> None:
        chunk, indices = responses[rows], grid_indices[rows]
        indicators = encode_responses(chunk, model.family.category_count)[:, : weights.shape[2]]
        observed = np.vecdot(weights[indices], indicators.astype(float)[:, np.newaxis])
        is_blank, person_moments = chunk == BLANK, group_moments[indices]
        blank_counts = is_blank.sum(axis=1)
        incomplete = np.flatnonzero(blank_counts)
        answered = (~is_blank[incomplete]).astype(float)
        person_moments[incomplete] = np.vecmat(answered, item_moments[indices[incomplete]])
        sums[:, rows] = *_remove_estimate(observed.T, person_moments.T), item_count - blank_counts

    list(map_in_threads(compute_chunk, split_into_chunks(len(responses), item_count)))
    return sums


def _tabulate_terms(model: ItemModel, group: ItemGroup, grid: Floats) -> tuple[Floats, Floats]:
    """Tabulate the terms of the items of `group` on a `grid` of abilities.

    Returns
    -------
    weights : ndarray, (grid, 2, items × (K − 1))
        w and r of each category after the first, less those of the first.
    moments : ndarray, (grid, items, 5)
        E w, E r, Var w, Cov(w, r) and Var r.
    """
    curves = group.compute_curves(model, grid)
    w = curves.log_odds
    r = model.family.compute_theta_derivatives(model.to_items()[group.columns], curves)
    mean_w, mean_r = (sum_categories(curves.probabilities * values, 1) for values in (w, r))
    variance_w, variance_r = curves.compute_variance(w), curves.compute_variance(r)
    covariance = (curves.compute_variance(w + r) - variance_w - variance_r) / 2
    # Each person reads one row of the grid, so the rows are made contiguous.
    weights = np.stack([w, r]).reshape(2, -1, len(grid)).transpose(2, 0, 1)
    moments = np.stack([mean_w, mean_r, variance_w, covariance, variance_r]).T
    return np.ascontiguousarray(weights), np.ascontiguousarray(moments)


def _remove_estimate(observed: Floats, moments: Floats) -> tuple[Floats, Floats]:
    """Return Σ (u − E u) and Σ Var u from `observed`, which is Σ w and Σ r, and their `moments`."""
    sum_w, sum_r = observed
    mean_w, mean_r, variance_w, covariance, variance_r = moments
    k = covariance / np.where(variance_r > 0, variance_r, np.inf)
    return sum_w - mean_w - k * (sum_r - mean_r), variance_w - k * covariance
