"""Selection of a file's renderer by its suffix."""

import pandas as pd
import pytest

from faceperc import InputError, Result, write_report

RESULT = Result(tables={"first": pd.DataFrame({"n": [1]}), "second": pd.DataFrame({"n": [2]})})


def test_write_report_writes_main_table_for_upper_case_suffix(tmp_path):
    path = write_report(RESULT, tmp_path / "new" / "scores.CSV")
    assert pd.read_csv(path).equals(RESULT.table)


def test_write_report_rejects_unknown_suffix(tmp_path):
    with pytest.raises(InputError, match=r"\.pdf, \.html, \.xlsx or \.csv.*'\.docx'") as raised:
        write_report(RESULT, tmp_path / "scores.docx")
    assert raised.value.code == "file-format"
    assert not list(tmp_path.iterdir())
