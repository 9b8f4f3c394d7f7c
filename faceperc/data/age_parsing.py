"""Ages as people write them: 8.5, 8,5, 8;6, "8y 6m" or "102 months"."""

import math
import re

from faceperc.base.errors import InputError
from faceperc.io.cells import format_cell, parse_number, quote_values
from faceperc.io.column_names import MONTHS, YEARS

DAYS_PER_YEAR = 365.25
UNITS_PER_YEAR = {
    "years": 1.0,
    "years.months": 1.0,
    "months": 12.0,
    "weeks": DAYS_PER_YEAR / 7,
    "days": DAYS_PER_YEAR,
}

_AMOUNT = r"([0-9]{1,4}(?:[.,][0-9]+)?)"
_CLINICAL = re.compile(r"([0-9]{1,3}) ?[;:] ?([0-9]{1,2})(?:[;:.]([0-9]{1,2}))?")
_WITH_UNITS = re.compile(
    rf"(?:{_AMOUNT} ?(?:{'|'.join(YEARS)}|yo)\.?,? ?(?:and )?)?"
    rf"(?:{_AMOUNT} ?(?:{'|'.join(MONTHS)})\.?)?(?: ?old)?"
)


def parse_age(text: str | float, unit: str = "years") -> float:
    """Parse the age in `text` into `unit`, which is also the unit of a bare number."""
    age_text = format_cell(text)
    age = parse_number(age_text)
    if math.isnan(age):
        age = parse_age_with_unit(age_text, unit)
    if not age >= 0:
        raise InputError(
            f"{quote_values([age_text])} is not an age. Write it as 8.5, 8;6 or 8y 6m.",
            code="invalid-value",
        )
    return age


def parse_age_with_unit(text: str, unit: str) -> float:
    """Parse an age that states its own units into `unit`. Return NaN for any other text."""
    return _parse_months(text) / (12 / UNITS_PER_YEAR[unit])


def _parse_months(text: str) -> float:
    if match := _CLINICAL.fullmatch(text):
        years, months, days = (int(part or 0) for part in match.groups())
        return 12 * years + months + days / 31 if months < 12 and days < 31 else math.nan
    match = _WITH_UNITS.fullmatch(text.casefold())
    if not match or not any(match.groups()):
        return math.nan
    in_years, in_months = (float((part or "0").replace(",", ".")) for part in match.groups())
    return math.nan if in_years and in_months >= 12 else 12 * in_years + in_months
