"""Matches a table's item columns to the items of a model or a key."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_count
from faceperc.base.message import Option
from faceperc.data.item_names import (
    format_selection,
    format_span,
    normalize_item_name,
    parse_item_numbers,
)
from faceperc.io.column_names import get_stem

ITEM_MISMATCH = "item-mismatch"


class MatchMethod(StrEnum):
    """How columns were matched to items. The value is the phrase in the note."""

    NAME = "by name"
    NUMBER = "by number"
    ZERO_BASED_NUMBER = "by number, counting from 0"
    NUMBER_ORDER = "in the order of their numbers"
    TEST_ORDER = "in the test's order"
    STATED_ORDER = "in the order given"
    ITEM_MAP = "by the item map"


def match_items(
    columns: Sequence[str], names: Sequence[str], *, is_stated: bool, is_ordered: bool = False
) -> tuple[dict[str, str], MatchMethod] | None:
    """Map each of `names` that has a column to it. Return that and the method, or None.

    Only a complete match by name or number counts unless the columns are stated, because a shifted
    item would change every score. `is_ordered` columns are known to be in the test's order.
    """
    column_numbers, name_numbers = parse_item_numbers(columns), parse_item_numbers(names)
    by_name = {normalize_item_name(name): name for name in names}
    by_number = {number: name for name, number in name_numbers.items()}
    is_complete = len(columns) == len(names)
    is_numbered = sorted(by_number) == list(range(1, len(names) + 1))
    pairs = {by_name.get(normalize_item_name(column)): column for column in columns}
    method = MatchMethod.NAME
    if None in pairs or len(pairs) < len(columns):
        # Other stimuli than the model's own are not its items, in whatever order.
        if is_ordered and is_complete and all(get_stem(name) in ("item#", "#") for name in names):
            ordered = sorted(names, key=lambda name: name_numbers.get(name, 0))
            return dict(zip(ordered, columns, strict=True)), MatchMethod.TEST_ORDER
        if column_numbers:
            is_zero_based = 0 in column_numbers.values() and 0 not in by_number
            pairs = {
                by_number.get(number + is_zero_based): column
                for column, number in column_numbers.items()
            }
            method = MatchMethod.ZERO_BASED_NUMBER if is_zero_based else MatchMethod.NUMBER
    if None not in pairs and len(pairs) == len(columns) and (is_complete or is_stated):
        return {name: pairs[name] for name in names if name in pairs}, method
    # A short form keeps the numbers of the full test, whose other items may be among the columns.
    if is_stated and not is_numbered and len(columns) > len(names) and pairs.keys() >= set(names):
        return {name: pairs[name] for name in names}, method
    if is_complete and is_stated and column_numbers and is_numbered:
        ranked = enumerate(sorted(columns, key=column_numbers.__getitem__), start=1)
        return {by_number[rank]: column for rank, column in ranked}, MatchMethod.NUMBER_ORDER
    if is_complete and is_stated and by_name.keys().isdisjoint(map(normalize_item_name, columns)):
        return dict(zip(names, columns, strict=True)), MatchMethod.STATED_ORDER
    return None


def apply_item_map(
    columns: Sequence[str], item_map: Mapping[str, str], names: Sequence[str]
) -> dict[str, str]:
    """Map each item that the item map gives, by its name or its number, to its column."""
    by_name = {normalize_item_name(column): column for column in columns}
    pairs = {}
    for stimulus, item in item_map.items():
        if column := by_name.get(normalize_item_name(stimulus)):
            if item.isdecimal() and item not in names:
                item = names[int(item) - 1] if 0 < int(item) <= len(names) else f"item_{item}"
            if item in pairs or (names and item not in names):
                problem = "gives it to two stimuli" if item in pairs else "is not in the test"
                message = t"{Option('item_map')} has the item '{item}', but {problem}."
                raise InputError(message, code="invalid-item-table")
            pairs[item] = column
    if not pairs:
        raise InputError(
            t"{Option('item_map')} names none of the file's stimuli ({format_span(columns)}).",
            code="invalid-item-table",
        )
    return pairs


def match_names(names: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Map each of `names` to the column with that name, exactly or else after normalization."""
    by_name = {normalize_item_name(column): column for column in columns}
    column_set = set(columns)
    matches = {
        name: name if name in column_set else by_name.get(normalize_item_name(name))
        for name in names
    }
    return {name: column for name, column in matches.items() if column}


def find_model_columns(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Find the columns with a model's own `names`, unless more of their series suggest a shift."""
    if sorted(parse_item_numbers(names).values()) == list(range(1, len(names) + 1)):
        stems = {get_stem(name) for name in names}
        if sum(get_stem(column) in stems for column in columns) > len(names):
            return []
    matches = list(match_names(names, columns).values())
    return matches if len(set(matches)) == len(names) else []


def find_named_columns(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Find the columns with any of `names`, unless another column continues their series."""
    normalized_names = set(map(normalize_item_name, names))
    matches = [column for column in columns if normalize_item_name(column) in normalized_names]
    stems = {get_stem(name) for name in matches}
    is_extended = sum(get_stem(column) in stems for column in columns) > len(matches)
    return [] if is_extended else matches


def build_mismatch_question(
    columns: Sequence[str], names: Sequence[str], owner: str, all_columns: Sequence[str]
) -> Question:
    """Ask which of `columns` are the items `names` of the `owner`, "model" or "key"."""
    item_count = len(names)
    selections = {
        f"the last {item_count}": columns[-item_count:],
        f"the first {item_count}": columns[:item_count],
    }
    if len(columns) <= item_count:
        selections = {"all of these": columns}
    elif match_items(columns, names, is_stated=True):
        selections = {f"those with the {owner}'s numbers": columns}
    return Question(
        f"The table has {format_count(len(columns), 'item')} ({format_span(columns)}), which "
        f"do not match the {owner}'s {item_count} ({format_span(names)}). For a part of the test, "
        f"they must have the {owner}'s names or numbers. Which columns are the items?",
        code=ITEM_MISMATCH,
        parameter="items",
        choices={
            format_selection(selected, all_columns): meaning
            for meaning, selected in selections.items()
            if selected and match_items(selected, names, is_stated=True)
        },
    )
