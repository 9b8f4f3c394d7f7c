"""Lesson 5: the effect of discrimination, difficulty and guessing on an item's curves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_signed
from faceperc.instruments.registry import get_example_instrument
from faceperc.irt.model import ItemModel
from faceperc.lessons.axes import PROBABILITY_AXIS, THETA_AXIS
from faceperc.lessons.interface import Lesson, LessonResult
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, ORANGE
from faceperc.reports.document import Block

INSTRUMENT = get_example_instrument(ItemModel)
THETA_GRID = np.linspace(-4, 4, 161)
ABILITY_LEVELS, PERSON_COUNT_PER_LEVEL = np.linspace(-3.5, 3.5, 15), 200


class CurveParameters(NamedTuple):
    """The parameters of a 3PL item, which the page calls a, b and c."""

    discrimination: float
    difficulty: float
    guessing: float


@dataclass(frozen=True)
class ItemLessonSettings:
    """The student's `parameters`, and the item of `INSTRUMENT` to match, numbered from 1."""

    parameters: CurveParameters
    item_number: int


@dataclass(frozen=True, kw_only=True, eq=False)
class ItemLessonResult(LessonResult):
    """The student's item beside the published one.

    Attributes
    ----------
    observed_proportions
        The proportion of correct simulated responses at each of `ABILITY_LEVELS`.
    probabilities, information
        The student's item curve and its information, on `THETA_GRID`.
    true_probabilities, true_information
        The same for the published item.
    """

    observed_proportions: Floats
    probabilities: Floats
    information: Floats
    true_probabilities: Floats
    true_information: Floats


def get_published_parameters(item_number: int) -> CurveParameters:
    """Return the parameters of item `item_number` of `INSTRUMENT`, counting from 1."""
    model, index = INSTRUMENT.model.parameters, item_number - 1
    return CurveParameters(
        float(model.discrimination[index]),
        float(model.difficulty[index]),
        float(model.guessing[index]),
    )


def simulate_item(settings: ItemLessonSettings) -> ItemLessonResult:
    """Compare the curve of `settings.parameters` with responses simulated from the item."""
    parameters, item_number = settings.parameters, settings.item_number
    published = get_published_parameters(item_number)
    model = ItemModel(("student", "published"), *np.array([parameters, published]).T)
    theta = np.repeat(ABILITY_LEVELS, PERSON_COUNT_PER_LEVEL)
    _, responses = model.simulate_responses(theta, np.random.default_rng(item_number)).T
    observed_proportions = responses.reshape(-1, PERSON_COUNT_PER_LEVEL).mean(axis=1)
    residuals = model.compute_probabilities(ABILITY_LEVELS).T - observed_proportions
    mean_error, true_mean_error = 100 * np.abs(residuals).mean(axis=1)
    probabilities, true_probabilities = model.compute_probabilities(THETA_GRID).T
    information, true_information = model.compute_information(THETA_GRID).T
    peak_theta = _compute_peak_theta(parameters)
    max_information = model.compute_information(np.array([peak_theta]))[0, 0]
    item_name = INSTRUMENT.model.parameters.names[item_number - 1]
    return ItemLessonResult(
        sample=pd.DataFrame({"true_theta": theta, item_name: responses}),
        observed_proportions=observed_proportions,
        probabilities=probabilities,
        information=information,
        true_probabilities=true_probabilities,
        true_information=true_information,
        verdict=f"Your curve rises from a floor of {parameters.guessing:.0%}, and is halfway from "
        f"there to 100% at θ = {format_signed(parameters.difficulty)}. It tells us most about "
        f"people near θ = {format_signed(peak_theta, 1)}, where its information is "
        f"{max_information:.2f}. It misses the dots by {mean_error:.1f} percentage points on "
        "average.",
        truth=f"The answers came from {INSTRUMENT.label} item {item_number}, with a = "
        f"{published.discrimination:.2f}, b = {format_signed(published.difficulty)} and c = "
        f"{published.guessing:.2f}. By chance, even that curve misses the dots by "
        f"{true_mean_error:.1f} points.",
    )


def _compute_peak_theta(parameters: CurveParameters) -> float:
    """Return the θ of maximum information, b + ln((1 + √(1 + 8c)) / 2) / a (Birnbaum, 1968).

    It may lie outside `THETA_GRID`.
    """
    a, b, c = parameters
    return float(b + np.log((1 + np.sqrt(1 + 8 * c)) / 2) / a)


def build_blocks(result: ItemLessonResult, show_truth: bool) -> list[Block]:
    """Chart the student's curve against the observed proportions, and its information."""
    return [
        build_series_chart(
            "Each dot is the share of simulated people at one ability who answered rightly. Move "
            "a, b and c until your curve runs through the dots.",
            THETA_AXIS,
            PROBABILITY_AXIS,
            Series(SeriesKind.LINE, "Your curve", BLUE, THETA_GRID, result.probabilities),
            Series(
                SeriesKind.POINTS, "Answers", ORANGE, ABILITY_LEVELS, result.observed_proportions
            ),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, THETA_GRID, result.true_probabilities),
            show_truth=show_truth,
        ),
        build_series_chart(
            "Information is how much one answer tells us about a person of each ability. It is "
            "high where the curve is steep, and guessing lowers it.",
            THETA_AXIS,
            Axis("Information", (0, 2.3)),
            Series(SeriesKind.BAND, "Your item", BLUE, THETA_GRID, result.information, 0),
            Series(SeriesKind.LINE, "", BLUE, THETA_GRID, result.information),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, THETA_GRID, result.true_information),
            height=220,
            show_truth=show_truth,
        ),
    ]


LESSON = Lesson("item", simulate_item, build_blocks)
