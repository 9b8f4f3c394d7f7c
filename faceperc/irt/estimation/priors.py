"""The log prior: the family's normal priors, a step on the slope, and any on the coefficients.

The step lowers the density of a slope near or under 0, as flat and reversed items are rare.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from faceperc.base.arrays import Floats
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.families.interface import SLOPE

# The step's height in log density, its midpoint and its width. Without it, an easy item that one
# able person missed gets an a near 0, and so a b in the hundreds. Real evidence outweighs it.
STEP_HEIGHT, STEP_MIDPOINT, STEP_WIDTH = 5.0, 0.25, 0.2


@dataclass(frozen=True, eq=False)
class LogPrior:
    """The log prior less a constant, and its derivatives by the items, (groups, items, parameters).

    Attributes
    ----------
    value : float
    gradient : ndarray
    expected_information : ndarray
        The part of `observed_information` that is never negative.
    observed_information : ndarray
        Minus the second derivative.
    coefficient_precisions : ndarray, (coefficients,), or 0
    """

    value: float
    gradient: Floats
    expected_information: Floats
    observed_information: Floats
    coefficient_precisions: Floats | float


def compute_log_prior(parameters: ParameterVector, constraints: ParameterConstraints) -> LogPrior:
    """Return the log prior of `parameters`. That of the items is 0 for a fit without priors.

    The groups' copies of a parameter split one prior between them, tied or not. Freeing an item
    then leaves the objective function unchanged, so that a likelihood ratio is valid.
    """
    family, items = constraints.family, parameters.items
    weights = constraints.is_estimated * (constraints.priors / constraints.group_count)
    if family.has_common_slope:
        weights[:, SLOPE] /= items.shape[1]
    priors = [parameter.prior for parameter in family.parameters]
    sds = np.where(family.is_intercept, constraints.theta_sd, 1) * [prior.sd for prior in priors]
    precision = weights / sds**2

    # The transform to the scale of each prior, and its first two derivatives.
    transformed, first, second = items.copy(), np.ones_like(items), np.zeros_like(items)
    for index in np.flatnonzero(family.has_logit_prior & constraints.priors):
        # An anchor may have a value of 0, which has no logit. Its prior has no weight.
        values = np.where(constraints.is_estimated[:, index], items[..., index], 0.5)
        transformed[..., index] = logit(values)
        first[..., index] = 1 / (values * (1 - values))
        second[..., index] = (2 * values - 1) * first[..., index] ** 2
    deviations = transformed - [prior.mean for prior in priors]
    weighted_deviations, expected = precision * deviations, precision * first**2
    gradient, observed = -weighted_deviations * first, expected + weighted_deviations * second

    height = STEP_HEIGHT * weights[:, SLOPE]
    step = expit((STEP_MIDPOINT - items[..., SLOPE]) / STEP_WIDTH)
    step_gradient = height * step * (1 - step) / STEP_WIDTH
    step_curvature = step_gradient * (1 - 2 * step) / STEP_WIDTH
    gradient[..., SLOPE] += step_gradient
    observed[..., SLOPE] += step_curvature
    expected[..., SLOPE] += np.maximum(step_curvature, 0)
    value = -np.vdot(weighted_deviations, deviations) / 2 - np.sum(height * step)
    coefficient_precisions = constraints.coefficient_precisions
    value -= np.sum(coefficient_precisions * parameters.coefficients**2) / 2
    return LogPrior(float(value), gradient, expected, observed, coefficient_precisions)
