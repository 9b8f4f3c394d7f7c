"""The one EM engine: marginal maximum likelihood for any item family (Bock and Aitkin, 1981).

Calibration, linking, several groups and the latent regression differ only in which item parameters
are shared or fixed, and in each person's normal prior for θ. Testlets extend the E-step.
"""

from collections.abc import Iterator

from faceperc.base.arrays import Floats, Ints, Responses
from faceperc.base.progress import Progress, ignore_progress, scale_progress
from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.estimation.e_step import EStepResult
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.information import compute_covariance
from faceperc.irt.estimation.initial_parameters import adapt_parameters, compute_initial_parameters
from faceperc.irt.estimation.optimizer import iterate_em, run_em, run_first_e_step
from faceperc.irt.estimation.parameters import ParameterConstraints
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.interface import SLOPE, ItemFamily
from faceperc.irt.families.logistic import THREE_PL

# The progress of a fit is one half after this many iterations, a typical number.
TYPICAL_ITERATION_COUNT = 10
# The iterations take this proportion of the progress of a fit that also computes the covariance.
ITERATION_PROGRESS = 0.8
# A sample this large starts from a fit of every eighth person, which saves its slowest iterations.
MIN_PEOPLE_FOR_PILOT, PILOT_STRIDE = 20_000, 8


def fit_items(
    responses: Responses,
    family: ItemFamily = THREE_PL,
    *,
    priors: bool = True,
    groups: Ints | None = None,
    design: Floats | None = None,
    anchors: Anchors | None = None,
    testlets: Ints | None = None,
    start: IrtFit | None = None,
    covariance: bool = False,
    progress: Progress = ignore_progress,
) -> IrtFit:
    """Fit an item family by marginal maximum likelihood.

    Parameters
    ----------
    responses : ndarray, (people, items)
        Category codes, or `BLANK`. Every item but an anchor has responses in each category up
        to its highest.
    family : ItemFamily
    priors : bool
        Whether to maximise the posterior under the family's priors.
    groups : ndarray, (people,), optional
        Codes from 0. The groups share the items, and each after the first has its own mean and SD.
    design : ndarray, (people, covariates), optional
        Predicts θ with a residual SD of 1. It has full rank and no constant column, and is best
        centred, as the mean of θ is 0 where it is 0.
    anchors : Anchors, optional
        Items to fix at known values. The first group then has a free mean and SD too.
    testlets : ndarray, (items,), optional
        Codes from 0, or `NO_TESTLET`. The items of a testlet share a normal effect beside θ.
    start : IrtFit, optional
        A fit of the same items, in a family with the same parameter layout.
    covariance : bool
        Whether to compute the covariance, which standard errors need.
    progress : Progress

    Raises
    ------
    InputError
        If a response is not a category of `family`.
    """
    family = family.match_responses(responses)
    if anchors and anchors.model.family.category_count > family.category_count:
        family = family.with_category_count(anchors.model.family.category_count)
    batches = ResponseBatches.from_responses(responses, family, groups, design, anchors)
    constraints = ParameterConstraints.from_batches(batches, family, priors, anchors, testlets)
    # A subsample of ratings may lack a category.
    if start is None and len(responses) >= MIN_PEOPLE_FOR_PILOT and not family.is_ordinal:
        pilot_progress = scale_progress(progress, 0, 0)
        start = fit_items(responses[::PILOT_STRIDE], family, progress=pilot_progress)
    if start is None:
        parameters = compute_initial_parameters(batches, constraints)
    else:
        parameters = adapt_parameters(start.parameters, batches, constraints)
    iteration_progress = scale_progress(progress, 0, ITERATION_PROGRESS if covariance else 1)
    iteration_count = 0

    def report_iteration() -> None:
        nonlocal iteration_count
        fraction = iteration_count / (iteration_count + TYPICAL_ITERATION_COUNT)
        iteration_progress(f"Fitting the {family.label}", fraction)
        iteration_count += 1

    state = run_first_e_step(batches, constraints, parameters)
    state, converged = run_em(batches, constraints, state, callback=report_iteration)
    matrix = None
    if covariance:
        covariance_progress = scale_progress(progress, ITERATION_PROGRESS, 1)
        matrix = compute_covariance(batches, constraints, state, covariance_progress)
    return IrtFit(
        constraints, state.parameters, state.log_likelihood, converged, iteration_count, matrix
    )


def trace_em(
    responses: Responses, family: ItemFamily = THREE_PL, *, priors: bool = True
) -> Iterator[EStepResult]:
    """Yield each E-step of a fit of a binary `family` that starts every item at a = 1 and b = 0."""
    family.require_binary("trace_em")
    batches = ResponseBatches.from_responses(responses, family)
    constraints = ParameterConstraints.from_batches(batches, family, priors)
    start = compute_initial_parameters(batches, constraints)
    start.items[..., SLOPE] = 1
    start.items[..., family.is_intercept] = 0
    state = run_first_e_step(batches, constraints, start)
    yield state
    yield from iterate_em(batches, constraints, state)
