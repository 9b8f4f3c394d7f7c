"""A result's tables as CSV and JSON. Text is escaped so that no spreadsheet evaluates it."""

import codecs
import io
import json
from typing import Any

import pandas as pd

from faceperc.base.message import Formatter, format_for_python
from faceperc.base.result import Result
from faceperc.base.threads import map_in_threads, split_rows

_FORMULA_PATTERN = r"^[=+\-@\t\r]"
_NUMBER_PATTERN = r"[+-]?[0-9]*[.,]?[0-9]*(?:[eE][+-]?[0-9]+)?%?"


def render_main_table(result: Result) -> bytes:
    """Render the main table of `result` as CSV."""
    return render_csv(result.table)


def render_csv(table: pd.DataFrame) -> bytes:
    """Render `table` as UTF-8 CSV. A formula, such as =1+1, gets a leading apostrophe."""
    import pyarrow
    import pyarrow.csv

    columns = [pyarrow.array(_escape_column(values)) for _, values in table.items()]
    names = _escape_formulas(pd.Series(table.columns, dtype="str")).tolist()
    arrow_table = pyarrow.Table.from_arrays(columns, names)

    def render_rows(rows: slice) -> bytes:
        batch_buffer = io.BytesIO()
        options = pyarrow.csv.WriteOptions(include_header=rows.start == 0)
        pyarrow.csv.write_csv(arrow_table[rows], batch_buffer, options)
        return batch_buffer.getvalue()

    buffer = io.BytesIO()
    buffer.writelines(map_in_threads(render_rows, split_rows(len(table))))
    content = buffer.getvalue()
    # Without a byte order mark, Excel decodes the file with a legacy code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def render_json(result: Result, formatter: Formatter = format_for_python) -> str:
    """Render `result` as `{"TABLE": [row, ...], "notes": [...]}`, with null for a missing value.

    The notes start with the verdict. Each includes its advice, whose parameters `formatter` spells.
    """
    note_texts = [result.verdict, *(note.render(formatter) for note in result.notes)]
    members = [
        f"{json.dumps(name)}: "
        + table.to_json(orient="records", double_precision=15, date_format="iso")
        for name, table in result.tables.items()
    ]
    members.append(f'"notes": {json.dumps(list(filter(None, note_texts)))}')
    return "{" + ", ".join(members) + "}"


def _escape_column(values: pd.Series[Any]) -> pd.Series[Any]:
    return values if values.dtype.kind in "biuf" else _escape_formulas(values.astype("str"))


def _escape_formulas(texts: pd.Series[Any]) -> pd.Series[Any]:
    """Prefix an apostrophe to each of `texts` that starts like a formula and is not a number."""
    has_formula_prefix = texts.str.contains(_FORMULA_PATTERN)
    if not has_formula_prefix.any():
        return texts
    return texts.mask(has_formula_prefix & ~texts.str.fullmatch(_NUMBER_PATTERN), "'" + texts)
