"""What a program's module reports about its export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from faceperc.base.arrays import Floats, Mask
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.column_names import find_first_column

type Labels = NDArray[np.object_]


@dataclass(frozen=True)
class ResponseColumns:
    """One response's columns: its `accuracy`, the `chosen` option, and the `key`."""

    accuracy: str | None = None
    chosen: str | None = None
    key: str | None = None

    @property
    def name(self) -> str:
        """The column that is read."""
        return str(self.accuracy or self.chosen)

    @property
    def is_scored(self) -> bool:
        """Whether the file says which responses are correct."""
        return bool(self.accuracy or self.key)


@dataclass(frozen=True, eq=False)
class Slot:
    """A response, and the `rows` on which it is a trial. A row may have several slots."""

    columns: ResponseColumns
    rows: Mask


@dataclass(frozen=True, eq=False)
class TrialLayout:
    """The trials of an export. Each array has an entry for each row of the table.

    Attributes
    ----------
    program : str
        The program's name, or "" for a generic table.
    slots : sequence of Slot
        In the order in which a row's responses were given.
    loops : array of str, optional
        The loop, list or display of each row.
    blocks : array of float, optional
        With nested loops, the index of the outer loop's condition.
    index : array of float, optional
        From 0. A "condition" is the row of the loop's list, whatever the order shown. A "counter"
        runs through the whole test in the order shown. An "item" is the item's own number.
    item_column : str, optional
        The column that names each trial's item.
    run_columns : tuple of str
        Columns that tell apart the runs of one ID.
    run_starts : array of bool, optional
        The first row of each run, where no column tells them apart.
    is_unanswered, is_blank_incorrect : array of bool, optional
        Trials with no response whatever their accuracy, and trials in which a blank means 0.
    """

    program: str
    slots: Sequence[Slot]
    loops: Labels | None = None
    blocks: Floats | None = None
    index: Floats | None = None
    index_kind: Literal["condition", "counter", "item"] = "condition"
    item_column: str | None = None
    id_column: str | None = None
    run_columns: tuple[str, ...] = ()
    run_starts: Mask | None = None
    is_unanswered: Mask | None = None
    is_blank_incorrect: Mask | None = None


def find_columns(source: Source, *names: str) -> tuple[str, ...]:
    """Find a column for each of `names`, which lists alternatives. Skip those that are absent."""
    return tuple(
        filter(None, (find_first_column(source.columns, alternatives) for alternatives in names))
    )


def read_texts(source: Source, names: str) -> Labels:
    """Read the column with the first of `names` as text. An absent column is all empty."""
    if column := find_first_column(source.columns, names):
        return Cells(source.table[column]).row_texts
    return np.full(len(source.table), "", dtype=object)


def read_numbers(source: Source, column: str) -> Floats:
    """Read a column as numbers, with NaN for any other value."""
    return Cells(source.table[column]).row_numbers


def find_changes(*columns: np.ndarray) -> Mask:
    """Find the first row, and each row in which any of `columns` differs from the previous row."""
    changes = np.zeros(len(columns[0]), dtype=bool)
    changes[:1] = True
    for values in columns:
        changes[1:] |= values[1:] != values[:-1]
    return changes
