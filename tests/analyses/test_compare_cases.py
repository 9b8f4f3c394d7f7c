"""`compare_cases`, against scipy's t test and least squares."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from faceperc import InputError, compare_cases, read_table


@pytest.fixture
def lab_table():
    generator = np.random.default_rng(3)
    age = generator.uniform(20, 60, 32)
    shared_noise, unique_noise = generator.normal(size=(2, 32))
    table = pd.DataFrame(
        {
            "group": ["patient"] * 2 + ["Control"] * 30,
            "age": age,
            "sex": ["female", "male"] * 16,
            "score": 70 - age / 4 + 5 * shared_noise,
            "other": 20 + 2 * (shared_noise + unique_noise),
        }
    )
    table.loc[:1, ["age", "score"]] = [[40, 45], [75, 50]]
    return table


def test_compare_cases_matches_scipy_t_test_with_group_of_one(lab_table):
    row = compare_cases(lab_table, where="group=Control", value=45).table.iloc[0]
    expected = stats.ttest_ind([45], lab_table["score"][2:], alternative="less")
    assert [row["statistic"], row["p"]] == pytest.approx([expected.statistic, expected.pvalue])
    assert row["percentile_lower"] < row["percentile"] < row["percentile_upper"]


def test_compare_cases_gives_same_p_from_rows_stated_value_and_summary(lab_table):
    controls = lab_table["score"][2:]
    summary = {"mean": controls.mean(), "sd": controls.std(), "n": 30}
    results = [
        compare_cases(lab_table, controls="group=control"),
        compare_cases(lab_table, controls="group=control", value="45,0"),
        compare_cases(value=45, **summary),
        compare_cases(lab_table[:2], **summary),
    ]
    p_values = [result.table["p"][0] for result in results]
    assert p_values == pytest.approx([p_values[0]] * 4)
    groups = results[0].tables["groups"]
    assert groups["group"].tolist() == ["Control", "patient"]
    assert groups.iloc[0][["n", "mean", "sd"]].tolist() == pytest.approx(
        [30, summary["mean"], summary["sd"]]
    )


def test_compare_cases_selects_tail_by_higher_and_not_by_score():
    options = {"value": 130, "mean": 100, "sd": 10, "n": 20}
    lower_p, upper_p = (
        compare_cases(**options, higher=is_higher).table["p"][0] for is_higher in (False, True)
    )
    assert upper_p == pytest.approx(1 - lower_p)
    assert upper_p < 0.05


def test_compare_cases_matches_least_squares_case_dummy_with_covariates(lab_table):
    tests = compare_cases(lab_table, controls="group=Control", covariate=["age", "sex"]).table
    rows = lab_table.drop(index=1)
    design = np.column_stack([rows.index == 0, rows["age"], rows["sex"] == "male", np.ones(31)])
    coefficients, residual_squares, *_ = np.linalg.lstsq(design, rows["score"])
    standard_error = np.sqrt(residual_squares[0] / 27 * np.linalg.inv(design.T @ design)[0, 0])
    assert [tests["statistic"][0], tests["df"][0]] == pytest.approx(
        [coefficients[0] / standard_error, 27]
    )
    stated_result = compare_cases(
        lab_table, controls="group=Control", value=45, covariate=["age=40", "sex=F"]
    )
    assert stated_result.table["p"][0] == pytest.approx(tests["p"][0])


def test_compare_cases_leaves_case_untested_outside_covariate_range(lab_table):
    tests = compare_cases(lab_table, controls="group=Control", covariate="age").table
    assert np.isnan(tests["p"][1])
    assert "outside the controls' range" in tests["reason"][1]
    with pytest.raises(InputError, match="outside the controls' range"):
        compare_cases(lab_table, controls="group=Control", value=50, covariate="age=65")


def test_compare_cases_warns_of_case_outside_ages_of_controls(lab_table):
    notes = compare_cases(lab_table, controls="group=Control").notes
    assert any(note.level == "warning" and "older" in note.text for note in notes)


def test_compare_cases_estimates_correlation_from_control_rows(lab_table):
    result = compare_cases(lab_table, controls="group=Control", score="score", second="other")
    controls = lab_table[["score", "other"]][2:]
    (mean, second_mean), (sd, second_sd) = controls.mean(), controls.std()
    stated_result = compare_cases(
        value=45,
        second_value=lab_table["other"][0],
        mean=mean,
        sd=sd,
        n=30,
        second_mean=second_mean,
        second_sd=second_sd,
        correlation=controls.corr().iloc[0, 1],
    )
    assert result.tables["cases"]["gap_p"][0] == pytest.approx(stated_result.table["p"].iloc[-1])


SUMMARY = {"value": 1, "mean": 2, "sd": 1, "n": 9}


@pytest.mark.parametrize(
    ("options", "message", "code", "parameter"),
    [
        ({"value": 1}, "table of controls", "missing-option", "mean"),
        ({"value": 1, "mean": 2}, "`sd` and `n`", "missing-option", "mean"),
        (SUMMARY | {"sd": 0}, "over 0", "invalid-option", "sd"),
        (SUMMARY | {"n": 2}, "from 3", "invalid-option", "n"),
        (SUMMARY | {"value": "low"}, "must be a number", "invalid-option", "value"),
        (SUMMARY | {"covariate": "age=3"}, "controls' rows", "conflicting-options", "controls"),
        (
            SUMMARY | {"second_value": 1, "second_mean": 2, "second_sd": 1},
            "two scores",
            "missing-option",
            "correlation",
        ),
    ],
)
def test_compare_cases_rejects_invalid_stated_values(options, message, code, parameter):
    with pytest.raises(InputError, match=message) as raised:
        compare_cases(**options)
    assert (raised.value.code, raised.value.parameter) == (code, parameter)


@pytest.mark.parametrize(
    ("columns", "options", "message", "code", "parameter"),
    [
        ({}, {}, "case's score", "missing-option", "value"),
        ({}, {"value": 3, "covariate": "age"}, "age=VALUE", "missing-option", "covariate"),
        ({}, {"value": 3, "covariate": "sex=x"}, "No control has", "invalid-option", "covariate"),
        ({}, {"controls": "group=patient"}, "3 or more", "insufficient-data", None),
        ({"score": 5}, {"value": 3}, "same score", "zero-variance", None),
        ({"group": "a"}, {"controls": "group=a"}, "no case", "insufficient-data", "controls"),
    ],
)
def test_compare_cases_rejects_unusable_controls(
    lab_table, columns, options, message, code, parameter
):
    with pytest.raises(InputError, match=message) as raised:
        compare_cases(lab_table.assign(**columns), **options)
    assert (raised.value.code, raised.value.parameter) == (code, parameter)


def test_compare_cases_matches_scipy_t_test_on_real_lab_file(shared):
    table = read_table(shared / "data/cfmt_percent.tsv")
    cases = compare_cases(table, score="CFMT (%)", controls="group=Control").tables["cases"]
    scores = pd.read_csv(shared / "data/cfmt_percent.tsv", sep="\t").groupby("Group")["CFMT (%)"]
    controls = scores.get_group("Control").dropna()
    expected = [
        stats.ttest_ind([score], controls, alternative="less").pvalue
        for score in scores.get_group("DP")
    ]
    assert cases["p"].tolist() == pytest.approx(expected)


def test_compare_cases_group_table_counts_only_selected_controls(lab_table):
    result = compare_cases(lab_table, controls=["group=Control", "sex=male"])
    assert result.tables["groups"]["n"][0] == result.table["df"][0] + 1 == 15


def test_compare_cases_converts_stated_age_to_unit_of_controls(lab_table):
    table_in_months = lab_table[2:].assign(age_months=12 * lab_table["age"]).drop(columns="age")
    result, expected = (
        compare_cases(table, value=50, covariate="age=40;6")
        for table in (table_in_months, lab_table[2:])
    )
    assert result.table["p"][0] == pytest.approx(expected.table["p"][0])


def test_compare_cases_warns_of_outlying_controls():
    table = pd.DataFrame({"id": list("abcdefgg"), "score": [44, 45, 47, 42, 4, 48, 43, 43]})
    warnings = " ".join(
        note.text for note in compare_cases(table, value=33).notes if note.level == "warning"
    )
    assert "'e'" in warnings


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"controls": "group=control"}, "the 30 people whose group is 'Control'."),
        ({"controls": "group!=patient"}, "the 30 people whose group is 'Control'."),
        (
            {"controls": ["group=Control", "sex=male"]},
            "the 15 people selected by group=Control and sex=male.",
        ),
        ({"value": 40}, "the 32 people in the file."),
        ({"mean": 58, "sd": 7, "n": 20}, "20 people, given by their mean and SD."),
    ],
)
def test_compare_cases_verdict_describes_controls(lab_table, options, expected):
    assert compare_cases(lab_table, score="score", **options).verdict.endswith(
        f"controls are {expected}"
    )


def test_compare_cases_verdict_counts_controls_with_score(lab_table):
    lab_table.loc[5, "score"] = np.nan
    verdict = compare_cases(lab_table, score="score", controls="group=Control").verdict
    assert verdict.endswith("30 people whose group is 'Control', of whom 29 could be used.")


def test_compare_cases_warns_of_numeric_covariate_with_few_codes(lab_table):
    table = lab_table.assign(site=lab_table.index % 3 + 1)
    result = compare_cases(table, score="score", controls="group=Control", covariate="site")
    assert [note.level for note in result.notes if note.code == "covariate-type"] == ["warning"]


def test_compare_cases_result_pickles_without_callback(lab_table):
    result = compare_cases(
        lab_table,
        score="score",
        controls="group=Control",
        covariate="age",
        progress=lambda step, fraction: None,
    )
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_critical_score_is_given_when_case_equals_control_mean():
    table = pd.DataFrame({"group": [*"ccccc", "p"], "score": [8, 9, 10, 11, 12, 10]})
    result = compare_cases(table, controls="group=c")
    # The one-sided critical t with 4 df is 2.1318, and the controls' variance is 2.5.
    assert result.critical_scores["score"] == pytest.approx(10 - 2.1318 * 3**0.5, abs=1e-3)
