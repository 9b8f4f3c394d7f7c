import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError
from faceperc.data.item_names import select_items
from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from faceperc.io.reading import read_table
from tests.data.reading import expect_error, read_items

NAMES = [f"item_{number}" for number in range(1, 13)]
TRUTH = np.random.default_rng(1).integers(0, 2, (20, 12))
TABLE = pd.DataFrame(TRUTH, columns=NAMES)


def rename_items(pattern, start=1):
    return TABLE.set_axis(
        [pattern.format(number) for number in range(start, start + 12)], axis="columns"
    )


@pytest.mark.parametrize(
    "table",
    [
        TABLE[sorted(NAMES)],
        rename_items("CFMT{:02d}").iloc[:, ::-1],
        rename_items("item_{}", start=0),
        pd.DataFrame(TRUTH),
        TABLE.astype(bool),
        TABLE.astype("category"),
        TABLE.map({0: "Incorrect", 1: " correct"}.get),
        TABLE.assign(gender=TRUTH[:, 0], major=1, med_1=0, med_2=1, practice_1=1, practice_2=0),
        rename_items("q{}_acc").join(rename_items("q{}_rt") * 300 + 400).sort_index(axis="columns"),
    ],
)
def test_read_items_matches_by_name_or_number(table):
    responses = read_items(Sample(table), NAMES)
    assert responses.values.dtype == np.int8
    np.testing.assert_equal(responses.values, TRUTH)
    assert len(Sample(table).read_responses().names) == 12


@pytest.mark.parametrize(
    "table", [TABLE.iloc[:, :8], TABLE.assign(item_13=1), rename_items("Q{}", 5)]
)
def test_read_items_raises_question_for_possibly_shifted_items(table):
    with expect_error("item-mismatch", "items"):
        read_items(Sample(table), NAMES)


def test_read_items_applies_items_option():
    part = read_items(Sample(TABLE[sorted(NAMES)], ReadOptions(items="item_1:item_8")), NAMES)
    assert part.is_present.tolist() == [True] * 8 + [False] * 4
    np.testing.assert_equal(part.values, np.where(part.is_present, TRUTH, BLANK))
    shifted = read_items(Sample(rename_items("Q{}", 5), ReadOptions(items="q*")), NAMES)
    np.testing.assert_equal(shifted.values, TRUTH)
    assert select_items(NAMES, "2:4, item_9") == ["item_2", "item_3", "item_4", "item_9"]
    assert select_items(["a", "b", "b_rt", "c", "d"], "a:c") == ["a", "b", "c"]


def test_read_items_reads_subset_from_complete_or_partial_table():
    for table in (TABLE, rename_items("q{}", start=0), TABLE.iloc[:, 4:8]):
        np.testing.assert_equal(
            read_items(Sample(table), NAMES[4:8], all_items=NAMES).values, TRUTH[:, 4:8]
        )


ITEM_NUMBERS = st.integers(1, 12)
SELECTIONS = st.one_of(
    ITEM_NUMBERS.map(lambda number: (f"Item {number:02d}", [number])),
    st.builds(
        lambda template, ends: (template.format(*ends), range(ends[0], ends[1] + 1)),
        st.sampled_from(["{}:{}", "item_{} : item_{}"]),
        st.tuples(ITEM_NUMBERS, ITEM_NUMBERS).map(sorted),
    ),
    st.sampled_from([("item_1*", [1, 10, 11, 12]), ("*_1?", [10, 11, 12]), ("*_[27]", [2, 7])]),
)
"""A name, a range or a glob, and the numbers of the items that it selects."""


@given(st.lists(SELECTIONS, min_size=1, max_size=4))
def test_select_items_returns_union_of_names_ranges_and_globs(selections):
    expected = dict.fromkeys(f"item_{number}" for _, numbers in selections for number in numbers)
    assert select_items(NAMES, ", ".join(text for text, _ in selections)) == list(expected)


@given(st.text("item_0129:*?[],- ²٣", max_size=14))
def test_select_items_returns_columns_or_input_error_for_any_text(text):
    try:
        selected = select_items(NAMES, text)
        is_expected = 0 < len(selected) == len(set(selected) & set(NAMES))
    except InputError as error:
        is_expected = (error.code, error.parameter) == ("unknown-column", "items")
    assert is_expected


@given(st.permutations(NAMES), st.integers(1, 12), st.integers(0, 11))
def test_select_items_range_is_independent_of_column_order(columns, first, extent):
    last = min(12, first + extent)
    assert select_items(columns, f"item_{first}:item_{last}") == NAMES[first - 1 : last]


@pytest.mark.parametrize("code", [9, -99, 2, "skip"])
def test_read_responses_raises_question_for_unknown_code(code):
    table = TABLE.astype(object)
    table.loc[3, "item_5"] = code
    with expect_error("response-code", "missing", "row 4 of column 'item_5'") as raised:
        Sample(table).read_responses()
    assert list(raised.value.choices) == [str(code)]
    assert Sample(table, ReadOptions(missing=code)).read_responses().values[3, 4] == BLANK
    assert (
        Sample(table, ReadOptions(missing=code, blank_wrong=True)).read_responses().values[3, 4]
        == 0
    )


def test_read_responses_detects_unnumbered_items():
    table = TABLE.iloc[:, :6].set_axis(["consent", "cat", "dog", "owl", "eel", "major"], axis=1)
    assert Sample(table).read_responses().names == ("cat", "dog", "owl", "eel")


def test_read_responses_enforces_item_limit():
    with expect_error("limit-exceeded", match="limit is 500"):
        Sample(pd.DataFrame(np.eye(3, 501))).read_responses()


@pytest.mark.parametrize(
    "key",
    [
        ["A", "C", "B"],
        {"q3": "b", "Q1": "a", "q2": "c"},
        pd.DataFrame({"Item": [1, 2, 3], "Answer": list("ACB")}),
        pd.DataFrame({"q1": ["A"], "q2": ["C"], "q3": ["B"]}),
        pd.DataFrame({"q1": ["q2", "q3"], "A": ["C", "B"]}),
    ],
)
def test_read_responses_accepts_key_formats(key):
    table = pd.DataFrame({"q1": ["A", "b"], "q2": ["C", None], "q3": ["A", "B"], "age": [8, 9]})
    responses = Sample(table, ReadOptions(key=key)).read_responses()
    assert responses.values.tolist() == [[1, 1, 0], [0, BLANK, 1]]
    assert [responses.labels[index].upper() for index in responses.key] == list("ACB")


@pytest.mark.parametrize(
    ("name", "shape"),
    [("msatb", (1407, 20)), ("verbal", (316, 24)), ("ability", (1525, 16)), ("lsat7", (1000, 5))],
)
def test_read_responses_matches_pandas_on_real_files(shared, name, shape):
    path = shared / "data" / f"{name}.csv"
    values = Sample(read_table(path)).read_responses().values
    assert values.shape == shape
    np.testing.assert_equal(values, pd.read_csv(path).iloc[:, : shape[1]].fillna(BLANK).to_numpy())


def test_read_responses_scores_sat12_with_key(shared):
    data, key = shared / "data" / "sat12.csv", shared / "data" / "sat12_key.csv"
    chosen = pd.read_csv(data).to_numpy()
    truth = np.where(chosen == 8, BLANK, chosen == pd.read_csv(key)["key"].to_numpy())
    np.testing.assert_equal(
        Sample(read_table(data), ReadOptions(key=key)).read_responses().values, truth
    )


@pytest.mark.parametrize("others", ["race___{}", "med_{}", "q{}_resp"])
def test_read_responses_excludes_other_binary_series(others):
    items = tuple(f"q{number}_corr" for number in range(1, 7))
    table = pd.DataFrame(np.eye(12, dtype=int), columns=[*map(others.format, range(1, 7)), *items])
    assert Sample(table).read_responses().names == items


def test_read_responses_raises_question_for_transposed_table():
    table = pd.DataFrame({"item": [1, 2], "P1": [1, 0], "P2": [0, 0], "P3": [1, 1]})
    with expect_error("transposed-table"):
        Sample(table).read_responses()
