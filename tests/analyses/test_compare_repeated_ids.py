"""`compare_groups` with repeated IDs. The truths are the people's means and the t test."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from faceperc import InputError, compare_groups, read_table


def simulate_pairs(count, correlation):
    covariance = [[1, correlation], [correlation, 1]]
    before, after = np.random.default_rng(1).multivariate_normal([0, 0.2], covariance, count).T
    table = pd.DataFrame({"id": range(count), "1 before": before, "2 after": after})
    return table.melt("id", var_name="group", value_name="score"), before, after


def test_visits_give_the_result_of_person_means():
    table = simulate_pairs(12, 0)[0].assign(id=range(24))
    visits = pd.concat([table.assign(score=table["score"] + shift) for shift in (-1, 1, np.nan)])
    expected, result = (compare_groups(rows, group="group") for rows in (table, visits))
    pd.testing.assert_frame_equal(result.tables["groups"], expected.tables["groups"])
    columns = ["lower", "upper"]
    np.testing.assert_allclose(result.table[columns], expected.table[columns], atol=0.1)
    texts = " ".join(note.text for note in result.notes)
    assert "48 scores are of 24 people" in texts
    assert "Left out" not in texts


@pytest.mark.parametrize("correlation", [-0.5, 0.9])
def test_paired_interval_matches_paired_t_test(correlation):
    table, before, after = simulate_pairs(100, correlation)
    result = compare_groups(table, group="group")
    lower, upper = stats.ttest_rel(after, before).confidence_interval()
    row = result.table.iloc[0]
    assert row["upper"] - row["lower"] == pytest.approx(upper - lower, rel=0.1)
    assert result.tables["groups"]["n"].tolist() == [100, 100]
    assert any("shares 100 people" in note.text for note in result.notes)


def test_partly_paired_interval_matches_closed_form():
    table, before, after = simulate_pairs(200, 0.9)
    # The groups keep people 0 to 149 and 50 to 199, so they share 100.
    row = compare_groups(table.drop(range(150, 250)), group="group").table.iloc[0]
    covariance = np.cov(before[50:150], after[50:150])[0, 1]
    variance = (before[:150].var() + after[50:].var()) / 150 - 2 * 100 * covariance / 150**2
    assert row["upper"] - row["lower"] == pytest.approx(2 * 1.96 * variance**0.5, rel=0.1)


def test_identical_pairs_show_no_difference():
    table, before, _ = simulate_pairs(20, 0)
    row = compare_groups(table.assign(score=np.tile(before, 2)), group="group").table.iloc[0]
    assert row["lower"] < 0 < row["upper"]


def test_minimum_group_size_counts_people():
    table = pd.DataFrame({"id": [1, 2, 3, 4] * 3, "group": list("aabb") * 3, "score": range(12)})
    with pytest.raises(InputError, match=r"3 or more people.*a \(2\)"):
        compare_groups(table, group="group")


def test_shared_case_has_interval_of_people(shared):
    table = read_table(shared / "cases/samples/compare_repeated_ids.csv")
    row = compare_groups(table, group="group", score="score").table.iloc[0]
    means = table.groupby(["group", "id"])["score"].mean()
    lower, upper = stats.ttest_ind(means["B"], means["A"], equal_var=False).confidence_interval()
    # With ten people a group, BEST's interval is somewhat wider than Welch's.
    assert lower - 1.5 < row["lower"] < lower < 0 < upper < row["upper"] < upper + 1.5
