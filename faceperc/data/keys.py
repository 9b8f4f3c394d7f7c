"""Chosen options, scored with an answer key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import BLANK, Ints, Responses
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.item_matching import build_mismatch_question, match_items
from faceperc.data.item_names import format_selection, may_be_item, normalize_item_name
from faceperc.data.source import Source
from faceperc.io.cells import (
    MISSING_CODES,
    format_cell,
    normalize_label,
    parse_number,
    quote_values,
)
from faceperc.io.column_names import find_series

MAX_OPTIONS = 127
"""An option's index takes one byte."""


@dataclass(frozen=True)
class ChosenOptions:
    """`options` (people, items) and `key` (items) are indices into `labels`, or `BLANK`.

    `omission_codes` are the values that were read as no response.
    """

    options: Responses
    key: Ints
    labels: tuple[str, ...]
    omission_codes: tuple[str, ...]


def find_keyed_columns(columns: Sequence[str], key: Mapping[str, str]) -> list[str]:
    """Find the columns that a key names, and the others of their series, or the longest series."""
    names = {normalize_item_name(item) for item in key}
    named_columns = {column for column in columns if normalize_item_name(column) in names}
    series = find_series(filter(may_be_item, columns))
    if len(named_columns) < len(key):
        return max(series, key=len, default=[]) or [
            column for column in columns if column in named_columns
        ]
    related_columns = {
        column for members in series if named_columns.intersection(members) for column in members
    }
    return [column for column in columns if column in named_columns | related_columns]


def match_key(
    source: Source,
    columns: Sequence[str],
    key: Mapping[str, str],
    *,
    is_stated: bool,
    is_ordered: bool,
) -> dict[str, str]:
    """Map each of the item `columns` to its correct option. Ask about any that the key lacks."""
    if match := match_items(columns, list(key), is_stated=is_stated, is_ordered=is_ordered):
        correct_options = {column: key[item] for item, column in match[0].items()}
        return {column: correct_options[column] for column in columns}
    names = {normalize_item_name(item) for item in key}
    keyed_columns = [column for column in columns if normalize_item_name(column) in names]
    if len(keyed_columns) < len(key):
        raise build_mismatch_question(columns, list(key), "key", source.columns)
    unkeyed_columns = quote_values([column for column in columns if column not in keyed_columns])
    raise Question(
        f"The key has no answer for {unkeyed_columns}. Add that to the key, or leave it out of "
        "the items.",
        code="key-incomplete",
        parameter="items",
        choices={format_selection(keyed_columns, source.columns): f"leave out {unkeyed_columns}"},
    )


def read_chosen_options(source: Source, key: Mapping[str, str]) -> ChosenOptions:
    """Read the options chosen in each column of `key`."""
    spellings = {normalize_label(answer): answer for answer in key.values()}
    chosen_labels: set[str] = set()
    for column in key:
        levels = source.get_cells(column).get_levels()
        chosen_labels |= set(levels)
        spellings = levels | spellings
        if len(spellings) > MAX_OPTIONS:
            raise InputError(
                t"By column '{column}' there are over {MAX_OPTIONS} different responses, so they "
                t"are not options. Say which columns are the items with {Option('items')}.",
                code="limit-exceeded",
            )
    correct_options = [normalize_label(answer) for answer in key.values()]
    if chosen_labels and (
        chosen_labels.isdisjoint(correct_options)
        or (chosen_labels == {"0", "1"} and set(correct_options) - chosen_labels)
    ):
        raise InputError(
            t"The responses are {quote_values(sorted(chosen_labels))}, but the key has "
            t"{quote_values(sorted(set(correct_options)))}. Write both alike, or leave out "
            t"{Option('key')} if the responses are already right or wrong.",
            code="key-mismatch",
        )
    omission_codes = _find_omission_codes(set(spellings), set(correct_options))
    labels = sorted(set(spellings) - set(omission_codes), key=lambda label: (len(label), label))
    indices = {label: index for index, label in enumerate(labels)}
    options = np.empty((len(source.table), len(key)), dtype=np.int8)
    for item, column in enumerate(key):
        cells = source.get_cells(column)
        distinct = np.where(
            cells.is_blank, BLANK, [indices.get(label, BLANK) for label in cells.labels]
        )
        options[:, item] = distinct[cells.codes]
    keys = np.array([indices[label] for label in correct_options], dtype=np.int64)
    return ChosenOptions(
        options, keys, tuple(spellings[label] for label in labels), tuple(omission_codes)
    )


def check_option_numbering(chosen_options: ChosenOptions) -> None:
    """Reject responses that count from 0 where the key counts from 1, as jsPsych's buttons do."""
    chosen_labels = {
        chosen_options.labels[index]
        for index in np.unique(chosen_options.options)
        if index != BLANK
    }
    key_labels = {chosen_options.labels[index] for index in chosen_options.key}
    for step in (-1, 1):
        if len(key_labels) > 1 and chosen_labels == {
            format_cell(parse_number(label) + step) for label in key_labels
        }:
            raise InputError(
                f"The responses are {quote_values(sorted(chosen_labels))}, but the key has "
                f"{quote_values(sorted(key_labels))}. Number the options of the key as the file "
                "does.",
                code="key-mismatch",
                parameter="key",
            )


def _find_omission_codes(labels: set[str], correct_options: set[str]) -> list[str]:
    """Find the conventional missing codes that are neither a key nor consecutive options."""
    max_option = max(
        (number for label in correct_options if (number := parse_number(label)) >= 0), default=0
    )
    while format_cell(max_option + 1) in labels:
        max_option += 1
    codes = [label for label in labels - correct_options if parse_number(label) in MISSING_CODES]
    return sorted(code for code in codes if not 0 <= parse_number(code) <= max_option)
