"""`fit_norms`, against brms, Wang et al. (2020), held-out data and simulated percentiles."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import special, stats

import faceperc
from faceperc import InputError, fit_norms
from faceperc.norms import cross_validation
from faceperc.norms.candidates import Candidate
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.prediction import predict_scores
from faceperc.norms.sample import NormSample, build_groups, infer_scale
from faceperc.norms.tied_scores import compute_tied_percentage
from faceperc.reports.document import build_document
from faceperc.reports.renderers.exports import render_json
from faceperc.stats import sampler

PAPER_MODEL = {"curve": "inverse", "family": "normal"}
NOMINAL_CENTILES = np.array([2.3, 16, 50, 84, 97.7])
EDGE_CASES = {
    "no sex": lambda table: table.drop(columns="sex"),
    "one sex": lambda table: table.assign(sex="F"),
    "one woman": lambda table: table.assign(sex=["F"] + ["M"] * (len(table) - 1)),
    "coded sex": lambda table: table.assign(sex=1 + table["sex"].eq("male")),
    "two grades": lambda table: table.assign(age=1 + table["age"].gt(12)),
    "age 0": lambda table: table.assign(age=(table["age"] - table["age"].min()).round()),
    "tiny negative scores": lambda table: table.assign(
        raw=-1e-7 * (table["raw"] + table["age"] % 1)
    ),
    "errors with a floor": lambda table: table.assign(raw=(42 - table["raw"]).clip(0) // 3),
    "twenty people": lambda table: table.head(20),
}
QUICK_EDGE_CASES = ("no sex", "one woman")


@pytest.fixture(scope="module")
def bfrt():
    return faceperc.simulate("bfrt")


@pytest.fixture(scope="module")
def paper_result(bfrt):
    return fit_norms(bfrt, **PAPER_MODEL)


def compute_percentiles(result, table):
    female = table["sex"].eq("female") if "sex" in table else np.full(len(table), np.nan)
    columns = (np.asarray(column, dtype=float) for column in (table["age"], female, table["raw"]))
    return predict_scores(result.model.parameters, *columns).percentile


def join_notes(result):
    return " ".join(map(str, result.notes))


def build_all_outputs(result):
    """Build every section of the report and the look-up tables, and return the parsed JSON."""
    for document in map(build_document, (result, faceperc.lookup_tables(result))):
        assert all(section.build() for section in document.sections)
    return json.loads(render_json(result))


def fit_reaction_times(person_count, seed):
    """Return a simulated table, its fit, and the mean absolute error of the fitted percentiles."""
    generator = np.random.default_rng(seed)
    age, z = generator.uniform(6, 85, person_count), generator.standard_normal(person_count)
    table = pd.DataFrame({"age": age, "raw": 200 + np.exp(5 + 8 / age + (age / 80) ** 2 + 0.4 * z)})
    result = fit_norms(table, lower_is_better=True)
    errors = compute_percentiles(result, table) - 100 * stats.norm.sf(z)
    return table, result, np.nanmean(np.abs(errors))


def test_fit_norms_matches_brms_for_paper_model(paper_result):
    # brm(bf(raw ~ I(1 / age) + female, sigma ~ s(age))) with the paper's priors, on these people.
    expected = np.array(
        [[50.703, 49.713, 51.696], [-118.481, -130.340, -106.406], [1.580, 0.740, 2.357]]
    )
    estimates = paper_result.table.set_index("term").loc[["intercept", "1/age", "female"]]
    errors = np.abs(estimates[["estimate", "lower", "upper"]].to_numpy() - expected)
    assert (0.06 * (expected[:, 2] - expected[:, 1]) > errors.T).all()
    assert paper_result.tables["models"]["waic"].item() == pytest.approx(2907.2, abs=2)
    assert paper_result.tables["sampling"]["ess"].min() >= 1000


def test_fit_norms_selects_paper_model_on_data_simulated_from_it(bfrt):
    models = fit_norms(bfrt).tables["models"]
    assert models.loc[0, ["curve", "family"]].tolist() == ["inverse", "normal"]


def test_fit_norms_ranks_curves_as_wang_2020_with_normal_family(bfrt):
    models = fit_norms(bfrt, family="normal").tables["models"].query("curve != 'spline'")
    assert models["curve"].tolist() == ["inverse", "quadratic", "linear"]
    assert models["sampled"].all()


@pytest.mark.slow
def test_fit_norms_is_calibrated_on_held_out_ppvt_children(shared):
    table = pd.read_csv(shared / "data" / "ppvt.csv")
    held_out = table[4::5].sort_values("age", kind="stable")
    result = fit_norms(table.drop(held_out.index), max_score=228)
    percentiles = compute_percentiles(result, held_out)
    gaps = [
        100 * (band[:, None] < NOMINAL_CENTILES).mean(axis=0) - NOMINAL_CENTILES
        for band in np.array_split(percentiles[~np.isnan(percentiles)], 3)
    ]
    assert 1.3 <= 100 * np.mean(percentiles < 2.3) <= 3.3
    assert np.abs(gaps).mean() <= 2.1


@pytest.mark.slow
@pytest.mark.parametrize("family", [None, "beta-binomial", "shash"])
def test_fit_norms_percentiles_are_invariant_to_units(bfrt, family):
    rescaled = bfrt.assign(raw=1000 * bfrt["raw"], age=12 * bfrt["age"])
    expected = compute_percentiles(fit_norms(bfrt, max_score=54, family=family), bfrt)
    result = fit_norms(rescaled, max_score=54_000, age_unit="months", family=family)
    assert compute_percentiles(result, rescaled) == pytest.approx(expected, abs=0.3)


@pytest.mark.slow
def test_fit_norms_recovers_simulated_percentiles_of_reaction_times():
    # Sampling error is about a point: the true formula, fitted to the first sample, is 1.9 out.
    fits = [fit_reaction_times(1500, seed) for seed in range(3)]
    assert np.mean([error for _, _, error in fits]) < 2.5
    table, result, _ = fits[0]
    assert result.model.parameters.family.name == "shash"
    assert "does not fit" not in join_notes(result)
    assert "does not fit" in join_notes(fit_norms(table, lower_is_better=True, **PAPER_MODEL))


@pytest.mark.slow
def test_fit_norms_converges_to_simulated_percentiles_in_large_sample():
    _, result, error = fit_reaction_times(40_000, 0)
    assert result.tables["models"].loc[0, "scale"] == "log"
    assert error < 0.6


@pytest.mark.slow
def test_fit_norms_selects_logit_for_total_compressed_at_both_ends():
    generator = np.random.default_rng(0)
    age, z = generator.uniform(1, 3, 600), generator.standard_normal(600)
    table = pd.DataFrame({"age": age, "raw": np.rint(680 * special.expit(3 * age - 6 + 1.1 * z))})
    result = fit_norms(table, max_score=680)
    assert result.tables["models"].loc[0, "scale"] == "logit"
    assert not result.tables["models"].duplicated(["curve", "family"]).any()
    assert np.abs(compute_percentiles(result, table) - 100 * stats.norm.cdf(z)).mean() < 2.5


def test_fit_norms_records_score_column_and_whole_ages_in_model(bfrt, paper_result):
    table = bfrt.rename(columns={"raw": "words"}).assign(age=bfrt["age"] // 1)
    result = fit_norms(table, score="words", **PAPER_MODEL)
    assert result.model.metadata.has_whole_ages
    assert not paper_result.model.metadata.has_whole_ages
    assert (faceperc.lookup_tables(result).table["age"] % 1 == 0).all()
    percentiles = faceperc.score(table.assign(total=0), result).table["percentile"]
    assert percentiles.tolist() == pytest.approx(result.tables["scores"]["percentile"].tolist())


def test_fit_norms_recovers_simulated_age_by_sex_interaction():
    generator = np.random.default_rng(0)
    age, is_male = generator.uniform(6, 25, 800), np.arange(800) % 2
    z = generator.standard_normal(800)
    raw = 10 + age + is_male * 15 / (1 + np.exp(15 - age)) + (2 + is_male) * z
    table = pd.DataFrame({"age": age, "sex": np.where(is_male, "male", "female"), "raw": raw})
    result = fit_norms(table)
    assert np.abs(compute_percentiles(result, table) - 100 * stats.norm.cdf(z)).mean() < 4
    assert result.tables["effects"].set_index("term").loc["age:female", "upper"] < 0


@pytest.mark.parametrize(
    "edge_case",
    [
        pytest.param(name, marks=() if name in QUICK_EDGE_CASES else pytest.mark.slow)
        for name in EDGE_CASES
    ],
)
def test_fit_norms_builds_all_outputs_for_edge_case(bfrt, edge_case):
    table = EDGE_CASES[edge_case](bfrt.head(150))
    output = build_all_outputs(fit_norms(table, higher_is_better=True))
    assert np.mean([row["percentile"] for row in output["scores"]]) == pytest.approx(50, abs=4)
    assert min(row["ess"] for row in output["sampling"]) >= 1000


def test_fit_norms_builds_all_outputs_for_newly_registered_family(bfrt, monkeypatch):
    import_path = "tests.norms.families.logistic:Logistic"
    monkeypatch.setitem(SCORE_FAMILIES._import_paths, "logistic", import_path)
    result = fit_norms(bfrt.head(150), curve="inverse", family="logistic")
    output = build_all_outputs(result)
    assert result.verdict.endswith("an inverse curve of age and logistic scores.")
    assert output["shape"][0]["term"].startswith("scale at age")
    assert "equations" not in output
    assert np.mean([row["percentile"] for row in output["scores"]]) == pytest.approx(50, abs=4)


def test_fit_norms_result_pickles_with_lazy_tables_and_without_callback(bfrt):
    result = fit_norms(bfrt.head(60), progress=lambda step, fraction: None, **PAPER_MODEL)
    restored = pickle.loads(pickle.dumps(result))
    assert render_json(restored) == render_json(result)


def test_fit_norms_from_one_sex_leaves_other_sex_unscored(bfrt):
    result = fit_norms(bfrt.query("sex == 'female'"), **PAPER_MODEL)
    assert (np.isnan(compute_percentiles(result, bfrt)) == bfrt["sex"].eq("male")).all()


@pytest.mark.parametrize(
    ("modify_table", "options", "message"),
    [
        (lambda table: table.head(8), {}, "at least 20 people"),
        (lambda table: table.assign(raw=40), {}, "Every score in column 'raw' is 40"),
        (lambda table: table.assign(age=9), {}, "Everyone's age is 9"),
        (
            lambda table: table.assign(raw=12 * table["age"]),
            {"age_unit": "years"},
            "only repeats the age",
        ),
        (EDGE_CASES["age 0"], {"curve": "inverse"}, "age of 0"),
        (lambda table: table, {"max_score": 40}, "outside 0 to 40"),
        (lambda table: table, {"curve": "cubic"}, "or spline, got 'cubic'"),
        (lambda table: table, {"covariate": "age"}, "already in the norms"),
        (lambda table: table.assign(site="a"), {"covariate": "site"}, "Change `covariate`"),
    ],
)
def test_fit_norms_rejects_unusable_input(bfrt, modify_table, options, message):
    with pytest.raises(InputError, match=message):
        fit_norms(modify_table(bfrt), **options)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1]}, "lacks a required column.*age_from, age_to"),
        ({"age": [], "mean": []}, "1 to 200 rows, got 0"),
        ({"age": ["six"], "mean": [30]}, "not a number"),
        ({"age": [6], "mean": [None]}, "blank or infinite"),
        ({"from": [8], "to": [6], "mean": [30]}, "under its age_from, 8"),
        ({"from": [6, 8], "to": [9, 11], "mean": [30, 35]}, "overlap.* from 6"),
    ],
)
def test_fit_norms_rejects_invalid_older_norms(bfrt, columns, message):
    with pytest.raises(InputError, match=message) as raised:
        fit_norms(bfrt, older_norms=pd.DataFrame(columns))
    assert (raised.value.code, raised.value.parameter) == ("invalid-table", "older_norms")


def test_fit_norms_requires_max_score_for_beta_binomial(bfrt):
    with pytest.raises(InputError) as raised:
        fit_norms(bfrt, family="beta-binomial")
    assert (raised.value.code, raised.value.parameter) == ("missing-option", "max_score")


def test_fit_norms_names_score_outlier_in_notes_but_not_in_model(bfrt):
    result = fit_norms(bfrt.assign(raw=bfrt["raw"].where(bfrt.index != 3, 441)), **PAPER_MODEL)
    assert f"{bfrt['id'][3]} (441 at age" in join_notes(result)
    assert len(result.tables["scores"]) == 517
    assert bfrt["id"][3] not in repr(result.model.metadata)


def test_fit_norms_excludes_zero_codes_and_age_outlier(bfrt):
    table = bfrt.query("age < 16").reset_index(drop=True)
    table["raw"] = np.where(table.index % 25 > 0, table["raw"] + 30.0, 0)
    table.loc[1, "age"] = 85
    result = fit_norms(table, **PAPER_MODEL)
    assert result.tables["scores"]["raw"].min() > 0
    assert result.model.parameters.age_range[1] <= 16
    assert f"{table['id'][1]} (age 85)" in join_notes(result)


def test_fit_norms_warns_when_ess_is_under_target(bfrt, monkeypatch):
    monkeypatch.setattr(sampler, "compute_ess", lambda chain: np.full(chain.shape[2], 300.0))
    monkeypatch.setattr(sampler, "MAX_STEPS", 30)
    result = fit_norms(bfrt.head(99), **PAPER_MODEL)
    assert "effective sample size of only 300" in join_notes(result)


@pytest.mark.parametrize("lower_is_better", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_compute_tied_percentage_recovers_simulated_ceiling(lower_is_better):
    generator = np.random.default_rng(0)
    age = generator.uniform(6, 16, 600)
    raw = np.minimum(generator.normal(30 + age, 4), 46).round()
    result = fit_norms(
        pd.DataFrame({"age": age, "raw": raw}),
        curve="linear",
        family="shash",
        lower_is_better=lower_is_better,
    )
    percentage = compute_tied_percentage(result.model.parameters, is_floor=False)
    assert percentage == pytest.approx(100 * stats.norm.sf(45.5, 46, 4), abs=8)
    assert compute_tied_percentage(result.model.parameters, is_floor=True) < 1
    assert f"{percentage:.0f}% of people get the highest score, 46" in join_notes(result)


def test_fit_norms_recovers_simulated_covariates_without_changing_norms(bfrt):
    generator = np.random.default_rng(0)
    table = bfrt.assign(iq=generator.normal(100, 15, 518), site=generator.choice(["a", "b"], 518))
    table["raw"] = table["raw"] + 0.1 * (table["iq"] - 100) + 3 * table["site"].eq("b")
    table.loc[:9, "iq"] = np.nan
    result = fit_norms(table, covariate=["iq", "site"], **PAPER_MODEL)
    effects = result.tables["effects"].set_index("term")
    true_effects = pd.Series({"1/age:female": 0, "iq": 0.1, "site[b]": 3})
    assert ((effects["lower"] < true_effects) & (true_effects < effects["upper"])).all()
    assert (effects["n"] == 508).all()
    assert result.table.equals(fit_norms(table, **PAPER_MODEL).table)


def test_fit_norms_equations_match_wang_2020(paper_result):
    equations = paper_result.tables["equations"].iloc[0]
    assert equations["z_sd"] == pytest.approx(0.70, abs=0.01)
    assert equations["mean_gap"] < 0.5
    assert paper_result.tables["scores"]["paper_standard_score"].std() == pytest.approx(15)


def test_fit_norms_sex_tables_match_coefficient_and_compare_groups(paper_result, bfrt):
    tables = paper_result.tables
    female_effect = paper_result.table.set_index("term").loc["female", "estimate"]
    shift = 15 * female_effect / tables["equations"].loc[0, "residual_variance"] ** 0.5
    assert tables["sexes"].loc[0, "standard_score"] == pytest.approx(100 + shift, abs=0.6)
    expected = faceperc.compare_groups(bfrt, group="sex").table.iloc[0]
    for column in ("difference", "d"):
        assert tables["sex_difference"].loc[0, column] == pytest.approx(abs(expected[column]), 0.02)


def test_fit_norms_sample_tables_match_scipy_and_pandas(paper_result, bfrt):
    tables = paper_result.tables
    assert tables["normality"].loc[1, "w"] == pytest.approx(stats.shapiro(bfrt["raw"]).statistic)
    assert tables["histograms"].groupby("measure")["n"].sum().tolist() == [518] * 3
    assert tables["sample"].iloc[-1]["raw_sd"] == pytest.approx(bfrt["raw"].std())


def test_fit_norms_age_groups_follow_older_norms_with_normal_theory_intervals(bfrt):
    older_norms = pd.DataFrame({"Age from": [8, 16], "Age to": [11, None], "Mean": [38, 45.4]})
    groups = fit_norms(bfrt, older_norms=older_norms, **PAPER_MODEL).tables["age_groups"]
    assert groups["ages"].tolist() == ["8 to 11", "16 and over"]
    raw = bfrt.query("8 <= age < 12")["raw"]
    assert groups.loc[0, "difference"] == pytest.approx(raw.mean() - 38)
    expected = stats.norm.interval(0.95, raw.mean(), raw.sem())
    assert groups.loc[0, ["lower", "upper"]].tolist() == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
def test_fit_norms_cross_validation_matches_leave_one_out_least_squares(bfrt, monkeypatch):
    monkeypatch.setattr(cross_validation, "RUN_COUNT", 2)
    table = bfrt.head(100)
    result = fit_norms(table, cross_validate=True, **PAPER_MODEL)
    rmse = result.tables["cross_validation"].set_index("run")["rmse"]
    design = np.column_stack([np.ones(100), 1 / table["age"], table["sex"] == "female"])
    hat_matrix = design @ np.linalg.pinv(design)
    residuals = (table["raw"] - hat_matrix @ table["raw"]) / (1 - hat_matrix.diagonal())
    assert rmse["mean"] == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=0.02)
    assert rmse["mean"] > rmse["full fit"]


@pytest.mark.slow
def test_cross_validate_is_identical_on_two_workers(bfrt, monkeypatch):
    monkeypatch.setattr(cross_validation, "RUN_COUNT", 1)
    age, raw = bfrt[["age", "raw"]].head(60).to_numpy().T
    sample = NormSample(age, 0 * age, raw, infer_scale(raw))
    arguments = sample, Candidate.from_names(**PAPER_MODEL), build_groups(sample, ("all",)), 0
    with parallel_config("threading", n_jobs=2):
        parallel_accuracies = cross_validation.cross_validate(*arguments)
    assert parallel_accuracies.tolist() == cross_validation.cross_validate(*arguments).tolist()
