"""The correlations between tests as a user states them: one number, named pairs or a matrix."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.measure_options import (
    TestAliases,
    find_test_index,
    require_test_index,
    split_values,
)
from faceperc.io.cells import format_cell, is_number, parse_number, quote_values
from faceperc.io.reading import read_table
from faceperc.stats.battery import Correlations

type _Entry = tuple[int, int, str]
"""The indices of two tests, and the text of their correlation."""

_OPTION = Option("correlation")
_BLANK_CELLS = ("", "-", "–", "—", ".")
_ROW_NUMBER = re.compile(r"^\(?(\d+)[.)]\s*(?=\D)")
"""The number before a test's name in a paper's matrix, whose columns have the number alone."""


def parse_correlations(value: object, aliases: TestAliases) -> Floats:
    """Parse the option `correlation` into a (tests, tests) matrix, with NaN for an unstated pair.

    `value` is any number of these: a number for every pair that has no other, "A:B=0.5", and a
    matrix as a path or a DataFrame. It may also be a mapping from pairs of names, or an array in
    the order of `aliases`.

    Raises
    ------
    InputError
        If a value is not between −1 and 1, a pair has two values, or no scores can have them all.
    """
    matrix = np.where(np.eye(len(aliases), dtype=bool), 1.0, np.nan)
    common_values = set()
    for source in _list_sources(value, aliases):
        if isinstance(source, str) and is_number(source):
            common_values.add(_parse_correlation(source, "the tests"))
            continue
        for first, second, text in _iterate_entries(source, aliases):
            pair = f"'{aliases[first][0]}' and '{aliases[second][0]}'"
            correlation, earlier = _parse_correlation(text, pair), matrix[first, second]
            if abs(earlier - correlation) > 1e-9:
                raise InputError(
                    t"{_OPTION} has two values for {pair}: {earlier:g} and {correlation:g}.",
                    code="invalid-option",
                )
            matrix[first, second] = matrix[second, first] = correlation
    if len(common_values) > 1:
        example = Option("correlation", f"{aliases[0][0]}:{aliases[1][0]}=0.5")
        raise InputError(
            t"{_OPTION} has {len(common_values)} numbers. Name each pair, as in {example}.",
            code="repeated-option",
        )
    matrix[np.isnan(matrix)] = next(iter(common_values), np.nan)
    _check_positive_definite(matrix, aliases)
    return matrix


def _list_sources(value: object, aliases: TestAliases) -> list[str | pd.DataFrame]:
    """Convert `value` to numbers and pairs as text, and matrices as tables."""
    if isinstance(value, pd.DataFrame):
        return [value]
    if isinstance(value, Mapping):
        return [f"{':'.join(to_list(pair))}={correlation}" for pair, correlation in value.items()]
    elements = to_list(value)
    if any(np.ndim(element) == 1 for element in elements):
        names = [test_names[0] for test_names in aliases]
        if [np.size(row) for row in elements] != [len(names)] * len(names):
            message = t"As an array, {_OPTION} must have {len(names)} rows and columns."
            raise InputError(message, code="invalid-option")
        return [pd.DataFrame(elements, index=names, columns=names)]
    sources: list[str | pd.DataFrame] = []
    for element in elements:
        if isinstance(element, pd.DataFrame):
            sources.append(element)
        elif isinstance(element, PathLike) or _is_file_name(str(element)):
            sources.append(read_table(element))
        else:
            sources += split_values(element)
    return sources


def _is_file_name(text: str) -> bool:
    return "=" not in text and not is_number(text) and Path(text).suffix[1:2].isalpha()


def _iterate_entries(source: str | pd.DataFrame, aliases: TestAliases) -> Iterator[_Entry]:
    if isinstance(source, pd.DataFrame):
        yield from _read_matrix(source, aliases)
        return
    pair, _, text = source.rpartition("=")
    indices = {require_test_index("correlation", name, aliases) for name in pair.split(":") if name}
    if len(indices) != 2:
        example = f"{aliases[0][0]}:{aliases[1][0]}=0.5"
        raise InputError(
            t"{_OPTION} takes a number, a pair such as {example} or a file with a matrix, got "
            t"'{source}'.",
            code="invalid-option",
        )
    yield min(indices), max(indices), text


def _read_matrix(table: pd.DataFrame, aliases: TestAliases) -> list[_Entry]:
    """Read the cells off the diagonal. One triangle is enough, and other tests are ignored."""
    cells = [[format_cell(value) for value in row] for row in table.itertuples(index=False)]
    headers = [format_cell(column) for column in table.columns]
    # The rows' names are in the index or in any column. Without any, they are the header's.
    candidates = [list(map(format_cell, table.index)), *map(list, zip(*cells, strict=True))]
    row_names = max(candidates, key=lambda names: len(set(_find_tests(names, aliases)) - {None}))
    if set(_find_tests(row_names, aliases)) <= {None} and len(cells) == len(headers):
        row_names = headers
    numbered_names = {
        match[1]: name[match.end() :] for name in row_names if (match := _ROW_NUMBER.match(name))
    }
    row_tests = _find_tests(row_names, aliases)
    column_tests = _find_tests([numbered_names.get(h.strip("()."), h) for h in headers], aliases)
    entries = [
        (first, second, text.rstrip("*† "))
        for first, row in zip(row_tests, cells, strict=True)
        for second, text in zip(column_tests, row, strict=True)
        if first is not None and second is not None and first != second
        if text not in _BLANK_CELLS and text not in row_names
    ]
    if not entries:
        raise InputError(
            t"The matrix in {_OPTION} has no pair of the tests "
            t"{quote_values([names[0] for names in aliases], 12)}. Name them in its header and in "
            t"its first column. Its columns are {quote_values(map(str, table.columns), 12)}.",
            code="invalid-option",
        )
    return entries


def _find_tests(names: list[str], aliases: TestAliases) -> list[int | None]:
    return [find_test_index(_ROW_NUMBER.sub("", name), aliases) for name in names]


def _parse_correlation(text: str, pair: str) -> float:
    if not -1 < (correlation := parse_number(text.strip())) < 1:
        raise InputError(
            t"{_OPTION} must be between −1 and 1, got {text.strip()} for {pair}.",
            code="invalid-option",
        )
    return correlation


def _check_positive_definite(matrix: Floats, aliases: TestAliases) -> None:
    """Raise an `InputError` that names two or three tests at fault if it can, or else all."""
    correlations, indices = Correlations.from_matrix(matrix), range(len(matrix))
    if correlations.is_valid:
        return
    for tests in (*combinations(indices, 2), *combinations(indices, 3), tuple(indices)):
        selected = correlations.select_tests(np.array(tests))
        if np.isfinite(selected.matrix).all() and not selected.is_valid:
            names = format_list(f"'{aliases[index][0]}'" for index in tests)
            raise InputError(
                t"The values of {_OPTION} for {names} are not positive definite, so no scores can "
                t"have them all. Check each value and its sign.",
                code="invalid-option",
            )
