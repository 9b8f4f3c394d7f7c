"""Item analyses with repeated IDs. The truth is the analysis of one row a person."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import faceperc
from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.analyses.items.visits import select_visits
from faceperc.data.sample import Sample

pytestmark = pytest.mark.usefixtures("short_checks")


@pytest.fixture(scope="module")
def people():
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 1.5, (120, 1)) + generator.logistic(size=(120, 6))
    table = pd.DataFrame((logits > 0).astype(int)).add_prefix("item_")
    return table.assign(id=range(120), sex=["F", "M"] * 60, age=generator.uniform(6, 12, 120))


def duplicate_rows(table):
    return table.loc[table.index.repeat(3)].reset_index(drop=True)


@pytest.mark.parametrize(
    "analysis",
    [
        partial(faceperc.calibrate, model="auto"),
        partial(faceperc.assess_dimensions, max_factors=1),
        partial(faceperc.detect_dif, group="sex"),
        partial(faceperc.detect_dif, along="age", model="1pl"),
        partial(faceperc.explain, formula="age + sex"),
        pytest.param(faceperc.run_study, marks=pytest.mark.slow),
    ],
)
def test_duplicated_rows_change_no_estimate(people, analysis):
    expected, result = analysis(people), analysis(duplicate_rows(people))
    for name, table in expected.tables.items():
        if not name.endswith("scores"):
            pd.testing.assert_frame_equal(result.tables[name], table)
    assert result.verdict == expected.verdict
    (note,) = (note for note in result.notes if note not in expected.notes)
    assert "360 rows are of 120 people" in note.text
    if hasattr(result, "sample"):
        pd.testing.assert_frame_equal(result.sample, expected.sample)


def test_calibrate_scores_every_row(people):
    expected, scores = (
        faceperc.calibrate(table, model="1pl").tables["scores"]
        for table in (people, duplicate_rows(people))
    )
    np.testing.assert_allclose(scores["theta"], expected["theta"].repeat(3))
    assert scores.groupby("id")["in_calibration"].sum().eq(1).all()


def test_select_visits_prefers_rows_with_responses_and_covariate(people):
    table, visits = duplicate_rows(people), np.arange(360) % 3
    table.loc[visits == 0, table.filter(like="item_").columns] = np.nan
    sample = Sample(table)
    is_selected = select_visits(sample, sample.read_responses(), 0, visits != 1)
    assert is_selected.tolist() == (visits == 2).tolist()


def test_select_visits_keeps_the_items_of_later_visits(shared):
    sample = Sample(faceperc.read_table(shared / "data/milestones.csv"))
    data = sample.read_responses()
    is_selected = select_visits(sample, data, 0)
    assert is_selected.sum() == sample.ids.nunique()
    assert len(select_usable_items(data.names, data.values, is_selected).names) == len(data.names)
