import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import faceperc
from faceperc.irt.families.ordinal import GPCM, GRM
from tests.irt.diagnostics.rating_models import build_rating_model, simulate_ratings

pytestmark = pytest.mark.usefixtures("short_checks")

READ_OPTIONS = {"pi20": {"reverse": "PI8,PI9,PI13,PI17,PI19"}, "anxiety": {"items": "R1:R29"}}
# mirt 1.46.1 prints a wrong SE for the GPCM's b1. These are √(g′ Σ g) from its own `vcov`, with g
# the gradient of b1 = −d1 / a. The same calculation reproduces its SEs of b2 to b4.
GPCM_B1_SE = {
    "pi20": """0.118 0.199 0.891 0.117 0.078 0.161 0.088 0.129 0.232 0.087 0.075 0.061 0.192 0.138
        0.084 0.073 0.110 0.162 0.518 0.140""",
    "anxiety": """0.0592 0.0609 0.0655 0.0555 0.0941 0.087 0.0632 0.1499 0.1091 0.0593 0.0966 0.0762
        0.1527 0.0923 0.075 0.0587 0.0749 0.0948 0.0614 0.0674 0.1887 0.0524 0.077 0.0613 0.1518
        0.0715 0.0537 0.0636 0.0573""",
}


def simulate_table(category_counts, person_count=400, family=GRM):
    """Simulate ratings that start at 1."""
    model = build_rating_model(category_counts, family)
    return pd.DataFrame(simulate_ratings(model, person_count) + 1, columns=model.names)


@pytest.fixture(scope="module")
def awkward_table():
    """Ratings from 1 to 5, where nobody chose 3 on q1 or 1 on q2, and q3 is worded in reverse."""
    table = simulate_table([4, 4, 5, 5, 5, 5, 5, 5]).astype(float)
    table["q1"] += table["q1"] > 2
    table["q2"] += 1
    table["q3"] = 6 - table["q3"]
    table.loc[0, "q4"] = np.nan
    return table


@pytest.fixture(scope="module")
def awkward_result(awkward_table):
    return faceperc.calibrate(awkward_table, "grm", reverse="q3", blocks="4,4", checks=True)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["grm", "gpcm"])
@pytest.mark.parametrize("name", ["pi20", "anxiety"])
def test_calibrate_matches_r_mirt_on_ratings(shared, reference, name, model):
    table, expected = faceperc.read_table(shared / f"data/{name}.csv"), reference(name)[model]
    tables = faceperc.calibrate(table, model, priors=False, **READ_OPTIONS[name]).tables
    gain = tables["fit"]["log_likelihood"][0] - expected["log_likelihood"]
    assert -0.05 < gain < (0.05 if expected["converged"] else np.inf)
    items, thresholds = tables["items"], ["b1", "b2", "b3", "b4"]
    threshold_se = np.array(expected["b_se"])
    if model == "gpcm":
        threshold_se[:, 0] = GPCM_B1_SE[name].split()
    assert_allclose(items["a"], expected["a"], atol=0.01)
    assert_allclose(items[thresholds], expected["b"], atol=0.01)
    assert_allclose(tables["scores"]["theta"][:20], expected["theta_first_20"], atol=0.01)
    assert_allclose(items["a_se"], expected["a_se"], rtol=0.05)
    assert_allclose(items[[f"{b}_se" for b in thresholds]], threshold_se, rtol=0.05)
    assert_allclose(tables["scores"]["theta_se"][:20], expected["theta_se_first_20"], rtol=0.05)


def test_calibrate_names_opposed_rating_once_and_does_not_reverse_it(shared):
    table = faceperc.read_table(shared / "data/pi20.csv")
    result = faceperc.calibrate(table, "grm", **READ_OPTIONS["pi20"])
    (note,) = (note for note in result.notes if "against" in note.text)
    assert "PI3" in note.text
    assert note.level == "warning"
    assert result.table.set_index("item").loc["PI3", "a"] < 0


def test_item_table_shows_which_ratings_each_threshold_separates(awkward_result):
    items, categories = awkward_result.table, awkward_result.tables["categories"]
    assert items["ratings"][:3].tolist() == ["1 | 2 | 4 | 5", "2 | 3 | 4 | 5", "5 | 4 | 3 | 2 | 1"]
    assert items[["b4", "b4_se"]].isna().sum(axis=1)[:3].tolist() == [2, 2, 0]
    assert not items["large_se"].any()
    assert not any("undetermined" in note.text for note in awkward_result.notes)
    assert categories.query("item == 'q1'")["threshold"].tolist() == ["", "b1", "", "b2", "b3"]
    assert np.isfinite(awkward_result.tables["blocks"][["mean_b4", "mean_score"]]).all(axis=None)


def test_tables_are_in_the_units_of_the_scale(awkward_table, awkward_result):
    tables, scored = awkward_result.tables, awkward_table.assign(q3=6 - awkward_table["q3"])
    assert_allclose(tables["scores"]["total"], scored.sum(axis=1))
    assert_allclose(tables["items"]["mean_score"], scored.mean())
    assert tables["totals"]["total"].tolist() == list(range(8, 41))
    assert tables["totals"]["theta"].is_monotonic_increasing
    counts = tables["categories"].query("item == 'q3'").set_index("rating")["n"]
    assert counts.to_dict() == awkward_table["q3"].astype(int).astype(str).value_counts().to_dict()
    theta, expected_total = tables["information"][["theta", "expected_total"]].T.to_numpy()
    mean_total = np.average(expected_total, weights=np.exp(-(theta**2) / 2))
    assert abs(mean_total - scored.mean().sum()) < 0.1
    frequencies = tables["total_distribution"]
    mean_observed = np.average(frequencies["total"], weights=frequencies["observed"])
    assert abs(mean_observed - scored.sum(axis=1).mean()) < 0.01


def test_curve_table_has_each_chosen_rating_near_its_fitted_share(awkward_result):
    curves = awkward_result.tables["curves"]
    assert_allclose(curves.groupby(["item", "theta"])[["observed", "fitted"]].sum(), 1)
    assert set(curves.query("item == 'q1'")["score"]) == {1, 2, 4, 5}
    central = curves[curves["theta"].abs() < 1]
    assert (central["observed"] - central["fitted"]).abs().max() < 0.1


def test_saved_rating_model_reproduces_scores(awkward_table, awkward_result, tmp_path):
    model = faceperc.load_model(faceperc.save_model(awkward_result, tmp_path / "model.json"))
    scores = faceperc.score(awkward_table, model).table
    assert_allclose(scores["theta"], awkward_result.tables["scores"]["theta"])


@pytest.mark.slow
@pytest.mark.parametrize(("family", "other"), [(GRM, GPCM), (GPCM, GRM)])
def test_checks_prefer_the_simulated_family_by_aic(family, other):
    result = faceperc.calibrate(simulate_table([5] * 10, 1000, family), family.name, checks=True)
    assert result.verdict.startswith(f"The {family.label} is preferred to the {other.label};")
    assert result.tables["fit"]["preferred"].tolist() == [True, False]
    assert result.tables["fit_checks"]["model"].tolist() == [family.name, other.name]
    assert not any("likelihood ratio" in note.text for note in result.notes)


@pytest.mark.slow
def test_checks_compare_graded_model_with_general_factor(shared):
    table = faceperc.read_table(shared / "data/pi20.csv")
    tables = faceperc.calibrate(table, "gpcm", checks=True, **READ_OPTIONS["pi20"]).tables
    assert tables["bifactor"]["model"].item() == "grm"
    assert tables["bifactor"]["score_r"].item() > 0.97
    assert tables["discriminations"][["a_grm", "a_general"]].corr().min(axis=None) > 0.9


def test_calibrate_names_disordered_partial_credit_thresholds():
    model = build_rating_model([3] * 8, GPCM)
    model.difficulty[2] = [0.6, -0.6]
    table = pd.DataFrame(simulate_ratings(model, 800) + 1, columns=model.names)
    result = faceperc.calibrate(table, "gpcm")
    assert result.table.query("disordered")["item"].tolist() == ["q3"]
    (note,) = (note for note in result.notes if note.code == "disordered-thresholds")
    assert "out of order for q3." in note.text
