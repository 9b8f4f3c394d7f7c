"""A PDF for each person in a table of scores."""

import io
import os
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from faceperc.analyses.score.result import ScoreResult
from faceperc.base.arrays import Ints, Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count, format_list, format_person_count
from faceperc.base.message import Option
from faceperc.base.paper import DEFAULT_PAPER, PAPER_PARAMETER, Paper
from faceperc.base.progress import Progress, ignore_progress
from faceperc.base.result import Note
from faceperc.reports.builders.person import (
    build_person_document,
    find_age,
    get_report_row,
    to_years_and_months,
)
from faceperc.reports.document import Download
from faceperc.reports.renderers.pdf import render_pdf
from faceperc.storage.atomic import expand_home, write_output

UNSCORED_FILE_NAME = "unscored.txt"
MAX_REPORT_COUNT = 5000
"""Bounds the time of one call, and the memory of its ZIP."""
MAX_LISTED_NAMES = 10
"""The people or files that one note lists."""
MAX_STEM_LENGTH = 50
"""At four bytes a character, a file name stays within the usual limit of 255 bytes."""
MAX_STEM_TEST_LENGTH = 20
"""Leaves room in a stem for the score and the age."""
RENDER_THREAD_COUNT = 2
"""While one thread waits for its chart, the other typesets a page."""

_WINDOWS_DEVICE_PATTERN = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]", re.IGNORECASE)


def write_person_reports(
    result: ScoreResult,
    path: str | PathLike[str],
    *,
    paper: Paper = DEFAULT_PAPER,
    overwrite: bool = False,
    progress: Progress = ignore_progress,
) -> Path:
    """Write a PDF for each person who has a score, named by their ID.

    One ID at several ages is one person, whose PDF has all their visits. Anyone without a score is
    listed, with the reason, in `unscored.txt` beside the PDFs.

    Parameters
    ----------
    result : ScoreResult
        The result of `score`.
    path : str or path
        A directory, or a name that ends in `.zip`.
    paper : {'a4', 'letter'}, default 'a4'
        The paper size.
    overwrite : bool
        Whether to accept an existing ZIP, which is replaced, or a directory that holds PDFs.
        In a directory, PDFs with the same names are replaced and the others stay.
    progress : callable, optional
        Called before each PDF is written, with the step and the proportion done. It may raise
        `faceperc.CancelledError` to stop.

    Returns
    -------
    Path
        The directory or the ZIP.

    Raises
    ------
    InputError
        If no one or more than 5,000 people have a score, if `path` holds earlier reports and
        `overwrite` is False, or if `path` cannot be written.

    Examples
    --------
    >>> write_person_reports(score(table), "reports.zip")  # doctest: +SKIP
    PosixPath('reports.zip')
    """
    PAPER_PARAMETER.validate_value("paper", paper)
    target = expand_home(path)
    # A path such as `new/../earlier` resolves to existing reports once `new` has been created.
    check_reports_target(Path(os.path.realpath(target)), overwrite=overwrite)
    if is_archive(target):
        write_output(target, build_person_archive(result, progress, paper))
        return target
    for name, content in _render_files(result, progress, paper):
        write_output(target / name, content)
    if (
        not len(_find_unscored_rows(result))
        and (stale_list_path := target / UNSCORED_FILE_NAME).is_file()
    ):
        # Otherwise it would name people as unscored beside their new reports.
        write_output(stale_list_path, _render_unscored_list(result))
    return target


def check_reports_target(target: Path, *, overwrite: bool) -> None:
    """Raise an `InputError` if writing to `target` would replace or mix with earlier reports."""
    if os.path.lexists(target) and target.is_dir() == is_archive(target):
        raise InputError(
            f"Cannot write reports to the {'directory' if target.is_dir() else 'file'} {target}. "
            "Name a directory, or a file that ends in .zip.",
            code="file-format",
        )
    if overwrite:
        return
    overwrite_option = Option("overwrite", True)
    if is_archive(target):
        if os.path.lexists(target):
            raise InputError(
                f"{target} already exists.",
                advice=t"Choose another name, or replace it with {overwrite_option}.",
                code="file-exists",
            )
    elif existing_names := _list_report_files(target):
        raise InputError(
            f"{target} already holds {format_list(existing_names, 3)}, which new reports could "
            "replace or be confused with.",
            advice=t"Choose another directory, or use {overwrite_option} to replace the files "
            t"with the same names and keep the others.",
            code="file-exists",
        )


def is_archive(target: Path) -> bool:
    """Return whether `target` names a ZIP, and not a directory."""
    return target.suffix.lower() == ".zip"


def build_person_archive(
    result: ScoreResult, progress: Progress = ignore_progress, paper: Paper = DEFAULT_PAPER
) -> bytes:
    """Return a ZIP of the PDFs, and of `unscored.txt` if anyone has no score."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in _render_files(result, progress, paper):
            archive.writestr(name, content)
    return buffer.getvalue()


def render_person_pdf(result: ScoreResult, row: int, paper: Paper = DEFAULT_PAPER) -> bytes:
    """Return the report of the person at position `row`."""
    return render_pdf(build_person_document(result, row), paper)


def build_person_file_name(result: ScoreResult, row: int) -> str:
    """Return the name that the PDF of the person at position `row` has in the ZIP."""
    # A name depends only on those before it. Unscored people come last, as the ZIP has none.
    order = np.concatenate([_find_report_rows(result), _find_unscored_rows(result)])
    index = np.argmax(order == get_report_row(result, row))
    return _build_row_file_names(result, order[: index + 1])[-1]


def build_person_download(
    result: ScoreResult, row: int, paper: Paper = DEFAULT_PAPER
) -> Download | None:
    """Return the file name and the renderer of a person's PDF, or None if they have no score."""
    if not result.is_scored[get_report_row(result, row)]:
        return None
    return build_person_file_name(result, row), partial(render_person_pdf, result, row, paper)


def list_person_file_names(result: ScoreResult) -> list[str]:
    """Return the name of each PDF, or raise an `InputError` if there are none or too many."""
    rows = _find_report_rows(result)
    if not 0 < len(rows) <= MAX_REPORT_COUNT:
        raise InputError(
            t"{len(rows):,} people have a score, and reports are made for 1 to "
            t"{MAX_REPORT_COUNT:,} at a time. Select rows with {Option('where')}.",
            code="limit-exceeded" if len(rows) else "insufficient-data",
        )
    return _build_row_file_names(result, rows)


def build_unscored_note(result: ScoreResult) -> Note | None:
    """Return a warning that names the people who get no PDF, or None if everyone gets one."""
    rows = _find_unscored_rows(result)
    if not len(rows):
        return None
    entries = " ".join(_describe_unscored(result, rows[:MAX_LISTED_NAMES]))
    text = (
        f"There is no report for {format_person_count(len(rows))} without a score. {entries} "
        f"The full list is in {UNSCORED_FILE_NAME}, with the reports."
    )
    return Note(text, "warning", code="unscored-reports")


def build_retained_files_note(result: ScoreResult, target: Path) -> Note | None:
    """Return a warning that names the PDFs in `target` that `result` does not replace, if any."""
    written_names = {UNSCORED_FILE_NAME, *list_person_file_names(result)}
    written_paths = [target / name for name in written_names if (target / name).exists()]
    # A case-insensitive file system may list a replaced file under its earlier spelling.
    by_folded_name = {path.name.casefold(): path for path in written_paths}
    retained_names = [
        name
        for name in _list_report_files(target)
        if name not in written_names
        and not ((path := by_folded_name.get(name.casefold())) and path.samefile(target / name))
    ]
    if not retained_names:
        return None
    text = (
        f"{target} also holds {format_count(len(retained_names), 'PDF')} that this run did not "
        f"write: {format_list(retained_names, MAX_LISTED_NAMES)}."
    )
    return Note(text, "warning", code="retained-reports")


def build_file_names(ids: Iterable[str]) -> list[str]:
    """Return a portable PDF name for each of `ids`. The names are unique, ignoring case."""
    names, used_stems, copy_counts = [], set(), Counter[str]()
    for person_id in ids:
        sanitized_id = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", person_id))
        stem = sanitized_id[:MAX_STEM_LENGTH].strip("_-") or "person"
        name = stem = f"{stem}_" if _WINDOWS_DEVICE_PATTERN.fullmatch(stem) else stem
        while name.casefold() in used_stems:
            copy_counts[stem] += 1
            name = f"{stem}_{copy_counts[stem] + 1}"
        used_stems.add(name.casefold())
        names.append(f"{name}.pdf")
    return names


def _select_people(result: ScoreResult) -> Mask:
    """Select the one row of each person that `get_report_row` returns."""
    if result.visits is None:
        return np.ones(len(result.people), bool)
    return result.visits.select_latest(result.is_scored)


def _find_report_rows(result: ScoreResult) -> Ints:
    return np.flatnonzero(_select_people(result) & result.is_scored)


def _find_unscored_rows(result: ScoreResult) -> Ints:
    return np.flatnonzero(_select_people(result) & ~result.is_scored)


def _build_row_file_names(result: ScoreResult, rows: Ints) -> list[str]:
    ids = result.people["id"].iloc[rows].tolist()
    if len(result.people) == 1 and not ids[0]:
        return build_file_names([_describe_person(result)])
    return build_file_names(
        person_id or f"row {row + 1}" for person_id, row in zip(ids, rows, strict=True)
    )


def _describe_person(result: ScoreResult) -> str:
    """Describe the only person in `result` by test, score and age, as "TEST 30 age 8y0m"."""
    descriptions = []
    for scores in result.battery:
        if scores.is_scored[0]:
            label = scores.instrument.label
            label = label if scores.instrument.name else label[:MAX_STEM_TEST_LENGTH]
            descriptions.append(f"{label} {scores.raw[0]:g}")
    match find_age(result.battery, 0):
        case age, "years":
            years, months = to_years_and_months(age)
            descriptions.append(f"age {years}y{months}m")
        case age, unit:
            descriptions.append(f"age {age:g} {unit}")
    return " ".join(descriptions)


def _list_report_files(directory: Path) -> list[str]:
    try:
        names = [path.name for path in directory.iterdir()] if directory.is_dir() else []
    except OSError as error:
        message = f"Cannot list {directory}: {error.strerror}."
        raise InputError(message, code="file-access") from error
    return sorted(
        name
        for name in names
        if name.lower().endswith(".pdf") or name.lower() == UNSCORED_FILE_NAME
    )


def _describe_unscored(result: ScoreResult, rows: Ints) -> Iterator[str]:
    """Yield one line for each of `rows`, with the ID and the reason on each test."""
    reasons_by_test = [scores.reason.iloc[rows].tolist() for scores in result.battery]
    for row, person_id, *reasons in zip(
        rows, result.people["id"].iloc[rows], *reasons_by_test, strict=True
    ):
        label = person_id or f"Row {row + 1} (no ID)"
        yield " ".join(f"{label}: {' '.join(dict.fromkeys(reasons))}".split())


def _render_unscored_list(result: ScoreResult) -> bytes:
    rows = _find_unscored_rows(result)
    person_count = format_person_count(int(_select_people(result).sum()))
    heading = f"No score, and so no report: {len(rows):,} of {person_count}."
    return "\n".join([heading, "", *_describe_unscored(result, rows), ""]).encode()


def _render_files(
    result: ScoreResult, progress: Progress, paper: Paper
) -> Iterator[tuple[str, bytes]]:
    names = list_person_file_names(result)
    if len(_find_unscored_rows(result)):
        yield UNSCORED_FILE_NAME, _render_unscored_list(result)
    pool = ThreadPoolExecutor(RENDER_THREAD_COUNT)
    try:
        pdfs = pool.map(
            partial(render_person_pdf, result, paper=paper), _find_report_rows(result).tolist()
        )
        for index, (name, pdf) in enumerate(zip(names, pdfs, strict=True)):
            progress("Making the reports", index / len(names))
            yield name, pdf
    finally:
        pool.shutdown(cancel_futures=True)
