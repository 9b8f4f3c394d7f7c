"""Rao's score test of DIF along a continuous variable x (compare Glas, 1998).

The model without DIF is fitted once, with the mean of θ a cubic in x. The test asks whether an
item's slope and intercept would gain from a linear trend in x. The intercepts of a rated item share
one trend, so the test has 2 df however rare a category is:

    χ² = u′ V⁻¹ u

u is the gradient by the trends and V its variance, both net of the nuisance parameters: the item's
own parameters, the mean and SD of θ along x, and the trends of the items that are not anchors.

An item's directions are its parameters, followed by the trends of its slope and intercept.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Mask, Responses
from faceperc.base.progress import Progress, ignore_progress
from faceperc.dif.purification import PurificationResult, purify_anchors
from faceperc.dif.refits import PROGRESS_STEP
from faceperc.dif.significance import ItemTest, build_chi_square_test, compute_quadratic_form
from faceperc.irt.estimation.e_step import (
    BatchPosterior,
    EStepResult,
    compute_batch_posterior,
    compute_population_scores,
)
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.optimizer import run_first_e_step
from faceperc.irt.estimation.parameters import FIXED
from faceperc.irt.estimation.response_batches import ResponseBatch, ResponseBatches
from faceperc.irt.families.interface import SLOPE, ItemFamily

# A cubic follows a rise and fall of ability with age, which would otherwise look like DIF.
MAX_DEGREE = 3
# The log SD of θ, its mean, and a trend in its log SD.
_EXTRA_POPULATION_COUNT = 3
# Keeps the nuisance information invertible, as the mean of θ is confounded with the intercepts.
_RIDGE = 1e-9
# Stands in for the probability of a category that an item lacks, which is a divisor.
_MIN_PROBABILITY = 1e-200


@dataclass(frozen=True, eq=False)
class TrendEstimates:
    """The score test of each item, and one-step estimates of its trends.

    Attributes
    ----------
    test : ItemTest
    changes : ndarray, (items, trends)
        The change per SD of x along each row of `build_trend_basis`.
    covariance : ndarray, (items, trends, trends)
        Of `changes`.
    """

    test: ItemTest
    changes: Floats
    covariance: Floats


def build_polynomial_design(values: Floats) -> Floats:
    """Return uncorrelated, standardised powers of `values`, (people, degree), from the first."""
    degree = min(MAX_DEGREE, np.unique(values).size - 1)
    powers = np.vander((values - values.mean()) / values.std(), degree + 1, increasing=True)
    basis, factor = np.linalg.qr(powers)
    return np.asarray((basis * np.sign(np.diag(factor)))[:, 1:] * np.sqrt(values.size))


def build_trend_basis(family: ItemFamily) -> Floats:
    """Return the parameters that each trend changes, (2, parameters): the slope, the intercepts."""
    return np.array([family.is_linear & ~family.is_intercept, family.is_intercept], float)


def run_trend_tests(
    responses: Responses,
    design: Floats,
    fit: IrtFit,
    anchors: Mask,
    *,
    purify: bool = True,
    fdr: bool = False,
    progress: Progress = ignore_progress,
) -> PurificationResult[TrendEstimates]:
    """Test every item for a trend.

    Parameters
    ----------
    responses : ndarray, (people, items)
    design : ndarray, (people, degree)
        The result of `build_polynomial_design`.
    fit : IrtFit
        The latent regression on `design`.
    anchors : ndarray, (items,)
    purify, fdr : bool
        As in `compare_items`.
    progress : Progress
    """
    batches = ResponseBatches.from_responses(responses, fit.family, covariates=design)
    system = _ScoreSystem.from_fit(batches, fit, progress)

    def run_round(round_anchors: Mask) -> tuple[TrendEstimates, Mask, Floats]:
        progress(PROGRESS_STEP, 1)
        trends = system.estimate_trends(round_anchors)
        return trends, trends.test.find_significant(fdr), trends.test.statistic

    return purify_anchors(run_round, anchors, purify)


@dataclass(frozen=True, eq=False)
class _ScoreSystem:
    """The gradient and the information, over each item's directions and then the population's."""

    gradient: Floats
    information: Floats
    is_free: Mask
    """(items, directions): the directions that the model has."""
    parameter_count: int

    @classmethod
    def from_fit(cls, batches: ResponseBatches, fit: IrtFit, progress: Progress) -> Self:
        state = run_first_e_step(batches, fit.constraints, fit.parameters)
        _, item_count, parameter_count = fit.parameters.item_shape
        # (directions, parameters): the parameters that each direction changes.
        basis = np.vstack([np.eye(parameter_count), build_trend_basis(fit.family)])
        end = item_count * len(basis)
        size = end + batches.design.shape[1] + _EXTRA_POPULATION_COUNT
        gradient, information = np.zeros(size), np.zeros((size, size))
        blocks = np.zeros((item_count, len(basis), len(basis)))
        for batch_index, batch in enumerate(batches):
            progress(PROGRESS_STEP, batch_index / len(batches))
            posterior = compute_batch_posterior(batch, state.parameters, state.curves, state.nodes)
            residuals, directions, by_item_theta = _compute_conditional_scores(
                batch, posterior, state
            )
            population, by_theta = _compute_population_terms(batch, posterior, state)
            loadings, sd = _compute_theta_loadings(directions, by_item_theta)
            directions = directions.reshape(item_count, len(basis), -1)
            item_gradient = directions @ residuals.reshape(item_count, -1, 1)
            gradient += np.append(item_gradient, population.sum(axis=1))
            information[:end, :end] -= loadings @ loadings.T
            information[:end, end:] += loadings @ (by_theta * sd).T
            information[end:, end:] += by_theta * (1 - sd**2) @ by_theta.T
            blocks += directions @ directions.mT
        indices = np.arange(end).reshape(item_count, len(basis))
        # A trend takes its parameter's prior, as it would between two groups at ±1 SD.
        prior_information = state.log_prior.expected_information[0] @ basis.T
        blocks += prior_information[..., np.newaxis] * np.eye(len(basis))
        information[indices[..., np.newaxis], indices[:, np.newaxis]] = blocks
        information[end:, :end] = information[:end, end:].T
        gradient[indices[:, :parameter_count]] += state.log_prior.gradient[0]

        tie_indices = fit.constraints.find_active_ties(fit.parameters.vector)
        is_free = tie_indices[fit.parameters.item_indices[0]] != FIXED
        is_free &= fit.family.is_item_specific
        return cls(gradient, information, is_free @ basis.T > 0, parameter_count)

    def estimate_trends(self, anchors: Mask) -> TrendEstimates:
        has_trend = self.is_free[:, self.parameter_count :]
        item_count, trend_count = has_trend.shape
        statistic, changes = np.full(item_count, np.nan), np.zeros(has_trend.shape)
        covariance = np.zeros((item_count, trend_count, trend_count))
        for item, trends in enumerate(has_trend):
            is_unanchored = ~anchors | (np.arange(item_count) == item)
            if not is_unanchored.all():
                is_used = self.is_free & is_unanchored[:, np.newaxis]
                gradient, variance = self._compute_efficient_score(item, is_used)
                statistic[item] = compute_quadratic_form(gradient, variance)
            if np.isnan(statistic[item]):
                changes[item] = covariance[item] = np.nan
                continue
            covariance[item][np.ix_(trends, trends)] = np.linalg.inv(variance)
            changes[item, trends] = np.linalg.solve(variance, gradient)
        test = build_chi_square_test(statistic, has_trend.sum(axis=1))
        return TrendEstimates(test, changes, covariance)

    def _compute_efficient_score(self, item: int, is_used: Mask) -> tuple[Floats, Floats]:
        """Return the gradient by the trends of `item` and its variance, net of all else in use."""
        is_tested = np.zeros_like(is_used)
        is_tested[item, self.parameter_count :] = is_used[item, self.parameter_count :]
        tested = np.flatnonzero(is_tested)
        population = np.arange(is_used.size, self.gradient.size)
        nuisance = np.append(np.flatnonzero(is_used & ~is_tested), population)
        cross = self.information[np.ix_(nuisance, tested)]
        block = self.information[np.ix_(nuisance, nuisance)]
        weights = np.linalg.solve(block + _RIDGE * np.diag(1 + np.diag(block)), cross).T
        return (
            self.gradient[tested] - weights @ self.gradient[nuisance],
            self.information[np.ix_(tested, tested)] - weights @ cross,
        )


def _compute_conditional_scores(
    batch: ResponseBatch, posterior: BatchPosterior, state: EStepResult
) -> tuple[Floats, Floats, Floats]:
    """Return standardised residuals, the item's directions, and the direction of θ.

    The second is (items, directions, K − 1, people), and the others are (items, K − 1, people).
    Summed over K − 1, the score is residual × direction, and the expected information is
    direction × direction.
    """
    item_count = state.parameters.item_shape[1]
    indicators = np.ascontiguousarray(batch.indicators[:, : batch.category_column_count].T)
    indicators = indicators.reshape(item_count, -1, len(batch.design))
    probabilities, gradients = _predict_from_other_responses(indicators, posterior, state)
    roots = np.sqrt(np.maximum(probabilities, _MIN_PROBABILITY))[:, np.newaxis]
    inverse_roots, baseline_root = 1 / roots[:, :, 1:], roots[:, :, :1]
    loadings = roots[:, :, 1:] / (baseline_root * (1 + baseline_root))

    def whiten_categories(values: Floats) -> Floats:
        """Multiply by a square root of the inverse of the multinomial covariance."""
        return np.asarray(values * inverse_roots + values.sum(axis=2, keepdims=True) * loadings)

    residuals = whiten_categories((indicators - probabilities[:, 1:])[:, np.newaxis])[:, 0]
    directions = whiten_categories(gradients)
    if batch.has_blanks:
        directions *= ~batch.blanks.T[:, np.newaxis, np.newaxis]
    shift = directions[:, state.family.is_intercept].sum(axis=1)
    trends = np.stack([directions[:, SLOPE], shift], axis=1) * batch.design[:, 0]
    by_theta = shift * state.parameters.items[0, :, SLOPE, np.newaxis, np.newaxis]
    return residuals, np.concatenate([directions, trends], axis=1), by_theta


def _predict_from_other_responses(
    indicators: Mask, posterior: BatchPosterior, state: EStepResult
) -> tuple[Floats, Floats]:
    """Return each category's probability given the person's other responses, and its gradient.

    `indicators` is (items, K − 1, people). The probabilities are (items, K, people), and the
    gradients of those after the first (items, parameters, K − 1, people).
    """
    curves, (item_count, width, person_count) = state.curves, indicators.shape
    probabilities = np.concatenate([curves.baseline[0, :, np.newaxis], curves.probabilities[0]], 1)
    products = curves.derivatives[0] * curves.probabilities[0, :, np.newaxis]
    gradients = products - curves.probabilities[0, :, np.newaxis] * products.sum(2, keepdims=True)
    terms = np.concatenate([probabilities, gradients.reshape(item_count, -1, state.nodes.size)], 1)
    # Dividing a posterior by the probability of the observed response removes that response.
    divisors = np.maximum(probabilities, _MIN_PROBABILITY)
    sums = terms / divisors[:, :1] @ posterior.weights
    for index in range(width):
        category_sums = terms / divisors[:, [index + 1]] @ posterior.weights
        sums = np.where(indicators[:, [index]], category_sums, sums)
    sums /= sums[:, : width + 1].sum(axis=1, keepdims=True)
    return sums[:, : width + 1], sums[:, width + 1 :].reshape(item_count, -1, width, person_count)


def _compute_theta_loadings(directions: Floats, by_theta: Floats) -> tuple[Floats, Floats]:
    """Return each direction's loading on θ, (items × directions, people), and each posterior SD s.

    With a normal posterior, and λ² an item's information on θ, two residuals correlate −λλ′s², and
    one moves the posterior mean by λs². The observed cross-products of the scores would be far too
    noisy for an item with few incorrect responses.
    """
    sd = 1 / np.sqrt(1 + np.sum(by_theta**2, axis=(0, 1)))
    return np.einsum("idkp,ikp->idp", directions, by_theta * sd).reshape(-1, sd.size), sd


def _compute_population_terms(
    batch: ResponseBatch, posterior: BatchPosterior, state: EStepResult
) -> tuple[Floats, Floats]:
    """Return the population's scores and their derivatives by the posterior mean.

    Each is (coefficients + 3, people): θ's regression, its log SD, its mean, and a trend in its
    log SD.
    """
    scores = compute_population_scores(batch, posterior, state.nodes)
    mean, x = state.nodes @ posterior.weights - posterior.prior_means, batch.design[:, 0]
    derivatives = np.vstack([batch.design.T, 2 * mean, np.ones_like(mean), 2 * mean * x])
    return np.vstack([scores, mean, scores[-1] * x]), derivatives
