"""EM iterations, with quasi-Newton acceleration (Jamshidian and Jennrich, 1997).

The M-step approximates the inverse Hessian, and limited-memory BFGS corrects it from the latest
steps. A step is accepted only if it raises the objective.
"""

from collections import deque
from collections.abc import Callable, Generator, Sequence

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.irt.estimation.e_step import EStepResult, run_e_step
from faceperc.irt.estimation.m_step import build_m_step
from faceperc.irt.estimation.parameters import FIXED, ParameterConstraints, ParameterVector
from faceperc.irt.estimation.quadrature import RANGE_IN_SDS, QuadratureRequirement
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.curves import ItemCurves
from faceperc.irt.families.interface import MAX_BOUNDARY_FRACTION, SLOPE, ItemFamily

# A fit has converged when the predicted gain in the objective is under this. The estimates are
# then about a hundredth of a standard error from the maximum.
TOLERANCE = 2e-5
MAX_ITERATIONS = 1000
HISTORY_SIZE = 12
MAX_BACKTRACKING_ATTEMPTS = 12
BACKTRACKING_FACTOR = 4
# Until this iteration, an accelerated step that fails is replaced by an unaccelerated one. A longer
# fit is on a ridge and needs its history, so the step is shortened instead.
MAX_RESTART_ITERATION = 40
# A step to a bound passes it by this much, so that clipping puts the value exactly on it.
BOUND_OVERSHOOT = 1e-12
# A testlet's variance at most doubles in a step, or if it is small changes by this much.
MAX_SMALL_VARIANCE_STEP = 0.5
# Only for locating the peak of the test information before the first E-step.
_COARSE_NODES = np.linspace(-RANGE_IN_SDS, RANGE_IN_SDS, 49)

type SecantPair = tuple[Floats, Floats]
"""A step, and the decrease in the gradient over it."""


def run_first_e_step(
    batches: ResponseBatches, constraints: ParameterConstraints, start: ParameterVector
) -> EStepResult:
    """Run an E-step at `start`, on nodes that are chosen for it."""
    curves = constraints.family.compute_curves(start.items, constraints.theta_sd * _COARSE_NODES)
    requirement = _compute_requirement(batches, constraints.family, start, curves)
    return run_e_step(batches, constraints, start, requirement.build_nodes())


def iterate_em(
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    state: EStepResult,
    tolerance: float = TOLERANCE,
) -> Generator[EStepResult, None, bool]:
    """Yield the E-step after each iteration from `state`, and return whether the fit converged."""
    history: deque[SecantPair] = deque(maxlen=HISTORY_SIZE)
    for iteration in range(MAX_ITERATIONS):
        requirement = _compute_requirement(batches, state.family, state.parameters, state.curves)
        if not requirement.is_met_by(state.nodes):
            state = run_e_step(batches, constraints, state.parameters, requirement.build_nodes())
            yield state
        direction = _compute_direction(batches, constraints, state, history)
        if direction @ state.gradient / 2 < tolerance:
            return True
        can_restart = bool(history) and iteration < MAX_RESTART_ITERATION
        attempt_count = 1 if can_restart else MAX_BACKTRACKING_ATTEMPTS
        next_state = _backtrack_step(batches, constraints, state, direction, attempt_count)
        if next_state is None:
            if not history:
                return False
            history.clear()
            continue
        step = next_state.parameters.vector - state.parameters.vector
        history.append((step, state.gradient - next_state.gradient))
        state = next_state
        yield state
    return False


def run_em(
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    state: EStepResult,
    tolerance: float = TOLERANCE,
    callback: Callable[[], None] = lambda: None,
) -> tuple[EStepResult, bool]:
    """Return the last E-step of `iterate_em`, and whether the fit converged.

    `callback` is called after each iteration.
    """
    states = iterate_em(batches, constraints, state, tolerance)
    while True:
        try:
            state = next(states)
        except StopIteration as stop:
            return state, stop.value
        callback()


def _compute_requirement(
    batches: ResponseBatches, family: ItemFamily, parameters: ParameterVector, curves: ItemCurves
) -> QuadratureRequirement:
    peaks = family.compute_theta_information(parameters.items, curves).sum(axis=1).max(axis=1)
    sds = np.exp(parameters.log_sd)
    if batches.spread_design is not None:
        sds = np.exp(batches.spread_design @ parameters.coefficients)
    means = batches.design @ parameters.coefficients
    margin = RANGE_IN_SDS * np.sqrt(sds.max() ** 2 + parameters.variances.max(initial=0))
    return QuadratureRequirement(
        means.min() - margin, means.max() + margin, np.max(peaks + sds**-2)
    )


def _compute_direction(
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    state: EStepResult,
    history: Sequence[SecantPair],
) -> Floats:
    """Return the accelerated M-step, holding each value that it would move across its bound."""
    vector, (lower, upper) = state.parameters.vector, constraints.bounds
    outward_sign = (vector >= upper) * 1.0 - (vector <= lower)
    is_held = constraints.tie_indices == FIXED
    is_held |= outward_sign * constraints.sum_tied(state.gradient) > 0
    while True:
        # A step that moved a held value has no information on the curvature without that value.
        pairs = [(step, decrease) for step, decrease in history if not step[is_held].any()]
        m_step = build_m_step(batches, constraints, state, is_held)
        direction = _apply_lbfgs(state.gradient, pairs, m_step)
        is_infeasible = outward_sign * direction > 0
        if not is_infeasible.any():
            return direction
        is_held |= is_infeasible


def _apply_lbfgs(
    gradient: Floats, pairs: Sequence[SecantPair], precondition: Callable[[Floats], Floats]
) -> Floats:
    """Apply the two-loop recursion of Nocedal (1980), over the `pairs` with positive curvature."""
    remainder, corrections = gradient, []
    for step, decrease in reversed(pairs):
        if (curvature := step @ decrease) > 0:
            weight = step @ remainder / curvature
            remainder = remainder - weight * decrease
            corrections.append((step, decrease, curvature, weight))
    direction = precondition(remainder)
    for step, decrease, curvature, weight in reversed(corrections):
        direction += step * (weight - decrease @ direction / curvature)
    return direction


def _backtrack_step(
    batches: ResponseBatches,
    constraints: ParameterConstraints,
    state: EStepResult,
    direction: Floats,
    attempt_count: int,
) -> EStepResult | None:
    """Return the first of `attempt_count` shrinking steps that raises the objective, or None."""
    start = state.parameters
    for attempt in range(attempt_count):
        full_step = start.replace_vector(direction / BACKTRACKING_FACTOR**attempt)
        step = _limit_step(start, full_step, batches, constraints)
        vector = np.clip((start.vector + step)[constraints.tie_indices], *constraints.bounds)
        vector = np.where(constraints.tie_indices == FIXED, start.vector, vector)
        trial = run_e_step(
            batches, constraints, start.replace_vector(vector), state.nodes, state.windows
        )
        if trial.objective > state.objective:
            return trial
    return None


def _limit_step(
    start: ParameterVector,
    step: ParameterVector,
    batches: ResponseBatches,
    constraints: ParameterConstraints,
) -> Floats:
    """Scale each item's part of `step` down to its parameters' `max_step` and bounds.

    Clipping one parameter alone would leave the others at values that suit an infeasible one.
    """
    family = constraints.family
    lower, upper = (
        start.replace_vector(bound - start.vector).items for bound in constraints.bounds
    )
    if constraints.priors:
        lower *= np.where(family.has_logit_prior, MAX_BOUNDARY_FRACTION, 1)
    # The linear parameters of a steep item are large, and take proportionally longer steps.
    steepness = np.maximum(1, np.abs(start.items[..., SLOPE, np.newaxis]) / 2)
    max_steps = np.where(family.is_linear, steepness, 1)
    max_steps *= [parameter.max_step for parameter in family.parameters]
    limits = np.minimum(np.where(step.items < 0, -lower, upper) + BOUND_OVERSHOOT, max_steps)
    item_divisors = np.maximum(1, (np.abs(step.items) / limits).max(axis=(0, 2)))
    family_divisors = family.compute_step_divisors(start.items, step.items).max(axis=0)
    item_divisors = np.maximum(item_divisors, family_divisors)
    if family.has_common_slope:
        item_divisors[:] = item_divisors.max()
    # No prior mean and no log variance changes by more than 1.
    population_divisor = max(
        1, np.abs(batches.design @ step.coefficients).max(), *np.abs(2 * step.log_sd)
    )
    if batches.spread_design is not None:
        log_sd_changes = np.abs(batches.spread_design @ step.coefficients)
        population_divisor = max(population_divisor, 2 * log_sd_changes.max())
    limited = step.replace_vector(step.vector / population_divisor)
    limited.items[:] = step.items / item_divisors[:, np.newaxis]
    max_variance_steps = np.maximum(start.variances, MAX_SMALL_VARIANCE_STEP)
    limited.variances[:] = np.clip(step.variances, -max_variance_steps, max_variance_steps)
    return limited.vector
