"""Each way of saving one small table must give the same people."""

import io
import pickle
import subprocess
import sys
import zipfile

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from faceperc.base.errors import InputError
from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from faceperc.io import delimited, limits
from faceperc.io.reading import read_table
from tests.data.reading import expect_error, read_ages, read_sexes, read_totals

CSV_TEXT = "id,name,age,sex,raw\n007,Hélène,8.5,F,39\n010,Jürgen,10,M,41\n011,NA,12.25,F,\n"
TABLE = pd.read_csv(
    io.StringIO(CSV_TEXT), dtype={"id": str}, keep_default_na=False, na_values={"raw": [""]}
)


def assert_expected_people(table):
    sample = Sample(table)
    assert sample.ids.tolist() == ["007", "010", "011"]
    assert sample.table.rename(columns=str.lower)["name"].tolist() == ["Hélène", "Jürgen", "NA"]
    assert sample.read_ages().values.tolist() == [8.5, 10, 12.25]
    assert read_sexes(sample).female.tolist() == [1, 0, 1]
    assert read_totals(sample, 54).values[:2].tolist() == [39, 41]
    assert read_totals(sample, 54).reasons.tolist() == ["", "", "No score."]


def insert_line(line, index):
    lines = CSV_TEXT.splitlines()
    return "\n".join([*lines[:index], line, *lines[index:]])


TEXTS = {
    "baseline": CSV_TEXT,
    "semicolons and decimal commas": CSV_TEXT.replace(",", ";").replace(".", ","),
    "tabs": CSV_TEXT.replace(",", "\t"),
    "windows line ends": CSV_TEXT.replace("\n", "\r\n"),
    "old mac line ends": CSV_TEXT.replace("\n", "\r"),
    "R's row names": "".join(
        f"{number}\t" * (number > 0) + line
        for number, line in enumerate(CSV_TEXT.replace(",", "\t").splitlines(True))
    ),
    "title": "Face study, wave 2\nExported 2020\n\n" + CSV_TEXT,
    "settings above": "Study:,Faces,Site:,Leeds\nN:,3,Wave:,2\n" + CSV_TEXT,
    "padded title": "Face study,,,,\n,,,,\n" + CSV_TEXT,
    "excel's separator line": "sep=;\n" + CSV_TEXT.replace(",", ";"),
    "empty row": insert_line(",,,,", 2) + "\n\n,,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CSV_TEXT.splitlines()),
    "spaces": CSV_TEXT.replace(",", " , "),
    "capitals": CSV_TEXT.replace("id,name,age,sex,raw", "ID,NAME,Age,Gender,RAW"),
    "repeated header": insert_line("id,name,age,sex,raw", 2),
    "units": insert_line(",,years,,points", 1),
    "means below": CSV_TEXT + "\nMean,,10.25,,40\nSD,,1.9,,1.4\n",
    "dashes for units": insert_line(",,-,,-", 1),
    "more summaries": CSV_TEXT + "Mean,,10.25,,40\nSD,,1.9,,1.4\nMin,,8.5,,39\nMax,,12.25,,41\n",
    "M and SD": CSV_TEXT + "M,,10.25,,40\nSD,,1.9,,1.4\n",
    "a group's mean": insert_line("Mean,,8.5,,39\nSD,,0,,0", 2),
    "end-of-file mark": CSV_TEXT + "\x1a",
    "spaces as separators": CSV_TEXT.replace("F,\n", "F,NA\n").replace(",", "  "),
    "n/a": CSV_TEXT.replace("F,\n", "F,n/a\n"),
    "dot": CSV_TEXT.replace("F,\n", "F,.\n"),
    "qualtrics": insert_line(
        "Your ID,Your name,Age,Sex,Total\n" + '"{""ImportId"":""Q""}",' * 5, 1
    ),
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_read_table_accepts_text_layouts(text):
    assert_expected_people(read_table(text.encode()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_read_table_detects_common_encodings(encoding):
    assert_expected_people(read_table(CSV_TEXT.encode(encoding)))


@pytest.mark.parametrize("name", ["SD", "Max", "M"])
@pytest.mark.parametrize("footer", ["", "\nMean,40.5"])
def test_read_table_retains_last_row_with_summary_like_id(name, footer):
    assert read_table(f"id,raw\nPS,40\n{name},41{footer}".encode())["id"].tolist() == ["PS", name]


@pytest.mark.parametrize(
    "text",
    [
        "age,BFRT\nmonths,%\n102,50",
        "age,BFRT,\n,%,Raw\n8.5,50,27",
        "Person,CFMT,,BFRT,\nAge,Raw,%,Raw,%\n8.5,36,50,27,50",
    ],
)
def test_read_table_retains_units_of_two_row_header(text):
    sample = Sample(read_table(text.encode()))
    assert read_ages(sample, "years").values.tolist() == [8.5]
    assert read_totals(sample, 54, "bfrt").values.tolist() == [27]
    assert "age" in sample.table.columns.str.lower().str[:3]


def test_read_table_accepts_quoted_line_break():
    table = read_table(b'id,note,raw\na,"tired, late\nno glasses",39\nb,,40')
    assert table["raw"].tolist() == [39, 40]


def test_read_table_detects_cp1251():
    table = read_table("id;raw\nИван Петров;40\nМария Иванова;41\n".encode("cp1251"))
    assert table["id"].tolist() == ["Иван Петров", "Мария Иванова"]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_read_table_selects_data_sheet(tmp_path, monkeypatch, suffix):
    # The subprocess inherits this, so a deprecated call would fail.
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    path = tmp_path / f"lab.{suffix}"
    with pd.ExcelWriter(path, engine={"xlsx": "xlsxwriter", "ods": "odf"}[suffix]) as book:
        pd.DataFrame({"Notes": ["Collected in spring"] * 30}).to_excel(book, sheet_name="About")
        TABLE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    table = read_table(path)
    assert_expected_people(table)
    assert "Read sheet 'Data', not 'About'" in table.attrs["notes"][-1]
    assert len(read_table(path, sheet="about")) == 30
    assert pickle.loads(pickle.dumps(table)).attrs == table.attrs


def test_read_table_reads_parquet_and_stata(tmp_path):
    TABLE.set_index("id").to_parquet(tmp_path / "lab.parquet")
    TABLE.to_stata(tmp_path / "lab.dta", write_index=False, version=118)
    TABLE.to_stata(tmp_path / "old.dta", write_index=False)
    for path in tmp_path.iterdir():
        assert_expected_people(read_table(path))


def test_read_table_applies_spss_labels_and_missing_codes(tmp_path):
    pyreadstat.write_sav(
        TABLE.assign(sex=[2, 1, 2], raw=[39, 41, 99]),
        tmp_path / "lab.sav",
        variable_value_labels={"sex": {1: "Male", 2: "Female"}, "raw": {99: "Not tested"}},
        missing_ranges={"raw": [99]},
    )
    assert_expected_people(read_table(tmp_path / "lab.sav"))


def test_read_table_applies_spss_labels_with_unlabeled_code(tmp_path):
    reversed_labels = {0: "correct", 1: "incorrect", 9: "skipped"}
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [2, 3], "q1": [0, 1], "q2": [1, 1], "q3": [0, 9]}),
        tmp_path / "lab.sav",
        variable_value_labels={"sex": {1: "Male", 2: "Female"}}
        | dict.fromkeys(["q1", "q2", "q3"], reversed_labels),
    )
    sample = Sample(read_table(tmp_path / "lab.sav"), ReadOptions(missing=9))
    assert sample.read_responses().values.tolist() == [[1, 0, 1], [0, 0, -1]]
    assert sample.table["sex"].tolist() == ["Female", "3"]


def test_read_table_aligns_id_and_sex_columns_when_stacking():
    sample = Sample(read_table([("a.csv", b"id,sex\nA,F"), ("b.csv", b"Subject,Gender\nB,M")]))
    assert (sample.ids.tolist(), read_sexes(sample).female.tolist()) == (["A", "B"], [1, 0])


def test_read_table_preserves_unused_columns():
    text = "id,zip,n,flag,card\n1,01234,3,TRUE,12345678901234567890\n2,99999,,FALSE,1\n"
    assert read_table(text.encode()).to_csv(index=False, lineterminator="\n") == text


def test_read_table_gives_same_table_in_chunks(monkeypatch):
    rows = [f"{number:04d},{number % 2},{number % 7 or ''},{number / 4}" for number in range(600)]
    data = "\n".join(["id,q1,q2,rt", *rows, ",,,", "0600,x,1,NA"]).encode()
    expected = read_table(data)
    monkeypatch.setattr(delimited, "LARGE_FILE_BYTES", 0)
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 1000)
    pd.testing.assert_frame_equal(read_table(data), expected, check_dtype=False)


def test_read_table_stacks_directory_zip_and_list(tmp_path):
    (tmp_path / "lab").mkdir()
    with zipfile.ZipFile(tmp_path / "lab.zip", "w") as archive:
        for name, text in {"007.csv": "raw\n39", "010.csv": "RAW\n41", ".hidden.csv": "x"}.items():
            (tmp_path / "lab" / name).write_text(text)
            archive.writestr(name, text)
    for source in (tmp_path / "lab", tmp_path / "lab.zip", sorted(tmp_path.glob("lab/0*"))):
        table = read_table(source)
        assert table[["id", "raw"]].to_numpy().tolist() == [["007", 39], ["010", 41]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"id,raw\n", "no rows"),
        (b"a,8,F,30\nb,9,M,40\n", "row of column names"),
        (b"1,0,1,1\n0,0,1,1\n", "row of column names"),
        (b"id,age,raw\na,9,39\nb,8,5,41\nc,9,40\n", "Line 3 has more cells"),
        (b"id,age,raw\n" + b"a,9,39\n" * 300 + b"b,8,5,41\n", "Line 302 has more cells"),
        (b'id,note,age,raw\na,"tired,8,39\nb,"ok,9,41\nc,,9,40\n', "quotation mark in row 1"),
        (b"<html><table></table></html>", "not a table"),
        (b"PK\x03\x04cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0cut short", "damaged"),
        (b"PAR1cut short", "damaged"),
        (b"$FL2cut short", "damaged"),
    ],
    ids=range(12),
)
def test_read_table_names_file_in_errors(data, message):
    with pytest.raises(InputError, match=f"'lab.csv'.*{message}"):
        read_table(data, name="lab.csv")


def test_read_table_rejects_workbook_with_distant_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", 1)
    with expect_error("limit-exceeded", match="too large"):
        read_table(tmp_path / "far.xlsx")


def test_read_table_enforces_row_and_size_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with expect_error("limit-exceeded", match="more rows"):
        read_table(CSV_TEXT.encode())
    archive_bytes = io.BytesIO()
    with zipfile.ZipFile(archive_bytes, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.csv", "0" * 5000)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with expect_error("limit-exceeded"):
        read_table(archive_bytes.getvalue())


@given(st.text('ab01,;\t"\n .', max_size=40))
def test_read_table_returns_table_or_input_error_for_any_text(text):
    try:
        is_expected = len(read_table(text.encode())) > 0
    except InputError as error:
        is_expected = "Cannot read the file" in str(error) and "damaged" not in str(error)
    assert is_expected


def test_read_table_masks_ambiguous_cells_of_short_row():
    table = read_table(b"id,age,BFRT,CFMT\na,20,45,60\nb,21,50\n", name="lab.csv")
    assert table["BFRT"].isna().tolist() == [False, True]
    assert table["unread_cells"][1].startswith("Line 3 has 3 cells for 4 columns")


def test_read_table_does_not_import_instrument_definitions_for_clean_file():
    script = (
        "import sys, faceperc; faceperc.read_table(b'id,age,raw\\na,8,30');"
        "print('faceperc.instruments.schema' in sys.modules, 'scipy' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert output.split() == [b"False", b"False"]
