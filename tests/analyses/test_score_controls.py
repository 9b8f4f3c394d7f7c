"""The check of the norms against a lab's controls, and the difference between two tests."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from faceperc import InputError, score, simulate
from faceperc.base.message import Command
from faceperc.instruments.definitions.cfmt import CFMT


@pytest.fixture(scope="module")
def two_test_table():
    people = simulate("cfmt", 200)
    people = people[people["age"] <= 40]
    return people[["id", "age", "sex"]].assign(
        BFRT=np.random.default_rng(1).normal(46, 3.5, len(people)).round().clip(0, 54),
        CFMT=people.filter(like="item").sum(axis="columns"),
        group=["case"] + ["control"] * (len(people) - 1),
    )


def test_score_lab_check_passes_for_norm_population():
    result = score(simulate("bfrt", 300), "bfrt", controls="all")
    checks, values = result.tables["lab_check"].set_index("check"), result.table["standard_score"]
    t_test = stats.ttest_1samp(values, 100)
    assert checks["fits"].all()
    assert checks.loc["mean", ["lower", "upper", "p"]].tolist() == pytest.approx(
        [*t_test.confidence_interval(), t_test.pvalue]
    )
    slope = stats.linregress(result.table["age"], values)
    assert checks.loc["drift a year of age", "p"] == pytest.approx(slope.pvalue)


@pytest.mark.parametrize(
    ("shift", "check"),
    [(lambda age: -3, "mean"), (lambda age: -((age - 14) // 3), "drift a year of age")],
)
def test_score_lab_check_recommends_fit_norms_on_misfit(shift, check):
    table = simulate("bfrt", 300)
    result = score(
        table.assign(raw=(table["raw"] + shift(table["age"])).clip(0, 54)), "bfrt", controls="all"
    )
    assert not result.tables["lab_check"].set_index("check")["fits"][check]
    assert "Fit your own norms" in result.verdict
    (note,) = (note for note in result.notes if note.code == "norms-misfit")
    assert Command("norm", "fit_norms") in note.advice.parts


def test_score_lab_check_rejects_too_few_controls():
    with pytest.raises(InputError, match="5 or more"):
        score(simulate("bfrt", 3), "bfrt", controls="all")


def test_score_gives_same_percentiles_for_two_tests_as_for_each(two_test_table):
    cohort_scores = score(two_test_table).table
    for test in ("bfrt", "cfmt"):
        assert cohort_scores[f"{test}_percentile"].equals(
            score(two_test_table, test).table["percentile"]
        )


def test_score_tests_difference_only_with_correlation_or_controls(two_test_table):
    assert "difference_p" not in score(two_test_table).table
    p_values = score(two_test_table, controls="group=control").table["difference_p"]
    assert p_values.notna().tolist() == (two_test_table["group"] == "case").tolist()


def test_score_difference_is_independent_of_other_rows_with_correlation(two_test_table):
    cohort_scores = score(two_test_table, correlation=0.4).table["difference_p"]
    person_scores = score(two_test_table.iloc[[5]], correlation=0.4).table["difference_p"]
    assert person_scores[0] == pytest.approx(cohort_scores[5])


def test_score_difference_is_nan_outside_ability_regression_ages():
    child = pd.DataFrame({"age": [9], "sex": ["F"], "BFRT": [40], "CFMT": [40]})
    result = score(child, correlation=0.4)
    assert result.table["difference"].isna().all()
    assert any(note.text.startswith("Outside ages 16 to 40 ") for note in result.notes)


def test_score_rejects_one_unit_for_two_tests(two_test_table):
    with pytest.raises(InputError, match="cfmt=percent"):
        score(two_test_table, unit="percent")


@pytest.mark.parametrize(
    ("test", "cutoffs"), [("cfmt", [">70", ">71", 42, "+2sd"]), ("bfrt", [35, ">50", "+2sd"])]
)
def test_score_expected_percent_matches_simulated_population(test, cutoffs):
    generator = np.random.default_rng(0)
    if test == "cfmt":
        responses = CFMT.model.parameters.simulate_responses(
            generator.standard_normal(30_000), generator
        )
        table = pd.DataFrame({"CFMT": responses.sum(axis=1)})
    else:
        table = simulate("bfrt", 30_000)
    result = score(table, test, cutoff=cutoffs, controls="all")
    cutoff_table = result.tables["cutoffs"]
    assert np.allclose(cutoff_table["percent"], cutoff_table["expected_percent"], atol=0.5)
    assert result.tables["lab_check"]["fits"].all()
