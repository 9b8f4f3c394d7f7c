"""Resolves which column is which item, and how its values are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_count, format_list
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.accuracy import is_accuracy_coded
from faceperc.data.item_columns import find_accuracy_columns, find_option_columns
from faceperc.data.item_matching import (
    ITEM_MISMATCH,
    MatchMethod,
    apply_item_map,
    build_mismatch_question,
    find_model_columns,
    find_named_columns,
    match_items,
)
from faceperc.data.item_names import format_span, select_items
from faceperc.data.item_tables import ITEM_MAP_SCHEMA, KEY_SCHEMA, load_item_table
from faceperc.data.keys import find_keyed_columns, match_key
from faceperc.data.options import CHOICES
from faceperc.data.rating_cells import parse_rating_column
from faceperc.data.rating_columns import (
    find_evident_ratings,
    find_rating_columns,
    has_rating_labels,
)
from faceperc.data.rating_models import (
    get_model_scale,
    match_model_scale,
    match_saved_scales,
    select_linked_items,
)
from faceperc.data.rating_options import select_reversed_columns
from faceperc.data.rating_plan import resolve_rating_scale
from faceperc.data.request import MeasureRequest
from faceperc.data.rows import find_id_column
from faceperc.data.source import Source
from faceperc.data.trials.plan import TrialItems
from faceperc.io.cells import quote_values
from faceperc.io.column_names import find_first_column, find_named_tests, find_series, get_stem
from faceperc.io.limits import LimitError
from faceperc.irt.model import MAX_ITEMS, ItemModel
from faceperc.irt.rating_scale import RatingScale

# Fewer accuracy columns than this, beside a series of options, are flags or practice.
_MIN_TEST_ITEMS = 5


@dataclass(frozen=True)
class ResponsePlan:
    """How the item responses are read.

    Attributes
    ----------
    items : tuple of str
        The items of the result: a model's, or else the table's.
    columns : mapping
        The column of each item that the table has.
    method : MatchMethod or None
        How the columns were matched to a model's items.
    key : mapping
        Each column's correct option, if the responses are the options chosen.
    reversed_columns : tuple of str
        The columns in which 1 means incorrect.
    blank_wrong : bool
        Whether a blank is an incorrect response, and not a missing one.
    is_scored_by_total : bool
        Whether a model scores only the number correct.
    ignored_columns : tuple of str
        Columns that look like items, and are not read.
    is_detected : bool
        Whether only their names and values identify the columns as items.
    rating_scale : RatingScale or None
        The scale of each of `items` as the table codes it, if the responses are ratings.
    """

    items: tuple[str, ...]
    columns: Mapping[str, str]
    method: MatchMethod | None
    key: Mapping[str, str]
    reversed_columns: tuple[str, ...]
    blank_wrong: bool
    is_scored_by_total: bool
    ignored_columns: tuple[str, ...]
    is_detected: bool
    rating_scale: RatingScale | None = None

    def build_notes(self) -> list[Note]:
        """Describe the plan."""
        columns = list(self.columns.values())
        method_text = f", matched {self.method}" if self.method else ""
        text = (
            f"Items: {format_count(len(columns), 'column')}, {format_span(columns)}{method_text}."
        )
        notes = [Note(text, "read", code="item-columns")]
        if len(columns) < len(self.items):
            text = f"Only {len(columns)} of the test's {len(self.items)} items were scored."
            notes.append(Note(text, code="partial-test"))
        if self.ignored_columns:
            text = f"Not taken as items: {quote_values(self.ignored_columns, 12)}."
            notes.append(Note(text, "read", code="items-left-out"))
        if self.reversed_columns and not self.rating_scale:
            item_count = format_count(len(self.reversed_columns), "item")
            text = f"Read 1 as wrong and 0 as right in {item_count}."
            notes.append(Note(text, code="reversed-items"))
        advice = Message(t"If that is wrong, choose the items with {Option('items')}.")
        series = find_series(columns)
        if self.is_detected and len(series) > 1 and not self.rating_scale:
            spans = format_list((format_span(members) for members in series), 6)
            text = f"The items are {len(series)} series, taken as one test: {spans}."
            notes.append(Note(text, code="item-series", advice=advice))
        if self.is_detected and not series:
            text = f"The items have no numbers, so these were taken: {quote_values(columns, 40)}."
            notes.append(Note(text, "warning", code="unnumbered-items", advice=advice))
        return notes


def list_excluded_columns(source: Source, request: MeasureRequest) -> set[str]:
    """List the columns that have another role than an item."""
    stated = [source.get_stated_column("sex"), find_id_column(source)]
    return {*request.excluded, *filter(None, stated)}


def resolve_responses(
    source: Source, request: MeasureRequest, trials: TrialItems | None
) -> ResponsePlan:
    """Resolve the plan. `trials` describes the item columns that were made from trials."""
    options = source.options
    key = load_item_table(options.key, KEY_SCHEMA)
    item_map = load_item_table(options.item_map, ITEM_MAP_SCHEMA)
    is_rated = _is_rated(source, request, key)
    candidates = _select_columns(source, request, trials, item_map or key, is_rated=is_rated)
    if not (key or is_rated or _is_scored(source, candidates)):
        if request.model or not has_rating_labels(source, candidates):
            raise _build_key_question(source, request, candidates, trials)
        is_rated = True
    method: MatchMethod | None
    if item_map:
        pairs, method = (
            apply_item_map(candidates, item_map, request.all_items),
            MatchMethod.ITEM_MAP,
        )
    elif request.model:
        pairs, method = _match_model(source, request, request.model, candidates, trials)
    else:
        pairs, method = {column: column for column in candidates}, None
    if len(pairs) > MAX_ITEMS:
        raise LimitError(
            t"There are {len(pairs):,} items, and the limit is {MAX_ITEMS}. Choose some with "
            t"{Option('items')}."
        )
    is_stated, matched_columns = options.items is not None, set(pairs.values())
    if key and item_map and (match := match_items(list(pairs), list(key), is_stated=True)):
        key = {pairs[name]: key[item] for item, name in match[0].items()}
    elif key:
        columns = [column for column in candidates if column in matched_columns]
        is_ordered = _is_ordered(source, trials)
        key = match_key(
            source, columns, key, is_stated=is_stated or bool(method), is_ordered=is_ordered
        )
    items = request.model.ordered_names if request.model else tuple(pairs)
    item_columns = {item: pairs[item] for item in items if item in pairs}
    if not item_columns:
        message = t"None of the columns of {Option('items')} is among the items to be scored."
        raise InputError(message, code="unknown-column")
    if options.score_by == "total" and len(item_columns) < len(pairs) and not item_map:
        raise InputError(
            t"{Option('score_by', 'total')} is for items in an unknown order, so it is not known "
            t"which are in {Option('subset')}. Select that part with {Option('loops')} or "
            t"{Option('items')}, or give {Option('item_map')}.",
            code="conflicting-options",
        )
    is_detected = not (is_stated or key or item_map or trials or method)
    ignored_columns = [column for column in candidates if column not in matched_columns]
    if is_detected and is_rated:
        stems = set(map(get_stem, candidates))
        ignored_columns = [
            column
            for column in source.columns
            if column not in matched_columns and get_stem(column) in stems
        ]
    elif is_detected:
        assigned_columns = {*candidates, *list_excluded_columns(source, request)}
        ignored_columns = [
            column
            for column in source.columns
            if column not in assigned_columns and is_accuracy_coded(source, [column])
        ]
    if is_rated and options.blank_wrong:
        message = t"{Option('blank_wrong', True)} does not apply to ratings, which are never wrong."
        raise InputError(message, code="conflicting-options")
    return ResponsePlan(
        items=items,
        columns=item_columns,
        method=method,
        key={column: key[column] for column in item_columns.values()} if key else {},
        reversed_columns=select_reversed_columns(source, list(item_columns.values())),
        blank_wrong=bool(options.blank_wrong),
        is_scored_by_total=options.score_by == "total" and request.model is not None,
        ignored_columns=tuple(ignored_columns),
        is_detected=is_detected,
        rating_scale=_resolve_scale(source, request, item_columns) if is_rated else None,
    )


def _is_rated(source: Source, request: MeasureRequest, key: Mapping[str, str]) -> bool:
    """Return whether the model, or else the options, make the responses ratings."""
    if request.model:
        return request.model.family.is_ordinal
    if key and source.options.is_rated:
        raise InputError(
            t"Ratings have no right answer, so {Option('key')} does not apply. For chosen options, "
            t"leave out {Option('ratings')} and any model of ratings.",
            code="conflicting-options",
        )
    return source.options.is_rated


def _is_scored(source: Source, columns: list[str]) -> bool:
    """Return whether `columns` code accuracy, or are blank."""
    return is_accuracy_coded(source, columns) or not source.table[columns].notna().any(axis=None)


def _resolve_scale(
    source: Source, request: MeasureRequest, item_columns: Mapping[str, str]
) -> RatingScale:
    columns = {column: parse_rating_column(source, column) for column in item_columns.values()}
    if request.model:
        return match_model_scale(source, request.model, item_columns, columns)
    linked = select_linked_items(request.linked_model, list(item_columns))
    saved_items = get_model_scale(linked).items if linked else ()
    saved = {item_columns[item.name]: item for item in saved_items}
    scale = resolve_rating_scale(source, columns, match_saved_scales(source, columns, saved))
    return RatingScale(
        tuple(replace(scale.get_item(column), name=item) for item, column in item_columns.items())
    )


def _select_columns(
    source: Source,
    request: MeasureRequest,
    trials: TrialItems | None,
    item_table: Mapping[str, str],
    *,
    is_rated: bool,
) -> list[str]:
    """Select the columns that are stated, or named by the model or a table, or look like items."""
    if (stated := source.options.items) is not None:
        columns = select_items(trials.names if trials else source.columns, stated)
        return [column for column in columns if column not in request.excluded]
    if trials:
        return list(trials.names)
    if item_table:
        return find_keyed_columns(source.columns, item_table)
    for names in (request.all_items, request.model.ordered_names if request.model else ()):
        if columns := find_model_columns(source.columns, names):
            return columns
    if request.is_age_routed and (columns := find_named_columns(source.columns, request.all_items)):
        return columns
    return (_detect_ratings if is_rated else _detect_columns)(source, request)


def _detect_ratings(source: Source, request: MeasureRequest) -> list[str]:
    excluded = list_excluded_columns(source, request)
    columns = find_rating_columns(source, excluded)
    if not columns and not request.model:
        columns = find_accuracy_columns(source, excluded, request.test)
    if not columns:
        raise Question(
            f"No columns of ratings were found among {quote_values(source.columns)}. Which columns "
            "are the items?",
            code=ITEM_MISMATCH if request.model else "missing-column",
            parameter="items",
        )
    return columns


def _detect_columns(source: Source, request: MeasureRequest) -> list[str]:
    excluded = list_excluded_columns(source, request)
    columns = find_accuracy_columns(source, excluded, request.test)
    option_columns = find_option_columns(source, excluded, request.test)
    # Beside a long series of options, a few columns of 0 and 1 are practice items or flags.
    is_complete_test = bool(columns) and len(columns) == len(request.all_items)
    is_minor = len(option_columns) == len(request.all_items) or len(columns) < _MIN_TEST_ITEMS
    if len(option_columns) > len(columns) and is_minor and not is_complete_test:
        return option_columns
    if not (columns or request.model) and (ratings := find_evident_ratings(source, excluded)):
        return ratings
    if not columns:
        raise Question(
            t"No columns of right and wrong answers (1 and 0) were found among "
            t"{quote_values(source.columns)}. If they hold the options chosen, give the right ones "
            t"with {Option('key')}. Which columns are the items?",
            code="missing-column",
            parameter="items",
        )
    if row_names := find_first_column(source.columns, "item question"):
        raise Question(
            f"Column '{row_names}' suggests one row an item, but each row must be a person. "
            "Transpose the table. If the rows are people, which columns are the items?",
            code="transposed-table",
            parameter="items",
        )
    if len({test for column in columns for test in find_named_tests(column)}) > 1:
        message = "The table has the items of two tests. Which columns are to be used?"
        raise Question(message, code="ambiguous-column", parameter="items")
    return columns


def _build_key_question(
    source: Source, request: MeasureRequest, columns: Sequence[str], trials: TrialItems | None
) -> Question:
    levels = {
        text for column in columns[:20] for text in source.get_cells(column).get_levels().values()
    }
    alternative = (
        t" If the file has the right options in a column, set {Option('response')} and "
        t"{Option('key_column')}."
        if trials
        else ""
    )
    rating_advice = "" if request.model else t" If they are ratings, set {Option('ratings', True)}."
    return Question(
        t"The responses to {format_count(len(columns), 'item')} ({format_span(columns)}) are "
        t"{quote_values(sorted(levels))}, and not right (1) and wrong (0).{rating_advice} If they "
        t"are the options chosen, the key is needed: a table of each item and its right option. A "
        t"code for no response is declared with {Option('missing')}.{alternative}",
        code="key-needed",
        parameter="key",
    )


def _is_ordered(source: Source, trials: TrialItems | None) -> bool:
    """Return whether the file shows, or `score_by` states, that trials can be taken in order."""
    return trials is not None and (trials.is_ordered or bool(source.options.score_by))


def _match_model(
    source: Source,
    request: MeasureRequest,
    model: ItemModel,
    columns: list[str],
    trials: TrialItems | None,
) -> tuple[dict[str, str], MatchMethod]:
    """Match the whole test, or failing that the part of it that is to be scored."""
    item_lists = dict.fromkeys([request.all_items, model.ordered_names])
    is_stated, is_ordered = source.options.items is not None, _is_ordered(source, trials)
    is_unordered = trials is not None and not is_ordered
    # Trials in an unknown order must not be matched in the order given.
    needs_names = trials is not None and is_unordered and not trials.is_named
    for names in item_lists:
        # Where each age takes other items, a part of the test is expected.
        is_part = request.is_age_routed and find_named_columns(columns, names) == columns
        match = match_items(columns, names, is_stated=is_stated or is_part, is_ordered=is_ordered)
        if match and (match[1] is MatchMethod.NAME or not needs_names):
            return match
    if is_unordered and len(columns) in map(len, item_lists):
        raise Question(
            t"The file does not show which stimulus is which of the model's items: their names "
            t"({format_span(columns)}) have no item numbers and may have been shuffled, or "
            t"are numbered in another order than they were listed. The total holds in any order. "
            t"To score item by item in another order than the file's, give {Option('item_map')}.",
            code="item-order",
            parameter="score_by",
            choices=CHOICES["score_by"] | {"items": "the file's order is the test's"},
        )
    raise build_mismatch_question(columns, request.all_items, "model", source.columns)
