"""Lesson 3: data narrow the posterior and the mean's interval, but not the prediction interval.

The model is a linear regression on age. Its parameters are the mean score at `CENTRE_AGE`, the
slope in points a year, and the log of the residual SD.
"""

from dataclasses import dataclass
from functools import partial

import emcee
import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_signed
from faceperc.lessons.axes import AGE_AXIS_TITLE
from faceperc.lessons.growth import TRUE_SD, build_score_table, simulate_sample
from faceperc.lessons.interface import Lesson, LessonResult
from faceperc.norms.families.normal import Normal
from faceperc.norms.sample import NormSample
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, ORANGE, SKY_BLUE
from faceperc.reports.document import Block
from faceperc.stats.intervals import compute_hdi
from faceperc.stats.sampler import LogProbability, sample_posterior
from faceperc.stats.significance import CRITICAL_Z, SIGNIFICANCE_LEVEL

MIN_AGE, CENTRE_AGE, MAX_AGE = 6, 11, 16
AGE_GRID = np.linspace(MIN_AGE, MAX_AGE, MAX_AGE - MIN_AGE + 1)
SAMPLE_SIZES = (5, 10, 20, 50, 150, 500)
TRUE_INTERCEPT, TRUE_SLOPE = 39.0, 1.0
WALKER_COUNT, STEP_COUNT = 20, 80

_SLOPE_LIMITS = (-2.5, 2.5)
_SLOPE_GRID = np.linspace(*_SLOPE_LIMITS, 251)
_PRIOR_MEANS = np.array([40, 0, np.log(4)])
_INTERCEPT_PRIOR_SD, _LOG_SD_PRIOR_SD = 5.0, 0.3
_INTERVAL_QUANTILES = (SIGNIFICANCE_LEVEL / 2, 1 - SIGNIFICANCE_LEVEL / 2)
# Multiples of this modulo 1 are a low-discrepancy sequence: even a few children cover the ages.
_INVERSE_GOLDEN_RATIO = 0.618034


@dataclass(frozen=True)
class PosteriorSettings:
    """The first `sample_size` children of a sample, and a prior of N(0, `slope_prior_sd`)."""

    sample_size: int
    slope_prior_sd: float
    seed: int


@dataclass(frozen=True, kw_only=True, eq=False)
class PosteriorResult(LessonResult):
    """The posterior of the regression.

    Attributes
    ----------
    slope_prior_sd, slope_mean, slope_sd, slope_hdi
        The slope's prior SD, and its posterior mean, SD and 95% highest-density interval.
    mean_band, prediction_band
        The lower and upper 95% limits on `AGE_GRID`, (2, ages), of the mean and of a new score.
    walker_slopes
        Each walker's slope at each step, (steps + 1, walkers), from a start in the prior.
    """

    slope_prior_sd: float
    slope_mean: float
    slope_sd: float
    slope_hdi: tuple[float, float]
    mean_band: Floats
    prediction_band: Floats
    walker_slopes: Floats


def simulate_posterior(settings: PosteriorSettings) -> PosteriorResult:
    """Sample the posterior of the regression for the children and the prior of `settings`."""
    generator = np.random.default_rng(settings.seed)
    positions = _INVERSE_GOLDEN_RATIO * np.arange(1, SAMPLE_SIZES[-1] + 1) % 1
    age = MIN_AGE + (MAX_AGE - MIN_AGE) * positions
    full_sample = simulate_sample(age, _compute_true_means(age), generator)
    sample = full_sample.select_rows(np.arange(settings.sample_size))
    prior_sds = np.array([_INTERCEPT_PRIOR_SD, settings.slope_prior_sd, _LOG_SD_PRIOR_SD])
    log_probability = partial(_compute_log_posterior, sample, prior_sds)
    approximation = _approximate_posterior(sample, prior_sds)
    draws = sample_posterior(log_probability, *approximation, generator).draws
    mean_band, prediction_band = _compute_bands(draws, generator)
    slopes = draws[:, 1]
    lower, upper = compute_hdi(slopes)
    mean_width, prediction_width = (
        np.ptp(band[:, CENTRE_AGE - MIN_AGE]) for band in (mean_band, prediction_band)
    )
    return PosteriorResult(
        sample=build_score_table(sample, _compute_true_means(sample.age)),
        slope_prior_sd=settings.slope_prior_sd,
        slope_mean=float(slopes.mean()),
        slope_sd=float(slopes.std()),
        slope_hdi=(lower, upper),
        mean_band=mean_band,
        prediction_band=prediction_band,
        walker_slopes=_trace_walkers(log_probability, prior_sds, generator),
        verdict="Before any data, the yearly gain was 95% likely to be within "
        f"±{CRITICAL_Z * settings.slope_prior_sd:.2f} points. After {settings.sample_size} "
        f"children it is between {format_signed(lower)} and {format_signed(upper)}. At age "
        f"{CENTRE_AGE} the band of the mean is {mean_width:.1f} points wide, and the band of one "
        f"child {prediction_width:.1f}.",
        truth=f"Children gain {TRUE_SLOPE:.2f} points a year, which is "
        f"{'inside' if lower <= TRUE_SLOPE <= upper else 'outside'} the posterior's 95% interval. "
        f"Children of one age differ with an SD of {TRUE_SD:g}, so 95% of them span "
        f"{2 * CRITICAL_Z * TRUE_SD:.1f} points.",
    )


def _compute_true_means(age: Floats) -> Floats:
    return TRUE_INTERCEPT + TRUE_SLOPE * (age - CENTRE_AGE)


def _compute_means(parameters: Floats, age: Floats) -> Floats:
    """Return the mean scores, (draws, ages), for `parameters`, (draws, 3)."""
    return parameters[:, :1] + parameters[:, 1:2] * (age - CENTRE_AGE)


def _compute_log_posterior(sample: NormSample, prior_sds: Floats, parameters: Floats) -> Floats:
    """Return the unnormalised log posterior of each row of `parameters`, (draws, 3)."""
    eta = np.stack(np.broadcast_arrays(_compute_means(parameters, sample.age), parameters[:, 2:]))
    log_likelihood = Normal().compute_log_density(eta, sample.raw_scores).sum(axis=1)
    log_prior = -(((parameters - _PRIOR_MEANS) / prior_sds) ** 2).sum(axis=1) / 2
    return np.asarray(log_likelihood + log_prior)


def _approximate_posterior(sample: NormSample, prior_sds: Floats) -> tuple[Floats, Floats]:
    """Return a mean and a covariance to start the sampler, with the residual SD at its prior's."""
    design = _compute_means(np.eye(3), sample.age)
    variance = np.exp(2 * _PRIOR_MEANS[2])
    information = design @ design.T / variance + np.diag([0, 0, 2 * len(sample)])
    covariance = np.linalg.inv(information + np.diag(prior_sds**-2))
    gradient = design @ (sample.raw_scores - _PRIOR_MEANS @ design) / variance
    return _PRIOR_MEANS + covariance @ gradient, covariance.astype(float)


def _compute_bands(draws: Floats, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the 95% limits of the mean and of a new score, from posterior `draws`."""
    means = _compute_means(draws, AGE_GRID)
    scores = means + np.exp(draws[:, 2:]) * generator.standard_normal((len(draws), 1))
    return (
        np.quantile(means, _INTERVAL_QUANTILES, axis=0),
        np.quantile(scores, _INTERVAL_QUANTILES, axis=0),
    )


def _trace_walkers(
    log_probability: LogProbability, prior_sds: Floats, generator: np.random.Generator
) -> Floats:
    """Run emcee's stretch move from draws of the prior, and return the slopes at each step.

    `sample_posterior` starts at the mode, so its chains have no burn-in to show.
    """
    start = generator.normal(_PRIOR_MEANS, prior_sds, (WALKER_COUNT, len(prior_sds)))
    random_state = np.random.RandomState(generator.integers(2**32)).get_state()
    sampler = emcee.EnsembleSampler(*start.shape, log_probability, vectorize=True)
    sampler.run_mcmc(emcee.State(start, random_state=random_state), STEP_COUNT)
    return np.vstack([start[:, 1], sampler.get_chain()[..., 1]])


def build_blocks(result: PosteriorResult, show_truth: bool) -> list[Block]:
    """Chart the slope's prior and posterior, the two bands, and the walkers."""
    slope_axis = Axis("Points gained a year", _SLOPE_LIMITS)
    prior_density = _compute_normal_density(0, result.slope_prior_sd)
    # The posterior is nearly normal, and a histogram would show the sampler's noise.
    posterior_density = _compute_normal_density(result.slope_mean, result.slope_sd)
    steps, walkers = np.indices(result.walker_slopes.shape).reshape(2, -1)
    true_means = _compute_true_means(AGE_GRID)
    return [
        build_series_chart(
            "Where a curve is high, that yearly gain is believable. The prior is the belief before "
            "the data, and the posterior the belief after.",
            slope_axis,
            Axis("Belief", ticks=()),
            Series(SeriesKind.BAND, "Prior", ORANGE, _SLOPE_GRID, prior_density, 0),
            Series(SeriesKind.BAND, "Posterior", BLUE, _SLOPE_GRID, posterior_density, 0),
            Series(SeriesKind.LINE, "", BLUE, _SLOPE_GRID, posterior_density),
            Series(SeriesKind.RULE, "Truth", TRUTH_COLOUR, TRUE_SLOPE),
            height=240,
            show_truth=show_truth,
        ),
        build_series_chart(
            "The inner band is 95% likely to hold the average score at each age. The outer band is "
            "95% likely to hold the next child's score. Dots are the children tested.",
            Axis(AGE_AXIS_TITLE, (MIN_AGE, MAX_AGE), tuple(range(MIN_AGE, MAX_AGE + 1, 2))),
            Axis("Score", (20, 58)),
            Series(SeriesKind.BAND, "One child", SKY_BLUE, AGE_GRID, *result.prediction_band),
            Series(SeriesKind.SCATTER, "", ORANGE, result.sample["age"], result.sample["raw"]),
            Series(SeriesKind.BAND, "The mean", BLUE, AGE_GRID, *result.mean_band),
            *(Series(SeriesKind.TRACES, "", BLUE, AGE_GRID, edge, 0) for edge in result.mean_band),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, AGE_GRID, true_means),
            show_truth=show_truth,
        ),
        build_series_chart(
            f"How a computer finds the posterior. {WALKER_COUNT} walkers start at guesses from "
            "the prior, and tend to step towards values that suit the data better. Once they have "
            "settled, the places that they visit are the posterior.",
            Axis("Step", (0, STEP_COUNT)),
            slope_axis,
            Series(
                SeriesKind.TRACES, "Walkers", BLUE, steps, result.walker_slopes.ravel(), walkers
            ),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, [0, STEP_COUNT], TRUE_SLOPE),
            show_truth=show_truth,
        ),
    ]


def _compute_normal_density(mean: float, sd: float) -> Floats:
    return np.exp(Normal().compute_log_density(np.array([mean, np.log(sd)]), _SLOPE_GRID))


LESSON = Lesson("posterior", simulate_posterior, build_blocks)
