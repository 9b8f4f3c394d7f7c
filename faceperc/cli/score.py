"""`faceperc score`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import faceperc
from faceperc.analyses.options import OUTPUT_PANEL
from faceperc.analyses.score.options import ScoreOptions
from faceperc.base.errors import InputError
from faceperc.base.parameters import to_list
from faceperc.base.progress import Progress
from faceperc.cli.job import Job
from faceperc.cli.options import DecodingOptions, OptionalFilesArgument, OutputOptions
from faceperc.cli.output_paths import check_output, list_model_files, resolve_path
from faceperc.cli.terminal import print_message

if TYPE_CHECKING:
    from faceperc import Note, ScoreResult

_PERSON_OPTIONS = ("id", "age", "sex", "birth", "tested", "retest", "retest_age")
"""Without a file, these give one person's values in place of column names."""


def run_score(
    *,
    files: OptionalFilesArgument = None,
    raw: Annotated[
        list[str] | None,
        typer.Option(
            help="One person's score, in place of a file. With several tests, one for each.",
            metavar="N",
        ),
    ] = None,
    options: ScoreOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
    reports: Annotated[
        Path | None,
        typer.Option(
            help="Write one PDF a person, into a directory or a .zip.",
            metavar="DIR",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite",
            help="Let --reports replace a .zip, or write among earlier PDFs.",
            metavar="",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = False,
) -> None:
    """Score people with a published or a saved model.

    Without a FILE, --raw, --age, --sex, --id, --birth, --tested, --retest and --retest-age give one
    person's values: `faceperc score --with MODEL --age "8;6" --sex F --raw 34 --report child.pdf`
    """
    if bool(files) == bool(raw):
        raise InputError(
            "Give either a FILE of people, or one person's score with --raw.",
            code="conflicting-options" if files else "missing-option",
        )
    models = to_list(options.model)
    model_inputs = list_model_files([*models, *to_list(options.correlation)])
    job = Job("score", files or (), decoding, output, model_inputs=model_inputs)
    if len(models) == 1:
        options = replace(options, model=models[0])
    if reports:
        _check_reports_path(reports, job.list_inputs(options), overwrite=overwrite)

    def write_reports(result: ScoreResult, progress: Progress) -> list[Note]:
        if reports is None:
            return []
        return _write_person_reports(result, reports, output, progress, overwrite=overwrite)

    if not raw:
        job.run(faceperc.score.run, job.read_table, options, write_reports)
    else:
        from faceperc.analyses.score.single_person import score_person

        person = {"raw": raw} | {name: options.get_value(name) for name in _PERSON_OPTIONS}
        unset_columns: dict[str, Any] = dict.fromkeys(_PERSON_OPTIONS)
        options = replace(options, **unset_columns)
        job.run(score_person, lambda: person, options, write_reports)
    if reports:
        print_message(f"Wrote {reports}")


def _check_reports_path(reports: Path, inputs: list[Path], *, overwrite: bool) -> None:
    """Raise an `InputError` if writing to `reports` would replace an input or an earlier PDF."""
    from faceperc.reports.person_reports import check_reports_target

    if (target := resolve_path(reports)).is_file():
        check_output("--reports", reports, (".zip",), inputs)
    check_reports_target(target, overwrite=overwrite)


def _write_person_reports(
    result: ScoreResult,
    reports: Path,
    output: OutputOptions,
    progress: Progress,
    *,
    overwrite: bool,
) -> list[Note]:
    """Write the PDFs, and return the notes on who has none and on the earlier PDFs."""
    from faceperc.reports import person_reports

    target, report = resolve_path(reports), output.report
    if report and (report_path := resolve_path(report)).parent == target:
        names = map(str.casefold, person_reports.list_person_file_names(result))
        if report_path.name.casefold() in names:
            raise InputError(
                f"--report {report} would overwrite a person's PDF in --reports. "
                "Choose another name.",
                code="conflicting-options",
            )
    person_reports.write_person_reports(
        result, reports, paper=output.paper, overwrite=overwrite, progress=progress
    )
    notes = (
        person_reports.build_unscored_note(result),
        person_reports.build_retained_files_note(result, target),
    )
    return [note for note in notes if note]
