"""Columns of accuracy, in which each response is coded as correct or incorrect."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from faceperc.base.arrays import BLANK, Responses
from faceperc.base.errors import Question
from faceperc.base.message import Option
from faceperc.data.source import Source
from faceperc.io.accuracy_codes import ACCURACY_CODES
from faceperc.io.cells import MISSING_CODES, Cells, is_numeric

MAX_SAMPLED_ROWS = 300
"""The number of rows that suffices to classify a column."""


def is_accuracy_coded(source: Source, columns: Iterable[str]) -> bool:
    """Return whether `columns` code accuracy, apart from missing codes and typing errors."""
    step = max(1, len(source.table) // MAX_SAMPLED_ROWS)
    valid_count = invalid_count = 0
    for column in columns:
        if (binary := _read_binary(source.table[column], step)) is not None:
            valid_count += int((binary != BLANK).sum())
            continue
        cells = Cells(source.table[column].iloc[::step], source.get_missing_codes(column))
        is_counted = ~cells.is_blank & ~np.isin(cells.numbers, MISSING_CODES)
        is_valid = np.array([label in ACCURACY_CODES for label in cells.labels])
        valid_count += int(cells.counts[is_counted & is_valid].sum())
        invalid_count += int(cells.counts[is_counted & ~is_valid].sum())
    return valid_count > 4 * invalid_count


def read_accuracy(source: Source, column: str) -> Responses:
    """Read one column as 1, 0 and `BLANK`. Any other value raises a question."""
    if not source.get_missing_codes(column) & {"0", "1"}:
        binary = _read_binary(source.table[column])
        if binary is not None:
            return binary
    cells = source.get_cells(column)
    for index, label in enumerate(cells.labels):
        if label not in ACCURACY_CODES and not cells.is_blank[index]:
            raise Question(
                t"The response {cells.format_value(index)} is neither right (1) nor wrong (0). "
                t"If the responses are the options chosen, give the right ones with "
                t"{Option('key')}.",
                code="response-code",
                parameter="missing",
                choices={cells.texts[index][:30]: "it means no response"},
            )
    distinct = np.where(
        cells.is_blank, BLANK, [ACCURACY_CODES.get(label, BLANK) for label in cells.labels]
    )
    return distinct.astype(np.int8)[cells.codes]


def _read_binary(column: pd.Series[Any], step: int = 1) -> Responses | None:
    """Read every `step`th row of a numeric column, if all are 0, 1 or blank. This is fast."""
    if not is_numeric(column):
        return None
    if isinstance(column.dtype, np.dtype):
        values = column.to_numpy()[::step]
    else:
        values = column.iloc[::step].to_numpy(np.float32, na_value=np.nan)
    is_correct, is_blank = values == 1, np.isnan(values)
    if not (is_correct | is_blank | (values == 0)).all():
        return None
    accuracy: Responses = is_correct.astype(np.int8) + np.int8(BLANK) * is_blank
    return accuracy
