"""Workbooks, read back by openpyxl and by calamine."""

import datetime
import io
import subprocess
import sys
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from faceperc import InputError, Result
from faceperc.reports.renderers import workbook
from faceperc.reports.renderers.workbook import render_workbook


def render_table(table):
    return io.BytesIO(render_workbook(Result(tables={"table": table})))


def read_first_sheet(content):
    return CalamineWorkbook.from_filelike(content).get_sheet_by_index(0, load_merged_cells=False)


def test_render_workbook_round_trips_every_dtype_and_missing_values():
    date = datetime.datetime(2024, 2, 29, 12)
    columns = {
        "float": (pd.Series([0.1 + 0.2, np.nan, -1e-300]), [0.1 + 0.2, None, -1e-300]),
        "infinite": (pd.Series([np.inf, 2, np.nan]), ["#NUM!", 2, None]),
        "nullable": (pd.Series([1, None, 3], dtype="Int8"), [1, None, 3]),
        "nullable float": (pd.Series([1.5, None, 3], dtype="Float64"), [1.5, None, 3]),
        "flag": (pd.Series([True, None, False], dtype="boolean"), [True, None, False]),
        "<&>": (pd.Series([" Zoë <&> ", None, "007"]), [" Zoë <&> ", None, "007"]),
        "category": (pd.Series(["a", None, "a"], dtype="category"), ["a", None, "a"]),
        "mixed": (pd.Series([2, "=1", pd.NA], dtype=object), [2, "=1", None]),
        "empty": (pd.Series([None] * 3, dtype="str"), [None] * 3),
        "date": (
            pd.Series([date, None, date.replace(1800, 2, 28)]),
            [date, None, "1800-02-28 12:00:00"],
        ),
        "zoned": (pd.Series([date] * 3).dt.tz_localize("Asia/Tokyo"), [date] * 3),
    }
    table = pd.DataFrame({name: values for name, (values, _) in columns.items()})
    sheet = openpyxl.load_workbook(render_table(table))["table"]
    assert {name: values for name, *values in sheet.iter_cols(values_only=True)} == {
        name: expected for name, (_, expected) in columns.items()
    }
    assert (sheet.freeze_panes, sheet["A1"].font.bold, sheet["E2"].data_type) == ("A2", True, "b")


def test_render_workbook_round_trips_control_characters():
    texts = ["a\x01b", "_x0041_", "line\r\nbreak"]
    content = render_table(pd.DataFrame({"text": texts}))
    assert read_first_sheet(content).to_python()[1:] == [[text] for text in texts]


def test_render_workbook_keeps_all_cells_across_batches(monkeypatch):
    monkeypatch.setattr(workbook, "BATCH_CELLS", 5000)
    table = pd.DataFrame(np.arange(20 * 710).reshape(20, 710)).add_prefix("c")
    assert pd.read_excel(render_table(table), engine="openpyxl").equals(table)


def test_render_workbook_makes_sheet_names_valid_and_unique():
    names = ["notes", "a/b & c", "x" * 40, "x" * 41]
    content = render_workbook(Result(tables=dict.fromkeys(names, pd.DataFrame())))
    expected = ["notes", "a_b & c", "x" * 31, "x" * 27 + " 3", "notes 4"]
    assert openpyxl.load_workbook(io.BytesIO(content)).sheetnames == expected


@pytest.mark.slow
def test_render_workbook_writes_last_row_at_row_limit():
    content = render_table(pd.DataFrame({"n": np.arange(1_048_575)}))
    assert read_first_sheet(content).end == (1_048_575, 0)


@pytest.mark.parametrize(
    "values", [np.zeros((1_048_576, 1)), np.zeros((1, 16_385)), [["x" * 32_768]]], ids=len
)
def test_render_workbook_rejects_table_beyond_excel_limits(values):
    with pytest.raises(InputError, match="Use CSV") as raised:
        render_table(pd.DataFrame(values))
    assert raised.value.code == "limit-exceeded"


@pytest.mark.slow
def test_render_workbook_uses_less_memory_than_uncompressed_sheet(monkeypatch):
    monkeypatch.setattr(workbook, "BATCH_CELLS", 5_000)
    table = pd.DataFrame(np.ones((10_000, 50), np.int8))
    tracemalloc.start()
    render_table(table)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < table.size * len('<c r="A1"><v>1</v></c>') / 2


def test_render_workbook_opens_no_file_for_writing():
    program = """
import os, sys, faceperc
from faceperc.reports.renderers.workbook import render_workbook
result = faceperc.Result(tables={"people": faceperc.simulate("cfmt", 50)})
def report_write(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        print(arguments[0])
sys.addaudithook(report_write)
render_workbook(result)
open(os.devnull, "w")
"""
    output = subprocess.check_output([sys.executable, "-B", "-c", program], text=True)
    # The null device is the positive control.
    assert output.split() in (["/dev/null"], ["nul"])
