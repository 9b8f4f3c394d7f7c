"""Scores outside a model's limits or far outside its norms, and scores beyond the printed scale."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from faceperc import InputError, fit_norms, score
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.single_person import score_person
from faceperc.reports.files import render_result


@pytest.fixture(scope="module")
def norms():
    """Fit scores of 120 + 5 × age + N(0, 5²) at ages 6 to 14, with no declared limit."""
    generator = np.random.default_rng(0)
    age = generator.uniform(6, 14, 500)
    table = pd.DataFrame({"age": age, "raw": generator.normal(120 + 5 * age, 5).round()})
    return fit_norms(table, curve="linear", family="normal").model


def replace_scale(model, **changes):
    scale = replace(model.parameters.scale, **changes)
    return replace(model, parameters=replace(model.parameters, scale=scale))


def score_at_age(model, raw_scores, age=10.5, **options):
    return score(pd.DataFrame({"age": age, "raw": raw_scores}), model, **options)


def test_score_withholds_added_and_lost_digits(norms):
    result = score_at_age(norms, [1700, 17, 170, 171, 172], reliability=0.9)
    table = result.table[:2]
    columns = table.filter(regex="percentile|standard_score|true_score|prob_beyond|raw_at")
    assert columns.shape[1] == 13
    assert columns.isna().all(axis=None)
    assert table["reason"][0].startswith("The score 1700 is far outside the norms")
    assert table["reason"][1].startswith("The score 17 is far outside the norms")
    assert result.tables["beyond"].empty
    assert result.tables["cohort"]["scored"].tolist() == [3]


@pytest.mark.parametrize(("age", "raw"), [(6.1, 120), (6.1, 110), (13.9, 125), (6.1, 205)])
def test_score_keeps_patient_scores_and_scores_of_other_ages(norms, age, raw):
    table = score_at_age(norms, [raw], age).table
    assert table["reason"].isna().all()
    assert abs(table["standard_score"][0] - 100) > 75


def test_score_keeps_declared_range_and_names_its_limits(norms):
    model = replace_scale(norms, minimum=10.0, maximum=400.0)
    table = score_at_age(model, [10, 400, 9, *[170] * 100]).table
    assert table["percentile"].notna().tolist()[:3] == [True, True, False]
    assert table["reason"][2] == "The score 9 is under the minimum of 10."


def test_score_keeps_code_that_is_ordinary_at_another_age():
    generator = np.random.default_rng(0)
    age = generator.uniform(6, 14, 300)
    table = pd.DataFrame({"age": age, "raw": generator.normal(40 + 8 * age, 6).round()})
    model = fit_norms(table, curve="linear", family="normal").model
    assert score_at_age(model, [99], 13.5).table["standard_score"][0] < 40


def test_score_withholds_better_score_beyond_inferred_floor_and_printed_scale(norms):
    # At 6.1 years the mean is 150.5, so 127 is 4.7 SD better, and 140 is 2.1.
    model = replace_scale(norms, floor=145.0, lower_is_better=True)
    table = score_at_age(model, [127, 140], 6.1).table
    assert table["percentile"].notna().tolist() == [False, True]


def test_score_names_negative_minimum(norms):
    table = score_at_age(replace_scale(norms, minimum=-20.0), [-20, -21, 1700]).table
    assert table["percentile"].notna().tolist() == [True, False, False]
    assert table["reason"][1] == "The score −21 is under the minimum of −20."


def test_score_withholds_implausible_retest(norms):
    people = pd.DataFrame({"age": 10.5, "raw": [170, 170], "later": [1700, 175]})
    table = score(people, norms, score="raw", retest="later", reliability=0.9).table
    assert table["change"].isna().tolist() == [True, False]
    assert "1700 is far outside" in table["retest_reason"][0]


def test_score_person_raises_for_implausible_score(norms):
    with pytest.raises(InputError, match="1700 is far outside") as raised:
        score_person({"age": 10.5, "raw": 1700}, ScoreOptions(model=norms))
    assert raised.value.code == "unscorable"


@pytest.mark.parametrize(("raw", "bound"), [(145, "&lt; 40"), (198, "&gt; 160")])
@pytest.mark.parametrize("row_count", [1, 2])
def test_report_prints_bound_and_table_keeps_number(norms, raw, bound, row_count):
    result = score_at_age(norms, [raw, 170][:row_count], reliability=0.95)
    html, standard_score = (
        render_result(result, ".html").decode(),
        result.table["standard_score"][0],
    )
    assert abs(standard_score - 100) > 60
    assert f">{bound}<" in html
    assert f">{standard_score:.1f}<" not in html
