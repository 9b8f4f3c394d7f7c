"""Ratings: the graded response (Samejima, 1969) and generalized partial credit (Muraki, 1992).

An item with the categories 0 to K − 1 has the linear predictors z_k = aθ + d_k = a (θ − b_k), for
k = 1, …, K − 1. There is no 1.7 constant.

    graded response:  P(x ≥ k | θ) = 1 / (1 + exp(−z_k))
    partial credit:   log(P_k / P_k−1) = z_k

All items of a fit share the layout of the one with most categories. An item with fewer has its
last intercepts fixed so low that those categories have no probability.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, override

import numpy as np
from scipy.special import expit, log_expit, log_softmax, ndtri

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.irt.families.curves import ItemCurves
from faceperc.irt.families.interface import (
    INTERCEPT_PARAMETER,
    MAX_BOUNDARY_FRACTION,
    SLOPE,
    SLOPE_PARAMETER,
    ItemFamily,
    ItemParameter,
    NormalPrior,
)
from faceperc.irt.families.logistic import LOGISTIC_SCALE, MAX_INITIAL_LOADING
from faceperc.irt.rating_scale import MAX_CATEGORIES

# The kth intercept of an item that lacks category k is k times this, beyond the reach of any aθ.
ABSENT_INTERCEPT = -1e5
# The top thresholds of a steep item have intercepts under −10, so the prior is a wide one.
THRESHOLD_PRIOR = NormalPrior("intercept", 0.0, 10.0)
# Keeps the probability of a category positive if rounding makes its two thresholds equal.
MIN_THRESHOLD_GAP = 1e-10


@dataclass(frozen=True, kw_only=True)
class OrdinalFamily(ItemFamily):
    """Items with a slope, and an intercept for each category after the first."""

    is_ordinal: bool = True
    category_count: int = MAX_CATEGORIES

    @cached_property
    @override
    def parameters(self) -> tuple[ItemParameter, ...]:
        intercepts = (
            replace(INTERCEPT_PARAMETER, reported_name=f"b{category}", prior=THRESHOLD_PRIOR)
            for category in range(1, self.category_count)
        )
        return SLOPE_PARAMETER, *intercepts

    @override
    def with_category_count(self, category_count: int) -> Self:
        return replace(self, category_count=min(max(category_count, 2), MAX_CATEGORIES))

    @override
    def find_estimated(self, category_counts: Ints) -> Mask:
        return np.arange(self.category_count) < category_counts[:, np.newaxis]

    @override
    def to_reported(self, items: Floats) -> Floats:
        """Return the slopes and thresholds of `items`, with NaN for a threshold that one lacks."""
        return np.where(_is_absent(items), np.nan, super().to_reported(items))

    @override
    def from_reported(self, reported: Floats) -> Floats:
        return _fill_absent(super().from_reported(reported), np.isnan(reported))

    @override
    def compute_reported_jacobian(self, items: Floats) -> Floats:
        return super().compute_reported_jacobian(items) * ~_is_absent(items)[..., np.newaxis]


@dataclass(frozen=True, kw_only=True)
class GradedFamily(OrdinalFamily):
    """Cumulative logits, whose intercepts fall from one category to the next.

    With σ the logistic function, P_k = σ(z_k) σ(−z_k+1) (1 − exp(d_k+1 − d_k)). That product keeps
    its precision where the difference of two cumulative probabilities would not.
    """

    has_ordered_intercepts: bool = True

    @override
    def compute_log_probabilities(self, items: Floats, theta: Floats) -> Floats:
        logits = _compute_logits(items, theta)
        log_upper_tails = log_expit(logits)
        log_probabilities = np.zeros((*items.shape, theta.size))
        log_probabilities[..., 1:, :] = log_upper_tails
        log_probabilities[..., :-1, :] += log_upper_tails - logits
        log_probabilities[..., 1:-1, :] += np.log(-np.expm1(-_compute_gaps(items)))[..., np.newaxis]
        return log_probabilities

    @override
    def compute_derivatives(self, items: Floats, theta: Floats) -> Floats:
        upper_tails = expit(_compute_logits(items, theta))
        gap_terms = _compute_gap_terms(items)[..., np.newaxis]
        # d_k is the lower threshold of category k, and the upper threshold of category k − 1.
        steps = np.arange(self.category_count - 1)
        derivatives = np.zeros((*items.shape, steps.size, theta.size))
        derivatives[..., steps + 1, steps, :] = 1 - upper_tails
        derivatives[..., steps[1:], steps[:-1], :] += gap_terms
        derivatives[..., steps[1:] + 1, steps[:-1], :] = -upper_tails[..., 1:, :] - gap_terms
        derivatives[..., 1, :, :] += upper_tails[..., :1, :]
        derivatives[..., SLOPE, :, :] = theta * derivatives.sum(axis=-3)
        return derivatives

    @override
    def compute_curvature(
        self, items: Floats, theta: Floats, curves: ItemCurves, residuals: Floats
    ) -> Floats:
        upper_tails = expit(_compute_logits(items, theta))
        # The residuals of all the categories sum to 0, which gives that of the baseline.
        below = np.concatenate([-residuals.sum(-2, keepdims=True), residuals[..., :-1, :]], -2)
        weights = -upper_tails * (1 - upper_tails) * (residuals + below)
        gap_terms = _compute_gap_terms(items)
        by_gap = -gap_terms * (1 + gap_terms) * residuals[..., :-1, :].sum(axis=-1)
        intercepts = np.arange(1, self.category_count)
        curvature = np.zeros((*items.shape, items.shape[-1]))
        curvature[..., SLOPE, SLOPE] = weights.sum(axis=-2) @ theta**2
        curvature[..., SLOPE, 1:] = curvature[..., 1:, SLOPE] = weights @ theta
        curvature[..., intercepts, intercepts] = weights.sum(axis=-1)
        differences = np.diff(np.eye(self.category_count)[1:], axis=0)
        curvature += differences.T @ (by_gap[..., np.newaxis] * differences)
        return curvature

    @override
    def compute_initial_items(self, proportions: Floats, correlations: Floats) -> Floats:
        """Convert cumulative proportions and polyserial correlations to parameters."""
        thresholds, loadings = _compute_normal_ogive(proportions, correlations)
        scale = LOGISTIC_SCALE / np.sqrt(1 - loadings**2)
        items = scale[:, np.newaxis] * np.column_stack([loadings, thresholds])
        return _fill_absent(items, ~np.isfinite(items))

    @override
    def compute_step_divisors(self, items: Floats, steps: Floats) -> Floats:
        """Return the divisors that keep the intercepts in order."""
        reductions = np.diff(steps[..., 1:]) / _compute_gaps(items)
        return np.asarray((reductions / MAX_BOUNDARY_FRACTION).max(axis=-1, initial=1))


@dataclass(frozen=True, kw_only=True)
class PartialCreditFamily(OrdinalFamily):
    """Logits of adjacent categories, whose thresholds may come in any order."""

    @override
    def compute_log_probabilities(self, items: Floats, theta: Floats) -> Floats:
        log_odds = np.cumulative_sum(_compute_logits(items, theta), axis=-2, include_initial=True)
        return np.asarray(log_softmax(log_odds, axis=-2))

    @override
    def compute_derivatives(self, items: Floats, theta: Floats) -> Floats:
        categories = np.arange(1, self.category_count)
        derivatives = np.empty((*items.shape, categories.size, theta.size))
        derivatives[..., SLOPE, :, :] = np.outer(categories, theta)
        derivatives[..., 1:, :, :] = np.less_equal.outer(categories, categories)[..., np.newaxis]
        return derivatives

    @override
    def compute_curvature(
        self, items: Floats, theta: Floats, curves: ItemCurves, residuals: Floats
    ) -> Floats:
        """Return 0, as the log odds are linear in the parameters."""
        return np.zeros((*items.shape, items.shape[-1]))

    @override
    def compute_initial_items(self, proportions: Floats, correlations: Floats) -> Floats:
        """Treat the rating as normal, with the variance that its loading leaves given θ."""
        _, loadings = _compute_normal_ogive(proportions, correlations)
        slopes = loadings / ((1 - loadings**2) * _compute_rating_sds(proportions))
        all_proportions = np.column_stack([1 - proportions.sum(axis=1), proportions])
        with np.errstate(divide="ignore", invalid="ignore"):
            intercepts = np.diff(np.log(all_proportions)) / (1 - loadings[:, np.newaxis] ** 2)
        items = np.column_stack([slopes, intercepts])
        return _fill_absent(items, ~np.isfinite(items))


def _compute_logits(items: Floats, theta: Floats) -> Floats:
    """Return z, (..., K − 1, nodes)."""
    return items[..., [SLOPE], np.newaxis] * theta + items[..., 1:, np.newaxis]


def _compute_gaps(items: Floats) -> Floats:
    """Return d_k − d_k+1, (..., K − 2)."""
    return np.maximum(-np.diff(items[..., 1:]), MIN_THRESHOLD_GAP)


def _compute_gap_terms(items: Floats) -> Floats:
    """Return the derivative of log(1 − exp(−gap)) at each gap of `items`."""
    gaps = _compute_gaps(items)
    return np.exp(-gaps) / -np.expm1(-gaps)


def _is_absent(items: Floats) -> Mask:
    return items <= ABSENT_INTERCEPT


def _fill_absent(items: Floats, is_absent: Mask) -> Floats:
    return np.where(is_absent, ABSENT_INTERCEPT * np.arange(items.shape[-1]), items)


def _compute_rating_sds(proportions: Floats) -> Floats:
    categories = np.arange(1, proportions.shape[1] + 1)
    return np.asarray(np.sqrt(proportions @ categories**2 - (proportions @ categories) ** 2))


def _compute_normal_ogive(proportions: Floats, correlations: Floats) -> tuple[Floats, Floats]:
    """Return the probits of P(x ≥ k), and the polyserial loadings (Olsson et al., 1982)."""
    thresholds = ndtri(np.cumsum(proportions[:, ::-1], axis=1)[:, ::-1])
    density_sums = np.exp(-(thresholds**2) / 2).sum(axis=1) / np.sqrt(2 * np.pi)
    loadings = correlations * _compute_rating_sds(proportions) / density_sums
    return thresholds, np.clip(loadings, -MAX_INITIAL_LOADING, MAX_INITIAL_LOADING)


GRM = GradedFamily(
    name="grm", label="GRM", description="graded response", recommended_sample_size=250
)
GPCM = PartialCreditFamily(
    name="gpcm", label="GPCM", description="generalized partial credit", recommended_sample_size=250
)
