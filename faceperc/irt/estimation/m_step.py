"""The M-step, as one step of Fisher scoring on the expected counts (Lange, 1995).

Unaccelerated EM is slowest at shifting and rescaling θ, and more so the longer the test. Parameter
expansion (Liu, Rubin and Wu, 1998) adds those two directions to the step.
"""

from collections.abc import Callable

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.irt.estimation.e_step import EStepResult
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.interface import SLOPE

# Keeps the step finite for an item about which the data have no information.
RIDGE = 1e-9


def build_m_step(
    batches: ResponseBatches, constraints: ParameterConstraints, state: EStepResult, is_held: Mask
) -> Callable[[Floats], Floats]:
    """Return the linear map from a gradient to the M-step at `state`.

    The step satisfies the ties of `constraints`, and is 0 wherever `is_held`.
    """
    parameters = state.parameters
    group_count, item_count, parameter_count = parameters.item_shape
    information = state.curves.compute_expected_information(state.response_counts)
    information += state.log_prior.expected_information[..., np.newaxis] * np.eye(parameter_count)
    is_free = ~is_held[: parameters.items.size].reshape(parameters.item_shape)
    directions = _build_expansion_directions(batches, constraints, state)
    if state.family.has_common_slope:
        common_slope = parameters.replace_vector(np.zeros_like(parameters.vector))
        common_slope.items[..., SLOPE] = 1 / np.sqrt(information[..., SLOPE, SLOPE].sum())
        directions = np.vstack([directions, common_slope.vector])
        is_free[..., SLOPE] = False
    directions[:, is_held] = 0
    item_inverses = _invert_item_blocks(information, constraints.is_shared, is_free)
    regression_inverse = np.linalg.inv(_compute_regression_information(batches, state))
    log_sd_inverse = ~is_held[-group_count:] / (2 * batches.group_sizes)
    # EM's own step for a variance vanishes near 0, so it takes that of Berndt et al. (1974).
    variance_inverse = ~is_held[parameters.variance_indices] / (state.variance_information + RIDGE)

    def compute_step(gradient: Floats) -> Floats:
        parts = parameters.replace_vector(gradient)
        items = item_inverses @ parts.items.swapaxes(0, 1).reshape(item_count, -1, 1)
        scoring_step = ParameterVector.from_parts(
            items.reshape(item_count, group_count, -1).swapaxes(0, 1),
            regression_inverse @ parts.coefficients,
            log_sd_inverse * parts.log_sd,
        ).with_testlets(parameters.testlet_codes, variance_inverse * parts.variances)
        step: Floats = scoring_step.vector + (directions @ gradient) @ directions
        return step

    return compute_step


def _compute_regression_information(batches: ResponseBatches, state: EStepResult) -> Floats:
    """Return Fisher's information about the coefficients if θ were known, with the prior's."""
    parameters, spread_design = state.parameters, batches.spread_design
    if spread_design is None:
        information = np.tensordot(np.exp(-2 * parameters.log_sd), batches.gram, 1)
    else:
        weights = 1 if batches.person_weights is None else batches.person_weights
        precisions = np.exp(-2 * spread_design @ parameters.coefficients)
        information = (batches.design.T * weights * precisions) @ batches.design
        information += 2 * (spread_design.T * weights) @ spread_design
    prior_information = state.log_prior.coefficient_precisions * np.eye(len(information))
    return np.asarray(information + prior_information)


def _invert_item_blocks(information: Floats, is_shared: Mask, is_free: Mask) -> Floats:
    """Invert each item's `information` over all its groups' copies, under the ties.

    The result is (items, groups × parameters, groups × parameters).
    """
    group_count, item_count, parameter_count = is_free.shape
    size = group_count * parameter_count
    indices = np.arange(size).reshape(group_count, 1, parameter_count)
    targets = np.where(is_shared, indices[0], indices)
    ties = (targets[..., np.newaxis] == indices.ravel()) * is_free[..., np.newaxis].astype(float)
    tied_information = (ties.mT @ information @ ties).sum(axis=0) + RIDGE * np.eye(size)
    tied_information *= 1 + RIDGE * np.eye(size)
    ties = ties.swapaxes(0, 1).reshape(item_count, size, size)
    return np.asarray(ties @ np.linalg.inv(tied_information) @ ties.mT)


def _build_expansion_directions(
    batches: ResponseBatches, constraints: ParameterConstraints, state: EStepResult
) -> Floats:
    """Return rows that shift and rescale θ, each by its standard error in the reference group."""
    parameters, reference_size = state.parameters, batches.group_sizes[0]
    shift, scale = map(parameters.replace_vector, np.zeros((2, parameters.vector.size)))
    slopes = parameters.items[..., SLOPE]
    shift.items[..., state.family.is_intercept] = slopes[..., np.newaxis]
    shift.coefficients[: constraints.free_group_count] = -1
    scale.items[..., SLOPE] = slopes
    scale.coefficients[:] = -parameters.coefficients * batches.gram.any(axis=(0, 1))
    scale.variances[:] = -2 * parameters.variances
    scale.log_sd[:] = -1
    return np.stack(
        [shift.vector / np.sqrt(reference_size), scale.vector / np.sqrt(2 * reference_size)]
    )
