"""A battery in `score`. The truths are closed forms, each test alone, and simulated people."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from faceperc import InputError, calibrate, read_table, score
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.single_person import score_person
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.reports.document import Table, build_document
from faceperc.reports.renderers.table_parts import split_columns
from faceperc.reports.renderers.template_data import serialize_block

MATRIX = np.array([[1, 0.6, 0.3], [0.6, 1, 0.45], [0.3, 0.45, 1]])
MODELS = {
    "matching": pd.DataFrame({"mean": [30], "sd": [4], "direction": ["higher"]}),
    "sorting": pd.DataFrame({"mean": [40], "sd": [10], "direction": ["lower"]}),
    "naming": pd.DataFrame({"mean": [50], "sd": [8], "direction": ["higher"]}),
}
PEOPLE = pd.DataFrame(
    {
        "matching": [22, 30, 26, np.nan],
        "Sorting errors": [55, 40, np.nan, np.nan],
        "naming_total": [54, 50, 34, 50],
    }
)


def simulate_deviates(person_count, seed=0):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(3), MATRIX, person_count)


def simulate_people(person_count):
    raw = [30, 40, 50] + simulate_deviates(person_count) * [4, -10, 8]
    return pd.DataFrame(raw, columns=list(MODELS))


def build_profile(table=PEOPLE, models=MODELS, **options):
    return score(table, models, **options).tables["profile"]


def test_profile_matches_closed_forms():
    profile = build_profile(correlation=MATRIX)
    expected_z = [-3 / np.sqrt(MATRIX.sum()), 0, -3 / np.sqrt(2.6), np.nan]
    assert profile["composite_standard_score"].tolist() == pytest.approx(
        [100 + 15 * z for z in expected_z], nan_ok=True
    )
    assert profile["low_at_minus_1_sd"].tolist()[:3] == [2, 0, 2]
    assert profile["matching_minus_naming"][0] == pytest.approx(-37.5)
    assert profile["matching_minus_naming_base_rate"][0] == pytest.approx(
        200 * ndtr(-2.5 / np.sqrt(1.4))
    )
    assert "two or more tests" in profile["profile_reason"][3]


@pytest.mark.parametrize("options", [{"correlation": MATRIX}, {"controls": "all"}])
def test_base_rates_are_within_one_point_of_simulated_people(options):
    result = score(simulate_people(40_000), MODELS, **options)
    profile, low_scores = result.tables["profile"], result.tables["low_scores"]
    assert profile["composite_standard_score"].std() == pytest.approx(15, abs=0.15)
    assert np.allclose(low_scores["percent"], low_scores["expected_percent"], atol=1)
    counts = profile["low_at_minus_1_sd"]
    for count, base_rates in profile["low_at_minus_1_sd_base_rate"].groupby(counts):
        assert np.allclose(base_rates, 100 * (counts >= count).mean(), atol=1)
    for level in (5, 20):
        observed = 100 * (profile["matching_minus_sorting_base_rate"] < level).mean()
        assert observed == pytest.approx(level, abs=1)


@pytest.mark.slow
def test_composite_of_short_item_tests_has_sd_15():
    rng, theta, models, tables = np.random.default_rng(1), simulate_deviates(20_000), {}, []
    for index, name in enumerate("xyz"):
        items = CFMT.model.parameters.select_items(CFMT.model.parameters.names[20 + index :: 6])
        names = [f"{name}{number}" for number in range(len(items.names))]
        models[name] = pd.DataFrame(
            {"item": names, "a": items.discrimination, "b": items.difficulty, "c": items.guessing}
        )
        tables.append(pd.DataFrame(items.simulate_responses(theta[:, index], rng), columns=names))
    result = score(pd.concat(tables, axis="columns"), models, controls="all")
    profile, low_scores = result.tables["profile"], result.tables["low_scores"]
    assert profile["x_standard_score"].std() < 13
    assert profile["composite_standard_score"].std() == pytest.approx(15, abs=0.2)
    assert np.allclose(low_scores["percent"], low_scores["expected_percent"], atol=1)


def test_profile_is_blank_without_correlations_and_says_why():
    result = score(PEOPLE, MODELS)
    profile = result.tables["profile"]
    assert profile.filter(regex="composite|base_rate").isna().all(axis=None)
    assert profile["low_at_minus_1_sd"][0] == 2
    assert "correlations" in profile["profile_reason"][0]
    assert "correlation" in {note.parameter for note in result.notes}


def test_one_stated_pair_serves_people_with_those_tests():
    profile = build_profile(correlation="matching:naming=0.3")
    assert profile["composite_standard_score"].notna().tolist() == [False, False, True, False]


def test_profile_depends_on_no_other_row_and_survives_pickling():
    result = pickle.loads(pickle.dumps(score(PEOPLE, MODELS, correlation=MATRIX)))
    alone = build_profile(PEOPLE.iloc[[0]], correlation=MATRIX)
    pd.testing.assert_frame_equal(alone, result.tables["profile"].iloc[[0]])


def test_correlations_table_is_accepted_as_option():
    result = score(simulate_people(50), MODELS, controls="all")
    stated = score(PEOPLE, MODELS, correlation=result.tables["correlations"])
    assert stated.profile.correlations.matrix == pytest.approx(result.profile.correlations.matrix)


def test_negative_correlation_of_opposite_directions_raises_question():
    raw_matrix = MATRIX * np.outer([1, -1, 1], [1, -1, 1])
    with pytest.raises(InputError) as raised:
        build_profile(correlation=raw_matrix)
    assert raised.value.questions[0].parameter == "correlation_of"
    pd.testing.assert_frame_equal(
        build_profile(correlation=raw_matrix, correlation_of="raw"),
        build_profile(correlation=MATRIX),
    )


@pytest.mark.parametrize(("source", "factor"), [("", 1 / 1.15), ("One study", 1)])
def test_separate_small_norm_samples_attenuate_correlations(source, factor):
    models = {name: MODELS[name].assign(n=10, source=source) for name in ("matching", "naming")}
    person = build_profile(PEOPLE.iloc[[2]], models, correlation=0.6).iloc[0]
    total = person["matching_standard_score"] + person["naming_standard_score"] - 200
    expected = 100 + total / np.sqrt(2 + 1.2 * factor)
    assert person["composite_standard_score"] == pytest.approx(expected)


def test_tests_that_differ_in_age_and_sex_score_as_they_do_alone():
    by_age = pd.DataFrame({"age_from": [5, 18], "age_to": [17, 60], "mean": [20, 30], "sd": 4})
    table = pd.DataFrame(
        {"age": [9, 25], "sex": ["F", "M"], "BFRT": 40, "CFMT": 50, "words": 24, "naming": 42}
    )
    models = {"words": by_age, "naming": MODELS["naming"], "cfmt": "cfmt", "bfrt": "bfrt"}
    result = score(table, models, correlation=0.3)
    for name, model in models.items():
        expected = score(table, model, score=name).table["percentile"]
        assert result.table[f"{name}_percentile"].tolist() == pytest.approx(expected.tolist())
    # The CFMT compares a child with adults.
    assert result.table["test_count"].tolist() == [3, 4]


def test_files_name_their_tests_and_pair_with_columns_in_order(tmp_path):
    for name, model in MODELS.items():
        model.to_csv(tmp_path / f"{name}.csv", index=False)
    paths = [tmp_path / f"{name}.csv" for name in MODELS]
    table = PEOPLE.set_axis(["C", "A", "B"], axis="columns")
    result = score(table, paths, score=["C", "A", "B"], correlation=MATRIX)
    pd.testing.assert_frame_equal(result.tables["profile"], build_profile(correlation=MATRIX))
    assert "SORTING score: column 'A'." in [note.text for note in result.notes]


def test_generic_header_is_not_taken_for_a_test():
    with pytest.raises(InputError) as raised:
        build_profile(PEOPLE.rename(columns={"matching": "total"}))
    assert ("matching=total",) in raised.value.choices


def test_column_is_not_read_for_two_tests_unless_stated():
    models = {name: MODELS[name].assign(score_column="raw") for name in ("matching", "naming")}
    table = pd.DataFrame({"raw": [30], "other": [42]})
    with pytest.raises(InputError, match="another test"):
        build_profile(table, models)
    assert build_profile(table, models, score="naming=other")["naming_standard_score"][0] == 85


def test_cohort_counts_each_person_at_their_latest_visit():
    table = pd.DataFrame(
        {"id": ["A", "A", "B"], "age": [9, 8, 8], "matching": [30, 20, 20], "naming": [50, 30, 30]}
    )
    result = score(table, {name: MODELS[name] for name in ("matching", "naming")}, correlation=0.5)
    assert len(result.tables["profile"]) == 3
    assert result.tables["low_scores"]["n"].tolist() == [1, 1, 1, 1]
    assert "The composite of 2 people" in result.verdict


def test_reliability_applies_to_the_named_test():
    table = score(PEOPLE, MODELS, reliability={"naming": 0.8}).table
    assert table.filter(regex="true_score$").columns.tolist() == ["naming_true_score"]
    with pytest.raises(InputError, match=r"matching=0\.8"):
        score(PEOPLE, MODELS, reliability=0.8)


def test_test_that_controls_lack_has_no_lab_check():
    table = simulate_people(30).assign(group=["control"] * 20 + ["case"] * 10)
    table.loc[:19, "naming"] = np.nan
    result = score(table, MODELS, controls="group=control")
    assert "naming_lab_check" not in result.tables
    profile = result.tables["profile"]
    assert profile["matching_minus_sorting_base_rate"].notna().all()
    assert profile["composite_standard_score"][20:].isna().all()


def test_pair_that_no_control_took_has_only_its_difference(shared):
    table = read_table(shared / "data" / "cfmt_percent.tsv")
    models = {"cfmt": "cfmt", "pi20": MODELS["sorting"]}
    result = score(table, models, controls="Group=Control")
    assert result.table["difference"].count() == len(table.dropna(subset=["PI20", "CFMT (%)"]))
    assert "difference_p" not in result.table
    assert any("5 or more controls with both scores" in note.text for note in result.notes)


def test_rating_model_needs_a_direction_and_mirrors_its_scores():
    rng, z = np.random.default_rng(0), simulate_deviates(300)
    ratings = np.clip(np.rint(3 - z[:, [1]] + rng.normal(size=(300, 6))), 1, 5)
    table = pd.DataFrame(ratings, columns=[f"q{number}" for number in range(1, 7)])
    models = {"worry": calibrate(table, model="grm"), "matching": MODELS["matching"]}
    alone = score(table, models["worry"], cutoff="+1sd").table
    table["matching"] = 30 + 4 * z[:, 0]
    with pytest.raises(InputError) as raised:
        score(table, models)
    assert ("worry=lower-is-better",) in raised.value.choices
    result = score(table, models, direction="lower-is-better", controls="all")
    assert np.allclose(result.table["worry_percentile"], 100 - alone["percentile"])
    assert np.allclose(result.table["worry_prob_beyond_minus_1_sd"], alone["prob_beyond_plus_1_sd"])
    assert result.profile.correlations.matrix[0, 1] > 0.4


@pytest.mark.parametrize("raw", [["naming=34", "matching=26"], {"naming": 34, "matching": 26}])
def test_score_person_takes_a_score_for_each_test(raw):
    result = score_person({"raw": raw}, ScoreOptions(MODELS, correlation=MATRIX))
    assert "composite score of 72" in result.verdict


def test_person_report_lists_every_test_and_the_rarest_differences():
    models = {f"t{index}": MODELS["matching"] for index in range(5)}
    table = pd.DataFrame([[18, 29, 30, 31, 34]], columns=list(models))
    document = build_document(score(table, models, correlation=0.5))
    tests, differences = (block.frame for block in document.opening if isinstance(block, Table))
    assert tests["Standard score"].tolist() == ["55", "96", "100", "104", "115"]
    assert len(differences) == 6
    assert differences.iloc[0].tolist() == ["T0 less T4", "−60", "under 1%"]


def test_profile_names_the_score_that_it_does_not_count():
    table = pd.DataFrame({"age": [9], "cfmt": 40, "matching": 30, "naming": 50})
    models = {"cfmt": "cfmt", "matching": MODELS["matching"], "naming": MODELS["naming"]}
    finding = score(table, models, correlation=0.5).findings[-1]
    assert finding.startswith("The CFMT is not counted")
    assert "Of the 2 scores, none is in the lowest 16%" in finding


def test_summary_omits_the_base_rate_of_no_low_score():
    summary = score(PEOPLE, MODELS, correlation=MATRIX).summary
    assert summary["low_at_minus_1_sd_base_rate"].notna().tolist() == [True, False, True, False]


def test_tests_on_separate_rows_get_a_warning():
    table = pd.DataFrame({"id": "A", "matching": [22, None], "naming": [None, 50]})
    notes = score(table, {name: MODELS[name] for name in ("matching", "naming")}).notes
    assert any("put a person's tests on one row" in note.text for note in notes)


def test_item_columns_of_another_test_raise_no_note_about_a_total():
    items = pd.DataFrame({"item": [f"q{number}" for number in range(8)], "a": 1, "b": 0, "c": 0})
    table = pd.DataFrame(np.eye(8, dtype=int), columns=items["item"]).assign(cfmt=range(50, 58))
    notes = score(table, {"cfmt": "cfmt", "quiz": items}).notes
    assert not any("do not match" in note.text for note in notes)


def test_person_report_states_the_method_of_change_once_and_fits_the_page():
    table = pd.DataFrame({"id": "A", "age": [20, 21], "matching": 15, "sorting": 80, "naming": 50})
    result = score(table, MODELS, retest_correlation=0.7, reliability="sorting=0.8")
    blocks = build_document(result).opening
    assert str(blocks).count("retest correlation of 0.7") == 1
    assert sum("retest correlation of 0.7" in note.text for note in result.notes) == 1
    test_table = next(block for block in blocks if isinstance(block, Table))
    assert len(split_columns(serialize_block(test_table)["columns"])) == 1
