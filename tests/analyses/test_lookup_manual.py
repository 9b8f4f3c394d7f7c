"""A manual's tables, against `score` and against normal norms whose parameters are known."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import faceperc
from faceperc import InputError, lookup_tables
from faceperc.analyses.lookup_tables.age_equivalents import find_improving_run
from faceperc.analyses.lookup_tables.bands import MAX_EDGE_ERROR
from faceperc.instruments.model import Model, ModelMetadata
from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.model import NormGroup, ScoreScale, build_published_model
from faceperc.norms.terms import SmoothTerm
from faceperc.reports.document import Table, build_document
from faceperc.reports.files import render_result

TOTAL = ScoreScale(step=1, minimum=0, maximum=100)
SCALES = {"standard": (100, 15, 39, 161), "t": (50, 10, 9, 91)}
SCALES |= {"scaled": (10, 3, 1, 19), "stanine": (5, 2, 1, 9)}


def build_norms(coefficients=(20, 4), ages=(6, 12), scale=TOTAL, unit="years", **metadata):
    """Build norms with a polynomial mean of age, an SD of 6, and no sex difference."""
    curve = "linear" if len(coefficients) == 2 else "quadratic"
    groups = NormGroup("male", ages), NormGroup("female", ages)
    covariance = 1e-14 * np.eye(len(coefficients) + 1)
    model = build_published_model(
        curve, (*coefficients, 0), covariance, 6, groups=groups, scale=scale
    )
    return Model(ModelMetadata("Test", "A sample.", **metadata), replace(model, age_unit=unit))


def select_males(result, name):
    return result.tables[name].query("sex == 'male'")


def join_notes(result):
    return " ".join(note.text for note in result.notes)


@pytest.fixture(scope="module")
def bfrt_result():
    return lookup_tables("bfrt", reliability=0.8)


@pytest.mark.parametrize("scale", SCALES)
def test_ranges_partition_raw_scores_and_match_score(scale):
    ranges = lookup_tables("bfrt", scale=scale).tables["ranges"]
    rows = ranges.loc[ranges.index.repeat((ranges["raw_to"] - ranges["raw_from"] + 1).astype(int))]
    rows = rows.assign(raw=rows["raw_from"] + rows.groupby(level=0).cumcount()).reset_index()
    for raw_scores in rows.groupby(["sex", "ages"])["raw"].agg(list):
        assert raw_scores == list(range(55))
    scores = faceperc.score(rows[["sex", "age", "raw"]], "bfrt").table["standard_score"]
    mean, sd, lowest, highest = SCALES[scale]
    expected = (mean + sd * (scores - 100) / 15).round().clip(lowest, highest)
    beyond_levels = np.where(rows["label"].str.startswith("<"), lowest, highest)
    assert np.where(rows["score"].isna(), beyond_levels, rows["score"]).tolist() == list(expected)


def test_bands_cover_each_sex_without_gap_or_overlap(bfrt_result):
    for sex, max_age in (("male", 56), ("female", 50)):
        bands = bfrt_result.tables["bands"].query(f"sex == '{sex}'")
        assert [*bands["age_from"], max_age] == pytest.approx([5, *bands["age_to"]])
        limits = np.array([re.findall(r"\d+", label) for label in bands["ages"]], dtype=int)
        first_months, last_months = (limits.reshape(-1, 2, 2) @ [12, 1]).T
        assert [*first_months, 12 * max_age] == [60, *(last_months + 1)]
        assert first_months / 12 == pytest.approx(bands["age_from"].to_numpy())


def test_edge_error_matches_slope_of_linear_norms():
    # The mean gains 10 standard-score points a year, so 4 months give 10 / 6 and 6 give 2.5.
    bands = select_males(lookup_tables(build_norms()), "bands")
    assert bands["ages"].iloc[[0, 6, -1]].tolist() == ["6;0–6;3", "8;0–8;3", "11;8–12;0"]
    assert bands["edge_error"].to_numpy() == pytest.approx(10 / 6, abs=0.01)


def test_score_at_band_edges_is_within_stated_error(bfrt_result):
    bands = select_males(bfrt_result, "bands")
    people = bands[["sex"]].assign(raw=38)
    lower, middle, upper = (
        faceperc.score(people.assign(age=bands[name]), "bfrt").table["standard_score"]
        for name in ("age_from", "age", "age_to")
    )
    assert 1.5 < max((lower - middle).abs().max(), (upper - middle).abs().max()) <= MAX_EDGE_ERROR


def test_age_step_sets_band_width_and_warns_of_edge_error():
    result = lookup_tables(build_norms(), age_step=2)
    assert select_males(result, "bands")["ages"].tolist() == ["6;0–7;11", "8;0–9;11", "10;0–12;0"]
    (note,) = (note for note in result.notes if note.code == "band-error")
    assert (note.level, "up to 10." in note.text) == ("warning", True)


@pytest.mark.parametrize(
    ("norms", "expected"),
    [
        (build_norms((20, 1), (3, 30), unit="months"), ["3 mo", "29–30 mo"]),
        (build_norms((20, 12), (0.25, 2.5)), ["3 mo", "29–30 mo"]),
        (build_norms((20, 3), (3, 12), unit="months"), ["3m 0d–3m 14d", "11m 15d–12"]),
        (build_norms(ages=(5.15, 12.6)), ["5;1 24d–5;3", "12;4–12;7 6d"]),
        (build_norms(has_whole_ages=True), ["Age 6", "Age 12"]),
        (build_norms((20, 0.2), (20, 69), has_whole_ages=True), ["Age 20–24", "Age 65–69"]),
        (build_norms(ages=(0, 6), has_whole_ages=True, age_column="grade"), ["Grade 0", "Grade 6"]),
        (build_norms((0, 0.1), (100, 600), age_column="days"), ["100–<110", "590–600"]),
    ],
)
def test_band_headings_follow_notation(norms, expected):
    assert lookup_tables(norms).tables["manual_male"].columns[[2, -1]].tolist() == expected


def test_grade_tables_never_mention_age():
    result = lookup_tables(build_norms(ages=(1, 6), has_whole_ages=True, age_column="grade"))
    pages = PdfReader(io.BytesIO(render_result(result, ".pdf"))).pages
    text = " ".join(page.extract_text() for page in pages)
    assert "Grade equivalents run from 1.0 to 6.0" in text
    assert not re.search(r"\b(ages?|years?)\b", text, re.IGNORECASE)


def test_stanine_ranges_of_continuous_lower_is_better_score_match_closed_form():
    norms = build_norms((0, 0), scale=ScoreScale(lower_is_better=True))
    cells = lookup_tables(norms, scale="stanine").tables["manual_male"].iloc[:, 2].tolist()
    # The stanines' limits are ±1.5, ±4.5, ±7.5 and ±10.5, where the side is arbitrary.
    limits = [float(text.replace("−", "-")) for text in re.findall(r"−?[\d.]+", " ".join(cells))]
    expected = [10.5, 7.5, 10.5, 4.5, 7.5, 1.5, 4.5, -1.5, 1.5, -4.5, -1.5, -7.5, -4.5]
    assert limits == pytest.approx([*expected, -10.5, -7.5, -10.5], abs=0.101)
    assert (cells[0][0], cells[-1][0]) == ("≥", "≤")


@pytest.mark.parametrize(("step", "resolution"), [(0.5, 0.5), (2, 1), (100 / 54, 0.01), (0, 0.1)])
def test_ranges_leave_no_written_score_in_gap(step, resolution):
    result = lookup_tables(build_norms(scale=replace(TOTAL, step=step)), age_step=12)
    ranges = select_males(result, "ranges")
    expected = [0, *(ranges["raw_to"] + resolution)]
    assert [*ranges["raw_from"], 100 + resolution] == pytest.approx(expected)


def test_stanine_percentiles_are_conventional():
    table = lookup_tables("bfrt", scale="stanine").tables["scale"]
    assert table["percentile_to"].round().tolist() == [4, 11, 23, 40, 60, 77, 89, 96, 100]


def test_interval_matches_kelley_formula(bfrt_result):
    # 100 + 0.8 × (70 − 100) ± 1.96 × 15 × √(0.8 × 0.2) is 76 ± 11.76.
    row = bfrt_result.tables["manual_male"].set_index("standard_score").loc["70"]
    assert row[["percentile", "interval"]].tolist() == ["2.3", "64–88"]


def test_tables_print_bounds_beyond_four_sds(bfrt_result):
    labels = bfrt_result.tables["manual_male"]["standard_score"]
    assert labels.iloc[[0, 1, -2, -1]].tolist() == ["< 40", "40", "160", "> 160"]
    grid = bfrt_result.tables["standard_score_male"].drop(columns="raw").to_numpy()
    assert (grid.min(), grid.max()) == (40, 160)


def test_age_equivalents_invert_bfrt_equation(bfrt_result):
    table = select_males(bfrt_result, "age_equivalents")
    rows = table.dropna()
    expected = 113.59 / (50.41 - rows["raw_from"])
    assert rows["age"].tolist() == pytest.approx(expected.tolist(), abs=1 / 24)
    assert table["label"].iloc[[0, -1]].tolist() == ["< 5;0", "> 20;10"]
    assert [*table["raw_from"], 55] == [0, *(table["raw_to"] + 1)]


def test_age_equivalents_follow_falling_times():
    norms = build_norms((90, -4), scale=replace(TOTAL, lower_is_better=True))
    table = select_males(lookup_tables(norms), "age_equivalents").set_index("label")
    assert table.loc[["< 6;0", "10;0"], "raw_from"].tolist() == [67, 50]


@pytest.mark.parametrize("coefficients", [(50, 0.1), (90, -4)])
def test_flat_or_declining_median_has_no_age_equivalents(coefficients):
    result = lookup_tables(build_norms(coefficients))
    assert result.tables["age_equivalents"].empty
    assert "There are no age equivalents" in join_notes(result)
    assert result.tables["reversals"].empty


def test_find_improving_run_skips_medians_that_younger_ages_reach():
    medians = np.array([3.0, 2, 1, 2, 3, 4, 5, 6, 5])
    assert find_improving_run(medians, np.ones(9), 1) == slice(4, 8)


def test_reversals_are_reported_after_median_peak():
    result = lookup_tables(build_norms((-40, 20, -1)))
    table = select_males(result, "reversals")
    assert set(table["younger"].str[:2]) == {"10", "11"}
    assert table["follows_median"].all()
    assert "because the median itself turns" in join_notes(result)


def test_reversals_from_growing_spread_are_marked_in_lower_tail():
    norms = build_norms((50, 0.5))
    *location_terms, spread_term = norms.parameters.terms
    log_sds = np.tile(np.log([4, 12]), (len(spread_term.draws), 1))
    term = SmoothTerm("age", AGE_CURVES["linear"](), (6.0, 12.0))
    terms = (*location_terms, replace(spread_term, term=term, draws=log_sds))
    result = lookup_tables(replace(norms, parameters=replace(norms.parameters, terms=terms)))
    table, lookup = select_males(result, "reversals"), select_males(result, "ranges")
    assert (table["raw_to"] < 55).all()
    assert not table["follows_median"].any()
    row = table.iloc[-1]
    younger, older = (
        lookup.query(f"ages == '{band}' and raw_from <= {row['raw_to']} <= raw_to")["score"].item()
        for band in row[["younger", "older"]]
    )
    assert older > younger
    cells = result.tables["manual_male"].set_index("standard_score")[row["older"]]
    assert cells[str(older)].endswith("†")
    assert not cells["130"].endswith("†")
    assert [note.level for note in result.notes if note.code == "reversals"] == ["warning"]


@pytest.mark.slow
def test_adjusted_norms_have_tables_for_each_profile():
    table = faceperc.simulate("bfrt", 200).drop(columns="sex").assign(school=["a", "b"] * 100)
    table["raw"] -= 5 * (table["school"] == "b")
    norms = faceperc.fit_norms(table, adjust="school", curve="inverse", family="normal")
    result = lookup_tables(norms, scale="scaled")
    ranges = result.tables["ranges"].query("score == 10")
    raw_scores = ranges.pivot_table("raw_from", "ages", "profile")
    assert (raw_scores["school: a"] - raw_scores["school: b"]).mean() == pytest.approx(5, abs=1.2)
    rows = result.tables["ranges"].query("1 < score < 19").reset_index()
    people = rows[["age"]].assign(raw=rows["raw_from"], school=rows["profile"].str[-1])
    scores = faceperc.score(people, norms).table["standard_score"]
    assert rows["score"].tolist() == (10 + (scores - 100) / 5).round().tolist()
    sections = build_document(result).sections
    assert [section.title for section in sections[:2]] == ["school: a", "school: b"]
    assert all(section.build() for section in sections)


@pytest.mark.slow
def test_each_pdf_page_has_its_heading_table_and_key(bfrt_result):
    sections = build_document(bfrt_result).sections[:2]
    tables = [block for part in sections for block in part.build() if isinstance(block, Table)]
    pages = PdfReader(io.BytesIO(render_result(bfrt_result, ".pdf"))).pages
    for page, table in zip(pages[1 : len(tables) + 1], tables, strict=True):
        text = page.extract_text()
        assert re.search("Sex: (fe)?male · Age", text)
        assert "Find the raw score" in text
        assert all(heading in text for heading in table.frame.columns[3:])


def test_workbook_has_printed_tables_and_key_for_each(bfrt_result):
    workbook = io.BytesIO(render_result(bfrt_result, ".xlsx"))
    sheets = pd.read_excel(workbook, ["manual_female", "key"], engine="openpyxl", dtype=str)
    expected = bfrt_result.tables["manual_female"]
    assert sheets["manual_female"].fillna("").to_numpy().tolist() == expected.to_numpy().tolist()
    assert [*sheets["key"]["table"], "key"] == list(bfrt_result.tables)


@pytest.mark.parametrize("options", [{"scale": "iq"}, {"reliability": 1}, {"reliability": np.nan}])
def test_lookup_tables_rejects_invalid_option(options):
    with pytest.raises(InputError) as raised:
        lookup_tables("bfrt", **options)
    assert (raised.value.code, [raised.value.parameter]) == ("invalid-option", list(options))
