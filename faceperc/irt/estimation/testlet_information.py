"""The missing information of Louis's (1982) identity, for a model with testlets.

Given θ the testlets are independent. So the mean product of two testlets' scores is the product of
their means given θ, and only the products within a testlet need its own η.
"""

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.irt.estimation.e_step import BatchPosterior, EStepResult, compute_node_scores
from faceperc.irt.estimation.response_batches import ResponseBatch
from faceperc.irt.families.interface import FINITE_DIFFERENCE_STEP
from faceperc.irt.posterior import MIN_WEIGHT
from faceperc.irt.testlets import TestletLikelihoods, build_kernels

# The scores of this many nodes × people × parameters are held at once.
MAX_CHUNK_CELLS = 2**20
# With fewer people in a chunk, adding up its products would cost more than computing them.
MIN_CHUNK_PEOPLE = 32


def compute_missing_information(
    batch: ResponseBatch, posterior: BatchPosterior, state: EStepResult
) -> Floats:
    """Sum the posterior covariance of the score over the people of `batch`.

    The parameters are the group's items, the coefficients, the group's log SD and the variances.
    The complete-data information of a variance is subtracted here too. The people have no weights.
    """
    testlets, nodes = state.parameters.testlets, state.nodes
    assert testlets is not None
    assert posterior.testlets is not None
    _, item_count, parameter_count = state.parameters.item_shape
    score_table, table_indices = _tabulate_scores(batch, state)
    item_size, testlet_count = item_count * parameter_count, len(testlets.variances)
    size = item_size + batch.design.shape[1] + 1 + testlet_count
    column_codes = np.repeat(testlets.codes, parameter_count)
    columns = [
        np.append(np.flatnonzero(column_codes == code), size - testlet_count + code)
        for code in range(testlet_count)
    ]
    _, shifted = build_kernels(testlets.variances + FINITE_DIFFERENCE_STEP, nodes)
    second_derivatives = (shifted - posterior.testlets.kernel_derivatives) / FINITE_DIFFERENCE_STEP

    information = np.zeros((size, size))
    chunk_size = max(MAX_CHUNK_CELLS // (nodes.size * size), MIN_CHUNK_PEOPLE)
    for start in range(0, len(batch.design), chunk_size):
        rows = slice(start, start + chunk_size)
        weights = posterior.weights[:, rows]
        scores = np.empty((*weights.shape, size))
        item_scores = score_table.take(table_indices[rows], axis=1)
        scores[..., :item_size] = item_scores.reshape(*weights.shape, item_size)
        scores[..., item_size:-testlet_count] = compute_node_scores(
            batch, posterior, nodes[:, np.newaxis], rows
        )
        likelihoods = posterior.testlets.select_people(rows)
        blocks = _integrate_effects(scores, weights, likelihoods, second_derivatives, columns)
        products = _sum_weighted_products(scores, weights)
        for indices, block in zip(columns, blocks, strict=True):
            products[np.ix_(indices, indices)] = block
        person_scores = (weights.T[:, np.newaxis] @ scores.swapaxes(0, 1))[:, 0]
        information += products - person_scores.T @ person_scores
    return information


def _tabulate_scores(batch: ResponseBatch, state: EStepResult) -> tuple[Floats, Ints]:
    """Return each response's score, (nodes, responses, parameters), and the people's responses.

    The responses of an item are its categories and then a blank, whose score is 0.
    """
    derivatives = state.curves.derivatives[batch.group].transpose(3, 0, 2, 1)
    probabilities = state.curves.probabilities[batch.group].transpose(2, 0, 1)
    node_count, item_count, width, parameter_count = derivatives.shape
    table = np.zeros((node_count, item_count, width + 2, parameter_count))
    table[:, :, 1:-1] = derivatives
    table[:, :, :-1] -= probabilities[:, :, np.newaxis] @ derivatives
    indicators = batch.indicators[:, : batch.category_column_count]
    codes = indicators.reshape(-1, item_count, width) @ np.arange(1, width + 1)
    if batch.has_blanks:
        codes[batch.blanks] = width + 1
    indices = codes + (width + 2) * np.arange(item_count)
    return table.reshape(node_count, -1, parameter_count), indices


def _integrate_effects(
    scores: Floats,
    weights: Floats,
    likelihoods: TestletLikelihoods,
    second_derivatives: Floats,
    columns: list[Ints],
) -> list[Floats]:
    """Replace each testlet's `scores` at η by their means given θ, and return its own products.

    `scores` is (nodes, people, parameters). The `columns` of a testlet end with its variance.
    """
    eta_weights, first_weights, second_weights = (
        likelihoods.compute_eta_weights(weights, kernels)
        for kernels in (likelihoods.kernels, likelihoods.kernel_derivatives, second_derivatives)
    )
    blocks = []
    for code, indices in enumerate(columns):
        by_eta, by_theta = likelihoods.by_eta[code], likelihoods.by_theta[code]
        item_scores = scores.take(indices[:-1], axis=2)
        block = np.full((indices.size, indices.size), second_weights[code].sum())
        block[:-1, :-1] = _sum_weighted_products(item_scores, eta_weights[code])
        block[-1, :-1] = block[:-1, -1] = np.tensordot(first_weights[code], item_scores)
        blocks.append(block)
        item_scores *= by_eta[..., np.newaxis]
        means = np.tensordot(likelihoods.kernels[code], item_scores, 1)
        scores[..., indices[:-1]] = means / by_theta[..., np.newaxis]
        scores[..., indices[-1]] = likelihoods.kernel_derivatives[code] @ by_eta / by_theta
    return blocks


def _sum_weighted_products(scores: Floats, weights: Floats) -> Floats:
    """Return Σ weight × score × score, over the nodes and people that have any weight."""
    is_used = weights > MIN_WEIGHT
    weighted = scores[is_used] * np.sqrt(weights[is_used])[:, np.newaxis]
    return np.asarray(weighted.T @ weighted)
