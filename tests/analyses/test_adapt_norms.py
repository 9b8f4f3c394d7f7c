"""`adapt_norms`, and the agreement of everything that reads an adapted model."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from faceperc import (
    InputError,
    adapt_norms,
    fit_norms,
    lookup_tables,
    read_table,
    save_model,
    score,
    simulate,
)
from faceperc.analyses.centile_table import build_centile_table
from faceperc.norms.prediction import compute_centiles, predict_scores
from faceperc.norms.retest import RetestCorrelation
from faceperc.reports.document import build_document

# These norms are made up.
ERROR_NORMS = pd.DataFrame(
    {"age": ["6-17", "18-60"], "mean": [45, 35], "sd": [10, 9], "n": 40, "direction": "lower"}
)
CFMT_CONTROLS = pd.DataFrame({"cfmt": [55, 61, 66, 58, 63, 52, 69, 60, 57, 64, 62, 59]})


def build_controls(model, count=40, shift=0.6, scale=0.8):
    """Build controls whose deviates on `model` are evenly spaced quantiles of N(shift, scale²)."""
    people = pd.DataFrame({"age": np.resize([8.0, 12.0, 25.0], count), "sex": "F", "raw": 35})
    norms = score(people, model).battery[0].norm_model
    percentiles = 100 * stats.norm.cdf(
        shift + scale * stats.norm.ppf((np.arange(count) + 0.5) / count)
    )
    group_index = len(norms.groups) - 1
    raw = compute_centiles(norms, people["age"].to_numpy(), group_index, percentiles).diagonal()
    return people.assign(raw=raw.round())


@pytest.fixture(
    scope="module", params=["bfrt", "table", pytest.param("fitted", marks=pytest.mark.slow)]
)
def adapted(request):
    model = {"bfrt": "bfrt", "table": ERROR_NORMS}.get(request.param)
    if model is None:
        model = fit_norms(
            simulate("bfrt", 200), max_score=54, curve="inverse", family="beta-binomial"
        )
    return adapt_norms(build_controls(model), model)


def test_estimates_lie_between_the_simulated_lab_and_the_norms(adapted):
    shift, scale = adapted.table["estimate"]
    assert 0.52 < shift < 0.62
    assert 0.78 < scale < 0.9
    assert adapted.tables["scores"]["standard_score"].mean() == pytest.approx(100, abs=1)


def test_centiles_cutoffs_and_expected_score_agree_with_the_headline(adapted):
    person = pd.DataFrame({"age": [12.0], "sex": ["F"], "raw": [30]})
    scores = score(person, adapted, cutoff="-2sd").battery[0]
    norms, age, female = scores.norm_model, scores.age, scores.female
    norms = replace(norms, scale=replace(norms.scale, step=0))
    assert predict_scores(norms, age, female, scores.cutoffs[0].raw).z == pytest.approx(
        -2, abs=0.01
    )
    centiles = build_centile_table(norms, [16, 50], age).iloc[-1]
    z = predict_scores(norms, age, female, np.array([centiles["p16"]])).z
    assert z == pytest.approx(stats.norm.ppf(0.16), abs=0.01)
    assert scores.model_columns["expected"] == pytest.approx(centiles["p50"], abs=0.2)
    lower, upper = (scores.model_columns[f"percentile_{end}"] for end in ("lower", "upper"))
    assert lower < 100 * stats.norm.cdf(scores.z) < upper


def test_lookup_and_the_saved_model_agree_with_the_headline(adapted, tmp_path):
    path = save_model(adapted, tmp_path / "adapted.json")
    lookup = lookup_tables(path).table.query("raw >= 30 and raw % 1 == 0")[::50]
    people = lookup[["age", "raw"]].assign(sex=lookup["sex"].replace("all", "F"))
    np.testing.assert_allclose(score(people, adapted).table["percentile"], lookup["percentile"])
    assert set(json.loads(path.read_text())["adaptation"]) == {
        "controls",
        "mean",
        "sd",
        "reference_sd",
    }
    with pytest.raises(InputError, match="already adapted"):
        adapt_norms(people, path)


def test_report_builds_every_section(adapted):
    sections = build_document(adapted).sections
    assert "Adapted to 40 controls" in dict(sections[1].build()[0].facts)["Sample"]
    assert all(section.build() for section in sections)


def test_item_model_has_one_scale_in_every_column(tmp_path):
    path = save_model(adapt_norms(CFMT_CONTROLS, "cfmt"), tmp_path / "cfmt.json")
    result = score(pd.DataFrame({"CFMT": np.arange(30, 73)}), path, cutoff="-2sd")
    table, cutoff = result.table, result.battery[0].cutoffs[0]
    np.testing.assert_allclose(table["standard_score"], 100 + 15 * table["theta"])
    np.testing.assert_allclose(table["total_percentile"], table["percentile"])
    assert ((table["theta_lower"] < table["theta"]) & (table["theta"] < table["theta_upper"])).all()
    assert cutoff.raw == table["CFMT"][table["standard_score"] <= 70].max()
    assert cutoff.raw > score(table[["CFMT"]], "cfmt", cutoff="-2sd").battery[0].cutoffs[0].raw
    assert cutoff.expected_proportion == pytest.approx(0.023, abs=0.005)
    assert np.interp(-2, table["theta"], cutoff.probability) == pytest.approx(0.5, abs=0.05)
    assert "adapted-model" in {note.code for note in result.notes}


def test_block_thetas_are_on_the_adapted_scale():
    people = simulate("cfmt", 20)
    adapted = adapt_norms(CFMT_CONTROLS, "cfmt")
    before, after = (score(people, model).tables["blocks"] for model in ("cfmt", adapted))
    expected = adapted.model.adaptation.to_local(before["block_2_theta"].to_numpy())
    np.testing.assert_allclose(after["block_2_theta"], expected)


def test_outlying_control_is_named_and_excluded_unless_kept():
    table = pd.concat([CFMT_CONTROLS, pd.DataFrame({"cfmt": [27]})]).assign(
        id=list("abcdefghijklm")
    )
    result = adapt_norms(table, "cfmt")
    assert result.model.adaptation == adapt_norms(CFMT_CONTROLS, "cfmt").model.adaptation
    assert "excluded 1 outlying control: m (standard score" in result.notes[0].text
    assert adapt_norms(table, "cfmt", keep_outliers=True).model.adaptation.control_count == 13


def test_column_of_groups_raises_a_question_about_the_controls():
    table = CFMT_CONTROLS.assign(cohort=["Control"] * 9 + ["DP"] * 3)
    with pytest.raises(InputError) as error:
        adapt_norms(table, "cfmt")
    assert (error.value.parameter, next(iter(error.value.choices))) == (
        "controls",
        "cohort=Control",
    )
    assert adapt_norms(table, "cfmt", controls="cohort=Control").table["n"].tolist() == [9, 9]


def test_repeated_control_counts_once_and_retest_correlations_are_dropped():
    model = score(build_controls(ERROR_NORMS), ERROR_NORMS).battery[0].instrument.model
    model = replace(model, retest=(RetestCorrelation(1.0, 0.8, 100),))
    controls = build_controls(model).assign(id=lambda table: table.index.astype(str))
    result = adapt_norms(pd.concat([controls, controls.assign(age=controls["age"] + 1)]), model)
    assert result.model.adaptation == adapt_norms(controls, model).model.adaptation
    assert not result.model.retest


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ([30, 35, 40, 33], "requires 5 or more scored controls, got 4"),
        ([30] * 6, "the same score"),
        ([70, 72, 75, 77, 80, 71], "too far for a difference between labs"),
    ],
)
def test_unusable_controls_are_refused(raw, message):
    with pytest.raises(InputError, match=message):
        adapt_norms(pd.DataFrame({"age": 30, "raw": raw}), ERROR_NORMS)


def test_one_band_scores_a_file_without_ages_and_still_rejects_an_age_outside_it():
    norms = ERROR_NORMS[1:]
    table = score(pd.DataFrame({"age": [None, 30, 70, "?!"], "raw": 44}), norms).table
    assert table["percentile"].notna().tolist() == [True, True, False, False]
    assert table["caution"][0] == "age not checked"
    no_ages = pd.DataFrame({"raw": [44, 30, 33, 25, 38, 29]})
    assert score(no_ages, norms).table["percentile"][0] == table["percentile"][1]
    assert score(no_ages, adapt_norms(no_ages, norms)).table["expected"].between(33, 35).all()


def test_real_controls_at_the_published_level_leave_the_cfmt_cutoff_unchanged(shared):
    table = read_table(shared / "data" / "cfmt_percent.tsv")
    result = adapt_norms(table, "cfmt", controls="Group=Control")
    theta = score(table[table["Group"] == "Control"], "cfmt").table["theta"]
    assert result.table["observed"][0] == pytest.approx(theta.mean())
    assert result.tables["cutoffs"].iloc[-1].tolist() == ["others", "−2 SD", 28, 7, 7]


def test_cutoff_table_counts_each_other_person_once():
    table = CFMT_CONTROLS.assign(id=[*range(10), 10, 10], age=range(20, 32))
    cutoffs = adapt_norms(table, "cfmt", controls="id!=10").tables["cutoffs"]
    assert cutoffs.query("group == 'others'")["n"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("control_ages", "expected"),
    [
        ({}, ["under 16", "", "over 40"]),
        ({"age": 22}, ["under 16", "", "over 40"]),
        ({"age": range(60, 72)}, ["under 60", "under 60", ""]),
    ],
)
def test_adapted_item_model_is_not_combined_outside_its_ages(control_ages, expected, tmp_path):
    path = save_model(
        adapt_norms(CFMT_CONTROLS.assign(**control_ages), "cfmt"), tmp_path / "a.json"
    )
    people = pd.DataFrame({"age": [8, 30, 60], "cfmt": 45, "errors": 40})
    scores = score(people, {"cfmt": path, "errors": ERROR_NORMS}).table
    assert scores["cfmt_caution"].fillna("").tolist() == expected
    assert scores["test_count"].tolist() == [1 if caution else 2 for caution in expected]
