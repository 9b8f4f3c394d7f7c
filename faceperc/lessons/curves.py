"""Lesson 2: the WAIC selects a curve within the sampled ages, and does not test extrapolation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_list, format_signed
from faceperc.lessons.axes import AGE_AXIS_TITLE
from faceperc.lessons.growth import (
    build_score_table,
    compute_inverse_growth,
    fit_at_mode,
    predict_mean_and_sd,
    simulate_sample,
)
from faceperc.lessons.interface import Lesson, LessonResult
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.curves.polynomial import InverseCurve, LinearCurve, QuadraticCurve
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.waic import DECISIVE_WAIC_DIFFERENCE, WaicComparison, compare_waic
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import AMBER, BLUE, GREY, ORANGE, PINK
from faceperc.reports.document import Block, Figures

MIN_AGE, MAX_AGE = 5, 70
AGE_GRID = build_age_grid(MIN_AGE, MAX_AGE, 60)
# The page's text describes these four, so a newly registered curve is not added.
CURVES = (LinearCurve(), QuadraticCurve(), InverseCurve(), SplineCurve())
_CURVE_COLOURS = (AMBER, ORANGE, BLUE, PINK)


@dataclass(frozen=True)
class TrueCurve:
    """A test's true mean score by age. `description` completes "Scores on test A ..."."""

    compute_means: Callable[[Floats], Floats]
    description: str


TRUE_CURVES: Mapping[str, TrueCurve] = {
    "A": TrueCurve(compute_inverse_growth, "rise quickly and then level off, on an inverse curve"),
    "B": TrueCurve(
        lambda age: compute_inverse_growth(age) - 0.006 * np.maximum(age - 25, 0) ** 2,
        "rise quickly, level off, and fall ever faster after 25, which only the spline can follow",
    ),
    "C": TrueCurve(lambda age: 30 + 0.35 * age, "rise in a straight line"),
}


@dataclass(frozen=True)
class CurvesSettings:
    """`sample_size` people aged up to `max_sampled_age`, on `TRUE_CURVES[test_name]`."""

    test_name: str
    max_sampled_age: int
    sample_size: int
    seed: int


@dataclass(frozen=True, kw_only=True, eq=False)
class CurvesResult(LessonResult):
    """The fits of `CURVES` to one sample.

    Attributes
    ----------
    fitted_means, true_means
        The mean scores on `AGE_GRID`, as (curves, ages) and (ages,).
    comparison
        The WAIC of each curve.
    """

    fitted_means: Floats
    true_means: Floats
    comparison: WaicComparison


def simulate_curves(settings: CurvesSettings) -> CurvesResult:
    """Fit `CURVES` to the sample of `settings`, and extrapolate each to `MAX_AGE`."""
    true_curve = TRUE_CURVES[settings.test_name]
    age = build_age_grid(MIN_AGE, settings.max_sampled_age, settings.sample_size)
    sample_means = true_curve.compute_means(age)
    sample = simulate_sample(age, sample_means, np.random.default_rng(settings.seed))
    models, elpds = zip(*(fit_at_mode(sample, curve) for curve in CURVES), strict=True)
    comparison = compare_waic(np.array(elpds))
    fitted_means = np.array([predict_mean_and_sd(model, AGE_GRID)[0] for model in models])
    true_means = true_curve.compute_means(AGE_GRID)

    best_index, *other_indices = np.argsort(comparison.waic)
    best_name, final_means = CURVES[best_index].name, fitted_means[:, -1]
    is_tied = comparison.difference <= np.minimum(comparison.se, DECISIVE_WAIC_DIFFERENCE)
    tied_names = format_list(CURVES[index].name for index in other_indices if is_tied[index])
    tie_clause = f", though the {tied_names} cannot be told from it" if tied_names else ""
    is_extrapolated = settings.max_sampled_age < MAX_AGE
    age_clause = "where nobody was tested" if is_extrapolated else "the oldest age tested"
    return CurvesResult(
        sample=build_score_table(sample, sample_means),
        fitted_means=fitted_means,
        true_means=true_means,
        comparison=comparison,
        verdict=f"The {best_name} curve has the lowest WAIC{tie_clause}. At {MAX_AGE}, "
        f"{age_clause}, the four curves predict scores from {format_signed(final_means.min(), 0)} "
        f"to {format_signed(final_means.max(), 0)}.",
        truth=f"Scores on test {settings.test_name} {true_curve.description}. The average at "
        f"{MAX_AGE} is {true_means[-1]:.1f}, and the {best_name} curve misses it by "
        f"{abs(final_means[best_index] - true_means[-1]):.1f} points.",
    )


def build_blocks(result: CurvesResult, show_truth: bool) -> list[Block]:
    """Chart the fitted curves within and beyond the sampled ages, and list their WAICs."""
    curve_series, figures = [], []
    for index, (curve, colour) in enumerate(zip(CURVES, _CURVE_COLOURS, strict=True)):
        label, means = curve.name.capitalize(), result.fitted_means[index]
        curve_series.append(Series(SeriesKind.LINE, label, colour, AGE_GRID, means))
        difference = result.comparison.difference[index]
        rank_text = f"{difference:.1f} above the lowest" if difference else "The lowest"
        detail = f"{rank_text}. Predicts a score of {format_signed(means[-1], 0)} at {MAX_AGE}."
        figures.append((f"{label}: WAIC", format_signed(result.comparison.waic[index], 1), detail))
    return [
        build_series_chart(
            "Each dot is a person, and each line a fitted average. Nobody was tested in the shaded "
            "ages. The WAIC estimates how badly a curve would predict new people of the ages "
            "tested, so lower is better.",
            Axis(AGE_AXIS_TITLE, (MIN_AGE, MAX_AGE)),
            Axis("Score", (15, 70)),
            Series(SeriesKind.SPAN, "", GREY, result.sample["age"].max(), z=MAX_AGE),
            Series(SeriesKind.SCATTER, "", GREY, result.sample["age"], result.sample["raw"]),
            *curve_series,
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, AGE_GRID, result.true_means),
            height=320,
            show_truth=show_truth,
        ),
        Figures(figures),
    ]


LESSON = Lesson("curves", simulate_curves, build_blocks)
