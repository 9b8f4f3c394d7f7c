"""Checks of a plan against the values that it gives. A contradiction raises a question."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.base.errors import Question
from faceperc.base.message import MessageSource, Option
from faceperc.base.parameters import to_list
from faceperc.data.item_names import format_selection, format_span
from faceperc.data.options import CHOICES, select_choices
from faceperc.data.request import MeasureRequest
from faceperc.data.response_plan import ResponsePlan
from faceperc.data.responses import ResponseData
from faceperc.data.segments import scope_question
from faceperc.data.source import Source
from faceperc.io.cells import Reasons, quote_values
from faceperc.irt.diagnostics.classical import compute_chance_totals
from faceperc.irt.diagnostics.parameter_drift import (
    ParameterDrift,
    detect_parameter_drift,
    is_reverse_coded,
)
from faceperc.irt.diagnostics.person_fit import compute_person_fit
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_posterior, encode_responses
from faceperc.item_norms.scoring import MAX_DIFFICULTY

# Fewer people than this can all be at chance, or all perfect, in a valid file.
MIN_GROUP_SIZE = 3
MIN_CONSTANT_RESPONSES = 100
AT_CHANCE_PROPORTION = 0.9
# A median this near the chance total is plausible: in Wang et al. (2020), five-year-olds average 29
# where guessing reaches 30.
_CHANCE_MARGIN = 2
# Fewer blanks than this among correct responses may be real omissions.
_MIN_SKIPPED_ITEMS = 5
# Enough people to detect a contradiction, at a bounded cost.
_MAX_SAMPLED_ROWS = 2000
# The median lz* of a valid file is near 0, with an SD of 0.7 in a group of 3.
_MIN_MEDIAN_FIT = -2.0
_FLAT_NODE_COUNT = 200
_REVERSED_TEXT = "The responses fit the model far better with 1 as wrong and 0 as right."


def check_responses(
    source: Source, request: MeasureRequest, plan: ResponsePlan, data: ResponseData
) -> None:
    """Ask about the first contradiction. A later check is meaningless until that is answered."""
    if data.rating_scale:
        return
    values = data.values if data.is_present.all() else data.values[:, data.is_present]
    sample = _sample_rows(values)
    if request.is_age_routed:
        _check_variation(source, sample, is_scoring=True)
        _check_routed_responses(source, request, data)
        return
    if source.options.blank_wrong is None:
        _check_blanks(source, values)
    elif (sample == BLANK).any() and not (sample == 0).any():
        return
    _check_variation(source, sample, is_scoring=request.model is not None)
    # Each of these answers confirms data that would fail the later checks for the same cause.
    is_confirmed = any(map(source.is_accepted, ("at-chance", "all-correct", "all-wrong")))
    if request.model is None or is_confirmed:
        return
    model, aligned = data.align_to_model(request.model)
    aligned = aligned[:, : len(model.names)]
    is_coding_stated = source.options.reverse is not None
    is_reversed = partial(_is_reversed, model, request.chance_probability)
    if not plan.key and to_list(source.options.reverse) != ["none"]:
        _check_file_coding(source, aligned, is_reversed)
    aligned = _sample_rows(aligned)
    if not plan.key and is_reversed(aligned):
        if is_coding_stated:
            return
        raise build_reverse_question(_REVERSED_TEXT, "all")
    if request.chance_probability:
        response_counts = (sample != BLANK).sum(axis=1)
        totals = np.where(response_counts > 0, (sample == 1).sum(axis=1), np.nan)
        chance_totals = compute_chance_totals(len(plan.columns), request.chance_probability)
        check_chance(source, totals, chance_totals[response_counts])
    if source.options.score_by is None and (drift := detect_parameter_drift(model, aligned)):
        if plan.key or not drift.reversed_items:
            raise _build_disagreement_question(plan, drift)
        if not is_coding_stated:
            reversed_columns = [plan.columns[item] for item in drift.reversed_items]
            problem = (
                f"Columns {quote_values(reversed_columns)} fit the model only with 1 as wrong."
            )
            raise build_reverse_question(
                problem, format_selection(reversed_columns, list(plan.columns.values()))
            )


def _check_routed_responses(source: Source, request: MeasureRequest, data: ResponseData) -> None:
    """Ask if people's patterns contradict the model. Their level, and so their age, is ignored."""
    assert request.model is not None
    model, aligned = data.align_to_model(request.model)
    if not model.names or source.is_accepted("item-misfit"):
        return
    responses = _sample_rows(aligned[:, : len(model.names)])
    responses = responses[(responses == 0).any(axis=1) & (responses == 1).any(axis=1)]
    if len(responses) < MIN_GROUP_SIZE or _fits_patterns(model, responses):
        return
    reversed_responses = np.where(responses == BLANK, responses, 1 - responses)
    if source.options.reverse is None and _fits_patterns(model, reversed_responses):
        raise build_reverse_question(_REVERSED_TEXT, "all")
    raise _build_accept_question(
        "Most people pass hard items and fail easy ones far more often than the model allows. "
        "Check that each column holds the item that it names, and that an item that was not given "
        "is blank, and does not count as failed.",
        "item-misfit",
    )


def _fits_patterns(model: ItemModel, responses: Responses) -> bool:
    """Return whether the median lz* of `responses` is plausible, at θ under a flat prior."""
    difficulties = model.difficulty.clip(-MAX_DIFFICULTY, MAX_DIFFICULTY)
    nodes = np.linspace(difficulties.min() - 1, difficulties.max() + 1, _FLAT_NODE_COUNT)
    curves = model.compute_curves(nodes)
    indicators = encode_responses(responses, model.family.category_count).astype(float)
    posteriors, _ = compute_posterior(
        indicators, curves.log_odds, curves.log_baseline, nodes, None, 1 / np.ptp(nodes) ** 2
    )
    person_fit = compute_person_fit(model, responses, nodes @ posteriors)
    return bool(np.median(np.nan_to_num(person_fit)) > _MIN_MEDIAN_FIT)


def _sample_rows(values: Responses) -> Responses:
    return values[:: -(-len(values) // _MAX_SAMPLED_ROWS)]


def _is_reversed(model: ItemModel, chance_probability: float, values: Responses) -> bool:
    # Items in the opposite order also fit when reversed, but with totals at or below chance.
    is_plausible = (values == 0).sum() > chance_probability * (values != BLANK).sum()
    return bool(is_plausible) and is_reverse_coded(model, values)


def _check_file_coding(
    source: Source, values: Responses, is_reversed: Callable[[Responses], bool]
) -> None:
    """Ask about files that are coded unlike the others. Person fit flags a file of one person."""
    groups = {file: rows for file, rows in source.file_rows.items() if len(rows) > 1}
    files = [file for file, rows in groups.items() if is_reversed(_sample_rows(values[rows]))]
    if 0 < len(files) < len(groups):
        raise Question(
            f"In {quote_values(files)}: {_REVERSED_TEXT} If so, score that apart from the other "
            "files.",
            code="reversed-items",
            parameter="reverse",
            choices={"none": "1 means right in every file"},
        )


def _build_disagreement_question(plan: ResponsePlan, drift: ParameterDrift) -> Question:
    worst_columns = quote_values(plan.columns[item] for item in drift.items)
    shift = f" They fit if shifted by {abs(drift.offset)}." if drift.offset else ""
    return Question(
        t"The difficulties of the items disagree with the model's, most of all for "
        t"{worst_columns}.{shift} "
        t"If {format_span(list(plan.columns.values()))} are the test's items in another order, "
        t"their total still holds, and {Option('item_map')} can say which is which. If they are of "
        t"another form of the test, no score holds.",
        code="item-disagreement",
        parameter="score_by",
        choices=CHOICES["score_by"] | {"items": "the columns are the right items"},
    )


def check_chance(source: Source, totals: Floats, chance_totals: Ints | float) -> None:
    """Ask if guessing can reach nearly all of a group's totals, and their median is near chance."""
    is_scored = np.isfinite(totals)
    at_chance_count = int((totals <= chance_totals).sum())
    is_suspect = (
        is_scored.sum() >= MIN_GROUP_SIZE
        and at_chance_count >= AT_CHANCE_PROPORTION * is_scored.sum()
    )
    is_suspect = is_suspect and np.nanmedian(chance_totals - totals) >= _CHANCE_MARGIN
    if is_suspect and not source.is_accepted("at-chance"):
        raise _build_accept_question(
            f"{at_chance_count:,} of {int(is_scored.sum()):,} people have a score that guessing "
            "can reach. That suggests the wrong column, the wrong key, or a part of the test.",
            "at-chance",
        )


def find_ambiguous_blanks(source: Source, data: ResponseData) -> Reasons:
    """Return a reason for each person with no incorrect response who skipped common items."""
    reasons = np.full(len(data.values), "", dtype=object)
    if source.options.blank_wrong is None and not data.rating_scale and data.values.min() == BLANK:
        rows = np.flatnonzero((data.values != 0).all(axis=1))
        sample = _sample_rows(data.values)
        sample = sample[(sample == 0).any(axis=1)]
        is_commonly_answered = (sample != BLANK).sum(axis=0) > 0.8 * len(sample)
        skipped_counts = (_find_skipped_responses(data.values[rows]) & is_commonly_answered).sum(
            axis=1
        )
        reasons[rows[skipped_counts >= _MIN_SKIPPED_ITEMS]] = (
            "Every response is right or blank, so the blanks may be wrong answers."
        )
    return reasons


def _find_skipped_responses(values: Responses) -> Mask:
    """Find the blanks before a later response. Those after the last one are items not reached."""
    is_reached = np.logical_or.accumulate((values != BLANK)[:, ::-1], axis=1)[:, ::-1]
    is_skipped: Mask = is_reached & (values == BLANK)
    return is_skipped


def _check_blanks(source: Source, values: Responses) -> None:
    def omits_incorrect(responses: Responses) -> bool:
        responses = responses[:_MAX_SAMPLED_ROWS]
        # A block that was not given is one run of blanks, and errors are scattered.
        is_skipped = _find_skipped_responses(responses)
        run_counts = (is_skipped[:, 1:] & ~is_skipped[:, :-1]).sum(axis=1) + is_skipped[:, 0]
        return not (responses == 0).any() and bool(
            run_counts.max() > 1 or 0 < is_skipped.sum(axis=1).max() < 6
        )

    question = Question(
        "No response is wrong: each is right or blank. Some programs leave a wrong answer blank.",
        code="blank-responses",
        parameter="blank_wrong",
        choices={True: "a blank is a wrong answer", False: "a blank is an unanswered item"},
    )
    if omits_incorrect(values) and not (values == 0).any():
        raise question
    file_rows = source.file_rows.items()
    # A file of one person is checked by `find_ambiguous_blanks`.
    if files := [
        file for file, rows in file_rows if len(rows) > 1 and omits_incorrect(values[rows])
    ]:
        raise scope_question(source, question, files)


def _check_variation(source: Source, values: Responses, *, is_scoring: bool) -> None:
    is_answered = values != BLANK
    is_large = is_answered.any(axis=1).sum() >= MIN_GROUP_SIZE or (
        not is_scoring and is_answered.sum() >= MIN_CONSTANT_RESPONSES
    )
    for code, value, label in (("all-correct", 1, "right"), ("all-wrong", 0, "wrong")):
        if is_large and (values[is_answered] == value).all() and not source.is_accepted(code):
            raise _build_accept_question(
                t"All {int(is_answered.sum()):,} responses are marked {label}, which suggests "
                t"that the program did not score them, or that these are not the scored columns. "
                t"In an export, {Option('response')} and {Option('key_column')} select others.",
                code,
            )


def _build_accept_question(problem: MessageSource, code: str) -> Question:
    return Question(problem, code=code, parameter="accept", choices=select_choices("accept", code))


def build_reverse_question(problem: str, selection: str) -> Question:
    """Ask whether 1 means wrong in the items of `selection`, because of `problem`."""
    choices = {selection: "1 means wrong", "none": "1 means right"}
    return Question(problem, code="reversed-items", parameter="reverse", choices=choices)
