"""The steps around every analysis: check the outputs, read, run, write and print.

pandas and the analyses are imported only when a command runs, so that `--help` answers at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import faceperc
from faceperc.analyses.options import AnalysisOptions
from faceperc.base.parameters import get_option_values, validate_options
from faceperc.base.progress import Progress, ignore_progress
from faceperc.cli.arguments import expand_wildcards
from faceperc.cli.options import DecodingOptions, OutputOptions
from faceperc.cli.output_paths import check_output, check_result_outputs
from faceperc.cli.terminal import print_message, print_result, show_progress

if TYPE_CHECKING:
    import pandas as pd

    from faceperc.base.result import Note, Result


@dataclass(frozen=True)
class Job:
    """One run of the command `command_name`.

    `model_path` is where to save the fitted model. `model_inputs` are model files that the command
    reads, which no output may overwrite.
    """

    command_name: str
    files: Sequence[Path]
    decoding: DecodingOptions
    output: OutputOptions
    model_path: Path | None = None
    model_inputs: Sequence[Path] = ()

    def read_table(self) -> pd.DataFrame:
        """Read the job's files."""
        files = expand_wildcards(self.files)
        source = files[0] if len(files) == 1 else files
        return faceperc.read_table(
            source, sheet=self.decoding.sheet, encoding=self.decoding.encoding
        )

    def list_inputs(self, options: AnalysisOptions) -> list[Path]:
        """List every file that the job reads."""
        tables = [value for value in get_option_values(options).values() if isinstance(value, Path)]
        return [*expand_wildcards(self.files), *tables, *self.model_inputs]

    def run[Subject, Options: AnalysisOptions, Outcome: Result](
        self,
        analyze: Callable[[Subject, Options], Outcome],
        load_subject: Callable[[], Subject],
        options: Options,
        postprocess: Callable[[Outcome, Progress], Sequence[Note]] | None = None,
    ) -> None:
        """Run `analyze(load_subject(), options)`, write the output files, and print the result.

        `postprocess` runs before those files are written, and returns notes that are only printed.
        Printing comes last, so that a closed pipe loses no file.
        """
        validate_options(options)
        self.check_outputs(self.list_inputs(options))
        subject = load_subject()
        with show_progress() as progress:
            result = analyze(subject, replace(options, progress=progress))
            terminal_notes = postprocess(result, progress) if postprocess else ()
            written_paths = self.write_outputs(result, progress)
        if terminal_notes:
            result = replace(result, notes=(*result.notes, *terminal_notes))
        self.print_outcome(result, written_paths)

    def check_outputs(self, inputs: Sequence[Path]) -> None:
        """Raise an `InputError` if an output has the wrong suffix, or is one of `inputs`."""
        check_result_outputs(self.output, inputs)
        check_output("--save", self.model_path, (".json",), inputs)

    def write_outputs(self, result: Result, progress: Progress = ignore_progress) -> list[Path]:
        """Write the tables, the report and the model of `result`, and return their paths."""
        written_paths = []
        for path in filter(None, (self.output.out, self.output.report)):
            progress(f"Writing {path.name}", 1)
            written_paths.append(faceperc.write_report(result, path, paper=self.output.paper))
        if self.model_path:
            written_paths.append(faceperc.save_model(result, self.model_path))
        return written_paths

    def print_outcome(self, result: Result, written_paths: Sequence[Path]) -> None:
        """Print `result`, and then `written_paths`."""
        print_result(result, as_json=self.output.json, command_name=self.command_name)
        for path in written_paths:
            print_message(f"Wrote {path}")
