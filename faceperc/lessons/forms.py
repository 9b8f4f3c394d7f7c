"""Lesson 9: totals on different forms are not comparable, and θ that is fitted with age is."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.base.arrays import BLANK, Floats, Ints, Responses
from faceperc.irt.families.logistic import LOGISTIC_SCALE, ONE_PL
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.item_norms.design import build_latent_design
from faceperc.item_norms.estimation import fit_latent_norms
from faceperc.item_norms.model import NormedItems
from faceperc.item_norms.scoring import ItemStandings, score_item_norms
from faceperc.lessons.axes import AGE_AXIS_TITLE, THETA_AXIS
from faceperc.lessons.growth import fit_at_mode, predict_mean_and_sd
from faceperc.lessons.interface import Lesson, LessonResult, build_response_table
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.curves.polynomial import LinearCurve
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.model import POOLED_LABEL, ScoreScale
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.predictors import FEMALE
from faceperc.norms.sample import NormSample, build_groups
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, GREY, ORANGE, PINK
from faceperc.reports.document import Block
from faceperc.stats.score_scales import STANDARD_SCALE

MIN_AGE, MAX_AGE = 4, 10
CHANGE_AGES = (6, 8)
"""The ages at which children move to the next form."""
FORM_LENGTH = 16
SHARED_COUNTS = (0, 1, 2, 4, 8)
MAX_DIFFICULTY_STEP = 2.0
# In SDs: the growth in a year, the optional spurt, and the gap between a form's difficulties.
ANNUAL_GROWTH, SPURT_SIZE, DIFFICULTY_SPACING = 0.75, 1.0, 0.25
# Scores are averaged in bins of three months.
BINS_PER_YEAR = 4

AGES = np.arange(100 * MIN_AGE, 100 * MAX_AGE) / 100
"""One child is simulated at each age. Arrays of the shape (children,) are in this order."""
FORM_INDICES = np.searchsorted(CHANGE_AGES, AGES, side="right")
_FORM_COUNT = len(CHANGE_AGES) + 1
_BIN_COUNT = BINS_PER_YEAR * (MAX_AGE - MIN_AGE)
_BINS_AFTER_CHANGE = BINS_PER_YEAR * (np.array(CHANGE_AGES) - MIN_AGE)
# The deviates over which the true mean total is integrated.
_DEVIATES = np.linspace(-4, 4, 17)


class NormMethod(Enum):
    """A method of norming, with its label in a chart's legend."""

    POOLED = "One curve"
    SEPARATE = "Separate norms"
    THETA = "θ with age"


_METHOD_COLOURS = {NormMethod.POOLED: ORANGE, NormMethod.SEPARATE: PINK, NormMethod.THETA: BLUE}


@dataclass(frozen=True)
class FormsSettings:
    """Each form is `difficulty_step` SDs harder than the last, with `shared_count` of its items.

    If `has_spurt`, θ rises by `SPURT_SIZE` at the first of `CHANGE_AGES`.
    """

    difficulty_step: float
    shared_count: int
    has_spurt: bool
    seed: int


@dataclass(frozen=True, kw_only=True, eq=False)
class FormsResult(LessonResult):
    """Three methods of norming the same responses. Each array is (children,).

    Attributes
    ----------
    totals, true_mean_totals
        Each child's total, and the expected total at that age.
    mean_totals
        The mean total at each age, by each of the two methods that norm totals.
    theta, mean_theta, true_mean_theta
        Each child's estimated θ, and the fitted and the true mean θ at that age.
    errors
        Each method's standard scores minus the true ones.
    """

    totals: Floats
    true_mean_totals: Floats
    mean_totals: Mapping[NormMethod, Floats]
    theta: Floats
    mean_theta: Floats
    true_mean_theta: Floats
    errors: Mapping[NormMethod, Floats]


def simulate_forms(settings: FormsSettings) -> FormsResult:
    """Simulate the forms of `settings`, and norm them by each `NormMethod`."""
    generator = np.random.default_rng(settings.seed)
    true_means = ANNUAL_GROWTH * AGES + SPURT_SIZE * settings.has_spurt * (FORM_INDICES > 0)
    true_means -= true_means.mean()
    true_z = generator.standard_normal(len(AGES))
    true_theta = true_means + true_z

    items, form_items = build_forms(settings.difficulty_step, settings.shared_count)
    responses = np.full((len(AGES), len(items.names)), BLANK, np.int8)
    true_mean_totals = np.empty(len(AGES))
    for form_index, columns in enumerate(form_items):
        rows = np.flatnonzero(form_index == FORM_INDICES)
        form = items.select_items(items.names[column] for column in columns)
        responses[np.ix_(rows, columns)] = form.simulate_responses(true_theta[rows], generator)
        expected = form.compute_expected_total(np.add.outer(true_means[rows], _DEVIATES).ravel())
        true_mean_totals[rows] = expected.reshape(len(rows), -1) @ compute_normal_weights(_DEVIATES)

    totals = (responses == 1).sum(axis=1, dtype=float)
    sample = NormSample(AGES, np.zeros(len(AGES)), totals, ScoreScale())
    total_norms = {
        NormMethod.POOLED: _norm_totals(sample, SplineCurve(), np.zeros_like(FORM_INDICES)),
        NormMethod.SEPARATE: _norm_totals(sample, LinearCurve(), FORM_INDICES),
    }
    standings = _norm_responses(sample, items.names, responses)
    deviates = {method: (totals - mean) / sd for method, (mean, sd) in total_norms.items()}
    deviates[NormMethod.THETA] = standings.z
    errors = {method: STANDARD_SCALE.sd * (z - true_z) for method, z in deviates.items()}

    table = build_response_table(responses, items.names, true_theta)
    table.insert(0, "age", AGES)
    return FormsResult(
        sample=table.assign(true_standard_score=STANDARD_SCALE.from_z(true_z).round(1)),
        totals=totals,
        true_mean_totals=true_mean_totals,
        mean_totals={method: mean for method, (mean, _) in total_norms.items()},
        theta=standings.theta,
        mean_theta=standings.means,
        true_mean_theta=true_means,
        errors=errors,
        verdict=_format_verdict(settings, totals, deviates, standings.means),
        truth=_format_truth(settings, errors, true_means),
    )


def build_forms(difficulty_step: float, shared_count: int) -> tuple[ItemModel, Ints]:
    """Build the item bank, and return it with each form's indices into it, as (forms, items).

    A shared item replaces one of equal difficulty, so `shared_count` changes no child's total.
    """
    offset = round(difficulty_step / DIFFICULTY_SPACING)
    levels = np.add.outer(offset * np.arange(_FORM_COUNT), np.arange(FORM_LENGTH))
    item_ids = np.arange(levels.size).reshape(levels.shape)
    shared_indices = (FORM_LENGTH - offset - shared_count) // 2 + np.arange(shared_count)
    for form_index in range(1, _FORM_COUNT):
        item_ids[form_index, shared_indices] = item_ids[form_index - 1, shared_indices + offset]
    distinct_ids, form_items = np.unique(item_ids, return_inverse=True)
    items = ItemModel(
        tuple(f"item_{number}" for number in range(1, len(distinct_ids) + 1)),
        discrimination=np.full(len(distinct_ids), LOGISTIC_SCALE),
        difficulty=DIFFICULTY_SPACING * (levels.ravel()[distinct_ids] - levels.mean()),
        guessing=np.zeros(len(distinct_ids)),
    )
    return items, form_items


def _norm_totals(sample: NormSample, curve: AgeCurve, group_indices: Ints) -> Floats:
    """Fit `curve` to each group, and return the mean and the SD at each age, as (2, children)."""
    moments = np.empty((2, len(sample)))
    for group_index in np.unique(group_indices):
        group = sample.select_rows(is_member := group_indices == group_index)
        moments[:, is_member] = predict_mean_and_sd(fit_at_mode(group, curve)[0], group.age)
    return moments


def _norm_responses(
    sample: NormSample, names: tuple[str, ...], responses: Responses
) -> ItemStandings:
    """Fit the 1PL together with norms of θ, and score `responses` at the posterior mode."""
    usable = select_usable_items(names, responses)
    fit, design = fit_latent_norms(usable.values, ONE_PL, sample).items, build_latent_design(sample)
    mode = design.expand_coefficients(fit.parameters.coefficients[np.newaxis])
    norms = build_norm_model(design.norm_design, mode, build_groups(sample, (POOLED_LABEL,)))
    predictors = {**sample.predictors, FEMALE: sample.sex_codes}
    return score_item_norms(
        norms, NormedItems(usable.to_item_model(fit)), usable.values, predictors
    )


def compute_bin_means(values: Floats) -> Floats:
    """Return the mean of `values`, (children,), in each bin of three months."""
    return np.asarray(values.reshape(_BIN_COUNT, -1).mean(axis=1))


def compute_change_means(values: Floats) -> tuple[float, float]:
    """Return the means of `values`, (children,), in the bins before and after a change of form."""
    means = compute_bin_means(values)
    return means[_BINS_AFTER_CHANGE - 1].mean(), means[_BINS_AFTER_CHANGE].mean()


def _format_verdict(
    settings: FormsSettings, totals: Floats, deviates: Mapping[NormMethod, Floats], means: Floats
) -> str:
    youngest, *_, oldest = (totals[index == FORM_INDICES].mean() for index in range(_FORM_COUNT))
    pooled, separate, theta = (
        "{:.0f} and {:.0f}".format(*compute_change_means(STANDARD_SCALE.from_z(deviates[method])))
        for method in NormMethod
    )
    caveat = "" if settings.shared_count else ", but no shared item checks that figure"
    return (
        f"Children under {CHANGE_AGES[0]} average {youngest:.1f} right on their form, and those of "
        f"{CHANGE_AGES[-1]} and over {oldest:.1f} on theirs. Standard scores should average about "
        "100 at every age. In the three months before and after a change of form, they average "
        f"{pooled} on one curve through the totals, {separate} on separate norms, and {theta} on "
        f"θ. Mean θ grows by {means[-1] - means[0]:.1f} SD from age {MIN_AGE} to {MAX_AGE}{caveat}."
    )


def _format_truth(
    settings: FormsSettings, errors: Mapping[NormMethod, Floats], true_means: Floats
) -> str:
    pooled, separate, theta = (np.sqrt(np.mean(errors[method] ** 2)) for method in NormMethod)
    spurt_text = f"with a spurt of {SPURT_SIZE:g} SD at {CHANGE_AGES[0]}"
    return (
        f"Ability really grows by {true_means[-1] - true_means[0]:.1f} SD, "
        f"{spurt_text if settings.has_spurt else 'at a steady rate'}. A child's standard score is "
        f"typically off by {pooled:.1f} points on one curve, {separate:.1f} on separate norms and "
        f"{theta:.1f} on θ. Much of each is the noise of a test of only {FORM_LENGTH} items."
    )


def build_blocks(result: FormsResult, show_truth: bool) -> list[Block]:
    """Chart the totals by age, each method's error by age, and the growth of θ."""
    age_axis = Axis(AGE_AXIS_TITLE, (MIN_AGE, MAX_AGE), tuple(range(MIN_AGE, MAX_AGE + 1)))
    changes = Series(SeriesKind.RULE, "New form", GREY, CHANGE_AGES)
    bin_ages = compute_bin_means(AGES)

    def build_method_series(method: NormMethod, ages: Floats, values: Floats) -> Series:
        return Series(SeriesKind.PATH, method.value, _METHOD_COLOURS[method], ages, values)

    return [
        build_series_chart(
            "Each dot is a child's total. The lines are the mean that a child is compared with: "
            "one smooth curve for all ages, or separate norms for each form.",
            age_axis,
            Axis("Right answers", (-0.5, FORM_LENGTH + 0.5), tuple(range(0, FORM_LENGTH + 1, 4))),
            changes,
            Series(SeriesKind.SCATTER, "", GREY, AGES, result.totals),
            *(build_method_series(each, AGES, mean) for each, mean in result.mean_totals.items()),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, AGES, result.true_mean_totals),
            show_truth=show_truth,
        ),
        build_series_chart(
            "How far the standard scores (mean 100, SD 15) are above or below the true ones, on "
            "average in each three months of age. A method that is fair to every age stays near 0.",
            age_axis,
            Axis("Mean error (points)", (-20, 20), tuple(range(-20, 21, 10))),
            changes,
            *(
                build_method_series(method, bin_ages, compute_bin_means(errors))
                for method, errors in result.errors.items()
            ),
            show_truth=show_truth,
        ),
        build_series_chart(
            "The same children on one scale of ability, which is fitted to the items and to age "
            "together. Its unit is the SD among children of one age.",
            age_axis,
            Axis(THETA_AXIS.title, (-6, 6), tuple(range(-6, 7, 2))),
            changes,
            Series(SeriesKind.SCATTER, "", GREY, AGES, result.theta),
            build_method_series(NormMethod.THETA, AGES, result.mean_theta),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, AGES, result.true_mean_theta),
            show_truth=show_truth,
        ),
    ]


LESSON = Lesson("forms", simulate_forms, build_blocks)
