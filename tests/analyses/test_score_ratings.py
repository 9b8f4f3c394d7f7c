"""Scoring ratings. The truths are direct integration, R's mirt, and the scores of `calibrate`."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import faceperc
from faceperc.irt.rating_scale import ItemScale
from tests.data.reading import expect_error
from tests.data.test_ratings import AGREEMENT, NAMES, PI20_REVERSED, POINTS

REVERSED = ["q2", "q5", "q7"]
RATINGS = pd.DataFrame(np.where(np.isin(NAMES, REVERSED), 5 - POINTS, 1 + POINTS), columns=NAMES)
TOTALS = POINTS.sum(axis=1) + len(NAMES)


@pytest.fixture(scope="module")
def calibration():
    return faceperc.calibrate(RATINGS, ratings=True, reverse=REVERSED)


@pytest.fixture(scope="module")
def model(calibration, tmp_path_factory):
    return faceperc.save_model(calibration, tmp_path_factory.mktemp("model") / "ratings.json")


def assert_scores_equal(result, calibration):
    np.testing.assert_allclose(result.table["theta"], calibration.tables["scores"]["theta"])


@pytest.mark.parametrize("family", ["grm", "gpcm"])
def test_scores_equal_those_of_the_calibration(family, tmp_path):
    table = RATINGS.astype(float)
    table.loc[table["q1"] == 3, "q1"] = 2
    table["q2"] = table["q2"].clip(upper=3)
    table.iloc[::7, 3] = np.nan
    table.iloc[::11, 4] = 99
    calibration = faceperc.calibrate(table, model=family, reverse=REVERSED)
    result = faceperc.score(table, faceperc.save_model(calibration, tmp_path / "model.json"))
    assert_scores_equal(result, calibration)
    calibration.table.to_csv(tmp_path / "items.csv", index=False)
    assert_scores_equal(faceperc.score(table, tmp_path / "items.csv"), calibration)
    np.testing.assert_allclose(result.table["score_used"], calibration.tables["scores"]["total"])


@pytest.mark.parametrize("reverse", [None, REVERSED])
def test_saved_reversal_is_applied_once(calibration, model, reverse):
    result = faceperc.score(RATINGS, model, reverse=reverse)
    assert_scores_equal(result, calibration)
    assert result.table["score_used"].tolist() == TOTALS.tolist()


def test_ratings_that_are_already_reversed_raise_a_question(calibration, model):
    table = pd.DataFrame(1 + POINTS, columns=NAMES)
    with expect_error("reversed-items", "reverse"):
        faceperc.score(table, model)
    assert_scores_equal(faceperc.score(table, model, reverse="none"), calibration)
    with expect_error("conflicting-options", "reverse"):
        faceperc.score(table, model, reverse="q1")


@pytest.mark.parametrize("row_count", [8, len(RATINGS)])
def test_ratings_from_zero_raise_a_question(calibration, model, row_count):
    with expect_error("rating-scale", "rating_scale", match="0:4"):
        faceperc.score(RATINGS.head(row_count) - 1, model)
    result = faceperc.score(RATINGS - 1, model, rating_scale="0:4")
    assert_scores_equal(result, calibration)
    assert result.table["score_used"].tolist() == (TOTALS - len(NAMES)).tolist()


def test_scale_of_another_length_is_refused(model):
    with expect_error("rating-scale", match="7 ratings"):
        faceperc.score(RATINGS, model, rating_scale="1:7")


@pytest.mark.parametrize("value", [0, 6, 7, 2.5, "x"])
def test_rating_outside_the_scale_leaves_its_row_unscored(model, value):
    table = RATINGS.astype({"q3": object}).assign(total=TOTALS)
    table.loc[4, "q3"] = value
    scores = faceperc.score(table, model).table
    assert scores.index[scores["theta"].isna()].tolist() == [4]
    assert f"'{value}' to q3" in scores.loc[4, "reason"]


def test_labels_are_saved_and_matched_in_any_case(calibration, model):
    labelled = RATINGS.map(lambda rating: AGREEMENT[rating - 1])
    labelled_calibration = faceperc.calibrate(labelled, reverse=REVERSED)
    scale = labelled_calibration.model.parameters.rating_scale
    assert scale.get_item("q2") == ItemScale("q2", 1, 5, tuple(AGREEMENT), is_reversed=True)
    assert_scores_equal(faceperc.score(labelled.map(str.upper), labelled_calibration), calibration)
    assert_scores_equal(faceperc.score(labelled, labelled_calibration.table), calibration)
    with expect_error("rating-order", "rating_scale"):
        faceperc.score(labelled, model)
    assert_scores_equal(faceperc.score(labelled, model, rating_scale=AGREEMENT), calibration)


def test_totals_and_cutoffs_are_in_the_scales_own_units(model):
    table = pd.DataFrame({"total": [7, 41, *range(8, 41)]})
    result = faceperc.score(table, model, cutoff=[">35", "+2sd"])
    scores = result.table
    assert scores["reason"][:2].str.contains("outside 8 to 40").all()
    assert (np.diff(scores["theta"][2:]) > 0).all()
    raw_cutoff, sd_cutoff = result.battery[0].cutoffs
    assert raw_cutoff.is_beyond.sum() == 6
    assert sd_cutoff.raw == scores["total"][scores["theta"] >= 2].min()


def test_theta_of_the_lowest_total_is_that_of_its_only_pattern(model):
    pattern = pd.DataFrame([np.where(np.isin(NAMES, REVERSED), 5, 1)], columns=NAMES)
    by_total = faceperc.score(pd.DataFrame({"total": [8]}), model).table["theta"]
    np.testing.assert_allclose(by_total, faceperc.score(pattern, model).table["theta"])


def test_totals_in_other_units_are_not_scored(model):
    with expect_error("rating-scale", "rating_scale"):
        faceperc.score(pd.DataFrame({"total": TOTALS - len(NAMES)}), model)
    with expect_error("score-unit"):
        faceperc.score(pd.DataFrame({"total": TOTALS / len(NAMES)}), model)
    with expect_error("conflicting-options"):
        faceperc.score(RATINGS, model, score="+".join(NAMES))


def test_parameter_table_matches_direct_integration():
    items = pd.DataFrame(
        {
            "item": ["q1", "q2"],
            "a": [1.5, 0.8],
            "b1": [-1, 0.2],
            "b2": [0.5, np.nan],
            "model": "grm",
        }
    )
    theta = np.linspace(-8, 8, 4001)
    likelihood = (expit(1.5 * (theta + 1)) - expit(1.5 * (theta - 0.5))) * expit(
        0.8 * (theta - 0.2)
    )
    expected = np.average(theta, weights=likelihood * np.exp(-(theta**2) / 2))
    for table in ({"q1": [2, 3], "q2": [2, 1]}, {"q1": [1, 0], "q2": [1, 0]}):
        scores = faceperc.score(pd.DataFrame(table), items).table
        assert scores["theta"][0] == pytest.approx(expected, abs=1e-6)
    with expect_error("rating-scale", "rating_scale"):
        faceperc.score(pd.DataFrame({"q1": [2], "q2": [1]}), items)


@pytest.mark.parametrize("family", ["grm", "gpcm"])
def test_rs_parameters_give_rs_scores(shared, reference, family):
    expected = reference("pi20")
    fit = expected[family]
    items = pd.DataFrame(fit["b"], columns=["b1", "b2", "b3", "b4"])
    items = items.assign(item=expected["items"], a=fit["a"])
    table = faceperc.read_table(shared / "data" / "pi20.csv")
    scores = faceperc.score(table, items, reverse=PI20_REVERSED).table
    np.testing.assert_allclose(scores["theta"][:20], fit["theta_first_20"], atol=0.005)


def test_item_with_the_tests_name_is_not_its_total(calibration):
    named = calibration.rename_model("q8", "")
    assert faceperc.score(RATINGS, named).table["caution"].eq("total differs").sum() == 0
    by_total = faceperc.score(pd.DataFrame({"q8": TOTALS}), named, score="q8")
    assert by_total.table["score_used"].tolist() == TOTALS.tolist()


def test_norms_of_a_sum_need_its_reversed_items():
    norms = pd.DataFrame({"age_from": [18], "age_to": [60], "mean": [24], "sd": [6]})
    table = RATINGS.assign(age=30)
    with expect_error("reversed-items", "reverse"):
        faceperc.score(table, norms, ratings=True)
    scores = faceperc.score(table, norms, ratings=True, reverse=REVERSED).table
    assert scores["score_used"].tolist() == TOTALS.tolist()


def test_notes_name_no_right_answer_and_no_age_norms(model):
    table = RATINGS.astype(float).assign(total=TOTALS + 1)
    table.loc[0, NAMES] = [1, 1, 5, 1, 1, 5, 5, 5]
    table.loc[1, NAMES[:3]] = np.nan
    notes = faceperc.score(table, model).notes
    text = " ".join(note.text for note in notes)
    assert all(label in text for label in ("poor person fit", "many blanks", "total differs"))
    assert not re.search("right|wrong|correct|better|easy", text)
    assert "no-age-norms" in [note.code for note in notes]
