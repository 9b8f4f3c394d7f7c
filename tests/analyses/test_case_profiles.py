"""`compare_cases` on several scores. The truths are closed forms and the tests of one or two."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from faceperc import InputError, compare_cases
from faceperc.reports.document import build_document
from faceperc.reports.files import render_result

NAMES = ["faces", "cars", "words"]
CONTROLS = {"controls": "group=control"}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    scores = 50 + 7 * (rng.standard_normal((33, 1)) + rng.standard_normal((33, 3)))
    scores[30:] = [[20, 25, 52], [50, 50, 50], [25, np.nan, np.nan]]
    return pd.DataFrame(scores, columns=NAMES).assign(
        id=[f"P{index}" for index in range(33)],
        group=np.repeat(["control", "case"], [30, 3]),
        age=np.resize([20, 60, 30, 40, 50, 45, 35], 33),
    )


def test_tests_has_each_measure_as_it_is_tested_alone(table):
    tests = compare_cases(table, score=NAMES, **CONTROLS).table
    expected = pd.concat([compare_cases(table, score=name, **CONTROLS).table for name in NAMES])
    pd.testing.assert_frame_equal(tests[expected.columns], expected.reset_index(drop=True))


def test_difference_is_the_rsdt_of_second_score(table):
    differences = compare_cases(table, score=NAMES, **CONTROLS).tables["differences"]
    gap = compare_cases(table, score="faces", second="words", **CONTROLS).tables["cases"]
    pair = differences[(differences["first"] == "faces") & (differences["second"] == "words")]
    assert pair["base_rate"].tolist() == pytest.approx(100 * gap["gap_p"][:2])
    assert pair["adjusted_p"].iloc[0] == pytest.approx(3 * gap["gap_p"][0])


def test_profile_of_independent_scores_matches_binomial_and_normal():
    figures = {"value": [-2, -3, 0.5], "mean": [0, 0, 0], "sd": [1, 1, 1], "n": 10**6}
    profile = compare_cases(**figures, correlation=0).tables["profile"].iloc[0]
    assert profile["low_count"] == 2
    assert profile["low_count_base_rate"] == pytest.approx(100 * stats.binom.sf(1, 3, 0.05))
    assert profile["composite_p"] == pytest.approx(stats.norm.cdf(-4.5 / np.sqrt(3)), rel=1e-3)


@pytest.mark.parametrize("covariate", [None, "age"])
def test_reversed_measure_gives_the_same_profile(table, covariate):
    options = {"score": NAMES, "covariate": covariate, **CONTROLS}
    expected = compare_cases(table, **options)
    reversed_table = table.assign(cars=100 - table["cars"])
    result = compare_cases(reversed_table, direction="Cars=lower-is-better", **options)
    assert result.table["tail"].tolist() == ["lower"] * 3 + ["upper"] * 3 + ["lower"] * 3
    for name in ("profile", "differences"):
        pd.testing.assert_frame_equal(result.tables[name], expected.tables[name])


def test_stated_correlation_is_of_raw_scores():
    figures = {"score": ["A", "B"], "mean": [0, 0], "sd": [1, 1], "n": 20}
    expected = compare_cases(value=[-2, -1], correlation=0.5, **figures)
    result = compare_cases(
        value=[-2, 1], correlation="A:B=-0.5", direction="B=lower-is-better", **figures
    )
    for name in ("profile", "differences"):
        pd.testing.assert_frame_equal(result.tables[name], expected.tables[name])


def test_higher_mirrors_the_profile(table):
    expected = compare_cases(table, score=NAMES, **CONTROLS).tables["profile"]
    mirrored = table.assign(**-table[NAMES])
    profile = compare_cases(mirrored, score=NAMES, higher=True, **CONTROLS).tables["profile"]
    columns = ["low_count", "low_count_base_rate", "composite_p"]
    pd.testing.assert_frame_equal(profile[columns], expected[columns])


@pytest.mark.parametrize("column", ["errors", "questionnaire"])
def test_scores_are_not_combined_while_a_direction_is_in_doubt(table, column):
    doubtful = table.assign(**{column: 150 - table["faces"] - table["words"] - table["age"] / 4})
    options = {"score": ["faces", "cars", column], **CONTROLS}
    result = compare_cases(doubtful, **options)
    assert result.tables["profile"]["composite_p"].isna().all()
    assert (result.notes[0].code, result.notes[0].parameter) == ("score-direction", "direction")
    confirmed = compare_cases(doubtful, direction="higher-is-better", **options)
    assert confirmed.tables["profile"]["composite_p"][:2].notna().all()


def test_summary_without_correlations_has_count_but_no_base_rate():
    result = compare_cases(value=[40, 31], mean=[58, 30], sd=[7.5, 4], n=20)
    profile = result.tables["profile"].iloc[0]
    assert profile["low_count"] == 1
    assert profile[["low_count_base_rate", "composite_p"]].isna().all()
    assert result.tables["differences"]["p"].isna().all()
    assert result.notes[0].parameter == "correlation"


def test_case_with_one_score_has_reason_and_no_difference(table):
    tables = compare_cases(table, score=",".join(NAMES), **CONTROLS).tables
    assert tables["profile"]["reason"].notna().tolist() == [False, False, True]
    assert set(tables["differences"]["id"]) == {"P30", "P31"}


def test_verdict_of_stated_case_names_low_scores_and_weaker_test(table):
    verdict = compare_cases(table[:30], score=NAMES, value=[10, 50, 60]).verdict
    assert "on 1 of 3 scores: 'faces'." in verdict
    assert "weaker in 'faces' than in 'words'" in verdict


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"score": ["faces", "Faces"]}, "score"),
        ({"score": NAMES, "value": [1, 2]}, "value"),
        ({"score": NAMES, "second": "age"}, "second"),
        ({"score": NAMES, "direction": "other=lower-is-better"}, "direction"),
        ({"score": NAMES, "direction": "lower-is-better", "higher": True}, "direction"),
        ({"score": NAMES, "correlation": -0.9}, "correlation"),
        ({"score": NAMES, "correlation": 0.5, "covariate": "age"}, "covariate"),
    ],
)
def test_compare_cases_rejects_conflicting_profile_options(table, options, parameter):
    with pytest.raises(InputError) as raised:
        compare_cases(table, **options, **CONTROLS)
    assert raised.value.parameter == parameter


@pytest.mark.slow
def test_report_has_profile_and_differences(table):
    html = render_result(compare_cases(table, score=NAMES, **CONTROLS), ".html").decode()
    assert all(text in html for text in ("Low scores", "Composite", "Adjusted p"))


@pytest.mark.parametrize("names", [NAMES, "faces"])
def test_visits_of_a_case_are_one_person_and_have_their_ages(table, names):
    visits = table.assign(id=table["id"].where(table["group"] == "control", "A"))
    result = compare_cases(visits, score=names, **CONTROLS)
    assert "3 visits of 1 person" in result.verdict
    assert build_document(result).subtitle == "Single-case tests of 1 person"
    assert result.tables["cases"]["age"].tolist() == table["age"][30:].tolist()
