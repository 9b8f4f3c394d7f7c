"""Lesson 7: EM starts from identical items, and converges to the maximum of the likelihood."""

import math
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_count, format_signed
from faceperc.irt.estimation.em import trace_em
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.model import ItemModel
from faceperc.lessons.axes import PROBABILITY_AXIS, THETA_AXIS
from faceperc.lessons.interface import Lesson, LessonResult, build_response_table
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_series_chart,
)
from faceperc.reports.charts.style import BLUE, GREY, ORANGE
from faceperc.reports.document import Block, Chart

ITEM_COUNT = 8
TRUE_MODEL = ItemModel(
    tuple(f"item_{number}" for number in range(1, ITEM_COUNT + 1)),
    discrimination=np.array([1.4, 2.0, 0.7, 1.6, 2.2, 0.8, 1.9, 1.2]),
    difficulty=np.array([-1.4, -1.0, -0.8, -0.3, 0.4, 0.7, 1.0, 1.4]),
    guessing=np.zeros(ITEM_COUNT),
)
# The end of the page's slider.
MAX_ITERATION = 15
# Space for the points' labels, as a proportion of an axis.
_LABEL_MARGIN = 0.08


@dataclass(frozen=True)
class EmSettings:
    """A 2PL fit to `sample_size` people after `iteration`, with the detail of one item."""

    iteration: int
    item_number: int
    sample_size: int
    seed: int


@dataclass(frozen=True, kw_only=True, eq=False)
class EmResult(LessonResult):
    """The trace of a fit, and the E-step of the selected item and iteration.

    Attributes
    ----------
    iteration
        The selected iteration, or the last if the fit converged before it. 0 is the start.
    discriminations, difficulties, log_likelihoods
        The estimates, (items, iterations), and the log-likelihoods, up to convergence.
    nodes
        The quadrature nodes of the selected iteration.
    expected_proportions
        The E-step's proportion of correct responses to the selected item at `nodes`.
    probabilities, true_probabilities
        That item's current curve and its true curve at `nodes`.
    """

    iteration: int
    discriminations: Floats
    difficulties: Floats
    log_likelihoods: Floats
    nodes: Floats
    expected_proportions: Floats
    probabilities: Floats
    true_probabilities: Floats


def simulate_em(settings: EmSettings) -> EmResult:
    """Fit the 2PL to responses from `TRUE_MODEL`, and describe the iteration in `settings`."""
    generator = np.random.default_rng(settings.seed)
    theta = generator.standard_normal(settings.sample_size)
    responses = TRUE_MODEL.simulate_responses(theta, generator)
    states = list(trace_em(responses, TWO_PL, priors=False))
    models = [
        ItemModel.from_items(TRUE_MODEL.names, state.parameters.items[0], TWO_PL)
        for state in states
    ]
    log_likelihoods = np.array([state.log_likelihood for state in states])
    iteration, item_index = min(settings.iteration, len(states) - 1), settings.item_number - 1
    state, model = states[iteration], models[iteration]
    correct_counts = state.category_counts[0, item_index, 0]
    return EmResult(
        sample=build_response_table(responses, TRUE_MODEL.names, theta),
        iteration=iteration,
        discriminations=np.column_stack([model.discrimination for model in models]),
        difficulties=np.column_stack([model.difficulty for model in models]),
        log_likelihoods=log_likelihoods,
        nodes=state.nodes,
        expected_proportions=correct_counts / state.response_counts[0, item_index],
        probabilities=model.compute_probabilities(state.nodes)[:, item_index],
        true_probabilities=TRUE_MODEL.compute_probabilities(state.nodes)[:, item_index],
        verdict=_format_verdict(log_likelihoods, iteration, model, settings.item_number),
        truth=_format_truth(model, models[0] if iteration else None, settings.item_number),
    )


def _format_verdict(
    log_likelihoods: Floats, iteration: int, model: ItemModel, item_number: int
) -> str:
    if iteration == 0:
        verdict = "EM starts by guessing that every item has a = 1 and b = 0. The log-likelihood is"
    else:
        increase = log_likelihoods[iteration] - log_likelihoods[iteration - 1]
        increase_text = f"{increase:,.2f}" if increase >= 0.01 else "less than 0.01"
        verdict = f"Iteration {iteration} raised the log-likelihood by {increase_text}, to"
    verdict += (
        f" {format_signed(log_likelihoods[iteration], 1)}. Item {item_number} stands at "
        f"{_format_parameters(model, item_number)}."
    )
    if iteration == len(log_likelihoods) - 1:
        iterations_text = format_count(iteration, "iteration")
        verdict += f" Nothing more can be gained: EM stops after {iterations_text}."
    return verdict


def _format_truth(model: ItemModel, initial_model: ItemModel | None, item_number: int) -> str:
    discrimination_error, difficulty_error = _compute_mean_errors(model)
    truth = (
        f"Item {item_number} has {_format_parameters(TRUE_MODEL, item_number)}. Over all the "
        f"items, the estimates miss a by {discrimination_error:.2f} and b by "
        f"{difficulty_error:.2f} on average"
    )
    if initial_model is None:
        return f"{truth}."
    discrimination_error, difficulty_error = _compute_mean_errors(initial_model)
    return f"{truth}, against {discrimination_error:.2f} and {difficulty_error:.2f} at the start."


def _format_parameters(model: ItemModel, item_number: int) -> str:
    index = item_number - 1
    return f"a = {model.discrimination[index]:.2f} and b = {format_signed(model.difficulty[index])}"


def _compute_mean_errors(model: ItemModel) -> tuple[float, float]:
    """Return the mean absolute errors of the discriminations and the difficulties of `model`."""
    return (
        np.abs(model.discrimination - TRUE_MODEL.discrimination).mean(),
        np.abs(model.difficulty - TRUE_MODEL.difficulty).mean(),
    )


def build_blocks(result: EmResult, show_truth: bool) -> list[Block]:
    """Chart every item's estimates so far, and the selected item's curve against its E-step."""
    nodes = result.nodes
    return [
        _build_trace_chart(result, show_truth),
        build_series_chart(
            "Inside one iteration, for the item that you watch. The E-step uses the current curves "
            "to judge everyone's ability, and works out the share right at each ability (dots). "
            "The M-step then moves the curve towards the dots. EM stops when no curve can "
            "get any closer.",
            THETA_AXIS,
            PROBABILITY_AXIS,
            Series(SeriesKind.POINTS, "E-step", ORANGE, nodes, result.expected_proportions),
            Series(SeriesKind.LINE, "Current curve", BLUE, nodes, result.probabilities),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, nodes, result.true_probabilities),
            show_truth=show_truth,
        ),
    ]


def _build_trace_chart(result: EmResult, show_truth: bool) -> Chart:
    item_numbers = np.arange(1, ITEM_COUNT + 1)
    # Each array of points is (2, items, ...), with the difficulty before the discrimination.
    traces = np.array([result.difficulties, result.discriminations])[..., : result.iteration + 1]
    estimates = traces[..., -1]
    true_points = (TRUE_MODEL.difficulty, TRUE_MODEL.discrimination)
    trace_ids = item_numbers.repeat(result.iteration + 1)
    # At the start all estimates coincide, and their labels would overlap.
    labels = (*estimates, item_numbers) if result.iteration else ((), (), ())
    return build_series_chart(
        "Each numbered dot is an item's current estimate, and its thread is the way it came. "
        "All eight start on the same spot.",
        # The limits cover every iteration, so the axes stay fixed as the slider moves.
        Axis("Difficulty b", _widen_limits((-3.5, 3.5), result.difficulties)),
        Axis("Discrimination a", _widen_limits((0, 3.2), result.discriminations)),
        Series(SeriesKind.TRACES, "", GREY, traces[0].ravel(), traces[1].ravel(), trace_ids),
        Series(SeriesKind.RINGS, "Truth", TRUTH_COLOUR, *true_points),
        Series(SeriesKind.LABELS_ABOVE, "", TRUTH_COLOUR, *true_points, item_numbers),
        Series(SeriesKind.POINTS, "Estimate", BLUE, *estimates),
        Series(SeriesKind.LABELS_BELOW, "", BLUE, *labels),
        height=320,
        show_truth=show_truth,
    )


def _widen_limits(limits: tuple[float, float], values: Floats) -> tuple[float, float]:
    """Widen `limits` to multiples of 0.5 that contain `values` and a margin for their labels."""
    margin = _LABEL_MARGIN * (max(limits[1], values.max()) - min(limits[0], values.min()))
    lower, upper = values.min() - margin, values.max() + margin
    return (
        limits[0] if lower >= limits[0] else math.floor(2 * lower) / 2,
        limits[1] if upper <= limits[1] else math.ceil(2 * upper) / 2,
    )


LESSON = Lesson("em", simulate_em, build_blocks)
