"""Local dependence and testlets in `calibrate`, against R's mirt and simulated parameters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import faceperc
from faceperc.analyses.calibrate import dependence
from faceperc.instruments.definitions.cfmt import ITEM_NAMES, ITEM_TABLE
from faceperc.reports.builders.dependence import build_dependence_blocks

pytestmark = pytest.mark.usefixtures("short_checks")

SCORE_COLUMNS = ["theta", "theta_se", "theta_lower", "theta_upper"]
TESTLETS = ["q1:q4", "q5:q8", "q9:q12", "q13:q16"]


def simulate_testlets(variance, person_count=600, seed=0):
    """Return 2PL responses to four testlets of four items, and θ."""
    generator = np.random.default_rng(seed)
    theta = generator.normal(size=(person_count, 1))
    eta = theta + generator.normal(0, variance**0.5, (person_count, 4)).repeat(4, axis=1)
    logits = 1.6 * (eta - np.tile([-1, -0.3, 0.3, 1], 4))
    responses = (generator.logistic(size=logits.shape) < logits).astype(int)
    return pd.DataFrame(responses, columns=[f"q{n}" for n in range(1, 17)]), pd.Series(theta[:, 0])


def get_note(result, code):
    (note,) = (note for note in result.notes if note.code == code)
    return note


@pytest.mark.slow
def test_q3_and_testlet_likelihood_match_mirt(shared, reference):
    table = faceperc.read_table(shared / "data/reading_testlets.csv")
    expected = reference("reading_testlets")
    testlets = ["A*", "B1:B4", ["C1", "C2", "C3", "C4"]]
    result = faceperc.calibrate(table, "2pl", priors=False, testlets=testlets, checks=True)
    q3 = np.array(expected["q3"])[np.triu_indices(12, 1)]
    assert_allclose(result.tables["local_dependence"]["q3"], q3, atol=0.005)
    plain, with_testlets = result.tables["testlet_comparison"]["log_likelihood"]
    assert plain == pytest.approx(expected["two_pl_log_likelihood"], abs=0.01)
    assert with_testlets == result.tables["fit"]["log_likelihood"].item()
    assert 0 < with_testlets - expected["testlet_2pl"]["log_likelihood"] < 0.2
    assert result.tables["testlets"]["testlet"].tolist() == ["A1:A4", "B1:B4", "C1:C4"]
    assert "These items are dependent" in build_dependence_blocks(result)[0].text


@pytest.mark.slow
def test_default_reliability_of_items_in_five_sets_is_the_true_one(shared):
    table = faceperc.read_table(shared / "cases/samples/items_in_five_sets.csv")
    result = faceperc.calibrate(table, "2pl")
    assert result.tables["summary"]["reliability"].item() == pytest.approx(0.72, abs=0.02)
    assert result.tables["testlets"]["items"].tolist() == [6] * 5


@pytest.mark.slow
def test_without_priors_scores_match_mirt_and_intervals_widen(shared, reference):
    table = faceperc.read_table(shared / "data/ability.csv")
    result = faceperc.calibrate(table, "2pl", priors=False)
    scores, expected = result.tables["scores"].dropna().head(20), reference("ability")["two_pl"]
    assert_allclose(scores["theta"], expected["theta_first_20"], atol=0.01)
    assert_allclose(scores["theta_se"], expected["theta_se_first_20"], atol=0.01)
    assert (scores["theta_upper"] - scores["theta_lower"]).mean() > 4.4 * scores["theta_se"].mean()
    assert "forms" not in result.tables


@pytest.mark.parametrize("testlets", [None, TESTLETS])
def test_intervals_cover_theta_and_saved_model_repeats_scores(testlets, tmp_path):
    table, theta = simulate_testlets(1.0)
    result = faceperc.calibrate(table, "2pl", testlets=testlets)
    scores, summary = result.tables["scores"], result.tables["summary"].iloc[0]
    assert 0.93 < theta.between(scores["theta_lower"], scores["theta_upper"]).mean() < 0.97
    assert summary["reliability"] == pytest.approx(theta.corr(scores["theta"]) ** 2, abs=0.05)
    assert summary["reliability_if_independent"] > summary["reliability"] + 0.1
    assert result.tables["testlets"]["testlet"].tolist() == TESTLETS
    assert result.tables["testlets"]["variance"].mean() == pytest.approx(1, abs=0.25)
    rescored = faceperc.score(table, faceperc.save_model(result, tmp_path / "model.json")).table
    assert_allclose(rescored[SCORE_COLUMNS], scores[SCORE_COLUMNS], atol=1e-9)


def test_independent_items_get_no_testlet_model():
    result = faceperc.calibrate(simulate_testlets(0)[0], "2pl")
    assert not result.tables["summary"]["locally_dependent"].item()
    assert "testlets" not in result.tables
    assert result.model.parameters.error_model is None


def test_unequal_slopes_under_1pl_are_not_taken_for_dependence():
    generator = np.random.default_rng(0)
    logits = np.repeat([0.6, 2.5], 6) * generator.normal(size=(1500, 1))
    table = pd.DataFrame((generator.logistic(size=logits.shape) < logits).astype(int))
    result = faceperc.calibrate(table.add_prefix("q"), "1pl")
    assert not result.tables["summary"]["locally_dependent"].item()


@pytest.mark.slow
def test_incomplete_stated_testlets_name_remaining_dependence():
    result = faceperc.calibrate(simulate_testlets(1.5, 1500)[0], "2pl", testlets=TESTLETS[:2])
    text = get_note(result, "unmodelled-dependence").text
    assert "q9:q12" in text or "q13:q16" in text
    assert result.verdict.endswith("so the reliability may be too high.")


def test_subsample_of_large_table_gives_error_model(monkeypatch):
    monkeypatch.setattr(dependence, "MAX_CHECKED_PEOPLE", 400)
    table, _ = simulate_testlets(1.0, 1200)
    # The subsample of every third row would lack this item's only correct response.
    table["q17"] = (table.index == 1).astype(int)
    result = faceperc.calibrate(table, "2pl")
    assert result.model.parameters.error_model.names == tuple(table)


@pytest.mark.slow
def test_targets_are_the_testlets_of_the_cfmt():
    table = faceperc.simulate("cfmt", 300)[list(ITEM_NAMES[18:48])]
    result = faceperc.calibrate(table, "2pl", testlets="targets")
    expected = [f"target_{target}" for target in ITEM_TABLE["target"][18:48]]
    assert result.table["testlet"].tolist() == expected
    assert "no better" in result.verdict


@pytest.mark.parametrize(
    ("testlets", "message"),
    [
        (["q1:q4", "q4:q8"], "q4 in two testlets"),
        (["q1:q4", "q5"], "only 'q5'"),
        ("q*", "one testlet of all 16"),
        ("q1,q99", "q99"),
        ("targets", "needs all the items of the CFMT"),
    ],
)
def test_invalid_testlets_are_refused(testlets, message):
    with pytest.raises(faceperc.InputError, match=message) as caught:
        faceperc.calibrate(simulate_testlets(0, 50)[0], testlets=testlets)
    assert caught.value.parameter == "testlets"
