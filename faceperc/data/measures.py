"""One test's totals or item responses: which of the two the table holds, and their checks."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data import forms
from faceperc.data.contradictions import check_chance, check_responses, find_ambiguous_blanks
from faceperc.data.forms import RowTestPlan
from faceperc.data.item_columns import find_accuracy_columns
from faceperc.data.item_matching import ITEM_MISMATCH, find_model_columns
from faceperc.data.request import MeasureRequest
from faceperc.data.response_plan import ResponsePlan, list_excluded_columns, resolve_responses
from faceperc.data.responses import ResponseData, apply_response_plan
from faceperc.data.score_columns import find_score_candidates
from faceperc.data.score_plan import ScorePlan, check_raw_totals, resolve_score
from faceperc.data.scores import TotalScores, apply_score_plan
from faceperc.data.segments import Segments, resolve_segments
from faceperc.data.source import Source
from faceperc.data.trials.plan import TrialItems
from faceperc.io.cells import Reasons
from faceperc.io.column_names import find_named_tests, get_test_label, is_test_name
from faceperc.irt.rating_scale import RatingScale


@dataclass(frozen=True)
class MeasurePlan:
    """The plan of the `responses`, of the `totals`, or of both if the totals only check them.

    `row_tests` excludes the rows of other tests. `test_label` is set among several tests.
    """

    totals: Segments[ScorePlan] = ()
    responses: ResponsePlan | None = None
    row_tests: tuple[RowTestPlan, ...] = ()
    notes: tuple[Note, ...] = ()
    test_label: str = ""

    @property
    def columns(self) -> list[str]:
        """The columns that are scored."""
        if self.responses:
            return list(self.responses.columns.values())
        return [column for segment in self.totals for column in segment.plan.columns]

    def build_notes(self) -> list[Note]:
        """Describe the plan."""
        notes = [
            Note(segment.plan.format_description(self.test_label), "read", code="score-column")
            for segment in self.totals
        ]
        return [*notes, *(self.responses.build_notes() if self.responses else ()), *self.notes]


@dataclass(frozen=True)
class MeasureData:
    """The values of one test, read by `plan`.

    Attributes
    ----------
    plan : MeasurePlan
        The decisions by which the values were read.
    totals : Scores or None
        The totals, if the plan reads them.
    responses : ResponseData or None
        The item responses, if the plan reads them.
    exclusion_reasons : array of str
        For each row, the reason that its values were removed, or "".
    rating_scale : RatingScale or None
        With a model of ratings, the scale as the table numbers it.
    """

    plan: MeasurePlan
    totals: TotalScores | None
    responses: ResponseData | None
    exclusion_reasons: Reasons
    rating_scale: RatingScale | None = None

    def summarize_scores(self) -> TotalScores:
        """Return the totals, or else each row's mean response."""
        if self.totals:
            return self.totals
        assert self.responses is not None
        values, reasons = self.responses.values, self.exclusion_reasons
        counts = np.count_nonzero(values != BLANK, axis=1)
        means = np.maximum(values, 0).sum(axis=1) / np.where(counts, counts, np.nan)
        reasons = np.where((counts == 0) & (reasons == ""), "No item was answered.", reasons)
        return TotalScores(means, reasons, "the items")


def is_read_from_responses(source: Source, request: MeasureRequest) -> bool | None:
    """Return whether the request or the options select responses, or None if they leave it open."""
    if request.kind != "either":
        return request.kind == "responses"
    if request.column or source.options.score is not None:
        return False
    options = source.options
    is_stated = any(value is not None for value in (options.items, options.key, options.item_map))
    return True if is_stated else None


def resolve_measure(
    source: Source, request: MeasureRequest, trials: TrialItems | None
) -> MeasurePlan:
    """Resolve the plan from the headers and the values."""
    row_tests = () if trials else forms.resolve_row_tests(source, request)
    if row_tests and (is_included := _get_exclusion_reasons(source, row_tests) == "").any():
        source = source.replace_table(source.table[is_included])
    is_responses = True if trials else is_read_from_responses(source, request)
    if is_responses is None:
        return replace(_resolve_responses_or_totals(source, request), row_tests=row_tests)
    if is_responses:
        return MeasurePlan(
            responses=_resolve_responses(source, request, trials), row_tests=row_tests
        )
    return replace(_resolve_totals(source, request), row_tests=row_tests)


def _resolve_responses_or_totals(source: Source, request: MeasureRequest) -> MeasurePlan:
    """Resolve the responses if the table has them, as they are more informative than totals."""
    has_totals = bool(find_score_candidates(source, request))
    has_responses = find_model_columns(source.columns, request.all_items) or find_accuracy_columns(
        source, list_excluded_columns(source, request), request.test
    )
    if has_totals and not has_responses:
        return _resolve_totals(source, request)
    try:
        responses = _resolve_responses(source, request, None)
    except Question as question:
        if has_totals and question.code in (ITEM_MISMATCH, "key-needed"):
            plan = _resolve_totals(source, request)
            if request.is_in_battery:  # The item columns are likely to be another test's.
                return plan
            advice = Message(t"To score the items, say which they are with {Option('items')}.")
            text = "The total was scored, as the table's item columns do not match the model's."
            return replace(plan, notes=(*plan.notes, Note(text, code=question.code, advice=advice)))
        if question.code == "missing-column" and (request.test or not request.model):
            return _resolve_totals(source, request)
        raise
    plan = MeasurePlan(responses=responses)
    if has_totals and (not request.model or len(responses.columns) == len(request.all_items)):
        with suppress(InputError):  # The responses are scored, whatever these totals hold.
            plan = replace(_resolve_totals(source, request), responses=responses)
    return plan


def _resolve_responses(
    source: Source, request: MeasureRequest, trials: TrialItems | None
) -> ResponsePlan:
    plan = resolve_responses(source, request, trials)
    forms.check_headers(source, request, () if trials else plan.columns.values())
    return plan


def _resolve_totals(source: Source, request: MeasureRequest) -> MeasurePlan:
    if stated := request.column or source.options.score:
        forms.check_headers(
            source,
            request,
            [column for column in source.columns if column.casefold() == str(stated).casefold()],
        )
    segments = resolve_segments(source, lambda file: resolve_score(file, request))
    columns = list(dict.fromkeys(column for segment in segments for column in segment.plan.columns))
    forms.check_headers(source, request, columns)
    for segment in segments:
        # A file of one person shows little by itself.
        if len(segment.files) > 1 and segment.plan.is_unit_assumed:
            check_raw_totals(
                segment.select_rows(source).get_cells(segment.plan.columns[0]), request
            )
    notes = [
        Note(
            f"Column '{column}' is named after another test, but was scored as the "
            f"{get_test_label(request.test)}.",
            "warning",
            code="score-column",
        )
        for column in columns
        if is_test_name(request.test) and find_named_tests(column) - {request.test}
    ]
    test_label = get_test_label(request.test) if request.is_in_battery else ""
    return MeasurePlan(totals=segments, notes=tuple(notes), test_label=test_label)


def apply_measure_plan(source: Source, plan: MeasurePlan, unread_reasons: Reasons) -> MeasureData:
    """Read the values. A row with one of `unread_reasons` is excluded."""
    reasons = _get_exclusion_reasons(source, plan.row_tests)
    totals = apply_score_plan(source, plan.totals) if plan.totals else None
    responses = apply_response_plan(source, plan.responses) if plan.responses else None
    reasons = np.where(unread_reasons != "", unread_reasons, reasons)
    if (rows := reasons != "").any():
        if totals:
            totals.values[rows], totals.reasons[rows] = np.nan, reasons[rows]
        if responses:
            responses.values[rows] = BLANK
    return MeasureData(plan, totals, responses, reasons)


def check_measure(source: Source, request: MeasureRequest, measure: MeasureData) -> MeasureData:
    """Ask about contradictions, and return `measure` with any further rows excluded."""
    if measure.responses and measure.plan.responses:
        check_responses(source, request, measure.plan.responses, measure.responses)
        if request.model and not request.is_age_routed:
            reasons = find_ambiguous_blanks(source, measure.responses)
            measure.responses.values[reasons != ""] = BLANK
            return replace(
                measure,
                exclusion_reasons=np.where(reasons != "", reasons, measure.exclusion_reasons),
            )
    elif measure.totals:
        forms.check_total_range(source, request, measure.totals.values)
        if not forms.is_form_stated(source, request):
            check_chance(source, measure.totals.values, request.chance_total)
    return measure


def _get_exclusion_reasons(source: Source, row_tests: tuple[RowTestPlan, ...]) -> Reasons:
    reasons = np.full(len(source.table), "", dtype=object)
    for plan in row_tests:
        reasons = np.where(reasons == "", plan.get_exclusion_reasons(source), reasons)
    return reasons
