import numpy as np
import pandas as pd
import pytest

from faceperc.base.errors import Question
from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from faceperc.io.reading import read_table
from tests.data.reading import expect_error, read_totals


def read_score_columns(columns, maximum=72, test="cfmt", **options):
    return read_totals(Sample(pd.DataFrame(columns), ReadOptions(**options)), maximum, test)


def test_read_totals_rounds_percent_to_nearest_total():
    for columns, options in [
        ({"CFMT (%)": [73.6, 100]}, {}),
        ({"score": ["73,6%", "100 %"]}, {}),
        ({"score": ["53/72", "72"]}, {}),
        ({"score": [73.6, 100]}, {"unit": "percent"}),
        ({"score": [0.736, 1]}, {"unit": "proportion"}),
    ]:
        assert read_score_columns(columns, **options).values.tolist() == [53, 72]


@pytest.mark.parametrize(
    "columns",
    [
        {"score": [61.1, 52.8, 50]},
        {"score": [80, 95, 60]},
        {"score": [80, 95, 88, 50, 55, 60, 61, 70]},
        {"CFMT %": [0.61, 0.9]},
    ],
)
def test_read_totals_raises_question_for_another_unit(columns):
    with expect_error("score-unit", "unit"):
        read_score_columns(columns)


def test_read_totals_isolates_invalid_score():
    totals = read_score_columns({"raw": [40, 80, 41.5, -1, "absent", None, 72, 0]})
    np.testing.assert_equal(totals.values, [40, *[np.nan] * 5, 72, 0])
    assert [bool(reason) for reason in totals.reasons] == np.isnan(totals.values).tolist()
    assert read_score_columns({"raw": [80]}).reasons[0] == "The score '80' is outside 0 to 72."


def test_read_totals_selects_column_by_test_name():
    columns = {"BFRT": [40], "CFMT total": [60], "CFMT RT": [900], "score": [1]}
    assert read_score_columns(columns).column == "CFMT total"
    assert read_score_columns(columns, 54, "bfrt").column == "BFRT"
    with expect_error("missing-column", "score"):
        read_score_columns({"CFMT total": [50]}, 54, "bfrt")
    with expect_error("ambiguous-column", "score"):
        read_score_columns({"CFMT pre": [50], "CFMT post": [55]})


def test_read_totals_is_nan_for_outlying_missing_code():
    totals = read_score_columns({"raw": [20, 25, 31, 38, 40, 44, -99, 999]}, None, "")
    assert np.isnan(totals.values).tolist() == [False] * 6 + [True] * 2


def test_read_totals_converts_published_percent_file(shared):
    sample = Sample(read_table(shared / "data" / "cfmt_percent.tsv"))
    totals = read_totals(sample, 72, "cfmt")
    assert (len(totals.values), np.isfinite(totals.values).sum()) == (73, 53)
    assert totals.values[:2].tolist() == [53, 44]
    assert sample.read_groups("group").levels == ("Control", "DP")


@pytest.mark.parametrize(
    "name",
    ["BFRT errors", "BFRT short form", "BFRT scaled score", "BFRT %ile", "CFMT-Aus", "CFMT+"],
)
def test_read_totals_raises_question_for_other_measure_or_form(name):
    with pytest.raises(Question) as raised:
        read_totals(Sample(pd.DataFrame({name: [15, 21]})), 54, name[:4].lower())
    assert raised.value.parameter == "score"


def test_read_totals_prefers_generic_total_to_flag():
    table = pd.DataFrame({"bfrt_complete": [2, 2], "Total": [40, 41]})
    assert read_totals(Sample(table), 54, "bfrt").values.tolist() == [40, 41]


@pytest.mark.parametrize("times", [[987, 1.234, 850], ["987", "1,234", "850"]])
def test_read_totals_rejects_ambiguous_thousands_separator(times):
    with expect_error("invalid-value", match="thousands"):
        read_totals(Sample(pd.DataFrame({"score": times})))


def test_read_totals_reads_fraction_of_maximum_as_raw():
    table = pd.DataFrame({"BFRT %": ["40/54", "50", "60/54"]})
    np.testing.assert_equal(read_totals(Sample(table), 54, "bfrt").values, [40, 27, np.nan])


@pytest.mark.parametrize("name", ["BFRT (/27)", "BFRT /60", "BFRT (out of 100)", "BFRT % (max 27)"])
def test_read_totals_rejects_header_with_another_maximum(name):
    with expect_error("score-unit" if "100" in name else "test-form", match="out of"):
        read_totals(Sample(pd.DataFrame({name: [20, 21]})), 54, "bfrt")


def test_read_totals_accepts_header_with_expected_maximum():
    assert read_totals(Sample(pd.DataFrame({"BFRT (/54)": [20]})), 54, "bfrt").values == [20]
    assert read_totals(
        Sample(pd.DataFrame({"BFRT /100": [50]}), ReadOptions(unit="percent")), 54, "bfrt"
    ).values == [27]


@pytest.mark.parametrize(
    ("scores", "codes"),
    [
        ([44, 45, 47, 42, 46, 48, 43, 33], [99, -9, -1]),
        ([0, 1, 5, 7, 3, 9, -1], [-9]),
        ([-2, 0, 5, 7, 3, -1, -8], [-99]),
    ],
)
def test_read_totals_distinguishes_missing_codes_from_scores(scores, codes):
    values = read_totals(Sample(pd.DataFrame({"score": scores + codes}))).values
    assert values[~np.isnan(values)].tolist() == scores
