"""Item curves at the quadrature nodes, in the form that the likelihood and its derivatives need.

Category 0 is the baseline. With η_k = log(P_k / P_0) for k = 1, …, K − 1, and x_k the indicator of
category k, a response adds Σ x_k η_k + log P_0 to the log-likelihood, and its score is
Σ (x_k − P_k) ∂η_k. For a binary item each sum has one term, and η is the log odds of a correct
response.
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats


@dataclass(frozen=True, eq=False)
class ItemCurves:
    """The curves of items with K categories. The leading axes are usually (groups, items).

    Attributes
    ----------
    log_odds : ndarray, (..., K − 1, nodes)
        η_k.
    probabilities : ndarray, (..., K − 1, nodes)
        P_k of the categories after the baseline.
    baseline, log_baseline : ndarray, (..., nodes)
        P_0 and its log.
    derivatives : ndarray, (..., parameters, K − 1, nodes)
        The derivative of η_k by each item parameter.
    """

    log_odds: Floats
    probabilities: Floats
    baseline: Floats
    log_baseline: Floats
    derivatives: Floats

    @property
    def is_binary(self) -> bool:
        """Whether K is 2."""
        return bool(self.probabilities.shape[-2] == 1)

    def compute_variance(self, values: Floats) -> Floats:
        """Return the variance over the categories of `values`, (..., K − 1, nodes).

        The baseline has the value 0. The result is (..., nodes).
        """
        if self.is_binary:
            return values[..., 0, :] ** 2 * (self.probabilities[..., 0, :] * self.baseline)
        mean = np.sum(self.probabilities * values, axis=-2)
        squares = self.probabilities * (values - mean[..., np.newaxis, :]) ** 2
        return np.asarray(squares.sum(axis=-2) + self.baseline * mean**2)

    def compute_expected_information(self, response_counts: Floats) -> Floats:
        """Return Fisher's information, (..., parameters, parameters), if θ were observed.

        `response_counts`, (..., nodes), is the number of responses at each node.
        """
        if self.is_binary:
            weights = response_counts * (self.probabilities[..., 0, :] * self.baseline)
            weighted = self.derivatives * weights[..., np.newaxis, np.newaxis, :]
        else:
            probabilities = self.probabilities[..., np.newaxis, :, :]
            mean = np.sum(probabilities * self.derivatives, axis=-2, keepdims=True)
            weights = probabilities * response_counts[..., np.newaxis, np.newaxis, :]
            weighted = weights * (self.derivatives - mean)
        return np.asarray(_merge_last_axes(weighted) @ _merge_last_axes(self.derivatives).mT)


def sum_scores(derivatives: Floats, residuals: Floats) -> Floats:
    """Return Σ residual × ∂η over the categories and nodes, as (..., parameters).

    `derivatives` is (..., parameters, K − 1, nodes), and `residuals` is (..., K − 1, nodes).
    """
    sums: Floats = _merge_last_axes(derivatives) @ _merge_last_axes(residuals)[..., np.newaxis]
    return sums[..., 0]


def _merge_last_axes(array: Floats) -> Floats:
    return array.reshape(*array.shape[:-2], array.shape[-2] * array.shape[-1])
