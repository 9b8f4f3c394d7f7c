"""A person's PDF, and users' text in every format."""

import csv
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from faceperc import InputError, compare_cases, score, write_person_reports
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.single_person import score_person
from faceperc.reports.document import build_document
from faceperc.reports.files import render_result
from faceperc.reports.person_reports import (
    build_file_names,
    build_person_archive,
    build_person_file_name,
    render_person_pdf,
)
from faceperc.reports.renderers.exports import render_json

MARKUP_IDS = ["=1+1", "<b>x</b>", "#pagebreak()", "![](x)", "../x", "{=1+1}", "@SUM(A1)", "007"]
DIAGNOSIS_PATTERN = re.compile(
    r"agnosi[ac]|face.?blind|autis|dyslexi|impair|deficit|disorder|abnormal|super-?recogni", re.I
)


def extract_pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


@pytest.fixture(scope="module")
def markup_result():
    return score(pd.DataFrame({"id": MARKUP_IDS, "age": 8.0, "sex": "F", "raw": 40}), "bfrt")


def test_person_pdf_contains_scores_finding_and_norms():
    person = {"id": "Zoë Ιωάννα Женя", "age": "8;0", "sex": "F", "raw": 30}
    (page,) = extract_pages(
        render_result(score_person(person, ScoreOptions(model="bfrt", examiner="Dr Ø")), ".pdf")
    )
    for expected_text in (
        person["id"],
        "Dr Ø",
        "Standard score 71 ",
        "2.8",
        "lower than 97% of girls this age",
        "16 s",
    ):
        assert expected_text in page
    assert "Wang" in page
    assert "faceperc 0." in page
    assert "boxes" not in page


def test_person_pdf_has_one_page_with_two_tests_and_all_notes():
    options = {"reliability": 0.8, "correlation": 0.4, "cutoff": "-1sd;-2sd;-3sd;+1sd;+2sd;+3sd"}
    result = score_person({"age": 35, "bfrt": 20, "cfmt": 20}, ScoreOptions(**options))
    (page,) = extract_pages(render_result(result, ".pdf"))
    assert "BFRT less CFMT" in page
    assert not DIAGNOSIS_PATTERN.search(page)


def test_person_pdf_reports_missing_glyphs():
    result = score_person({"id": "\U00013000\U0010fffd", "raw": 50}, ScoreOptions(model="cfmt"))
    assert "print as boxes" in extract_pages(render_result(result, ".pdf"))[0]


def test_case_pdf_names_no_diagnosis():
    result = compare_cases(pd.DataFrame({"score": range(50, 70)}), value=30)
    text = " ".join(extract_pages(render_result(result, ".pdf")))
    assert "significantly below" in text
    assert not DIAGNOSIS_PATTERN.search(text)


def test_render_result_escapes_ids_in_pdf_and_html(markup_result):
    text = " ".join(extract_pages(render_result(markup_result, ".pdf")))
    assert [name for name in MARKUP_IDS if name not in text] == []
    assert not DIAGNOSIS_PATTERN.search(text)
    html = render_result(markup_result, ".html").decode()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert not re.search(r"<b>x|<script|(src|href)=\"(?!data:|#)", html)


def test_render_result_keeps_ids_as_text_in_workbook_csv_and_json(markup_result):
    sheet = openpyxl.load_workbook(io.BytesIO(render_result(markup_result, ".xlsx")))["scores"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        (name, "s") for name in MARKUP_IDS
    ]
    ids = [
        row["id"]
        for row in csv.DictReader(io.StringIO(render_result(markup_result, ".csv").decode()))
    ]
    assert ids == [f"'{name}" if name[0] in "=@" else name for name in MARKUP_IDS]
    assert [row["id"] for row in json.loads(render_json(markup_result))["scores"]] == MARKUP_IDS
    assert "<b>x" not in markup_result._repr_html_()


def test_write_person_reports_writes_one_page_per_person(markup_result, tmp_path):
    with zipfile.ZipFile(write_person_reports(markup_result, tmp_path / "all.zip")) as archive:
        documents = [extract_pages(archive.read(name)) for name in archive.namelist()]
    for name, (page,) in zip(MARKUP_IDS, documents, strict=True):
        assert f"ID: {name} " in page


@given(st.lists(st.sampled_from([*MARKUP_IDS, "", "x", "X", "x_2", "CON", "."]) | st.text()))
def test_build_file_names_returns_portable_unique_names(ids):
    names = build_file_names(ids)
    assert len({name.casefold() for name in names}) == len(ids)
    assert all(re.fullmatch(r"\w[\w-]*\.pdf", name) and len(name.encode()) < 255 for name in names)


@pytest.fixture(scope="module")
def partly_scored_result():
    table = pd.DataFrame({"id": ["a/b", "a/b", "A b", "", "old"], "sex": "F"})
    return score(table.assign(age=[8, 8, 8, 8, 140], raw=[None, 30, 40, 44, 30]), "bfrt")


def test_build_person_archive_lists_unscored_people_with_reasons(partly_scored_result):
    with zipfile.ZipFile(io.BytesIO(build_person_archive(partly_scored_result))) as archive:
        lines = archive.read("unscored.txt").decode().splitlines()
    reasons = partly_scored_result.table["reason"]
    assert lines[0] == "No score, and so no report: 2 of 5 people."
    assert lines[2:] == [f"a/b: {reasons[0]}", f"old: {reasons[4]}"]


def test_build_person_download_matches_archive(partly_scored_result):
    (section,) = (
        section
        for section in build_document(partly_scored_result).sections
        if section.title == "Scores"
    )
    (table,) = section.build()
    assert [table.download(row) for row in (0, 4)] == [None, None]
    downloads = dict(table.download(row) for row in (1, 2, 3))
    assert list(downloads) == ["a_b.pdf", "A_b_2.pdf", "row_4.pdf"]
    with zipfile.ZipFile(io.BytesIO(build_person_archive(partly_scored_result))) as archive:
        for name, render in downloads.items():
            assert extract_pages(render()) == extract_pages(archive.read(name))
    assert build_person_file_name(partly_scored_result, 0) == "a_b_3.pdf"


def test_build_person_file_name_describes_person_without_id():
    result = score_person({"age": "8;6", "sex": "F", "raw": 30}, ScoreOptions(model="bfrt"))
    assert build_person_file_name(result, 0) == "BFRT_30_age_8y6m.pdf"
    assert "8 years 6 months" in extract_pages(render_person_pdf(result, 0))[0]
    assert (
        build_person_file_name(score_person({"raw": 50}, ScoreOptions(model="cfmt")), 0)
        == "CFMT_50.pdf"
    )


def test_write_person_reports_requires_overwrite_for_earlier_pdfs(partly_scored_result, tmp_path):
    (tmp_path / "a_b.pdf").write_bytes(b"earlier")
    with pytest.raises(InputError) as raised:
        write_person_reports(partly_scored_result, tmp_path)
    assert (raised.value.code, raised.value.parameter) == ("file-exists", "overwrite")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
    write_person_reports(partly_scored_result, tmp_path, overwrite=True)
    assert (tmp_path / "a_b.pdf").read_bytes().startswith(b"%PDF")


def test_render_result_lists_all_rows_in_html():
    html = render_result(score(pd.DataFrame({"raw": range(30, 70)}), "cfmt"), ".html").decode()
    assert all(f"<tr><td>{number}</td>" in html for number in range(1, 41))
    assert "max-height" not in html
