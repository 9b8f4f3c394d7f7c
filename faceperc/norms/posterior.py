"""The posterior of a norm model, and the `NormModel` that is built from its draws."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.progress import Progress, ignore_progress
from faceperc.base.threads import map_in_threads
from faceperc.norms.derived_quantities import list_derived_quantities
from faceperc.norms.design import NormDesign
from faceperc.norms.mode import PosteriorMode, find_mode
from faceperc.norms.model import FittedTerm, NormGroup, NormModel
from faceperc.norms.reparameterization import Reparameterization
from faceperc.stats.intervals import compute_hdi
from faceperc.stats.sampler import TARGET_ESS, WALKER_COUNT, LogProbability, sample_posterior
from faceperc.stats.tempering import sample_by_tempering

RETAINED_DRAW_COUNT = 1000
TRACED_WALKER_COUNT = 6
# The most steps, and steps × people, that take a few hundredths of a second.
MAX_CHEAP_STEPS, MAX_CHEAP_EVALUATIONS = 128, 70_000
# With more people than this, the likelihood is taken as normal in the coefficients.
MAX_EXACT_SAMPLE_SIZE = 10_000
# From this effective size it is too, if the SD of the error in its log is within the limit.
MIN_APPROXIMATED_SAMPLE_SIZE, MAX_APPROXIMATION_ERROR = 3000, 1.3
# Log-likelihoods in one batch: few enough to stay in the processor's cache.
MAX_BATCH_CELLS = 2**16
# Draws in one matrix product: enough for it to be efficient.
MIN_BATCH_DRAWS = 32
# From this many people, the walkers are evaluated in parts on several threads. The number of parts
# is fixed, so the draws do not depend on the machine.
MIN_THREADED_SAMPLE_SIZE, THREAD_PART_COUNT = 1500, 4
# A model's draws are rounded, so that its file is small and holds them exactly.
DRAW_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class NormPosterior:
    """Draws of the coefficients, and summaries of the quantities of `list_derived_quantities`.

    Attributes
    ----------
    draws
        (draws, coefficients).
    summary
        (quantities, 3): the mean and the limits of the 95% HDI.
    trace
        (steps, a few walkers, quantities).
    ess
        (quantities + 1,): the last entry is the minimum over every knot of every curve.
    """

    draws: Floats
    summary: Floats
    trace: Floats
    ess: Floats


@dataclass(frozen=True, eq=False)
class PosteriorTarget:
    """A design's `coordinates` and the `log_posterior` in them, which all its runs can share."""

    coordinates: Reparameterization
    log_posterior: LogProbability

    @classmethod
    def from_mode(cls, design: NormDesign, mode: PosteriorMode) -> PosteriorTarget:
        """Build the target of `design`. This tests whether its likelihood can be approximated."""
        coordinates = Reparameterization.from_mode(design, mode)
        return cls(coordinates, _build_log_posterior(coordinates))


def sample_norm_posterior(
    design: NormDesign,
    generator: np.random.Generator,
    *,
    target: PosteriorTarget | None = None,
    target_ess: float = TARGET_ESS,
    extend_if_cheap: bool = False,
    progress: Progress = ignore_progress,
) -> NormPosterior:
    """Sample the posterior of `design`.

    Parameters
    ----------
    target
        The target of `design`, if it is already available.
    target_ess
        The ESS to reach for every derived quantity, and for every curve at every knot.
    extend_if_cheap
        Take more steps on a small sample, where more stable HDIs cost almost nothing.
    """
    target = target or PosteriorTarget.from_mode(design, find_mode(design, progress))
    coordinates = target.coordinates
    quantities = list_derived_quantities(design)
    is_curve = [block.term.is_curve for block in design.blocks]

    def compute_monitored_values(points: Floats) -> Floats:
        batches = np.array_split(points, 1 + len(points) // RETAINED_DRAW_COUNT)
        coefficients = np.vstack([coordinates.transform_points(batch)[0] for batch in batches])
        derived_values = [quantity.evaluate(coefficients) for quantity in quantities]
        knot_values = compress(design.compute_term_values(coefficients), is_curve)
        return np.column_stack([*derived_values, *knot_values])

    cheap_step_count = min(MAX_CHEAP_STEPS, MAX_CHEAP_EVALUATIONS // len(design.sample))
    posterior = sample_posterior(
        target.log_posterior,
        *coordinates.approximate_posterior(),
        generator,
        compute_quantities=compute_monitored_values,
        target_ess=target_ess,
        min_steps=cheap_step_count if extend_if_cheap else 0,
        progress=progress,
    )
    quantity_count = len(quantities)
    values = posterior.quantities[..., :quantity_count].reshape(-1, quantity_count)
    return NormPosterior(
        draws=coordinates.transform_points(thin_draws(posterior.draws, RETAINED_DRAW_COUNT))[0],
        summary=summarize_values(values),
        trace=posterior.quantities[:, :TRACED_WALKER_COUNT, :quantity_count],
        ess=np.append(posterior.ess[:quantity_count], posterior.ess[quantity_count:].min()),
    )


def summarize_values(values: Floats) -> Floats:
    """Return the mean and the 95% HDI of each column of `values`, as (columns, 3)."""
    return np.column_stack([values.mean(axis=0), *compute_hdi(values)])


def sample_short_run(
    target: PosteriorTarget,
    generator: np.random.Generator,
    min_draw_count: int,
    progress: Progress = ignore_progress,
) -> Floats:
    """Return at least `min_draw_count` draws of the coefficients, with no ESS target."""
    coordinates = target.coordinates
    points = sample_by_tempering(
        target.log_posterior,
        *coordinates.approximate_posterior(),
        generator,
        min_draw_count=min_draw_count,
        progress=progress,
    )
    return coordinates.transform_points(thin_draws(points, min(len(points), RETAINED_DRAW_COUNT)))[
        0
    ]


def thin_draws(draws: Floats, draw_count: int) -> Floats:
    """Return `draw_count` evenly spaced rows of `draws`. Rows repeat if there are too few."""
    return draws[np.linspace(0, len(draws) - 1, draw_count).astype(int)]


def _build_log_posterior(coordinates: Reparameterization) -> LogProbability:
    """Build the log posterior density of points in `coordinates`, up to a constant."""
    is_approximated = _is_approximation_adequate(coordinates)

    def compute_log_posterior(points: Floats) -> Floats:
        coefficients, log_prior = coordinates.transform_points(points)
        if is_approximated:
            return log_prior + _approximate_log_likelihood(coordinates.mode, coefficients)
        return log_prior + _compute_log_likelihood(coordinates.design, coefficients)

    return compute_log_posterior


def _is_approximation_adequate(coordinates: Reparameterization) -> bool:
    """Return whether the normal approximation at the mode can replace the likelihood."""
    design = coordinates.design
    if len(design.sample) > MAX_EXACT_SAMPLE_SIZE:
        return True
    if design.sample.effective_size < MIN_APPROXIMATED_SAMPLE_SIZE:
        return False
    # The decision is the same for every seed.
    generator = np.random.default_rng(0)
    points = generator.multivariate_normal(*coordinates.approximate_posterior(), WALKER_COUNT)
    coefficients = coordinates.transform_points(points)[0]
    errors = _compute_log_likelihood(design, coefficients)
    errors -= _approximate_log_likelihood(coordinates.mode, coefficients)
    return bool(errors.std() <= MAX_APPROXIMATION_ERROR)


def _approximate_log_likelihood(mode: PosteriorMode, coefficients: Floats) -> Floats:
    slopes = mode.linear_term - coefficients @ mode.information / 2
    return np.asarray((slopes * coefficients).sum(axis=1))


def _compute_log_likelihood(design: NormDesign, coefficients: Floats) -> Floats:
    def sum_log_likelihoods(draws: Floats) -> Floats:
        # Single precision is twice as fast, and rounds the sum by about 0.001 at most.
        batches = iterate_log_likelihoods(design, draws.astype(np.float32))
        # A thread does not inherit numpy's error state. The sampler rejects an overflow.
        with np.errstate(all="ignore"):
            return np.hstack([batch.sum(axis=1, dtype=float) for batch in batches])

    part_count = THREAD_PART_COUNT if len(design.sample) >= MIN_THREADED_SAMPLE_SIZE else 1
    parts = np.array_split(coefficients, part_count)
    return np.hstack([*map_in_threads(sum_log_likelihoods, parts)])


def iterate_log_likelihoods(design: NormDesign, draws: Floats) -> Iterator[Floats]:
    """Yield (batch, people) log-likelihoods for consecutive batches of the rows of `draws`."""
    batch_size = max(1, MAX_BATCH_CELLS // len(design.sample))
    product_size = max(batch_size, MIN_BATCH_DRAWS)
    for start in range(0, len(draws), product_size):
        eta = design.compute_eta(draws[start : start + product_size])
        for offset in range(0, eta.shape[1], batch_size):
            yield design.likelihood.compute_pointwise(eta[:, offset : offset + batch_size])


def build_norm_model(
    design: NormDesign, draws: Floats, groups: tuple[NormGroup, ...], age_unit: str = "years"
) -> NormModel:
    """Build the model that scores people, from `draws` (draws, coefficients) of `design`."""
    terms = tuple(
        FittedTerm(
            block.parameter_index,
            block.term,
            block.term.complete_draws(values).round(DRAW_DECIMALS),
        )
        for block, values in zip(design.blocks, design.compute_term_values(draws), strict=True)
    )
    likelihood = design.likelihood
    return NormModel(
        curve=design.candidate.curve,
        family=likelihood.family,
        terms=terms,
        groups=groups,
        scale=likelihood.scale,
        transform=likelihood.transform,
        centre=likelihood.centre,
        spread=likelihood.spread,
        age_unit=age_unit,
    )
