"""Which rows are one person. The truth is how each table was constructed."""

import numpy as np
import pandas as pd
import pytest

from faceperc.data.sample import Sample

SEXES = list("FFMMFMFMMF")
OTHER_SEXES = list("FMMFMMFFMM")
SERIAL_IDS = list(range(1, 11))


def read_people(**columns):
    sample = Sample(pd.DataFrame(columns).assign(score=1))
    codes = sample.person_codes
    notes = [note.text for note in sample.notes if note.code == "shared-ids"]
    return None if codes is None else codes.tolist(), notes


@pytest.mark.parametrize(
    "columns", [{"age": [6, 6]}, {"id": [1, 2, 3]}, {"id": ["1", "01", None, None, "NA", "NA"]}]
)
def test_person_codes_are_none_without_repeated_ids(columns):
    assert read_people(**columns) == (None, [])


def test_equal_ids_share_a_code_and_blank_ids_do_not():
    assert read_people(id=["a", "b", "a ", None, None]) == ([0, 1, 0, 2, 3], [])


def test_spellings_and_blanks_do_not_contradict_an_id():
    assert read_people(
        id=list("aaabbb"),
        sex=["F", "female", None, "m", "1", "M"],
        dob=["2015-03-04", "4/3/2015", None, *["2016-01-20"] * 3],
    ) == ([0, 0, 0, 1, 1, 1], [])


@pytest.mark.parametrize(
    "attribute", [{"sex": list("FMFFMM")}, {"dob": [2015, 2016, 2015, 2015, 2014, 2014]}]
)
def test_conflict_splits_only_that_id(attribute):
    codes, (note,) = read_people(id=list("aabbcc"), **attribute)
    assert codes == [0, 1, 2, 2, 3, 3]
    assert note.endswith("differs: 'a'.")


@pytest.mark.parametrize("column", ["group", "site", "source_file", "unrecognized"])
def test_restarted_ids_are_not_merged_where_sex_agrees_by_chance(column):
    scope = {column: ["x"] * 10 + ["y"] * 10}
    codes, notes = read_people(id=SERIAL_IDS * 2, sex=SEXES + OTHER_SEXES, **scope)
    assert codes is None
    assert len(notes) == 1


def test_visits_within_a_site_are_merged():
    sites = ["x"] * 10 + ["y"] * 10
    codes, (note,) = read_people(id=SERIAL_IDS * 4, sex=(SEXES + OTHER_SEXES) * 2, site=sites * 2)
    assert codes == [*range(20)] * 2
    assert "'site'" in note


@pytest.mark.parametrize(
    ("files", "columns", "person_count"),
    [
        (["york.csv", "leeds.csv"], {}, 20),
        (["york.csv", "leeds.csv"], {"sex": SEXES * 2}, 10),
        (["york.csv", "leeds.csv"], {"id": [f"5f{index}e77" for index in SERIAL_IDS] * 2}, 10),
        (["wave1.csv", "wave2.csv"], {}, 10),
    ],
)
def test_serial_ids_in_two_files_are_merged_only_with_evidence(files, columns, person_count):
    codes, notes = read_people(**{"id": SERIAL_IDS * 2} | columns, source_file=np.repeat(files, 10))
    assert len(set(codes or range(20))) == person_count
    assert len(notes) == (person_count == 20)


def test_files_of_one_run_each_are_merged_by_id():
    assert read_people(id=[1, 1, 2, 2], source_file=list("abcd")) == ([0, 0, 1, 1], [])


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ["study"] * 8},
        {"id": ["control"] * 8 + ["patient"]},
        {"id": np.repeat(list("abc"), 10), "sex": SEXES * 3},
        {"id": np.repeat(list("abc"), 12), "source_file": np.repeat(list("abc"), 12)},
    ],
)
def test_constant_or_class_code_is_not_a_person(columns):
    codes, notes = read_people(**columns)
    assert codes is None
    assert len(notes) == 1


@pytest.mark.parametrize(
    ("columns", "is_one_person"),
    [
        ({"id": "A17", "age": [7, 8, 9, 10]}, True),
        ({"id": "A17", "age": range(5, 25), "sex": "F"}, True),
        ({"id": "A17", "age": range(5, 25)}, False),
        ({"id": "A17", "age": range(5, 75), "sex": "F"}, False),
        ({"id": "A17", "age": [7, 8, 9, 10], "sex": list("FFMF")}, False),
        ({"id": "Anonymous", "age": [7, 8, 9, 10], "sex": "F"}, False),
    ],
)
def test_id_that_fills_table_with_ages_is_one_person_unless_contradicted(columns, is_one_person):
    codes, notes = read_people(**columns)
    assert codes == ([0] * len(columns["age"]) if is_one_person else None)
    assert len(notes) == (not is_one_person)
