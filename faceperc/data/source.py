"""A table with its metadata and the user's options: all the evidence that a plan rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.options import Names, ReadOptions, split_names
from faceperc.io.cells import Cells, normalize_label, parse_number, quote_values
from faceperc.io.column_names import find_role_columns, match_column
from faceperc.io.metadata import SOURCE_FILE, TableMetadata

MIN_CONTINUOUS_CODE = 77
"""A lower missing code, such as the 9 of an unanswered item, is also somebody's age."""


@dataclass(frozen=True, eq=False)
class Source:
    """A table with the evidence about how to read it.

    Attributes
    ----------
    table : DataFrame
        Its index is each row's position in the file.
    options : ReadOptions
        The user's statements.
    metadata : TableMetadata
        What the reader recorded besides the cells.
    file : str
        The file's name if `table` is one file's part of a stacked table, and else "".
    """

    table: pd.DataFrame
    options: ReadOptions
    metadata: TableMetadata = field(default_factory=TableMetadata)
    file: str = ""

    @cached_property
    def columns(self) -> list[str]:
        """The table's column names."""
        return list(self.table.columns)

    @cached_property
    def file_rows(self) -> dict[str, Ints]:
        """The row positions of each stacked file, or nothing if there is only one."""
        if SOURCE_FILE not in self.table or self.file:
            return {}
        files = Cells(self.table[SOURCE_FILE]).row_texts
        groups = pd.Series(files).groupby(files, sort=False).indices
        return (
            {str(name): np.asarray(rows) for name, rows in groups.items()}
            if len(groups) > 1
            else {}
        )

    @cached_property
    def absent_columns(self) -> dict[str, tuple[str, ...]]:
        """The columns that each stacked file lacks, if it lacks any."""
        layouts = self.metadata.get("layouts", ())
        return {file: tuple(layout["absent"]) for layout in layouts for file in layout["files"]}

    def select_files(self, names: Sequence[str]) -> Source:
        """Return the rows of stacked files that share a header, with its columns and labels."""
        table = self.table.iloc[np.concatenate([self.file_rows[name] for name in names])]
        absent = self.absent_columns.get(names[0], ())
        table = table.drop(
            columns=[column for column in absent if column in table and table[column].isna().all()]
        )
        labels = self.metadata.get("file_labels", {}).get(names[0], {})
        return Source(table, self.options, self.metadata | {"labels": labels}, names[0])

    def replace_table(self, table: pd.DataFrame) -> Source:
        """Return the same options and metadata with another table."""
        return replace(self, table=table)

    def get_label(self, column: str) -> str:
        """Return a column's variable label, or its text in the other header rows."""
        return self.metadata.get("labels", {}).get(column, "")

    def get_heading(self, column: str) -> str:
        """Return a column's name followed by its label."""
        return f"{column} {self.get_label(column)}".strip()

    def get_context(self, column: str) -> str:
        """Return header text that may or may not apply to a column, such as a title."""
        return self.metadata.get("context", {}).get(column, "")

    def select_file_value(self, option: Names | None, *, use_default: bool = True) -> str | None:
        """Select this file's "FILE=VALUE" from `option`, or if `use_default` a bare "VALUE"."""
        stated = (str(value).rpartition("=") for value in to_list(option))
        values = {file: value for file, _, value in stated}
        file_value = values.get(self.file or self.metadata.get("source", ""))
        return file_value or (values.get("") if use_default else None)

    def is_accepted(self, code: str) -> bool:
        """Return whether the user has answered the question `code` with `accept`."""
        return code in to_list(self.options.accept)

    def get_stated_column(self, parameter: str) -> str | None:
        """Return the column that an option names, if it was given."""
        name = self.options.get_value(parameter)
        return None if name is None else require_column(self.columns, name, parameter)

    def find_role_columns(self, role: str) -> list[str]:
        """Find the columns whose names, or else whose labels, are conventional for `role`."""
        by_label = {label: column for column in self.columns if (label := self.get_label(column))}
        labeled_columns = [by_label[label] for label in find_role_columns(list(by_label), role)]
        return find_role_columns(self.columns, role) or labeled_columns

    def find_column(self, role: str, description: str) -> str | None:
        """Find the stated or the conventional column for `role`. Ask if several qualify."""
        stated = self.get_stated_column(role)
        return stated or require_single_column(self.find_role_columns(role), description, role)

    def get_missing_codes(self, column: str, *, is_continuous: bool = False) -> set[str]:
        """Return the labels of the codes that were declared missing for a column."""
        codes = set()
        for declared in split_names(to_list(self.options.missing)):
            name, _, code = declared.rpartition("=")
            if not name:
                is_applicable = not (is_continuous and 0 < parse_number(code) < MIN_CONTINUOUS_CODE)
            elif self.file:
                is_applicable = match_column(self.columns, name.strip()) == column
            else:
                is_applicable = require_column(self.columns, name.strip(), "missing") == column
            if is_applicable:
                codes.add(normalize_label(code))
        return codes

    def get_cells(self, column: str, *, is_continuous: bool = False) -> Cells:
        """Return `column` with its missing codes blank. For an age, `is_continuous` is True."""
        return Cells(
            self.table[column], self.get_missing_codes(column, is_continuous=is_continuous)
        )


def require_column(columns: Sequence[str], name: object, parameter: str | None = None) -> str:
    """Return the column that `name` matches. `parameter` is the option that gave the name."""
    if (column := match_column(columns, str(name))) is not None:
        return column
    origin = t" for {Option(parameter)}" if parameter else ""
    raise InputError(
        t"There is no column '{name}'{origin}. The columns are {quote_values(columns, 12)}.",
        code="unknown-column",
    )


def require_single_column(columns: Sequence[str], description: str, parameter: str) -> str | None:
    """Return the only one of `columns`, or None if there is none. Ask if there are several."""
    if len(columns) > 1:
        raise Question(
            f"Columns {quote_values(columns)} could each hold {description}.",
            code="ambiguous-column",
            parameter=parameter,
            choices={column: column for column in columns},
        )
    return columns[0] if columns else None


def build_column_question(columns: Sequence[str], description: str, parameter: str) -> Question:
    """Build the question for a role that no column's name suggests."""
    return Question(
        f"No column is named as {description}. The columns are {quote_values(columns, 12)}.",
        code="missing-column",
        parameter=parameter,
    )
