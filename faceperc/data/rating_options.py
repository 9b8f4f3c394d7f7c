"""The options `rating_scale` and `reverse`, parsed for some item columns."""

import re
from collections.abc import Sequence

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.item_names import parse_item_numbers, select_items
from faceperc.data.options import split_names
from faceperc.data.source import Source
from faceperc.io.cells import parse_number
from faceperc.io.rating_labels import normalize_rating_label
from faceperc.irt.rating_scale import MAX_CATEGORIES, ItemScale

_LIMITS = re.compile(r"([-+−]?\d{1,4}) ?(?::|-|–|\.\.|to|,) ?([-+−]?\d{1,4})")


def parse_stated_scales(source: Source, columns: Sequence[str]) -> list[tuple[set[str], ItemScale]]:
    """Parse each value of `rating_scale`, with those of `columns` that it names, if any."""
    values = [str(value).strip() for value in to_list(source.options.rating_scale)]
    if len(values) > 1 and not any(re.search(r"[,|=]", v) or _LIMITS.fullmatch(v) for v in values):
        values = [",".join(values)]
    scales = []
    for value in values:
        names, separator, text = value.partition("=")
        if not separator or not names.strip() or re.fullmatch(r"[\d ]+|.*[<>]", names):
            names, text = "", value
        scope = set(select_items(columns, names, "rating_scale")) if names else set()
        scales.append((scope, _parse_scale(text.strip())))
    return scales


def _parse_scale(text: str) -> ItemScale:
    labels = tuple(part.strip() for part in text.split("|" if "|" in text else ","))
    numbers = list(map(parse_number, labels))
    if match := _LIMITS.fullmatch(text):
        scale = ItemScale("", int(parse_number(match[1])), int(parse_number(match[2])))
    elif numbers[0].is_integer() and numbers == [numbers[0] + i for i in range(len(numbers))]:
        scale = ItemScale("", int(numbers[0]), int(numbers[-1]))
    else:
        scale = ItemScale("", 1, len(labels), labels)
    distinct_labels = set(map(normalize_rating_label, scale.labels)) - {""}
    if not 1 <= scale.max_points < MAX_CATEGORIES or len(distinct_labels) < len(scale.labels):
        raise InputError(
            t"{Option('rating_scale')} must be the lowest and the highest rating, as 1:5, or 2 to "
            t"{MAX_CATEGORIES} different labels from the lowest, as Never,Sometimes,Often, got "
            t"'{text[:200]}'.",
            code="invalid-option",
        )
    return scale


def select_reversed_columns(source: Source, columns: Sequence[str]) -> tuple[str, ...]:
    """Select those of `columns` that the option `reverse` lists, by name or by number."""
    stated = split_names(source.options.reverse, columns)
    if stated in ([], ["none"]):
        return ()
    by_number = {str(number): name for name, number in parse_item_numbers(columns).items()}
    names = [name if name in columns else by_number.get(name, name) for name in stated]
    return tuple(columns if stated == ["all"] else select_items(columns, names, "reverse"))
