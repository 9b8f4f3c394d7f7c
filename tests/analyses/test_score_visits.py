"""Visits and change in `score`. The truths are closed forms and the simulated parameters."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from faceperc import InputError, fit_norms, load_model, read_table, save_model, score
from faceperc.instruments.definitions.bfrt import BFRT
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.norms.retest import RetestCorrelation
from faceperc.reports.builders.changes import build_change_blocks
from faceperc.reports.document import Table, build_document
from faceperc.reports.person_reports import list_person_file_names

SAVED_MODEL = replace(BFRT.model, retest=(RetestCorrelation(1, 0.7, 10_000),))


def build_visits(ages=(7.5, 8.5, 9.5, 10.5), raw=(33, 35, 34, 41), person="A17"):
    return pd.DataFrame({"id": person, "age": ages, "sex": "F", "raw": raw})


def list_pairs(changes):
    return list(zip(changes["from_age"], changes["to_age"], strict=True))


def to_z(standard_scores):
    return (np.asarray(standard_scores) - 100) / 15


def test_one_id_at_several_ages_is_one_person(shared):
    result = score(read_table(shared / "cases" / "tables" / "bfrt_visits.csv"), "bfrt")
    assert "4 people" not in result.verdict
    assert "rose from 64 to 89" in result.verdict
    assert result.tables["cohort"]["n"].tolist() == [1]
    assert list_person_file_names(result) == ["A17.pdf"]
    assert not result.table["caution"].str.contains("repeated ID").any()


def test_changes_run_from_previous_and_first_visit_in_any_row_order():
    table = pd.concat([build_visits(), build_visits([9, 8], [40, 36], "B")], ignore_index=True)
    changes = score(table.iloc[[3, 4, 0, 2, 5, 1]], "bfrt").tables["changes"]
    consecutive = changes[changes["since"] == "previous visit"]
    assert list_pairs(consecutive) == [(7.5, 8.5), (8.5, 9.5), (9.5, 10.5), (8, 9)]
    assert list_pairs(changes[changes["since"] == "first visit"]) == [(7.5, 9.5), (7.5, 10.5)]
    standard_scores = score(build_visits(), "bfrt").table["standard_score"]
    assert consecutive["change"][:3].tolist() == pytest.approx(np.diff(standard_scores))


def test_change_percentile_is_blank_with_reason_without_correlation():
    result = score(build_visits(), "bfrt", reliability=0.95)
    changes = result.tables["changes"]
    assert changes["change_percentile"].isna().all()
    assert changes["reason"].str.contains("retest correlation").all()
    assert "retest_correlation" in [note.parameter for note in result.notes]


@pytest.mark.parametrize("gain", [0, 6])
def test_change_percentile_matches_conditional_normal_with_one_practice_gain(gain):
    result = score(build_visits(), "bfrt", retest_correlation=0.6, practice_gain=gain)
    z, g = to_z(result.table["standard_score"]), gain / 15
    # Only the first visit is unpractised.
    means = [0.6 * z[0] + g, 0.6 * (z[1] - g) + g, 0.6 * z[0] + g]
    expected = 100 * norm.cdf(z[[1, 2, 2]], means, 0.8)
    assert result.tables["changes"]["change_percentile"][:3].tolist() == pytest.approx(expected)


def test_saved_correlation_applies_only_near_its_interval_and_yields_to_stated_one():
    table = build_visits(ages=(7, 7.25, 8.25, 12))
    changes = score(table, SAVED_MODEL, score="raw").tables["changes"]
    assert changes["retest_correlation"].notna().tolist() == [False, True, True, False, False]
    assert "0.5 to 1.5 years" in changes["reason"][0]
    stated = score(table, SAVED_MODEL, score="raw", retest_correlation=0.5).tables["changes"]
    assert stated["retest_correlation"].tolist() == [0.5] * 5


def test_unscored_visit_is_skipped_but_counts_as_practice():
    table = build_visits(ages=(3, 8, 9, 10), raw=(30, 35, None, 41))
    result = score(table, "bfrt", retest_correlation=0.6, practice_gain=15)
    changes, z = result.tables["changes"], to_z(result.table["standard_score"])
    assert list_pairs(changes) == [(8, 10)]
    assert changes["expected_change"][0] == pytest.approx(15 * (0.6 * (z[1] - 1) + 1 - z[1]))


@pytest.mark.parametrize(("second_raw", "pair_count"), [(35, 3), (44, 1)])
def test_two_rows_at_one_age_are_one_visit_only_if_they_agree(second_raw, pair_count):
    result = score(build_visits((7, 8, 8, 9), (33, 35, second_raw, 41)), "bfrt")
    assert len(result.tables["changes"]) == pair_count
    assert result.table["caution"].str.contains("repeated ID").tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("ids", [["A", "B"], ["A", "A"]])
def test_rows_at_one_age_or_of_distinct_ids_have_no_changes(ids):
    result = score(build_visits((8, 8), (33, 35), ids), "bfrt")
    assert result.visits is None
    assert "changes" not in result.tables


def test_cohort_counts_each_person_at_latest_scored_visit():
    table = pd.concat(
        [build_visits((8, 9, 10), (20, 42, None)), build_visits([9], [40], "B")], ignore_index=True
    )
    result = score(table, "bfrt")
    (cohort,) = result.tables["cohort"].itertuples()
    assert (cohort.n, cohort.scored) == (2, 2)
    assert cohort.mean == pytest.approx(result.table["standard_score"][[1, 3]].mean())
    assert pickle.loads(pickle.dumps(result)).tables["changes"].equals(result.tables["changes"])


def test_retest_column_gives_same_percentile_as_two_visits():
    options = {"score": "raw", "retest_correlation": 0.7, "practice_gain": 2}
    visits = score(build_visits((8, 10), (36, 29)), "bfrt", **options).tables["changes"]
    wide = build_visits([8], [36]).assign(later=29, later_age=10)
    retest = score(wide, "bfrt", retest="later", retest_age="later_age", **options)
    percentile = visits["change_percentile"][0]
    assert retest.table["change_percentile"][0] == pytest.approx(percentile)
    assert retest.tables["changes"]["change_percentile"][0] == pytest.approx(percentile)
    assert retest.table["change_p"][0] == pytest.approx(percentile / 50)
    assert retest.table["reliable_change"][0]


def test_reliability_judges_only_an_immediate_retest():
    wide = build_visits([8, 8], [30, 30], ["A", "B"]).assign(later=45, later_age=[8, 10])
    options = {"score": "raw", "retest": "later", "retest_age": "later_age", "reliability": 0.95}
    table = score(wide, "bfrt", **options).table
    assert table["reliable_change"].tolist() == [True, pd.NA]
    assert table["change_percentile"].isna().all()


def test_battery_takes_a_correlation_for_each_test():
    table = pd.DataFrame({"id": "A", "age": [20, 21], "BFRT": [44, 40], "CFMT": [60, 50]})
    changes = score(table, retest_correlation=["bfrt=0.6", "CFMT=0.8"]).tables["changes"]
    assert changes[["test", "retest_correlation"]].to_numpy().tolist() == [
        ["BFRT", 0.6],
        ["CFMT", 0.8],
    ]


def test_theta_changes_of_typical_adults_are_calibrated():
    rng, model = np.random.default_rng(0), CFMT.model.parameters
    theta = rng.multivariate_normal([0, 0], [[1, 0.85], [0.85, 1]], 4000).ravel()
    totals = model.simulate_responses(theta, rng).sum(axis=1)
    table = pd.DataFrame({"id": np.arange(8000) // 2, "age": [25, 26] * 4000, "CFMT": totals})
    correlation = np.corrcoef(score(table).table["theta"].to_numpy().reshape(-1, 2).T)[0, 1]
    changes = score(table, retest_correlation=correlation).tables["changes"]
    assert (changes["change_percentile"] < 5).mean() == pytest.approx(0.05, abs=0.012)
    assert (changes["change_percentile"] > 95).mean() == pytest.approx(0.05, abs=0.012)


def test_theta_change_in_childhood_has_no_percentile():
    table = pd.DataFrame({"id": "A", "age": [8, 12], "CFMT": [40, 55]})
    changes = score(table, retest_correlation=0.7).tables["changes"]
    assert changes["change_percentile"].isna().all()
    assert "growth" in changes["reason"][0]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"retest_correlation": 1}, "invalid-option"),
        ({"retest_correlation": "high"}, "invalid-option"),
        ({"retest_correlation": "cfmt=0.5"}, "invalid-option"),
        ({"retest_correlation": [0.5, 0.6]}, "repeated-option"),
        ({"practice_gain": 100}, "invalid-option"),
    ],
)
def test_score_rejects_invalid_change_option(options, code):
    with pytest.raises(InputError) as raised:
        score(build_visits(), "bfrt", **options)
    assert (raised.value.code, raised.value.parameter) == (code, *options)


def test_person_report_lists_every_visit_and_its_changes_add_up():
    result = score(build_visits(raw=(33, None, 34, 41)), "bfrt", retest_correlation=0.7)
    blocks = build_change_blocks(result, 0)
    (table,) = (block.frame for block in blocks if isinstance(block, Table))
    scores = table["standard_score"].round()
    assert table["change"][3] == scores[3] - scores[2]
    assert table["total"][3] == scores[3] - scores[0]
    assert blocks[-2].notes[0].text == "Visit 2: No score."


def simulate_times(person_count, rng):
    """Simulate three yearly times of each child, who gains 0.6 SD once from practice."""
    z = rng.standard_normal((person_count, 1)) * 0.8 + rng.normal(0, 0.6, (person_count, 3))
    ages = rng.uniform(6, 14, (person_count, 1)) + np.arange(3)
    seconds = 200 - 5 * ages - 10 * (z + np.array([0, 0.6, 0.6]))
    ids = np.arange(person_count).repeat(3)
    return pd.DataFrame({"id": ids, "age": ages.ravel(), "seconds": seconds.ravel()})


@pytest.mark.slow
def test_saved_norms_allow_for_their_samples_practice_on_lower_is_better_score(tmp_path):
    rng = np.random.default_rng(1)
    options = {"score": "seconds", "curve": "linear", "family": "normal", "lower_is_better": True}
    save_model(fit_norms(simulate_times(1500, rng), **options).model, tmp_path / "norms.json")
    table = simulate_times(4000, rng)
    changes = score(table, load_model(tmp_path / "norms.json")).tables["changes"]
    # Each child has three rows: visits 1 to 2, 2 to 3 and 1 to 3.
    percentiles = changes["change_percentile"].to_numpy().reshape(-1, 3)
    assert np.nanmean(percentiles < 5, axis=0) == pytest.approx([0.05] * 3, abs=0.02)
    assert np.nanmean(percentiles > 95, axis=0) == pytest.approx([0.05] * 3, abs=0.02)
    assert changes["change"][::3].mean() > 5


@pytest.mark.parametrize("ages", [{}, {"age": 25}])
def test_test_dates_order_the_visits_that_ages_do_not(ages):
    dates = ["20/07/2020", "05/01/2020", "05/10/2020"]
    table = pd.DataFrame({"id": "A", "test date": dates, "cfmt": [50, 40, 55]} | ages)
    result = score(table, "cfmt", retest_correlation=0.7)
    by_age = score(table.assign(age=[26, 25, 27]), "cfmt", retest_correlation=0.7)
    changes = result.tables["changes"]
    assert result.verdict == by_age.verdict
    assert changes["from_date"].tolist() == [dates[1], dates[0], dates[1]]
    assert changes["change_percentile"].equals(by_age.tables["changes"]["change_percentile"])
    assert "Years since the first visit" in str(build_document(result).opening)


def test_date_order_is_asked_only_if_visits_depend_on_it():
    table = pd.DataFrame({"id": "A", "tested": ["01/06/2020", "02/03/2020"], "cfmt": [40, 55]})
    with pytest.raises(InputError, match="day or the month first"):
        score(table, "cfmt")
    assert "fell" in score(table, "cfmt", date_order="dmy").verdict
    assert "rose" in score(table, "cfmt", date_order="mdy").verdict
    assert "rose" in score(table.assign(age=[25, 26]), "cfmt").verdict


def test_dates_give_the_interval_of_a_saved_correlation():
    table = build_visits([25, 25, 25], [40, 41, 42])
    table["tested"] = ["2020-01-01", "2020-12-01", "2020-12-20"]
    changes = score(table, SAVED_MODEL).tables["changes"]
    assert changes["change_percentile"].notna().tolist() == [True, False, True]


def test_sex_that_is_typed_once_holds_at_every_visit_that_leaves_it_blank():
    scores = score(build_visits().assign(sex=["F", None, "", "other"]), "bfrt").table
    expected = score(build_visits(), "bfrt").table
    assert (scores["percentile"] == expected["percentile"]).tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("raw", "period"),
    [([33, np.nan, 41], "From visit 1 to visit 3"), ([33, 41, np.nan], "From visit 1 to visit 2")],
)
def test_change_around_a_missing_score_numbers_its_visits(raw, period):
    verdict = score(build_visits([7.5, 8.5, 9.5], raw), "bfrt").verdict
    assert f"{period}, the standard score rose" in verdict
