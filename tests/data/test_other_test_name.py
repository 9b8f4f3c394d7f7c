"""The word "other" is a column's name like any other, and names no test."""

import pandas as pd
import pytest

import faceperc
from faceperc.data.request import MeasureRequest, ReadRequest
from faceperc.data.sample import Sample


def test_fitted_norms_find_score_column_named_other():
    request = ReadRequest((MeasureRequest(kind="totals", test="other"),))
    (measure,) = Sample(pd.DataFrame({"score": [9], "other": [3]})).read_data(request).measures
    assert measure.totals.values.tolist() == [3]


@pytest.mark.parametrize("stated", ["other=X", "PI20"])
def test_score_rejects_column_of_neither_test(stated):
    table = pd.DataFrame([{"age": 20, "sex": "F", "bfrt": 40, "cfmt": 50, "X": 45, "PI20": 44}])
    with pytest.raises(faceperc.InputError, match=f"'{stated.split('=')[0]}'.* 'bfrt' .*'cfmt'"):
        faceperc.score(table, ["bfrt", "cfmt"], score=stated)
