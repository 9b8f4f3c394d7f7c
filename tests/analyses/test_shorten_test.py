"""`shorten_test`: the CFMT's short forms, the options, and scoring with the saved model."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import faceperc
from faceperc import InputError, Model, ModelMetadata, shorten_test
from faceperc.cli.main import build_commands
from faceperc.irt.model import ItemModel
from faceperc.reports.files import render_result
from tests.irt.test_short_forms import draw_dependent_model, draw_testlet_model

BLOCK_1 = [f"item_{number}" for number in range(1, 19)]


def get_reliability(result):
    return result.tables["summary"]["reliability"].item()


def wrap_items(parameters):
    return Model(ModelMetadata("Test", "Simulated."), parameters)


@pytest.fixture(scope="module")
def cfmt_42():
    return shorten_test("cfmt", length=42, keep="block_1")


def test_shorten_test_makes_42_items_as_reliable_as_the_first_48(cfmt_42):
    first_48 = shorten_test("cfmt", length=48, keep="1-48")
    assert cfmt_42.table["item"].tolist()[:18] == BLOCK_1
    assert cfmt_42.table["item"].nunique() == 42
    assert get_reliability(cfmt_42) > get_reliability(first_48)


@pytest.mark.parametrize(
    ("length", "keep", "expected"),
    [(72, None, 0.912), (48, "1-48", 0.860), (24, None, 0.843), (42, "1-18", 0.868)],
)
def test_shorten_test_matches_independent_simulation_of_40000_people(length, keep, expected):
    result = shorten_test("cfmt", length=length, keep=keep)
    assert get_reliability(result) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    "keep", ["Block 1", "1:18", "1–17, 18", "item_1:item_18", BLOCK_1, list(range(1, 19))]
)
def test_shorten_test_reads_every_spelling_of_keep(keep):
    assert shorten_test("cfmt", length=18, keep=keep).table["item"].tolist() == BLOCK_1


def test_shorten_test_reads_a_number_only_if_it_is_unambiguous():
    items = pd.DataFrame({"item": ["q9", "q2", "q3", "q1"], "a": 1.0, "b": 0.0})
    assert shorten_test(items, length=2, keep="4,9").table["item"].tolist() == ["q9", "q1"]
    with pytest.raises(InputError, match="'q9' by position, but 'q1' by the numbers"):
        shorten_test(items, length=2, keep=1)


def test_shorten_test_warns_only_without_the_learning_block(cfmt_42):
    result = shorten_test("cfmt", length=24)
    (warning,) = (note for note in result.notes if note.level == "warning")
    assert warning.parameter == "keep"
    assert warning.text in result.model.metadata.limits
    assert all(note.level != "warning" for note in cfmt_42.notes)


def test_shorten_test_is_most_precise_at_its_cutoff():
    overall, targeted = (shorten_test("cfmt", length=20, at=at) for at in (None, -2))
    overall_se, targeted_se = (
        result.tables["precision"].set_index("theta").loc[-2, "se"]
        for result in (overall, targeted)
    )
    assert targeted.tables["summary"]["cutoff_se"].item() == pytest.approx(targeted_se)
    assert targeted_se < overall_se
    assert get_reliability(targeted) < get_reliability(overall)


@pytest.mark.parametrize(
    ("options", "column", "expected"),
    [
        ({"balance": "blocks"}, "block", [9, 15, 12]),
        ({"blocks": "18,54"}, "block", [9, 27]),
        ({"balance": "targets", "keep": "block_1"}, "target", [6] * 6),
    ],
)
def test_shorten_test_balances_groups(options, column, expected):
    table = shorten_test("cfmt", length=36, **options).table
    assert table.groupby(column).size().tolist() == expected


def test_shorten_test_balances_and_saves_testlets(tmp_path):
    parameters = draw_testlet_model(np.random.default_rng(0))
    result = shorten_test(wrap_items(parameters), length=6, keep="c")
    assert result.table.groupby("testlet").size()[["a", "b"]].between(1, 2).all()
    assert {"q6", "q7"} <= set(result.table["item"])
    saved = faceperc.load_model(faceperc.save_model(result, tmp_path / "short.json")).parameters
    indices = [parameters.names.index(name) for name in saved.names]
    np.testing.assert_allclose(
        saved.testlets.item_variances, parameters.testlets.item_variances[indices]
    )


@pytest.mark.parametrize(
    ("draw_model", "expected"), [(draw_testlet_model, True), (draw_dependent_model, False)]
)
def test_shorten_test_balances_only_declared_testlets_by_default(draw_model, expected):
    result = shorten_test(wrap_items(draw_model(np.random.default_rng(0))), length=4)
    assert any("Each testlet" in note.text for note in result.notes) == expected


def test_shorten_test_selects_constant_items_only_if_kept():
    parameters = ItemModel(("a", "b", "c"), np.ones(3), np.arange(3.0), np.zeros(3))
    model = wrap_items(replace(parameters, always_correct=("x", "y"), order=tuple("xaybc")))
    assert shorten_test(model, length=3).table["item"].tolist() == ["a", "b", "c"]
    assert shorten_test(model, length=3, keep="y").table["item"].tolist() == ["a", "y", "b"]
    with pytest.raises(InputError, match="no parameters"):
        shorten_test(model, length=2, keep="x,y")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("bfrt", {"length": 10}, "needs item parameters"),
        ("cfmt", {"length": 73}, "72 items, got 73"),
        ("cfmt", {"length": 10.5}, "whole number"),
        ("cfmt", {"length": 1}, "at least 2, got 1"),
        ("cfmt", {"length": 10, "keep": "block_1"}, "names 18 items"),
        ("cfmt", {"length": 10, "keep": "block_4"}, "Got 'block_4'"),
        ("cfmt", {"length": 10, "keep": "70-75"}, "Got '70-75'"),
        ("cfmt", {"length": 10, "at": 70}, "between −5 and 5, got 70"),
        ("cfmt", {"length": 10, "at": float("nan")}, "got nan"),
        ("cfmt", {"length": 10, "balance": "testlets"}, "This model has none"),
    ],
)
def test_shorten_test_rejects_invalid_options(model, options, message):
    with pytest.raises(InputError, match=message):
        shorten_test(model, **options)


def test_saved_form_scores_on_the_scale_of_the_full_test(cfmt_42, tmp_path):
    path, names = faceperc.save_model(cfmt_42, tmp_path / "short.json"), cfmt_42.table["item"]
    people = faceperc.simulate("cfmt", 200)
    full_theta = faceperc.score(people, "cfmt").table["theta"]
    # The published model scores the same items alike if the others are blank.
    expected = faceperc.score(people, "cfmt", items=names.tolist()).table["theta"]
    for table in (people, people[names]):
        np.testing.assert_allclose(faceperc.score(table, path).table["theta"], expected, atol=1e-5)
    totals = pd.DataFrame({"total": people[names].sum(axis="columns")})
    total_theta = faceperc.score(totals, path).table["theta"]
    assert total_theta.corr(full_theta) > 0.95
    assert total_theta.mean() == pytest.approx(full_theta.mean(), abs=0.06)


@pytest.mark.slow
def test_shorten_test_reports_reliability_by_length(cfmt_42):
    lengths = pickle.loads(pickle.dumps(cfmt_42)).tables["lengths"].set_index("length")
    assert lengths["reliability"].is_monotonic_increasing
    assert lengths.index[[0, -1]].tolist() == [18, 72]
    assert lengths.loc[42, "reliability"] == get_reliability(cfmt_42)
    assert "Reliability by length" in render_result(cfmt_42, ".html").decode()


def test_shorten_command_prints_json_and_saves_the_model(cfmt_42, tmp_path):
    path = tmp_path / "short.json"
    arguments = ["shorten", "--with", "cfmt", "--length", "42", "--keep", "1-9", "--keep", "10-18"]
    outcome = CliRunner().invoke(
        build_commands({"shorten"}), [*arguments, "--json", "--save", str(path)]
    )
    items = [row["item"] for row in json.loads(outcome.stdout)["items"]]
    assert items == cfmt_42.table["item"].tolist() == [*faceperc.load_model(path).parameters.names]
