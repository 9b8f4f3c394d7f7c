"""Reads an item model from a table of parameters, as other programs export it."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import count, takewhile

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count, format_list
from faceperc.base.result import Note
from faceperc.data.item_names import format_span
from faceperc.data.listed_ratings import attach_listed_ratings
from faceperc.io.cells import Cells, quote_values
from faceperc.io.column_names import build_vocabulary, has_word
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.model import MAX_DISCRIMINATION, MAX_ITEMS, ItemModel
from faceperc.irt.rating_scale import MAX_CATEGORIES

# The names that faceperc, mirt, ltm and textbooks use, in lower case.
_HEADERS_BY_ROLE = {
    "a": ("a", "a1", "dscrmn", "discrimination", "slope"),
    "b": ("b", "b1", "dffclt", "difficulty", "location"),
    "c": ("c", "g", "gussng", "guessing", "guess", "pseudo_guessing", "lower_asymptote"),
    "d": ("d", "intercept"),
    "u": ("u",),
    "name": ("item", "items", "name", "item_name", "item_id", "id", "label"),
}
_STATISTIC_WORDS = build_vocabulary("se sd error err p r fit rmsea ci proportion correct")
# A two-choice item has a guessing parameter near 0.5.
_MAX_PLAUSIBLE_GUESSING = 0.6
_FORMAT_ADVICE = (
    "A parameter table has one row per item, and the columns item, a, b and optionally c, or for "
    "ratings item, a, b1, b2 and so on."
)
_THRESHOLD_PREFIXES = ("b", "extrmt", "catgr.", "d")
_SCALE_NOTE = Note(
    "The table does not say who was tested. Percentiles take θ to be standard normal in "
    "that sample, and a to be on the logit scale: if the program that made the table uses "
    "the constant 1.7, multiply a by 1.7 first."
)
_TESTLET_NOTE = Note(
    "The table has a column 'testlet', but a table of items cannot hold the testlets' variances. "
    "The items are scored as independent, so the SEs and intervals are too small. A saved model "
    "holds the testlets.",
    "warning",
    code="local-dependence",
)


def parse_parameter_table(table: pd.DataFrame) -> tuple[ItemModel, tuple[Note, ...]]:
    """Parse the item model P(correct) = c + (1 − c) / (1 + exp(−a (θ − b))) from `table`.

    Parameters
    ----------
    table : DataFrame
        One row for each item, with the columns a, b or the intercept d = −a b, and optionally c
        and the item's name. With b1, b2, …, the items are ratings.

    Returns
    -------
    model : ItemModel
        The items, in the table's order.
    notes : tuple of Note
        Which columns were read, and the assumptions about the scale.

    Raises
    ------
    InputError
        If a column is missing or ambiguous, or a parameter is out of range.
    """
    if not 1 <= len(table) <= MAX_ITEMS:
        raise InputError(
            f"The table must have 1 to {MAX_ITEMS} rows, got {len(table):,}. {_FORMAT_ADVICE}",
            code="invalid-table",
        )
    by_header = {
        str(column).strip().lower().removeprefix("items."): str(column) for column in table
    }
    if "a2" in by_header:
        raise InputError(
            f"The table has 'a2', so it is for several dimensions. {_FORMAT_ADVICE}",
            code="invalid-table",
        )
    if threshold_columns := _find_threshold_columns(by_header):
        model, notes = _parse_rating_table(table, by_header, threshold_columns)
    else:
        model, notes = _parse_binary_table(table, by_header)
    return model, notes + (_TESTLET_NOTE,) * ("testlet" in by_header)


def _parse_binary_table(
    table: pd.DataFrame, by_header: Mapping[str, str]
) -> tuple[ItemModel, tuple[Note, ...]]:
    """Parse items with one difficulty or intercept each, and any guessing parameter."""
    columns = _find_parameter_columns(table, by_header)
    names = _read_item_names(table, columns.get("name"))
    parameters = {
        role: _read_numbers(table[column], names)
        for role, column in columns.items()
        if role != "name"
    }
    unused_columns = [str(column) for column in table.columns if column not in columns.values()]
    if "c" not in columns:
        _check_unused_columns(table, unused_columns)
    discrimination, guessing = parameters["a"], parameters.get("c", np.zeros(len(table)))
    _check_discrimination(discrimination, names)
    _reject_items(
        (guessing < 0) | (guessing >= 1), names, "c is not a probability from 0 to under 1"
    )
    _reject_items(
        parameters.get("u", np.ones(len(discrimination))) != 1,
        names,
        "the upper asymptote u is not 1",
    )
    if "b" in parameters and "d" in parameters:
        # Beside b, d is the upper asymptote in some programs and the intercept in others.
        is_redundant = (parameters["d"] == 1) | np.isclose(
            parameters["d"], -discrimination * parameters["b"], 0.05, 0.05
        )
        _reject_items(
            ~is_redundant, names, "d is neither 1 (an upper asymptote) nor −a × b (an intercept)"
        )
    difficulty = parameters["b"] if "b" in parameters else -parameters["d"] / discrimination
    origin_text = f"a from {columns['a']}, b from " + (columns.get("b") or f"−{columns['d']} / a")
    notes = (
        Note(
            f"Read {format_count(len(names), 'item')} from a parameter table: {origin_text}, and "
            + (f"c from {columns['c']}." if "c" in columns else "c as 0.")
            + (f" Not used: {quote_values(unused_columns, 12)}." if unused_columns else ""),
            "read",
        ),
        _SCALE_NOTE,
    )
    return ItemModel(names, discrimination, difficulty, guessing), notes


def _find_threshold_columns(by_header: Mapping[str, str]) -> list[str]:
    """Find the columns b1, b2, … or else d1, d2, …, in order, if there are at least two."""
    for prefix in _THRESHOLD_PREFIXES:
        headers = takewhile(by_header.__contains__, (f"{prefix}{number}" for number in count(1)))
        if len(columns := [by_header[header] for header in headers]) > 1:
            return columns
    return []


def _parse_rating_table(
    table: pd.DataFrame, by_header: Mapping[str, str], threshold_columns: list[str]
) -> tuple[ItemModel, tuple[Note, ...]]:
    """Parse items with several thresholds. An item with fewer leaves its last ones blank."""
    is_intercept = threshold_columns[0].strip().lower().removeprefix("items.") == "d1"
    if len(threshold_columns) >= MAX_CATEGORIES or (is_intercept and "d0" in by_header):
        raise InputError(
            f"A table of rated items has up to {MAX_CATEGORIES - 1} thresholds b1, b2, …. For the "
            "partial credit model in mirt, export coef(model, IRTpars = TRUE).",
            code="invalid-table",
        )
    # Beside thresholds, a plain b is their mean.
    headers = {"b": threshold_columns[0]} | {
        header: by_header[header]
        for header in (*_HEADERS_BY_ROLE["a"], *_HEADERS_BY_ROLE["name"])
        if header in by_header
    }
    columns = _find_parameter_columns(table, headers)
    names = _read_item_names(table, columns.get("name"))
    discrimination = _read_numbers(table[columns["a"]], names)
    _check_discrimination(discrimination, names)
    cells = [Cells(table[column]) for column in threshold_columns]
    values = np.column_stack([column.row_numbers for column in cells])
    is_filled = np.column_stack([column.row_filled for column in cells])
    _reject_items(
        (np.isfinite(values) != is_filled).any(axis=1)
        | ~is_filled[:, 0]
        | (is_filled[:, 1:] > is_filled[:, :-1]).any(axis=1),
        names,
        "the thresholds are not numbers with any blanks at the end",
    )
    slopes = discrimination[:, np.newaxis]
    thresholds = (-values / slopes if is_intercept else values)[:, is_filled.any(axis=0)]
    is_disordered = (np.diff(slopes * thresholds) <= 0).any(axis=1)
    family, family_note = _resolve_rating_family(table, by_header, bool(is_disordered.any()))
    if family.has_ordered_intercepts:
        _reject_items(is_disordered, names, f"the {family.label}'s thresholds are out of order")
    notes = (
        Note(
            f"Read {format_count(len(names), 'item')} from a parameter table: a from "
            f"{columns['a']}, and the thresholds from {format_span(threshold_columns)}.",
            "read",
        ),
        family_note,
        _SCALE_NOTE,
    )
    family = family.with_category_count(thresholds.shape[1] + 1)
    model = ItemModel(names, discrimination, thresholds, np.zeros(len(names)), family=family)
    if {"ratings", "reversed"} <= by_header.keys():
        ratings, reversals = table[by_header["ratings"]], table[by_header["reversed"]]
        return attach_listed_ratings(model, ratings, reversals), notes
    text = (
        "The table does not say which items are reversed, or whether an item lacks a rating that "
        "nobody chose. Each item's ratings are taken as consecutive from the lowest."
    )
    return model, (*notes, Note(text))


def _resolve_rating_family(
    table: pd.DataFrame, by_header: Mapping[str, str], is_disordered: bool
) -> tuple[ItemFamily, Note]:
    """Return the family that a column names, or else the first that the thresholds allow."""
    families = [family for family in ITEM_FAMILIES.values() if family.is_ordinal]
    choices = format_list((family.name for family in families), joiner="or")
    if column := by_header.get("model") or by_header.get("family"):
        labels = list(Cells(table[column]).get_levels())
        for family in families:
            if len(labels) == 1 and labels[0] in (family.name, family.description):
                return family, Note(f"The table states the {family.label}.", "read")
        raise InputError(
            f"Column '{column}' of the parameter table must be {choices} in every row, got "
            f"{quote_values(labels)}.",
            code="invalid-table",
        )
    family = next(each for each in families if not (is_disordered and each.has_ordered_intercepts))
    return family, Note(
        f"The table names no model, and its thresholds are {'not ' * is_disordered}in order, so "
        f"they were taken as the {family.label}'s. A column 'model' with {choices} states it.",
        "warning",
    )


def _check_discrimination(discrimination: Floats, names: tuple[str, ...]) -> None:
    _reject_items(
        (discrimination == 0) | (np.abs(discrimination) > MAX_DISCRIMINATION),
        names,
        f"a is 0 or over {MAX_DISCRIMINATION:g}",
    )


def _find_parameter_columns(table: pd.DataFrame, by_header: Mapping[str, str]) -> dict[str, str]:
    columns = {}
    for role, headers in _HEADERS_BY_ROLE.items():
        matches = [by_header[header] for header in headers if header in by_header]
        if len(matches) > 1 and role != "name":
            raise InputError(
                f"The columns {format_list(matches)} could each be {role}. Keep only one.",
                code="invalid-table",
            )
        if matches:
            columns[role] = matches[0]
    if "a" not in columns or not {"b", "d"} & set(columns):
        raise InputError(
            f"The columns {format_list(table.columns)} do not name both a and b. "
            f"{_FORMAT_ADVICE} Programs differ in their order (irtoys writes a, b, c), so add "
            "these names as the first row.",
            code="invalid-table",
        )
    return columns


def _check_unused_columns(table: pd.DataFrame, unused_columns: list[str]) -> None:
    """Reject any of `unused_columns` that could hold guessing parameters, unless it is an SE."""
    for column in unused_columns:
        values = pd.to_numeric(table[column], errors="coerce")
        if (
            values.between(0, _MAX_PLAUSIBLE_GUESSING).all()
            and values.any()
            and not has_word(column, _STATISTIC_WORDS)
        ):
            raise InputError(
                f"Column '{column}' of the parameter table is not recognised, and could be the "
                "guessing parameter. Name it c if it is, and otherwise remove it.",
                code="unknown-column",
            )


def _read_item_names(table: pd.DataFrame, column: str | None) -> tuple[str, ...]:
    """Read the names from `column`, or else from R's row names, or else number the items."""
    first_column = str(table.columns[0])
    if column is None and re.fullmatch(r"|X|Unnamed: 0|column[ _]?1", first_column.strip()):
        column = first_column
    if column is not None:
        labels = table[column].astype("string").fillna("").str.strip().tolist()
    elif pd.api.types.is_string_dtype(table.index):
        labels = list(table.index)
    else:
        labels = [str(number + 1) for number in range(len(table))]
    if invalid_labels := [
        label for label, repeats in Counter(labels).items() if repeats > 1 or not label
    ]:
        raise InputError(
            f"Item names must be unique and not blank, got {quote_values(invalid_labels)}. "
            f"{_FORMAT_ADVICE}",
            code="invalid-table",
        )
    return tuple(f"item_{label}" if label.isdecimal() else label for label in labels)


def _read_numbers(column: pd.Series, names: tuple[str, ...]) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    _reject_items(~np.isfinite(values), names, f"{column.name} is not a number")
    return values


def _reject_items(is_invalid: Mask, names: tuple[str, ...], problem: str) -> None:
    """Raise an error that states `problem` for the `names` where `is_invalid` is True."""
    if is_invalid.any():
        items = format_list(names[index] for index in np.flatnonzero(is_invalid))
        raise InputError(
            f"In the parameter table, {problem} for {items}. Correct or remove it.",
            code="invalid-table",
        )
