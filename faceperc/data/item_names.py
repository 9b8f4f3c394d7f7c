"""Lists of items by name: ranges, globs, and the numbers in the names."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.data.options import Names, split_names
from faceperc.data.source import require_column
from faceperc.io.cells import quote_values
from faceperc.io.column_names import (
    NON_ITEM_WORDS,
    find_series,
    get_stem,
    has_word,
    normalize_name,
    split_words,
)

# A note gives only the count of any further items.
MAX_LISTED_ITEMS = 20
_MEDIA_SUFFIX = re.compile(
    r"\.(jpe?g|png|bmp|gif|tiff?|webp|svg|pct|wav|mp[34]|ogg|mov|avi|webm)\b", re.I
)


def select_items(columns: Sequence[str], items: Names, parameter: str = "items") -> list[str]:
    """Select the `columns` that `items` lists as names, ranges and globs.

    `parameter` is the option that errors name.
    """
    parts = split_names(items, columns)
    selected = [column for part in parts for column in _select_part(columns, part, parameter)]
    if not selected:
        message = t"{Option(parameter)} names no column. Give FIRST:LAST, a glob or names."
        raise InputError(message, code="unknown-column")
    return list(dict.fromkeys(selected))


def _select_part(columns: Sequence[str], part: str, parameter: str) -> list[str]:
    if part in columns:
        return [part]
    if ":" in part:
        first, last = (end.strip() for end in part.split(":", 1))
        matches = _select_range(columns, first, last, parameter)
    elif set("*?[") & set(part):
        matches = [column for column in columns if fnmatchcase(column.casefold(), part.casefold())]
    else:
        return [require_column(columns, part, parameter)]
    if not matches:
        raise InputError(
            t"{Option(parameter, part)} matches no column of {quote_values(columns, 12)}.",
            code="unknown-column",
        )
    return [column for column in matches if may_be_item(column)] or matches


def _select_range(columns: Sequence[str], first: str, last: str, parameter: str) -> list[str]:
    """Select by number where the names count up, and else by position."""
    if first.isdecimal() and last.isdecimal() and first not in columns:
        longest_series = max(find_series(filter(may_be_item, columns)), key=len, default=[])
        by_number = {
            str(number): column for column, number in parse_item_numbers(longest_series).items()
        }
        first, last = by_number.get(first, first), by_number.get(last, last)
    first, last = (require_column(columns, end, parameter) for end in (first, last))
    numbers = parse_item_numbers(
        [column for column in columns if get_stem(column) == get_stem(first)]
    )
    if last in numbers:
        low, high = numbers[first], numbers[last]
        in_range = [column for column in numbers if low <= numbers[column] <= high]
        if in_range and len(in_range) > 0.75 * (high - low + 1):
            return sorted(in_range, key=numbers.__getitem__)
    start, end = sorted((columns.index(first), columns.index(last)))
    return list(columns[start : end + 1])


def parse_numbers(name: str) -> tuple[int, ...]:
    """Parse all the numbers in a name."""
    return tuple(int(word[:18]) for word in split_words(name) if word.isdecimal())


def parse_item_numbers(names: Sequence[str]) -> dict[str, int]:
    """Map each name to its item number. The result is empty unless one number tells all apart."""
    numbers = [parse_numbers(name) for name in names]
    if len({len(name_numbers) for name_numbers in numbers}) != 1:
        return {}
    distinct = [values for values in zip(*numbers, strict=True) if len(set(values)) == len(names)]
    return dict(zip(names, distinct[-1], strict=True)) if distinct else {}


def may_be_item(column: str) -> bool:
    """Return False for the names of times, practice items and REDCap's checklists (`race___1`)."""
    return "___" not in column and not has_word(column, NON_ITEM_WORDS)


def find_media_name(text: str) -> str | None:
    """Find the name of the first image or sound file in a path or in HTML, with its suffix."""
    if not (suffix := _MEDIA_SUFFIX.search(text)):
        return None
    return re.split(r"[/\\\"'=>]", text[: suffix.start()])[-1] + suffix[0]


def normalize_item_name(name: str) -> str:
    """Normalize an item's name, and remove a stimulus file's directory and suffix."""
    return normalize_name(_MEDIA_SUFFIX.sub("", find_media_name(name) or name))


def format_span(names: Sequence[str]) -> str:
    """Describe items in a sentence, by the first and the last."""
    return quote_values(names) if len(names) < 3 else f"'{names[0]}' to '{names[-1]}'"


def format_selection(selected: Sequence[str], columns: Sequence[str]) -> str:
    """Format `selected` as a value that `select_items` reads back: a range if possible."""
    span = f"{selected[0]}:{selected[-1]}"
    is_range = len(selected) > 2 and span.count(":") == 1 and "," not in span
    return (
        span if is_range and select_items(columns, span) == list(selected) else ",".join(selected)
    )
