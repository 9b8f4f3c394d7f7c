"""Groups the rows of a table of scores into people, and orders each person's rows in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.parameters import to_list
from faceperc.data.age_parsing import DAYS_PER_YEAR
from faceperc.data.dates import parse_date, resolve_date_order, strip_time
from faceperc.data.identity import SHARED_IDS_CODE
from faceperc.data.options import ReadOptions
from faceperc.data.person_rows import select_person_rows
from faceperc.data.sample import Sample
from faceperc.io.cells import Cells
from faceperc.io.column_names import find_role_columns
from faceperc.norms.age_limits import UNITS_PER_YEAR


@dataclass(frozen=True, eq=False)
class Visits:
    """The people of a table in which some ID has several ages or test dates.

    Attributes
    ----------
    person_codes : (rows,) int array
        Each row's person, numbered from 0 in order of appearance. Rows that share an ID but have
        under two distinct `years` are not visits, and each has its own code.
    age, age_unit
        Each row's age, or NaN, and its unit.
    years : (rows,) array
        The time of each row in years: its age, or where `is_dated` the time since the first visit.
    is_dated : (rows,) bool array
        The rows of the people whose test dates distinguish more visits than their ages do.
    """

    person_codes: Ints
    age: Floats
    age_unit: str
    years: Floats
    is_dated: Mask

    @cached_property
    def person_count(self) -> int:
        """The number of people."""
        return int(self.person_codes.max()) + 1

    @cached_property
    def order(self) -> Ints:
        """The rows by person, and then by `years`. Rows without a time come last."""
        return np.lexsort((self.years, self.person_codes))

    @cached_property
    def _offsets(self) -> Ints:
        return np.concatenate([[0], np.bincount(self.person_codes).cumsum()])

    def get_rows(self, row: int) -> Ints:
        """Return all rows of the person at `row`, from the earliest."""
        code = self.person_codes[row]
        return self.order[self._offsets[code] : self._offsets[code + 1]]

    def get_latest_row(self, row: int, is_scored: Mask) -> int:
        """Return the row of the person at `row` that `select_latest` selects."""
        rows = self.get_rows(row)
        return int(rows[np.lexsort((-self.years[rows], ~is_scored[rows]))[0]])

    def select_latest(self, is_scored: Mask) -> Mask:
        """Select one row for each person: the latest of `is_scored`, or else the latest."""
        is_eligible = np.ones(len(is_scored), dtype=bool)
        return select_person_rows(self.person_codes, is_eligible, ~is_scored, -self.years)

    def group_by_visit(self, is_included: Mask) -> tuple[Ints, Ints]:
        """Return the included rows that have a time, in `order`, and each one's visit number.

        Rows of one person at one time share a number.
        """
        rows = self.order[(is_included & np.isfinite(self.years))[self.order]]
        is_new_person = np.diff(self.person_codes[rows], prepend=-1) != 0
        is_new_time = np.diff(self.years[rows], prepend=np.nan) != 0
        return rows, np.cumsum(is_new_person | is_new_time) - 1

    def find_distinct_visits(self, is_included: Mask) -> Mask:
        """Flag each included row of a person with several rows, if no other has its time."""
        rows, visit_numbers = self.group_by_visit(is_included)
        is_distinct = np.zeros(len(is_included), dtype=bool)
        is_distinct[rows] = np.bincount(visit_numbers)[visit_numbers] == 1
        has_several_rows: Mask = np.diff(self._offsets)[self.person_codes] > 1
        return is_distinct & has_several_rows


def has_repeated_ids(sample: Sample) -> bool:
    """Return whether any rows of `sample` share an ID, whether or not they are one person."""
    return sample.person_codes is not None or any(
        note.code == SHARED_IDS_CODE for note in sample.notes
    )


def find_visits(
    sample: Sample, battery: Sequence[InstrumentScores], options: ReadOptions
) -> Visits | None:
    """Group the rows of `sample` into people, or return None if no one has two ages or dates."""
    if (codes := sample.person_codes) is None:
        return None
    scores = next((scores for scores in battery if np.isfinite(scores.age).any()), None)
    age, age_unit = np.full(len(codes), np.nan), "years"
    if scores:
        age, age_unit = scores.age, scores.age_unit
    elif sample.has_ages:
        ages = sample.read_ages()
        age, age_unit = ages.values, ages.unit
    years, is_dated = age / UNITS_PER_YEAR[age_unit], np.zeros(len(codes), dtype=bool)
    age_counts, row_counts = _count_distinct(years, codes), np.bincount(codes)[codes]
    # Dates are read only where they are needed, as their order may raise a question. A substitute
    # for age has intervals in its own unit, which dates cannot give.
    is_ambiguous = age_counts < np.where(row_counts > 1, row_counts, 0)
    if is_ambiguous.any() and not (scores and scores.age_column):
        days = _read_test_days(sample, options, codes, is_ambiguous)
        is_complete = np.bincount(codes, np.isnan(days))[codes] == 0
        is_dated = is_complete & (_count_distinct(days, codes) > np.maximum(age_counts, 1))
        first_days = pd.Series(days).groupby(codes).transform("min").to_numpy()
        years = np.where(is_dated, (days - first_days) / DAYS_PER_YEAR, years)
    if not (has_visits := is_dated | (age_counts > 1)).any():
        return None
    person_codes = pd.factorize(np.where(has_visits, codes, -1 - np.arange(len(codes))))[0]
    return Visits(person_codes, age, age_unit, years, is_dated)


def format_test_dates(people: pd.DataFrame, rows: Ints) -> pd.Series[str]:
    """Format the `tested` column of `people` at `rows` as it was written, without a time."""
    cells = Cells(people["tested"])
    return pd.Series(np.take(list(map(strip_time, cells.texts)), cells.codes[rows]), dtype="str")


def _count_distinct(values: Floats, person_codes: Ints) -> Ints:
    """Count the distinct finite `values` of each row's person."""
    return np.asarray(pd.Series(values).groupby(person_codes).nunique(), np.int64)[person_codes]


def _read_test_days(sample: Sample, options: ReadOptions, codes: Ints, is_needed: Mask) -> Floats:
    """Read the ordinal of each row's test date where `is_needed`, or NaN."""
    days = np.full(len(codes), np.nan)
    if not (columns := find_role_columns(list(sample.table.columns), "tested")):
        return days
    cells = Cells(sample.table[columns[0]])
    dates = [parse_date(text) for text in cells.texts]
    # One date on all of a person's rows shows no visits in either order.
    ordinals = np.array([min(d.values()).toordinal() if d else np.nan for d in dates])
    is_needed = is_needed & (_count_distinct(ordinals[cells.codes], codes) > 1)
    if not is_needed.any():
        return days
    stated = next((text for text in to_list(options.date_order) if "=" not in text), None)
    order = stated or resolve_date_order([cells], None)
    ordinals = np.array([d[order].toordinal() if order in d else np.nan for d in dates])
    return np.where(is_needed, ordinals[cells.codes], np.nan)
