from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import faceperc
from faceperc.instruments.definitions.cfmt import ITEM_NAMES
from faceperc.irt.testlets import Testlets
from tests.irt.diagnostics.rating_models import build_rating_model, simulate_ratings


@pytest.mark.slow
def test_checks_show_the_2pl_misfitting_beside_the_3pl_on_items_with_guessing():
    table = faceperc.simulate("cfmt", 2500)[list(ITEM_NAMES[18:48])]
    tables = faceperc.calibrate(table, checks=True).tables
    counts = tables["fit_checks"].set_index("model")
    assert counts.index.tolist() == ["3pl", "2pl"]
    assert counts.loc["3pl"].to_dict() == tables["summary"].iloc[0][counts.columns].to_dict()
    assert counts["s_x2_flags"]["2pl"] > 2 * counts["s_x2_flags"]["3pl"]
    by_model = tables["item_fit_by_model"].set_index("model")
    pd.testing.assert_frame_equal(by_model.loc["3pl"].reset_index(drop=True), tables["item_fit"])
    assert (by_model.loc["2pl", "s_x2_p"] < 0.05).sum() == counts["s_x2_flags"]["2pl"]


@pytest.mark.slow
def test_checks_of_linked_sample_use_its_own_population():
    model, generator = build_rating_model([4] * 10), np.random.default_rng(0)
    reference, shifted = (
        pd.DataFrame(model.simulate_responses(theta, generator) + 1, columns=model.names)
        for theta in (generator.normal(size=4000), generator.normal(1.2, 0.7, 1000))
    )
    link = faceperc.calibrate(reference, "grm").model
    tables = faceperc.calibrate(shifted, link=link, checks=True).tables
    summary, curves = tables["summary"].iloc[0], tables["curves"]
    assert summary["s_x2_flags"] <= 2
    assert summary["totals_outside"] <= 3
    assert "fit_checks" not in tables
    central = curves[curves["theta"].between(0.5, 2)]
    assert len(central) >= 4 * 40
    assert (central["observed"] - central["fitted"]).abs().mean() < 0.015


@pytest.mark.slow
@pytest.mark.parametrize("testlets", [None, ["q1:q5", "q6:q10", "q11:q15"]])
def test_checks_allow_for_local_dependence_whether_found_or_stated(testlets):
    effects = Testlets(tuple("ABC"), np.arange(15) // 5, np.full(3, 2.0))
    model = replace(build_rating_model([4] * 15), testlets=effects)
    table = pd.DataFrame(simulate_ratings(model, 500) + 1, columns=model.names)
    result = faceperc.calibrate(table, "grm", testlets=testlets, checks=True)
    summary = result.tables["summary"].iloc[0]
    assert "no more than chance" not in result.verdict
    assert "no item misfits" not in result.verdict
    assert summary["lz_flags"] / summary["lz_tested"] < 0.07
    information = result.tables["information"].set_index("theta")["information"]
    # Three effects of variance 2 leave at most 3 / 2 of information about θ.
    assert 0.8 < information.max() < 1.25 * 3 / 2


@pytest.mark.slow
def test_checks_compare_with_one_factor_if_bifactor_general_factor_is_one_item():
    # On these one-dimensional responses, the forced second factor has one loading of 200.
    result = faceperc.calibrate(
        pd.DataFrame(simulate_ratings(build_rating_model([2] * 10), 1000)).add_prefix("q"),
        "2pl",
        checks=True,
    )
    comparison = result.tables["bifactor"].iloc[0]
    assert (comparison["factors"], comparison["dimensionality"]) == (1, "one")
    assert comparison["score_r"] > 0.99
    assert comparison["discrimination_r"] > 0.9
