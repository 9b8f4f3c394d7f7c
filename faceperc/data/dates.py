"""Ages from birth and test dates."""

import calendar
import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.base.errors import Question
from faceperc.data.options import CHOICES
from faceperc.io.cells import Cells, Reasons, parse_number

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"[ T_,]+\d{1,2}[:h]\d\d.*|(?<=_\d\d)_\d{4}$")
_SERIAL_RANGE = (10_000, 80_000)
"""A spreadsheet's day numbers for 1927 to 2119. Smaller numbers could be years."""


def strip_time(text: str) -> str:
    """Remove the time of day from a date."""
    return _TIME.sub("", text)


def parse_date(text: str) -> dict[str, date]:
    """Parse a date with the day first ("dmy") and with the month first ("mdy"), where valid."""
    if _SERIAL_RANGE[0] <= (serial := parse_number(text)) <= _SERIAL_RANGE[1]:
        return dict.fromkeys(("dmy", "mdy"), date(1899, 12, 30) + timedelta(int(serial)))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", strip_time(text)).casefold()
    parts = re.findall(r"[0-9]+", text)
    if month_numbers := [
        str(number) for number, month in enumerate(_MONTHS, start=1) if month in text
    ]:
        parts.insert(1, month_numbers[0])
    if len(parts) != 3 or max(map(len, parts)) > 4:
        return {}
    if len(parts[0]) == 4:
        orders = dict.fromkeys(("dmy", "mdy"), parts)
    else:
        day_first = parts[::-1]
        orders = {"dmy": day_first, "mdy": day_first if month_numbers else [parts[2], *parts[:2]]}
    return {order: day for order, fields in orders.items() if (day := _build_date(*fields))}


def _build_date(year: str, month: str, day: str) -> date | None:
    full_year = int(year)
    if len(year) == 2:
        # Nobody has been born or tested in the future.
        full_year += 2000 if 2000 + full_year <= date.today().year else 1900
    if full_year < 1800 or not 1 <= int(month) <= 12:
        return None
    is_valid = 1 <= int(day) <= calendar.monthrange(full_year, int(month))[1]
    return date(full_year, int(month), int(day)) if is_valid else None


def resolve_date_order(columns: Sequence[Cells], fallback: str | None) -> str:
    """Return the one order that the dates allow, as a day over 12 shows, or `fallback`."""
    evidence: dict[str, str] = {}
    ambiguous_value = None
    for cells in columns:
        for index, dates in enumerate(map(parse_date, cells.texts)):
            if len(dates) == 1 and (order := next(iter(dates))) not in evidence:
                evidence[order] = cells.format_value(index)
            elif len(set(dates.values())) == 2 and ambiguous_value is None:
                ambiguous_value = cells.format_value(index)
    if len(evidence) == 2:
        problem = f"The day comes first in {evidence['dmy']}, but second in {evidence['mdy']}."
    elif ambiguous_value and not evidence:
        problem = f"The date {ambiguous_value} could have the day or the month first."
    else:
        return next(iter(evidence), "dmy")
    if fallback:
        return fallback
    raise Question(
        problem, code="date-order", parameter="date_order", choices=CHOICES["date_order"]
    )


def compute_ages(birth: Cells, tested: Cells, order: str) -> tuple[Floats, Reasons]:
    """Compute each row's age in years on the day of the test, or the reason for none."""
    reasons = np.full(len(birth.codes), "", dtype=object)
    days = []
    for cells, description in ((birth, "birth date"), (tested, "test date")):
        dates = [parse_date(text).get(order) for text in cells.texts]
        problems = [
            f"No {description}." if is_blank else "" if day else f"'{text}' is not a {description}."
            for text, is_blank, day in zip(cells.texts, cells.is_blank, dates, strict=True)
        ]
        reasons = np.where(reasons == "", np.array(problems, dtype=object)[cells.codes], reasons)
        days.append(np.array(dates, "datetime64[D]")[cells.codes])
    years = _compute_years(*days)
    # The server's date may be a day behind the visitor's.
    reasons[days[1] > np.datetime64(date.today() + timedelta(1))] = (
        "The test date is in the future."
    )
    reasons[years < 0] = "The test date is before the birth date."
    return np.where(reasons == "", years, np.nan), reasons


def _compute_years(birth: np.ndarray, tested: np.ndarray) -> Floats:
    """Count the birthdays, and add the fraction of the year since the last one."""
    month = birth.astype("datetime64[M]")
    has_dates = ~(pd.isna(birth) | pd.isna(tested))

    def compute_birthday(age: np.ndarray) -> np.ndarray:
        first_day = (month + age * np.timedelta64(12, "M")).astype("datetime64[D]")
        birthday: np.ndarray = first_day + (birth - month)
        return birthday

    years = np.where(has_dates, (tested.astype("datetime64[M]") - month).astype(int) // 12, 0)
    years -= compute_birthday(years) > tested
    last, following = compute_birthday(years), compute_birthday(years + 1)
    return np.asarray(years + (tested - last) / (following - last), dtype=float)
