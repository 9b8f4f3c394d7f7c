"""Resolves which columns give the age, and in which unit and date order."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.errors import Question
from faceperc.data.age_parsing import UNITS_PER_YEAR
from faceperc.data.dates import resolve_date_order
from faceperc.data.options import select_choices
from faceperc.data.request import AgeRequest
from faceperc.data.segments import Segments, resolve_segments
from faceperc.data.source import (
    Source,
    build_column_question,
    require_column,
    require_single_column,
)
from faceperc.io.cells import Cells, quote_values
from faceperc.io.column_names import (
    DAYS,
    MONTHS,
    WEEKS,
    YEARS,
    find_age_columns,
    has_word,
    match_column,
)
from faceperc.io.column_types import YEARS_DOT_MONTHS

MAX_YEARS = 120
ADULT_YEARS = 18
"""Below this age, months matter to a score."""
# If the 90th percentile of the ages exceeds one of these, that unit is implausible.
_MAX_TYPICAL_YEARS, _MAX_TYPICAL_MONTHS = 100, 360
# With a larger proportion of ages outside the norms, their unit is in doubt.
_MAX_OUTSIDE_PROPORTION = 0.25
_UNIT_WORDS = {
    "years": YEARS,
    "months": MONTHS,
    "weeks": WEEKS,
    "days": DAYS,
}


@dataclass(frozen=True)
class AgePlan:
    """The age is in one of `columns` in `unit`, or in two as years and months, or in `dates`.

    With both, the birth and test `dates` refine an age that is blank or in whole years.
    `is_unit_assumed` is whether only convention gives the unit, and `is_substitute` whether the
    column, such as a grade, stands in for the age and has no unit of time.
    """

    columns: tuple[str, ...] = ()
    unit: str = "years"
    dates: tuple[str, str] | None = None
    date_order: str = "dmy"
    is_unit_assumed: bool = False
    is_substitute: bool = False

    def format_description(self) -> str:
        """Describe the plan for a note."""
        dates = ""
        if self.dates:
            dates = f"the birth and test dates in {quote_values(self.dates)}"
        if not self.columns:
            return f"Age: from {dates}."
        if len(self.columns) == 2:
            return f"Age: columns {quote_values(self.columns)}, as years and months."
        if self.is_substitute:
            return f"In place of age: column '{self.columns[0]}'."
        unit = "years and months" if self.unit == "years.months" else self.unit
        refined = f", and where that is blank or whole, from {dates}" if dates else ""
        return f"Age: column '{self.columns[0]}', in {unit}{refined}."


def has_ages(source: Source) -> bool:
    """Return whether ages were stated, or a column's name suggests them."""
    options = source.options
    if (options.age, options.birth, options.tested) != (None, None, None):
        return True
    return _has_dates(source) or any(_find_named_columns(source))


def resolve_ages(source: Source, request: AgeRequest) -> Segments[AgePlan]:
    """Resolve the plan of each stacked file. The date order is resolved for each file alone."""
    has_dates = source.options.birth or source.find_role_columns("birth")
    return resolve_segments(
        source, partial(_resolve_file, request=request), is_pooled=not has_dates
    )


def _resolve_file(source: Source, request: AgeRequest) -> AgePlan:
    columns = _resolve_columns(source, request)
    if not columns:
        return AgePlan((), "years", *_resolve_dates(source))
    if len(columns) == 2:
        return AgePlan(columns)
    cells = source.get_cells(columns[0], is_continuous=True)
    unit, is_assumed = _resolve_unit(source, cells, request)
    is_exact = (cells.row_numbers % 1 > 0).all() and unit != "years.months"
    is_stated = source.options.age is not None or request.column
    if unit.startswith("years") and not (is_stated or is_exact) and _has_dates(source):
        return AgePlan(columns, unit, *_resolve_dates(source))
    has_unit = source.options.age_unit or has_word(source.get_heading(cells.name), YEARS | MONTHS)
    is_substitute = _is_substitute(source, cells.name, request) and not has_unit
    return AgePlan(columns, unit, is_unit_assumed=is_assumed, is_substitute=is_substitute)


def _is_substitute(source: Source, column: str, request: AgeRequest) -> bool:
    is_age = any(column in names for names in _find_named_columns(source))
    return bool(request.column) or not (is_age or request.unit)


def _has_dates(source: Source) -> bool:
    return all(source.find_role_columns(role) for role in ("birth", "tested"))


def _find_named_columns(source: Source) -> tuple[list[str], list[str]]:
    by_label = {label: column for column in source.columns if (label := source.get_label(column))}
    ages, months = find_age_columns(source.columns)
    if ages or months:
        return ages, months
    ages, months = find_age_columns(list(by_label))
    return [by_label[label] for label in ages], [by_label[label] for label in months]


def _resolve_columns(source: Source, request: AgeRequest) -> tuple[str, ...]:
    """Return one column, or one of years and one of months, or none for ages from dates."""
    if (stated := source.options.age) is not None:
        parts = [stated] if stated in source.columns else str(stated).split("+", 1)
        return tuple(require_column(source.columns, part, "age") for part in parts)
    if request.column:
        if column := match_column(source.columns, request.column):
            return (column,)
        description = f"'{request.column}', which these norms take in place of age"
        raise build_column_question(source.columns, description, "age")
    if source.options.birth or source.options.tested:
        return ()
    ages, in_months = _find_named_columns(source)
    if source.find_role_columns("birth"):
        ages = [column for column in ages if source.table[column].notna().any()]
    age = require_single_column(ages, "the age", "age")
    months = require_single_column(in_months, "the age in months", "age")
    if age and months and source.table[months].isna().all():
        return (age,)
    return tuple(column for column in (age, months) if column)


def _resolve_dates(source: Source) -> tuple[tuple[str, str], str]:
    birth = source.find_column("birth", "the birth date")
    tested = source.find_column("tested", "the test date")
    if not birth:
        raise build_column_question(source.columns, "the age", "age")
    if not tested:
        raise build_column_question(source.columns, "the test date", "tested")
    # An order that is stated for all files applies only to those whose dates are ambiguous.
    stated_order = source.options.date_order
    order = source.select_file_value(stated_order, use_default=not source.file)
    cells = [source.get_cells(birth), source.get_cells(tested)]
    return (birth, tested), order or resolve_date_order(
        cells, source.select_file_value(stated_order)
    )


def _resolve_unit(source: Source, cells: Cells, request: AgeRequest) -> tuple[str, bool]:
    """Return the unit of a column's bare numbers, and whether it is only assumed."""
    if stated := source.select_file_value(source.options.age_unit):
        return stated, False
    heading = source.get_heading(cells.name)
    named_units = [unit for unit, words in _UNIT_WORDS.items() if has_word(heading, words)]
    # A substitute for age, such as the grade, keeps its numbers in a fit and its model.
    is_substitute = _is_substitute(source, cells.name, request)
    if is_substitute:
        named_units = [unit for unit in named_units if unit in ("years", "months")]
    numbers = cells.row_numbers[np.isfinite(cells.row_numbers)]
    upper_decile = np.quantile(numbers, 0.9, method="lower") if len(numbers) else 0
    unit = (
        named_units[0]
        if named_units
        else request.unit or ("months" if upper_decile > MAX_YEARS else "years")
    )
    if unit == "years" and _has_months_after_point(cells, "months" in named_units):
        raise _build_unit_question(
            f"Column '{cells.name}' may have months after the point, as 8.11 for 8 years 11 "
            "months.",
            "years.months",
            "years",
        )
    if named_units or is_substitute or not len(numbers):
        return unit, False
    ages = f"The ages in column '{cells.name}' run from {numbers.min():g} to {numbers.max():g}"
    if numbers.min() == numbers.max():
        ages = f"The age is {numbers.min():g}"
    if unit == "years" and upper_decile > _MAX_TYPICAL_YEARS and len(numbers) > 1:
        raise _build_unit_question(f"{ages}, which is old for years.", "months", "weeks", "years")
    if unit == "months" and not request.unit and upper_decile > _MAX_TYPICAL_MONTHS:
        raise _build_unit_question(f"{ages}, in no stated unit.", "days", "weeks", "months")
    if request.unit == "months" and request.age_range:
        low, high = request.age_range
        if np.mean((12 * numbers >= low) & (12 * numbers <= high)) > 0.5:
            problem = f"{ages}. These norms count in months, and also cover that many years."
            raise _build_unit_question(problem, "years", "months")
        if units := _list_shorter_units(numbers, low, high):
            problem = f"{ages}. These norms count in months, and end at {high:g}."
            raise _build_unit_question(problem, *units, "months")
    return unit, unit == "years"


def _list_shorter_units(numbers: Floats, low: float, high: float) -> list[str]:
    """List the units in which `numbers` fit norms from `low` to `high` months, if months do not."""
    if np.mean(numbers > high) <= _MAX_OUTSIDE_PROPORTION or numbers.min() > high:
        return []
    months = {unit: 12 * numbers / UNITS_PER_YEAR[unit] for unit in ("weeks", "days")}
    return [
        unit
        for unit, values in months.items()
        if np.mean((values < low) | (values > high)) <= _MAX_OUTSIDE_PROPORTION
    ]


def _build_unit_question(problem: str, *units: str) -> Question:
    choices = select_choices("age_unit", *units)
    return Question(problem, code="age-unit", parameter="age_unit", choices=choices)


def _has_months_after_point(cells: Cells, is_in_heading: bool) -> bool:
    """Return whether the digits after the point look like months rather than decimals."""
    texts = [cells.texts[index] for index in np.flatnonzero(cells.numbers % 1 > 0)[:5000]]
    matches = [YEARS_DOT_MONTHS.fullmatch(text) for text in texts]
    if is_in_heading or not all(matches):
        return is_in_heading and bool(texts)
    digits = {match[2] for match in matches if match}
    # With two digits throughout, a numeric column shows 7.10 as 7.1. One twelfth is also .08.
    is_padded = all(len(months) == 2 or months == "1" for months in digits)
    has_child = any(int(match[1]) < ADULT_YEARS for match in matches if match)
    is_evident = len(digits) > 2 or (has_child and not digits <= {"08", "1"})
    return (is_padded and is_evident) or not digits.isdisjoint({"10", "11"})
