"""An item family for the tests: the two-parameter normal ogive, P(correct | θ) = Φ(aθ + d)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri

from faceperc.irt.families.interface import INTERCEPT_PARAMETER, SLOPE_PARAMETER, ItemFamily


@dataclass(frozen=True, kw_only=True)
class NormalOgiveFamily(ItemFamily):
    parameters = (SLOPE_PARAMETER, INTERCEPT_PARAMETER)

    def compute_log_probabilities(self, items, theta):
        z = items[..., :1] * theta + items[..., 1:]
        return np.stack([log_ndtr(-z), log_ndtr(z)], axis=-2)

    def compute_derivatives(self, items, theta):
        z = items[..., :1] * theta + items[..., 1:]
        by_intercept = np.exp(-(z**2) / 2 - log_ndtr(z) - log_ndtr(-z)) / np.sqrt(2 * np.pi)
        return np.stack([by_intercept * theta, by_intercept], axis=-2)[..., np.newaxis, :]

    def compute_initial_items(self, proportions, correlations):
        return np.column_stack([2 * correlations, ndtri(proportions)])


NORMAL_OGIVE = NormalOgiveFamily(
    name="2pno", label="2PNO", description="two-parameter normal ogive", recommended_sample_size=250
)
