"""The E-step of Bock and Aitkin (1981): each person's posterior, and the expected counts.

It takes two matrix products a batch. By Fisher's identity the counts also give the exact gradient
of the marginal log-likelihood. The people of a batch have similar scores, so it uses only the
window of nodes that held their posteriors in the previous step.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.estimation.priors import LogPrior, compute_log_prior
from faceperc.irt.estimation.response_batches import ResponseBatch, ResponseBatches
from faceperc.irt.families.curves import ItemCurves, sum_scores
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.posterior import compute_posterior, select_item_columns
from faceperc.irt.testlets import TestletLikelihoods, Testlets, compute_testlet_posterior

# A window ends one node past those with this much posterior mass, summed over the batch.
MIN_NODE_MASS = 1e-8
# With more mass than this at an edge of the window, the batch is recomputed on all the nodes.
MAX_EDGE_MASS = 1e-6
ALL_NODES = slice(None)
_MOMENT_ORDERS = np.arange(3)[:, np.newaxis]


@dataclass(frozen=True, eq=False)
class BatchPosterior:
    """The posteriors of the people in one batch.

    Attributes
    ----------
    window : slice
        The nodes that `weights` covers.
    weights : ndarray, (nodes in the window, people)
        Each column sums to the person's weight, which is usually 1.
    indicators : ndarray, (people, columns)
        The indicators of the batch, as floats.
    prior_means, prior_sds : ndarray, (people,)
    log_likelihood : float
    testlets : TestletLikelihoods or None
    """

    window: slice
    weights: Floats
    indicators: Floats
    prior_means: Floats
    prior_sds: Floats
    log_likelihood: float
    testlets: TestletLikelihoods | None = None


@dataclass(frozen=True, eq=False)
class EStepResult:
    """The result of one E-step at `parameters`, for items with K categories.

    Attributes
    ----------
    family : ItemFamily
    parameters : ParameterVector
    nodes : ndarray, (nodes,)
    curves : ItemCurves
        With leading axes (groups, items).
    category_counts : ndarray, (groups, items, K − 1, nodes)
        The expected number of responses in each category after the first.
    response_counts : ndarray, (groups, items, nodes)
        The expected number of responses in all categories.
    residuals : ndarray, (groups, items, K − 1, nodes)
        `category_counts` less the counts that `curves` predict.
    log_likelihood : float
    log_prior : LogPrior
    gradient : ndarray
        Of `objective`, in the layout of `parameters.vector` and before any ties.
    windows : tuple of slice
        The nodes that hold each batch's posteriors.
    variance_information : ndarray, (testlets,)
        The sum of the people's squared scores for each testlet's variance.
    """

    family: ItemFamily
    parameters: ParameterVector
    nodes: Floats
    curves: ItemCurves
    category_counts: Floats
    response_counts: Floats
    residuals: Floats
    log_likelihood: float
    log_prior: LogPrior
    gradient: Floats
    windows: tuple[slice, ...]
    variance_information: Floats

    @property
    def objective(self) -> float:
        """What the fit maximises: the log-likelihood plus the log prior."""
        return self.log_likelihood + self.log_prior.value

    def iterate_posteriors(
        self, batches: ResponseBatches
    ) -> Iterator[tuple[ResponseBatch, BatchPosterior]]:
        """Yield each of `batches` with its posteriors, which are too large to store."""
        for batch, window in zip(batches, self.windows, strict=True):
            posterior = compute_batch_posterior(
                batch, self.parameters, self.curves, self.nodes, window
            )
            yield batch, posterior


def run_e_step(
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    parameters: ParameterVector,
    nodes: Floats,
    windows: Sequence[slice] = (),
) -> EStepResult:
    """Run one E-step at `parameters`. `windows` are those of a nearby one on the same `nodes`."""
    curves = constraints.family.compute_curves(parameters.items, nodes)
    category_counts = np.zeros(curves.probabilities.shape)
    response_counts = np.zeros(curves.baseline.shape)
    gradient = parameters.replace_vector(np.zeros_like(parameters.vector))
    log_likelihood, next_windows = 0.0, []
    variance_information = np.zeros_like(parameters.variances)
    for batch, window in zip(batches, windows or [ALL_NODES] * len(batches), strict=True):
        posterior = compute_batch_posterior(batch, parameters, curves, nodes, window)
        mass = posterior.weights.sum(axis=1)
        if _has_mass_at_edge(mass, window, nodes.size):
            posterior = compute_batch_posterior(batch, parameters, curves, nodes)
            mass = posterior.weights.sum(axis=1)
        # A testlet's η ranges beyond the window of θ.
        next_windows.append(
            ALL_NODES if posterior.testlets else _find_window(mass, posterior.window)
        )
        log_likelihood += posterior.log_likelihood
        by_category, by_item = _count_batch_responses(posterior, parameters.testlets, curves)
        if likelihoods := posterior.testlets:
            derivatives = likelihoods.kernel_derivatives
            scores = likelihoods.compute_eta_weights(posterior.weights, derivatives).sum(axis=1)
            gradient.variances[:] += scores.sum(axis=1)
            variance_information += np.vecdot(scores, scores)
        category_counts[batch.group, ..., posterior.window] += by_category
        response_counts[batch.group, :, posterior.window] += by_item
        population = compute_population_scores(batch, posterior, nodes).sum(axis=1)
        gradient.coefficients[:] += population[:-1]
        gradient.log_sd[batch.group] += population[-1]

    log_prior = compute_log_prior(parameters, constraints)
    gradient.coefficients[:] -= constraints.coefficient_precisions * parameters.coefficients
    residuals = category_counts - response_counts[:, :, np.newaxis] * curves.probabilities
    gradient.items[:] = sum_scores(curves.derivatives, residuals) + log_prior.gradient
    return EStepResult(
        family=constraints.family,
        parameters=parameters,
        nodes=nodes,
        curves=curves,
        category_counts=category_counts,
        response_counts=response_counts,
        residuals=residuals,
        log_likelihood=log_likelihood,
        log_prior=log_prior,
        gradient=gradient.vector,
        windows=tuple(next_windows),
        variance_information=variance_information,
    )


def compute_batch_posterior(
    batch: ResponseBatch,
    parameters: ParameterVector,
    curves: ItemCurves,
    nodes: Floats,
    window: slice = ALL_NODES,
) -> BatchPosterior:
    """Compute the posterior over `nodes[window]` of each person in `batch`."""
    selection = np.s_[batch.group, ..., window]
    indicators = batch.indicators.astype(float)
    log_sd = parameters.log_sd[batch.group]
    if batch.spread_design is not None:
        log_sd = log_sd + batch.spread_design @ parameters.coefficients
    means, precision = batch.design @ parameters.coefficients, np.exp(-2 * log_sd)
    log_odds, log_baseline = curves.log_odds[selection], curves.log_baseline[selection]
    arguments, likelihoods = (indicators, log_odds, log_baseline, nodes[window]), None
    if testlets := parameters.testlets:
        weights, log_normalizers, likelihoods = compute_testlet_posterior(
            *arguments, testlets, means, precision
        )
    else:
        weights, log_normalizers = compute_posterior(*arguments, means, precision)
    constant = np.log((nodes[1] - nodes[0]) / np.sqrt(2 * np.pi)) - log_sd
    log_likelihoods = log_normalizers - precision * means**2 / 2 + constant
    if batch.person_weights is not None:
        weights *= batch.person_weights
        log_likelihoods *= batch.person_weights
    sds, log_likelihood = np.full(means.shape, np.exp(log_sd)), float(log_likelihoods.sum())
    return BatchPosterior(window, weights, indicators, means, sds, log_likelihood, likelihoods)


def count_responses(
    indicators: Floats, weights: Floats, item_count: int, width: int
) -> tuple[Floats, Floats]:
    """Sum `weights`, (nodes, people), over each category and over all of an item's responses.

    An item has `width` = K − 1 columns of `indicators`. The sums are (items, K − 1, nodes) and
    (items, nodes).
    """
    sums, mass = (weights @ indicators).T, weights.sum(axis=1)
    by_category, blanks = sums[: item_count * width], sums[item_count * width :]
    by_item = mass - (blanks if blanks.size else np.zeros((item_count, 1)))
    return by_category.reshape(item_count, width, mass.size), by_item


def compute_deviate_moments(posterior: BatchPosterior, nodes: Floats) -> Floats:
    """Return the weighted sums of 1, z and z², (3, people), for z = (θ − prior mean) / prior SD."""
    moments: Floats = nodes[posterior.window] ** _MOMENT_ORDERS @ posterior.weights
    mass, deviates, squares = moments
    means, sds = posterior.prior_means, posterior.prior_sds
    squares -= means * deviates
    deviates -= means * mass
    squares -= means * deviates
    deviates /= sds
    squares /= sds * sds
    return moments


def compute_population_scores(
    batch: ResponseBatch, posterior: BatchPosterior, nodes: Floats
) -> Floats:
    """Return each person's gradient by the coefficients and by their group's log SD.

    The result is (coefficients + 1, people).
    """
    mass, deviates, squares = compute_deviate_moments(posterior, nodes)
    return _apply_chain_rule(batch, deviates / posterior.prior_sds, squares - mass).T


def compute_node_scores(
    batch: ResponseBatch, posterior: BatchPosterior, theta: Floats, rows: Ints | slice
) -> Floats:
    """Return the gradient of the people in `rows` if their θ were `theta`, (..., 1).

    The result is (..., people, coefficients + 1), in the order of `compute_population_scores`.
    """
    sds = posterior.prior_sds[rows]
    deviates = (theta - posterior.prior_means[rows]) / sds
    return _apply_chain_rule(batch, deviates / sds, deviates**2 - 1, rows)


def _apply_chain_rule(
    batch: ResponseBatch, by_mean: Floats, by_log_sd: Floats, rows: Ints | slice = slice(None)
) -> Floats:
    """Convert gradients by the prior's mean and log SD, (..., people), to the parameters'."""
    by_coefficients = batch.design[rows] * by_mean[..., np.newaxis]
    if batch.spread_design is not None:
        by_coefficients += batch.spread_design[rows] * by_log_sd[..., np.newaxis]
    return np.concatenate([by_coefficients, by_log_sd[..., np.newaxis]], axis=-1)


def _count_batch_responses(
    posterior: BatchPosterior, testlets: Testlets | None, curves: ItemCurves
) -> tuple[Floats, Floats]:
    """Return `count_responses` by the posterior of θ, or for a testlet's items by that of its η."""
    _, item_count, width, _ = curves.probabilities.shape
    indicators = posterior.indicators
    by_category, by_item = count_responses(indicators, posterior.weights, item_count, width)
    if testlets and posterior.testlets:
        for code, weights in enumerate(posterior.testlets.compute_eta_weights(posterior.weights)):
            is_member = testlets.codes == code
            columns = select_item_columns(indicators, is_member, width)
            counts = count_responses(columns, weights, int(is_member.sum()), width)
            by_category[is_member], by_item[is_member] = counts
    return by_category, by_item


def _has_mass_at_edge(mass: Floats, window: slice, node_count: int) -> bool:
    """Return whether the `mass` at the nodes of `window` suggests that some lies outside it."""
    start, stop, _ = window.indices(node_count)
    return bool(max(mass[0] * (start > 0), mass[-1] * (stop < node_count)) > MAX_EDGE_MASS)


def _find_window(mass: Floats, window: slice) -> slice:
    """Return the window for the next step, from the `mass` at the nodes of `window`."""
    # The negated comparison retains a node whose mass is NaN.
    indices = np.flatnonzero(~(mass < MIN_NODE_MASS)) + (window.start or 0)
    return slice(max(int(indices[0]) - 1, 0), int(indices[-1]) + 2)
