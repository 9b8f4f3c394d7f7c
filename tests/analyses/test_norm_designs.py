"""Norms from visits, weights, margins, adjustments and sites, against the simulated truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import faceperc
from faceperc import InputError, fit_norms, score
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.data.margins import read_margins
from faceperc.data.sample import Sample
from faceperc.reports.builders.person import build_person_document

LINEAR_MODEL = {"curve": "linear", "family": "normal"}
SCHOOL_EFFECTS = {"basic": 0, "college": 4, "none": -3}
SD = 3


@pytest.fixture(scope="module")
def table():
    """The score is 20 + 2 × age + N(0, 3²). `schooled` and `at_site` add effects to it."""
    generator, count = np.random.default_rng(5), 900
    table = pd.DataFrame({"age": generator.uniform(6, 16, count), "site": np.arange(count) % 15})
    table["school"] = generator.choice(list(SCHOOL_EFFECTS), count, p=[0.5, 0.3, 0.2])
    table["income"] = generator.uniform(10, 90, count)
    table["raw"] = 20 + 2 * table["age"] + generator.normal(0, SD, count)
    table["schooled"] = table["raw"] + table["school"].map(SCHOOL_EFFECTS) + 0.1 * table["income"]
    table["at_site"] = table["raw"] + np.linspace(-4, 4, 15)[table["site"]]
    return table


@pytest.fixture(scope="module")
def adjusted(table):
    return fit_norms(table, score="schooled", adjust=["school", "income"], **LINEAR_MODEL)


@pytest.fixture(scope="module")
def multisite(table):
    return fit_norms(table, score="at_site", site="site", **LINEAR_MODEL)


def reload_model(result, tmp_path):
    return faceperc.load_model(faceperc.save_model(result, tmp_path / "model.json"))


def get_z(result):
    return (result.table["standard_score"].to_numpy() - 100) / 15


def test_adjust_recovers_effects(adjusted):
    effects = adjusted.tables["adjustments"]
    assert effects["effect"].tolist() == ["college less basic", "none less basic", "for each unit"]
    assert ((effects["lower"] < [4, -3, 0.1]) & (effects["upper"] > [4, -3, 0.1])).all()
    assert adjusted.tables["scores"]["standard_score"].std() == pytest.approx(15, abs=0.3)


def test_adjusted_scores_match_true_z_after_saving_and_depend_on_no_other_row(
    table, adjusted, tmp_path
):
    people = table.query("6.5 < age < 15.5").head(200)
    result = score(people, reload_model(adjusted, tmp_path), cutoff="-1sd")
    true_z = (people["raw"] - 20 - 2 * people["age"]) / SD
    assert np.abs(get_z(result) - true_z).mean() < 0.1
    assert get_z(result) == pytest.approx(get_z(score(people, adjusted)), abs=1e-9)
    assert get_z(score(people.iloc[[7]], adjusted)) == pytest.approx(get_z(result)[7], abs=1e-9)
    true_cutoffs = people["schooled"] - people["raw"] + 20 + 2 * people["age"] - SD
    assert np.abs(result.battery[0].cutoffs[0].raw - true_cutoffs).mean() < 0.4
    assert pickle.loads(pickle.dumps(result)).table.equals(result.table)


def test_score_asks_for_each_missing_adjustment_and_takes_a_value_or_a_column(adjusted):
    child = pd.DataFrame({"age": [10], "schooled": [49], "pay": [50]})
    with pytest.raises(InputError) as raised:
        score(child, adjusted)
    assert [question.parameter for question in raised.value.questions] == ["adjust", "adjust"]
    result = score(child, adjusted, adjust=["School=College", "income=pay"])
    assert get_z(result) == pytest.approx(0, abs=0.2)
    assert "(school: college, income: 50)" in result.verdict


def test_uncovered_adjustment_leaves_row_unscored_with_reason(adjusted):
    people = pd.DataFrame({"school": ["PhD", None, "none", "NONE"], "income": [50, 50, 900, 50]})
    scores = score(people.assign(age=10, schooled=45), adjusted).table
    assert scores["percentile"].notna().tolist() == [False, False, False, True]
    assert scores["reason"][:3].str.contains("not 'PhD'|No school|not '900'").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "age"}, "already in the norms"),
        ({"adjust": "grade"}, "only repeats the age"),
        ({"adjust": "rare"}, "under 10 people have 'b'"),
        ({"site": "rare"}, "3 to 50 sites"),
        ({"weights": "school"}, "numbers of 0 or more"),
        ({"min_score": 45}, "scores under 45"),
        ({"min_score": 60, "max_score": 50}, "over 60"),
    ],
)
def test_invalid_design_option_raises_input_error(table, options, message):
    table = table.assign(grade=table["age"] - 5, rare=np.where(table.index < 3, "b", "a"))
    with pytest.raises(InputError, match=message):
        fit_norms(table, score="raw", **options, **LINEAR_MODEL)


def test_new_site_is_scored_on_wider_distribution_and_known_site_on_its_own(multisite, tmp_path):
    model = reload_model(multisite, tmp_path)
    people = pd.DataFrame({"age": 10, "at_site": 36, "site": [0, 14, 99]})
    as_new = score(people, model)
    marginal_sd = np.hypot(SD, np.linspace(-4, 4, 15).std(ddof=1))
    assert get_z(as_new) == pytest.approx(-4 / marginal_sd, abs=0.12)
    assert "new-site" in [note.code for note in as_new.notes]
    as_known = get_z(score(people, model, site="site"))
    assert as_known == pytest.approx([0, -8 / SD, get_z(as_new)[2]], abs=0.3)
    assert multisite.tables["sites"]["median_standard_score"].corr(pd.Series(range(15))) > 0.95


def test_precision_of_multisite_norms_omits_a_new_sites_unknown_level(multisite):
    scores = score(pd.DataFrame({"age": [11], "raw": [42]}), multisite).table
    new_site_width = (scores["standard_score_upper"] - scores["standard_score_lower"])[0]
    assert multisite.tables["precision"]["width_at_median"].max() < new_site_width / 2


def test_weights_and_margins_remove_selection_bias(table):
    population = table.assign(half=np.where(table["raw"] > 20 + 2 * table["age"], "upper", "lower"))
    sample = population[(population["half"] == "upper") | (population.index % 3 == 0)]
    sample = sample.assign(weight=np.where(sample["half"] == "upper", 1, 3))
    margins = pd.DataFrame(
        {"Variable": ["half", None], "Level": ["Upper", "lower"], "Percent": ["50%", "50%"]}
    )
    median_child = pd.DataFrame({"age": [11], "raw": [42]})
    results = [
        fit_norms(sample, score="raw", **options, **LINEAR_MODEL)
        for options in ({}, {"weights": "weight"}, {"margins": margins})
    ]
    unweighted_z, *weighted_z = (get_z(score(median_child, result))[0] for result in results)
    assert unweighted_z < -0.3
    assert weighted_z == pytest.approx([0, 0], abs=0.12)
    weights = sample["weight"]
    assert results[1].tables["weighting"]["effective_n"][0] == pytest.approx(
        weights.sum() ** 2 / (weights**2).sum()
    )


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (["6-9", "10-12"], "no level of 'age'"),
        (["6-12", "10+"], "more than one level"),
        (["6-9", "10-19", "20+"], "which nobody in the sample has"),
    ],
)
def test_margins_that_do_not_partition_the_sample_raise_input_error(table, levels, message):
    margins = pd.DataFrame({"column": "age", "value": levels, "share": 1})
    with pytest.raises(InputError, match=message):
        fit_norms(table, score="raw", margins=margins, **LINEAR_MODEL)


def test_margins_take_age_ranges_as_a_census_gives_them(table):
    margins = pd.DataFrame(
        {"column": "age", "value": ["6-9", "10 to 12", "13+"], "count": [3, 2, 1]}
    )
    weighting = fit_norms(table, score="raw", margins=margins, **LINEAR_MODEL).tables["weighting"]
    assert weighting["n"].tolist() == [900, *np.histogram(table["age"], [6, 10, 13, 99])[0]]


def test_duplicated_rows_give_intervals_of_one_row_a_person(table):
    people = table.head(150).assign(id=range(150))
    results = [
        fit_norms(rows, score="raw", **LINEAR_MODEL) for rows in (people, pd.concat([people] * 4))
    ]
    widths = [(result.table["upper"] - result.table["lower"]).to_numpy() for result in results]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)
    assert "from 150 people" in results[1].verdict


def test_visits_save_their_correlation_and_too_few_people_are_refused(tmp_path):
    generator, ids = np.random.default_rng(6), np.arange(300).repeat(2)
    z = np.sqrt(0.6) * generator.standard_normal(300)[ids] + np.sqrt(
        0.4
    ) * generator.standard_normal(600)
    ages = generator.uniform(6, 14, 300)[ids] + np.resize([0, 2], 600)
    visits = pd.DataFrame({"id": ids, "age": ages, "raw": 20 + 2 * ages + SD * z})
    (retest,) = reload_model(fit_norms(visits, **LINEAR_MODEL), tmp_path).retest
    assert (retest.interval, retest.person_count) == (2, 300)
    assert retest.correlation == pytest.approx(0.6, abs=0.08)
    with pytest.raises(InputError, match="only 12 people, in 24 rows,"):
        fit_norms(visits.head(24), **LINEAR_MODEL)


def test_min_score_gives_lower_score_a_reason_and_no_percentile(table):
    result = fit_norms(table, score="raw", min_score=20, lower_is_better=True, **LINEAR_MODEL)
    scores = score(pd.DataFrame({"age": 10, "raw": [19, 37]}), result).table
    assert scores["percentile"].tolist() == pytest.approx(
        [np.nan, 100 * ndtr(1)], abs=3, nan_ok=True
    )
    assert "20" in scores["reason"][0]


def test_saved_model_holds_no_exact_age(table, adjusted, tmp_path):
    text = faceperc.save_model(adjusted, tmp_path / "model.json").read_text()
    extremes = [value for column in ("age", "income") for value in table[column].nsmallest(3)]
    extremes += [value for column in ("age", "income") for value in table[column].nlargest(3)]
    assert [value for value in extremes if repr(value)[:9] in text] == []
    assert adjusted.model.parameters.age_range == (6, 16)


@pytest.mark.parametrize(
    "shares",
    [("1,500", "500"), ("1.500", "500"), ("1,500,000", "500,000"), ("75", "25"), ("0,750", "0,25")],
)
def test_margins_take_counts_with_thousands_separators(table, shares):
    margins = pd.DataFrame({"column": "age", "value": ["6-9", "10+"], "share": shares})
    (margin,) = read_margins(margins, Sample(table, NormsOptions()), np.arange(len(table)))
    assert margin.proportions == pytest.approx([0.75, 0.25])


def test_margins_that_mix_decimals_with_counts_raise_input_error(table):
    margins = pd.DataFrame({"column": "age", "value": ["6-9", "10+"], "share": [1.5, 500]})
    with pytest.raises(InputError, match="not whole counts"):
        fit_norms(table, score="raw", margins=margins, **LINEAR_MODEL)


@pytest.mark.slow
def test_cross_validation_scores_a_site_that_only_one_fold_has(table):
    sample = table.head(60).assign(site=[*"abc" * 19, *"abd"])
    result = fit_norms(sample, score="raw", site="site", cross_validate=True, **LINEAR_MODEL)
    runs = result.tables["cross_validation"].set_index("run")
    assert runs.loc["mean", "rmse"] == pytest.approx(runs.loc["full fit", "rmse"], rel=0.15)


def test_grades_are_never_described_as_ages(table):
    grades = pd.DataFrame({"grade": table["age"] // 2 - 2, "raw": table["raw"]})
    result = fit_norms(grades, age="grade", **LINEAR_MODEL)
    reason = score(pd.DataFrame({"grade": [9], "raw": [40]}), result).table["reason"][0]
    metadata = result.model.metadata
    for text in (metadata.sample, metadata.limits[0], result.verdict, reason):
        assert "grade 1 to 5" in text
        assert "years" not in text
    pupil = score(pd.DataFrame({"grade": [3], "raw": [40]}), result)
    assert pupil.table["compared_with"][0] == "people at this grade"
    assert "Grade: 3" in build_person_document(pupil, 0).opening[0].text


def test_norms_from_infants_whole_months_caution_about_a_finer_age(table):
    infants = pd.DataFrame({"age_months": table["age"] // 1, "raw": table["raw"]})
    people = pd.DataFrame({"age_months": [9, 9.9], "raw": 39})
    cautions = score(people, fit_norms(infants, **LINEAR_MODEL)).table["caution"]
    assert cautions.fillna("").tolist() == ["", "age finer than the norms'"]
