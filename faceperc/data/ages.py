"""Applies an `AgePlan`."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.data.age_parsing import UNITS_PER_YEAR, parse_age_with_unit
from faceperc.data.age_plan import ADULT_YEARS, MAX_YEARS, AgePlan
from faceperc.data.dates import compute_ages
from faceperc.data.request import AgeRequest
from faceperc.data.segments import Segments, apply_segments
from faceperc.data.source import Source
from faceperc.io.cells import Cells, Reasons, quote_values
from faceperc.io.column_types import YEARS_DOT_MONTHS


@dataclass(frozen=True)
class Ages:
    """The age of each row.

    Attributes
    ----------
    values : array of float
        The age in `unit`, or NaN.
    reasons : array of str
        The reason for each NaN, and "" elsewhere.
    unit : str
        "years" or "months".
    column : str
        The column that was read, or "age" if the ages come from several.
    has_whole_years : bool
        Whether the children's ages, or without children the adults', are all in whole years.
    """

    values: Floats
    reasons: Reasons
    unit: str
    column: str
    has_whole_years: bool


def apply_age_plan(source: Source, segments: Segments[AgePlan], request: AgeRequest) -> Ages:
    """Read the ages in the request's unit, or else in the table's: years, or months."""
    plans = [segment.plan for segment in segments]
    has_years = any(plan.unit.startswith("years") for plan in plans)
    unit = request.unit or ("years" if has_years else "months")
    read_segment = partial(
        _read_ages, unit=unit, is_bounded=bool(request.unit) and not request.column
    )
    values, reasons = apply_segments(source, segments, read_segment, "No age.")
    is_single = all(len(plan.columns) == 1 for plan in plans)
    has_whole_years = (
        is_single
        and all(plan.unit == "years" for plan in plans)
        and _are_whole_years(values / UNITS_PER_YEAR[unit])
        and not any(_has_explicit_months(source.get_cells(plan.columns[0])) for plan in plans)
    )
    return Ages(values, reasons, unit, plans[0].columns[0] if is_single else "age", has_whole_years)


def _read_ages(
    source: Source, plan: AgePlan, unit: str, is_bounded: bool
) -> tuple[Floats, Reasons]:
    columns = [source.get_cells(column, is_continuous=True) for column in plan.columns]
    if len(columns) == 2:
        values, reasons = _join_years_and_months(*columns)
    elif columns:
        values, reasons = _read_column(columns[0], plan.unit, is_bounded)
    if plan.dates:
        birth, tested = map(source.get_cells, plan.dates)
        exact_ages, date_reasons = compute_ages(birth, tested, plan.date_order)
        if columns:
            values, reasons = _refine_ages(plan.columns[0], values, reasons, exact_ages)
        else:
            values, reasons = exact_ages, date_reasons
    if unit != plan.unit:
        values = values * UNITS_PER_YEAR[unit] / UNITS_PER_YEAR[plan.unit]
    return values, reasons


def _refine_ages(
    column: str, stated_ages: Floats, reasons: Reasons, exact_ages: Floats
) -> tuple[Floats, Reasons]:
    """Replace the `stated_ages` that are blank or in whole years with `exact_ages`."""
    is_refined = ~(stated_ages % 1 > 0) & ~np.isnan(exact_ages)
    # Some people round an age to the nearest year.
    is_conflicting = is_refined & (
        (exact_ages < stated_ages - 0.5) | (exact_ages >= stated_ages + 1)
    )
    reasons = np.where(is_refined, "", reasons)
    reasons[is_conflicting] = f"The dates do not give the age in column '{column}'."
    return np.where(is_conflicting, np.nan, np.where(is_refined, exact_ages, stated_ages)), reasons


def _join_years_and_months(years: Cells, months: Cells) -> tuple[Floats, Reasons]:
    """Combine `years` and `months`. From 12 upward, `months` is the total age in months."""
    stated_ages, reasons = _read_column(years, "years", is_bounded=True)
    month_values, lacks_months = months.row_numbers, ~months.row_filled
    total = np.where(
        month_values < 12, np.floor(stated_ages) + month_values / 12, month_values / 12
    )
    is_exact = stated_ages % 1 > 0
    is_consistent = np.where(
        is_exact,
        abs(total - stated_ages) < 0.1,
        (total >= stated_ages - 0.5) & (total < stated_ages + 1),
    )
    is_consistent |= ~years.row_filled & (total <= MAX_YEARS)
    needs_no_months = lacks_months & (is_exact | (stated_ages >= ADULT_YEARS))
    values = np.where(
        needs_no_months, stated_ages, np.where(is_consistent & (month_values >= 0), total, np.nan)
    )
    reasons[~np.isnan(values)] = ""
    lacks_reason = np.isnan(values) & (reasons == "")
    reasons[lacks_reason] = "The years and the months of the age do not go together."
    reasons[lacks_reason & lacks_months] = "The months of the age are blank. Write 0 for none."
    return values, reasons


def _read_column(cells: Cells, unit: str, is_bounded: bool) -> tuple[Floats, Reasons]:
    """Read ages in `unit`. Unless `is_bounded`, a high age is invalid only as an outlier."""
    ages = cells.numbers.copy()
    reasons = np.where(cells.is_blank, "No age.", "").astype(object)
    if unit == "years.months":
        _convert_months_after_point(cells, ages, reasons)
    for index in cells.text_indices:
        ages[index] = parse_age_with_unit(cells.texts[index], unit)
    limit = MAX_YEARS * UNITS_PER_YEAR[unit]
    if not is_bounded and np.isfinite(cells.numbers).any():
        limit = max(MAX_YEARS, 3 * float(np.nanquantile(cells.row_numbers, 0.9, method="lower")))
    for index in np.flatnonzero((reasons == "") & ~((ages >= 0) & (ages <= limit))).tolist():
        in_unit = f" in {unit}" * bool(ages[index] > limit)
        reasons[index] = f"{quote_values([cells.texts[index]])} is not an age{in_unit}."
    return np.where(reasons == "", ages, np.nan)[cells.codes], reasons[cells.codes]


def _convert_months_after_point(cells: Cells, ages: Floats, reasons: Reasons) -> None:
    """Convert each distinct value in place. As a number, 8.1 may have been typed as 8.10."""
    matches = {
        index: YEARS_DOT_MONTHS.fullmatch(cells.texts[index])
        for index in np.flatnonzero(cells.numbers % 1 > 0)
    }
    digits = {match[2] for match in matches.values() if match}
    is_padded = any(months.startswith("0") for months in digits)
    for index, match in matches.items():
        if not match:
            ages[index] = np.nan
        elif match[2] != "1" or "10" in digits:
            ages[index] = int(match[1]) + int(match[2]) / 12
        elif is_padded:
            ages[index] = int(match[1]) + 10 / 12
        else:
            years = match[1]
            reasons[index] = f"The age '{match[0]}' could be {years};1 or {years};10. Write it so."


def _are_whole_years(years: Floats) -> bool:
    children = years[years < ADULT_YEARS]
    relevant_ages = children if len(children) else years[~np.isnan(years)]
    return len(relevant_ages) > 0 and not (relevant_ages % 1).any()


def _has_explicit_months(cells: Cells) -> bool:
    """Return whether a child's age has two numbers, as "8;0" does."""
    texts = (cells.texts[index] for index in cells.text_indices)
    return any(
        re.search(r"\d\D+\d", text) and parse_age_with_unit(text, "years") < ADULT_YEARS
        for text in texts
    )
