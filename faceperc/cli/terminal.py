"""Results on standard output; progress and messages on standard error."""

import re
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from faceperc.base.progress import Progress
from faceperc.cli.formatting import format_for_command_line

if TYPE_CHECKING:
    from faceperc.base.result import Result

MAX_PRINTED_ROWS = 100
_PIPED_WIDTH = 100
_HEADING_WIDTH = 11
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_message(message: str) -> None:
    """Print `message` as one line on standard error."""
    print(_strip_control_characters(message), file=sys.stderr)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Yield a progress callback that draws a bar in a terminal, or else logs each tenth."""
    if not sys.stderr.isatty():
        logged_tenths = {10}

        def log_progress(step: str, fraction: float) -> None:
            if (tenth := int(10 * fraction)) not in logged_tenths:
                logged_tenths.add(tenth)
                print_message(f"{fraction:4.0%} {step}")

        yield log_progress
        return

    from rich import progress as bars
    from rich.console import Console

    layout = bars.BarColumn(), bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*layout, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda step, fraction: bar.update(
            task, description=_strip_control_characters(step), completed=fraction
        )


def print_result(result: Result, *, as_json: bool, command_name: str = "") -> None:
    """Print the verdict, the summary table and the notes, or everything if `as_json`."""
    formatter = partial(format_for_command_line, command_name=command_name)
    if as_json:
        from faceperc.reports.renderers import exports

        print(exports.render_json(result, formatter))
        return

    from rich.console import Console

    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    if result.verdict:
        console.print(
            _strip_control_characters(result.verdict), style="bold", end="\n\n", soft_wrap=True
        )
    _print_table(result)
    console.print(end="\n" * bool(result.notes))
    for note in result.notes:
        style = {"read": "dim", "info": "", "warning": "yellow"}[note.level]
        prefix = "Warning: " if note.level == "warning" else ""
        console.print(
            f"- {prefix}{_strip_control_characters(note.render(formatter))}",
            style=style,
            soft_wrap=True,
        )
    if other_tables := list(result.tables)[1:]:
        hint = f"More tables, with --out FILE.xlsx or --json: {', '.join(other_tables)}."
        console.print("\n" + _strip_control_characters(hint), style="dim", soft_wrap=True)


def _print_table(result: Result) -> None:
    """Print the summary table at its full width: a truncated or wrapped number can be misread."""
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid

    from faceperc.reports import columns
    from faceperc.reports.document import Table

    table = Table(result.summary)
    names = [_strip_control_characters(str(name)) for name in table.frame.columns]
    cells = [
        list(map(_strip_control_characters, column))
        for column in columns.format_cells(table, MAX_PRINTED_ROWS)
    ]
    if len(table.frame) == 1:
        grid = Grid.grid(padding=(0, 2))
        for name, (cell,) in zip(names, cells, strict=True):
            if cell:
                grid.add_row(name, cell)
    else:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name, column, (_, values) in zip(names, cells, table.frame.items(), strict=True):
            heading = _wrap_heading(name, max([_HEADING_WIDTH, *map(len, column)]))
            grid.add_column(
                heading, justify="right" if columns.is_numeric_column(values) else "left"
            )
        for row in zip(*cells, strict=True):
            grid.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    console.print(grid)
    if caption := columns.format_caption(table, MAX_PRINTED_ROWS):
        console.print(caption, style="dim")


def _wrap_heading(name: str, width: int) -> str:
    """Wrap the column `name` after its underscores, into lines of about `width` characters."""
    lines = textwrap.wrap(name.replace("_", "_ "), width + 1, break_long_words=False)
    return "\n".join(line.replace("_ ", "_") for line in lines)


def _strip_control_characters(text: str) -> str:
    """Replace control characters by spaces, so that a cell cannot send an escape sequence."""
    return _CONTROL_CHARACTER.sub(" ", text)
