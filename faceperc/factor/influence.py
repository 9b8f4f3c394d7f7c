"""Each person's influence on each polychoric, from Muthén's (1984) estimating equations.

The covariance of the polychorics is the cross-product of these values over people. With 200 items
it would have 400 million entries, so it is never formed. A person's influence on a pair depends
only on their two responses, so a pair of items with K categories has (K + 1)² values.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.factor.contingency_tables import compute_cell_terms, difference_thresholds
from faceperc.factor.polychoric import Polychorics

type Float32s = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class InfluenceFunction:
    """The empirical influence function of the polychorics.

    Attributes
    ----------
    weights : (pairs,)
        1 / variance of each polychoric, and 0 for a pair that is not estimable.
    values : (pairs, K + 1, K + 1)
        The influence of each pair of responses, the blank one last, in standard errors.
    """

    weights: Floats
    values: Float32s

    def evaluate_responses(self, responses: Responses) -> Float32s:
        """Look up the influence of each row of `responses` on each pair, (pairs, people)."""
        code_count = self.values.shape[-1]
        # The modulus maps BLANK to the last index.
        categories = np.ascontiguousarray(responses.T, dtype=np.intp) % code_count
        item_count = len(categories)
        second_offsets = categories + code_count**2 * np.arange(item_count)[:, np.newaxis]
        influences = np.empty((len(self.values), len(responses)), dtype=np.float32)
        start = 0
        for item in range(item_count - 1):
            pairs = slice(start, start + item_count - 1 - item)
            first_offsets = code_count * categories[item] - code_count**2 * (item + 1)
            flat_indices = second_offsets[item + 1 :] + first_offsets
            self.values[pairs].take(flat_indices, out=influences[pairs], mode="clip")
            start = pairs.stop
        return influences


def compute_influence_function(polychorics: Polychorics) -> InfluenceFunction:
    """Compute the influence function of `polychorics`, allowing for the estimated thresholds."""
    thresholds, rho, counts = polychorics.thresholds, polychorics.correlations, polychorics.counts
    h, k = (thresholds.T.take(items, axis=1) for items in polychorics.pairs)
    probabilities, derivatives, _ = compute_cell_terms(thresholds, *polychorics.pairs, rho)
    scores, tables = derivatives / probabilities, counts[:BLANK, :BLANK]
    weighted_scores = tables * scores / probabilities

    values = np.zeros_like(counts)
    values[:BLANK, :BLANK] = scores
    values[:BLANK] -= _compute_threshold_term(h, k, rho, weighted_scores, counts)[:, np.newaxis]
    values[:, :BLANK] -= _compute_threshold_term(
        k, h, rho, weighted_scores.swapaxes(0, 1), counts.swapaxes(0, 1)
    )

    information = np.einsum("abp,abp->p", tables, scores**2)
    norms = np.sqrt(np.einsum("abp,abp->p", counts, values**2))
    is_defined = polychorics.is_estimable & (norms > 0)
    scale = np.divide(1, norms, out=np.zeros_like(norms), where=is_defined)
    # The influence of an empty cell can overflow single precision.
    values = np.where(counts > 0, values, 0) * scale
    return InfluenceFunction(
        (information * scale) ** 2, values.transpose(2, 0, 1).astype(np.float32, order="C")
    )


def _compute_threshold_term(
    h: Floats, k: Floats, rho: Floats, weighted_scores: Floats, counts: Floats
) -> Floats:
    """Compute the effect on a pair's score of each category of its first item, (K, pairs).

    A response changes that item's thresholds `h`, (K − 1, pairs), and so the cell probabilities.
    The normal density at `h` divides the first derivative and multiplies the second, so it cancels.
    """
    conditional_cdf = ndtr((k - rho * h[:, np.newaxis]) / np.sqrt(1 - rho**2))
    conditional_probabilities = difference_thresholds(conditional_cdf, axis=1)
    conditional_probabilities[:, -1] += 1
    contrasts = weighted_scores[:-1] - weighted_scores[1:]
    derivatives = np.sum(contrasts * conditional_probabilities, axis=1)
    # (K, K − 1): whether each category is under each threshold.
    is_under = np.tri(len(h), len(h) + 1).T
    effects = is_under @ derivatives - np.sum(ndtr(h) * derivatives, axis=0)
    threshold_term: Floats = effects / counts[:BLANK].sum(axis=(0, 1))
    return threshold_term
