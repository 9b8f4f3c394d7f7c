"""`compare_groups`, against Welch's interval and pandas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

import faceperc
from faceperc import InputError, compare_groups
from faceperc.analyses.items.totals import compute_prorated_totals


@pytest.fixture(scope="module")
def table():
    groups = np.repeat(["control", "autism", "adhd"], 150)
    scores = np.random.default_rng(0).normal(np.repeat([50, 45, 50], 150), 5)
    return pd.DataFrame({"group": groups, "raw": scores})


def test_compare_groups_matches_welch_interval_for_normal_scores(table):
    # One seed's limits have a Monte Carlo SD of 0.03.
    result, *_ = results = [
        compare_groups(table, score="raw", group="group", seed=seed) for seed in range(4)
    ]
    assert result.table["group"].tolist() == ["adhd", "autism"]
    limits = np.mean([run.table.loc[1, ["lower", "upper"]].to_numpy(float) for run in results], 0)
    scores = dict(list(table.groupby("group")["raw"]))
    expected = ttest_ind(scores["autism"], scores["control"], equal_var=False).confidence_interval()
    assert limits == pytest.approx(tuple(expected), abs=0.12)
    assert "'autism' scores lower than 'control'" in result.verdict
    summary = result.tables["groups"].set_index("group").loc["adhd", ["n", "mean", "sd"]]
    assert summary.tolist() == pytest.approx([150, scores["adhd"].mean(), scores["adhd"].std()])


def test_compare_groups_negates_difference_when_reference_is_swapped(table):
    row, swapped_row = (
        compare_groups(table[:300], group="group", reference=reference).table.iloc[0]
        for reference in ("control", "autism")
    )
    expected = -swapped_row["difference"], -swapped_row["d"]
    assert (row["difference"], row["d"]) == pytest.approx(expected, 0.01)


def test_compare_groups_totals_items_without_binary_group_column():
    responses = faceperc.simulate("cfmt", 120).assign(patient=[0, 1] * 60)
    expected = responses.filter(like="item_").sum(axis=1).groupby(responses["patient"]).mean()
    means = compare_groups(responses, group="patient").tables["groups"]["mean"]
    assert means.tolist() == pytest.approx(expected.tolist())


def test_compute_prorated_totals_does_not_count_blank_as_incorrect():
    responses = np.array([[1, 0, 1, 1], [1, 0, -1, -1], [1, -1, -1, -1]], "i1")
    totals, notes = compute_prorated_totals(responses)
    assert totals == pytest.approx([3, 2, np.nan], nan_ok=True)
    assert "1 person with blanks" in notes[0].text


def test_compare_groups_is_robust_to_outlier_and_warns(table):
    contaminated = table[:300].copy()
    contaminated.loc[200, "raw"] = 450
    expected = compare_groups(table[:300], group="group").table["difference"][0]
    result = compare_groups(contaminated, group="group")
    assert result.table["difference"][0] == pytest.approx(expected, abs=0.4)
    assert any("outliers" in note.text for note in result.notes)


def test_compare_groups_report_renders_for_numeric_column_with_cutoff(tmp_path):
    result = compare_groups(faceperc.simulate("bfrt", 200), group="age:12")
    faceperc.write_report(result, tmp_path / "report.html")
    assert "&gt; 0.99" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_compare_groups_result_pickles_without_callback(table):
    result = compare_groups(table[:300], group="group", progress=lambda step, fraction: None)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_compare_groups_rejects_group_of_two(table):
    with pytest.raises(InputError, match=r"autism \(2\)"):
        compare_groups(table[:152], group="group")


def test_compare_groups_rejects_constant_score(table):
    with pytest.raises(InputError, match="same score, 7"):
        compare_groups(table.assign(raw=7), group="group")
