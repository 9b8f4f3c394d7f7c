"""Scoring on the published BFRT norms. The truth is the paper's equations 1 and 2."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from faceperc import InputError, score, simulate
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.single_person import score_person


def score_people(age, sex, raw, **options):
    return score(pd.DataFrame({"age": age, "sex": sex, "raw": raw}), "bfrt", **options)


def compute_published_standard_score(age, female, raw):
    variance = 15.63 / 518 + (6.45 * (1 / age - 0.0796)) ** 2 + (0.375 * (female - 0.301)) ** 2
    return 100 + 21.41 * (raw - (50.41 - 113.59 / age + 1.28 * female)) / np.sqrt(
        2 * 15.63 + variance
    )


@pytest.mark.parametrize(
    ("age", "sex", "raw", "expected", "standard_score", "percentile"),
    [
        (10, "male", 39, 39.05, 99.8, 49.5),
        (8, "female", 30, 37.49, 71.4, 2.8),
        (16, "male", 36, 43.31, 72.0, 3.1),
        (30, "female", 50, 47.90, 108.0, 70.3),
    ],
)
def test_score_matches_worked_examples(age, sex, raw, expected, standard_score, percentile):
    row = score_people([age], [sex], [raw]).table.iloc[0]
    assert row["expected"] == pytest.approx(expected, abs=0.01)
    assert row["standard_score"] == pytest.approx(standard_score, abs=0.1)
    assert row["percentile"] == pytest.approx(percentile, abs=0.1)


@given(st.floats(5, 49.99), st.booleans(), st.integers(0, 54))
def test_score_matches_published_equation(age, female, raw):
    row = score_people([age], ["F" if female else "M"], [raw], form="long").table.iloc[0]
    expected = compute_published_standard_score(age, female, raw)
    assert row["standard_score"] == pytest.approx(expected, abs=0.05)
    assert row["percentile"] == pytest.approx(100 * norm.cdf((expected - 100) / 15), abs=0.05)


def test_score_weights_both_sexes_equally_when_sex_is_unknown():
    table = score_people([9] * 4, ["F", "M", "non-binary", None], [33] * 4).table
    assert table["percentile"][2:].tolist() == pytest.approx([table["percentile"][:2].mean()] * 2)
    assert "both sexes" in table["compared_with"][2]


def test_score_keeps_rows_outside_norms_with_reason():
    ages = [4.9, 55.9, 56, 50, 10, 10, None]
    table = score_people(
        ages, ["M", "M", "M", "F", "M", "M", "M"], [30] * 4 + [55, None, 30], accept="at-chance"
    ).table
    assert table["percentile"].notna().tolist() == [False, True] + [False] * 5
    assert table["reason"].isna().tolist() == table["percentile"].notna().tolist()
    assert "5 to 49" in table["reason"][3]


def test_score_is_independent_of_other_rows():
    table = simulate("bfrt", 30)
    options = {"cutoff": ["-2sd", 35], "reliability": 0.8}
    cohort_scores = score(table, "bfrt", **options).table.select_dtypes("number")
    for row in (0, 7, 29):
        person_scores = score(table.iloc[[row]], "bfrt", **options).table[cohort_scores.columns]
        assert person_scores.iloc[0].tolist() == pytest.approx(cohort_scores.iloc[row].tolist())


@pytest.mark.parametrize(
    ("age", "raw", "caution"),
    [
        ("6;6", 40, "under 7"),
        ("33", 45, "33 or over"),
        ("12;1", 30, "at chance"),
        ("9", 40, "age in whole years"),
    ],
)
def test_score_sets_only_applicable_caution(age, raw, caution):
    assert score_people([age], ["F"], [raw]).table["caution"][0] == caution


def test_score_reports_no_measurement_error_without_reliability():
    result = score_people([8.5], ["F"], [30])
    assert not result.table.filter(regex="prob|lower|upper").columns.tolist()
    assert any("no reliability" in note.text for note in result.notes)
    retest = score_person({"raw": 30, "age": 9, "retest": 35}, ScoreOptions(model="bfrt")).table
    assert retest[["change_p", "change_percentile"]].isna().all(axis=None)


def test_score_places_raw_cutoff_at_published_standard_score():
    row = score_people([8.5], ["F"], [30]).table.iloc[0]
    assert compute_published_standard_score(8.5, 1, row["raw_at_minus_2_sd"]) == pytest.approx(
        70, abs=0.05
    )


def test_score_judges_retest_by_reliable_change_index():
    table = pd.DataFrame({"age": 20, "sex": "F", "raw": 40, "retest": [44, 45, None]})
    scores = score(table, "bfrt", score="raw", retest="retest", reliability=0.8).table
    # The smallest reliable change is 1.96 × 15 × sqrt(2 × 0.2) = 18.6 points, or 4.9 raw points.
    assert scores["reliable_change"].tolist() == [False, True, pd.NA]


def test_score_renames_input_column_with_duplicate_name():
    table = pd.DataFrame({"id": ["007"], "age": [9], "raw": [40], "percentile": ["input value"]})
    scores = score(table, "bfrt").table
    assert scores[["id", "percentile_input"]].iloc[0].tolist() == ["007", "input value"]


def test_score_person_derives_age_from_dates():
    person = {"raw": 30, "sex": "F", "birth": "2016-03-04", "tested": "2024-03-04"}
    assert score_person(person, ScoreOptions(model="bfrt")).table["percentile"][0] == pytest.approx(
        2.8, abs=0.1
    )


@pytest.mark.parametrize(
    ("person", "message", "code", "parameter"),
    [
        ({"raw": 30}, "No age", "missing-option", "age"),
        ({"raw": 30, "birth": "2016-03-04"}, "`tested`", "missing-option", "birth"),
        ({"raw": 30, "age": 4}, "outside", "unscorable", None),
        ({"raw": 60, "age": 9}, "0 to 54", "unscorable", None),
        ({"raw": "many", "age": 9}, "not a number", "unscorable", None),
    ],
)
def test_score_person_raises_when_unscorable(person, message, code, parameter):
    with pytest.raises(InputError, match=message) as raised:
        score_person(person, ScoreOptions(model="bfrt"))
    assert (raised.value.code, raised.value.parameter) == (code, parameter)


def test_score_verdict_never_states_100_percent():
    assert score_people([30], ["M"], [0], form="long").verdict.endswith(
        "lower than at least 99% of men this age."
    )


def test_score_gives_reason_or_caution_for_invalid_retest():
    table = pd.DataFrame({"age": 8.1, "raw": 35, "retest": [99, 22, 36], "retest_age": [9, 9, 8]})
    options = {"score": "raw", "retest": "retest", "retest_age": "retest_age", "reliability": 0.8}
    scores = score(table, "bfrt", **options).table
    assert scores["change"].isna().tolist() == scores["retest_reason"].notna().tolist() == [1, 0, 1]
    assert scores["retest_caution"][1] == "at chance; fits the short form"


def test_score_gives_no_raw_cutoff_above_maximum():
    raw = score_people([8.5, 30], ["F", "F"], [54, 54], cutoff="+2sd").table["raw_at_plus_2_sd"]
    assert raw.isna().tolist() == [False, True]
