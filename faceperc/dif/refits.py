"""The fits behind the DIF tests: each item equal in two groups, and each item free.

In the base model the anchors are equal and the other items are free, as are the focal group's
mean and variance. Each item needs one refit, which starts from the base and takes a few E-steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.base.progress import Progress, ignore_progress
from faceperc.irt.estimation.e_step import EStepResult, run_e_step
from faceperc.irt.estimation.information import (
    compute_covariance,
    compute_item_information,
    invert_information,
)
from faceperc.irt.estimation.initial_parameters import compute_initial_parameters
from faceperc.irt.estimation.optimizer import run_em, run_first_e_step
from faceperc.irt.estimation.parameters import FIXED, ParameterConstraints, ParameterVector
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.interface import ItemFamily, ParameterRole
from faceperc.irt.families.logistic import THREE_PL

PROGRESS_STEP = "Testing each item"
# A refit stops this near its maximum, which gives χ² to about two decimals.
REFIT_TOLERANCE = 5e-4
# Among this many anchors, freeing one that gains under this much a person hardly moves the other
# parameters, so their covariance is taken from the base model. Other refits compute all of it.
MIN_ANCHORS_TO_APPROXIMATE = 30
MAX_GAIN_TO_APPROXIMATE = 0.01
# With fewer responses than this, a refit is mostly Python code, and threads contend for the GIL.
MIN_CELLS_FOR_THREADS = 500_000


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """A reference group and a focal group, and the model that compares them.

    Attributes
    ----------
    batches : ResponseBatches
    null_constraints : ParameterConstraints
        The model without DIF.
    tested : ndarray, (items, parameters)
        Which parameters may differ between the groups.
    testable : ndarray, (items,)
        Which items both groups answered.
    """

    batches: ResponseBatches
    null_constraints: ParameterConstraints
    tested: Mask
    testable: Mask

    @classmethod
    def from_responses(
        cls,
        responses: Responses,
        groups: Ints,
        family: ItemFamily = THREE_PL,
        *,
        priors: bool = True,
        free_guessing: bool = False,
    ) -> Self:
        """Prepare to compare `groups`, (people,): 0 is the reference and 1 the focal group.

        Each item's slope and intercepts are tested, and its guessing parameter if `free_guessing`.
        """
        family = family.match_responses(responses)
        batches = ResponseBatches.from_responses(responses, family, groups)
        constraints = ParameterConstraints.from_batches(batches, family, priors)
        may_differ = family.is_linear | (family.select_role(ParameterRole.GUESSING) & free_guessing)
        return cls(
            batches,
            constraints,
            tested=constraints.is_estimated & family.is_item_specific & may_differ,
            testable=find_testable_items(responses, groups == 1),
        )

    def build_constraints(self, anchors: Mask) -> ParameterConstraints:
        """Return the model in which only `anchors`, (items,), are equal in both groups."""
        is_free = (self.testable & ~anchors)[:, np.newaxis] & self.tested
        return replace(self.null_constraints, is_shared=~is_free)


def find_testable_items(responses: Responses, is_focal: Mask) -> Mask:
    """Return which items of `responses` have a response both inside and outside `is_focal`."""
    return np.asarray(
        (responses[is_focal].max(axis=0) != BLANK) & (responses[~is_focal].max(axis=0) != BLANK)
    )


@dataclass(frozen=True, eq=False)
class Refits:
    """Every item's estimates when it is free. They are NaN for an item that cannot be tested.

    Attributes
    ----------
    family : ItemFamily
    base : ParameterVector
        The estimates of the base model.
    base_converged : bool
    items : ndarray, (2, items, parameters)
        The estimates in the reference and in the focal group.
    covariance : ndarray, (items, 2 × parameters, 2 × parameters)
        Of `items`, the reference group's first.
    gains : ndarray, (items,)
        The objective with the item free, less the objective with it equal.
    converged : ndarray, (items,)
    """

    family: ItemFamily
    base: ParameterVector
    base_converged: bool
    items: Floats
    covariance: Floats
    gains: Floats
    converged: Mask


class _ItemRefit(NamedTuple):
    """One item's part of `Refits`."""

    estimates: Floats
    covariance: Floats
    gain: float
    converged: bool


@dataclass(frozen=True, eq=False)
class _BaseModel:
    """The fitted base model. `finite_covariance` is `covariance` with 0 for each NaN."""

    comparison: GroupComparison
    anchors: Mask
    state: EStepResult
    covariance: Floats
    finite_covariance: Floats


def refit_items(
    comparison: GroupComparison, anchors: Mask, start: ParameterVector | None, progress: Progress
) -> Refits:
    """Fit the base model from `start`, then free each of `anchors` and tie each other item."""
    batches, constraints = comparison.batches, comparison.build_constraints(anchors)
    start = start or compute_initial_parameters(batches, constraints)
    state = run_first_e_step(batches, constraints, constraints.project_parameters(start))
    state, base_converged = run_em(
        batches, constraints, state, callback=lambda: progress(PROGRESS_STEP, 0)
    )
    joint = compute_covariance(batches, constraints, state, lambda *_: progress(PROGRESS_STEP, 0))
    base = _BaseModel(comparison, anchors, state, joint, np.nan_to_num(joint))

    items = np.full(state.parameters.item_shape, np.nan)
    item_count, size = batches.item_count, items[:, 0].size
    covariance = np.full((item_count, size, size), np.nan)
    gains, converged = np.full(item_count, np.nan), np.ones(item_count, bool)
    # A single anchor cannot be freed, as nothing would then link the groups.
    indices = np.flatnonzero(comparison.testable & ~(anchors & (anchors.sum() == 1))).tolist()
    for item, refit in zip(indices, _iterate_refits(base, indices, progress), strict=True):
        progress(PROGRESS_STEP, (item + 1) / item_count)
        items[:, item], covariance[item], gains[item], converged[item] = refit
    return Refits(
        constraints.family, state.parameters, base_converged, items, covariance, gains, converged
    )


def _iterate_refits(
    base: _BaseModel, item_indices: list[int], progress: Progress
) -> Iterator[_ItemRefit]:
    """Yield the refits in order, from the workers of a `joblib.parallel_config` or from threads.

    No refit depends on another, so the workers do not change the results.
    """
    batches = base.comparison.batches
    if effective_n_jobs(None) > 1:
        # A progress callback cannot be sent to another process.
        parallel, progress = Parallel(return_as="generator"), ignore_progress
    else:
        is_large = batches.group_sizes.sum() * batches.item_count >= MIN_CELLS_FOR_THREADS
        parallel = Parallel(-1 if is_large else 1, backend="threading", return_as="generator")
    yield from parallel(delayed(_refit_item)(base, item, progress) for item in item_indices)


def _refit_item(base: _BaseModel, item: int, progress: Progress) -> _ItemRefit:
    """Free `item` if it is an anchor of `base`, or else tie it."""
    batches, is_anchor = base.comparison.batches, base.anchors[item]
    anchors = base.anchors ^ (np.arange(batches.item_count) == item)
    constraints = base.comparison.build_constraints(anchors)

    def report_progress(*_: object) -> None:
        progress(PROGRESS_STEP, item / batches.item_count)

    state = base.state
    if not is_anchor:
        parameters = constraints.project_parameters(state.parameters)
        state = run_e_step(batches, constraints, parameters, state.nodes, state.windows)
    state, converged = run_em(batches, constraints, state, REFIT_TOLERANCE, report_progress)
    free_state, tied_state = (state, base.state) if is_anchor else (base.state, state)
    gain = free_state.objective - tied_state.objective

    covariance = None
    is_small_gain = gain < MAX_GAIN_TO_APPROXIMATE * batches.group_sizes.sum()
    if is_anchor and is_small_gain and base.anchors.sum() >= MIN_ANCHORS_TO_APPROXIMATE:
        covariance = _approximate_covariance(base, constraints, state, item)
    if covariance is None or np.isnan(covariance).any():
        joint = base.covariance
        if is_anchor:
            joint = compute_covariance(batches, constraints, state, report_progress)
        indices = state.parameters.item_indices[:, item].ravel()
        covariance = joint[np.ix_(indices, indices)]
    return _ItemRefit(free_state.parameters.items[:, item], covariance, gain, converged)


def _approximate_covariance(
    base: _BaseModel, constraints: ParameterConstraints, state: EStepResult, item: int
) -> Floats:
    """Return the covariance of the freed `item`, allowing for the uncertainty of all else.

    The item's own rows of the information are exact, and the remainder comes from `base`.
    """
    indices = state.parameters.item_indices[:, item].ravel()
    tie_indices = constraints.find_active_ties(state.parameters.vector)[indices]
    specific = indices
    if state.family.has_common_slope:
        tie_indices[~np.tile(state.family.is_item_specific, constraints.group_count)] = FIXED
        specific = indices[tie_indices != FIXED]
    rows = compute_item_information(base.comparison.batches, state, item).reshape(indices.size, -1)
    products = rows @ base.finite_covariance
    # Conditions the base covariance on this item's parameters.
    precision = np.linalg.pinv(base.finite_covariance[np.ix_(specific, specific)], 1e-12)
    correction = products[:, specific] @ precision @ products[:, specific].T
    information = rows[:, indices] - products @ rows.T + correction
    ties = (tie_indices[:, np.newaxis] == np.unique(tie_indices[tie_indices != FIXED])) * 1.0
    return np.asarray(ties @ invert_information(ties.T @ information @ ties) @ ties.T)
