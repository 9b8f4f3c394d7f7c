"""The one-, two- and three-parameter logistic families (Birnbaum, 1968).

    P(correct | θ) = c + (1 − c) / (1 + exp(−z)),   z = aθ + d = a (θ − b)

There is no 1.7 constant. The odds of a correct response are (c + exp z) / (1 − c). The 2PL fixes c
at 0, and the 1PL also has one a for all items. All three hold (a, d, c), so a fit of any of them
can start a fit of any other.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import override

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import Floats
from faceperc.irt.families.curves import ItemCurves
from faceperc.irt.families.interface import (
    INTERCEPT_PARAMETER,
    SLOPE,
    SLOPE_PARAMETER,
    ItemFamily,
    ItemParameter,
    NormalPrior,
    ParameterRole,
)

INTERCEPT, GUESSING = 1, 2
GUESSING_PARAMETER = ItemParameter(
    reported_name="c",
    role=ParameterRole.GUESSING,
    prior=NormalPrior("logit c", -1.1, 0.75, is_on_logit=True),
    max_step=0.15,
    lower_bound=0.0,
    upper_bound=0.95,
)

# Beyond this |z| a curve is flat to machine precision, and the square of exp z is still finite.
MAX_LOGIT = 100.0
# Converts the slope of a normal ogive to that of the nearest logistic curve.
LOGISTIC_SCALE = 1.702
# The chance rate of a five-option item.
INITIAL_GUESSING = 0.2
# A biserial correlation can exceed 1, where the conversion to a slope is undefined.
MAX_INITIAL_LOADING = 0.8
# At a common slope of 0 the gradient is 0 too, and the fit would not move.
MIN_INITIAL_COMMON_LOADING = 0.2


@dataclass(frozen=True, kw_only=True)
class LogisticFamily(ItemFamily):
    """Binary items with a logistic curve and an optional lower asymptote."""

    @cached_property
    @override
    def parameters(self) -> tuple[ItemParameter, ...]:
        guessing = replace(GUESSING_PARAMETER, is_estimated=self.has_guessing)
        return SLOPE_PARAMETER, INTERCEPT_PARAMETER, guessing

    @override
    def compute_log_probabilities(self, items: Floats, theta: Floats) -> Floats:
        curves = self.compute_curves(items, theta)
        log_correct = curves.log_baseline + curves.log_odds[..., 0, :]
        return np.stack([curves.log_baseline, log_correct], axis=-2)

    @override
    def compute_derivatives(self, items: Floats, theta: Floats) -> Floats:
        return self.compute_curves(items, theta).derivatives

    @override
    def compute_probabilities(self, items: Floats, theta: Floats) -> Floats:
        # Simulation passes a θ for each person, so this path avoids temporary arrays.
        odds = _convert_to_odds(_exponentiate_logits(_compute_logits(items, theta)), items)
        odds /= 1 + odds
        return odds[..., np.newaxis, :]

    @override
    def compute_curves(self, items: Floats, theta: Floats) -> ItemCurves:
        logits, guessing = _compute_logits(items, theta), items[..., GUESSING, np.newaxis]
        exp_logits = _exponentiate_logits(logits.copy())
        odds = _convert_to_odds(exp_logits.copy(), items)
        incorrect = 1 / (1 + odds)
        log_odds, log_incorrect = np.log(odds), np.log(incorrect)
        if (np.abs(logits) > MAX_LOGIT).any():
            # The logs continue linearly where exp z was clipped, unless c bounds the odds.
            excess = logits - np.clip(
                logits, np.where(guessing > 0, -np.inf, -MAX_LOGIT), MAX_LOGIT
            )
            log_odds += excess
            log_incorrect -= np.maximum(excess, 0)

        derivatives = np.empty((*items.shape, theta.size))
        reciprocal = 1 / (guessing + exp_logits)
        derivatives[..., INTERCEPT, :] = exp_logits * reciprocal
        derivatives[..., SLOPE, :] = derivatives[..., INTERCEPT, :] * theta
        derivatives[..., GUESSING, :] = reciprocal + 1 / (1 - guessing)
        return ItemCurves(
            log_odds=log_odds[..., np.newaxis, :],
            probabilities=(odds * incorrect)[..., np.newaxis, :],
            baseline=incorrect,
            log_baseline=log_incorrect,
            derivatives=derivatives[..., np.newaxis, :],
        )

    @override
    def compute_curvature(
        self, items: Floats, theta: Floats, curves: ItemCurves, residuals: Floats
    ) -> Floats:
        residuals, by_intercept = residuals[..., 0, :], curves.derivatives[..., INTERCEPT, 0, :]
        # ∂η / ∂c = 1 / (1 − c) + 1 / (c + exp z)
        first_term = 1 / (1 - items[..., GUESSING, np.newaxis])
        second_term = curves.derivatives[..., GUESSING, 0, :] - first_term
        basis = np.stack([theta, np.ones_like(theta)])
        linear = slice(GUESSING)
        curvature = np.empty((*items.shape, items.shape[-1]))
        weights = residuals * by_intercept * (1 - by_intercept)
        curvature[..., linear, linear] = weights[..., np.newaxis, :] * basis @ basis.T
        cross_terms = -(residuals * by_intercept * second_term) @ basis.T
        curvature[..., linear, GUESSING] = curvature[..., GUESSING, linear] = cross_terms
        curvature[..., GUESSING, GUESSING] = np.sum(
            residuals * (first_term**2 - second_term**2), axis=-1
        )
        return curvature

    @override
    def compute_initial_items(self, proportions: Floats, correlations: Floats) -> Floats:
        """Convert pass rates and biserial correlations to parameters, as in Lord (1980)."""
        pass_rate = proportions[:, 0]
        guessing = np.minimum(INITIAL_GUESSING, pass_rate / 2) * self.has_guessing
        threshold = ndtri((pass_rate - guessing) / (1 - guessing))
        density = (1 - guessing) * np.exp(-(threshold**2) / 2) / np.sqrt(2 * np.pi)
        loading = correlations * np.sqrt(pass_rate * (1 - pass_rate)) / density
        loading = np.clip(loading, -MAX_INITIAL_LOADING, MAX_INITIAL_LOADING)
        if self.has_common_slope:
            loading[:] = max(loading.mean(), MIN_INITIAL_COMMON_LOADING)
        scale = LOGISTIC_SCALE / np.sqrt(1 - loading**2)
        return np.column_stack([scale * loading, scale * threshold, guessing])


def _compute_logits(items: Floats, theta: Floats) -> Floats:
    logits = items[..., SLOPE, np.newaxis] * theta
    logits += items[..., INTERCEPT, np.newaxis]
    return logits


def _exponentiate_logits(logits: Floats) -> Floats:
    """Overwrite `logits` z with exp z, and return the array."""
    return np.exp(np.clip(logits, -MAX_LOGIT, MAX_LOGIT, out=logits), out=logits)


def _convert_to_odds(exp_logits: Floats, items: Floats) -> Floats:
    """Overwrite `exp_logits` with the odds of a correct response, and return the array."""
    guessing = items[..., GUESSING, np.newaxis]
    exp_logits += guessing
    exp_logits /= 1 - guessing
    return exp_logits


ONE_PL = LogisticFamily(
    name="1pl",
    label="1PL",
    description="one-parameter logistic",
    recommended_sample_size=100,
    has_common_slope=True,
    is_selection_candidate=True,
)
TWO_PL = LogisticFamily(
    name="2pl",
    label="2PL",
    description="two-parameter logistic",
    recommended_sample_size=250,
    is_selection_candidate=True,
)
THREE_PL = LogisticFamily(
    name="3pl",
    label="3PL",
    description="three-parameter logistic",
    recommended_sample_size=1000,
    has_guessing=True,
    is_selection_candidate=True,
)
