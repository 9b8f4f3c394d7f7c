"""`compare_cases` with repeated controls. The truth is the test on one row a control."""

import numpy as np
import pandas as pd
import pytest

from faceperc import compare_cases


@pytest.fixture
def controls():
    first, second = np.random.default_rng(0).normal(50, 8, (2, 12)).round()
    return pd.DataFrame({"id": range(12), "age": range(20, 32), "score": first, "words": second})


@pytest.mark.parametrize(
    "options", [{}, {"covariate": "age=25"}, {"second": "words", "second_value": 55}]
)
def test_duplicated_controls_change_nothing(controls, options):
    expected, result = (
        compare_cases(table, value=33, **options) for table in (controls, pd.concat([controls] * 3))
    )
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table)
    assert result.verdict == expected.verdict
    assert any("36 rows are of 12 people" in note.text for note in result.notes)
    assert not any("left out" in note.text for note in result.notes)


def test_earliest_scored_visit_is_used_and_visits_are_not_averaged(controls):
    later = controls.assign(age=controls["age"] + 1, score=50)
    unscored = controls.assign(age=controls["age"] - 1, score=np.nan)
    result = compare_cases(pd.concat([later, unscored, controls]), value=33)
    pd.testing.assert_frame_equal(result.table, compare_cases(controls, value=33).table)


def test_covariate_keeps_the_ages_of_later_visits(controls):
    visits = pd.concat([controls.assign(age=age) for age in (6, 8, 10)])
    assert compare_cases(visits, value=33, covariate="age=9").table["df"].tolist() == [10]


def test_case_with_the_id_of_a_control_gives_warning(controls):
    table = pd.concat([controls.assign(group="control"), controls[:1].assign(group="case")])
    result = compare_cases(table, controls="group=control")
    assert "case-among-controls" in [note.code for note in result.notes]
