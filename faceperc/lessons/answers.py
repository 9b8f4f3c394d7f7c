"""Lesson 6: the posterior of θ depends on the response pattern, and not only on the total."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.base.formatting import format_count, format_list, format_person_count, format_signed
from faceperc.base.seed import DEFAULT_SEED
from faceperc.instruments.registry import get_example_instrument
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import iterate_posteriors, score_responses
from faceperc.lessons.axes import THETA_AXIS
from faceperc.lessons.interface import Lesson, LessonResult, build_response_table
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_histogram_series,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, GREY, ORANGE
from faceperc.reports.document import Block

INSTRUMENT = get_example_instrument(ItemModel)
# Their numbers in the instrument, in order of difficulty. The page renumbers them from 1.
_PUBLISHED_ITEM_NUMBERS = (19, 26, 30, 41, 48, 42, 56, 39, 68, 57)
_MODEL = INSTRUMENT.model.parameters.select_items(
    INSTRUMENT.model.parameters.names[number - 1] for number in _PUBLISHED_ITEM_NUMBERS
)
ITEM_COUNT, POPULATION_SIZE = len(_PUBLISHED_ITEM_NUMBERS), 50_000
# A histogram of fewer people shows mostly sampling noise.
MIN_HISTOGRAM_SIZE = 30

THETA_GRID = np.linspace(-5, 5, 101)
_BIN_EDGES = np.linspace(-4, 4, 33)
BIN_CENTRES = (_BIN_EDGES[1:] + _BIN_EDGES[:-1]) / 2


@dataclass(frozen=True)
class AnswersSettings:
    """Responses to the first `answered_count` items. `correct_items` are numbered from 1."""

    answered_count: int
    correct_items: tuple[int, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class AnswersResult(LessonResult):
    """Posterior densities of θ on `THETA_GRID`.

    Attributes
    ----------
    posterior
        The posterior after all of the student's responses.
    earlier_posteriors
        The posteriors after 0, 1, ... responses, as (answered items, nodes).
    alternative_posterior
        That of the pattern with the same total whose θ differs most, or None if there is no other.
    true_density
        The histogram at `BIN_CENTRES` of the true θ of the simulated people with the student's
        pattern, or None if they are fewer than `MIN_HISTOGRAM_SIZE`.
    """

    posterior: Floats
    earlier_posteriors: Floats
    alternative_posterior: Floats | None
    true_density: Floats | None


def simulate_answers(settings: AnswersSettings) -> AnswersResult:
    """Score the pattern of `settings` item by item, and compare it with others of equal total."""
    answered_count = settings.answered_count
    partial_patterns = [
        _build_pattern(count, settings.correct_items) for count in range(answered_count + 1)
    ]
    pattern = partial_patterns[-1]
    total = int((pattern == 1).sum())
    # Row 0 is the student's, and the other rows are all the patterns with that total.
    item_sets = [settings.correct_items, *combinations(range(1, answered_count + 1), total)]
    patterns = np.array([_build_pattern(answered_count, items) for items in item_sets])
    estimates = score_responses(_MODEL, patterns)
    alternative_row = 1 + np.abs(np.nan_to_num(estimates.theta[1:] - estimates.theta[0])).argmax()
    has_alternative = 0 < total < answered_count
    plotted_patterns = np.array([*partial_patterns, patterns[alternative_row]])
    _, weights = next(iterate_posteriors(_MODEL, plotted_patterns, THETA_GRID))
    densities = weights.T / (THETA_GRID[1] - THETA_GRID[0])

    verdict = "With no answers yet, the posterior is the prior: θ is 0, with an SE of 1."
    if answered_count:
        verdict = (
            f"With {total} right out of {answered_count}, your θ is "
            f"{format_signed(estimates.theta[0])}, with an SE of {estimates.se[0]:.2f}."
        )
    if has_alternative:
        verdict += (
            f" Someone with the same total who got {'item' if total == 1 else 'items'} "
            f"{format_list(item_sets[alternative_row], ITEM_COUNT)} right has a θ of "
            f"{format_signed(estimates.theta[alternative_row])}."
        )
    theta, responses, sample = _simulate_population()
    matching_theta = theta[(responses[:, :answered_count] == pattern[:answered_count]).all(axis=1)]
    return AnswersResult(
        sample=sample,
        posterior=densities[-2],
        earlier_posteriors=densities[:-2],
        alternative_posterior=densities[-1] if has_alternative else None,
        true_density=_compute_histogram(matching_theta),
        verdict=verdict,
        truth=_format_truth(matching_theta, answered_count),
    )


@cache
def _simulate_population() -> tuple[Floats, Responses, pd.DataFrame]:
    """Return the true θ and the responses of `POPULATION_SIZE` people, and their table."""
    generator = np.random.default_rng(DEFAULT_SEED)
    theta = generator.standard_normal(POPULATION_SIZE)
    responses = np.asfortranarray(_MODEL.simulate_responses(theta, generator))
    return theta, responses, build_response_table(responses, _MODEL.names, theta)


def _build_pattern(answered_count: int, correct_items: tuple[int, ...]) -> Responses:
    pattern = np.full(ITEM_COUNT, BLANK, dtype=np.int8)
    pattern[:answered_count] = [number in correct_items for number in range(1, answered_count + 1)]
    return pattern


def _compute_histogram(theta: Floats) -> Floats | None:
    if len(theta) < MIN_HISTOGRAM_SIZE:
        return None
    density: Floats = np.histogram(theta, _BIN_EDGES)[0] / len(theta) / np.diff(_BIN_EDGES)
    return density


def _format_truth(matching_theta: Floats, answered_count: int) -> str:
    text = f"{POPULATION_SIZE:,} simulated people of known ability took these items"
    match_count = len(matching_theta)
    if match_count < MIN_HISTOGRAM_SIZE:
        return (
            f"{text}. Your answers are rare: {format_person_count(match_count)} gave them, too few "
            "to draw."
        )
    if answered_count:
        text += f", and {match_count:,} matched your {format_count(answered_count, 'answer')}"
    return (
        f"{text}. Their true θ averages {format_signed(matching_theta.mean())}, with an SD of "
        f"{matching_theta.std():.2f}. The posterior describes the people who answer as you did."
    )


def build_blocks(result: AnswersResult, show_truth: bool) -> list[Block]:
    """Chart the posterior after each response, and that of the alternative pattern."""
    # With no bars, the truth still has its entry in the legend.
    bars = ((), ()) if result.true_density is None else (BIN_CENTRES, result.true_density)
    answered_counts, node_indices = np.indices(result.earlier_posteriors.shape).reshape(2, -1)
    earlier_curves = (THETA_GRID[node_indices], result.earlier_posteriors.ravel(), answered_counts)
    return [
        build_series_chart(
            "Where a curve is high, that ability is believable. Its mean is the score θ, and its "
            "SD is the standard error (SE). The thin curves are your posteriors after each earlier "
            "answer, starting from the widest, the prior.",
            THETA_AXIS,
            Axis("Belief", (0, 1.1), ticks=()),
            build_histogram_series("Truth", TRUTH_COLOUR, *bars),
            Series(SeriesKind.TRACES, "Fewer answers", GREY, *earlier_curves),
            Series(SeriesKind.LINE, "Same total", ORANGE, THETA_GRID, result.alternative_posterior)
            if result.alternative_posterior is not None
            else None,
            Series(SeriesKind.LINE, "You", BLUE, THETA_GRID, result.posterior),
            show_truth=show_truth,
        )
    ]


LESSON = Lesson("answers", simulate_answers, build_blocks)
