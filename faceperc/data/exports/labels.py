"""The names and the values of an export's response columns, as comparable labels."""

import re

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.data.exports.layout import Labels
from faceperc.data.source import Source
from faceperc.io.accuracy_codes import ACCURACY_CODES
from faceperc.io.cells import BLANK_LABELS, MISSING_CODES, normalize_label
from faceperc.io.column_names import normalize_name

DESIGN_PREFIX = "Spreadsheet: "
"""Gorilla's columns of the task's design. One may hold the key, but none holds a response."""


def read_labels(source: Source, column: str) -> Labels:
    """Read each row's label, with "" for none. PsychoPy writes None, and lists such as [1]."""
    cells = source.get_cells(column)
    labels = [
        normalize_label(re.sub(r"^\[['\"]?(.*?)['\"]?\]$", r"\1", text)) for text in cells.texts
    ]
    is_blank = cells.is_blank | [label in BLANK_LABELS or label == "none" for label in labels]
    return np.where(is_blank, "", np.array(labels, dtype=object))[cells.codes]


def decode_accuracy(labels: Labels) -> Floats:
    """Decode labels as 1 and 0, with NaN for any other."""
    codes, distinct = pd.factorize(labels)
    return np.array([ACCURACY_CODES.get(label, np.nan) for label in distinct], dtype=float)[codes]


def is_accuracy_column(source: Source, column: str) -> bool:
    """Return whether nearly all of a column's values are accuracy codes or missing codes."""
    filled = source.table[[column]].dropna()
    labels = read_labels(source.replace_table(filled.iloc[:: len(filled) // 2000 + 1]), column)
    labels = labels[~np.isin(labels, ["", *map(str, MISSING_CODES)])]
    is_valid = np.isfinite(decode_accuracy(labels))
    # Options 1, 2 and 3 are mostly 1 at times, but accuracy that has a 2 also has a 0.
    return bool(is_valid.sum() > 4 * (~is_valid).sum()) and not (
        "2" in labels and "0" not in labels
    )


def find_by_attribute(source: Source, columns: list[str], names: str) -> list[str]:
    """Find the `columns` that are not empty and have one of `names` as their attribute."""
    ranks = {name: rank for rank, name in enumerate(names.split())}
    matches = [
        column
        for column in columns
        if split_column_name(column)[1] in ranks and source.table[column].notna().any()
    ]
    return sorted(matches, key=lambda column: ranks[split_column_name(column)[1]])


def split_column_name(column: str) -> tuple[str, str]:
    """Split "key_resp.corr", "Probe.ACC[Trial]" or "acc_2" into a component and an attribute."""
    name = re.sub(r"\[\w+\]$|^values\.", "", column.removeprefix(DESIGN_PREFIX))
    component, _, attribute = name.rpartition(".") if re.search(r"\.\D+$", name) else ("", "", name)
    normalized = normalize_name(attribute)
    stem = normalized.rstrip("0123456789")
    return component or normalized.removeprefix(stem), stem
