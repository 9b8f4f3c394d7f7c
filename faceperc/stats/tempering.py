"""A short sequential Monte Carlo run (Del Moral, Doucet & Jasra, 2006), from an approximation.

Particles start as draws from a t approximation q to the posterior p, and pass through the
densities q (p / q)^β as β rises from 0 to 1. An accurate q takes one stage, so the run costs a
tenth of `sampler.sample_posterior`. It guarantees no effective sample size.
"""

import math

import numpy as np
from scipy.special import softmax

from faceperc.base.arrays import Floats, Ints
from faceperc.base.progress import Progress, ignore_progress
from faceperc.base.threads import limit_blas_threads
from faceperc.stats.sampler import LogProbability, StudentProposal

PARTICLE_COUNT = 128
# Each stage raises β as far as keeps this effective proportion of the particles.
MIN_ESS_PROPORTION = 0.5
# The last stage goes to β = 1 whatever remains, which bounds the cost.
MAX_STAGES = 8
# The increments of β that are tried, as proportions of the remainder.
_INCREMENT_PROPORTIONS = 0.8 ** np.arange(40)


@limit_blas_threads()
def sample_by_tempering(
    log_probability: LogProbability,
    centre: Floats,
    covariance: Floats,
    generator: np.random.Generator,
    *,
    min_draw_count: int,
    progress: Progress = ignore_progress,
) -> Floats:
    """Return at least `min_draw_count` correlated draws, as (draws, dimensions).

    The other parameters are those of `sampler.sample_posterior`.
    """
    proposal = StudentProposal(centre, covariance)
    random_state = np.random.RandomState(generator.integers(2**32))

    def evaluate_points(points: Floats) -> Floats:
        progress("Sampling the posterior", 0.0)
        with np.errstate(all="ignore"):
            values = log_probability(points)
        # Finite, so that differences are never NaN.
        return np.where(np.isfinite(values), np.maximum(values, -1e300), -1e300)

    def compute_log_ratios(points: Floats) -> Floats:
        """Return log p / q, up to a constant."""
        distances = (((points - centre) @ proposal.whitening_matrix.T) ** 2).sum(axis=1)
        log_kernel = -(proposal.df + len(centre)) / 2 * np.log1p(distances / proposal.df)
        return np.asarray(evaluate_points(points) - log_kernel)

    def move_particles(step_index: int, beta: float) -> None:
        """Take a Metropolis step in place. Both proposals are reversible with respect to q."""
        propose = (proposal.propose_crank_nicolson, proposal.propose_independent)[step_index % 2]
        proposed, _ = propose(points, random_state)
        proposed_ratios = compute_log_ratios(proposed)
        thresholds = -generator.standard_exponential(PARTICLE_COUNT)
        is_accepted = beta * (proposed_ratios - log_ratios) > thresholds
        points[is_accepted] = proposed[is_accepted]
        log_ratios[is_accepted] = proposed_ratios[is_accepted]

    points, _ = proposal.propose_independent(np.tile(centre, (PARTICLE_COUNT, 1)), random_state)
    log_ratios, remainder = compute_log_ratios(points), 1.0
    for stage in range(1, MAX_STAGES + 1):
        increment = remainder if stage == MAX_STAGES else _find_increment(log_ratios, remainder)
        indices = _resample_indices(softmax(increment * log_ratios), generator)
        points, log_ratios, remainder = points[indices], log_ratios[indices], remainder - increment
        if not remainder:
            break
        for step_index in range(2):
            move_particles(step_index, 1 - remainder)
    chain = []
    for step_index in range(math.ceil(min_draw_count / PARTICLE_COUNT)):
        move_particles(step_index, 1.0)
        chain.append(points.copy())
    return np.vstack(chain)


def _find_increment(log_ratios: Floats, remainder: float) -> float:
    """Return the largest increment of β, up to `remainder`, that keeps `MIN_ESS_PROPORTION`."""
    increments = remainder * _INCREMENT_PROPORTIONS
    ess = 1 / (softmax(increments[:, None] * log_ratios, axis=1) ** 2).sum(axis=1)
    return float(
        increments[ess >= MIN_ESS_PROPORTION * len(log_ratios)].max(initial=increments[-1])
    )


def _resample_indices(weights: Floats, generator: np.random.Generator) -> Ints:
    """Draw as many indices as there are `weights`, by systematic resampling."""
    positions = (np.arange(len(weights)) + generator.random()) / len(weights)
    return np.searchsorted(weights.cumsum()[:-1], positions)
