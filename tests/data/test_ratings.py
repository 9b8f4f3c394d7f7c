"""Reading ratings. The truth is the matrix of ratings that each table was written from."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faceperc
from faceperc.base.arrays import BLANK
from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from tests.data.reading import expect_error

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]
NAMES = [f"q{number}" for number in range(1, 9)]
PI20_REVERSED = "PI8,PI9,PI13,PI17,PI19"


def draw_points(person_count=200, seed=0):
    generator = np.random.default_rng(seed)
    latent = generator.normal(size=(person_count, 1)) + generator.normal(size=(person_count, 8))
    return np.digitize(latent, [-1.5, -0.5, 0.5, 1.5])


POINTS = draw_points()


def build_table(cells=POINTS + 1, names=NAMES):
    people = {"id": range(len(cells)), "age": 20 + np.arange(len(cells)) % 30, "education": 3}
    return pd.DataFrame(people).join(pd.DataFrame(cells, columns=names)).assign(total=25)


def read_ratings(table, **options):
    return Sample(table, ReadOptions(**{"ratings": True} | options)).read_responses()


def get_limits(data):
    return [(item.minimum, item.maximum) for item in data.rating_scale.items]


def find_note(data, code):
    return next((note for note in data.notes if note.code == code), None)


def test_small_whole_numbers_raise_a_question_that_offers_both_readings():
    with expect_error("key-needed", "key", match="ratings=True"):
        read_ratings(build_table(), ratings=False)


@given(st.sampled_from([-2, 0, 1]), st.sets(st.sampled_from(NAMES)), st.integers(0, 99))
def test_points_do_not_depend_on_the_origin_or_the_reversed_items(minimum, names, seed):
    points = draw_points(seed=seed)
    table = build_table(np.where(np.isin(NAMES, list(names)), 4 - points, points) + minimum)
    data = read_ratings(table, reverse=sorted(names))
    assert data.names == tuple(NAMES)
    assert (data.values == points).all()
    assert get_limits(data) == [(minimum, minimum + 4)] * 8
    assert not find_note(data, "opposed-items")


def test_reverse_accepts_item_numbers():
    assert read_ratings(build_table(), reverse="2,q5").rating_scale.reversed_items == ("q2", "q5")


def test_opposed_items_are_named_and_not_reversed():
    points = np.where(np.isin(NAMES, ["q2", "q5", "q6"]), 4 - POINTS, POINTS)
    data = read_ratings(build_table(points + 1))
    note = find_note(data, "opposed-items")
    assert [name for name in NAMES if name in note.text] == ["q2", "q5", "q6"]
    assert note.parameter == "reverse"
    assert (data.values == points).all()


def test_reversing_twice_is_reported():
    note = find_note(read_ratings(build_table(), reverse="q2"), "opposed-items")
    assert "q2" in note.text
    assert "after being reversed" in note.text


def test_binary_items_leave_no_doubt_about_limits_of_reversed_rating():
    table = build_table()
    table["q1"] = (table["q1"] > 3).astype(int)
    assert "rating-limits" not in {note.code for note in read_ratings(table, reverse="q2").notes}


def test_reversal_uses_the_common_limits_if_nobody_chose_an_end():
    table = build_table()
    table["q2"] = table["q2"].clip(upper=4)
    data = read_ratings(table, reverse="q2")
    assert (data.values[:, 1] == 5 - table["q2"]).all()
    assert find_note(data, "rating-limits")
    stated = read_ratings(table, reverse="q2", rating_scale=["1:5", "q2=1:4"])
    assert (stated.values[:, 1] == 4 - table["q2"]).all()


def test_items_with_fewer_ratings_have_their_own_limits():
    table = build_table()
    table["q2"] = table["q2"].clip(upper=3)
    table["q3"] = (table["q3"] > 3).astype(int)
    table["q4"] = np.where(table["q4"] > 3, "Yes", "no")
    data = read_ratings(table, reverse="q2,q3")
    assert get_limits(data)[:5] == [(1, 5), (1, 3), (0, 1), (0, 1), (1, 5)]
    assert (data.values[:, 1] == 3 - table["q2"]).all()
    assert (data.values[:, 2] == 1 - table["q3"]).all()


@pytest.mark.parametrize(
    "labels",
    [
        AGREEMENT,
        [label.upper() for label in AGREEMENT],
        ["never", "Seldom", "sometimes", "Often", "Always"],
        ["Disagree strongly", "Disagree a little", "Neutral", "Agree a little", "Agree strongly"],
        ["1 - Nie", "2", "3", "4", "5 - Immer"],
        ["Low (1)", "Lowish (2)", "Mid (3)", "Highish (4)", "High (5)"],
    ],
)
def test_labels_are_read_in_their_order(labels):
    data = read_ratings(build_table(np.array(labels)[POINTS]))
    assert (data.values == POINTS).all()
    assert get_limits(data) == [(1, 5)] * 8


def test_known_labels_need_no_option_and_keep_an_unchosen_label():
    points = np.maximum(POINTS, 1)
    data = read_ratings(build_table(np.array(AGREEMENT)[points]), ratings=False)
    assert (data.values == points).all()


def test_ordered_categorical_keeps_its_order():
    dtype = pd.CategoricalDtype(list("ebdac"), ordered=True)
    table = build_table(np.array(list("ebdac"))[POINTS]).astype(dict.fromkeys(NAMES, dtype))
    assert (read_ratings(table).values == POINTS).all()


def test_questions_as_headers_are_items():
    names = [f"I need a long time to learn face number {word}" for word in "abcdefgh"]
    data = read_ratings(build_table(np.array(AGREEMENT)[POINTS], names), ratings=False)
    assert data.names == tuple(names)


@pytest.mark.parametrize(
    "stated",
    ["zero|bad|so-so|Yes, fine|ace", ["zero", "bad", "so so", "yes fine", "ace"]],
)
def test_unknown_labels_need_their_order(stated):
    table = build_table(np.array(["zero", "bad", "so-so", "Yes, fine", "ace"])[POINTS])
    with expect_error("rating-order", "rating_scale"):
        read_ratings(table)
    assert (read_ratings(table, rating_scale=stated).values == POINTS).all()


@pytest.mark.parametrize("code", [9, 99, -99, -1, "Prefer not to say", "9 - Don't know"])
def test_codes_for_no_response_are_blank(code):
    table = build_table().astype({"q3": object})
    table.loc[:19, "q3"] = code
    data = read_ratings(table, reverse="q1")
    assert (data.values[:20, 2] == BLANK).all()
    assert (data.values[:, 0] == 4 - POINTS[:, 0]).all()
    assert find_note(data, "missing-ratings")


@pytest.mark.parametrize("typo", [0, 6])
def test_rare_end_raises_a_question(typo):
    table = build_table()
    table.loc[0, "q3"] = typo
    with expect_error("rating-scale", "rating_scale", match="1:5"):
        read_ratings(table)
    data = read_ratings(table, rating_scale="1:5")
    assert data.values[0, 2] == BLANK
    assert find_note(data, "invalid-ratings").level == "warning"


def test_frequent_unknown_label_raises_a_question():
    table = build_table(np.array(AGREEMENT)[POINTS])
    table.loc[:19, "q3"] = "Unsure"
    with expect_error("response-code", "missing", match="Unsure"):
        read_ratings(table)
    assert (read_ratings(table, missing="unsure").values[:20, 2] == BLANK).all()


@pytest.mark.parametrize(("suffix", "write"), [("sav", "write_sav"), ("dta", "write_dta")])
def test_value_labels_give_the_limits_and_the_missing_codes(tmp_path, suffix, write):
    ratings = np.minimum(POINTS + 1, 4)
    ratings[:30, 0] = 6
    labels = dict(enumerate([*AGREEMENT, "Prefer not to say"], start=1))
    path = tmp_path / f"survey.{suffix}"
    value_labels = dict.fromkeys(NAMES, labels)
    getattr(pyreadstat, write)(build_table(ratings), path, variable_value_labels=value_labels)
    data = read_ratings(faceperc.read_table(path), ratings=False, reverse="q2")
    assert (data.values[:30, 0] == BLANK).all()
    assert (data.values[:, 1] == 5 - ratings[:, 1]).all()
    assert data.rating_scale.items[0].labels == tuple(AGREEMENT)


def test_two_questionnaires_raise_a_question():
    table = build_table(names=[*NAMES[:4], "aq1", "aq2", "aq3", "aq4"])
    with expect_error("ambiguous-column", "items", match="aq1:aq4"):
        read_ratings(table)


def test_item_with_a_reversal_suffix_stays_in_its_series():
    table = build_table().rename(columns={"q2": "q2_r"})
    assert len(read_ratings(table).names) == 8
    with expect_error("ambiguous-column", "items", match="recoded copies"):
        read_ratings(table.assign(q2=6 - table["q2_r"]))


def test_ratings_are_found_beside_a_longer_binary_test():
    binary = pd.DataFrame(np.tile(POINTS > 2, 5).astype(int)).add_prefix("cfmt_")
    table = build_table().join(binary)
    assert read_ratings(table).names == tuple(NAMES)
    assert read_ratings(table, ratings=False).names == tuple(binary)


def test_one_row_a_rating_is_read():
    table = build_table().melt("id", NAMES, "item", "response")
    assert (read_ratings(table).values == POINTS).all()


@pytest.mark.parametrize("options", [{"score": "+".join(NAMES)}, {"ratings": True}])
def test_sum_of_ratings_is_reversed(options):
    table = build_table().drop(columns="total").astype({"q3": float})
    table.loc[0, "q3"] = np.nan
    totals = Sample(table, ReadOptions(reverse="q2", **options)).read_scores()
    expected = table[NAMES].assign(q2=6 - table["q2"]).sum(axis=1, skipna=False)
    np.testing.assert_array_equal(totals.values, expected)
    assert totals.reasons[0] == "There is no rating of q3."


def test_reversed_sum_of_few_rows_needs_the_limits():
    table, options = build_table().head(2), {"score": "q1+q2+q3", "reverse": "q2"}
    with expect_error("rating-scale", "rating_scale"):
        Sample(table, ReadOptions(**options)).read_scores()
    totals = Sample(table, ReadOptions(rating_scale="1:5", **options)).read_scores()
    assert totals.values.tolist() == (table["q1"] + 6 - table["q2"] + table["q3"]).tolist()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"key": [1] * 8}, "conflicting-options"),
        ({"blank_wrong": True}, "conflicting-options"),
        ({"rating_scale": "5:1"}, "invalid-option"),
        ({"rating_scale": "0:100"}, "invalid-option"),
        ({"rating_scale": "low,high,low"}, "invalid-option"),
        ({"reverse": "q9"}, "unknown-column"),
    ],
)
def test_invalid_options_are_refused(options, code):
    with expect_error(code):
        read_ratings(build_table(), **options)


def test_pi20_item_3_is_named_after_the_key_is_applied(shared):
    table = faceperc.read_table(shared / "data" / "pi20.csv")
    for reverse, expected in ((None, [3, 8, 9, 13, 17, 19]), (PI20_REVERSED, [3])):
        data = read_ratings(table, reverse=reverse)
        text = find_note(data, "opposed-items").text
        assert len(data.names) == 20
        assert [number for number in range(1, 21) if f"PI{number} " in text] == expected


def test_anxiety_needs_no_items_option(shared):
    data = read_ratings(faceperc.read_table(shared / "data" / "anxiety.csv"))
    assert get_limits(data) == [(1, 5)] * 29
    assert [note.code for note in data.notes] == ["rating-scale"]
