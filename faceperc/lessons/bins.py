"""Lesson 1: binned norms are discontinuous in age, and need a larger sample than a curve."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_count, format_percentile
from faceperc.base.seed import DEFAULT_SEED
from faceperc.lessons.axes import AGE_AXIS_TITLE
from faceperc.lessons.growth import (
    TRUE_SD,
    build_score_table,
    compute_inverse_growth,
    fit_at_mode,
    predict_mean_and_sd,
    simulate_sample,
)
from faceperc.lessons.interface import Lesson, LessonResult
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.sample import NormSample
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, GREY, ORANGE
from faceperc.reports.document import Block
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

MIN_AGE, BIRTHDAY_AGE, MAX_AGE = 5, 9, 17
BIN_WIDTHS = (1, 2, 4)
"""In years. Each gives a bin edge at `BIRTHDAY_AGE`."""
SAMPLE_SIZES = (60, 120, 240, 480, 960, 1920)
REPLICATION_COUNT = 20
# A fifth of an SD, in standard-score points.
TARGET_ERROR = 3

# Every three months, and the day before each birthday.
AGE_GRID = np.union1d(
    np.arange(MIN_AGE, MAX_AGE, 0.25), np.arange(MIN_AGE, MAX_AGE) + 1 - 1 / 365
).astype(np.float64)


@dataclass(frozen=True)
class BinsSettings:
    """One raw `score`, on norms from `sample_size` children in bins of `bin_width` years."""

    bin_width: int
    score: int
    sample_size: int
    seed: int


@dataclass(frozen=True, kw_only=True, eq=False)
class BinsResult(LessonResult):
    """Binned norms compared with a spline.

    Attributes
    ----------
    binned_percentiles, curve_percentiles, true_percentiles
        The score's percentile at each age of `AGE_GRID`.
    binned_errors, curve_errors
        The median RMS error of standard scores at each of `SAMPLE_SIZES`.
    """

    binned_percentiles: Floats
    curve_percentiles: Floats
    true_percentiles: Floats
    binned_errors: Floats
    curve_errors: Floats


def simulate_bins(settings: BinsSettings) -> BinsResult:
    """Compute the percentile of `settings.score` at every age, in bins and on a curve."""
    sample = _simulate_children(settings.sample_size, np.random.default_rng(settings.seed))
    binned_percentiles, curve_percentiles, true_percentiles = (
        to_percentile((settings.score - mean) / sd)
        for mean, sd in (
            _predict_from_bins(sample, settings.bin_width, AGE_GRID),
            _predict_from_spline(sample, AGE_GRID),
            (compute_inverse_growth(AGE_GRID), TRUE_SD),
        )
    )
    birthday_index = int(np.searchsorted(AGE_GRID, BIRTHDAY_AGE))
    binned_texts, curve_texts = (
        [format_percentile(percentiles[index]) for index in (birthday_index - 1, birthday_index)]
        for percentiles in (binned_percentiles, curve_percentiles)
    )
    curve_errors, errors_by_width = _simulate_errors()
    binned_errors = errors_by_width[settings.bin_width]
    return BinsResult(
        sample=build_score_table(sample, compute_inverse_growth(sample.age)),
        binned_percentiles=binned_percentiles,
        curve_percentiles=curve_percentiles,
        true_percentiles=true_percentiles,
        binned_errors=binned_errors,
        curve_errors=curve_errors,
        verdict=f"In bins of {format_count(settings.bin_width, 'year')}, a score of "
        f"{settings.score} is at percentile {binned_texts[0]} the day before the {BIRTHDAY_AGE}th "
        f"birthday, and {binned_texts[1]} on the day. On the curve it is {curve_texts[0]} and then "
        f"{curve_texts[1]}. To bring the typical error down to {TARGET_ERROR} standard-score "
        f"points, the curve {_format_required_size(curve_errors)}, and binning "
        f"{_format_required_size(binned_errors)}.",
        truth=f"Ability grows smoothly, and a score of {settings.score} at {BIRTHDAY_AGE} is "
        f"really at percentile {format_percentile(true_percentiles[birthday_index])}.",
    )


def _simulate_children(sample_size: int, generator: np.random.Generator) -> NormSample:
    """Simulate `sample_size` children of evenly spaced ages, which is the best case for bins."""
    age = np.linspace(MIN_AGE, MAX_AGE - 0.01, sample_size)
    return simulate_sample(age, compute_inverse_growth(age), generator)


def _predict_from_bins(sample: NormSample, bin_width: int, age: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the SD of the scores of `sample` in the bin of each `age`."""
    sample_bins, age_bins = (
        ((ages - MIN_AGE) // bin_width).astype(int) for ages in (sample.age, age)
    )
    counts = np.bincount(sample_bins)
    means = np.bincount(sample_bins, sample.raw_scores) / counts
    sds = np.sqrt(
        np.bincount(sample_bins, (sample.raw_scores - means[sample_bins]) ** 2) / (counts - 1)
    )
    return means[age_bins], sds[age_bins]


def _predict_from_spline(sample: NormSample, age: Floats) -> tuple[Floats, Floats]:
    model, _ = fit_at_mode(sample, SplineCurve())
    return predict_mean_and_sd(model, age)


@cache
def _simulate_errors() -> tuple[Floats, dict[int, Floats]]:
    """Return the median errors at `SAMPLE_SIZES` of the spline, and of the bins by their width."""
    generator = np.random.default_rng(DEFAULT_SEED)
    age = np.arange(MIN_AGE + 0.05, MAX_AGE, 0.1)
    errors = np.empty((1 + len(BIN_WIDTHS), len(SAMPLE_SIZES), REPLICATION_COUNT))
    for size_index, replication in np.ndindex(len(SAMPLE_SIZES), REPLICATION_COUNT):
        sample = _simulate_children(SAMPLE_SIZES[size_index], generator)
        binned_norms = [_predict_from_bins(sample, width, age) for width in BIN_WIDTHS]
        mean, sd = np.stack([_predict_from_spline(sample, age), *binned_norms], axis=1)
        # The mean squared error of z, over all children of one age.
        squared_errors = ((compute_inverse_growth(age) - mean) / sd) ** 2 + (TRUE_SD / sd - 1) ** 2
        errors[:, size_index, replication] = STANDARD_SCALE.sd * np.sqrt(
            squared_errors.mean(axis=1)
        )
    curve_errors, *binned_errors = np.median(errors, axis=2)
    return curve_errors, dict(zip(BIN_WIDTHS, binned_errors, strict=True))


def _format_required_size(errors: Floats) -> str:
    """Format the sample size at which `errors`, interpolated in log size, reach `TARGET_ERROR`."""
    if errors[-1] > TARGET_ERROR:
        return f"falls short even with {SAMPLE_SIZES[-1]:,} children"
    sample_size = np.exp(np.interp(-TARGET_ERROR, -errors, np.log(SAMPLE_SIZES)))
    return f"needs about {round(sample_size, -1):,.0f} children"


def build_blocks(result: BinsResult, show_truth: bool) -> list[Block]:
    """Chart the score's percentile by age, and each method's error by sample size."""
    size_limits = (50, 2300)
    return [
        build_series_chart(
            "The percentile that this one score earns at each age. It falls, as older children do "
            "better: in steps with bins, and smoothly on a curve.",
            Axis(AGE_AXIS_TITLE, (MIN_AGE, MAX_AGE), tuple(range(MIN_AGE, MAX_AGE + 1, 2))),
            Axis("Percentile", (0, 100)),
            Series(SeriesKind.RULE, f"{BIRTHDAY_AGE}th birthday", GREY, BIRTHDAY_AGE),
            Series(SeriesKind.LINE, "Age bins", ORANGE, AGE_GRID, result.binned_percentiles),
            Series(SeriesKind.LINE, "Curve", BLUE, AGE_GRID, result.curve_percentiles),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, AGE_GRID, result.true_percentiles),
            show_truth=show_truth,
        ),
        build_series_chart(
            "How far a child's standard score (mean 100, SD 15) is typically off because of the "
            f"norms, over {REPLICATION_COUNT} simulated studies of each size. Lower is better.",
            Axis("Children in the study", size_limits, SAMPLE_SIZES, is_logarithmic=True),
            Axis("Error (points)", (0, 14)),
            Series(SeriesKind.LINE, "Age bins", ORANGE, SAMPLE_SIZES, result.binned_errors),
            Series(SeriesKind.LINE, "Curve", BLUE, SAMPLE_SIZES, result.curve_errors),
            Series(SeriesKind.DASHED, "Good enough", GREY, size_limits, TARGET_ERROR),
            show_truth=show_truth,
        ),
    ]


LESSON = Lesson("bins", simulate_bins, build_blocks)
