"""Scores on a table of norms, against closed forms. Every figure here is made up."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from faceperc import InputError, load_model, lookup_tables, save_model, score
from faceperc.analyses.centile_table import build_centile_table

TABLE = pd.DataFrame(
    {
        "age_from": [20, 30, 60],
        "age_to": [29, 39, None],
        "mean": [58.0, 56.0, 48.0],
        "sd": [8.0, 7.0, 9.0],
        "n": [10, 200, None],
    }
)
PEOPLE = pd.DataFrame({"age": [29.6, 30, 83, 45], "raw": [40, 66, 30, 50]})


def test_percentile_is_crawford_and_howells_with_n_and_normal_without():
    scores = score(PEOPLE, TABLE).table
    expected = [
        stats.t.cdf(-18 / 8 / np.sqrt(1 + 1 / 10), 9),
        stats.t.cdf(10 / 7 / np.sqrt(1 + 1 / 200), 199),
        stats.norm.cdf(-2),
        np.nan,
    ]
    np.testing.assert_allclose(scores["percentile"], 100 * np.array(expected), rtol=1e-10)
    np.testing.assert_array_equal(scores["expected"], [58, 56, 48, np.nan])
    assert scores["reason"][3] == "The age is outside the norms (20–29, 30–39 and 60+ years)."


def test_interval_inverts_the_noncentral_t():
    scores = score(PEOPLE, TABLE).table
    for row, (distance, count) in enumerate([(-18 / 8, 10), (10 / 7, 200)]):
        for column, probability in (("percentile_lower", 0.975), ("percentile_upper", 0.025)):
            t = distance * np.sqrt(count)
            noncentrality = optimize.brentq(
                lambda value: stats.nct.cdf(t, count - 1, value) - probability,  # noqa: B023
                t - 6,
                t + 6,
            )
            expected = 100 * stats.norm.cdf(noncentrality / np.sqrt(count))
            assert scores[column][row] == pytest.approx(expected, rel=1e-4)
    assert np.isnan(scores["percentile_lower"][2])
    assert "percentile_lower" not in score(PEOPLE, TABLE.drop(columns="n")).table


def test_lower_is_better_reflects_the_percentile_and_its_interval():
    higher, lower = (
        score(PEOPLE, TABLE.assign(direction=direction)).table for direction in ("higher", "lower")
    )
    np.testing.assert_allclose(lower["percentile"], 100 - higher["percentile"])
    np.testing.assert_allclose(lower["percentile_lower"], 100 - higher["percentile_upper"])


def test_cutoffs_and_centiles_score_at_their_own_z_beside_a_band_edge():
    result = score(PEOPLE[:3], TABLE, cutoff="-2sd")
    at_cutoff = score(PEOPLE[:3].assign(raw=result.battery[0].cutoffs[0].raw), TABLE)
    np.testing.assert_allclose(at_cutoff.table["standard_score"], 70)
    centiles = build_centile_table(result.battery[0].norm_model, [16])
    assert centiles["p16"].isna().sum() == 1
    rescored = score(centiles.dropna().rename(columns={"p16": "raw"})[["age", "raw"]], TABLE)
    np.testing.assert_allclose(rescored.table["percentile"], 16)


def test_lookup_has_the_tables_bands_and_agrees_with_score():
    table = TABLE.assign(max_score=72)
    result = lookup_tables(table)
    assert result.tables["bands"]["ages"].tolist() == ["20–29", "30–39", "60+"]
    assert not result.tables["bands"]["edge_error"].any()
    ranges = result.tables["ranges"].dropna(subset="score")
    scores = score(pd.DataFrame({"age": ranges["age"], "raw": ranges["raw_from"]}), table).table
    np.testing.assert_array_equal(scores["standard_score"].round(), ranges["score"])


def test_saved_table_gives_the_same_scores(tmp_path):
    table = pd.concat([TABLE.assign(sex="F"), TABLE.assign(sex="M", sd=6.0)]).assign(test="X")
    people = PEOPLE.assign(sex=["F", "M", "", "F"])
    path = save_model(table, tmp_path / "norms.json")
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    pd.testing.assert_frame_equal(score(people, path).table, score(people, table).table)
    assert load_model(path).metadata.test == "X"


def test_saved_bands_that_overlap_are_rejected(tmp_path):
    content = json.loads(save_model(TABLE, tmp_path / "norms.json").read_text())
    content["norm_table"]["groups"]["all"][0]["ages"] = [20, 35]
    with pytest.raises(InputError, match="must not overlap"):
        load_model(json.dumps(content).encode())


def test_header_of_errors_is_not_scored_on_an_assumed_direction():
    with pytest.raises(InputError) as error:
        score(PEOPLE.rename(columns={"raw": "errors"}), TABLE, score="errors")
    assert (error.value.code, error.value.parameter) == ("score-direction", "direction")


def test_percentages_need_the_maximum_of_a_table_in_points():
    people = pd.DataFrame({"age": [25, 35], "percent": [75, 100]})
    with pytest.raises(InputError, match="max_score"):
        score(people, TABLE)
    assert score(people, TABLE.assign(max_score=72)).table["score_used"].tolist() == [54, 72]


@pytest.mark.parametrize(("mean", "scores"), [(57.7, ["61%", "71%"]), ("81%", [0.8, 0.7])])
def test_scores_in_a_unit_that_may_not_be_the_tables_are_refused(mean, scores):
    with pytest.raises(InputError) as error:
        score(pd.DataFrame({"score": scores}), pd.DataFrame({"mean": [mean], "sd": [7.3]}))
    assert error.value.code == "score-unit"
