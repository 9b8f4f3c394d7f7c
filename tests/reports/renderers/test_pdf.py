"""Paper sizes, and wide tables."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

import faceperc
from faceperc.cli.main import build_commands
from faceperc.reports.document import Document, Table
from faceperc.reports.files import render_result
from faceperc.reports.renderers.pdf import render_pdf
from faceperc.reports.renderers.table_parts import MAX_TABLE_WIDTH, split_columns
from faceperc.reports.renderers.template_data import serialize_block

PAGE_SIZES = {"a4": (595, 842), "letter": (612, 792)}
"""In points."""


def read_page_sizes(pdf):
    boxes = (page.mediabox for page in PdfReader(io.BytesIO(pdf)).pages)
    return [(round(box.width), round(box.height)) for box in boxes]


def build_wide_table(**label_columns):
    values = pd.DataFrame(np.arange(120.0).reshape(4, 30)).add_prefix("measurement_")
    return Table(pd.concat([pd.DataFrame(label_columns), values], axis="columns"))


@pytest.mark.parametrize("paper", PAGE_SIZES)
def test_score_command_writes_every_pdf_on_the_chosen_paper(paper, tmp_path):
    report, archive = tmp_path / "report.pdf", tmp_path / "all.zip"
    arguments = ["score", "--with", "cfmt", "--raw", "50", "--paper", paper]
    arguments += ["--report", str(report), "--reports", str(archive)]
    assert CliRunner().invoke(build_commands({"score"}), arguments).exit_code == 0
    with zipfile.ZipFile(archive) as files:
        for pdf in (report.read_bytes(), *map(files.read, files.namelist())):
            assert read_page_sizes(pdf) == [PAGE_SIZES[paper]]


@pytest.mark.parametrize("write", [faceperc.write_report, faceperc.write_person_reports])
def test_writers_reject_unknown_paper(write, tmp_path):
    result = faceperc.score(pd.DataFrame({"cfmt": [50]}), "cfmt")
    with pytest.raises(faceperc.InputError, match="must be a4 or letter, got 'legal'"):
        write(result, tmp_path / "report.pdf", paper="legal")


@pytest.mark.slow
def test_lookup_tables_need_no_more_pages_on_letter_paper():
    result = faceperc.lookup_tables("bfrt", reliability=0.8)
    a4_sizes, letter_sizes = (
        read_page_sizes(render_result(result, ".pdf", paper)) for paper in PAGE_SIZES
    )
    assert letter_sizes == [PAGE_SIZES["letter"]] * len(a4_sizes)


@pytest.mark.parametrize(
    ("label_columns", "expected"),
    [
        ({"id": [*"abcd"], "group": [*"xxyy"], "age": [7, 8, 9, 9]}, ["ID", "Group"]),
        ({"id": [*"aabb"], "measure": [*"xyxy"]}, ["ID", "Measure"]),
        ({"id": [*"aabb"], "age": [7, 8, 7, 8]}, ["ID", "Age"]),
        ({"id": [*"aaaa"], "start": [7, 7, 8, 8], "end": [8, 9, 9, 10]}, ["ID", "Start", "End"]),
        ({name: ["x" * 60 + letter for letter in "abcd"] for name in "efghi"}, ["E", "F", "G"]),
    ],
)
def test_split_columns_repeats_labels_and_has_each_other_column_once(label_columns, expected):
    columns = serialize_block(build_wide_table(**label_columns))["columns"]
    parts = split_columns(columns)
    labels = [[column["label"] for column in part] for part in parts]
    assert len(parts) > 1
    assert all(part[: len(expected)] == expected for part in labels)
    assert [label for part in labels for label in part[len(expected) :]] == [
        column["label"] for column in columns[len(expected) :]
    ]
    assert max(sum(column["width"] for column in part) for part in parts) <= MAX_TABLE_WIDTH


def test_render_pdf_prints_labels_in_every_part():
    table = build_wide_table(id=["Ada", "Ada", "Bo", "Bo"], measure=["faces", "cars"] * 2)
    pages = PdfReader(io.BytesIO(render_pdf(Document("Title", opening=[table])))).pages
    _, *parts = " ".join(page.extract_text() for page in pages).split("Columns: part")
    assert len(parts) > 1
    assert all("Bo cars" in " ".join(part.split()) for part in parts)
