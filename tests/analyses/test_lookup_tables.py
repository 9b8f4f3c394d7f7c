"""`lookup_tables`, against worked examples for the published norms, and against `score`."""

import io
import pickle
import re

import pandas as pd
import pytest
from pypdf import PdfReader

import faceperc
from faceperc import InputError, lookup_tables
from faceperc.reports.files import render_result


@pytest.fixture(scope="module")
def bfrt_result():
    return lookup_tables("bfrt")


@pytest.mark.parametrize(
    ("person", "standard_score", "percentile"),
    [(("male", 10, 39), 99.8, 49.5), (("female", 8, 30), 71.4, 2.8), (("male", 16, 36), 72.0, 3.1)],
)
def test_lookup_tables_matches_bfrt_worked_example(bfrt_result, person, standard_score, percentile):
    row = bfrt_result.table.set_index(["sex", "age", "raw"]).loc[person]
    scores = row[["standard_score", "percentile", "t_score"]].tolist()
    expected = [standard_score, percentile, 50 + (standard_score - 100) / 1.5]
    assert scores == pytest.approx(expected, abs=0.1)


def test_lookup_tables_covers_age_range_of_each_sex_with_finer_steps_in_childhood(bfrt_result):
    table = bfrt_result.table
    assert table.groupby("sex")["age"].max().to_dict() == {"female": 49, "male": 55}
    assert table["age"].unique()[:3].tolist() == [5, 5.25, 5.5]
    assert table["raw"].unique().tolist() == list(range(55))


def test_lookup_tables_matches_score_for_saved_model(tmp_path):
    norms = faceperc.fit_norms(faceperc.simulate("bfrt", 200), max_score=54)
    path = faceperc.save_model(norms, tmp_path / "norms.json")
    table = lookup_tables(path, age_step=2).table
    expected = faceperc.score(table[["sex", "age", "raw"]], path).table["percentile"]
    assert table["percentile"].tolist() == pytest.approx(expected.tolist())


def test_lookup_tables_renders_same_values_in_workbook_and_pdf():
    result = lookup_tables("bfrt", age_step=8)
    workbook = io.BytesIO(render_result(result, ".xlsx"))
    sheet = pd.read_excel(workbook, "percentile_female", index_col=0, engine="openpyxl")
    assert sheet.loc[30, "age_8"] == 2.8
    pages = PdfReader(io.BytesIO(render_result(result, ".pdf"))).pages
    # A girl's 30 at age 12, the middle of the band from 8 to 16, is a standard score of 53.
    assert re.search(r"\n53 < 0\.1 \S+ 30 ", "".join(page.extract_text() for page in pages))


def test_lookup_tables_result_pickles(bfrt_result):
    restored = pickle.loads(pickle.dumps(bfrt_result))
    assert restored.metadata == bfrt_result.metadata
    pd.testing.assert_frame_equal(restored.table, bfrt_result.table)


def test_lookup_tables_rejects_item_model():
    with pytest.raises(InputError, match=r"for age norms, got the item model 'CFMT'\. Give bfrt"):
        lookup_tables("cfmt")


def test_lookup_tables_rejects_zero_age_step():
    with pytest.raises(InputError) as raised:
        lookup_tables("bfrt", age_step=0)
    assert (raised.value.code, raised.value.parameter) == ("invalid-option", "age_step")
