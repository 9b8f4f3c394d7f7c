"""The numbers that options state in place of rows: a case's scores and the controls' summary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from faceperc.analyses.compare_cases.options import CasesOptions, TypedNumber
from faceperc.analyses.score.members import MAX_TEST_COUNT
from faceperc.base.errors import InputError
from faceperc.base.message import Message, MessageSource, Option
from faceperc.base.parameters import to_list
from faceperc.io.cells import format_cell, parse_number, quote_values

# With one degree of freedom, t has no mean and the test has almost no power.
MIN_DF = 2


@dataclass(frozen=True)
class ControlSummary:
    """The controls' mean, SD and number on one measure."""

    mean: float
    sd: float
    control_count: int


def read_stated_values(
    options: CasesOptions, score_names: Sequence[str], *, has_table: bool
) -> tuple[list[float], list[ControlSummary]]:
    """Return the case's scores and the controls' summaries in `options`, each by measure.

    `score_names` are the values of `options.score`.
    Either list is empty where the table's rows supply it. Raise an `InputError` unless the options
    and the table together give the cases and the controls exactly once.
    """
    score_options = {Option("value"): options.value, Option("second_value"): options.second_value}
    case_scores = [
        parse_stated_number(value, option)
        for option, values in score_options.items()
        for value in to_list(values)
    ]
    summaries = _read_summaries(options)
    _validate_counts(options, len(score_names), has_table=has_table)
    _validate_combination(options, len(case_scores), len(summaries), has_table=has_table)
    return case_scores, summaries


def has_second_score(options: CasesOptions) -> bool:
    """Return whether `options` state a second score, whose gap from the first is tested."""
    numbers = options.second_value, options.second_mean, options.second_sd
    return bool(options.second) or any(number is not None for number in numbers)


def parse_stated_number(value: object, option: Option, subject: str = "") -> float:
    """Parse `value`, with a decimal point or comma. An error names `option` and its `subject`."""
    number = parse_number(format_cell(value))
    if math.isnan(number):
        label = t"{subject} in {option}" if subject else t"{option}"
        raise InputError(
            t"{label} must be a number, got {quote_values([value])}.", code="invalid-option"
        )
    return number


def _read_summaries(options: CasesOptions) -> list[ControlSummary]:
    """Return no summary, or one for each of `mean`, and then any of the second score."""
    summaries = []
    if any(value is not None for value in (options.mean, options.sd, options.n)):
        summaries += [
            _parse_summary(mean, sd, options.n, Option("mean"), Option("sd"))
            for mean, sd in zip_longest(to_list(options.mean) or [None], to_list(options.sd))
        ]
    if options.second_mean is not None or options.second_sd is not None:
        second_options = Option("second_mean"), Option("second_sd")
        summaries.append(
            _parse_summary(options.second_mean, options.second_sd, options.n, *second_options)
        )
    return summaries


def _parse_summary(
    mean: TypedNumber,
    sd: TypedNumber,
    control_count: int | None,
    mean_option: Option,
    sd_option: Option,
) -> ControlSummary:
    if mean is None or sd is None or control_count is None:
        raise InputError(
            t"Give all of {mean_option}, {sd_option} and {Option('n')}, or none of them.",
            code="missing-option",
        )
    mean, sd = parse_stated_number(mean, mean_option), parse_stated_number(sd, sd_option)
    if sd <= 0:
        raise InputError(t"{sd_option} must be over 0, got {sd:g}.", code="invalid-option")
    if control_count <= MIN_DF or control_count % 1:
        raise InputError(
            t"{Option('n')} must be a whole number from {MIN_DF + 1}, got {control_count}.",
            code="invalid-option",
        )
    return ControlSummary(mean, sd, int(control_count))


def _validate_counts(options: CasesOptions, name_count: int, *, has_table: bool) -> None:
    """Raise an `InputError` unless `score`, `value` and `mean` count the same scores."""
    counts = {
        "score": max(name_count, int(has_table)),
        "value": len(to_list(options.value)),
        "mean": len(to_list(options.mean)),
    }
    counts = {name: count for name, count in counts.items() if count}
    if not counts:
        return
    first_name, score_count = next(iter(counts.items()))
    for name, count in counts.items():
        if count != score_count:
            raise InputError(
                t"{Option(name)} needs one value for each {Option(first_name)}, in order: "
                t"expected {score_count}, got {count}.",
                code="conflicting-options",
            )
    if score_count > MAX_TEST_COUNT:
        raise InputError(
            t"{Option(first_name)} takes at most {MAX_TEST_COUNT} values, got {score_count}.",
            code="limit-exceeded",
        )
    if score_count > 1 and has_second_score(options):
        raise InputError(
            t"{Option('second')} and its values go with one score, got {score_count}. Give each "
            t"further score with {Option(first_name)}.",
            code="conflicting-options",
        )


def _validate_combination(
    options: CasesOptions, score_count: int, summary_count: int, *, has_table: bool
) -> None:
    """Raise the first conflict or omission, given the numbers of stated scores and summaries."""
    summary_options = Message(t"{Option('mean')}, {Option('sd')} and {Option('n')}")
    has_summary, has_conditions = summary_count > 0, bool(to_list(options.controls))
    has_two_measures = has_second_score(options)
    conflicts: dict[MessageSource, object] = {
        t"With {summary_options}, give either {Option('value')} or a table of cases, not both.": (
            has_summary and has_table and score_count > 0
        ),
        t"{Option('controls')} and {Option('covariate')} require the controls' rows, and cannot "
        t"be combined with {summary_options}.": (
            has_summary and (has_conditions or to_list(options.covariate))
        ),
    }
    omissions: dict[MessageSource, object] = {
        t"Give a table of controls, or {summary_options}.": not has_table and not has_summary,
        t"Give the case's score with {Option('value')}, or select the controls' rows with "
        t"{Option('controls')}.": (
            options.value is None and not (has_table and (has_conditions or has_summary))
        ),
        t"Two scores require {Option('second')}, the column of the second score.": (
            has_two_measures and has_table and not options.second
        ),
        t"Two scores require both {Option('value')} and {Option('second_value')}.": (
            has_two_measures and score_count == 1
        ),
        t"Two scores require {Option('second_mean')} and {Option('second_sd')}.": (
            has_two_measures and summary_count == 1
        ),
    }
    InputError.raise_first(conflicts, code="conflicting-options")
    InputError.raise_first(omissions, code="missing-option")
