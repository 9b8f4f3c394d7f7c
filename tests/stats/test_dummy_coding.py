"""Dummy coding, against pandas."""

import numpy as np
import pandas as pd

from faceperc.stats.dummy_coding import build_dummy_columns


def test_build_dummy_columns_matches_pandas():
    codes = np.array([2, 0, 1, np.nan, 2, 5])
    expected = pd.get_dummies(codes, drop_first=True, dtype=float).to_numpy()
    np.testing.assert_array_equal(build_dummy_columns(codes, [1, 2, 5]), expected, strict=True)


def test_build_dummy_columns_has_no_columns_without_levels():
    assert build_dummy_columns(np.zeros(3), []).shape == (3, 0)
