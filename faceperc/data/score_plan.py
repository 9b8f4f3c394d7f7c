"""Resolves the unit of a column of totals: raw, percent or proportion."""

import re
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.options import select_choices
from faceperc.data.request import MeasureRequest
from faceperc.data.score_columns import PART_WORDS, resolve_score_columns
from faceperc.data.source import Source
from faceperc.io.cells import MISSING_CODES, Cells, format_cell, parse_number, quote_values
from faceperc.io.column_names import PERCENT, RAW, has_word, is_test_name

MAX_SCORE_BY_UNIT = {"percent": 100, "proportion": 1}
# Up to this many impossible totals, or this proportion of the rows, may be typing errors.
MAX_TYPOS, MAX_TYPO_PROPORTION = 2, 0.1

_OUT_OF = re.compile(r"(?:(?<![\d/])/|out.?of|\bmax\b\.?)[ _=:]*([0-9]{1,4})(?![\d/])", re.I)


@dataclass(frozen=True)
class ScorePlan:
    """The total is the sum of `columns`, in `unit`, and from 0 to `maximum` if that is known.

    `is_unit_assumed` is whether no header or option gives the unit.
    """

    columns: tuple[str, ...]
    unit: str
    maximum: float | None
    is_unit_assumed: bool = False

    def format_description(self, test_label: str = "") -> str:
        """Describe the plan for a note. Among several tests, it names the one of `test_label`."""
        noun = "column" if len(self.columns) == 1 else "the sum of"
        title = f"{test_label} score" if test_label else "Score"
        text = f"{title}: {noun} {quote_values(self.columns)}"
        if self.maximum is None:
            return f"{text}."
        unit = (
            "raw totals"
            if self.unit == "raw"
            else f"{self.unit} correct, taken to the nearest total"
        )
        return f"{text}, as {unit} out of {format_cell(self.maximum)}."


def resolve_score(source: Source, request: MeasureRequest) -> ScorePlan:
    """Resolve one file's plan."""
    columns, maximum = resolve_score_columns(source, request), request.maximum
    stated = source.select_file_value(source.options.unit)
    if len(columns) > 1:
        if maximum and (
            stated in MAX_SCORE_BY_UNIT or any(has_word(column, PERCENT) for column in columns)
        ):
            message = t"{Option('score')} adds raw counts, but these parts are in percent."
            raise InputError(message, code="score-unit")
        return ScorePlan(columns, "raw", maximum)
    cells = source.get_cells(columns[0])
    numbers, has_signs = parse_percentages(cells)
    _check_numbers(cells, np.fmax(numbers, parse_fractions(cells, maximum)), maximum)
    heading = source.get_heading(cells.name)
    is_named_percent = has_signs or has_word(heading, PERCENT)
    plan = ScorePlan(columns, stated or ("percent" if is_named_percent else "raw"), maximum)
    if maximum is None:
        return plan
    _check_stated_maximum(cells.name, heading, maximum, plan.unit)
    _check_part(cells.name, request)
    if stated:
        if stated == "percent" and not has_signs:
            _check_percent(cells, numbers)
        return plan
    is_named_raw = has_word(heading, RAW) or bool(_OUT_OF.search(heading))
    is_ambiguous = has_word(source.get_context(cells.name), PERCENT) and not (
        is_named_raw or is_named_percent
    )
    if is_ambiguous or (
        has_word(cells.name, RAW) and has_word(source.get_label(cells.name), PERCENT)
    ):
        problem = f"The header mentions percent, which may or may not apply to '{cells.name}'."
        raise _build_unit_question(problem, "percent", "raw")
    if is_named_percent and not has_signs:
        _check_percent(cells, numbers)
    if not is_named_percent:
        check_raw_totals(cells, request)
    return ScorePlan(columns, plan.unit, maximum, not (is_named_raw or is_named_percent))


def parse_percentages(cells: Cells) -> tuple[Floats, bool]:
    """Return each distinct value as a number, and whether they all carry a percent sign."""
    numbers = cells.numbers.copy()
    percent_indices = [index for index in cells.text_indices if cells.texts[index].endswith("%")]
    if np.isfinite(numbers).any():
        percent_indices = []
    for index in percent_indices:
        numbers[index] = parse_number(cells.texts[index][:-1].strip())
    return numbers, bool(percent_indices)


def parse_fractions(cells: Cells, maximum: float | None) -> Floats:
    """Parse values such as "54/72", which are raw in any column. The others are NaN."""
    totals = np.full(len(cells.numbers), np.nan)
    for index in cells.text_indices:
        numerator, _, denominator = cells.texts[index].partition("/")
        if parse_number(denominator.strip()) == maximum:
            totals[index] = parse_number(numerator.strip())
    return totals


def check_raw_totals(cells: Cells, request: MeasureRequest) -> None:
    """Ask for the unit if impossible totals suggest that the possible ones are misread too."""
    maximum, numbers = request.maximum or np.inf, cells.numbers
    filled_count = cells.counts[np.isfinite(numbers)].sum()
    is_over, is_fraction = numbers > maximum, abs(numbers - np.rint(numbers)) > 1e-6
    is_code = (
        np.isin(numbers, MISSING_CODES)
        & ((cells.counts > 1) | (numbers == 99))
        & (is_over.sum() == 1)
    )
    is_plausible_percent = _is_plausible_percent(cells, request)
    for is_impossible, description in (
        (is_fraction, "fractions"),
        (is_over, f"over the maximum, {format_cell(maximum)}"),
    ):
        impossible_count = cells.counts[is_impossible].sum()
        percent_count = cells.counts[is_impossible & (numbers <= 100) & ~is_code].sum()
        max_typo_count = max(MAX_TYPOS, MAX_TYPO_PROPORTION * filled_count)
        if is_plausible_percent:
            max_typo_count = min(
                max_typo_count, max(MAX_TYPO_PROPORTION * filled_count, filled_count > 5)
            )
        if filled_count > 1 and (
            impossible_count > filled_count / 2 or percent_count > max_typo_count
        ):
            raise _build_unit_question(
                f"Of {filled_count:,} scores, {impossible_count:,} "
                f"{'is' if impossible_count == 1 else 'are'} {description}, such as "
                f"{cells.format_value(int(np.argmax(is_impossible)))}. The "
                "column may be in another unit. As raw totals, only the possible values are "
                "scored.",
                "proportion" if np.nanmax(numbers) <= 1 else "percent",
                "raw",
            )


def _is_plausible_percent(cells: Cells, request: MeasureRequest) -> bool:
    """Return whether each value is the percentage of some total, and most are above chance."""
    numbers = cells.row_numbers
    numbers = numbers[(numbers >= 0) & ~np.isin(numbers, (888, 999, 9999))]
    step = 100 / (request.maximum or 100)
    is_attainable = (numbers % 1 == 0) | (abs(numbers - np.rint(numbers / step) * step) < 0.1)
    in_range = numbers[numbers <= (request.maximum or 100)]
    is_above_chance = not len(in_range) or np.median(in_range) >= 100 * request.chance_probability
    return bool(is_attainable.all() and (numbers <= 100).all() and is_above_chance)


def _build_unit_question(problem: str, *units: str) -> Question:
    return Question(
        problem, code="score-unit", parameter="unit", choices=select_choices("unit", *units)
    )


def _check_stated_maximum(column: str, heading: str, maximum: float, unit: str) -> None:
    """Reject a `heading` that states another maximum than `maximum`, as "Total (/27)" does."""
    match = _OUT_OF.search(heading)
    if not match or int(match[1]) in (maximum, MAX_SCORE_BY_UNIT.get(unit)):
        return
    problem = (
        f"The header says that the scores in '{column}' are out of {match[1]}, but the highest "
        f"score is {format_cell(maximum)}."
    )
    if match[1] == "100":
        raise _build_unit_question(problem, "percent")
    raise InputError(
        f"{problem} Totals of another form, such as a short form, or of a part of the test cannot "
        "be scored as this one.",
        code="test-form",
    )


def _check_part(column: str, request: MeasureRequest) -> None:
    """Ask which items a published item test's column covers, if its name suggests only some."""
    is_named_part = has_word(column, PART_WORDS | {"short", "48"})
    if (
        is_named_part
        and request.model
        and is_test_name(request.test)
        and not request.is_subset_stated
    ):
        raise Question(
            t"Column '{column}' seems to hold part of the test. To add the parts, give "
            t"{Option('score', 'A+B+C')}. Otherwise, which trials does it cover (such as 1-48, "
            t"or 1-{len(request.all_items)} for all)?",
            code="test-part",
            parameter="subset",
        )


def _check_numbers(cells: Cells, numbers: Floats, maximum: float | None) -> None:
    if cells.text_indices and np.isnan(numbers).all() and len(cells.codes) > 1:
        raise Question(
            f"The scores are not numbers: see {cells.format_value(cells.text_indices[0])}. "
            "Which column holds them?",
            code="invalid-value",
            parameter="score",
        )
    if maximum is None:
        _check_thousands(cells)


def _check_thousands(cells: Cells) -> None:
    """Reject "1,234", and 1.234 among whole numbers such as 987."""
    separator_indices = (
        [] if cells.is_numeric else [index for index, text in enumerate(cells.texts) if "," in text]
    )
    if not all(
        re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cells.texts[index]) for index in separator_indices
    ):
        return
    numbers = np.where(np.isin(cells.numbers, MISSING_CODES), np.nan, cells.numbers)
    small, large = numbers[numbers < 10], numbers[numbers >= 10]
    if len(large) and ((large >= 100) & (large < 1000) & (large % 1 == 0)).all():
        separator_indices = separator_indices or np.flatnonzero(numbers % 1 > 0).tolist() * bool(
            (small >= 1).all()
        )
    if separator_indices:
        raise InputError(
            f"The mark in {cells.format_value(separator_indices[0])} could be for thousands or for "
            "decimals. Save the column without thousands separators, and with a decimal point.",
            code="invalid-value",
        )


def _check_percent(cells: Cells, numbers: Floats) -> None:
    """Ask for the unit if no value exceeds 1. A spreadsheet stores 75% as 0.75."""
    values = numbers[
        np.isfinite(numbers) & ~np.isin(numbers, [code for code in MISSING_CODES if code > 100])
    ]
    if len(values) and 0 < values.max() <= 1:
        problem = f"Column '{cells.name}' should be in percent, but no value is over 1."
        raise _build_unit_question(f"{problem} Does 0.75 mean 75%?", "proportion")
