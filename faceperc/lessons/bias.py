"""Lesson 8: DIF tests distinguish item bias from a difference in ability, and raw scores do not."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.base.formatting import format_list
from faceperc.base.progress import ignore_progress
from faceperc.dif.findings import DifSettings, analyze_groups
from faceperc.dif.significance import build_chi_square_test
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.model import ItemModel
from faceperc.lessons.interface import Lesson, LessonResult, build_response_table
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, GREY, ORANGE
from faceperc.reports.document import Block

ITEM_COUNT, BIASED_ITEM_COUNT = 10, 2
_ITEM_NUMBERS = np.arange(1, ITEM_COUNT + 1)
_REFERENCE_MODEL = ItemModel(
    tuple(f"item_{number}" for number in _ITEM_NUMBERS),
    discrimination=np.resize([1.3, 1.8, 1.5], ITEM_COUNT),
    difficulty=np.linspace(-1.2, 0.8, ITEM_COUNT),
    guessing=np.zeros(ITEM_COUNT),
)
# The chart's rows for the DIF tests, from the bottom up.
_TEST_LABELS = {"lrt": "Likelihood ratio", "raju": "Raju", "lord": "Lord"}


@dataclass(frozen=True)
class BiasSettings:
    """Groups A and B of `group_size` people.

    B's mean θ is `ability_gap` SDs lower, and the biased items are `difficulty_shift` harder for B.
    """

    difficulty_shift: float
    ability_gap: float
    group_size: int
    seed: int


@dataclass(frozen=True, kw_only=True, eq=False)
class BiasResult(LessonResult):
    """The raw comparison and the DIF tests. Each mask is (items,).

    Attributes
    ----------
    proportions_correct
        (2, items), for groups A and B.
    has_raw_difference
        Whether the two proportions differ significantly.
    rejections
        For each DIF test by name, whether it is significant.
    is_flagged, is_biased
        Whether most of the DIF tests are significant, and whether the item is truly biased.
    estimated_gap
        The mean θ of A minus that of B.
    """

    proportions_correct: Floats
    has_raw_difference: Mask
    rejections: Mapping[str, Mask]
    is_flagged: Mask
    is_biased: Mask
    estimated_gap: float


def simulate_bias(settings: BiasSettings) -> BiasResult:
    """Simulate the two groups of `settings`, and compare them with and without matching on θ."""
    generator, group_size = np.random.default_rng(settings.seed), settings.group_size
    is_selected = generator.permutation(ITEM_COUNT) < BIASED_ITEM_COUNT
    is_biased = is_selected & (settings.difficulty_shift > 0)
    theta = generator.standard_normal((2, group_size)) - [[0], [settings.ability_gap]]
    focal_difficulty = _REFERENCE_MODEL.difficulty + settings.difficulty_shift * is_biased
    focal_model = replace(_REFERENCE_MODEL, difficulty=focal_difficulty)
    responses = np.vstack(
        [
            _REFERENCE_MODEL.simulate_responses(theta[0], generator),
            focal_model.simulate_responses(theta[1], generator),
        ]
    )
    is_focal, anchors = np.arange(2 * group_size) >= group_size, np.ones(ITEM_COUNT, bool)
    estimates = analyze_groups(responses, is_focal, anchors, DifSettings(TWO_PL), ignore_progress)
    proportions = responses.reshape(2, group_size, ITEM_COUNT).mean(axis=1)
    has_raw_difference = _find_raw_differences(proportions, group_size)
    total_difference = np.diff(proportions.sum(axis=1))[0]
    sample = build_response_table(responses, _REFERENCE_MODEL.names, theta.ravel())
    sample.insert(0, "group", np.where(is_focal, "B", "A"))
    return BiasResult(
        sample=sample,
        proportions_correct=proportions,
        has_raw_difference=has_raw_difference,
        rejections={name: test.find_significant() for name, test in estimates.tests.items()},
        is_flagged=estimates.flagged,
        is_biased=is_biased,
        estimated_gap=-estimates.means[1],
        verdict=f"Group B's total is {_format_difference(total_difference, 'points')} A's, and a "
        f"raw comparison finds a difference on {has_raw_difference.sum()} of the {ITEM_COUNT} "
        "items. The DIF tests compare people of equal ability, and flag "
        f"{_format_items(estimates.flagged)}. They put B's ability "
        f"{_format_difference(estimates.means[1], 'SD')} A's.",
        truth=_format_truth(is_biased, estimates.flagged, settings.ability_gap),
    )


def _find_raw_differences(proportions: Floats, group_size: int) -> Mask:
    """Return which items' `proportions`, (2, items), differ significantly by Pearson's χ²."""
    pooled = proportions.mean(axis=0)
    statistic = (proportions[0] - proportions[1]) ** 2 * group_size / (2 * pooled * (1 - pooled))
    return build_chi_square_test(statistic, 1).find_significant()


def _format_difference(difference: float, unit: str) -> str:
    return f"{abs(difference):.2f} {unit} {'below' if difference < 0 else 'above'}"


def _format_items(mask: Mask) -> str:
    numbers = _ITEM_NUMBERS[mask]
    if not numbers.size:
        return "no item"
    return f"{'item' if numbers.size == 1 else 'items'} {format_list(numbers, ITEM_COUNT)}"


def _format_truth(is_biased: Mask, is_flagged: Mask, ability_gap: float) -> str:
    sentences = [
        f"B really is {ability_gap:g} SD less able."
        if ability_gap
        else "The groups are equally able.",
        f"{_format_items(is_biased).capitalize()} are biased."
        if is_biased.any()
        else "No item is biased.",
    ]
    if (false_negatives := is_biased & ~is_flagged).any():
        sentences.append(f"The tests missed {_format_items(false_negatives)}.")
    if (false_positives := is_flagged & ~is_biased).any():
        sentences.append(f"The tests flagged {_format_items(false_positives)} by mistake.")
    if (is_flagged == is_biased).all():
        sentences.append("The tests got every item right.")
    return " ".join(sentences)


def build_blocks(result: BiasResult, show_truth: bool) -> list[Block]:
    """Chart the items that each method finds significant, and each group's percentage correct."""
    rows = {
        "Two of the three": result.is_flagged,
        **{label: result.rejections[name] for name, label in _TEST_LABELS.items()},
        "Raw comparison": result.has_raw_difference,
    }
    is_significant = np.column_stack(list(rows.values()))
    item_axis = Axis("Item", (0.5, ITEM_COUNT + 0.5), tuple(range(1, ITEM_COUNT + 1)))
    biased_items = _ITEM_NUMBERS[result.is_biased]
    truth_series = Series(
        SeriesKind.SPAN, "Truly biased", TRUTH_COLOUR, biased_items - 0.45, z=biased_items + 0.45
    )
    reference_percentages, focal_percentages = 100 * result.proportions_correct
    return [
        build_series_chart(
            "A large dot is a difference between the groups at p < 0.05. The raw comparison "
            "looks only at how many in each group were right. The three DIF tests first allow for "
            "ability, and an item is flagged when two of them find a difference.",
            item_axis,
            Axis("", (0.5, len(rows) + 0.5), tuple(range(1, len(rows) + 1)), tuple(rows)),
            truth_series,
            Series(SeriesKind.SCATTER, "", GREY, *np.argwhere(~is_significant).T + 1),
            Series(SeriesKind.POINTS, "Differs", ORANGE, *np.argwhere(is_significant).T + 1),
            height=240,
            show_truth=show_truth,
        ),
        build_series_chart(
            "What the raw comparison sees. Bias and a real gap both pull group B's dots down.",
            item_axis,
            Axis("Right answers (%)", (0, 100)),
            truth_series,
            Series(SeriesKind.POINTS, "Group A", BLUE, _ITEM_NUMBERS, reference_percentages),
            Series(SeriesKind.POINTS, "Group B", ORANGE, _ITEM_NUMBERS, focal_percentages),
            show_truth=show_truth,
        ),
    ]


LESSON = Lesson("bias", simulate_bias, build_blocks)
