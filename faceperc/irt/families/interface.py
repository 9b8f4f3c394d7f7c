"""The interface between an item family and the code that fits, scores and reports it.

An array `items` is (..., parameters), in the order of `ItemFamily.parameters`. θ enters a family
only through the linear predictors aθ + d_k, where a is the slope and d_k are the intercepts. The
engine relies on that to rescale θ, to choose nodes and to compute the information about θ.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Self

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.base.errors import InputError
from faceperc.irt.families.curves import ItemCurves, sum_scores

SLOPE = 0
"""The index of the slope among the parameters of every family."""
# Without priors a slope can diverge. At this value the curve is already a step function.
MAX_SLOPE = 20.0
# Stands in for a slope of exactly 0, so that b = −d / a is finite.
MIN_SLOPE_DIVISOR = 1e-12
# Near the cube root of the machine precision, which is best for central differences.
FINITE_DIFFERENCE_STEP = 1e-5
# A step covers at most this proportion of the distance to a limit that has no density.
MAX_BOUNDARY_FRACTION = 0.75


class ParameterRole(Enum):
    """What an item parameter means to the engine."""

    SLOPE = auto()
    INTERCEPT = auto()
    GUESSING = auto()
    """A lower asymptote, which a DIF analysis may free."""
    SHAPE = auto()
    """Any other parameter. It does not depend on the scale of θ, and all groups share it."""


@dataclass(frozen=True)
class NormalPrior:
    """A normal prior on a parameter, or on its logit. Reports call that quantity `label`."""

    label: str
    mean: float
    sd: float
    is_on_logit: bool = False


@dataclass(frozen=True, kw_only=True)
class ItemParameter:
    """One parameter of an item.

    Attributes
    ----------
    reported_name : str
        The column of the value that is reported for it: "b" for the intercept.
    role : ParameterRole
    prior : NormalPrior
        Weak, to keep the estimates of very easy items and small samples finite.
    max_step : float
        The largest change in one iteration, beyond which the quadratic approximation fails.
    lower_bound, upper_bound : float
    is_estimated : bool
        False fixes the parameter at 0, so that nested families share one layout.
    """

    reported_name: str
    role: ParameterRole
    prior: NormalPrior
    max_step: float
    lower_bound: float = -np.inf
    upper_bound: float = np.inf
    is_estimated: bool = True


SLOPE_PARAMETER = ItemParameter(
    reported_name="a",
    role=ParameterRole.SLOPE,
    prior=NormalPrior("a", 1.5, 1.5),
    max_step=1.0,
    lower_bound=-MAX_SLOPE,
    upper_bound=MAX_SLOPE,
)
INTERCEPT_PARAMETER = ItemParameter(
    reported_name="b",
    role=ParameterRole.INTERCEPT,
    prior=NormalPrior("intercept", 0.0, 5.0),
    max_step=2.5,
)


@dataclass(frozen=True, kw_only=True)
class ItemFamily(ABC):
    """A parametric model of the response to one item, given θ.

    A subclass implements the four abstract members. The other methods have general defaults, which
    a family may override for speed or for another parameterization.

    Attributes
    ----------
    name : str
        The key in `ITEM_FAMILIES`, and the value of the `model` option: "3pl".
    label : str
        The abbreviation in tables and sentences: "3PL".
    description : str
        The full name in reports: "three-parameter logistic".
    recommended_sample_size : int
        The number of people under which the estimates are usually imprecise.
    category_count : int
        K. The responses to every item are among the codes 0 to K − 1.
    is_ordinal : bool
        Whether the responses are ratings. Items may then have fewer than K categories, and
        `match_responses` sets K.
    has_ordered_intercepts : bool
        Whether an item's intercepts must fall from each category to the next.
    has_guessing : bool
        Whether a lower asymptote is estimated.
    has_common_slope : bool
        Whether all items share one slope.
    is_selection_candidate : bool
        Whether `model="auto"` considers the family. Each candidate nests the one registered
        before it.
    """

    name: str
    label: str
    description: str
    recommended_sample_size: int
    category_count: int = 2
    is_ordinal: bool = False
    has_ordered_intercepts: bool = False
    has_guessing: bool = False
    has_common_slope: bool = False
    is_selection_candidate: bool = False

    @property
    @abstractmethod
    def parameters(self) -> tuple[ItemParameter, ...]:
        """The parameters of one item, with their priors and bounds. The slope is the first."""

    @abstractmethod
    def compute_log_probabilities(self, items: Floats, theta: Floats) -> Floats:
        """Return each category's log-probability, (..., K, nodes), finite at every `theta`."""

    @abstractmethod
    def compute_derivatives(self, items: Floats, theta: Floats) -> Floats:
        """Return the gradient of log(P_k / P_0) at `theta`, as (..., parameters, K − 1, nodes)."""

    @abstractmethod
    def compute_initial_items(self, proportions: Floats, correlations: Floats) -> Floats:
        """Return start values, (items, parameters).

        Parameters
        ----------
        proportions : ndarray, (items, K − 1)
            The smoothed proportion of responses in each category after the first, or 0 for a
            category that the item lacks.
        correlations : ndarray, (items,)
            The correlation of each item with the rest of the test.
        """

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """The reported parameters that the family estimates, as table columns: "a", "b", "c"."""
        return tuple(
            parameter.reported_name for parameter in self.parameters if parameter.is_estimated
        )

    @property
    def normal_priors(self) -> tuple[NormalPrior, ...]:
        """The priors on the estimated parameters."""
        return tuple(parameter.prior for parameter in self.parameters if parameter.is_estimated)

    @property
    def is_binary(self) -> bool:
        """Whether a response is either incorrect (0) or correct (1)."""
        return self.category_count == 2

    # The engine reads these masks in every iteration. Each is (parameters,).
    @cached_property
    def is_estimated(self) -> Mask:
        """Which parameters are estimated."""
        return np.array([parameter.is_estimated for parameter in self.parameters])

    @cached_property
    def is_item_specific(self) -> Mask:
        """Which parameters are estimated for each item separately."""
        return self.is_estimated & ~(self.select_role(ParameterRole.SLOPE) & self.has_common_slope)

    @cached_property
    def is_intercept(self) -> Mask:
        """Which parameters are intercepts."""
        return self.select_role(ParameterRole.INTERCEPT)

    @cached_property
    def is_linear(self) -> Mask:
        """Which parameters belong to the linear predictors: the slope and the intercepts."""
        return self.select_role(ParameterRole.SLOPE) | self.is_intercept

    @cached_property
    def has_logit_prior(self) -> Mask:
        """Which parameters are estimated with a prior on the logit, which excludes 0."""
        return self.is_estimated & [parameter.prior.is_on_logit for parameter in self.parameters]

    def select_role(self, role: ParameterRole) -> Mask:
        """Return which parameters have `role`."""
        return np.array([parameter.role is role for parameter in self.parameters])

    def with_category_count(self, category_count: int) -> Self:
        """Return the family for items of up to `category_count` categories, if K can vary."""
        return self

    def match_responses(self, responses: Responses) -> Self:
        """Return the family with as many categories as `responses` have, if K can vary."""
        return self.with_category_count(int(responses.max(initial=0)) + 1)

    def find_estimated(self, category_counts: Ints) -> Mask:
        """Return which parameters, (items, parameters), items with `category_counts` have."""
        return np.tile(self.is_estimated, (len(category_counts), 1))

    def compute_step_divisors(self, items: Floats, steps: Floats) -> Floats:
        """Return by how much, (...), to divide each item's `steps` to keep its curves valid."""
        return np.ones(items.shape[:-1])

    def compute_probabilities(self, items: Floats, theta: Floats) -> Floats:
        """Return the probability of each category after the first, (..., K − 1, nodes)."""
        return np.exp(self.compute_log_probabilities(items, theta)[..., 1:, :])

    def compute_expected_scores(self, items: Floats, theta: Floats) -> Floats:
        """Return the mean response at each of `theta`, (..., nodes)."""
        return np.arange(1.0, self.category_count) @ self.compute_probabilities(items, theta)

    def compute_curves(self, items: Floats, theta: Floats) -> ItemCurves:
        """Return the probabilities and the derivatives of `items` at `theta`."""
        log_probabilities = self.compute_log_probabilities(items, theta)
        probabilities = np.exp(log_probabilities)
        return ItemCurves(
            log_odds=log_probabilities[..., 1:, :] - log_probabilities[..., :1, :],
            probabilities=probabilities[..., 1:, :],
            baseline=probabilities[..., 0, :],
            log_baseline=log_probabilities[..., 0, :],
            derivatives=self.compute_derivatives(items, theta),
        )

    def compute_curvature(
        self, items: Floats, theta: Floats, curves: ItemCurves, residuals: Floats
    ) -> Floats:
        """Return Σ residual × ∂²η, (..., parameters, parameters), by central differences.

        It is the expected less the observed information. `curves` are those of `items` at `theta`,
        and `residuals`, (..., K − 1, nodes), are the observed less the expected counts.
        """
        columns = [
            sum_scores(self.compute_derivatives(items + step, theta), residuals)
            - sum_scores(self.compute_derivatives(items - step, theta), residuals)
            for step in FINITE_DIFFERENCE_STEP * np.diag(self.is_estimated)
        ]
        curvature = np.stack(columns, axis=-1) / (2 * FINITE_DIFFERENCE_STEP)
        return np.asarray((curvature + curvature.mT) / 2)

    def compute_theta_derivatives(self, items: Floats, curves: ItemCurves) -> Floats:
        """Return ∂η_k / ∂θ, (..., K − 1, nodes), from the `curves` of `items`."""
        by_intercepts: Floats = curves.derivatives[..., self.is_intercept, :, :].sum(axis=-3)
        return items[..., SLOPE, np.newaxis, np.newaxis] * by_intercepts

    def compute_theta_information(self, items: Floats, curves: ItemCurves) -> Floats:
        """Return Fisher's information about θ, (..., nodes), from the `curves` of `items`."""
        return curves.compute_variance(self.compute_theta_derivatives(items, curves))

    def to_reported(self, items: Floats) -> Floats:
        """Return `items` with each intercept d replaced by its difficulty b = −d / a."""
        return np.where(self.is_intercept, compute_difficulty(items[..., [SLOPE]], items), items)

    def from_reported(self, reported: Floats) -> Floats:
        """Return the `items` from which `to_reported` gives `reported`."""
        return np.where(self.is_intercept, -reported[..., [SLOPE]] * reported, reported)

    def compute_reported_jacobian(self, items: Floats) -> Floats:
        """Return the derivatives of `to_reported`, (..., reported parameters, parameters)."""
        slope = _replace_zero(items[..., [SLOPE]])
        diagonal = np.where(self.is_intercept, -1 / slope, 1)
        jacobian = np.where(np.eye(len(self.parameters)), diagonal[..., np.newaxis], 0)
        jacobian[..., self.is_intercept, SLOPE] = items[..., self.is_intercept] / slope**2
        return jacobian

    def validate_responses(self, responses: Responses) -> None:
        """Raise InputError unless each of `responses` is a category of the family or blank."""
        validate_response_codes(responses, self.category_count, f"the {self.label}")

    def require_binary(self, method: str) -> None:
        """Raise InputError unless the family is binary. `method` names what requires that."""
        if not self.is_binary:
            raise InputError(
                f"{method} requires binary items, but the {self.label} has "
                f"{self.category_count} categories.",
                code="model-type",
            )


def validate_response_codes(responses: Responses, category_count: int, consumer: str) -> None:
    """Raise InputError unless `responses` are blank or from 0 to `category_count` − 1.

    `consumer` names the model or statistic in the message.
    """
    for code in (responses.min(initial=0), responses.max(initial=0)):
        if not BLANK <= code < category_count:
            raise InputError(
                f"responses must be from 0 to {category_count - 1}, or {BLANK} for a blank, for "
                f"{consumer}, got {code}.",
                code="invalid-value",
            )


def compute_difficulty(slope: Floats, intercept: Floats) -> Floats:
    """Return b = −d / a, for `slope` a and `intercept` d."""
    return -intercept / _replace_zero(slope)


def _replace_zero(slope: Floats) -> Floats:
    return np.where(slope == 0, MIN_SLOPE_DIVISOR, slope)
