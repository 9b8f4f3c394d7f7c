"""Tables that give a value for each item: the answer key, and the item map."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike

import pandas as pd

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.data.item_names import parse_item_numbers
from faceperc.data.options import ItemTable
from faceperc.io.cells import format_cell, quote_values
from faceperc.io.column_names import find_first_column


@dataclass(frozen=True)
class ItemTableSchema:
    """The layout of the table that one option takes.

    Attributes
    ----------
    parameter : str
        The option's name.
    name_headers, value_headers : str
        The conventional headers of the names and of the values, separated by spaces.
    expected_headers : str
        The headers that an error suggests.
    is_list_of_values : bool
        Whether a list holds the values of items 1, 2, ..., as opposed to their names.
    """

    parameter: str
    name_headers: str
    value_headers: str
    expected_headers: str
    is_list_of_values: bool


KEY_SCHEMA = ItemTableSchema(
    "key",
    name_headers="item question trial stimulus",
    value_headers="key answer correct correctanswer correctoption solution",
    expected_headers="'item' and 'key'",
    is_list_of_values=True,
)
ITEM_MAP_SCHEMA = ItemTableSchema(
    "item_map",
    name_headers="stimulus stim image file column name",
    value_headers="item itemnumber number",
    expected_headers="'stimulus' and 'item'",
    is_list_of_values=False,
)


def load_item_table(source: ItemTable | None, schema: ItemTableSchema) -> dict[str, str]:
    """Load `source` from a file, a table, a mapping or a list. None gives an empty mapping."""
    if source is None:
        return {}
    if isinstance(source, str | PathLike):
        from faceperc.io.reading import read_table

        source = read_table(source)
    if isinstance(source, pd.DataFrame):
        pairs = _read_pairs(source.rename(columns=format_cell), schema)
    elif isinstance(source, Mapping | pd.Series):
        pairs = list(source.items())
    else:
        pairs = [
            (number, value) if schema.is_list_of_values else (value, number)
            for number, value in enumerate(source, 1)
        ]
    values = {format_cell(name): format_cell(value) for name, value in pairs}
    if not values or len(values) < len(pairs):
        raise InputError(
            t"{Option(schema.parameter)} must name each item once.", code="invalid-item-table"
        )
    if blank_names := [name for name, value in values.items() if not value]:
        raise InputError(
            t"{Option(schema.parameter)} has no value for {quote_values(blank_names)}. Fill it in, "
            t"or remove it.",
            code="invalid-item-table",
        )
    return values


def _read_pairs(table: pd.DataFrame, schema: ItemTableSchema) -> list[tuple[object, object]]:
    columns = list(table.columns)
    value_column = find_first_column(columns, schema.value_headers)
    if value_column is None and len(table) == 1:
        return list(table.iloc[0].items())
    if value_column is None and len(columns) != 2:
        raise InputError(
            t"{Option(schema.parameter)} needs two columns, {schema.expected_headers}, or one row "
            t"under the items.",
            code="invalid-item-table",
        )
    if len(columns) == 1:
        return list(enumerate(table[columns[0]], start=1))
    value_column = value_column or columns[1]
    other_columns = [column for column in columns if column != value_column]
    name_column = find_first_column(other_columns, schema.name_headers) or other_columns[0]
    pairs = list(zip(table[name_column], table[value_column], strict=True))
    # A table without a header has lost its first item to the column names.
    is_headless = parse_item_numbers([name_column, *map(format_cell, table[name_column])])
    return [(name_column, value_column), *pairs] if is_headless else pairs
