"""Resolves the scale of each column of ratings: its limits, its labels and its direction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from faceperc.base.errors import Question
from faceperc.base.message import Option
from faceperc.data.item_names import format_span
from faceperc.data.rating_cells import RatingColumn
from faceperc.data.rating_limits import infer_limits
from faceperc.data.rating_options import parse_stated_scales, select_reversed_columns
from faceperc.data.source import Source
from faceperc.io.cells import quote_values
from faceperc.io.rating_labels import list_known_scales, normalize_rating_label
from faceperc.irt.rating_scale import MAX_CATEGORIES, ItemScale, RatingScale

# The other labels of a column on a known scale are typing errors, or mean no response.
_MIN_KNOWN_PROPORTION = 0.8
_ZERO_BASED_LABEL = "several days"
"""The scale with this label, that of the PHQ and the GAD-7, is numbered from 0."""


def resolve_rating_scale(
    source: Source,
    columns: Mapping[str, RatingColumn],
    linked_scales: Mapping[str, ItemScale] | None = None,
) -> RatingScale:
    """Resolve the scale of each of `columns` from the options, the labels and the numbers.

    A column in `linked_scales` keeps that scale, and its direction unless `reverse` is stated.
    """
    scales = match_stated_scales(source, columns) | dict(linked_scales or {})
    open_columns = {name: column for name, column in columns.items() if name not in scales}
    text_columns = {name: column for name, column in open_columns.items() if column.is_text}
    scales |= match_known_scales(text_columns)
    numbered = {name: column for name, column in open_columns.items() if name not in scales}
    limits = infer_limits({name: column.number_counts for name, column in numbered.items()})
    for name, column in numbered.items():
        scales[name] = _build_numbered_scale(column, *limits[name])
    reversed_columns = (
        select_reversed_columns(source, list(columns))
        if source.options.reverse
        else [name for name, scale in scales.items() if scale.is_reversed]
    )
    return RatingScale(
        tuple(
            replace(scales[name], name=name, is_reversed=name in reversed_columns)
            for name in columns
        )
    )


def match_stated_scales(
    source: Source, columns: Mapping[str, RatingColumn]
) -> dict[str, ItemScale]:
    """Map each of `columns` that a value of the option `rating_scale` applies to, to that scale.

    A scale that names no items applies where it fits: limits to numbers, and labels to text.
    """
    stated = parse_stated_scales(source, list(columns))
    defaults = [scale for scope, scale in stated if not scope]
    scales = {}
    for name, column in columns.items():
        candidates = [
            scale
            for scale in defaults
            if (scale.labels and _count_matches(column, scale)) or not column.is_text
        ]
        if candidates and not (set(column.number_counts) == {0, 1} and _excludes_zero(candidates)):
            scales[name] = max(candidates, key=lambda scale: _count_matches(column, scale))
    return scales | {name: scale for scope, scale in stated for name in scope}


def _excludes_zero(scales: Sequence[ItemScale]) -> bool:
    return all(scale.minimum > 0 and "0" not in scale.labels for scale in scales)


def _count_matches(column: RatingColumn, scale: ItemScale) -> int:
    return sum(
        value.count for value in column.values if column.get_rating(value, scale) is not None
    )


def match_known_scales(columns: Mapping[str, RatingColumn]) -> dict[str, ItemScale]:
    """Map each of the text `columns` to a common scale. Ask for the order of any other labels.

    A column takes the scale that holds its labels and those of the most other columns, so a label
    that nobody chose for one item keeps its position.
    """
    label_counts = {name: Counter[str]() for name in columns}
    spellings: dict[str, str] = {}
    for name, column in columns.items():
        for value in sorted(column.values, key=lambda value: -value.count):
            label_counts[name][value.label] += value.count
            spellings.setdefault(value.label, value.text or column.cells.texts[value.index])
    candidates = {name: _list_best_scales(counts) for name, counts in label_counts.items()}
    if unknown := [name for name in columns if not candidates[name]]:
        unordered = dict.fromkeys(
            spellings[label] for name in unknown for label in label_counts[name]
        )
        raise Question(
            t"The responses to {format_span(unknown)} are "
            t"{quote_values(unordered, MAX_CATEGORIES)}, whose order is not known. "
            t"List the labels from the lowest rating to the highest, "
            t"separated by commas, or by | if a label has a comma. A label that is no rating is "
            t"declared with {Option('missing')}.",
            code="rating-order",
            parameter="rating_scale",
        )
    column_counts = Counter(scale for scales in candidates.values() for scale in scales)
    scales = {}
    for name in columns:
        labels = max(candidates[name], key=column_counts.__getitem__)
        minimum = int(_ZERO_BASED_LABEL not in labels)
        texts = tuple(spellings.get(label, label.capitalize()) for label in labels)
        scales[name] = ItemScale(name, minimum, minimum + len(labels) - 1, texts)
    return scales


def _list_best_scales(counts: Counter[str]) -> list[tuple[str, ...]]:
    """List the known scales that hold the most of a column's responses, if they hold enough."""
    coverage = {scale: sum(counts[label] for label in scale) for scale in list_known_scales()}
    min_count = max(*coverage.values(), _MIN_KNOWN_PROPORTION * counts.total())
    return [scale for scale, count in coverage.items() if count >= min_count]


def _build_numbered_scale(column: RatingColumn, minimum: int, maximum: int) -> ItemScale:
    """Build a column's scale from the inferred limits, unless its value labels declare others."""
    texts = {
        int(value.number): value.text
        for value in column.values
        if value.text and value.number.is_integer()
    } | column.declared_labels
    declared = [number for number in column.declared_labels if -10 < number - minimum < 12]
    chosen = [number for number in column.number_counts if minimum <= number <= maximum]
    if len(declared) > 1 and all(min(declared) <= number <= max(declared) for number in chosen):
        minimum, maximum = min(declared), max(declared)
    labels = tuple(texts.get(number, "") for number in range(minimum, maximum + 1))
    is_labelled = len(set(map(normalize_rating_label, labels)) - {""}) == len(labels)
    return ItemScale("", minimum, maximum, labels if is_labelled else ())
