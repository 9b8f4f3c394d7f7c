"""Decisions that are resolved separately for each stacked file, such as units."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.options import FILE_OPTIONS
from faceperc.data.questions import QuestionCollector
from faceperc.data.source import Source
from faceperc.io.cells import Reasons, quote_values

# An answer for more files than this would be too long to offer.
MAX_SCOPED_FILES = 5
_ABSENT_CODES = ("missing-column", "unknown-column")


@dataclass(frozen=True)
class Segment[Plan]:
    """The `plan` of the rows from `files`, or of every row if `files` is empty."""

    plan: Plan
    files: tuple[str, ...] = ()

    def get_rows(self, source: Source) -> Ints | slice:
        """Return the positions of the segment's rows in `source`."""
        if not self.files:
            return slice(None)
        return np.sort(np.concatenate([source.file_rows[file] for file in self.files]))

    def select_rows(self, source: Source) -> Source:
        """Return `source` with only the segment's rows."""
        return (
            source.replace_table(source.table.iloc[self.get_rows(source)]) if self.files else source
        )


type Segments[Plan] = tuple[Segment[Plan], ...]


def resolve_segments[Plan: Hashable](
    source: Source, resolve_plan: Callable[[Source], Plan], *, is_pooled: bool = True
) -> Segments[Plan]:
    """Resolve each stacked file alone, and group the files by plan.

    One row shows little, so if `is_pooled`, one-row files that share a header are resolved
    together. A file that lacks the column is in no segment, unless every file lacks it.
    """
    if not source.file_rows:
        return (Segment(resolve_plan(source)),)
    files_by_plan: dict[Plan, list[str]] = defaultdict(list)
    questions: dict[tuple[str, str], tuple[Question, list[str]]] = {}
    for files in _pool_files(source) if is_pooled else ([file] for file in source.file_rows):
        try:
            files_by_plan[resolve_plan(source.select_files(files))].extend(files)
        except InputError as error:
            if error.code in _ABSENT_CODES:
                continue
            if not error.questions:
                message = t"In {quote_values(files)}: {error.message}"
                raise InputError(message, code=error.code, parameter=error.parameter) from None
            for question in error.questions:
                _, scope = questions.setdefault((question.code, question.parameter), (question, []))
                scope.extend(files)
    collector = QuestionCollector()
    collector.questions = [scope_question(source, *entry) for entry in questions.values()]
    collector.raise_questions()
    if not files_by_plan:
        return (Segment(resolve_plan(source)),)
    return tuple(Segment(plan, tuple(files)) for plan, files in files_by_plan.items())


def _pool_files(source: Source) -> list[list[str]]:
    """Group the one-row files that share a header, and have no labels or options of their own."""
    separate_files = {*source.metadata.get("file_labels", ()), *_list_file_options(source)}
    groups = defaultdict(list)
    for file, rows in source.file_rows.items():
        is_pooled = len(rows) == 1 and file not in separate_files
        groups[source.absent_columns.get(file, ()) if is_pooled else file].append(file)
    return list(groups.values())


def _list_file_options(source: Source) -> dict[str, Option]:
    """Map each file that a "FILE=VALUE" names to that option."""
    return {
        file: Option(parameter, value)
        for parameter in FILE_OPTIONS
        for value in map(str, to_list(source.options.get_value(parameter)))
        if (file := value.rpartition("=")[0])
    }


def scope_question(source: Source, question: Question, files: Sequence[str]) -> Question:
    """Name the `files` that a question is about, and offer answers for those files alone."""
    choices = dict(question.choices)
    is_partial = len(files) < len(source.file_rows) and len(files) <= MAX_SCOPED_FILES
    # A date order that is stated for all files already yields to each file's own evidence.
    if is_partial and question.parameter in ("unit", "age_unit"):
        scoped = {
            tuple(f"{file}={value}" for file in files): f"{meaning}, in {quote_values(files)} only"
            for value, meaning in choices.items()
        }
        choices = scoped | {value: f"{meaning}, in all files" for value, meaning in choices.items()}
    return Question(
        t"In {quote_values(files, MAX_SCOPED_FILES)}: {question.message}",
        code=question.code,
        parameter=question.parameter,
        choices=choices,
    )


def apply_segments[Plan](
    source: Source,
    segments: Segments[Plan],
    apply_plan: Callable[[Source, Plan], tuple[Floats, Reasons]],
    absent_reason: str,
) -> tuple[Floats, Reasons]:
    """Apply each plan to its rows. A row in no segment has NaN and `absent_reason`."""
    if not segments[0].files:
        return apply_plan(source, segments[0].plan)
    values = np.full(len(source.table), np.nan)
    reasons = np.full(len(source.table), absent_reason, dtype=object)
    for segment in segments:
        rows = segment.get_rows(source)
        values[rows], reasons[rows] = apply_plan(segment.select_rows(source), segment.plan)
    return values, reasons


def check_file_options(source: Source, tests: Sequence[str]) -> None:
    """Reject a "FILE=VALUE" that names none of the files, nor one of several `tests`."""
    files = list(source.file_rows) or [source.metadata.get("source", "")]
    for file, option in _list_file_options(source).items():
        if file not in (*files, *tests):
            message = t"{option} names none of the files: {quote_values(files)}."
            raise InputError(message, code="file-not-found")
