"""Scoring on the published CFMT parameters."""

import numpy as np
import pandas as pd
import pytest

from faceperc import InputError, read_table, score, simulate
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from tests.data.reading import expect_error

ITEM_NUMBERS = np.arange(1, 73)


def build_response_table(*rows):
    return pd.DataFrame(np.array(rows, dtype=float), columns=list(ITEM_NAMES))


def score_totals(values, header="CFMT", **options):
    return score(pd.DataFrame({header: values}), "cfmt", **options)


@pytest.mark.parametrize(
    ("responses", "theta", "standard_error"),
    [
        (ITEM_NUMBERS > 0, 2.428, 0.519),
        (ITEM_NUMBERS <= 48, -0.401, 0.272),
        (np.where(ITEM_NUMBERS <= 48, 1, np.nan), 1.858, 0.570),
        (ITEM_NUMBERS % 2, -2.855, 0.365),
        (ITEM_NUMBERS < 0, -4.760, 0.451),
    ],
)
def test_score_matches_worked_response_patterns(responses, theta, standard_error):
    row = score(build_response_table(responses), "cfmt", reverse="none").table.iloc[0]
    assert [row["theta"], row["theta_se"]] == pytest.approx([theta, standard_error], abs=0.001)
    assert row["standard_score"] == pytest.approx(100 + 15 * row["theta"])
    assert np.isnan(row["total_percentile"]) == np.isnan(responses).any()


def test_score_matches_worked_totals():
    table = score_totals([24, 36, 42, 54, 66, 72]).table
    thetas = [-2.970, -1.731, -1.159, -0.088, 1.133, 2.428]
    standard_errors = [0.472, 0.418, 0.376, 0.284, 0.322, 0.519]
    percentiles = [0.03, 2.93, 11.29, 47.04, 87.76, 99.72]
    assert table["theta"].tolist() == pytest.approx(thetas, abs=0.001)
    assert table["theta_se"].tolist() == pytest.approx(standard_errors, abs=0.001)
    assert table["total_percentile"].tolist() == pytest.approx(percentiles, abs=0.01)
    assert table["raw_at_minus_2_sd"][0] == 33


def test_score_reads_real_percentages(shared):
    result = score(read_table(shared / "data/cfmt_percent.tsv"), group="Group", cutoff=["-2sd", 42])
    assert result.table["reason"].value_counts().to_dict() == {"No score.": 20}
    cohort = result.tables["cohort"].set_index("group")
    assert cohort["scored"].to_dict() == {"Control": 25, "DP": 28}
    assert cohort["beyond_minus_2_sd"].to_dict() == {"Control": 0, "DP": 7}
    assert cohort["beyond_raw_42"].to_dict() == {"Control": 3, "DP": 21}


def test_score_adjusts_for_age_and_sex_only_from_16_to_40():
    people = pd.DataFrame({"CFMT": 54, "age": [15, 30, 30, 41], "sex": ["F", "F", "M", "F"]})
    table = score(people, "cfmt").table
    expected = 0.159 + 0.037 * 6.8 - 0.001 * 6.8**2 - np.array([np.nan, 0, 0.184, np.nan])
    adjusted = 100 + 15 * (table["theta"] - expected)
    assert np.allclose(table["adjusted_standard_score"], adjusted, equal_nan=True)
    assert table["standard_score"].nunique() == 1


def test_score_keeps_theta_scale_with_subset():
    table = build_response_table(ITEM_NUMBERS <= 48)
    for result in (
        score(table, "cfmt", subset="1-48"),
        score(table.iloc[:, :48], "cfmt", subset="1-48"),
        score_totals([48], "CFMT short", score="CFMT short", subset="1-48"),
    ):
        assert result.table["theta"][0] == pytest.approx(1.858, abs=0.001)


def test_score_totals_each_block():
    blocks = score(build_response_table(ITEM_NUMBERS <= 50), "cfmt").tables["blocks"]
    assert blocks[["block_1", "block_2", "block_3"]].iloc[0].tolist() == [18, 30, 2]


@pytest.mark.parametrize(
    ("header", "values", "message"),
    [
        ("CFMT-Aus", [50], "CFMT-Aus"),
        ("CFMT+", [50], r"CFMT\+"),
        ("cfmt_kids", [50], "children"),
        ("CFMT", [60, 80, 95, 101], "over the maximum"),
    ],
)
def test_score_rejects_other_form(header, values, message):
    with pytest.raises(InputError, match=message):
        score_totals(values, header, score=header)


def test_score_requires_subset_for_short_form_header():
    with pytest.raises(InputError) as raised:
        score_totals([40], "CFMT short", score="CFMT short")
    assert (raised.value.code, raised.value.parameter) == ("test-part", "subset")


def test_score_notes_ceiling_for_high_cutoff():
    result = score_totals([60, 72], cutoff="+2sd")
    assert result.table["prob_beyond_plus_2_sd"].round(1).tolist() == [0, 0.8]
    assert any("ceiling" in note.text for note in result.notes)


def test_score_lists_doubtful_rows_in_second_look():
    table = simulate("cfmt", 20).astype(dict.fromkeys(ITEM_NAMES, float))
    table.loc[0, list(ITEM_NAMES)] = 1.0 * (CFMT.model.parameters.difficulty > -0.8)
    table.loc[1, list(ITEM_NAMES[40:])] = np.nan
    table.loc[3, ["id", "age"]] = table.loc[2, ["id", "age"]]
    labels = score(table, "cfmt").tables["second_look"]["because"].tolist()
    assert "poor person fit" in labels[0]
    assert labels[1:4] == ["many blanks", "repeated ID", "repeated ID"]


def test_score_raises_question_for_shifted_columns():
    responses = simulate("cfmt", 200)[list(ITEM_NAMES)].to_numpy()
    assert score(build_response_table(*responses), "cfmt").table["theta"].notna().all()
    with expect_error("item-disagreement", "score_by", "shifted by 1"):
        score(build_response_table(*np.roll(responses, 1, axis=1)), "cfmt")


def test_score_checks_total_column_and_uses_it_without_responses():
    table = build_response_table(
        ITEM_NUMBERS <= 48, np.full(72, np.nan), ITEM_NUMBERS <= 48
    ).assign(CFMT=[48, 42, 20])
    scores = score(table, "cfmt").table
    assert scores["theta"].tolist() == pytest.approx([-0.401, -1.159, -0.401], abs=0.001)
    assert scores["caution"].fillna("").str.contains("differs").tolist() == [False, False, True]


def test_score_raises_question_for_invalid_code_despite_total_column():
    table = simulate("cfmt", 20).assign(CFMT=50)
    table.loc[3, "item_30"] = 9
    with expect_error("response-code", "missing"):
        score(table, "cfmt")


def test_score_is_nan_with_two_responses():
    row = score(build_response_table(np.where(ITEM_NUMBERS <= 2, 1, np.nan)), "cfmt").table.iloc[0]
    assert row[["standard_score", "percentile", "prob_beyond_minus_1_sd"]].isna().all()
    assert "Too few" in row["reason"]


def test_score_rejects_retest_on_other_scale():
    with pytest.raises(InputError) as raised:
        score(pd.DataFrame({"CFMT %": [70], "retest": [70]}), "cfmt", retest="retest")
    assert (raised.value.code, raised.value.parameter) == ("score-unit", "unit")
    subset_table = build_response_table(ITEM_NUMBERS <= 40).iloc[:, :48].assign(retest=40)
    with pytest.raises(InputError) as raised:
        score(subset_table, "cfmt", items="item_1:item_48", retest="retest")
    assert (raised.value.code, raised.value.parameter) == ("test-form", "subset")
    assert not score(subset_table, "cfmt", subset="1-48", retest="retest").table["reliable_change"][
        0
    ]
