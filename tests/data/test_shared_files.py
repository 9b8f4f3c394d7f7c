"""The made-up problem files and the real data sets that are kept beside the repository."""

import numpy as np
import pandas as pd
import pytest

from faceperc import calibrate, compare_cases, fit_norms, read_table, score
from faceperc.data.request import AgeRequest, MeasureRequest, NormRequest, ReadRequest, SexRequest
from faceperc.data.sample import Sample
from tests.data.reading import expect_error

FIRST_PERCENTILE, SECOND_PERCENTILE = 1.99, 57.10
STAGES = "Stage1+Stage2+Stage3"
RECODED_PERCENTILES = [82.46, 45.95, 9.88]
# File: the model, the code of its error, the answer to that, and the first percentiles.
CASES = {
    "exports/truth_wide.csv": ("cfmt", None, {}, [FIRST_PERCENTILE, SECOND_PERCENTILE]),
    "exports/gorilla_wrong_is_blank.csv": ("cfmt", None, {}, [FIRST_PERCENTILE, SECOND_PERCENTILE]),
    "exports/gorilla_no_public_id.csv": ("cfmt", None, {}, [FIRST_PERCENTILE, SECOND_PERCENTILE]),
    "exports/gorilla_audio_rows.csv": ("cfmt", None, {}, [FIRST_PERCENTILE]),
    "exports/psychopy_three_per_row.csv": ("cfmt", None, {}, [FIRST_PERCENTILE]),
    "exports/psychopy_three_per_row_keys.csv": (
        "cfmt",
        "key-needed",
        {"key": "key72.csv"},
        [FIRST_PERCENTILE],
    ),
    "exports/psychopy_nested_loops.csv": ("cfmt", None, {}, [FIRST_PERCENTILE]),
    "exports/psychopy_practice_loop.csv": (
        "cfmt",
        "trial-loops",
        {"loops": "learn,novel,noise"},
        [FIRST_PERCENTILE],
    ),
    "exports/jspsych_shuffled_two.csv": ("cfmt", None, {}, [FIRST_PERCENTILE, SECOND_PERCENTILE]),
    "exports/jspsych_response_correct.csv": ("cfmt", None, {}, [FIRST_PERCENTILE]),
    "exports/cognition_run_quote_cells.csv": (
        "cfmt",
        None,
        {},
        [FIRST_PERCENTILE, SECOND_PERCENTILE],
    ),
    "exports/eprime_four_header_rows.txt": (
        "cfmt",
        None,
        {},
        [FIRST_PERCENTILE, SECOND_PERCENTILE],
    ),
    "exports/eprime_log.txt": ("cfmt", None, {}, [FIRST_PERCENTILE]),
    "exports/opensesame.csv": ("cfmt", None, {}, [FIRST_PERCENTILE]),
    "exports/redcap_options_no_key.csv": (
        "cfmt",
        "key-needed",
        {"key": "key72.csv"},
        [FIRST_PERCENTILE, SECOND_PERCENTILE],
    ),
    "exports/stage_scores.csv": ("cfmt", "missing-column", {"score": STAGES}, [4.17, 60.55]),
    "exports/pavlovia_folder": ("cfmt", None, {}, [FIRST_PERCENTILE, SECOND_PERCENTILE]),
    "tables/score_column_beats_BFRT_T1.csv": (None, None, {}, [0.66]),
    "tables/bfrt_raw_beats_long_form.csv": (
        "bfrt",
        "ambiguous-column",
        {"score": "BFRT long form"},
        [75.2],
    ),
    "tables/age_years_dot_months_5_children.csv": (
        "bfrt",
        "age-unit",
        {"age_unit": "years.months"},
        [55.1, 52.2],
    ),
    "tables/stacked_sites_date_order": ("bfrt", "date-order", {"date_order": "mdy"}, [36.3, 28.9]),
    "tables/excel_merged_percent_header.xlsx": ("cfmt", None, {}, [4.2, 12.3, 7.5]),
    "tables/excel_merged_sex.xlsx": ("bfrt", None, {}, [27.7, 32.9, 25.9, 39.5, 26.6]),
    "tables/upper_header_row_cfmt_aus.csv": ("cfmt", "test-form", {}, None),
    "tables/second_header_row_out_of_27.csv": ("bfrt", "test-form", {}, None),
    "tables/spss_label_short_form.sav": ("bfrt", "test-form", {}, None),
    "tables/short_form_plain_header.csv": ("bfrt", "test-form", {}, None),
    "tables/cfmt_percent_4_rows.csv": ("cfmt", "score-unit", {"unit": "percent"}, [4.2, 12.3]),
    "tables/midrow_omitted_cell.csv": ("bfrt", None, {}, [46.7, np.nan, 41.2]),
    "tables/cfmt_wrong_left_blank.csv": (
        "cfmt",
        "blank-responses",
        {"blank_wrong": True},
        RECODED_PERCENTILES,
    ),
    "tables/cfmt_reverse_coded.csv": (
        "cfmt",
        "reversed-items",
        {"reverse": "all"},
        RECODED_PERCENTILES,
    ),
    "tables/cfmt_columns_shifted.csv": (
        "cfmt",
        "item-disagreement",
        {"score_by": "total"},
        [77.8, 46.5, 8.9],
    ),
    "tables/long_two_tests.csv": ("bfrt", None, {}, [39.8, np.nan, 61.4, np.nan]),
    "tables/stata_date_formats.dta": ("bfrt", None, {}, [2.8, 3.1]),
    "tables/spss_one_odd_date.sav": ("bfrt", None, {}, [8.6] * 4),
    "tables/mac_roman.csv": ("bfrt", "sex-labels", {}, None),
    "tables/four_items.csv": ("params_guess.csv", None, {}, [57.8]),
}


@pytest.mark.parametrize("name", CASES)
def test_score_returns_true_scores_or_question_for_case_files(shared, monkeypatch, name):
    model, code, answer, expected = CASES[name]
    monkeypatch.chdir((path := shared / "cases" / name).parent)
    table = read_table(path)
    if code:
        with expect_error(code, next(iter(answer), None)):
            score(table, model)
    if expected:
        percentiles = score(table, model, **answer).table["percentile"].tolist()
        assert percentiles[: len(expected)] == pytest.approx(expected, abs=0.05, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "column", "person_count"),
    [
        ("eclsk_visits", "reading", 4500),
        ("eclsk_visits", "maths", 4500),
        ("face_battery", "PI20_total", 180),
        ("face_battery", "Stage3", 180),
        ("fcon_sites", "thickness", 1078),
        ("nhanes", "height_cm", 9031),
        ("nhanes", "mass_kg", 9031),
        ("nhanes", "systolic", 7379),
        ("nhanes", "bad_days", 6152),
        ("ppvt", "raw", 4530),
    ],
)
def test_read_accepts_real_scores(shared, name, column, person_count):
    path = shared / "data" / f"{name}.csv"
    table, expected = read_table(path), pd.read_csv(path)[column]
    measures = (MeasureRequest(kind="totals", column=column),)
    request = ReadRequest(measures, AgeRequest(), SexRequest(None), NormRequest())
    totals = Sample(table).read_data(request).measures[0].totals.values
    np.testing.assert_equal(totals, expected.to_numpy())
    assert np.isfinite(totals).sum() == person_count
    assert 0 < compare_cases(table, score=column, value=expected.median()).table["p"][0] < 1


@pytest.mark.parametrize(
    ("name", "item_count", "correct_count"),
    [("fims", 14, 43_599), ("milestones", 57, 128_876), ("reading_testlets", 12, 2847)],
)
def test_read_responses_accepts_real_files(shared, name, item_count, correct_count):
    values = Sample(read_table(shared / "data" / f"{name}.csv")).read_responses().values
    assert (values.shape[1], (values == 1).sum()) == (item_count, correct_count)


@pytest.mark.slow
def test_analyses_return_expected_results_for_case_files(shared, monkeypatch):
    monkeypatch.chdir(shared / "cases")
    proportions = (
        Sample(read_table("exports/inquisit_shuffled.iqdat")).read_responses().values.mean(0)
    )
    assert [proportions.max(), proportions.min()] == pytest.approx([0.87, 0.08], abs=0.005)
    for name in ("clean", "S_D", "unlabelled"):
        result = compare_cases(read_table(f"tables/controls_{name}.csv"), score="CFMT", value=48)
        assert result.table["p"][0] == pytest.approx(0.010, abs=0.0005)
    with expect_error("key-incomplete", match="'q5'"):
        calibrate(read_table("tables/options.csv"), key="tables/key_one_short.csv", model="1pl")
    decoded = read_table("tables/mac_roman.csv", encoding="mac_roman")
    assert score(decoded, "bfrt").table["percentile"][1] == pytest.approx(3.1, abs=0.05)
    assert "Dvořák" in read_table("tables/cp1250.csv", encoding="cp1250").to_csv()
    with expect_error("age-unit", "age_unit"):
        fit_norms(read_table("samples/norm_ages_in_months_under_120.csv"))
    with expect_error("score-direction", "lower_is_better"):
        fit_norms(read_table("samples/norm_errors_column.csv"), score="errors")
    norms = fit_norms(read_table("samples/norm_ages_in_months_6_to_180.csv"))
    with expect_error("age-unit", "age_unit"):
        score(read_table(b"age,raw\n10.5,35"), norms)
    percentile = score(read_table(b"age,raw\n10;6,35"), norms).table["percentile"][0]
    assert percentile == pytest.approx(0.2, abs=0.05)
