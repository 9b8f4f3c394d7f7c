"""Stated correlations. The truth is the matrix that each form spells."""

import numpy as np
import pandas as pd
import pytest

from faceperc import InputError
from faceperc.data.correlations import parse_correlations

ALIASES = [("cfmt",), ("pi20", "PI20_total"), ("gfmt", "Glasgow")]
MATRIX = np.array([[1, 0.4, 0.5], [0.4, 1, -0.25], [0.5, -0.25, 1]])


@pytest.mark.parametrize(
    "value",
    [
        "cfmt:pi20=0.4,CFMT:GFMT=.5,Glasgow:PI20_total=-0.25",
        ["cfmt:pi20=0,4", "0.5", "pi20:gfmt=−0.25"],
        {("cfmt", "pi20"): 0.4, ("gfmt", "cfmt"): 0.5, "pi20:gfmt": -0.25},
        MATRIX,
        MATRIX.tolist(),
        pd.DataFrame(MATRIX, *[["CFMT", "PI20", "GFMT"]] * 2).iloc[::-1],
    ],
)
def test_parse_correlations_reads_each_form(value):
    assert parse_correlations(value, ALIASES) == pytest.approx(MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        "test,cfmt,pi20,gfmt\ncfmt,1,.4,.5\npi20,.4,1,-.25\ngfmt,.5,-.25,1\n",
        ",CFMT,PI20,GFMT\nCFMT,1,,\nPI20,.4,1,\nGFMT,.5,-.25,1\n",
        "gfmt,test,cfmt\n.5,cfmt,1\n-.25,pi20,.4\n1,gfmt,.5\n",
        "cfmt,pi20,gfmt\n1,.4,.5\n.4,1,-.25\n.5,-.25,1\n",
        "Table 2\n\nTest;Age;GFMT;PI20\nCFMT;0,1;0,5;0,4\nPI20;0;-0,25;—\n",
        "Measure,1,2,3\n1. CFMT,-,,\n2. PI20,.40**,-,\n3. GFMT,.50*,-.25,-\n",
    ],
)
def test_parse_correlations_reads_matrix_file_as_typed(text, tmp_path):
    (path := tmp_path / "r.csv").write_text(text, encoding="utf-8")
    assert parse_correlations([str(path)], ALIASES) == pytest.approx(MATRIX)


def test_parse_correlations_leaves_unstated_pairs_unknown():
    assert np.isnan(parse_correlations("cfmt:pi20=0.4", ALIASES)[2, :2]).all()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (1.2, "between −1 and 1, got 1.2"),
        ("cfmt:pi20=high", "got high for 'cfmt' and 'pi20'"),
        ("cfmt:bfrt=0.3", "names the test 'bfrt'"),
        ("cfmt=0.3", "a pair such as cfmt:pi20=0.5"),
        ("strong", "got 'strong'"),
        ("cfmt:pi20=0.3,pi20:cfmt=0.4", "two values"),
        (["0.3", "0.4"], "Name each pair"),
        (["0.9", "pi20:gfmt=-0.9"], "not positive definite"),
        (np.eye(2), "3 rows and columns"),
        (pd.DataFrame({"x": ["y"], "y": [0.5]}), "no pair of the tests"),
    ],
)
def test_parse_correlations_rejects_invalid_value(value, message):
    with pytest.raises(InputError, match=message) as raised:
        parse_correlations(value, ALIASES)
    assert raised.value.parameter == "correlation"
