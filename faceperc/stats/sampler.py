"""Posterior draws from emcee (Foreman-Mackey et al., 2013), for any vectorised log-probability.

Most steps propose from a multivariate t fitted to the posterior, which gives nearly independent
draws where it fits. The other steps are local, and keep the walkers mixing where it does not.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from faceperc.base.arrays import Floats
from faceperc.base.progress import Progress, ignore_progress
from faceperc.base.threads import limit_blas_threads

type LogProbability = Callable[[Floats], Floats]
"""Maps (walkers, dimensions) to (walkers,), up to a constant. −inf or NaN rejects a point."""

TARGET_ESS = 1000
WALKER_COUNT = 128
# The ESS is estimated from autocorrelations, which need chains of some length.
MIN_STEPS = 24
MAX_STEPS = 2000
# Warm-up round r has r times this many steps.
WARM_UP_STEPS = 8
MAX_WARM_UP_ROUNDS = 12
# A proposal with this acceptance rate is not refitted, and its posterior counts as easy.
TARGET_ACCEPTANCE_RATE = 0.45
# Above this acceptance rate the walkers mix, so two rounds show whether refitting still helps.
MIN_MIXING_ACCEPTANCE_RATE = 0.2
# The proportion of local steps: in the warm-up or a hard posterior, and in an easy posterior.
HARD_LOCAL_PROPORTION, EASY_LOCAL_PROPORTION = 0.3, 0.1
# With a lower ESS per draw, a posterior counts as hard whatever its acceptance rate.
MIN_ESS_PER_DRAW = 0.08
# Heavier tails than the posterior's keep a walker from stalling in a tail.
PROPOSAL_DF = 6
# A partial step redraws this proportion of the coordinates, from a t with still heavier tails.
REDRAWN_PROPORTION, PARTIAL_PROPOSAL_DF = 0.5, 4
# The range of a Crank–Nicolson step's angle. At π / 2 the proposal is independent of the walker.
CRANK_NICOLSON_ANGLES = (0.3, 1.5)
# Stands for −inf, whose differences would be NaN in the acceptance ratio.
_MIN_LOG_PROBABILITY = -1e300


@dataclass(frozen=True, eq=False)
class PosteriorSample:
    """The draws of `sample_posterior`.

    The walkers share a proposal and are not independent chains, so there is no R-hat.

    Attributes
    ----------
    chain
        (steps, walkers, dimensions).
    quantities
        (steps, walkers, quantities): the monitored functions of `chain`.
    ess
        (quantities,): the effective sample size of each.
    """

    chain: Floats
    quantities: Floats
    ess: Floats

    @property
    def draws(self) -> Floats:
        """The chain as (draws, dimensions)."""
        return self.chain.reshape(-1, self.chain.shape[-1])


class _SamplerState(NamedTuple):
    """The walkers' positions, their log-probabilities, and the state of emcee's generator."""

    points: Floats
    log_probabilities: Floats
    random_state: Any


@limit_blas_threads()
def sample_posterior(
    log_probability: LogProbability,
    centre: Floats,
    covariance: Floats,
    generator: np.random.Generator,
    *,
    compute_quantities: Callable[[Floats], Floats] = np.asarray,
    target_ess: float = TARGET_ESS,
    min_steps: int = MIN_STEPS,
    progress: Progress = ignore_progress,
) -> PosteriorSample:
    """Sample until each monitored quantity reaches the target ESS, or for `MAX_STEPS`.

    Parameters
    ----------
    log_probability
        The log posterior density, of unbounded parameters.
    centre, covariance
        An approximation to the posterior, for the first proposal.
    generator
        Seeds emcee's generator.
    compute_quantities
        Maps (draws, dimensions) to the monitored (draws, quantities).
    target_ess
        The effective sample size (ESS) that each quantity must reach.
    min_steps
        The length of the first run after the warm-up, if over `MIN_STEPS`.

    Returns
    -------
    PosteriorSample
        The caller checks its `ess`, which is under `target_ess` if `MAX_STEPS` ended the run.
    """
    completed_fraction = 0.0

    def evaluate_points(points: Floats) -> Floats:
        progress("Sampling the posterior", completed_fraction)
        with np.errstate(all="ignore"):
            log_probabilities = log_probability(points)
        return np.where(np.isfinite(log_probabilities), log_probabilities, _MIN_LOG_PROBABILITY)

    proposal, state, acceptance_rate = _run_warm_up(
        evaluate_points, StudentProposal(centre, covariance), generator
    )
    is_easy = acceptance_rate >= TARGET_ACCEPTANCE_RATE
    chains, quantity_chains, step_count = [], [], max(min_steps, MIN_STEPS)
    while step_count > 0:
        local_proportion = EASY_LOCAL_PROPORTION if is_easy else HARD_LOCAL_PROPORTION
        chain, state, _ = _run_sampler(
            evaluate_points, proposal, state, step_count, local_proportion
        )
        chains.append(chain)
        quantity_chains.append(_evaluate_quantities(chain, compute_quantities))
        quantities = np.concatenate(quantity_chains)
        ess = compute_ess(quantities)
        if ess.min() < MIN_ESS_PER_DRAW * len(quantities) * WALKER_COUNT:
            is_easy = False
            # The walkers may have reached a region that the warm-up missed.
            draws = np.concatenate(chains).reshape(-1, len(centre))
            proposal = proposal.adapt_to_draws(draws, float(np.median(ess)))
        completed_fraction = max(completed_fraction, min(ess.min() / target_ess, 1.0))
        step_count = _estimate_remaining_steps(len(quantities), ess.min(), target_ess)
    return PosteriorSample(np.concatenate(chains), quantities, ess)


def compute_ess(chain: Floats) -> Floats:
    """Compute the ESS of each quantity in `chain`, (steps, walkers, quantities).

    The estimator is Geyer's (1992) initial monotone sequence. Deviations are from the mean of all
    walkers, so a stalled walker lowers the ESS.
    """
    return np.array([_compute_quantity_ess(traces.copy()) for traces in chain.T])


def _compute_quantity_ess(traces: Floats) -> float:
    """Compute the ESS of one quantity from its `traces`, (walkers, steps)."""
    step_count = traces.shape[1]
    fft_size = fft.next_fast_len(2 * step_count, real=True)
    power = np.abs(fft.rfft(traces - traces.mean(), fft_size)) ** 2
    lagged_products = fft.irfft(power.sum(axis=0), fft_size)[:step_count]
    autocovariances = lagged_products / np.arange(step_count, 0, -1)
    autocorrelations = autocovariances / (autocovariances[0] or 1)
    pair_sums = autocorrelations[: step_count - step_count % 2].reshape(-1, 2).sum(axis=1)
    autocorrelation_time = 2 * np.minimum.accumulate(np.maximum(pair_sums, 0)).sum() - 1
    return float(traces.size / max(autocorrelation_time, 1))


def _estimate_remaining_steps(step_count: int, ess: float, target_ess: float) -> int:
    """Extrapolate the steps to 110% of `target_ess`, at most doubling the `step_count` so far."""
    if ess >= target_ess:
        return 0
    estimate = np.clip(step_count * (1.1 * target_ess / ess - 1), 4, step_count)
    return min(int(estimate), MAX_STEPS - step_count)


def _evaluate_quantities(chain: Floats, compute_quantities: Callable[[Floats], Floats]) -> Floats:
    """Return (steps, walkers, quantities), evaluated only at the accepted steps of `chain`."""
    is_accepted = np.diff(chain, axis=0, prepend=np.nan).any(axis=2)
    accepted_indices = is_accepted.cumsum().reshape(is_accepted.shape) - 1
    latest_indices = np.maximum.accumulate(is_accepted * accepted_indices)
    return np.asarray(compute_quantities(chain[is_accepted])[latest_indices])


class StudentProposal:
    """A multivariate t distribution, and three Metropolis–Hastings proposals based on it.

    Each `propose_*` method takes the walkers' `points`, (walkers, dimensions), and emcee's
    generator. It returns the proposed points and the logs of their Hastings ratios.
    """

    def __init__(self, centre: Floats, covariance: Floats) -> None:
        self.centre, self.covariance = centre, covariance
        self.cholesky_factor = np.linalg.cholesky(covariance)
        self.whitening_matrix = np.linalg.inv(self.cholesky_factor)
        # In many dimensions, a t with few df is far wider than any near-normal posterior.
        self.df = PROPOSAL_DF + len(centre)

    def propose_independent(
        self, points: Floats, generator: np.random.RandomState
    ) -> tuple[Floats, Floats]:
        """Draw from the t, independently of `points`."""
        scales = np.sqrt(self.df / generator.chisquare(self.df, (len(points), 1)))
        proposed = scales * generator.standard_normal(points.shape)
        return self._build_move(self._whiten_points(points), proposed)

    def propose_crank_nicolson(
        self, points: Floats, generator: np.random.RandomState
    ) -> tuple[Floats, Floats]:
        """Take a Crank–Nicolson step of random size that preserves the t (Grumitt et al., 2024)."""
        current = self._whiten_points(points)
        walker_count, dimension_count = current.shape
        chi_squares = generator.chisquare(self.df + dimension_count, walker_count)
        variances = (self.df + (current**2).sum(axis=1)) / chi_squares
        angles = generator.uniform(*CRANK_NICOLSON_ANGLES, (walker_count, 1))
        noise = np.sqrt(variances)[:, None] * generator.standard_normal(current.shape)
        return self._build_move(current, np.cos(angles) * current + np.sin(angles) * noise)

    def propose_partial(
        self, points: Floats, generator: np.random.RandomState
    ) -> tuple[Floats, Floats]:
        """Redraw some coordinates, each from a univariate t, to leave a long, narrow tail."""
        current, df = self._whiten_points(points), PARTIAL_PROPOSAL_DF
        is_redrawn = generator.random_sample(current.shape) < REDRAWN_PROPORTION
        proposed = np.where(is_redrawn, generator.standard_t(df, current.shape), current)
        log_ratios = (df + 1) / 2 * np.log((df + proposed**2) / (df + current**2)).sum(axis=1)
        return self.centre + proposed @ self.cholesky_factor.T, log_ratios

    def adapt_to_draws(self, draws: Floats, ess: float) -> StudentProposal:
        """Return a proposal shrunk towards the moments of `draws`, the more so at a high `ess`."""
        dimension_count = len(self.centre)
        # Means and variances need far fewer draws than correlations do.
        marginal_weight = ess / (ess + dimension_count)
        joint_weight = ess / (ess + 10 * dimension_count)
        sample_covariance = np.atleast_2d(np.cov(draws.T))
        variance_ratios = sample_covariance.diagonal() / self.covariance.diagonal()
        sd_factors = np.sqrt(1 + marginal_weight * (variance_ratios - 1))
        return StudentProposal(
            self.centre + marginal_weight * (draws.mean(axis=0) - self.centre),
            (1 - joint_weight) * self.covariance * np.outer(sd_factors, sd_factors)
            + joint_weight * sample_covariance,
        )

    def _whiten_points(self, points: Floats) -> Floats:
        whitened_points: Floats = (points - self.centre) @ self.whitening_matrix.T
        return whitened_points

    def _build_move(self, current: Floats, proposed: Floats) -> tuple[Floats, Floats]:
        """Return `proposed` unwhitened, and the log of the t's density at `current` over it."""
        ratios = (self.df + (proposed**2).sum(axis=1)) / (self.df + (current**2).sum(axis=1))
        log_ratios = (self.df + current.shape[1]) / 2 * np.log(ratios)
        return self.centre + proposed @ self.cholesky_factor.T, log_ratios


def _run_warm_up(
    log_probability: LogProbability, proposal: StudentProposal, generator: np.random.Generator
) -> tuple[StudentProposal, _SamplerState, float]:
    """Sample and adapt `proposal` until its acceptance rate is on target or stops rising.

    Return the adapted proposal, the final state and the last acceptance rate.
    """
    emcee_generator = np.random.RandomState(generator.integers(2**32))
    points, _ = proposal.propose_independent(
        np.tile(proposal.centre, (WALKER_COUNT, 1)), emcee_generator
    )
    state = _SamplerState(points, log_probability(points), emcee_generator.get_state())
    previous_rate = 0.0
    for round_number in range(1, MAX_WARM_UP_ROUNDS + 1):
        chain, state, acceptance_rate = _run_sampler(
            log_probability, proposal, state, WARM_UP_STEPS * round_number, HARD_LOCAL_PROPORTION
        )
        draws = chain[len(chain) // 4 :].reshape(-1, len(proposal.centre))
        proposal = proposal.adapt_to_draws(draws, WALKER_COUNT + acceptance_rate * len(draws) / 3)
        min_round_count = 2 if acceptance_rate >= MIN_MIXING_ACCEPTANCE_RATE else 4
        has_plateaued = round_number >= min_round_count and acceptance_rate < 1.1 * previous_rate
        if acceptance_rate >= TARGET_ACCEPTANCE_RATE or has_plateaued:
            break
        previous_rate = acceptance_rate
    return proposal, state, acceptance_rate


def _run_sampler(
    log_probability: LogProbability,
    proposal: StudentProposal,
    state: _SamplerState,
    step_count: int,
    local_proportion: float,
) -> tuple[Floats, _SamplerState, float]:
    """Run emcee from `state`. Return the chain, the final state and the acceptance rate."""
    # emcee imports scipy.stats, which takes longer than loading a fit from the cache.
    import emcee

    moves = [
        (emcee.moves.MHMove(proposal.propose_independent), 1 - local_proportion),
        (emcee.moves.MHMove(proposal.propose_crank_nicolson), local_proportion / 2),
        (emcee.moves.MHMove(proposal.propose_partial), local_proportion / 2),
    ]
    sampler = emcee.EnsembleSampler(
        WALKER_COUNT, len(proposal.centre), log_probability, moves=moves
    )
    # Even when vectorised, emcee's own method loops over the walkers to look for blobs.
    sampler.compute_log_prob = lambda points: (log_probability(points), None)
    start = emcee.State(state.points, state.log_probabilities, random_state=state.random_state)
    end = sampler.run_mcmc(start, step_count, skip_initial_state_check=True)
    final_state = _SamplerState(end.coords, end.log_prob, end.random_state)
    return sampler.get_chain(), final_state, float(sampler.acceptance_fraction.mean())
