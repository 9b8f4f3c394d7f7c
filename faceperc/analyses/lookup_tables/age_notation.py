"""How a manual prints ages: years;months, months, whole numbers, or a substitute such as grade."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import ceil, floor
from typing import ClassVar, override

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.base.formatting import format_signed, format_significant_digits
from faceperc.instruments.model import Model, format_age_name
from faceperc.norms.model import AgeRange, NormModel
from faceperc.stats.binning import round_up_step

# Test manuals count every month as 30 days.
MONTH, YEAR = 30, 360
# Norms in years that end by this age are for infants, and are printed in months.
MAX_INFANT_YEARS = 3.5
# Bands of part of a month end at this age, in days.
MAX_PARTIAL_MONTH_AGE = 2 * YEAR
# A substitute for age with up to this many whole values, such as a grade, gets a band for each.
MAX_GRADE_COUNT = 20
# A continuous substitute for age has at most this many ticks.
MAX_TICK_COUNT = 500
# A longer name is not repeated over each column.
MAX_HEADING_NAME_LENGTH = 8
# Ticks are rounded to this many decimals, so that a limit of 56 − 1e-6 years counts as 56.
_TICK_DIGITS = 3


@dataclass(frozen=True, kw_only=True)
class AgeNotation(ABC):
    """The labels of ages and age bands. Bands start and stop at whole ticks.

    Attributes
    ----------
    name, unit
        The predictor, such as "Age" or "Grade", and the unit of its labels, or "".
    ticks_per_unit
        The ticks in one of the model's units of age.
    band_widths
        The widths that a band may have, in ticks, in ascending order.
    equivalent_step
        The resolution of an age equivalent, in ticks.
    ticks_per_year
        The ticks in a year, or None for a substitute for age.
    """

    is_discrete: ClassVar[bool] = False
    # All the bands in one period, such as a year of age, have the same width.
    periods: ClassVar[tuple[int, ...]] = (1, 10, 100, 1000)

    name: str = "Age"
    unit: str = ""
    ticks_per_unit: float
    band_widths: tuple[int, ...]
    equivalent_step: float
    ticks_per_year: float | None = None

    @property
    def title(self) -> str:
        """The heading of a column of labels, such as "Age (years;months)"."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def noun(self) -> str:
        """`name` within a sentence."""
        return self.name[:1].lower() + self.name[1:] if self.name[1:].islower() else self.name

    def to_tick_range(self, age_range: AgeRange) -> tuple[int, int]:
        """Return the first tick of `age_range`, and the exclusive last one."""
        start, stop = (round(age * self.ticks_per_unit, _TICK_DIGITS) for age in age_range)
        if self.is_discrete:
            return ceil(start), floor(stop) + 1
        return floor(start), max(ceil(stop), floor(start) + 1)

    def to_age_limits(
        self, starts: Ints, stops: Ints, age_range: AgeRange
    ) -> tuple[Floats, Floats]:
        """Return the lowest and the highest age of each band of ticks, clipped to `age_range`."""
        limits = np.stack([starts, stops - self.is_discrete]) / self.ticks_per_unit
        lower, upper = np.clip(limits, *age_range)
        return lower, upper

    def get_max_start(self, width: int) -> float:
        """Return the tick from which no band is as narrow as `width`."""
        return np.inf

    def format_band(self, min_age: float, max_age: float, *, is_last: bool) -> str:
        """Format the band from `min_age` to `max_age`, which it includes if it `is_last`."""
        return "–".join(dict.fromkeys(map(self.format_age, (min_age, max_age))))

    def format_age(self, age: float) -> str:
        """Format `age`, which is in the model's unit."""
        return format_significant_digits(age)

    def format_equivalent(self, age: float) -> str:
        """Format `age`, a multiple of `equivalent_step`."""
        return self.format_age(age)

    def format_heading(self, band: str) -> str:
        """Format the label `band` as a column's heading, which a bare number is too vague for."""
        return band

    def format_end(self, max_age: float) -> str:
        """State where the last band ends, if its label implies ages beyond `max_age`."""
        return ""

    @abstractmethod
    def format_rule(self) -> str:
        """State how a reader finds a person's band."""


@dataclass(frozen=True, kw_only=True)
class WholeNotation(AgeNotation):
    """Whole numbers, as the sample gave them: "8", or "20–24"."""

    is_discrete = True

    @override
    def format_equivalent(self, age: float) -> str:
        return format_signed(age, 1 if self.equivalent_step < 1 else 0)

    @override
    def format_heading(self, band: str) -> str:
        return f"{self.name} {band}" if len(self.name) <= MAX_HEADING_NAME_LENGTH else band

    @override
    def format_rule(self) -> str:
        return f"Take the {self.noun} as a whole number, as the sample gave it."


@dataclass(frozen=True, kw_only=True)
class DecimalNotation(AgeNotation):
    """A continuous substitute for age: "100–<120"."""

    @override
    def format_band(self, min_age: float, max_age: float, *, is_last: bool) -> str:
        return f"{self.format_age(min_age)}–{'' if is_last else '<'}{self.format_age(max_age)}"

    @override
    def format_rule(self) -> str:
        return "A band includes its lower limit, and runs up to the next band."


@dataclass(frozen=True, kw_only=True)
class BandNotation(AgeNotation):
    """The bands of a table of norms, which have their own labels."""

    @override
    def format_rule(self) -> str:
        return "The bands are those of the table of norms."


@dataclass(frozen=True, kw_only=True)
class CalendarNotation(AgeNotation):
    """Completed months, "8;0–8;3" or "6–7", with days where a limit is within a month."""

    periods = (MONTH, YEAR, 10 * YEAR)

    has_years: bool

    @override
    def get_max_start(self, width: int) -> float:
        return MAX_PARTIAL_MONTH_AGE if width < MONTH else np.inf

    @override
    def format_band(self, min_age: float, max_age: float, *, is_last: bool) -> str:
        start, stop = (round(age * self.ticks_per_unit, _TICK_DIGITS) for age in (min_age, max_age))
        # A last band includes `max_age`, unless that is just short of a tick, as 56 − 1e-6 is.
        is_closed = is_last and round(max_age * self.ticks_per_unit, 6) >= stop
        first_day = ceil(start)
        last_day = max(first_day, floor(stop) if is_closed else ceil(stop) - 1)
        has_first_day, has_last_day = first_day % MONTH > 0, stop % MONTH > 0
        if first_day // MONTH == last_day // MONTH:
            has_first_day = has_last_day = has_first_day or has_last_day
        labels = (
            self._format_days(first_day, has_days=has_first_day),
            self._format_days(last_day, has_days=has_last_day),
        )
        return "–".join(dict.fromkeys(labels))

    @override
    def format_age(self, age: float) -> str:
        day_count = round(age * self.ticks_per_unit)
        return self._format_days(day_count, has_days=day_count % MONTH > 0)

    @override
    def format_heading(self, band: str) -> str:
        return f"{band} mo" if band.replace("–", "").isdigit() else band

    @override
    def format_end(self, max_age: float) -> str:
        if round(max_age * self.ticks_per_unit, 6) % MONTH:
            return ""
        unit = "" if self.has_years else " months"
        return f"The last band ends on the day of reaching {self.format_age(max_age)}{unit}."

    @override
    def format_rule(self) -> str:
        if self.has_years:
            return "Ages are completed years;months: 8;0–8;3 runs to the day before 8;4."
        return "Ages are completed months: 6–7 runs to the day before 8 months."

    def _format_days(self, day_count: int, *, has_days: bool) -> str:
        months, days = divmod(day_count, MONTH)
        if self.has_years:
            return f"{months // 12};{months % 12}" + (f" {days}d" if has_days else "")
        return f"{months}m {days}d" if has_days else str(months)


def join_bands(first_band: str, last_band: str) -> str:
    """Join the labels of two bands into the span from the start of one to the end of the other."""
    return " to ".join(dict.fromkeys([first_band.split("–")[0], last_band.split("–")[-1]]))


def get_notation(model: Model[NormModel]) -> AgeNotation:
    """Return how the ages of `model` are printed."""
    metadata = model.metadata
    return select_notation(
        model.parameters, metadata.age_column, has_whole_ages=metadata.has_whole_ages
    )


def select_notation(model: NormModel, age_column: str, *, has_whole_ages: bool) -> AgeNotation:
    """Select the notation for `model`. `age_column` names a substitute for age, or is ""."""
    min_age, max_age = model.age_range
    name = format_age_name(age_column)
    units_per_year = 12 if model.age_unit == "months" else 1
    if model.is_tabulated:
        return BandNotation(
            unit=model.age_unit if model.groups[0].bands[0].label else "",
            ticks_per_unit=1,
            band_widths=(1,),
            equivalent_step=1,
        )
    if has_whole_ages and max_age - min_age <= MAX_TICK_COUNT:
        is_grade = bool(age_column) and max_age - min_age < MAX_GRADE_COUNT
        return WholeNotation(
            name=name,
            unit="" if age_column else model.age_unit,
            ticks_per_unit=1,
            band_widths=(1,) if is_grade else (1, 2, 5, 10, 20, 50),
            equivalent_step=0.1 if max_age - min_age <= MAX_TICK_COUNT / 5 else 1,
            ticks_per_year=None if age_column else units_per_year,
        )
    if age_column or has_whole_ages:
        return DecimalNotation(
            name=name,
            ticks_per_unit=1 / 10 ** np.floor(np.log10(round_up_step((max_age - min_age) / 200))),
            band_widths=(1, 2, 5, 10, 20, 50, 100, 200),
            equivalent_step=1,
        )
    has_years = model.age_unit == "years" and max_age > MAX_INFANT_YEARS
    month_counts = (1, 2, 3, 4, 6, 12, 24, 60, 120)
    return CalendarNotation(
        unit="years;months" if has_years else "months",
        ticks_per_unit=YEAR / units_per_year,
        band_widths=(10, 15, *(MONTH * count for count in month_counts)),
        equivalent_step=MONTH,
        ticks_per_year=YEAR,
        has_years=has_years,
    )
