import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import faceperc
from faceperc.analyses.calibrate import specification
from faceperc.base.progress import CancelledError
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.families.logistic import ONE_PL
from faceperc.irt.model import ItemModel

pytestmark = pytest.mark.usefixtures("short_checks")


def simulate_table(model, person_count, seed=0):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        model.simulate_responses(generator.normal(size=person_count), generator),
        columns=model.names,
    )


def simulate_rasch_table(person_count=400):
    model = ItemModel(ITEM_NAMES[:12], np.full(12, 1.2), np.linspace(-2, 2, 12), np.zeros(12))
    return simulate_table(model, person_count)


def join_notes(result):
    return " ".join(note.text for note in result.notes)


@pytest.mark.parametrize("name", ["lsat7", "ability", "msatb", "verbal"])
def test_calibrate_matches_r_mirt_without_priors(shared, reference, name):
    table, expected = faceperc.read_table(shared / "data" / f"{name}.csv"), reference(name)
    two_pl_tables = faceperc.calibrate(table, model="2pl", priors=False).tables
    assert two_pl_tables["items"]["item"].tolist() == expected["items"]
    assert (
        abs(two_pl_tables["fit"]["log_likelihood"][0] - expected["two_pl"]["log_likelihood"]) < 0.05
    )
    for column in ("a", "b"):
        assert_allclose(two_pl_tables["items"][column], expected["two_pl"][column], atol=0.01)
        assert_allclose(
            two_pl_tables["items"][f"{column}_se"], expected["two_pl"][f"{column}_se"], rtol=0.05
        )
    assert_allclose(
        two_pl_tables["scores"]["theta"][:20], expected["two_pl"]["theta_first_20"], atol=0.01
    )
    three_pl_fit = faceperc.calibrate(table, priors=False).tables["fit"]
    assert three_pl_fit["log_likelihood"][0] > expected["three_pl"]["log_likelihood"] - 0.5


@pytest.mark.slow
def test_calibrate_reproduces_figures_of_cho_2015_from_its_parameters():
    result = faceperc.calibrate(simulate_table(CFMT.model.parameters, 2497), checks=True)
    summary = result.tables["summary"].iloc[0]
    assert abs(summary["reliability"] - 0.91) < 0.01
    assert abs(summary["mean_se"] - 0.30) < 0.02
    assert abs(summary["theta_total_r"] - 0.98) < 0.01
    assert result.verdict.startswith("The 3PL is preferred")
    assert result.tables["fit"].loc[0, ["model", "df", "preferred"]].tolist() == ["3pl", 72, True]
    assert_allclose(result.tables["blocks"]["mean_b"][1:], [-0.56, 0.25], atol=0.15)
    assert result.tables["bifactor"]["score_r"].item() > 0.97


def test_calibrate_selects_simulated_1pl_with_or_without_priors():
    results = [
        faceperc.calibrate(simulate_rasch_table(), "auto", priors=priors)
        for priors in (True, False)
    ]
    pd.testing.assert_frame_equal(*(result.tables["fit"] for result in results))
    assert results[0].family == ONE_PL
    assert results[0].tables["fit"]["model"][0] == "1pl"


def test_calibrate_stays_finite_and_recommends_published_model_with_80_people():
    table = simulate_table(CFMT.model.parameters, 80).assign(item_1=1)
    result = faceperc.calibrate(table)
    assert np.isfinite(result.table[["a", "a_se", "b", "b_se", "c", "c_se"]]).all(axis=None)
    assert result.table["a"].abs().max() < 5
    assert "item_1" not in result.table["item"].tolist()
    assert "everyone got right: item_1" in join_notes(result)
    (note,) = (note for note in result.notes if note.code == "published-model")
    assert "`faceperc.score` with the published model cfmt" in str(note.advice)
    assert "80 people are few for a 3PL" in result.model.metadata.limits[0]
    assert result.tables["scores"]["total"].tolist() == table.sum(axis=1).tolist()
    assert result.tables["totals"]["total"].max() == 72


@pytest.mark.parametrize("seed", range(10))
def test_calibrate_bounds_difficulty_of_item_with_one_incorrect_response(seed):
    table = simulate_table(CFMT.model.parameters, 80, seed).assign(item_1=1)
    table.loc[np.argsort(table.sum(axis=1).to_numpy())[70], "item_1"] = 0
    assert faceperc.calibrate(table).table["b"].abs().max() < 10


def test_calibrate_model_reproduces_scores_after_saving(tmp_path):
    table = simulate_rasch_table().assign(item_13=1)
    result = faceperc.calibrate(table, "2pl", test="Quiz", author="A. Author")
    model = faceperc.load_model(faceperc.save_model(result, tmp_path / "model.json"))
    assert (model.metadata.test, model.parameters.always_correct) == ("Quiz", ("item_13",))
    assert_allclose(faceperc.score(table, model).table["theta"], result.tables["scores"]["theta"])


def test_calibrate_names_reversed_item():
    table = simulate_rasch_table()
    table["item_6"] = 1 - table["item_6"]
    assert "against the rest of the test: item_6." in join_notes(faceperc.calibrate(table, "2pl"))


def test_calibrate_reports_nonconvergence_in_verdict_table_and_model(monkeypatch):
    def fit_without_convergence(function, *args, **kwargs):
        return replace(function(*args, **kwargs), converged=False)

    monkeypatch.setattr(specification, "load_or_compute", fit_without_convergence)
    result = faceperc.calibrate(simulate_rasch_table())
    assert result.verdict.startswith("The 3PL did not converge")
    assert not result.tables["fit"]["converged"][0]
    assert "did not converge" in result.model.metadata.limits[0]


def test_calibrate_keeps_index_of_blank_rows_with_checks():
    table = simulate_rasch_table().astype(float)
    table.iloc[1] = table.iloc[2, :3] = np.nan
    scores = faceperc.calibrate(table, "1pl", checks=True).tables["scores"]
    assert scores["answered"][:3].tolist() == [12, 0, 9]
    assert scores[["theta", "lz", "predictive_p"]].isna().sum(axis=1)[:3].tolist() == [0, 3, 0]


def test_calibrate_flags_only_documented_miskeyed_item_of_sat12(shared):
    table = faceperc.read_table(shared / "data/sat12.csv")
    result = faceperc.calibrate(table, key=shared / "data/sat12_key.csv")
    options, curves = result.tables["options"], result.tables["option_curves"]
    assert options.loc[options["suspect"], ["item", "option"]].to_numpy().tolist() == [
        ["Item.32", "3"]
    ]
    texts = [note.text for note in result.notes if note.code != "local-dependence"]
    assert " ".join(texts).count("Item.") == 3, "the first and last items read, and the suspect one"
    assert_allclose(curves.groupby(["item", "theta"])["share"].sum(), 1)


def test_calibrate_flags_key_when_distractor_has_highest_correlation():
    table = simulate_rasch_table().replace({1: "A", 0: "B"})
    table.iloc[::7, 0] = "C"
    result = faceperc.calibrate(table, "1pl", key=["A"] * 5 + ["C"] + ["A"] * 6)
    assert "key for item_6 looks wrong: abler people choose option A" in join_notes(result)


def test_calibrate_applies_blocks_and_choices():
    result = faceperc.calibrate(simulate_rasch_table(), blocks="4, 8", choices=4)
    assert result.tables["blocks"]["items"].tolist() == [4, 8]
    assert result.table["c_above_chance"].equals(result.table["c"] > 0.25)


@pytest.mark.parametrize("option", [{"model": "4pl"}, {"blocks": "4,4"}, {"choices": 1}])
def test_calibrate_names_invalid_option(option):
    with pytest.raises(faceperc.InputError) as raised:
        faceperc.calibrate(simulate_rasch_table(), **option)
    assert (raised.value.code, raised.value.parameter) == ("invalid-option", *option)


def test_calibrate_reports_monotonic_progress_and_pickles_without_callback():
    fractions = []
    result = faceperc.calibrate(
        simulate_rasch_table(300),
        checks=True,
        progress=lambda step, fraction: fractions.append(fraction),
    )
    assert fractions == sorted(fractions)
    restored = pickle.loads(pickle.dumps(result))
    assert repr(restored) == repr(result)
    assert restored.family == result.family


def test_calibrate_propagates_cancellation():
    def raise_cancelled(step, fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        faceperc.calibrate(simulate_rasch_table(301), progress=raise_cancelled)


@pytest.mark.parametrize(("model", "has_note"), [("2pl", True), ("3pl", False)])
def test_calibrate_notes_ignored_guessing_when_chance_is_known(model, has_note):
    result = faceperc.calibrate(faceperc.simulate("cfmt", 300), model=model)
    assert any("blind guess is right 33%" in note.text for note in result.notes) == has_note
