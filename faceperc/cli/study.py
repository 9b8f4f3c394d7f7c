"""`faceperc study`."""

from pathlib import Path
from typing import TYPE_CHECKING

import faceperc
from faceperc.analyses.run_study.options import StudyOptions
from faceperc.analyses.run_study.settings import list_settings
from faceperc.base.message import Message, Option
from faceperc.base.progress import Progress
from faceperc.cli.formatting import format_for_command_line, quote_argument
from faceperc.cli.job import Job
from faceperc.cli.options import DecodingOptions, FilesArgument, OutputOptions, SaveOption

if TYPE_CHECKING:
    from faceperc import Note, StudyResult


def run_study(
    files: FilesArgument,
    options: StudyOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
    save: SaveOption = None,
) -> None:
    """Run a test's whole study: dimensions, calibrate, dif and explain. Add --report FILE.pdf."""
    job = Job("study", files, decoding, output, save)
    job.run(faceperc.run_study.run, job.read_table, options, _build_reproduction_notes)


def build_study_command(result: StudyResult) -> str:
    """Build the command line that reproduces `result`."""
    source = result.calibration.source
    file_argument = quote_argument(source) if Path(source).suffix else "FILE"
    arguments = [
        format_for_command_line(Option(name, value))
        for name, value in list_settings(result.options).items()
    ]
    return " ".join(["faceperc", "study", file_argument, *arguments, "--report", "study.pdf"])


def _build_reproduction_notes(result: StudyResult, _progress: Progress) -> list[Note]:
    advice = Message(build_study_command(result))
    return [faceperc.Note("To reproduce this study:", code="reproduction", advice=advice)]
