"""The posterior mode of a norm model, by Newton's method, and the normal approximation there."""

from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement, pairwise

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.progress import Progress, ignore_progress
from faceperc.norms.design import NormDesign
from faceperc.norms.families.interface import LOCATION_INDEX, SPREAD_INDEX
from faceperc.norms.likelihood import Curvature
from faceperc.norms.priors import LOG_TAU_PRIOR_SD

MAX_ITERATIONS = 60
MAX_STEP_HALVINGS = 25
# A gain in log-probability too small to change a choice of model or a proposal.
MIN_GAIN = 0.01
# A step is rescaled, by at most the maximum, if its best length is further than this from 1.
STEP_LENGTH_TOLERANCE, MAX_STEP_LENGTH = 0.25, 3.0
# Updates of log τ in each iteration. They need no evaluation of the likelihood.
SCORING_STEP_COUNT = 4
# Added to the residual SD, so that its log is finite for a perfect fit.
MIN_INITIAL_SD = 0.01


@dataclass(frozen=True, eq=False)
class PosteriorMode:
    """Near the mode, the log-likelihood is `linear_term` · θ − ½ θ' `information` θ + a constant.

    Attributes
    ----------
    coefficients
        θ at the mode.
    log_tau, log_tau_sd
        For each penalty, the estimate of log τ and its SD.
    elpd
        (people,): each person's contribution to the WAIC.
    location_weights
        (people,): each person's information about the location.
    """

    coefficients: Floats
    information: Floats
    linear_term: Floats
    log_tau: Floats
    log_tau_sd: Floats
    elpd: Floats
    location_weights: Floats


def find_mode(design: NormDesign, progress: Progress = ignore_progress) -> PosteriorMode:
    """Find the mode of `design`, alternating Newton steps with updates of each τ."""
    coefficients, log_tau = _compute_initial_coefficients(design), design.prior_log_tau
    damping, previous_change = np.ones(len(log_tau)), np.zeros(len(log_tau))
    with np.errstate(all="ignore"):
        for _ in range(MAX_ITERATIONS):
            progress("Finding the best fit", 0.0)
            eta = design.compute_eta(coefficients)
            log_likelihoods, eta_gradient, curvature = design.likelihood.compute_derivatives(eta)
            gradient, information = _apply_chain_rule(design, eta_gradient, curvature)
            linear_term = gradient + information @ coefficients
            target, log_tau_sd = update_log_tau(design, information, linear_term, log_tau)
            # τ and the information depend on each other, and can oscillate unless damped.
            change = target - log_tau
            damping = np.where(
                change * previous_change < 0, damping / 2, np.minimum(1.25 * damping, 1)
            )
            log_tau, previous_change = log_tau + damping * change, change
            precision = design.compute_prior_precision(log_tau)
            covariance = np.linalg.inv(information + np.diag(precision)).astype(float)
            step = covariance @ linear_term - coefficients
            slope = step @ (gradient - precision * coefficients)
            proposal, gain = _search_line(
                design, coefficients, step, precision, log_likelihoods.sum(), slope
            )
            if gain < MIN_GAIN:
                break
            coefficients = proposal
    return PosteriorMode(
        coefficients=coefficients,
        information=information,
        linear_term=linear_term,
        log_tau=log_tau,
        log_tau_sd=log_tau_sd,
        elpd=log_likelihoods - _compute_optimism(design, eta_gradient, curvature, covariance),
        location_weights=np.maximum(curvature(LOCATION_INDEX, LOCATION_INDEX), 0),
    )


def _compute_initial_coefficients(design: NormDesign) -> Floats:
    """Return ridge estimates for the location, a constant spread, and 0 for the shape."""
    matrix, indices = design.parameter_matrices[LOCATION_INDEX]
    scores = design.likelihood.location_scores
    ridge = np.diag(design.compute_prior_precision(design.prior_log_tau)[indices]) * scores.var()
    coefficients = np.zeros(design.coefficient_count)
    coefficients[indices] = np.linalg.solve(matrix @ matrix.T + ridge, matrix @ scores)
    residual_sd = (scores - coefficients[indices] @ matrix).std() + MIN_INITIAL_SD
    initial_spread = design.likelihood.family.compute_initial_spread(residual_sd)
    coefficients[design.get_intercept_index(SPREAD_INDEX)] = initial_spread
    return coefficients


def _apply_chain_rule(
    design: NormDesign, eta_gradient: Floats, curvature: Curvature
) -> tuple[Floats, Floats]:
    """Return the gradient and the information in the coefficients, with absolute eigenvalues."""
    matrices, indices = zip(*design.parameter_matrices, strict=True)
    # Built in the order of the parameters, in which each submatrix is a slice.
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, indices), initial=0))]
    upper_triangle = np.zeros((design.coefficient_count,) * 2)
    for first, second in combinations_with_replacement(range(len(matrices)), 2):
        weighted = matrices[second] * curvature(first, second)
        upper_triangle[spans[first], spans[second]] = matrices[first] @ weighted.T
    order = np.argsort(np.concatenate(indices))
    gradient = np.concatenate([*map(np.matmul, matrices, eta_gradient, strict=True)])[order]
    eigenvalues, eigenvectors = np.linalg.eigh(upper_triangle, "U")
    eigenvectors = eigenvectors[order]
    return gradient, eigenvectors * np.abs(eigenvalues) @ eigenvectors.T


def update_log_tau(
    design: NormDesign, information: Floats, linear_term: Floats, log_tau: Floats
) -> tuple[Floats, Floats]:
    """Return `log_tau` after scoring steps with the coefficients integrated out, and its SD."""
    for _ in range(SCORING_STEP_COUNT):
        precision = design.compute_prior_precision(log_tau)
        covariance = np.linalg.inv(information + np.diag(precision))
        effective_df = design.penalty_indicators @ (1 - precision * covariance.diagonal())
        penalty = design.penalty_indicators @ (precision * (covariance @ linear_term) ** 2)
        gradient = penalty - effective_df - (log_tau - design.prior_log_tau) / LOG_TAU_PRIOR_SD**2
        variance = 1 / (effective_df + penalty + LOG_TAU_PRIOR_SD**-2)
        log_tau = log_tau + gradient * variance
    return log_tau, np.sqrt(1 / (effective_df + LOG_TAU_PRIOR_SD**-2))


def _search_line(
    design: NormDesign,
    start: Floats,
    step: Floats,
    precision: Floats,
    log_likelihood: float,
    slope: float,
) -> tuple[Floats, float]:
    """Return coefficients along `step` that raise the log posterior, and the gain.

    `slope` is the derivative of the log posterior along `step`, at `start`.
    """

    def compute_gain(length: float) -> float:
        proposal = start + length * step
        gain = design.likelihood.compute_pointwise(design.compute_eta(proposal)).sum()
        return float(gain - log_likelihood - precision @ (proposal**2 - start**2) / 2)

    for halving_count in range(MAX_STEP_HALVINGS):
        length = 0.5**halving_count
        if (gain := compute_gain(length)) > 0:
            # The vertex of a parabola corrects a curvature that is too high or too low.
            factor = 0.5 / max(1 - gain / (length * slope), 0.5 / MAX_STEP_LENGTH)
            if abs(factor - 1) > STEP_LENGTH_TOLERANCE and gain > MIN_GAIN:
                gain, length = max((gain, length), (compute_gain(factor * length), factor * length))
            return start + length * step, gain
    return start, 0.0


def _compute_optimism(
    design: NormDesign, eta_gradient: Floats, curvature: Curvature, covariance: Floats
) -> Floats:
    """Return the WAIC's deduction from each log-likelihood at the mode, to second order."""
    optimism = np.zeros(len(design.sample))
    pairs = combinations_with_replacement(enumerate(design.parameter_matrices), 2)
    for (first, (right, columns)), (second, (left, rows)) in pairs:
        eta_covariance = np.einsum("kr,kr->r", covariance[np.ix_(rows, columns)] @ right, left)
        gradient_product = eta_gradient[first] * eta_gradient[second]
        pair_optimism = eta_covariance * (gradient_product + curvature(first, second))
        optimism += pair_optimism / 2 if first == second else pair_optimism
    return optimism
