"""The verdict, the notes and the reasons of `compare_cases`. They describe, and never diagnose."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from faceperc.analyses.compare_cases.stated_values import ControlSummary
from faceperc.analyses.score.messages import format_percentage
from faceperc.base.arrays import Ints, Mask
from faceperc.base.formatting import (
    format_count,
    format_list,
    format_p_relation,
    format_person_count,
    format_signed,
)
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.covariates import MAX_CODE_COUNT
from faceperc.data.groups import Covariate
from faceperc.io.cells import quote_values
from faceperc.stats.fences import find_extreme_outliers
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

if TYPE_CHECKING:
    from faceperc.analyses.compare_cases.comparisons import DifferenceComparison, MeasureComparison
    from faceperc.analyses.compare_cases.participants import CaseMeasure, CaseParticipants

MISSING_SCORE_REASON = "It needs both scores."
# A higher skewness roughly doubles the false positive rate in the longer tail.
MAX_SKEWNESS = 1.0
# With fewer controls, the skewness and the quartiles are mostly noise.
MIN_CONTROLS_FOR_SKEWNESS, MIN_CONTROLS_FOR_OUTLIERS = 10, 6
# A verdict does not quote these, as they add nothing to "the case's score".
_GENERIC_MEASURE_NAMES = ("score", "raw")


def describe_conditions(conditions: Sequence[str], column: str, levels: Iterable[str]) -> str:
    """Describe the rows that meet `conditions`, or for one condition their `levels` in `column`."""
    if len(conditions) > 1:
        return f"selected by {format_list(conditions)}"
    quoted_levels = (f"'{level}'" for level in dict.fromkeys(levels))
    return f"whose {column} is {format_list(quoted_levels, joiner='or')}"


def format_covariate_reasons(covariate: Covariate, is_control: Mask) -> np.ndarray:
    """Return for each person why the controls do not cover their `covariate`, or else ""."""
    values, column = covariate.values, covariate.column
    control_values, reasons = values[is_control], np.full(len(values), "", dtype=object)
    if covariate.levels:
        reasons[~np.isin(values, control_values)] = f"No control has this {column}."
    else:
        minimum, maximum = control_values.min(), control_values.max()
        reasons[(values < minimum) | (values > maximum)] = (
            f"The {column} is outside the controls' range, {minimum:.4g} to {maximum:.4g}, "
            "where they cannot say what is usual."
        )
    reasons[np.isnan(values)] = f"No {column}."
    return reasons


def build_covariate_type_note(column: str, codes: Iterable[object]) -> Note:
    """Build the warning that a numeric `column` holds only a few `codes`."""
    return Note(
        f"Column '{column}' holds only {format_list(codes, MAX_CODE_COUNT)}, and was taken as a "
        "quantity, with equal steps. If those are codes for groups, write them as words.",
        "warning",
        code="covariate-type",
    )


def build_control_notes(
    participants: CaseParticipants, comparisons: Sequence[MeasureComparison]
) -> Iterator[Note]:
    """Build the notes on controls that are excluded, skewed, outlying or unmatched."""
    for measure, comparison in zip(participants.measures, comparisons, strict=True):
        is_lower_tail = comparison.is_lower_tail
        is_complete = participants.find_complete_controls(measure)
        yield from _build_exclusion_notes(participants, measure, is_complete)
        yield from _build_skewness_notes(measure, is_complete, is_lower_tail=is_lower_tail)
        yield from _build_outlier_notes(participants, measure, is_complete)
    yield from _build_age_notes(participants)


def build_visit_note(row_count: int, person_count: int, *, is_random: bool) -> Note:
    """Build the note that `row_count` control rows were reduced to `person_count`."""
    visit = "one visit drawn at random" if is_random else "their earliest visit that has the scores"
    return Note(
        f"The controls' {row_count:,} rows are of {format_person_count(person_count)}. Each counts "
        f"once, with {visit}.",
        code="repeated-ids",
    )


def build_overlap_notes(participants: CaseParticipants, person_codes: Ints) -> Iterator[Note]:
    """Warn of the cases who by `person_codes` are also controls."""
    is_shared = participants.is_case & np.isin(person_codes, person_codes[participants.is_control])
    if is_shared.any():
        yield Note(
            "Some IDs belong to both a case and a control: "
            f"{quote_values(participants.labels['id'][is_shared].unique())}. If that is one "
            "person, the test does not hold, as it needs controls other than the case.",
            "warning",
            code="case-among-controls",
        )


def build_gap_note(difference: DifferenceComparison | None) -> Note:
    """Build the note on how the `difference` from a second score was tested, or why it was not."""
    if difference:
        return Note(f"The gap is tested with a correlation of {difference.correlation:.2f}.")
    return Note("The gap between the scores was not tested: that test has no covariates.")


def build_test_notes(test_table: pd.DataFrame) -> Iterator[Note]:
    """Build the note on any rows of `test_table` without p."""
    if untested_count := int(test_table["p"].isna().sum()):
        yield Note(
            f"{untested_count:,} of {len(test_table):,} tests could not be run; each says why."
        )


def format_verdict(
    participants: CaseParticipants,
    summaries: Sequence[ControlSummary],
    comparisons: Sequence[MeasureComparison],
    difference: DifferenceComparison | None,
) -> str:
    """State the outcome of `comparisons` and of any `difference`, and who the controls are."""
    adjustment = format_adjustment(participants)
    sentences = [_describe_measure(comparison, adjustment) for comparison in comparisons]
    if difference:
        sentences.append(_describe_difference(difference.rows))
    return " ".join([*sentences, describe_participants(participants, summaries)])


def format_adjustment(participants: CaseParticipants) -> str:
    """Format the clause that names the covariates, or return "" if there are none."""
    covariate_list = format_list(covariate.column for covariate in participants.covariates)
    return f", allowing for {covariate_list}" if covariate_list else ""


def _build_exclusion_notes(
    participants: CaseParticipants, measure: CaseMeasure, is_complete: Mask
) -> Iterator[Note]:
    if excluded_count := participants.control_count - int(is_complete.sum()):
        missing_value = "a score or a covariate" if participants.covariates else "a score"
        yield Note(
            f"For '{measure.name}', {format_count(excluded_count, 'control')} without "
            f"{missing_value} {'was' if excluded_count == 1 else 'were'} left out."
        )


def _build_skewness_notes(
    measure: CaseMeasure, is_control: Mask, *, is_lower_tail: bool
) -> Iterator[Note]:
    """Warn if the tested tail is much the longer. pandas spares the import of scipy.stats."""
    if is_control.sum() < MIN_CONTROLS_FOR_SKEWNESS:
        return
    skewness = float(pd.Series(measure.values[is_control]).skew())  # type: ignore[arg-type]
    if (-skewness if is_lower_tail else skewness) > MAX_SKEWNESS:
        yield Note(
            f"The controls' scores in '{measure.name}' are skewed ({format_signed(skewness, 1)}). "
            f"The test takes them to be normal, and will flag more than {SIGNIFICANCE_LEVEL:.0%} "
            "of typical people.",
            "warning",
        )


def _build_outlier_notes(
    participants: CaseParticipants, measure: CaseMeasure, is_control: Mask
) -> Iterator[Note]:
    """Name any outlying controls: one typing error can inflate the SD enough to hide a case."""
    scores = measure.values[is_control]
    if len(scores) < MIN_CONTROLS_FOR_OUTLIERS:
        return
    if (is_outlier := find_extreme_outliers(scores)).any():
        yield Note(
            f"In '{measure.name}', these controls lie far from the rest and sway every test: "
            f"{quote_values(participants.labels['id'][is_control][is_outlier])}. Check them.",
            "warning",
            code="outliers",
            advice=Message(t"Declare any missing-value code with {Option('missing')}."),
        )


def _build_age_notes(participants: CaseParticipants) -> Iterator[Note]:
    """Warn of cases outside the controls' ages, unless there are covariates."""
    if (ages := participants.ages) is None or participants.covariates:
        return
    control_ages = ages[participants.is_control & np.isfinite(ages)]
    if not len(control_ages):
        return
    is_outside = (ages < control_ages.min()) | (ages > control_ages.max())
    if case_count := int(is_outside[participants.is_case].sum()):
        yield Note(
            f"{format_count(case_count, 'case')} {'is' if case_count == 1 else 'are'} older or "
            "younger than every control, so age alone may explain the score.",
            "warning",
            code="age-mismatch",
            advice=Message(t"To adjust for age, add the age column to {Option('covariate')}."),
        )


def _describe_measure(comparison: MeasureComparison, adjustment: str) -> str:
    rows, name = comparison.rows, comparison.measure_name
    direction = "below" if comparison.is_lower_tail else "above"
    if len(rows) > 1:
        return _describe_many_cases(
            rows, ("is", "are"), f"{direction} the controls in '{name}'", adjustment
        )
    row = rows.iloc[0]
    if pd.notna(row["reason"]):
        return _describe_untested_case(row)
    percentile = row["percentile"]
    relation, percentage = (
        ("lower", 100 - percentile) if percentile < 50 else ("higher", percentile)
    )
    measure_phrase = "" if name in _GENERIC_MEASURE_NAMES else f" in '{name}'"
    negation = "" if row["p"] < SIGNIFICANCE_LEVEL else "not "
    return (
        f"The case's score{measure_phrase} is {relation} than that of "
        f"{format_percentage(percentage)} of people like the controls{adjustment}. It is "
        f"{negation}significantly {direction} them: {_format_statistic(row, 'one-sided')}."
    )


def _describe_difference(rows: pd.DataFrame) -> str:
    if len(rows) > 1:
        finding = "a larger gap between the scores than controls"
        return _describe_many_cases(rows, ("has", "have"), finding)
    row = rows.iloc[0]
    if pd.notna(row["reason"]):
        return _describe_untested_case(row)
    relation = "larger" if row["p"] < SIGNIFICANCE_LEVEL else "not significantly larger"
    return (
        f"The gap between the two scores is {relation} than the controls' gaps: "
        f"{_format_statistic(row, 'two-sided')}."
    )


def _describe_many_cases(
    rows: pd.DataFrame, verb_forms: tuple[str, str], finding: str, adjustment: str = ""
) -> str:
    """Count the significant `rows`. `finding` follows the singular or plural of `verb_forms`."""
    tested_count = int(rows["p"].count())
    significant_count = int((rows["p"] < SIGNIFICANCE_LEVEL).sum())
    return (
        f"Of {format_count(tested_count, 'case')} tested, {significant_count or 'none'} "
        f"{verb_forms[significant_count != 1]} {finding} at p < {SIGNIFICANCE_LEVEL}{adjustment}; "
        f"chance alone would give {SIGNIFICANCE_LEVEL * tested_count:.1f}."
    )


def _describe_untested_case(row: pd.Series) -> str:
    return f"There is no test of '{row['measure']}'. {row['reason']}"


def _format_statistic(row: pd.Series, sidedness: str) -> str:
    statistic, p_relation = format_signed(row["statistic"]), format_p_relation(row["p"])
    return f"t({row['df']}) = {statistic}, {sidedness} p {p_relation}"


def describe_participants(
    participants: CaseParticipants, summaries: Sequence[ControlSummary]
) -> str:
    """State who the controls are, and whether the cases include repeated visits."""
    controls_text = _describe_controls(participants, summaries)
    if not participants.repeated_case_count:
        return controls_text
    return (
        f"Each visit counts as a case: they are {participants.is_case.sum():,} visits of "
        f"{format_person_count(participants.case_count)}. {controls_text}"
    )


def _describe_controls(participants: CaseParticipants, summaries: Sequence[ControlSummary]) -> str:
    """State who the controls are, and how many of them each test uses."""
    if summaries:
        person_count = format_person_count(summaries[0].control_count)
        return f"The controls are {person_count}, given by their mean and SD."
    control_count = participants.control_count
    complete_counts = {
        measure.name: int(participants.find_complete_controls(measure).sum())
        for measure in participants.measures
    }
    sentence = (
        f"The controls are the {format_person_count(control_count)} "
        f"{participants.control_description or 'in the file'}"
    )
    distinct_counts = set(complete_counts.values())
    if distinct_counts == {control_count}:
        return f"{sentence}."
    if len(distinct_counts) == 1:
        return f"{sentence}, of whom {distinct_counts.pop():,} could be used."
    count_list = format_list(f"{count:,} for '{name}'" for name, count in complete_counts.items())
    return f"{sentence}, of whom the tests use {count_list}."
