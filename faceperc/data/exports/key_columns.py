"""The columns that hold each trial's correct option, and their checks against the responses."""

import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.errors import Question
from faceperc.base.formatting import format_count
from faceperc.base.message import Option
from faceperc.data.exports.labels import (
    decode_accuracy,
    find_by_attribute,
    read_labels,
    split_column_name,
)
from faceperc.data.exports.layout import Labels, ResponseColumns
from faceperc.data.item_names import parse_numbers
from faceperc.data.options import split_names
from faceperc.data.source import Source, require_column
from faceperc.io.cells import normalize_label, quote_values

_KEY_NAMES = (
    "cresp corrans correctans correctanswer correctresponse correctresp corrresp correctkey "
    "corrkey correctchoice correctoption rightanswer solution answer correct key"
)
_CODED_COLUMN = re.compile(r"(.+?)((?::[^:=]+=[^:=]+)+)")
"""A column, and the response that each of its values stands for: "side:left=a:right=l"."""
# Fewer trials than this can disagree in one direction by chance.
_MIN_CONSTANT_TRIALS = 20
# Each permutation is offered as an answer, and 3 options already have 6.
_MAX_PERMUTED_OPTIONS = 3


def add_keys(source: Source, responses: list[ResponseColumns]) -> list[ResponseColumns]:
    """Give each chosen option its column of correct answers, if the table has one."""
    if source.options.key is not None or not responses:
        return responses
    stated = _parse_stated_columns(source)
    used_columns = {
        column for response in responses for column in (response.accuracy, response.chosen)
    }
    unused_columns = [column for column in source.columns if column not in used_columns]
    if not (candidates := list(stated) or find_by_attribute(source, unused_columns, _KEY_NAMES)):
        return responses
    chosen = list(dict.fromkeys(response.chosen for response in responses if response.chosen))
    labels = {column: read_labels(source, column) for column in (*candidates, *chosen)}
    keys = {
        column: _select_key(column, chosen, candidates, labels, bool(stated)) for column in chosen
    }
    return [replace(response, key=keys.get(response.chosen or "")) for response in responses]


def read_key(source: Source, columns: ResponseColumns) -> Labels:
    """Read each row's correct option, in the codes of the responses."""
    column = str(columns.key)
    codes = _parse_stated_columns(source).get(column, {})
    indices, distinct = pd.factorize(read_labels(source, column))
    return np.array([codes.get(label, label) for label in distinct], dtype=object)[indices]


def check_key(source: Source, columns: ResponseColumns, rows: Ints) -> None:
    """Ask if the key in `rows` contradicts the accuracy, or has other codes than the responses."""
    if not (columns.chosen and columns.key):
        return
    chosen, key = read_labels(source, columns.chosen)[rows], read_key(source, columns)[rows]
    is_filled = (chosen != "") & (key != "")
    if not columns.accuracy:
        _check_codes(source, columns, chosen[is_filled], key[is_filled])
    elif _shares_options(chosen[is_filled], key[is_filled]) and source.options.response is None:
        accuracy = decode_accuracy(read_labels(source, columns.accuracy)[rows])
        _check_accuracy(columns, accuracy[is_filled], (chosen == key)[is_filled])


def _parse_stated_columns(source: Source) -> dict[str, dict[str, str]]:
    """Map each column of the option `key_column` to the translation of its values."""
    stated = {}
    for text in split_names(source.options.key_column, source.columns):
        match = None if text in source.columns else _CODED_COLUMN.fullmatch(text)
        name, pairs = (match[1], match[2].split(":")[1:]) if match else (text, [])
        stated[require_column(source.columns, name, "key_column")] = {
            normalize_label(value): normalize_label(response)
            for value, _, response in (pair.partition("=") for pair in pairs)
        }
    return stated


def _shares_options(chosen: Labels, key: Labels) -> bool:
    """Return whether most responses are among the key's values."""
    return 2 * int(pd.Index(chosen).isin(set(key)).sum()) > len(chosen)


def _select_key(
    column: str,
    chosen: list[str],
    candidates: list[str],
    labels: dict[str, Labels],
    is_stated: bool,
) -> str | None:
    """Select the key that is filled on the same rows as `column`, and has its options.

    Failing that, a key has as many options in other codes. With several responses on a row, the
    nth has the nth key.
    """
    rows, component = labels[column] != "", split_column_name(column)[0]
    overlaps = {
        key: (labels[column][shared], labels[key][shared])
        for key in candidates
        if (is_stated or "." not in key or split_column_name(key)[0] == component)
        and (shared := rows & (labels[key] != "")).any()
    }
    siblings = [other for other in chosen if 2 * (labels[other][rows] != "").sum() > rows.sum()]
    keys = [key for key, pair in overlaps.items() if is_stated or _shares_options(*pair)]
    if keys and len(overlaps) == len(siblings):  # One key's few trials may lack an option.
        keys = list(overlaps)
    keys = keys or [
        key
        for key, (responses, answers) in overlaps.items()
        if 1 < len(set(responses)) == len(set(answers)) <= _MAX_PERMUTED_OPTIONS
    ]
    if component_keys := [
        key for key in keys if "." in key and split_column_name(key)[0] == component
    ]:
        return component_keys[0]
    if len(siblings) < 2:
        return next(iter(keys), None)
    keys = keys if is_stated else sorted(keys, key=parse_numbers)
    return keys[siblings.index(column)] if len(keys) == len(siblings) else None


def _check_codes(source: Source, columns: ResponseColumns, chosen: Labels, key: Labels) -> None:
    """Ask about responses of "a" and "l" to a key of 1 and 2, or of 0 to 2 to a key of 1 to 3."""
    options, answers = sorted(set(chosen)), sorted(set(key))
    is_shifted = len(options) == len(answers) > 1 and options != answers
    is_disjoint = len(options) > 1 and set(options).isdisjoint(answers)
    is_translated = _parse_stated_columns(source).get(str(columns.key))
    if not (is_disjoint or (is_shifted and len(answers) < len(key) / 3 and not is_translated)):
        return
    choices = {}
    if len(options) == len(answers) <= _MAX_PERMUTED_OPTIONS and not is_translated:
        for order in permutations(options):
            codes = dict(zip(answers, order, strict=True))
            text = ":".join(
                [str(columns.key), *(f"{answer}={option}" for answer, option in codes.items())]
            )
            choices[text] = f"{(pd.Series(key).map(codes) == chosen).mean():.0%} right"
    raise Question(
        t"The responses in '{columns.chosen}' are {quote_values(options)}, but the key in "
        t"'{columns.key}' has {quote_values(answers)}. Which response does each value of the key "
        t"stand for? The form is {Option('key_column', 'COLUMN:VALUE=RESPONSE:VALUE=RESPONSE')}.",
        code="key-codes",
        parameter="key_column",
        choices=choices,
    )


def _check_accuracy(columns: ResponseColumns, accuracy: Floats, matches: Mask) -> None:
    """Ask if `accuracy` contradicts the key. Without a key, a program scores all trials alike."""
    is_conflicting = np.isfinite(accuracy) & (accuracy != matches)
    if len(accuracy) < _MIN_CONSTANT_TRIALS or len(set(accuracy[is_conflicting])) != 1:
        return
    if is_conflicting.sum() >= 0.5 * (matches != accuracy[is_conflicting][0]).sum():
        raise Question(
            f"Column '{columns.accuracy}' disagrees with '{columns.chosen}' and its key, "
            f"'{columns.key}', in {format_count(int(is_conflicting.sum()), 'trial')}.",
            code="marks-disagree",
            parameter="response",
            choices={columns.chosen: "compare it with the key", columns.accuracy: "use the marks"},
        )
