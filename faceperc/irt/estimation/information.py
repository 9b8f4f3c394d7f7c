"""The observed information by Louis's (1982) identity, and the covariance of the estimates.

observed = information if θ were known − Σ over people of the posterior covariance of the score
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from faceperc.base.arrays import Floats
from faceperc.base.progress import Progress, ignore_progress
from faceperc.irt.estimation.e_step import (
    BatchPosterior,
    EStepResult,
    compute_deviate_moments,
    compute_node_scores,
    compute_population_scores,
    count_responses,
)
from faceperc.irt.estimation.parameters import FIXED, ParameterConstraints, ParameterVector
from faceperc.irt.estimation.response_batches import ResponseBatch, ResponseBatches
from faceperc.irt.estimation.testlet_information import compute_missing_information
from faceperc.irt.families.curves import sum_scores
from faceperc.irt.posterior import MIN_WEIGHT, sum_categories

# Keeps products finite in single precision. Only a guessing parameter of 0 has a larger score.
MAX_SCORE = 1e15
# In a matrix scaled to a unit diagonal, a smaller eigenvalue is an unidentified direction.
MIN_EIGENVALUE = 1e-9
# A parameter with more of its squared length in the unidentified directions has no variance.
MAX_UNIDENTIFIED_PROPORTION = 0.01


def compute_covariance(
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    state: EStepResult,
    progress: Progress = ignore_progress,
) -> Floats:
    """Return the covariance of `state.parameters.vector` under the ties of `constraints`.

    A value on its bound, such as a guessing parameter of 0, counts as known and has no variance.
    """
    information = compute_observed_information(batches, state, progress)
    return invert_under_ties(information, constraints, state.parameters)


def invert_under_ties(
    information: Floats, constraints: ParameterConstraints, parameters: ParameterVector
) -> Floats:
    """Return `compute_covariance`, from the result of `compute_observed_information`."""
    tie_indices = constraints.find_active_ties(parameters.vector)
    free = np.flatnonzero(tie_indices != FIXED)
    _, labels = np.unique(tie_indices[free], return_inverse=True)
    size = labels.max() + 1
    pairs = (labels[:, np.newaxis] * size + labels).ravel()
    tied_information = np.bincount(pairs, information[np.ix_(free, free)].ravel())
    inverse = invert_information(tied_information.reshape(size, size).astype(float))
    covariance = np.zeros_like(information)
    covariance[np.ix_(free, free)] = inverse[np.ix_(labels, labels)]
    return covariance


def invert_information(information: Floats) -> Floats:
    """Return the inverse of `information`, with NaN for each unidentified parameter."""
    scale = np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-100))
    scales = np.outer(scale, scale)
    scaled = information / scales
    try:
        np.linalg.cholesky(scaled - MIN_EIGENVALUE * np.eye(scale.size))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(scaled)
        is_positive = values > MIN_EIGENVALUE
        inverse = (vectors[:, is_positive] / values[is_positive]) @ vectors[:, is_positive].T
        null_proportions = np.sum(vectors[:, ~is_positive] ** 2, axis=1)
        is_unidentified = null_proportions > MAX_UNIDENTIFIED_PROPORTION
        inverse[is_unidentified] = inverse[:, is_unidentified] = np.nan
    else:
        inverse = np.linalg.inv(scaled)
    return np.asarray(inverse / scales)


def compute_observed_information(
    batches: ResponseBatches, state: EStepResult, progress: Progress = ignore_progress
) -> Floats:
    """Return minus the Hessian of the objective at `state`, before any ties."""
    parameters = state.parameters
    items, coefficients = parameters.item_indices, parameters.coefficient_indices
    log_sd = parameters.log_sd_indices
    information = np.zeros((parameters.vector.size,) * 2)
    information[items[..., np.newaxis], items[:, :, np.newaxis]] = _compute_item_blocks(state)
    information[coefficients, coefficients] = state.log_prior.coefficient_precisions
    item_size, population_size = items[0].size, coefficients.size + 1
    population = np.s_[item_size : item_size + population_size]
    size = item_size + population_size + parameters.variances.size
    by_group = np.zeros((parameters.group_count, size, size))
    for batch_index, (batch, posterior) in enumerate(state.iterate_posteriors(batches)):
        progress("Finding standard errors", batch_index / len(batches))
        block = by_group[batch.group]
        block[population, population] += _compute_population_block(batch, posterior, state.nodes)
        if parameters.testlets:
            block -= compute_missing_information(batch, posterior, state)
            continue
        scores = _compute_person_scores(batch, posterior, state)
        if batch.person_weights is not None:
            scores /= np.sqrt(batch.person_weights)[:, np.newaxis]
        block -= _sum_score_products(batch, posterior, state)
        block += scores.T @ scores
    for group, block in enumerate(by_group):
        indices = np.concatenate(
            [items[group].ravel(), coefficients, log_sd[[group]], parameters.variance_indices]
        )
        information[np.ix_(indices, indices)] += block
    return information


def compute_item_information(batches: ResponseBatches, state: EStepResult, item: int) -> Floats:
    """Return the rows of `item` in the observed information, as (groups, parameters, vector).

    It costs about two E-steps. By Oakes's (1999) identity, the missing information is the gradient
    that the E-step would give if the posteriors were replaced by their derivatives. The model must
    have no testlets.
    """
    parameters = state.parameters
    group_count, item_count, parameter_count = parameters.item_shape
    items, log_sd = parameters.item_indices, parameters.log_sd_indices
    rows = np.zeros((group_count, parameter_count, parameters.vector.size))
    for group, block in enumerate(_compute_item_blocks(state)[:, item]):
        rows[group][:, items[group, item]] = block
    for batch, posterior in state.iterate_posteriors(batches):
        group, weights = batch.group, posterior.weights
        population = np.append(parameters.coefficient_indices, log_sd[group])
        probabilities, derivatives = _select_curves(batch, posterior, state)
        width = probabilities.shape[1]
        indicators = posterior.indicators[:, item * width : (item + 1) * width].T
        # (K − 1, nodes, people)
        residuals = weights * (indicators[:, np.newaxis] - probabilities[item, ..., np.newaxis])
        if batch.has_blanks:
            residuals *= ~batch.blanks[:, item]
        for row, derivative in zip(rows[group], derivatives[item], strict=True):
            change = sum_categories(residuals * derivative[..., np.newaxis], axis=0)
            change -= weights * (derivative.ravel() @ residuals.reshape(derivative.size, -1))
            differential = replace(posterior, weights=change)
            by_category, by_item = count_responses(posterior.indicators, change, item_count, width)
            count_residuals = by_category - by_item[..., np.newaxis, :] * probabilities
            row[items[group]] -= sum_scores(derivatives, count_residuals)
            scores = compute_population_scores(batch, differential, state.nodes)
            row[population] -= scores.sum(axis=1)
    return rows


def _compute_item_blocks(state: EStepResult) -> Floats:
    """Return each item's information if θ were known, with the prior's.

    The result is (groups, items, parameters, parameters).
    """
    items = state.parameters.items
    blocks = state.curves.compute_expected_information(state.response_counts)
    blocks -= state.family.compute_curvature(items, state.nodes, state.curves, state.residuals)
    blocks += state.log_prior.observed_information[..., np.newaxis] * np.eye(items.shape[-1])
    return blocks


def _compute_population_block(
    batch: ResponseBatch, posterior: BatchPosterior, nodes: Floats
) -> Floats:
    """Return the information about the coefficients and the group's log SD if θ were known."""
    mass, deviates, squares = compute_deviate_moments(posterior, nodes)
    by_mean = np.pad(batch.design, [(0, 0), (0, 1)]) / posterior.prior_sds[:, np.newaxis]
    by_log_sd = np.ones_like(by_mean)
    by_log_sd[:, :-1] = 0 if batch.spread_design is None else batch.spread_design
    cross = 2 * (by_mean.T * deviates) @ by_log_sd
    block = (by_mean.T * mass) @ by_mean + 2 * (by_log_sd.T * squares) @ by_log_sd
    return np.asarray(block + cross + cross.T)


def _select_curves(
    batch: ResponseBatch, posterior: BatchPosterior, state: EStepResult
) -> tuple[Floats, Floats]:
    """Return the probabilities and derivatives in the group of `batch`, over its window."""
    selection = np.s_[batch.group, ..., posterior.window]
    return state.curves.probabilities[selection], state.curves.derivatives[selection]


def _compute_person_scores(
    batch: ResponseBatch, posterior: BatchPosterior, state: EStepResult
) -> NDArray[np.float32]:
    """Return each person's gradient, (people, items × parameters + coefficients + 1)."""
    _, item_count, parameter_count = state.parameters.item_shape
    person_count, column_count = len(batch.design), batch.category_column_count
    probabilities, derivatives = _select_curves(batch, posterior, state)
    population = compute_population_scores(batch, posterior, state.nodes)
    scores = np.empty((person_count, parameter_count * item_count + len(population)), np.float32)
    scores[:, -len(population) :] = population.T
    for index, derivative in enumerate(derivatives.swapaxes(0, 1)):
        observed = posterior.weights.T @ derivative.reshape(column_count, -1).copy().T
        observed *= posterior.indicators[:, :column_count]
        expected = posterior.weights.T @ sum_categories(derivative * probabilities, axis=1).T
        if batch.has_blanks:
            expected *= ~batch.blanks
        score = sum_categories(observed.reshape(person_count, item_count, -1), axis=2)
        score -= expected
        columns = slice(index, -len(population), parameter_count)
        scores[:, columns] = score.clip(max=MAX_SCORE, out=score)
    return scores


def _sum_score_products(
    batch: ResponseBatch, posterior: BatchPosterior, state: EStepResult
) -> Floats:
    """Sum the posterior mean of score × score over the people: items first, then the population.

    At one node an item's scores are its residuals times constants. So the products are taken of
    the residuals, which for the 3PL is a ninth of the work.
    """
    _, item_count, parameter_count = state.parameters.item_shape
    column_count, population_size = batch.category_column_count, batch.design.shape[1] + 1
    probabilities, derivatives = _select_curves(batch, posterior, state)
    size = parameter_count * item_count
    items, cross = np.zeros((size, size)), np.zeros((size, population_size))
    population = np.zeros((population_size, population_size))
    # Single precision halves the time, and changes no standard error in its first five digits.
    indicators = batch.indicators[:, :column_count].astype(np.float32)
    is_answered = np.repeat(~batch.blanks, probabilities.shape[1], axis=1)
    for node, weights in enumerate(posterior.weights):
        rows = np.flatnonzero(weights > MIN_WEIGHT)
        if not rows.size:
            continue
        root_weights = np.sqrt(weights[rows], dtype=np.float32)[:, np.newaxis]
        residuals = indicators.take(rows, axis=0)
        residuals -= probabilities[..., node].astype(np.float32).ravel()
        residuals *= root_weights
        if batch.has_blanks:
            residuals *= is_answered[rows]
        theta = state.nodes[posterior.window][[node]]
        node_scores = compute_node_scores(batch, posterior, theta, rows)
        population_scores = root_weights * node_scores.astype(np.float32)
        constants = derivatives[..., node].clip(max=MAX_SCORE).astype(np.float32)
        items += _to_scores(constants, _to_scores(constants, residuals.T @ residuals).T)
        cross += _to_scores(constants, residuals.T @ population_scores)
        population += population_scores.T @ population_scores
    return np.block([[items, cross], [cross.T, population]])


def _to_scores(
    derivatives: NDArray[np.float32], residuals: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Convert the rows of `residuals`, (items × (K − 1), n), to scores, (items × parameters, n).

    `derivatives` is (items, parameters, K − 1).
    """
    item_count, _, width = derivatives.shape
    by_item = np.ascontiguousarray(residuals).reshape(item_count, width, -1)
    scores = derivatives * by_item if width == 1 else derivatives @ by_item
    return scores.reshape(-1, residuals.shape[1])
