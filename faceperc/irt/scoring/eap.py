"""Expected a posteriori scores (Bock & Mislevy, 1982), under a standard normal prior.

θ is the mean of a person's posterior and its SE is the posterior's SD. The nodes depend on the
model alone, so no score depends on another person's responses.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from faceperc.base.arrays import BLANK, Floats, Ints, Responses
from faceperc.base.threads import map_in_threads, split_rows
from faceperc.irt.estimation.quadrature import RANGE_IN_SDS
from faceperc.irt.model import ItemModel, split_into_chunks
from faceperc.irt.posterior import compute_posterior, encode_responses
from faceperc.irt.testlets import compute_testlet_posterior
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# The prior has no mass beyond this, to double precision.
MAX_THETA = 8.0
# Nodes closer than a posterior's SD give its mean and SD to six decimals.
MIN_STEP, MAX_STEP, STEP_IN_SDS = 0.02, 0.2, 0.9
# The largest change in any item's linear predictor between two nodes.
MAX_PREDICTOR_STEP = 1.5
# θ, its SE and the two ends of its interval.
_SUMMARY_ROW_COUNT = 4


@dataclass(frozen=True, eq=False)
class ThetaEstimates:
    """A summary of each person's posterior.

    Attributes
    ----------
    theta, se : ndarray, (people,)
        The mean and the SD.
    lower, upper : ndarray, (people,)
        The ends of the 95% equal-tailed interval.
    probability_below : ndarray, (people, cut-offs)
        The probability that θ is under each cut-off.
    """

    theta: Floats
    se: Floats
    lower: Floats
    upper: Floats
    probability_below: Floats

    @classmethod
    def from_summary(cls, summary: Floats) -> Self:
        """Build the estimates from the array that `summarize_posteriors` returns."""
        theta, se, lower, upper = summary[:_SUMMARY_ROW_COUNT]
        return cls(theta, se, lower, upper, summary[_SUMMARY_ROW_COUNT:].T)

    def with_errors(self, posteriors: ThetaEstimates, model: ItemModel) -> ThetaEstimates:
        """Return these values of θ with their errors under `posteriors`, of the error model.

        The interval is extended to include θ. Unless `model.reports_own_se`, the SE is the root
        mean square error of θ.
        """
        total_se = np.hypot(posteriors.se, posteriors.theta - self.theta)
        return ThetaEstimates(
            self.theta,
            self.se if model.reports_own_se else total_se,
            np.minimum(posteriors.lower, self.theta),
            np.maximum(posteriors.upper, self.theta),
            posteriors.probability_below,
        )


def score_responses(
    model: ItemModel, responses: Responses, cutoffs: Sequence[float] = ()
) -> ThetaEstimates:
    """Estimate θ from each response pattern.

    Parameters
    ----------
    model : ItemModel
    responses : ndarray, (people, items)
        Responses to `model.names`. A row of blanks gets NaN.
    cutoffs : sequence of float
        The values of θ for `probability_below`.

    Raises
    ------
    InputError
        If a response is not a category of `model.family`.
    """
    nodes = build_scoring_nodes(model)
    summary = np.empty((_SUMMARY_ROW_COUNT + len(cutoffs), len(responses)))

    def score_rows(thread_rows: slice) -> None:
        for rows, posteriors in iterate_posteriors(model, responses[thread_rows], nodes):
            summary[:, thread_rows][:, rows] = summarize_posteriors(posteriors, nodes, cutoffs)

    list(map_in_threads(score_rows, split_rows(len(responses))))
    summary[:, responses.max(axis=1, initial=BLANK) == BLANK] = np.nan
    estimates = ThetaEstimates.from_summary(summary)
    if model.error_model:
        return estimates.with_errors(score_responses(model.error_model, responses, cutoffs), model)
    return estimates


def build_scoring_nodes(model: ItemModel) -> Floats:
    """Return evenly spaced θ that resolve the narrowest posterior and steepest item of `model`."""
    step = compute_node_step(model, np.linspace(-4, 4, 41))
    limit = MAX_THETA
    if model.testlets:
        # The nodes also carry θ plus each testlet's effect.
        limit = max(limit, RANGE_IN_SDS * np.sqrt(1 + model.testlets.variances.max()))
    return np.linspace(-limit, limit, 2 * int(np.ceil(limit / step)) + 1)


def compute_node_step(model: ItemModel, theta: Floats) -> float:
    """Return a distance between nodes that suits `model`, whose information peaks among `theta`."""
    max_information = replace(model, testlets=None).compute_information(theta).sum(axis=1).max()
    max_slope = np.abs(model.discrimination).max(initial=1)
    step = min(MAX_STEP, STEP_IN_SDS / np.sqrt(1 + max_information), MAX_PREDICTOR_STEP / max_slope)
    return float(max(MIN_STEP, step))


def iterate_posteriors(
    model: ItemModel, responses: Responses, nodes: Floats
) -> Iterator[tuple[slice, Floats]]:
    """Yield slices of the rows of `responses`, each with its posteriors, (nodes, rows)."""
    model.family.validate_responses(responses)
    curves = model.compute_curves(nodes)
    for rows in split_into_chunks(len(responses), len(nodes)):
        indicators = encode_responses(responses[rows], model.family.category_count).astype(float)
        arguments = indicators, curves.log_odds, curves.log_baseline, nodes
        if model.testlets:
            yield rows, compute_testlet_posterior(*arguments, model.testlets)[0]
        else:
            yield rows, compute_posterior(*arguments)[0]


def summarize_posteriors(
    posteriors: Floats, nodes: Floats, cutoffs: Sequence[Floats | float] = ()
) -> Floats:
    """Return rows of θ, SE, lower, upper and one a cut-off, from `posteriors`, (nodes, people)."""
    mean, mean_square = np.stack([nodes, nodes**2]) @ posteriors
    distribution = _PosteriorDistribution(posteriors, nodes)
    return np.stack(
        [
            mean,
            np.sqrt(np.maximum(mean_square - mean**2, 0)),
            distribution.compute_quantile(SIGNIFICANCE_LEVEL / 2),
            distribution.compute_quantile(1 - SIGNIFICANCE_LEVEL / 2),
            *(distribution.compute_cdf(cutoff) for cutoff in cutoffs),
        ]
    )


def accumulate_rows(values: Floats) -> Floats:
    """Replace `values` by its cumulative sums over the rows. It is faster than `np.cumsum`."""
    for previous, row in pairwise(values):
        row += previous
    return values


class _PosteriorDistribution:
    """Posterior distribution functions, smooth between the nodes.

    The cumulative sum of the weights is the distribution function half a step above each node. It
    is interpolated on the probit scale, where a nearly normal posterior is nearly a straight line.
    """

    def __init__(self, posteriors: Floats, nodes: Floats) -> None:
        self.step = float(nodes[1] - nodes[0])
        self.origin = float(nodes[0]) + self.step / 2
        self.cumulative = accumulate_rows(posteriors.copy())

    def compute_quantile(self, probability: float) -> Floats:
        index = (self.cumulative < probability).sum(axis=0, dtype=np.int16).astype(np.int64) - 1
        index, lower, upper = self._compute_probits(index)
        fraction = np.clip((ndtri(probability) - lower) / np.maximum(upper - lower, 1e-9), -1, 2)
        quantile: Floats = self.origin + self.step * (index + fraction)
        return quantile

    def compute_cdf(self, theta: Floats | float) -> Floats:
        position = (theta - self.origin) / self.step
        index = np.full(self.cumulative.shape[1], np.floor(position)).astype(np.int64)
        index, lower, upper = self._compute_probits(index)
        return ndtr(lower + (position - index) * (upper - lower))

    def _compute_probits(self, index: Ints) -> tuple[Ints, Floats, Floats]:
        """Return `index` clipped to the grid, and the probit of the CDF there and at the next."""
        index = np.clip(index, 1, len(self.cumulative) - 3)
        sums = np.take_along_axis(self.cumulative, index + np.arange(-1, 3)[:, np.newaxis], axis=0)
        # The Euler–Maclaurin correction of the midpoint rule.
        corrected = (sums[:-2] + 22 * sums[1:-1] + sums[2:]) / 24
        lower, upper = ndtri(np.clip(corrected, 1e-15, 1 - 1e-15))
        return index, lower, upper
