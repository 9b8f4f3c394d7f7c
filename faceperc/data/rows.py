"""Selects the rows to read, and finds the column of person IDs."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from faceperc.base.arrays import Mask
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.source import Source, require_column
from faceperc.io.cells import Cells, format_cell, normalize_label, quote_values
from faceperc.io.column_names import find_role_columns


def find_id_column(source: Source) -> str | None:
    """Find the stated ID column, or the most conventionally named one that is not empty."""
    if stated := source.get_stated_column("id"):
        return stated
    candidates = list(source.columns)
    while matches := find_role_columns(candidates, "id"):
        if source.table[matches[0]].notna().any():
            return matches[0]
        candidates.remove(matches[0])
    return next(iter(source.find_role_columns("id")), None)


def is_filtered(source: Source, column: str) -> bool:
    """Return whether the option `where` has a condition on `column`."""
    conditions = _parse_conditions(source, source.options.where or (), "where")
    return any(name == column for name, _ in conditions)


def match_rows(source: Source, conditions: object, parameter: str = "where") -> Mask:
    """Find the rows that meet every column's condition. Values of one column are alternatives."""
    matches = np.ones(len(source.table), dtype=bool)
    for (column, is_negated), values in _parse_conditions(source, conditions, parameter).items():
        cells = Cells(source.table[column])
        is_equal = np.any([_match_value(cells, value, parameter) for value in values], axis=0)
        matches &= is_equal[cells.codes] != is_negated
    if not matches.any():
        raise InputError(t"No row meets every condition of {Option(parameter)}.", code="no-rows")
    return matches


def _parse_conditions(
    source: Source, conditions: object, parameter: str
) -> dict[tuple[str, bool], list[str]]:
    """Map each column, and whether its condition is negated, to the values named."""
    if isinstance(conditions, Mapping):
        conditions = [
            f"{name}={format_cell(value)}"
            for name, values in conditions.items()
            for value in to_list(values)
        ]
    values_by_condition = defaultdict(list)
    for condition in map(str, to_list(conditions)):
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(
                t"{Option(parameter)} takes COLUMN=VALUE, such as group=control, got '{name}'.",
                code="invalid-option",
            )
        column = require_column(source.columns, name.removesuffix("!").strip(), parameter)
        values_by_condition[column, name.endswith("!")].append(format_cell(value.removeprefix("=")))
    return values_by_condition


def _match_value(cells: Cells, value: str, parameter: str) -> Mask:
    """Match the values spelt as `value` in any case, or else those equal to it as numbers."""
    matches = np.array([text.casefold() == value.casefold() for text in cells.texts])
    if not matches.any():
        matches = np.array(cells.labels) == normalize_label(value)
    if not matches.any():
        raise InputError(
            t"No row has '{value}' in column '{cells.name}', as {Option(parameter)} requires. "
            t"It holds {quote_values(cells.get_levels().values())}.",
            code="no-rows",
        )
    return matches
