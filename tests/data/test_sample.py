from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc.base.errors import InputError
from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from faceperc.io.reading import read_table
from tests.data.reading import expect_error, read_ages, read_sexes, read_totals

PEOPLE = pd.DataFrame(
    {
        "Group": ["DP", "control", "Control ", None],
        "gender": [1, 0, 0, 1],
        "age": ["20", "20;6", "31", "."],
        7: [[1], [2], [3], [4]],
    },
    index=pd.Index([7, 7, 3, 1], name="subject"),
)


def test_sample_does_not_modify_its_input():
    table = PEOPLE.copy()
    sample = Sample(table, ReadOptions(where={"gender": 0}, missing=31))
    assert sample.ids.tolist() == ["7", "3"]
    assert sample.has_ages
    sample.table.loc[0, "gender"] = 5
    pd.testing.assert_frame_equal(table, PEOPLE)
    assert table.attrs == {}


def test_read_groups_orders_levels():
    sample = Sample(PEOPLE)
    assert sample.read_groups("group").codes.tolist() == [1, 0, 0, -1]
    assert sample.read_groups("group", reference="dp").codes.tolist() == [0, 1, 1, -1]
    assert sample.read_groups("sex").levels == ("0", "1")
    assert sample.read_groups("age:20").codes.tolist() == [0, 1, 1, -1]


def test_read_covariate_returns_numbers_or_factor():
    sample = Sample(PEOPLE)
    np.testing.assert_equal(sample.read_covariate("age").values, [20, 20.5, 31, np.nan])
    assert sample.read_covariate("group").levels == ("control", "DP")


def test_sample_filters_rows_by_where():
    assert len(Sample(PEOPLE, ReadOptions(where=["group=dp", "group=CONTROL"])).table) == 3
    assert len(Sample(PEOPLE, ReadOptions(where=["group!=dp", "gender=1"])).table) == 1
    with expect_error("no-rows", "where"):
        Sample(PEOPLE, ReadOptions(where="group=case"))


def test_sample_notes_simulated_data():
    sample = Sample(pd.DataFrame({"id": ["simulated-0001"]}))
    assert sample.is_simulated
    assert "simulated" in sample.notes[0].text
    assert not Sample(PEOPLE).is_simulated


def test_sample_rejects_misspelled_option():
    with pytest.raises(TypeError, match="femal"):
        Sample(PEOPLE, ReadOptions(femal=2))
    with expect_error("invalid-option", "unit"):
        Sample(PEOPLE, ReadOptions(unit="percentage"))


HEADERS = "id|age|Age (months)|months|sex|dob|date|raw|CFMT %|q1|q2|q3|trial|item|correct|block"
CELLS = "|0|1|1|2|9|-99|8;6|0.5|1e400|F|m|NA|a|practice|TRUE|2010-03-21|1/2/03|75%|Mean|99999999999"


READERS = (read_ages, read_totals, partial(read_totals, maximum=72), Sample.read_responses)


@given(
    st.lists(st.sampled_from(HEADERS.split("|")), min_size=1, max_size=6),
    st.lists(st.lists(st.sampled_from(CELLS.split("|")), min_size=6, max_size=6), max_size=4),
)
def test_sample_returns_arrays_or_input_error_for_any_table(names, rows):
    text = "\n".join(",".join(row[: len(names)]) for row in [names, *rows])
    for read_values in (*READERS, read_sexes):
        try:
            sample = Sample(read_table(text.encode()))
            result = read_values(sample)
        except InputError as error:
            # `read_table` gives the second code to any exception that it did not expect.
            is_expected = error.code not in ("invalid-input", "unreadable-file")
        else:
            values = result and (result.female if read_values is read_sexes else result.values)
            is_expected = (
                read_values is read_sexes if values is None else len(values) == len(sample.ids)
            )
        assert is_expected


@given(
    st.lists(
        st.tuples(*map(st.sampled_from, [["8;6", "9.5", "", "x"], ["F", "m"], ["40", "NA", "-5"]])),
        min_size=1,
        max_size=4,
    )
)
def test_sample_returns_value_or_reason_for_each_row(rows):
    lines = [",".join([f"p{index}", *row]) for index, row in enumerate(rows)]
    sample = Sample(read_table("\n".join(["id,age,sex,raw", "a,7,F,39", *lines]).encode()))
    for result in (read_ages(sample), read_totals(sample, 72)):
        assert len(result.values) == len(rows) + 1
        np.testing.assert_equal(np.isnan(result.values), result.reasons != "")
    assert read_sexes(sample).female[1:].tolist() == [sex == "F" for _, sex, _ in rows]


def test_read_covariate_parses_age_column_of_any_name():
    sample = Sample(pd.DataFrame({"Age (y;m)": ["8;6", "20;3"]}))
    assert sample.read_covariate("Age (y;m)").values.tolist() == [8.5, 20.25]
    assert sample.read_groups("Age (y;m):20").codes.tolist() == [0, 1]
    assert sample.read_groups("Age (y;m)").levels == ("20;3", "8;6")
