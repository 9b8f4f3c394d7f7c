"""Scoring on items that a user calibrated."""

import numpy as np
import pandas as pd
import pytest

from faceperc import calibrate, compare_groups, save_model, score
from faceperc.irt.model import ItemModel

ITEM_NAMES = ("cat", "dog", "sun", "tree", "house", "apple", "river", "chair", "glove", "anchor")


@pytest.fixture
def responses():
    generator = np.random.default_rng(0)
    true_model = ItemModel(ITEM_NAMES, np.full(10, 1.5), np.linspace(-2, 2, 10), np.zeros(10))
    return pd.DataFrame(
        true_model.simulate_responses(generator.standard_normal(400), generator), columns=ITEM_NAMES
    )


def test_score_keeps_position_of_item_without_parameters(responses, tmp_path):
    responses["cat"] = 1
    calibration = calibrate(responses, model="2pl")
    model_path = save_model(calibration, tmp_path / "words.json")
    renamed_responses = responses.set_axis(
        [f"q{number}" for number in range(1, 11)], axis="columns"
    )
    theta = score(renamed_responses, model_path, items="q1:q10").table["theta"]
    assert np.allclose(theta, calibration.tables["scores"]["theta"], atol=1e-3)
    subset_totals = score(responses, model_path, subset="1-3").table["score_used"]
    assert subset_totals.tolist() == responses.iloc[:, :3].sum(axis="columns").tolist()


def test_calibrate_warns_when_half_of_items_are_reversed(responses):
    responses[list(ITEM_NAMES[::2])] = 1 - responses[list(ITEM_NAMES[::2])]
    for model in ("2pl", "3pl"):
        notes = calibrate(responses, model=model).notes
        assert any(note.level == "warning" and "reversed" in note.text for note in notes)


def test_compare_groups_uses_only_items_that_both_groups_answered(responses):
    table = responses.astype(float).assign(group=["a", "b"] * 200)
    table.loc[table["group"] == "a", list(ITEM_NAMES[:2])] = np.nan
    table.loc[table["group"] == "b", list(ITEM_NAMES[-2:])] = np.nan
    difference = compare_groups(table, group="group").table.iloc[0]
    assert difference["lower"] < 0 < difference["upper"]
