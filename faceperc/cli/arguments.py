"""Argument handling that all commands share."""

import glob
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, override

from typer.core import TyperCommand, TyperOption

from faceperc.base.errors import InputError


class StrictCommand(TyperCommand):
    """A command that rejects a repeated single-valued option, where Typer keeps the last value."""

    @override
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # The parser consumes its list, and reports a parameter once for each occurrence.
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for parameter, occurrence_count in Counter(occurrences).items():
            if (
                occurrence_count > 1
                and isinstance(parameter, TyperOption)
                and not (parameter.multiple or parameter.is_flag)
            ):
                raise InputError(
                    f"{parameter.opts[0]} takes one value, and was given {occurrence_count} times.",
                    code="repeated-option",
                    parameter=parameter.name,
                )
        return super().parse_args(ctx, args)


def expand_wildcards(paths: Iterable[Path]) -> list[Path]:
    """Expand `~`, `*` and `?` in FILE arguments, which cmd.exe and PowerShell pass unexpanded.

    An existing path is never expanded. A pattern with no match is kept, for the reader to report.
    """
    expanded_paths: list[Path] = []
    for path in paths:
        matches = []
        if not os.path.lexists(path):
            # Path.expanduser raises for an unknown user. Brackets are literal, as on Windows.
            pattern = os.path.expanduser(path).replace("[", "[[]")  # noqa: PTH111
            matches = sorted(glob.glob(pattern))  # noqa: PTH207
        expanded_paths += map(Path, matches) if matches else [path]
    return expanded_paths
