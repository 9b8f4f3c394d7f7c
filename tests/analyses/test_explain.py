import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import linregress

import faceperc
from faceperc import InputError, explain

ITEMS = [f"q{number}" for number in range(20)]


@pytest.fixture(scope="module")
def table():
    """θ rises by 0.04 a year for women and by 0.01 for men, and is 0.5 higher at site c."""
    generator = np.random.default_rng(0)
    age, is_male = generator.uniform(20, 60, 3000), generator.random(3000) < 0.4
    site = generator.choice(list("abc"), 3000)
    theta = (
        (0.04 - 0.03 * is_male) * (age - age.mean())
        + 0.5 * (site == "c")
        + generator.normal(size=3000)
    )
    is_correct = generator.random((3000, 20)) < expit(
        1.3 * (theta[:, None] - np.linspace(-2, 2, 20))
    )
    covariates = {"age": age, "sex": np.where(is_male, "male", "female"), "site": site}
    return pd.DataFrame(is_correct.astype(int), columns=ITEMS).assign(**covariates)


def index_by_term(result, name="coefficients"):
    return result.tables[name].set_index("term")


@pytest.mark.parametrize("name", ["msatb", "verbal"])
def test_explain_matches_r_mirt_coefficient(name, shared, reference):
    table = faceperc.read_table(shared / "data" / f"{name}.csv")
    result = explain(table, formula="gender", model="2pl", priors=False)
    expected = reference(name)["latent_regression_2pl"]
    assert result.table["estimate"][1] == pytest.approx(expected["coefficient"], abs=0.001)
    log_likelihood = result.tables["formulas"]["log_likelihood"][0]
    assert log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.02)


def test_explain_recovers_simulated_factors_and_interactions(table):
    estimates = index_by_term(explain(table, formula="age*gender + site", model="2pl")).drop(
        "intercept"
    )
    expected = {"age": 0.04, "sex[male]": 0, "site[b]": 0, "site[c]": 0.5, "age:sex[male]": -0.03}
    assert estimates.index.tolist() == list(expected)
    assert ((estimates["estimate"] - pd.Series(expected)).abs() < 3 * estimates["se"]).all()


def test_explain_selects_simulated_formula_and_tests_nested_ones(table):
    formulas = ["age + site", "age*sex + site", "age*sex + site + age^2"]
    result = explain(table, formula=formulas, model="2pl")
    formula_table = result.tables["formulas"]
    assert result.formula == "age + sex + site + age:sex"
    assert formula_table["against"][:3].tolist() == ["no covariates", "age + site", result.formula]
    assert formula_table["df"][:3].tolist() == [3, 2, 1]
    assert formula_table["p"][1] < 0.001 < formula_table["p"][2]


def test_explain_rescales_coefficients_with_unit_of_covariate(table):
    shifted = table.assign(days=table["age"] * 365 + 10_000)
    years = explain(table, formula="age + age^2", model="2pl").table
    days = explain(shifted, formula="days + days^2", model="2pl").table
    for column in ("estimate", "se"):
        assert (days[column] * [1, 365, 365**2]).tolist() == pytest.approx(years[column], rel=1e-3)


def test_explain_matches_scipy_linregress_on_totals(table):
    total = table[ITEMS].sum(axis=1)
    line = linregress(table["age"], (total - total.mean()) / total.std())
    estimates = index_by_term(explain(table, formula="age", model="2pl"), "total_coefficients").loc[
        "age"
    ]
    assert estimates["estimate"] == pytest.approx(line.slope)
    assert estimates["se"] == pytest.approx(line.stderr, rel=0.05)


def test_explain_bins_recover_simulated_slopes_with_misspecified_formula(table):
    result = explain(table, formula="age + sex", model="2pl")
    assert (result.trajectory_covariate, result.trajectory_group) == ("age", "sex")
    for group, slope in (("female", 0.04), ("male", 0.01)):
        bins = result.tables["observed"].set_index("group").loc[group]
        observed_slope = np.polyfit(bins["value"], bins["theta"], 1, w=np.sqrt(bins["n"]))[0]
        assert observed_slope == pytest.approx(slope, abs=0.007)


def test_explain_excludes_same_people_from_all_formulas(table):
    incomplete_table = table.assign(site=table["site"].mask(table.index < 100))
    result = explain(incomplete_table, formula=["age", "site"], model="1pl")
    assert result.person_count == 2900
    assert any("100 people with no usable site" in note.text for note in result.notes)


@pytest.mark.parametrize("formula", [None, "site", "age"])
def test_write_report_states_identification_once(formula, table, tmp_path):
    result = explain(table[:300], formula=formula, model="2pl")
    faceperc.write_report(result, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("residual SD of 1") == 1


def test_explain_result_can_be_pickled(table):
    result = explain(table[:300], model="2pl", progress=lambda step, fraction: None)
    restored = pickle.loads(pickle.dumps(result))
    assert repr(restored) == repr(result)
    assert restored.identification_note in restored.notes


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("height", "no column 'height'"),
        ("log(age)", "functions"),
        ("sex^2", "no square"),
        ("age + twice", "twice cannot be told apart"),
        ("lab", "same for everyone"),
    ],
)
def test_explain_rejects_invalid_formula(formula, message, table):
    with pytest.raises(InputError, match=message):
        explain(table.assign(twice=table["age"] * 2, lab="A"), formula=formula)


def test_explain_rejects_too_many_coefficients(table):
    with pytest.raises(InputError, match="30 people allow 6"):
        explain(table[:30], formula="age*sex*site")
