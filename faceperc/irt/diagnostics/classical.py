"""Classical statistics: item means, item–rest correlations and alpha.

Responses are points from 0, so a correct answer is 1. A person's rest score on an item is their
mean on the other items that they answered, so blanks do not count as 0. Without blanks, the
correlations are those with the rest total.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import bdtr

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.irt.model import split_into_chunks

# A smaller variance is rounding error.
MIN_VARIANCE = 1e-12
# A total counts as compatible with guessing up to this quantile of the binomial distribution.
CHANCE_QUANTILE = 0.97
# Scores that agree to this many decimals are ties.
TIE_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class ClassicalStatistics:
    """The classical statistics of a test.

    Attributes
    ----------
    response_counts, mean_points, item_rest_correlations : ndarray, (items,)
        The mean points of a binary item are its proportion correct.
    alpha : float
        Cronbach's (1951) alpha, from pairwise covariances.
    """

    response_counts: Floats
    mean_points: Floats
    item_rest_correlations: Floats
    alpha: float


def compute_classical_statistics(responses: Responses) -> ClassicalStatistics:
    """Compute the statistics of `responses`, (people, items), which are points or `BLANK`."""
    item_count = responses.shape[1]
    pair_counts, pair_sums, pair_products = np.zeros((3, item_count, item_count))
    for rows in split_into_chunks(len(responses), item_count):
        # A chunk's sums are exact in single precision, which is twice as fast.
        points = np.maximum(responses[rows], 0).astype(np.float32)
        pair_products += points.T @ points
        if responses[rows].min() == BLANK:
            answered = (responses[rows] != BLANK).astype(np.float32)
            pair_counts += answered.T @ answered
            pair_sums += points.T @ answered
        else:
            pair_counts += len(points)
            pair_sums += points.sum(axis=0)[:, np.newaxis]
    with np.errstate(divide="ignore", invalid="ignore"):
        covariance = (pair_products - pair_sums * pair_sums.T / pair_counts) / (pair_counts - 1)
    return ClassicalStatistics(
        response_counts=pair_counts.diagonal(),
        mean_points=pair_sums.diagonal() / pair_counts.diagonal(),
        item_rest_correlations=_correlate_with_rest(responses, [responses.__getitem__])[0],
        alpha=_compute_alpha(covariance),
    )


def compute_rest_correlations(
    responses: Responses, chosen_options: Responses, options: list[int]
) -> Floats:
    """Correlate the choice of each option with the rest score.

    Parameters
    ----------
    responses : ndarray, (people, items)
        Points, which give the rest scores.
    chosen_options : ndarray, (people, items)
        The option that each person chose.
    options : list of int

    Returns
    -------
    ndarray, (options, items)
        NaN where either variable has no variance.
    """

    def select_indicators(option: int, rows: slice) -> Responses:
        return np.equal(chosen_options[rows], option).view(np.int8)

    return _correlate_with_rest(responses, [partial(select_indicators, code) for code in options])


def compute_kendall_tau(first: Floats, second: Floats) -> float:
    """Return Kendall's τ-b between the scores `first` and `second`."""
    # Importing scipy.stats takes longer than reading a fit from the cache.
    from scipy.stats import kendalltau

    return float(kendalltau(first.round(TIE_DECIMALS), second.round(TIE_DECIMALS)).statistic)


def compute_chance_totals(item_count: int, chance_rate: float) -> Ints:
    """Return the `CHANCE_QUANTILE` of the total from guessing, for 0 to `item_count` responses.

    `chance_rate` is the probability that one guess is correct.
    """
    counts = np.arange(item_count + 1)
    distributions = (bdtr(counts[: count + 1], count, chance_rate) for count in counts)
    return np.array([np.argmax(cdf >= CHANCE_QUANTILE) for cdf in distributions])


def _correlate_with_rest(
    responses: Responses, variables: Sequence[Callable[[slice], Responses]]
) -> Floats:
    """Correlate each of `variables` with the rest scores of `responses`, as (variables, items).

    A variable returns its values, (rows, items), for a slice of rows.
    """
    score_sums = np.zeros((3, responses.shape[1]))
    variable_sums = np.zeros((3, len(variables), responses.shape[1]))
    for rows, is_used, scores in _iterate_rest_scores(responses):
        squares = np.einsum("pi,pi->i", scores, scores)
        score_sums += [is_used.sum(axis=0), scores.sum(axis=0), squares]
        for index, select_values in enumerate(variables):
            values = (select_values(rows) * is_used).astype(float)
            products = [np.einsum("pi,pi->i", values, other) for other in (values, scores)]
            variable_sums[:, index] += [values.sum(axis=0), *products]
    with np.errstate(divide="ignore", invalid="ignore"):
        score_mean, score_square = score_sums[1:] / score_sums[0]
        mean, mean_square, mean_product = variable_sums / score_sums[0]
        variances = (mean_square - mean**2) * (score_square - score_mean**2)
        correlations: Floats = (mean_product - mean * score_mean) / np.sqrt(variances)
    correlations[~(variances > MIN_VARIANCE)] = np.nan
    return correlations


def _iterate_rest_scores(responses: Responses) -> Iterator[tuple[slice, Mask, Floats]]:
    """Yield slices of rows, the cells with a response and a rest score, and that score or 0."""
    for rows in split_into_chunks(len(responses), responses.shape[1]):
        points, is_answered = np.maximum(responses[rows], 0), responses[rows] != BLANK
        other_counts = is_answered.sum(axis=1, keepdims=True) - 1
        is_used = is_answered & (other_counts > 0)
        scores = points.sum(axis=1, keepdims=True, dtype=float) - points
        scores *= 1 / np.maximum(other_counts, 1)
        scores *= is_used
        yield rows, is_used, scores


def _compute_alpha(covariance: Floats) -> float:
    """Return k c / (v + (k − 1) c), for k items of mean variance v and mean finite covariance c."""
    k = len(covariance)
    is_finite, is_diagonal = np.isfinite(covariance), np.eye(k, dtype=bool)
    if not (is_finite & ~is_diagonal).any():
        return np.nan
    v, c = covariance[is_finite & is_diagonal].mean(), covariance[is_finite & ~is_diagonal].mean()
    denominator = v + (k - 1) * c
    return float(k * c / denominator) if denominator > MIN_VARIANCE else np.nan
