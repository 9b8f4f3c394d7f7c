"""Reads the groups to compare and the covariates to regress on, either of which may be the age."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError, Question
from faceperc.data.age_plan import has_ages
from faceperc.data.ages import Ages
from faceperc.data.sexes import FEMALE, MALE
from faceperc.data.source import Source, require_column
from faceperc.io.cells import Cells, format_cell, normalize_label, parse_number, quote_values
from faceperc.io.column_names import (
    build_vocabulary,
    find_age_columns,
    find_role_columns,
    normalize_name,
)

# A column with more distinct values is a measurement or an ID, and not a factor.
MAX_LEVELS = 50
CONTROL_GROUP_LABELS = build_vocabulary("control controls ctrl con hc td nt typical reference")


@dataclass(frozen=True)
class Groups:
    """A factor.

    Attributes
    ----------
    codes : array of int
        Each row's index into `levels`, or −1 if it is blank.
    levels : tuple of str
        The names of the groups. The first is the reference.
    column : str
        The column that was read.
    """

    codes: Ints
    levels: tuple[str, ...]
    column: str

    def format_description(self) -> str:
        """Describe the groups for a note."""
        return f"Group: column '{self.column}', with {quote_values(self.levels)}."


@dataclass(frozen=True)
class Covariate:
    """A numeric or categorical predictor.

    Attributes
    ----------
    values : array of float
        Each row's number, or for a factor its index into `levels`. A blank is NaN.
    levels : tuple of str
        A factor's levels, or () for a number.
    column : str
        The column that was read.
    """

    values: Floats
    levels: tuple[str, ...]
    column: str

    def format_values(self, values: Floats) -> list[str]:
        """Format some of the `values` as the column has them. NaN is a blank."""
        labels = dict(enumerate(self.levels))
        return [labels.get(value) or format_cell(value) for value in values.tolist()]


def read_groups(
    source: Source, name: str, reference: object, read_ages: Callable[[], Ages]
) -> Groups:
    """Read the groups of the column `name`, or of a number cut in two, as in "age:20".

    `reference`, unless it is None, becomes the first level. `read_ages` is called for the age.
    """
    column, colon, cut_text = name.rpartition(":")
    if (
        colon
        and name not in source.columns
        and not math.isnan(cut := parse_number(cut_text.strip()))
    ):
        covariate = read_covariate(source, column.strip(), read_ages)
        if covariate.levels:
            message = f"Column '{covariate.column}' is not numeric, so it cannot be cut at {cut:g}."
            raise InputError(message, code="invalid-option", parameter="group")
        codes = np.where(np.isnan(covariate.values), -1, covariate.values > cut)
        levels = (f"up to {format_cell(cut)}", f"over {format_cell(cut)}")
        groups = Groups(codes, levels, covariate.column)
    else:
        groups = _build_factor(source, source.get_cells(_find_column(source, name)))
    return groups if reference is None else _move_reference_first(groups, reference)


def read_covariate(source: Source, name: str, read_ages: Callable[[], Ages]) -> Covariate:
    """Read a column as numbers if it holds numbers, and else as a factor."""
    is_age = (
        normalize_name(name) == "age"
        or name == source.options.age
        or is_age_column(name, read_ages)
    )
    if is_age and has_ages(source):
        ages = read_ages()
        if np.isfinite(ages.values).any():
            return Covariate(ages.values, (), ages.column)
    column = _find_column(source, name)
    cells = source.get_cells(column, is_continuous=True)
    text_indices, number_count = cells.text_indices, np.isfinite(cells.numbers).sum()
    if not text_indices and not isinstance(source.table[column].dtype, pd.CategoricalDtype):
        return Covariate(cells.row_numbers, (), column)
    if text_indices and number_count > max(5, len(text_indices)):
        raise Question(
            f"Among numbers stands {cells.format_value(text_indices[0])}. Correct it, or declare "
            "it.",
            code="invalid-value",
            parameter="missing",
            choices={cells.texts[text_indices[0]]: "it means no value"},
        )
    groups = _build_factor(source, source.get_cells(column))
    return Covariate(np.where(groups.codes < 0, np.nan, groups.codes), groups.levels, column)


def is_age_column(name: str, read_ages: Callable[[], Ages]) -> bool:
    """Return whether `name` is the column of ages, in which a value such as 8;6 is parsed."""
    if any(find_age_columns([name])):
        with suppress(InputError):
            return read_ages().column == name
    return False


def _find_column(source: Source, name: str) -> str:
    """Find a column by name, where "sex" and "gender" stand for each other."""
    if name in ("sex", "gender") and name not in map(normalize_name, source.columns):
        name = source.find_column("sex", "the sex") or name
    return require_column(source.columns, name)


def _build_factor(source: Source, cells: Cells) -> Groups:
    spellings = cells.get_levels()
    if len(spellings) > MAX_LEVELS:
        raise InputError(
            f"Column '{cells.name}' has {len(spellings):,} different values, and the limit for "
            f"groups is {MAX_LEVELS}. To cut a number in two, add the value: '{cells.name}:20'.",
            code="limit-exceeded",
        )
    canonical = {label: label for label in spellings}
    if find_role_columns([cells.name], "sex"):
        for synonyms in (FEMALE, MALE):
            used_labels = [label for label in spellings if label in synonyms]
            canonical |= dict.fromkeys(used_labels, next(iter(used_labels), ""))
    dtype = source.table[cells.name].dtype
    if isinstance(dtype, pd.CategoricalDtype):
        ordered = [
            canonical[label]
            for label in map(normalize_label, dtype.categories)
            if label in canonical
        ]
    else:
        ordered = sorted(canonical.values(), key=_rank_level)
    levels = list(dict.fromkeys(ordered))
    distinct = [
        levels.index(canonical[label]) if label in canonical else -1 for label in cells.labels
    ]
    codes = np.array(distinct, dtype=np.int64)[cells.codes]
    return Groups(codes, tuple(spellings[label] for label in levels), cells.name)


def _rank_level(label: str) -> tuple[bool, float, str]:
    """Rank controls first, then numbers by size, then words alphabetically."""
    number = parse_number(label)
    return label not in CONTROL_GROUP_LABELS, math.inf if math.isnan(number) else number, label


def _move_reference_first(groups: Groups, reference: object) -> Groups:
    labels = [normalize_label(level) for level in groups.levels]
    if normalize_label(reference) not in labels:
        raise InputError(
            f"Column '{groups.column}' has no group '{reference}', only "
            f"{quote_values(groups.levels)}.",
            code="invalid-option",
            parameter="reference",
            choices={level: level for level in groups.levels},
        )
    order = sorted(
        range(len(labels)), key=lambda index: labels[index] != normalize_label(reference)
    )
    codes = np.append(np.argsort(order), -1)[groups.codes]
    return Groups(codes, tuple(groups.levels[index] for index in order), groups.column)
