"""Checks that an output path has the expected suffix, and is none of the inputs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from faceperc.base.errors import InputError
from faceperc.cli.options import OutputOptions
from faceperc.storage.atomic import expand_home


def resolve_path(path: Path) -> Path:
    """Resolve `~`, symbolic links and `..`, also after a directory that does not exist yet."""
    return Path(os.path.realpath(expand_home(path)))


def list_model_files(models: Iterable[str]) -> list[Path]:
    """Return the `models` that are files. A published name may also be a directory's name."""
    return [path for path in map(Path, models) if os.path.isfile(resolve_path(path))]  # noqa: PTH113


def check_output(
    name: str, path: Path | None, suffixes: Sequence[str], inputs: Sequence[Path] = ()
) -> None:
    """Raise an `InputError` if option `name` has the wrong suffix, or is one of `inputs`.

    Files are compared by device and inode, which covers hard links and letter case.
    """
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{name} {path}: the name must end in {' or '.join(suffixes)}.", code="file-format"
        )
    try:
        status = resolve_path(path).stat()
    except OSError:
        return
    for input_path in _iterate_input_files(inputs):
        # The reader reports an input that is missing.
        with suppress(OSError):
            if os.path.samestat(status, input_path.stat()):
                raise InputError(
                    f"{name} {path} would overwrite an input, {input_path}. Choose another name.",
                    code="conflicting-options",
                )


def check_result_outputs(output: OutputOptions, inputs: Sequence[Path]) -> None:
    """Check the paths of `--out` and `--report`."""
    check_output("--out", output.out, (".csv", ".xlsx"), inputs)
    check_output("--report", output.report, (".pdf", ".html"), inputs)


def _iterate_input_files(inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield each file, and each file at any depth of a directory that could be read as a table."""
    from faceperc.io.files import SUFFIXES

    for path in map(expand_home, inputs):
        if path.is_dir():
            yield from (file for file in path.rglob("*") if file.suffix[1:].lower() in SUFFIXES)
        else:
            yield path
