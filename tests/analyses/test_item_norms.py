"""Norms from item responses, through the public functions. The truth is the simulated test."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pypdf import PdfReader
from scipy.optimize import brentq
from scipy.special import expit

import faceperc
from faceperc.analyses.simulate.developmental_test import ITEMS, compute_mean_ability

LIMITS = ["standard_score_lower", "standard_score", "standard_score_upper"]


@pytest.fixture(scope="module")
def children():
    return faceperc.simulate("development", 1500, seed=1)


@pytest.fixture(scope="module")
def norms(children):
    return faceperc.fit_norms(children, model="2pl")


@pytest.fixture(scope="module")
def clinic():
    return faceperc.simulate("development", 3000, seed=2)


def test_fit_norms_recovers_difficulties_and_half_pass_ages(norms):
    items = norms.tables["items"].set_index("item")
    difficulties = pd.Series(ITEMS.difficulty, ITEMS.names)[items.index]
    is_inside = difficulties.between(*compute_mean_ability(np.array([3.5, 11.0])))
    # A logistic item is passed by half at the age whose mean θ is its difficulty.
    errors = compute_mean_ability(items["age_50"]) - difficulties
    assert np.corrcoef(items["b"], difficulties)[0, 1] > 0.995
    assert np.mean(np.square(errors / items["b_se"])[is_inside]) < 2
    assert np.isnan(items["age_50"].iloc[0])


def test_fit_norms_gives_age_at_which_nine_in_ten_pass(norms):
    deviates, weights = np.polynomial.hermite_e.hermegauss(21)

    def compute_gap(age):
        logits = ITEMS.discrimination[17] * (
            compute_mean_ability(age) + deviates - ITEMS.difficulty[17]
        )
        return weights @ expit(logits) / weights.sum() - 0.9

    assert norms.table["age_90"][17] == pytest.approx(brentq(compute_gap, 3, 12), rel=0.07)


def test_score_gives_calibrated_percentiles_to_new_children(norms, clinic):
    table = faceperc.score(clinic, norms).table.dropna(subset="standard_score")
    assert len(table) > 0.99 * len(clinic)
    assert 0.014 < np.mean(table["standard_score"] < 70) < 0.033
    assert table.groupby(pd.qcut(table["age"], 3))["standard_score"].mean().between(98, 102).all()
    assert (np.diff(table[LIMITS]) >= 0).all()


def test_score_equals_scores_of_fit(norms, children):
    assert_allclose(faceperc.score(children, norms).table[LIMITS], norms.tables["scores"][LIMITS])


def test_saved_model_scores_child_with_only_given_columns(norms, clinic, tmp_path):
    path = faceperc.save_model(norms, tmp_path / "norms.json")
    child = clinic.iloc[[7]].dropna(axis="columns").assign(premature=1)
    expected = faceperc.score(clinic, norms).table[LIMITS].iloc[[7]]
    assert_allclose(faceperc.score(child, path).table[LIMITS], expected, atol=1e-4)


def test_saved_model_keeps_correction(tmp_path):
    generator = np.random.default_rng(3)
    age = generator.uniform(3, 12, 1000)
    theta = compute_mean_ability(age) + 1 - generator.exponential(size=1000)
    table = pd.DataFrame(ITEMS.simulate_responses(theta, generator), columns=ITEMS.names)
    result = faceperc.fit_norms(table.assign(age=age), model="2pl")
    path = faceperc.save_model(result, tmp_path / "norms.json")
    assert "corrected" in result.verdict
    scores = faceperc.score(table.assign(age=age), path).table
    assert_allclose(scores[LIMITS], result.tables["scores"][LIMITS])


def test_load_model_rejects_normed_items_on_reversed_norms(norms, tmp_path):
    content = json.loads(faceperc.save_model(norms, tmp_path / "norms.json").read_text())
    content["norms"]["components"][0]["scale"]["lower_is_better"] = True
    with pytest.raises(faceperc.InputError, match="normed_items needs"):
        faceperc.load_model(json.dumps(content).encode())


def test_score_gives_reason_for_blank_row_and_age_outside_norms(norms, clinic):
    table = clinic.iloc[:3].copy()
    table.loc[0, "age"] = 30
    table.loc[1, list(ITEMS.names)] = pd.NA
    scores = faceperc.score(table, norms).table
    assert scores["standard_score"].isna().tolist() == [True, True, False]
    assert scores["reason"].notna().tolist() == [True, True, False]


def test_score_cautions_on_reversed_pattern_and_on_few_items(norms):
    table = pd.DataFrame([[0] * 20 + [1] * 20, [1, 1] + [None] * 38], columns=ITEMS.names)
    scores = faceperc.score(table.assign(age=[7.5, 3.5], sex="F"), norms).table
    assert "poor person fit" in scores["caution"][0]
    assert "few items" in scores["caution"][1]


def test_fit_norms_takes_ratings(tmp_path):
    table = faceperc.simulate("questionnaire", 300)
    result = faceperc.fit_norms(table, model="grm")
    scores = faceperc.score(table, faceperc.save_model(result, tmp_path / "norms.json")).table
    assert {"b1", "b4_se"} <= set(result.table)
    assert_allclose(scores[LIMITS], result.tables["scores"][LIMITS])
    assert scores["standard_score"].std() == pytest.approx(15, abs=1)


def test_fit_norms_reads_age_in_days_as_months(children):
    table = children.iloc[:300].assign(age=lambda rows: (rows["age"] * 30.4375).round())
    result = faceperc.fit_norms(table.rename(columns={"age": "age_days"}), model="1pl")
    assert result.model.parameters.age_unit == "months"
    assert result.model.parameters.age_range == pytest.approx((3, 12), abs=0.6)


def test_fit_norms_refuses_ages_that_share_no_item(children):
    table, is_older = children.copy(), children["age"] >= 7
    table.loc[is_older, list(ITEMS.names[:20])] = pd.NA
    table.loc[~is_older, list(ITEMS.names[20:])] = pd.NA
    with pytest.raises(faceperc.InputError) as caught:
        faceperc.fit_norms(table, model="2pl")
    assert caught.value.code == "unlinked-forms"


def test_fit_norms_asks_for_model_without_total(children):
    with pytest.raises(faceperc.Question) as caught:
        faceperc.fit_norms(children)
    assert caught.value.parameter == "model"


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (
            lambda table, _: faceperc.fit_norms(table, model="2pl", max_score=40),
            "conflicting-options",
        ),
        (lambda table, norms: faceperc.score(table, norms, cutoff=5), "conflicting-options"),
        (lambda table, norms: faceperc.score(table, norms, reliability=0.9), "conflicting-options"),
        (lambda table, norms: faceperc.adapt_norms(table, norms, controls="all"), "model-type"),
        (lambda _, norms: faceperc.lookup_tables(norms), "model-type"),
        (lambda table, _: faceperc.calibrate(table), "age-routing"),
        (lambda table, _: faceperc.detect_dif(table, group="sex"), "age-routing"),
        (lambda table, _: faceperc.assess_dimensions(table), "age-routing"),
        (lambda table, _: faceperc.run_study(table), "age-routing"),
        (lambda table, _: faceperc.explain(table, formula="sex"), "age-routing"),
    ],
)
def test_analysis_refuses_what_needs_total_or_one_population(call, code, children, norms):
    with pytest.raises(faceperc.InputError) as caught:
        call(children.iloc[:300], norms)
    assert caught.value.code == code


@pytest.mark.parametrize("seed", range(2))
def test_calibrate_accepts_blanks_that_do_not_depend_on_age(seed):
    generator = np.random.default_rng(seed)
    age, items = generator.uniform(3, 12, 150), ITEMS.select_items(ITEMS.names[16:28])
    responses = items.simulate_responses(generator.normal(compute_mean_ability(age)), generator)
    table = pd.DataFrame(responses, columns=items.names).mask(generator.random((150, 12)) < 0.3)
    assert len(faceperc.calibrate(table.assign(age=age), model="1pl").table) == 12


def test_fit_norms_accepts_milestones_that_few_visits_link(shared):
    table = pd.read_csv(shared / "data/milestones.csv", nrows=900).drop(columns="id")
    items = faceperc.fit_norms(table, model="1pl").table.set_index("item")
    # Smiling precedes eating with a spoon.
    assert items["b"]["ddicmm030"] < items["b"]["ddifmm019"]


def test_calibrate_refuses_milestones(shared):
    with pytest.raises(faceperc.InputError, match="chosen by age"):
        faceperc.calibrate(faceperc.read_table(shared / "data/milestones.csv"))


@pytest.mark.slow
def test_reports_show_item_map_and_visits(norms, clinic, tmp_path):
    visits = clinic.iloc[:3].assign(id="simulated-1", sex="female")
    faceperc.write_report(norms, tmp_path / "norms.pdf")
    faceperc.write_person_reports(
        faceperc.score(visits, norms, retest_correlation=0.7), tmp_path / "people"
    )
    (person_path,) = (tmp_path / "people").glob("*.pdf")
    norm_text, person_text = (
        " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())
        for path in (tmp_path / "norms.pdf", person_path)
    )
    assert "half and 90% of people pass" in norm_text
    assert "3 visits" in person_text
    assert "95% interval" in person_text
    assert "raw score" not in person_text.lower()
