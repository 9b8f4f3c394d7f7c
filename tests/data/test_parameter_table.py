import pandas as pd
import pytest
from numpy.testing import assert_allclose

import faceperc
from faceperc.data.parameter_table import parse_parameter_table


@pytest.mark.parametrize(
    "text",
    [
        "item,a,b,c\nq1,2,0.5,0.2\nq2,1,-1,0.1\n",
        '"","a","b","g","u"\n"q1",2,0.5,0.2,1\n"q2",1,-1,0.1,1\n',
        '"","a1","d","g","u"\n"q1",2,-1,0.2,1\n"q2",1,1,0.1,1\n',
        '"","Gussng","Dffclt","Dscrmn"\n"q1",0.2,0.5,2\n"q2",0.1,-1,1\n',
        "name;a;b;c;d\nq1;2;0,5;0,2;1\nq2;1;-1;0,1;1\n",
    ],
    ids=["faceperc", "mirt", "mirt slope and intercept", "ltm", "upper asymptote"],
)
def test_load_model_reads_parameter_table_of_each_program(text):
    model = faceperc.load_model(text.encode(), name="items.csv").parameters
    assert model.names == ("q1", "q2")
    parameters = [model.discrimination, model.difficulty, model.guessing]
    assert_allclose(parameters, [[2, 1], [0.5, -1], [0.2, 0.1]])


def test_parse_parameter_table_defaults_to_numbered_items_and_zero_guessing():
    model, _ = parse_parameter_table(pd.DataFrame({"a": [1, 2], "b": [0, 1]}))
    assert model.names == ("item_1", "item_2")
    assert not model.guessing.any()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"V1": 1, "V2": 0, "V3": 0.2}, "irtoys writes a, b, c"),
        ({"b": 0}, "both a and b"),
        ({"a": 1, "b": 0, "c": -1.1}, "not a probability"),
        ({"a": 1, "b": 0, "c": 0.2, "g": 0.1}, "could each be c"),
        ({"a": 1, "b": 0, "u": 0.9}, "upper asymptote"),
        ({"a": 1, "b": 0, "d": 0.9}, "d is neither"),
        ({"a": 1, "b": 0, "D": 1.7}, "d is neither"),
        ({"a1": 1, "a2": 1, "d": 0}, "several dimensions"),
        ({"a": "high", "b": 0}, "a is not a number for item_1"),
    ],
)
def test_parse_parameter_table_rejects_ambiguous_or_invalid_parameters(row, message):
    with pytest.raises(faceperc.InputError, match=message):
        parse_parameter_table(pd.DataFrame([row]))


@pytest.mark.parametrize("thresholds", [{"b": 0}, {"b1": 0, "b2": 1, "model": "grm"}])
def test_parse_parameter_table_warns_that_testlets_are_ignored(thresholds):
    table = pd.DataFrame({"a": [1, 2], **thresholds, "testlet": "q1,q2"})
    _, notes = parse_parameter_table(table)
    assert [note.code for note in notes if note.level == "warning"] == ["local-dependence"]
