"""Items and age norms in one fit (Heister, Albers, Wiberg & Timmerman, 2024).

    θ ~ N(μ(age, sex), σ(age)),   with μ and log σ penalised splines

The EM engine finds the mode for given penalties, which are then updated as in `norms.mode`.
"""

from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import Floats, Responses
from faceperc.base.progress import Progress, ignore_progress
from faceperc.irt.estimation.e_step import EStepResult
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.information import compute_observed_information, invert_under_ties
from faceperc.irt.estimation.initial_parameters import compute_initial_parameters
from faceperc.irt.estimation.optimizer import TOLERANCE, run_em, run_first_e_step
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.interface import SLOPE, ItemFamily
from faceperc.item_norms.design import PRIOR_THETA_SD, LatentDesign, build_latent_design
from faceperc.item_norms.growth import estimate_growth
from faceperc.norms.mode import update_log_tau
from faceperc.norms.sample import NormSample

# The penalties are final once no log τ changes by more than this, or after this many updates.
LOG_TAU_TOLERANCE, MAX_PENALTY_UPDATES = 0.15, 8
# A fit that only starts another, or updates the penalties, stops this near its maximum.
INTERIM_TOLERANCE = 0.05
# The prior precision that holds a coefficient at 0 in the first fit.
HOLDING_PRECISION = 1e8
# The progress is one half after this many iterations.
TYPICAL_ITERATION_COUNT = 40


@dataclass(frozen=True, eq=False)
class LatentFit:
    """A fit of the items with the free coefficients of `build_latent_design`.

    `conditional_covariance` is that of the coefficients given the items. The remainder of their
    uncertainty moves the items and the norms together, and changes no child's standing.
    """

    items: IrtFit
    conditional_covariance: Floats
    log_tau: Floats


def fit_latent_norms(
    responses: Responses,
    family: ItemFamily,
    sample: NormSample,
    start: LatentFit | None = None,
    progress: Progress = ignore_progress,
) -> LatentFit:
    """Fit `family` to `responses`, (people, items), with θ regressed on `sample`'s predictors.

    `start` is a fit to nearly the same people, and is used if it has the same parameters. The
    result can be cached.
    """
    design, family = build_latent_design(sample), family.match_responses(responses)
    batches = ResponseBatches.from_responses(
        responses,
        family,
        covariates=design.mean_design,
        spread_design=design.spread_design,
        person_weights=sample.weights,
    )
    constraints = ParameterConstraints.from_batches(batches, family, priors=True)
    iteration_count = 0

    def report_iteration() -> None:
        nonlocal iteration_count
        iteration_count += 1
        fraction = iteration_count / (iteration_count + TYPICAL_ITERATION_COUNT)
        progress("Fitting the items and the norms", fraction)

    def fit_penalized(
        start: ParameterVector, precisions: Floats, tolerance: float
    ) -> tuple[EStepResult, bool]:
        penalized = replace(constraints, coefficient_precisions=precisions, theta_sd=PRIOR_THETA_SD)
        state = run_first_e_step(batches, penalized, start)
        return run_em(batches, penalized, state, tolerance, report_iteration)

    def compute_precisions(log_tau: Floats) -> Floats:
        return design.norm_design.compute_prior_precision(log_tau)[design.is_free]

    if start and _has_same_layout(start.items.constraints, constraints):
        parameters, log_tau = start.items.parameters, start.log_tau
    else:
        # From a poor start, a free σ can grow in place of μ, to a far lower maximum.
        log_tau, is_spread = design.norm_design.prior_log_tau, design.spread_design.any(axis=0)
        held = np.where(is_spread, HOLDING_PRECISION, compute_precisions(log_tau))
        state, _ = fit_penalized(_compute_start(responses, batches, constraints), held, 1.0)
        parameters = state.parameters
    for _ in range(MAX_PENALTY_UPDATES):
        state, _ = fit_penalized(parameters, compute_precisions(log_tau), INTERIM_TOLERANCE)
        parameters, previous = state.parameters, log_tau
        log_tau = _update_penalties(design, batches, constraints, state, log_tau)
        if np.abs(log_tau - previous).max(initial=0) < LOG_TAU_TOLERANCE:
            break
    state, converged = fit_penalized(parameters, compute_precisions(log_tau), TOLERANCE)

    information = compute_observed_information(batches, state)
    covariance = invert_under_ties(information, constraints, state.parameters)
    items = IrtFit(
        constraints, state.parameters, state.log_likelihood, converged, iteration_count, covariance
    )
    indices = state.parameters.coefficient_indices
    return LatentFit(items, _invert_positive(information[np.ix_(indices, indices)]), log_tau)


def _has_same_layout(first: ParameterConstraints, second: ParameterConstraints) -> bool:
    is_same_design = first.coefficient_count == second.coefficient_count
    return is_same_design and np.array_equal(first.is_estimated, second.is_estimated)


def _compute_start(
    responses: Responses, batches: ResponseBatches, constraints: ParameterConstraints
) -> ParameterVector:
    """Start with slopes of 1, and with each item at the mean θ of the people who took it."""
    start = compute_initial_parameters(batches, constraints)
    growth = estimate_growth(responses, batches.design[:, 0])
    start.coefficients[0] = growth.slope
    start.items[..., SLOPE] = 1
    is_shifted = constraints.is_estimated & constraints.family.is_intercept
    start.items[:] -= is_shifted * growth.slope * growth.item_locations[:, np.newaxis]
    return start


def _update_penalties(
    design: LatentDesign,
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    state: EStepResult,
    log_tau: Floats,
) -> Floats:
    """Return the next `log_tau`, with the items and the coefficients integrated out."""
    parameters, selection = state.parameters, np.eye(design.is_free.size)[design.is_free]
    covariance = invert_under_ties(
        compute_observed_information(batches, state), constraints, parameters
    )
    indices = parameters.coefficient_indices
    if np.isnan(block := covariance[np.ix_(indices, indices)]).any():
        return log_tau
    precision = _invert_positive(block)
    prior_precisions = design.norm_design.compute_prior_precision(log_tau)
    information = selection.T @ precision @ selection - np.diag(prior_precisions * design.is_free)
    linear_term = precision @ parameters.coefficients @ selection
    return update_log_tau(design.norm_design, information, linear_term, log_tau)[0]


def _invert_positive(matrix: Floats) -> Floats:
    """Invert the symmetric `matrix` with its eigenvalues made positive, as at a maximum."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors / np.abs(values) @ vectors.T)
