"""Evidence that the data are of another test, or of a form that the model does not hold for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string.templatelib import Template

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Command, Option
from faceperc.data.options import split_names
from faceperc.data.request import MeasureRequest
from faceperc.data.rows import find_id_column, is_filtered
from faceperc.data.source import Source
from faceperc.instruments.schema import Form
from faceperc.io.cells import Cells, Reasons, quote_values
from faceperc.io.column_names import (
    build_vocabulary,
    find_named_tests,
    get_test_label,
    is_test_name,
    load_instrument_words,
    split_words,
)

OTHER_FORM = "other"
_TEST_COLUMN_WORDS = build_vocabulary(
    "test task form version measure instrument variable subtest assessment exp experiment"
)
# Fewer totals than this can all be low by chance.
_MIN_FILE_ROWS = 3
# A column with more distinct values does not name tests.
_MAX_TESTS = 50


@dataclass(frozen=True)
class RowTestPlan:
    """`column` names each row's test or form. `excluded` maps the other ones to their reasons."""

    column: str
    excluded: Mapping[str, str]

    def get_exclusion_reasons(self, source: Source) -> Reasons:
        """Return each row's reason for having no score, or ""."""
        cells = Cells(source.table[self.column])
        return np.array([self.excluded.get(label, "") for label in cells.labels], object)[
            cells.codes
        ]


def find_test_columns(columns: Iterable[str]) -> list[str]:
    """Find the columns whose names say that they hold each row's test or form."""
    allowed_words = _TEST_COLUMN_WORDS | load_instrument_words() | {"name", "type", "used"}
    words = {column: set(split_words(column)) for column in columns}
    return [
        column
        for column in words
        if words[column] <= allowed_words and words[column] & _TEST_COLUMN_WORDS
    ]


def resolve_row_tests(source: Source, request: MeasureRequest) -> tuple[RowTestPlan, ...]:
    """Exclude the rows that a column assigns to another test or form. Ask if it is unclear."""
    plans = []
    for column in find_test_columns(source.columns):
        cells = Cells(source.table[column])
        levels = cells.get_levels()
        if not 0 < len(levels) <= _MAX_TESTS or column == source.options.score:
            continue
        named_tests = {label: find_named_tests(text) for label, text in levels.items()}
        is_published = is_test_name(request.test)
        has_requested_test = is_published and any(
            request.test in tests for tests in named_tests.values()
        )
        excluded = {}
        for label, text in levels.items():
            if (
                is_published
                and (named_tests[label] or has_requested_test)
                and request.test not in named_tests[label]
            ):
                excluded[label] = f"Column '{column}' says that this row is for '{text}'."
            elif (form := _match_form(request, text)) and not is_form_stated(source, request):
                excluded[label] = f"Column '{column}' says that this is {form.name}."
        is_ambiguous = (
            len(levels) > 1 and not has_requested_test and not is_filtered(source, column)
        )
        if excluded:
            plans.append(RowTestPlan(column, excluded))
        elif is_ambiguous and (any(named_tests.values()) or _has_repeated_ids(source, cells)):
            raise _build_row_question(column, list(levels.values()))
    return tuple(plans)


def _build_row_question(column: str, tests: list[str]) -> Question:
    conditions = {f"{column}={test}": f"only '{test}'" for test in tests}
    return Question(
        f"Column '{column}' divides the rows into {quote_values(tests)}, which may be different "
        "tests. Which rows are to be used?",
        code="row-test",
        parameter="where",
        choices=conditions | {tuple(conditions): "all of them"},
    )


def is_form_stated(source: Source, request: MeasureRequest) -> bool:
    """Return whether the user has stated the form that the model holds for."""
    return request.form in map(str.casefold, split_names(source.options.form))


def check_stated_forms(source: Source, requests: Sequence[MeasureRequest]) -> None:
    """Reject a stated form that none of the published models holds for."""
    published_requests = [request for request in requests if request.form]
    for stated in split_names(source.options.form):
        if published_requests and stated.casefold() not in [
            request.form for request in published_requests
        ]:
            raise InputError(
                t"{Option('form', stated)} cannot be scored. "
                t"{_format_form_error(published_requests[0])}",
                code="test-form",
                choices=_list_forms(published_requests[0]),
            )


def check_headers(source: Source, request: MeasureRequest, columns: Iterable[str]) -> None:
    """Reject headers that name another form, and ask about a title or a file name that does."""
    if not request.other_forms or is_form_stated(source, request):
        return
    file_labels = source.metadata.get("file_labels", {}).values()
    context = [source.metadata.get("source", ""), *source.file_rows]
    for column in columns:
        for heading in {
            source.get_heading(column),
            *(labels.get(column, "") for labels in file_labels),
        }:
            if form := _match_form(request, heading):
                raise InputError(
                    t"The header '{heading}' names {form.name}. {_format_form_error(request)}",
                    code="test-form",
                    parameter="form",
                )
        context.append(source.get_context(column))
    # A title or a file name is about the test only if it mentions the test, or a form outright.
    texts = [
        text
        for text in dict.fromkeys(context)
        if find_named_tests(text) or " form" in text.casefold()
    ]
    check_context(source, request, texts)


def check_context(source: Source, request: MeasureRequest, texts: Iterable[str]) -> None:
    """Ask for the form if one of `texts`, such as an experiment's name, suggests another."""
    if not is_form_stated(source, request):
        for text in texts:
            if (form := _match_form(request, text)) and not form.is_header_only:
                raise _build_form_question(request, f"'{text[:80]}' suggests {form.name}.")


def check_total_range(source: Source, request: MeasureRequest, totals: Floats) -> None:
    """Ask for the form if all totals, or all of one file, fit a form with a lower maximum."""
    # One typed score is a statement about the form that was asked for.
    if is_form_stated(source, request) or source.metadata.get("is_typed"):
        return
    files = {
        f" of '{file}'": totals[rows]
        for file, rows in source.file_rows.items()
        if len(rows) >= _MIN_FILE_ROWS
    }
    for scope, values in ({"": totals} | files).items():
        values = values[np.isfinite(values)]
        for form in request.other_forms:
            if form.maximum and len(values) and values.max() <= form.maximum:
                problem = f"No total{scope} is over {form.maximum}, the maximum of {form.name}."
                raise _build_form_question(request, problem)


def _match_form(request: MeasureRequest, text: str) -> Form | None:
    return next(
        (form for form in request.other_forms if re.search(form.pattern, text.casefold())), None
    )


def _has_repeated_ids(source: Source, tests: Cells) -> bool:
    column = find_id_column(source)
    if column is None:
        return False
    ids = source.table[column]
    return bool(ids.groupby(tests.codes).nunique().sum() > ids.nunique())


def _list_forms(request: MeasureRequest) -> dict[str, str]:
    return {
        request.form: f"the {request.form} form",
        OTHER_FORM: "another form, which cannot be scored",
    }


def _format_form_error(request: MeasureRequest) -> Template:
    return (
        t"The published {get_test_label(request.test)} model holds only for the {request.form} "
        t"form. To test people against your own controls, use "
        t"{Command('case', 'compare_cases')}."
    )


def _build_form_question(request: MeasureRequest, problem: str) -> Question:
    return Question(
        f"{problem} The published {get_test_label(request.test)} model holds only for the "
        f"{request.form} form. Which form was given?",
        code="test-form",
        parameter="form",
        choices=_list_forms(request),
    )
