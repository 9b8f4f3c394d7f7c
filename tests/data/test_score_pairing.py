"""Which test each column of the option `score` belongs to."""

import pytest

from faceperc import InputError
from faceperc.data.score_pairing import pair_score_columns

ALIASES = [("cfmt",), ("cfmt_aus", "total"), ("pi20",)]
COLUMNS = ["A", "B", "C", "x=1", "p, q", "CFMT total", "CFMT-Aus", "PI20_total", "Vocabulary total"]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (None, [None, None, None]),
        (["B", "C", "A"], ["B", "C", "A"]),
        ("B,C,A+B", ["B", "C", "A+B"]),
        (["PI20=A", "cfmt-aus=p, q"], [None, "p, q", "A"]),
        ({"pi20": "A"}, [None, None, "A"]),
        (["PI20_total", "CFMT-Aus", "CFMT total"], ["CFMT total", "CFMT-Aus", "PI20_total"]),
        (["x=1", "cfmt=A", "B"], ["A", "x=1", "B"]),
        (["Vocabulary total", "A", "B"], ["Vocabulary total", "A", "B"]),
        (["A", "pi20=A"], [None, None, "A"]),
    ],
)
def test_pair_score_columns_prefers_names_to_order(stated, expected):
    assert pair_score_columns(stated, ALIASES, COLUMNS) == expected


def test_pair_score_columns_skips_tests_that_a_header_names():
    assert pair_score_columns(["B", "A"], ALIASES, ["A", "B", "PI20"]) == ["B", "A", None]


def test_pair_score_columns_asks_when_several_tests_remain():
    with pytest.raises(InputError) as raised:
        pair_score_columns("A", ALIASES, ["A", "B", "PI20"])
    assert raised.value.questions
    assert ("cfmt_aus=A",) in raised.value.choices


@pytest.mark.parametrize("stated", [["A", "B", "C", "x=1"], ["cfmt=A", "cfmt=B"]])
def test_pair_score_columns_rejects_surplus_column(stated):
    with pytest.raises(InputError) as raised:
        pair_score_columns(stated, ALIASES, COLUMNS)
    assert (raised.value.code, raised.value.parameter) == ("repeated-option", "score")
