"""The claims of lesson 5, against closed forms of the 3PL and Table 4 of Cho et al. (2015)."""

import numpy as np
import pandas as pd
import pytest

from faceperc.lessons.item import (
    ABILITY_LEVELS,
    THETA_GRID,
    CurveParameters,
    ItemLessonSettings,
    get_published_parameters,
    simulate_item,
)


def simulate_parameters(parameters, item_number=1):
    return simulate_item(ItemLessonSettings(CurveParameters(*parameters), item_number))


def compute_curves(parameters):
    """Return the student's curves for `parameters`, (a, b, c), indexed by θ."""
    result = simulate_parameters(parameters)
    curves = {"probability": result.probabilities, "information": result.information}
    return pd.DataFrame(curves, index=THETA_GRID.round(2))


def test_simulate_item_curves_match_closed_forms():
    baseline, difficult, steep, guessable = map(
        compute_curves, [(1, 0, 0), (1, 1, 0), (2, 0, 0), (2, 0, 0.3)]
    )
    assert baseline["probability"][0] == difficult["probability"][1] == pytest.approx(0.5)
    assert (baseline["information"].idxmax(), difficult["information"].idxmax()) == (0, 1)
    # Without guessing, the maximum information is a² / 4.
    assert (baseline["information"].max(), steep["information"].max()) == pytest.approx((0.25, 1))
    assert guessable["probability"][-4] == pytest.approx(0.3, abs=0.001)
    assert (guessable["information"] < steep["information"]).all()


def test_simulate_item_verdict_states_peak_of_information_curve():
    result = simulate_parameters((2, 0, 0.3))
    assert f"near θ = {THETA_GRID[result.information.argmax()]:.1f}," in result.verdict


def test_simulate_item_published_curve_fits_observed_proportions():
    result = simulate_parameters(get_published_parameters(39), item_number=39)
    probabilities = np.interp(ABILITY_LEVELS, THETA_GRID, result.probabilities)
    assert np.abs(probabilities - result.observed_proportions).mean() < 0.03


def test_get_published_parameters_matches_exercise_answer():
    item_1, item_71 = get_published_parameters(1), get_published_parameters(71)
    assert (item_71.discrimination, item_71.difficulty, item_1.difficulty) == (2.98, 0.21, -5.67)
    assert compute_curves(item_71)["information"][0] > 50 * compute_curves(item_1)["information"][0]


def test_build_export_table_marks_rows_as_simulated():
    table = simulate_parameters((1, 0, 0), item_number=71).build_export_table()
    assert table.columns.tolist() == ["id", "true_theta", "item_71"]
    assert table["id"].str.startswith("simulated-").all()
