"""Scoring on norms that a user fitted, saved and loaded."""

import re

import numpy as np
import pandas as pd
import pytest

from faceperc import InputError, fit_norms, load_model, save_model, score, simulate
from faceperc.base.message import Option
from faceperc.reports.files import render_result
from tests.data.reading import expect_error

PUBLISHED_MODEL_OPTIONS = {"curve": "inverse", "family": "normal"}


@pytest.fixture(scope="module")
def time_norms(tmp_path_factory):
    """Fit norms of times, with age in months and sex coded 1 and 2."""
    people = simulate("bfrt", 600)
    table = pd.DataFrame(
        {
            "age_months": 12 * people["age"],
            "sex": people["sex"].map({"male": 1, "female": 2}),
            "rt": 33.3 * (60 - people["raw"]),
        }
    )
    result = fit_norms(table, score="rt", lower_is_better=True, **PUBLISHED_MODEL_OPTIONS)
    return load_model(save_model(result, tmp_path_factory.mktemp("model") / "times.json"))


def test_score_reads_ages_in_model_unit_unless_stated(time_norms):
    ages = [{"age": [120]}, {"age": ["10;0"]}, {"age_years": [10]}]
    results = [score(pd.DataFrame({"sex": 2, "rt": 1000} | age), time_norms) for age in ages]
    assert len({result.table["percentile"][0] for result in results}) == 1
    # 1,000 ms is 30 points, which the published norms put at the 0.5th percentile.
    assert results[0].table["percentile"][0] == pytest.approx(0.5, abs=0.5)
    assert "worse than" in results[0].verdict


def test_score_requires_sex_codes_of_model(time_norms):
    with pytest.raises(InputError, match="codes"):
        score(pd.DataFrame({"age": [120], "sex": ["F"], "rt": [900]}), time_norms)


def test_score_cutoff_selects_high_raw_scores_when_lower_is_better(time_norms):
    people = pd.DataFrame({"age": 120, "sex": 2, "rt": [400, 1000]})
    result = score(people, time_norms, cutoff=["-2sd", 900])
    assert result.tables["beyond"][["score_used", "beyond"]].to_numpy().tolist() == [
        [1000, "−2 SD, raw 900"]
    ]


@pytest.mark.parametrize(("sex", "reference_group"), [("female", "girls"), ("male", "boys")])
def test_score_skips_other_sex_with_single_sex_norms(sex, reference_group):
    norms = fit_norms(simulate("bfrt", 600), where=f"sex={sex}", **PUBLISHED_MODEL_OPTIONS)
    other_sex = {"female": "male", "male": "female"}[sex]
    people = pd.DataFrame({"age": 10.5, "sex": [sex, None, other_sex], "raw": 40})
    table = score(people, norms).table
    assert table["compared_with"].tolist()[:2] == [f"{reference_group} this age"] * 2
    assert table["caution"][1] == "one sex's norms"
    assert table["reason"].fillna("").tolist() == [
        "",
        "",
        f"These norms are for {sex} people only.",
    ]
    assert table["percentile"].notna().tolist() == [True, True, False]
    assert render_result(score(people[:1], norms), ".pdf").startswith(b"%PDF")


@pytest.fixture(scope="module")
def pupils():
    generator = np.random.default_rng(0)
    grade = generator.integers(3, 9, 400)
    raw = np.minimum(generator.normal(8 + 1.8 * grade, 2).round(), 20)
    return pd.DataFrame({"grade": grade, "age": grade + 5, "raw": raw})


@pytest.fixture(scope="module")
def grade_norms(pupils):
    return fit_norms(pupils, age="grade")


def test_score_never_substitutes_age_for_grade(pupils, grade_norms, tmp_path):
    model_path = save_model(grade_norms, tmp_path / "grades.json")
    assert score(pupils, model_path).table["age_used"].tolist() == pupils["grade"].tolist()
    with expect_error("missing-column", "age", "'grade'"):
        score(pupils.drop(columns="grade"), model_path)


def test_score_verdict_reports_ties_when_score_is_common(grade_norms):
    verdict = score(pd.DataFrame({"grade": [8], "raw": [20]}), grade_norms).verdict
    # Scores of 19.5 and over, from a normal of mean 22.4 and SD 2, are 93% of all.
    tied_percent = int(re.search(r"shared by (\d+)%", verdict)[1])
    assert tied_percent == pytest.approx(93, abs=4)
    assert verdict.endswith(f"higher than that of {100 - tied_percent}%.")


def test_score_skips_missing_code_and_flags_score_above_ceiling(grade_norms):
    result = score(pd.DataFrame({"grade": 5, "raw": [99, 22, 17]}), grade_norms)
    table = result.table
    assert table["percentile"].isna().tolist() == [True, False, False]
    assert "a code for no score" in table["reason"][0]
    (note,) = (note for note in result.notes if note.code == "missing-code")
    assert note.advice.options == (Option("missing", ("99",)),)
    assert table["caution"].fillna("").str.contains("beyond").tolist() == [False, True, False]
