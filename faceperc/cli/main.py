"""The `faceperc` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Container
from functools import partial
from typing import Annotated

import typer

from faceperc.base.errors import InputError
from faceperc.base.version import VERSION
from faceperc.cli import analysis_commands
from faceperc.cli.app import run_app
from faceperc.cli.arguments import StrictCommand
from faceperc.cli.formatting import format_for_command_line
from faceperc.cli.lookup import run_lookup
from faceperc.cli.models import run_adapt, run_convert
from faceperc.cli.score import run_score
from faceperc.cli.shorten import run_shorten
from faceperc.cli.signatures import expand_options
from faceperc.cli.simulate import run_simulate
from faceperc.cli.standard_output import guard_standard_output
from faceperc.cli.study import run_study
from faceperc.cli.terminal import print_message

_GC_THRESHOLD = 200_000

_COMMAND_FUNCTIONS: dict[str, Callable[..., None]] = {
    "app": run_app,
    "score": run_score,
    "case": analysis_commands.run_case,
    "norm": analysis_commands.run_norm,
    "adapt": run_adapt,
    "convert": run_convert,
    "lookup": run_lookup,
    "calibrate": analysis_commands.run_calibrate,
    "shorten": run_shorten,
    "dimensions": analysis_commands.run_dimensions,
    "dif": analysis_commands.run_dif,
    "explain": analysis_commands.run_explain,
    "study": run_study,
    "compare": analysis_commands.run_compare,
    "simulate": run_simulate,
}


def build_commands(command_names: Container[str] = _COMMAND_FUNCTIONS) -> typer.Typer:
    """Build the application. A command outside `command_names` is only listed in the help.

    Building every command's options would take a sixth of a short command.
    """
    commands = typer.Typer(
        callback=_handle_global_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, function in _COMMAND_FUNCTIONS.items():
        callback = expand_options(name, function) if name in command_names else lambda: None
        commands.command(name, cls=StrictCommand, help=function.__doc__)(callback)
    return commands


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"faceperc {VERSION}")
        raise typer.Exit


def _handle_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, metavar="", help="Show the version."),
    ] = False,
) -> None:
    """Test scores that a psychologist can defend: age norms, item response theory and reports."""


def main() -> None:
    """Run a command. A problem with the input exits with 2 and one message."""
    # The matrices are small: more BLAS threads gain little, and cost tenfold on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At the default threshold, garbage collection during imports takes a tenth of a short command.
    gc.set_threshold(_GC_THRESHOLD)
    # The collection at exit takes as long again.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, output to a file or a pipe is otherwise in a code page that has no θ.
        sys.stdout.reconfigure(encoding="utf-8")
    command_name = next((word for word in sys.argv[1:] if word in _COMMAND_FUNCTIONS), "")
    try:
        # On Windows, Typer would also expand an option's value, such as --items "item_*".
        with guard_standard_output():
            build_commands({command_name})(prog_name="faceperc", windows_expand_args=False)
    except InputError as error:
        formatter = partial(format_for_command_line, command_name=command_name)
        for line in f"Error: {error.render(formatter)}".split("\n"):
            print_message(line)
        sys.exit(2)
