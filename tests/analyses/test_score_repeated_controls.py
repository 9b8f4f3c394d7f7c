"""Controls with several visits. The truth is the same analysis of their earliest visits alone."""

import numpy as np
import pandas as pd
import pytest

import faceperc


def simulate_controls(count):
    generator = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(count),
            "age": generator.integers(19, 24, count),
            "sex": "F",
            "bfrt": generator.integers(40, 52, count),
            "cfmt": generator.integers(45, 70, count),
        }
    )


def test_lab_check_and_correlation_use_earliest_visit():
    first = simulate_controls(22).assign(group=["control"] * 20 + ["case"] * 2)
    later = first.assign(age=first["age"] + 1, bfrt=first["bfrt"] + 2)
    expected, result = (
        faceperc.score(table, ["bfrt", "cfmt"], controls="group=control")
        for table in (first, pd.concat([later, first]))
    )
    for name in ("bfrt_lab_check", "cfmt_lab_check"):
        pd.testing.assert_frame_equal(result.tables[name], expected.tables[name])
    assert result.table["difference_p"].notna().tolist() == ([False] * 20 + [True] * 2) * 2
    np.testing.assert_allclose(result.table["difference_p"][22:], expected.table["difference_p"])
    assert any("40 rows are of 20 people" in note.text for note in result.notes)


def test_lab_check_minimum_counts_people():
    with pytest.raises(faceperc.InputError, match="3 scored controls"):
        faceperc.score(pd.concat([simulate_controls(3)] * 4), "bfrt", controls="all")
