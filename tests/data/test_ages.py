import math
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc.base.errors import InputError
from faceperc.data.age_parsing import parse_age
from faceperc.data.dates import parse_date
from faceperc.data.options import ReadOptions
from faceperc.data.request import AgeRequest, ReadRequest
from faceperc.data.sample import Sample
from tests.data.reading import expect_error, read_ages


def read_age_columns(columns, unit=None, **options):
    return read_ages(Sample(pd.DataFrame(columns), ReadOptions(**options)), unit)


@pytest.mark.parametrize(
    "text", [8.5, "8,5", "8;6", "8:06", "8y 6m", "8 years, 6 months", "102 months", " 8.5 Yrs "]
)
def test_parse_age_accepts_equivalent_spellings(text):
    assert parse_age(text) == 8.5
    assert read_age_columns({"Age": [text]}).values.tolist() == [8.5]


@pytest.mark.parametrize("text", ["", "eight", "8;12", "-3", "8-10", "inf", "1e999", "8y 14m", "²"])
def test_parse_age_rejects_invalid_text(text):
    with expect_error("invalid-value"):
        parse_age(text)
    ages = read_age_columns({"age": [text, "9"]})
    assert ages.reasons[0]
    assert np.isnan(ages.values).tolist() == [True, False]


@given(st.integers(0, 99), st.integers(0, 11), st.sampled_from(["{};{}", "{}y {}m", "{}:{:02d}"]))
def test_parse_age_round_trips_years_and_months(years, months, form):
    assert parse_age(form.format(years, months), "months") == 12 * years + months


@given(
    st.integers(0, 9999),
    st.sampled_from(".,"),
    st.sampled_from(
        [("", 1), ("y", 1), (" years old", 1), (" Yrs", 1), (" months", 12), ("m", 12)]
    ),
)
def test_parse_age_converts_decimal_number_with_unit(hundredths, separator, unit):
    suffix, units_per_year = unit
    text = f" {hundredths // 100}{separator}{hundredths % 100:02d}{suffix} "
    assert parse_age(text) == pytest.approx(hundredths / 100 / units_per_year)


@given(st.text("0189.,;: -+eym/٣²", max_size=12) | st.text(max_size=8))
def test_parse_age_returns_age_or_input_error_for_any_text(text):
    assert parse_date(text).keys() <= {"dmy", "mdy"}
    try:
        is_expected = 0 <= parse_age(text) < math.inf
    except InputError as error:
        is_expected = error.code == "invalid-value" and "is not an age" in str(error)
    assert is_expected


def test_read_ages_converts_units():
    assert read_age_columns({"age_months": [102]}, "years").values.tolist() == [8.5]
    assert read_age_columns({"Age (years)": [8.5]}, "months").values.tolist() == [102]
    assert read_age_columns({"age": [102]}, "months").values.tolist() == [102]
    assert read_age_columns({"age": [102]}, "years", age_unit="months").values.tolist() == [8.5]
    assert read_age_columns({"age": [60, 130, 200]}).unit == "months"
    assert read_age_columns({"years": [8], "months": [6]}).values.tolist() == [8.5]
    assert read_age_columns({"age": [8], "age_months": [102]}, "years").values.tolist() == [8.5]


def test_read_ages_flags_whole_years():
    assert read_age_columns({"age": [8, 9]}).has_whole_years
    assert not read_age_columns({"age": ["8;0", "9;0"]}).has_whole_years


def test_read_ages_ignores_item_missing_code():
    ages = read_age_columns({"age": [9, 99, 999, 10, 11]}, missing=[9, 99])
    assert np.isnan(ages.values).tolist() == [False, True, True, False, False]


def test_read_ages_raises_question_for_months_after_point():
    with expect_error("age-unit", "age_unit"):
        read_age_columns({"age": [8.1, 8.11, 9.2, 7.5, 6.9, 10.3]})


@pytest.mark.parametrize(
    "birth", ["2010-03-21", "21/03/2010", "3/21/10", "21 March 2010", "Mar 21, 2010", 40258]
)
def test_read_ages_returns_integer_on_birthday(birth):
    assert read_age_columns({"DOB": [birth], "Test date": [date(2015, 3, 21)]}).values.tolist() == [
        5
    ]


def test_read_ages_raises_question_for_ambiguous_date_order():
    columns = {"birth": ["01/07/2010"], "tested": ["01/01/2019"]}
    with expect_error("date-order", "date_order"):
        read_age_columns(columns)
    assert read_age_columns(columns, date_order="dmy").values == pytest.approx([8.5], abs=0.01)
    assert read_age_columns(columns, date_order="mdy").values == pytest.approx([8.98], abs=0.01)


def test_read_ages_gives_reasons_for_invalid_dates():
    ages = read_age_columns({"dob": ["2020-01-01", None, "soon"], "test_date": ["2019-01-01"] * 3})
    assert np.isnan(ages.values).all()
    assert all(ages.reasons)


@given(st.dates(date(1990, 1, 1), date(2026, 1, 1)), st.integers(0, 30_000))
def test_read_ages_from_dates_is_within_two_days_of_mean_year(tested, days):
    birth = date.fromordinal(tested.toordinal() - days)
    ages = read_age_columns({"dob": [birth], "tested": [tested]})
    assert ages.values[0] == pytest.approx(days / 365.25, abs=2 / 365)


def test_read_ages_raises_question_for_years_months_header():
    with expect_error("age-unit", "age_unit"):
        read_ages(Sample(pd.DataFrame({"Age (years.months)": [8.6, 10.3]})))
    assert read_ages(Sample(pd.DataFrame({"Age (yy;mm)": ["8;6"]}))).values.tolist() == [8.5]


@pytest.mark.parametrize("ages", [[4, 13, 52, 104], [30, 94, 365, 734]])
def test_read_ages_raises_question_for_weeks_or_days_on_infant_norms(ages):
    request = ReadRequest(age=AgeRequest(unit="months", age_range=(0.5, 33.0)))
    with expect_error("age-unit", "age_unit"):
        Sample(pd.DataFrame({"age": ages})).read_data(request)
    in_months = Sample(pd.DataFrame({"age": [4, 13, 24, 40]})).read_data(request)
    assert in_months.ages.values.tolist() == [4, 13, 24, 40]


@pytest.mark.parametrize("ages", [[7.10, 8.03, 9.06, 7.09], ["6.11"], ["6.10"]])
def test_read_ages_raises_question_for_padded_months(ages):
    with expect_error("age-unit", "age_unit"):
        read_age_columns({"age": ages})
    assert read_age_columns({"age": ages}, age_unit="years").values.tolist() == list(
        map(float, ages)
    )


@pytest.mark.parametrize("ages", [[6.1], [8.08, 9], [6.11, 7.1, 8.03, 9.52]])
def test_read_ages_accepts_decimal_ages(ages):
    assert read_age_columns({"age": ages}).values.tolist() == ages


def test_read_ages_joins_years_and_months_by_row():
    rows = {
        (6, 9): 6.75,
        (25.5, None): 25.5,
        (30, None): 30,
        (8.5, 6): 8.5,
        (8, 102): 8.5,
        (None, 102): 8.5,
        (6, None): np.nan,
        (None, 6): np.nan,
        (8.5, 2): np.nan,
        (6, 102): np.nan,
        (8, -1): np.nan,
    }
    ages = read_age_columns(dict(zip(["age", "months"], zip(*rows, strict=True), strict=True)))
    np.testing.assert_equal(ages.values, list(rows.values()))
    assert ((ages.reasons != "") == np.isnan(ages.values)).all()


def test_read_ages_refines_whole_years_with_dates():
    table = {"age": [6, None, 6.5, 9, 6], "dob": [*["2010-01-01"] * 4, None], "date": "2016-12-31"}
    ages = read_age_columns(table)
    np.testing.assert_allclose(ages.values, [6.997, 6.997, 6.5, np.nan, 6], atol=1e-3)
    assert "dates do not give" in ages.reasons[3]
    assert read_age_columns(table, age="age").values[0] == 6


def test_read_ages_flags_whole_years_regardless_of_adults():
    assert read_age_columns({"age": [8, 9, 25.5]}).has_whole_years
    assert not read_age_columns({"age": [8.5, 9, 25]}).has_whole_years


def test_grade_is_not_described_as_years():
    sample = Sample(pd.DataFrame({"grade": [1, 2, 3], "raw": [5, 6, 7]}), ReadOptions(age="grade"))
    sample.read_ages()
    assert [note.text for note in sample.notes] == ["In place of age: column 'grade'."]
