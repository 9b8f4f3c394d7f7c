"""Age bands as papers print them, resolved to ranges that do not overlap.

An upper limit is a completed age: "20–29" runs to the day before 30, and "6;0–6;5" to the day
before 6;6. Where a band starts at the previous band's upper limit, as in "20–30" and "30–40", that
age belongs to the older band.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from faceperc.base.errors import InputError
from faceperc.data.age_parsing import parse_age_with_unit
from faceperc.data.age_plan import MAX_YEARS
from faceperc.io.cells import format_cell, parse_number, quote_values
from faceperc.io.column_names import MONTHS, YEARS, has_word
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.model import AgeRange

# A band that excludes an age ends this much before it.
EXCLUSION_MARGIN = 1e-6
# A gap of up to a month is the rounding of a limit, as from 6.92 to 7.
MAX_CLOSED_GAP_YEARS = 0.09

_SPAN = re.compile(r"(.*?\d.*?)\s*(?:[-–—−]+|\bto\b)\s*(.*\d.*)")
_OPEN_ABOVE = re.compile(r"(?:≥|>=)\s*(.+)|(.+?)\s*(?:\+|(?:and|or|&) (?:over|older|above|up))(.*)")
_ABOVE = re.compile(r"(?:>|over|above)\s*(.+)")
_BELOW = re.compile(r"(?:<(?!=)|under|below)\s*(.+)")
_OPEN_LABELS = ("", "+", "inf", "∞", "over", "older", "and over", "or older")


@dataclass(frozen=True)
class PrintedBand:
    """A band's limits as printed, in the table's unit.

    Attributes
    ----------
    start, end
        The limits. `end` is infinite if the band is open above.
    resolution
        The ages that `end` stands for: 1 for "29", or 1/12 for "6;5". It is 0 for "<30".
    """

    label: str
    start: float
    end: float
    resolution: float


def parse_band(lower: str, upper: str | None, unit: str) -> PrintedBand:
    """Parse the cells `lower` and `upper`. `upper` is None if one cell holds the whole band."""
    lower, is_exclusive_start = lower.casefold(), False
    if match := _OPEN_ABOVE.fullmatch(lower):
        lower, upper = match[1] or match[2] + match[3], upper or ""
    elif match := _ABOVE.fullmatch(lower):
        lower, upper, is_exclusive_start = match[1], upper or "", True
    elif not upper and (match := _SPAN.fullmatch(lower)):
        lower, upper = match.groups()
    elif upper is None:
        # "Under 20" has no lower limit, which the caller reports.
        lower, upper = ("", lower) if _BELOW.fullmatch(lower) else (lower, lower)
    if not lower:
        raise InputError(
            f"The band that ends at {quote_values([upper])} has no lower limit. Give the youngest "
            "age in its sample, so that no younger person is scored on it.",
            code="invalid-table",
        )
    start, start_resolution = _parse_limit(lower, upper, unit)
    if (upper := upper.casefold()) in _OPEN_LABELS or upper.endswith("+"):
        start += is_exclusive_start * start_resolution
        label = format_cell(start) if is_exclusive_start else _format_limit(lower)
        return PrintedBand(f"{label}+", start, math.inf, 0)
    below = _BELOW.fullmatch(upper)
    end, resolution = _parse_limit(below[1] if below else upper, lower, unit)
    if start % 1 and not end % 1:
        # In "6.5–7", the 7 is 7.0.
        resolution = min(resolution, start_resolution)
    label = "–".join(dict.fromkeys(map(_format_limit, (lower, upper))))
    if end < start or (below and end == start):
        raise InputError(
            f"The band {quote_values([label])} ends before it starts.", code="invalid-table"
        )
    return PrintedBand(label, start, end, 0 if below else resolution)


def resolve_ranges(bands: Sequence[PrintedBand], unit: str) -> list[AgeRange]:
    """Resolve one group's `bands`, which are sorted by their start, or raise if two overlap."""
    max_gap, stops = MAX_CLOSED_GAP_YEARS * UNITS_PER_YEAR[unit] * (unit == "years"), []
    for band, following in pairwise(bands):
        if following.start < band.end or following.start == band.start:
            labels = quote_values(each.label or "all ages" for each in (band, following))
            raise InputError(
                f"The bands {labels} overlap. Keep one row for each age and sex, and one test in "
                "each table.",
                code="invalid-table",
            )
        stop = band.end + band.resolution
        is_adjacent = following.start <= max(stop, band.end + max_gap) + EXCLUSION_MARGIN
        stops.append((following.start if is_adjacent else stop) - EXCLUSION_MARGIN)
    last = bands[-1]
    if len(bands) > 1 and bands[-2].end == last.start and bands[-2].resolution and last.resolution:
        # These limits are exact ages, so the last one is not extended to a completed age.
        stops.append(last.end)
    else:
        stops.append(last.end + last.resolution - EXCLUSION_MARGIN)
    max_age = MAX_YEARS * UNITS_PER_YEAR[unit]
    return [(band.start, min(stop, max_age)) for band, stop in zip(bands, stops, strict=True)]


def _parse_limit(text: str, other_limit: str, unit: str) -> tuple[float, float]:
    """Return the age in `text` and its resolution. In "6–11 months", both limits are in months."""
    if not math.isnan(age := parse_number(text)):
        if re.fullmatch(r"\d+[.,]11", text) and unit == "years":
            raise InputError(
                f"The age limit '{text}' may be years and months. Write it as "
                f"{re.sub('[.,]', ';', text)}, and the other limits likewise.",
                code="invalid-table",
            )
        is_in_months = has_word(other_limit, MONTHS) and not has_word(other_limit, YEARS)
        is_in_years = has_word(other_limit, YEARS)
        factor = UNITS_PER_YEAR[unit] / (12 if is_in_months else 1)
        factor = factor if is_in_months or is_in_years else 1
        decimal_count = len(format_cell(age).partition(".")[2])
        age, resolution = age * factor, factor * 10.0**-decimal_count
    else:
        age = parse_age_with_unit(text, unit)
        has_months = has_word(text, MONTHS) or re.search("[;:]", text)
        is_whole_years = not has_months and not (age / UNITS_PER_YEAR[unit]) % 1
        resolution = UNITS_PER_YEAR[unit] / (1 if is_whole_years else 12)
    if not 0 <= age <= MAX_YEARS * UNITS_PER_YEAR[unit]:
        raise InputError(
            f"{quote_values([text])} is not an age limit in {unit}. Write a band as 20–29, 70+ or "
            "6;0–6;5. For months, put 'months' in the header. For no upper limit, leave it blank.",
            code="invalid-table",
        )
    return age, resolution


def _format_limit(text: str) -> str:
    """Remove a unit of years from `text`, as the table's heading gives it."""
    return re.sub(r"^([\d.,]+) ?(years?|yrs?|y)$", r"\1", text)
