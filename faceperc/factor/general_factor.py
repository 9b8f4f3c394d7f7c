"""A bifactor solution as an item response model, for comparison with the unidimensional one.

Loadings λ and a threshold τ become slopes 1.702 λ / √ψ and an intercept −1.702 τ / √ψ on the logit
scale, where ψ is the item's unique variance (Takane & de Leeuw, 1987). With several thresholds
to an item, that is the graded response model.
"""

import numpy as np
from scipy.special import expit

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.base.progress import Progress, ignore_progress
from faceperc.factor.efa import FactorSolution
from faceperc.irt.families.interface import validate_response_codes
from faceperc.irt.model import split_into_chunks

PROBIT_TO_LOGIT = 1.702
# A Heywood case would have an infinite slope.
MIN_UNIQUE_VARIANCE = 0.05
MAX_NEWTON_ITERATIONS = 100
# In SDs of a factor, and far under any score's standard error.
MODE_TOLERANCE = 1e-4


def compute_general_discriminations(solution: FactorSolution) -> Floats:
    """Compute the logit slope of each retained item of `solution` on the general factor."""
    slopes, _ = _to_logit_parameters(solution)
    return slopes[:, 0]


def compute_general_scores(
    solution: FactorSolution, responses: Responses, progress: Progress = ignore_progress
) -> tuple[Floats, Floats]:
    """Score each person on the general factor.

    Parameters
    ----------
    solution
        A bifactor solution.
    responses : (people, columns)
        All the columns that `solution` was fitted to, retained or not.
    progress
        The progress callback.

    Returns
    -------
    scores, standard_errors : (people,)
        The posterior mode, and its SE with the specific factors unknown.
    """
    slopes, intercepts = _to_logit_parameters(solution)
    responses = responses[:, solution.retained_items]
    validate_response_codes(responses, intercepts.shape[1] + 1, "this factor solution")
    prior_precision = np.asarray(np.linalg.inv(solution.factor_correlations))
    scores, standard_errors = np.empty((2, len(responses)))
    for rows in split_into_chunks(len(responses), len(slopes)):
        progress("Scoring the general factor", rows.start / len(responses))
        modes, precisions = _find_posterior_modes(
            responses[rows], slopes, intercepts, prior_precision
        )
        scores[rows] = modes[:, 0]
        standard_errors[rows] = np.sqrt(np.linalg.inv(precisions)[:, 0, 0])
    return scores, standard_errors


def _to_logit_parameters(solution: FactorSolution) -> tuple[Floats, Floats]:
    """Convert `solution` to slopes, (items, factors), and intercepts, (items, K − 1)."""
    scale = PROBIT_TO_LOGIT / np.sqrt(np.maximum(1 - solution.communalities, MIN_UNIQUE_VARIANCE))
    return solution.loadings * scale[:, np.newaxis], -solution.thresholds * scale[:, np.newaxis]


def _find_posterior_modes(
    responses: Responses, slopes: Floats, intercepts: Floats, prior_precision: Floats
) -> tuple[Floats, Floats]:
    """Find the modes, (people, factors), and the precision matrix at each, by Newton's method."""
    # The intercepts of "at least this category" and "over it". A blank spans all the categories.
    bounds = np.pad(intercepts, ((0, 0), (1, 1)), constant_values=(np.inf, -np.inf))
    items, is_blank = np.arange(len(slopes)), responses == BLANK
    lower_intercepts = bounds[items, np.where(is_blank, 0, responses)]
    upper_intercepts = bounds[items, np.where(is_blank, -1, responses + 1)]
    slope_products = np.einsum("ia,ib->iab", slopes, slopes).reshape(len(slopes), -1)
    modes = np.zeros((len(responses), len(prior_precision)))
    for iteration in range(MAX_NEWTON_ITERATIONS):
        predictors = modes @ slopes.T
        at_least, over = expit(predictors + lower_intercepts), expit(predictors + upper_intercepts)
        information = (at_least * (1 - at_least) + over * (1 - over)) @ slope_products
        precisions = information.reshape(-1, *prior_precision.shape) + prior_precision
        gradients = (1 - at_least - over) @ slopes - modes @ prior_precision
        steps = np.linalg.solve(precisions, gradients[..., np.newaxis])[..., 0]
        step_sizes = np.abs(steps).max(axis=1, keepdims=True)
        if step_sizes.max() < MODE_TOLERANCE:
            break
        # Full steps can oscillate across an item with a large slope, so their bound decreases.
        modes += steps / np.maximum(1, step_sizes * (1 + iteration / 4))
    return modes, precisions
