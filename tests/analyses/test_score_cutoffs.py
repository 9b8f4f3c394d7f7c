import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc import InputError
from faceperc.analyses.score.cutoffs import Cutoff, parse_cutoffs


@pytest.mark.parametrize(
    ("option_value", "expected"),
    [
        ("−1.5 SD", [Cutoff(-1.5)]),
        ("-2sd, +2sd", [Cutoff(-2), Cutoff(2)]),
        ([42, ">=68"], [Cutoff(42, is_in_sds=False), Cutoff(68, is_in_sds=False, sign=">")]),
        ("", [Cutoff(-1), Cutoff(-2)]),
    ],
)
def test_parse_cutoffs_accepts_common_spellings(option_value, expected):
    assert list(parse_cutoffs(option_value)) == expected


@given(st.text("0123456789+-−<>=.,; sdz%e"))
def test_parse_cutoffs_returns_cutoffs_or_raises_input_error(text):
    try:
        assert parse_cutoffs(text)
    except InputError as error:
        assert error.parameter == "cutoff"  # noqa: PT017
