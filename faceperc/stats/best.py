"""Bayesian estimation of two groups: Kruschke's (2013) BEST.

Each group's scores follow a t distribution with its own centre μ and scale σ, and a shared ν that
lets the tails be heavy. The priors are his: μ normal and σ uniform, each 1,000 pooled SDs wide,
and ν − 1 exponential with mean 29.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln

from faceperc.base.arrays import Floats, Ints
from faceperc.base.progress import Progress, ignore_progress
from faceperc.stats.sampler import LogProbability, sample_posterior

# A group has a centre and a scale, so it needs more than two scores.
MIN_GROUP_SIZE = 3
PRIOR_WIDTH = 1000
NORMALITY_PRIOR_MEAN = 29
# The limits of an HDI need more draws than a mean does.
DIFFERENCE_TARGET_ESS = 10_000
# A group with more distinct scores is binned, at this proportion of its interquartile range.
MAX_DISTINCT_SCORES = 500
BIN_WIDTH_IN_IQRS = 0.01
# A narrower posterior of a paired difference would be comparable to its Monte Carlo error.
MIN_PAIRED_WIDTH_RATIO = 0.1


@dataclass(frozen=True, eq=False)
class BestPosterior:
    """Posterior draws for two groups.

    Attributes
    ----------
    centres, scales
        (draws, 2): μ and σ of each group.
    normality
        (draws,): ν.
    ess
        The effective sample size of `difference`.
    """

    centres: Floats
    scales: Floats
    normality: Floats
    ess: float

    @property
    def difference(self) -> Floats:
        """Draws of the second group's centre minus the first group's."""
        return self.centres[:, 1] - self.centres[:, 0]

    @property
    def effect_size(self) -> Floats:
        """Draws of `difference` divided by the root mean square of the scales."""
        return np.asarray(self.difference / np.sqrt(np.square(self.scales).mean(axis=1)))


def fit_best(
    first_scores: Floats,
    second_scores: Floats,
    generator: np.random.Generator,
    progress: Progress = ignore_progress,
) -> BestPosterior:
    """Sample the posterior of two groups.

    `first_scores` and `second_scores` each have at least `MIN_GROUP_SIZE` finite values, and
    together at least two distinct ones.
    """
    groups = first_scores, second_scores
    pooled_scores = np.concatenate(groups)
    pooled_mean, pooled_sd = pooled_scores.mean(), pooled_scores.std(ddof=1)
    frequencies = [_count_scores((scores - pooled_mean) / pooled_sd) for scores in groups]
    medians = (np.array([np.median(scores) for scores in groups]) - pooled_mean) / pooled_sd
    # Where most scores tie, as at a ceiling, σ would shrink to 0. Its bound is the rounding error.
    score_step = np.diff(np.unique(pooled_scores)).min() / pooled_sd
    min_scale = max(score_step / np.sqrt(12), 1 / PRIOR_WIDTH)

    def to_parameters(points: Floats) -> tuple[Floats, Floats, Floats]:
        # Measuring μ in units of σ removes the funnel from a small group's posterior.
        scales = min_scale + np.exp(points[:, 2:4])
        return medians + scales * points[:, :2], scales, 1 + np.exp(points[:, 4])

    def compute_log_probability(points: Floats) -> Floats:
        centres, scales, normality = to_parameters(points)
        centre_penalty = np.square(centres / PRIOR_WIDTH).sum(axis=1) / 2
        log_density = points[:, 2:].sum(axis=1) + np.log(scales).sum(axis=1)
        log_density -= (normality - 1) / NORMALITY_PRIOR_MEAN + centre_penalty
        for (values, counts), centre, scale in zip(frequencies, centres.T, scales.T, strict=True):
            width = scale * np.sqrt(normality)
            log_kernels = np.log1p(np.square((values[:, np.newaxis] - centre) / width))
            log_density -= (normality + 1) / 2 * (counts @ log_kernels)
            log_density -= counts.sum() * (np.log(width) + betaln(0.5, normality / 2))
        return np.where(scales.max(axis=1) < PRIOR_WIDTH, log_density, -np.inf)

    group_sizes = np.array([len(scores) for scores in groups])
    posterior = sample_posterior(
        compute_log_probability,
        *_approximate_posterior(compute_log_probability, group_sizes),
        generator,
        compute_quantities=lambda points: np.diff(to_parameters(points)[0]),
        target_ess=DIFFERENCE_TARGET_ESS,
        progress=progress,
    )
    centres, scales, normality = to_parameters(posterior.draws)
    return BestPosterior(
        pooled_mean + pooled_sd * centres, pooled_sd * scales, normality, float(posterior.ess.min())
    )


def adjust_for_pairing(
    posterior: BestPosterior, scores: tuple[Floats, Floats], people: tuple[Ints, Ints]
) -> BestPosterior:
    """Rescale the draws of the difference for the `people` who have `scores` in both groups.

    `fit_best` gives each centre the right variance, v₁ and v₂, but makes the two independent. Their
    sandwich correlation r is the sum of ψ₁ψ₂ over those people, divided by √(Σψ₁² Σψ₂²) over
    everyone, where ψ = z / (ν + z²) is a score's influence on its centre. The difference then has
    the variance v₁ + v₂ − 2r√(v₁v₂), which for complete normal pairs is that of the paired t test.
    `people` are distinct within a group.
    """
    _, first_indices, second_indices = np.intersect1d(*people, return_indices=True)
    centres, scales = np.median(posterior.centres, axis=0), np.median(posterior.scales, axis=0)
    z_scores = [(scores[group] - centres[group]) / scales[group] for group in (0, 1)]
    first, second = (z / (np.median(posterior.normality) + z**2) for z in z_scores)
    # Centring removes the Monte Carlo error of the centres, which matters where scores tie.
    first, second = first - first.mean(), second - second.mean()
    if not len(first_indices) or min(np.ptp(first), np.ptp(second)) == 0:
        return posterior
    correlation = first[first_indices] @ second[second_indices]
    correlation /= np.linalg.norm(first) * np.linalg.norm(second)
    # Interquartile ranges stand in for SDs, which a small group's posterior lacks.
    widths = np.ptp(np.quantile(posterior.centres, [0.25, 0.75], axis=0), axis=0)
    variance_ratio = 1 - 2 * correlation * widths.prod() / (widths @ widths)
    width_ratio = np.sqrt(max(variance_ratio, MIN_PAIRED_WIDTH_RATIO**2))
    shifts = (width_ratio - 1) * (posterior.difference - np.median(posterior.difference))
    return replace(posterior, centres=posterior.centres + np.outer(shifts, [-0.5, 0.5]))


def compute_cohens_d(first_scores: Floats, second_scores: Floats) -> float:
    """Compute the second mean minus the first, in pooled SDs, or NaN if neither group varies."""
    sum_of_squares = sum(len(scores) * scores.var() for scores in (first_scores, second_scores))
    pooled_sd = np.sqrt(sum_of_squares / (len(first_scores) + len(second_scores) - 2))
    return float((second_scores.mean() - first_scores.mean()) / pooled_sd) if pooled_sd else np.nan


def _count_scores(scores: Floats) -> tuple[Floats, Floats]:
    """Return the distinct or binned `scores` and their counts, which bounds a likelihood's cost."""
    values, counts = np.unique(scores, return_counts=True)
    if len(values) > MAX_DISTINCT_SCORES:
        bin_width = BIN_WIDTH_IN_IQRS * (np.ptp(np.quantile(scores, [0.25, 0.75])) or scores.std())
        _, bin_indices, counts = np.unique(
            np.rint(scores / bin_width), return_inverse=True, return_counts=True
        )
        values = np.bincount(bin_indices, scores) / counts
    return values, counts.astype(float)


def _approximate_posterior(
    log_probability: LogProbability, group_sizes: Ints
) -> tuple[Floats, Floats]:
    """Return the mode of `log_probability`, and a diagonal covariance for the sampler to refine."""

    def compute_loss(point: Floats) -> float:
        return float(-log_probability(point[np.newaxis])[0] / group_sizes.sum())

    bounds = [(-np.inf, np.inf)] * 2 + [(-20.0, 6.0)] * 3
    mode = minimize(compute_loss, np.array([0.0, 0, -1, -1, 2]), bounds=bounds, tol=1e-12).x
    # The curvature along each axis, from finite differences of about one posterior SD.
    steps = np.r_[group_sizes**-0.5, group_sizes**-0.5, 0.1]
    neighbours = mode + np.vstack([np.diag(steps), -np.diag(steps)])
    neighbour_sums = log_probability(neighbours).reshape(2, -1).sum(axis=0)
    curvature = (2 * log_probability(mode[np.newaxis]) - neighbour_sums) / steps**2
    return mode, np.diag(2 / np.maximum(curvature, 0.5))
