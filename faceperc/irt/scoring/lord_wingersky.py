"""Scores from the total in points, by the recursion of Lord and Wingersky (1984).

The recursion gives the probability of each total at each θ. Times the prior, that is the posterior
of θ given the total (Thissen, Pommerich, Billeaud & Williams, 1995).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import (
    ThetaEstimates,
    build_scoring_nodes,
    summarize_posteriors,
)
from faceperc.irt.testlets import build_kernels


def score_totals(model: ItemModel, totals: Floats, cutoffs: Sequence[float] = ()) -> ThetaEstimates:
    """Estimate θ from integer `totals`, (people,), out of `model.max_total`. NaN gives NaN.

    `cutoffs` are the values of θ for `probability_below`.
    """
    nodes, possible_totals, joint = _compute_joint_distribution(model)
    summary = summarize_posteriors(joint / joint.sum(axis=0), nodes, cutoffs)
    estimates = ThetaEstimates.from_summary(_select_totals(summary, possible_totals, totals))
    if model.error_model:
        error_model = replace(
            model.error_model,
            always_correct=model.always_correct,
            category_points=model.category_points,
        )
        return estimates.with_errors(score_totals(error_model, totals, cutoffs), model)
    return estimates


def compute_total_percentiles(model: ItemModel, totals: Floats) -> Floats:
    """Return the percentage of the population under each of `totals`, plus half of those at it."""
    _, possible_totals, joint = _compute_joint_distribution(model)
    proportions = joint.sum(axis=0)
    return _select_totals(100 * (proportions.cumsum() - proportions / 2), possible_totals, totals)


def compute_total_distribution(model: ItemModel) -> Floats:
    """Return the proportion of the population with each total from 0 to `model.max_total`."""
    _, possible_totals, joint = _compute_joint_distribution(model)
    return np.bincount(possible_totals, joint.sum(axis=0), model.max_total + 1).astype(float)


def compute_estimate_sd(model: ItemModel) -> float:
    """Return the population SD of the estimates of θ from totals. Shrinkage makes it under 1."""
    nodes, _, joint = _compute_joint_distribution(model)
    return float(np.sqrt(np.sum((nodes @ joint) ** 2 / joint.sum(axis=0))))


def compute_total_likelihoods(
    probabilities: Floats, initial: Floats | None = None, *, weights: Ints | None = None
) -> Floats:
    """Return the probability of each total at each θ.

    Parameters
    ----------
    probabilities : ndarray, (abilities, items) or (abilities, items, points)
        Of a correct response, or of 1, 2, … points.
    initial : ndarray, optional
        The result of this function for other items, which then count in the total too.
    weights : ndarray, (items,), optional
        What a point on each item adds to the total. The default is 1.

    Returns
    -------
    ndarray, (abilities, totals)
    """
    by_points = np.atleast_3d(probabilities)
    ability_count, item_count, max_points = by_points.shape
    start = np.ones((1, ability_count)) if initial is None else initial.T
    weights = np.ones(item_count, np.int64) if weights is None else weights
    likelihoods = np.zeros((len(start) + weights.sum() * max_points, ability_count))
    likelihoods[: len(start)] = start
    zero_probabilities = np.maximum(1 - by_points.sum(axis=2), 0).T.copy()
    total_count = len(start)
    for index, item in enumerate(np.ascontiguousarray(by_points.transpose(1, 2, 0))):
        previous = likelihoods[:total_count].copy()
        likelihoods[:total_count] *= zero_probabilities[index]
        for points, probability in enumerate(item, start=1):
            gain = points * weights[index]
            likelihoods[gain : total_count + gain] += previous * probability
        total_count += weights[index] * max_points
    return likelihoods.T


def _compute_joint_distribution(model: ItemModel) -> tuple[Floats, Ints, Floats]:
    """Return the nodes, the totals that `model` can give, and their joint probabilities."""
    nodes = build_scoring_nodes(model)
    likelihoods = _compute_model_likelihoods(model, nodes)
    is_possible = np.ones(1, bool)
    for points in model.item_points:
        is_possible = np.convolve(is_possible, np.bincount(points) > 0)
    totals = np.flatnonzero(is_possible)
    joint = likelihoods[:, totals] * compute_normal_weights(nodes)[:, np.newaxis]
    return nodes, totals + len(model.always_correct), np.maximum(joint, np.finfo(float).tiny)


def _compute_model_likelihoods(model: ItemModel, nodes: Floats) -> Floats:
    """Return the probability of each total at `nodes`, by testlet if there are any (Cai, 2015)."""
    probabilities = replace(model, testlets=None).compute_point_probabilities(nodes)
    if model.testlets is None:
        return compute_total_likelihoods(probabilities)
    *members, is_outside = (is_member for is_member, _ in model.testlets.iterate_members())
    likelihoods = compute_total_likelihoods(probabilities[:, is_outside])
    kernels, _ = build_kernels(model.testlets.variances, nodes)
    for is_member, kernel in zip(members, kernels, strict=True):
        subtotals = kernel @ compute_total_likelihoods(probabilities[:, is_member])
        likelihoods = np.array(list(map(np.convolve, likelihoods, subtotals, strict=True)))
    return likelihoods


def _select_totals(table: Floats, possible_totals: Ints, totals: Floats) -> Floats:
    """Return the column of `table` for the nearest of `possible_totals` to each of `totals`."""
    indices = np.interp(np.nan_to_num(totals), possible_totals, np.arange(len(possible_totals)))
    selected = table[..., np.rint(indices).astype(np.int64)]
    selected[..., np.isnan(totals)] = np.nan
    return selected
