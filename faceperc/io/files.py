"""The files that a path, a directory or a ZIP archive holds."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath

from faceperc.base.errors import InputError
from faceperc.io.cells import quote_values
from faceperc.io.limits import MAX_FILES, LimitError, check_size

type File = str | PathLike[str] | tuple[str, bytes]
"""A path, or a file's name and content."""

_TABLE_SUFFIXES = (
    "csv",
    "tsv",
    "xlsx",
    "xlsm",
    "xls",
    "ods",
    "sav",
    "zsav",
    "dta",
    "parquet",
    "iqdat",
)
_TEXT_SUFFIXES = ("txt", "json", "dat", "data")
"""Beside other tables, a file with one of these is a log, a README or a configuration."""
SUFFIXES = (*_TABLE_SUFFIXES, *_TEXT_SUFFIXES)


@dataclass
class FileSet:
    """The names and contents of the `files` to read, and the names of those `skipped`."""

    files: list[tuple[str, bytes]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    size: int = 0

    def add_file(self, file: File) -> None:
        """Add a file, or the tables in a directory or an archive."""
        name = file[0] if isinstance(file, tuple) else str(file)
        try:
            if isinstance(file, tuple):
                self._add_bytes(*file)
            elif (path := Path(file).expanduser()).is_dir():
                self._add_directory(path)
            else:
                check_size(self.size + path.stat().st_size)
                self._add_bytes(path.name, path.read_bytes())
        except FileNotFoundError as error:
            message = f"There is no file '{name}'. Check its name and directory."
            raise InputError(message, code="file-not-found") from error
        except OSError as error:
            message = f"Cannot open '{name}': {error.strerror}."
            raise InputError(message, code="unreadable-file") from error
        except (InputError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise build_read_error(name, error) from error

    def _add_directory(self, path: Path) -> None:
        names = (child.relative_to(path).as_posix() for child in path.rglob("*") if child.is_file())
        members = self._select_tables(names)
        self._reserve_bytes(sum((path / member).stat().st_size for member in members))
        self.files += [(member, (path / member).read_bytes()) for member in members]

    def _add_bytes(self, name: str, data: bytes) -> None:
        if data.startswith(b"PK\x03\x04"):
            check_size(len(data))
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist()):
                    members = self._select_tables(
                        name for name in archive.namelist() if name[-1:] != "/"
                    )
                    sizes = {member: archive.getinfo(member).file_size for member in members}
                    self._reserve_bytes(sum(sizes.values()))
                    self.files += [
                        (member, archive.open(member).read(size)) for member, size in sizes.items()
                    ]
                    return
        self._reserve_bytes(len(data))
        self.files.append((name, data))

    def _reserve_bytes(self, size: int) -> None:
        self.size += size
        check_size(self.size)

    def _select_tables(self, names: Iterable[str]) -> list[str]:
        """Select the tables among `names` by suffix. Hidden files are not reported as skipped."""
        suffixes = {
            name: PurePosixPath(name).suffix[1:].lower()
            for name in sorted(names)
            if not any(part.startswith((".", "~$", "__")) for part in PurePosixPath(name).parts)
        }
        tables = [name for name, suffix in suffixes.items() if suffix in _TABLE_SUFFIXES]
        tables = tables or [name for name, suffix in suffixes.items() if suffix in _TEXT_SUFFIXES]
        if not 0 < len(tables) <= MAX_FILES:
            raise LimitError(f"It holds {len(tables):,} tables, and must hold 1 to {MAX_FILES:,}.")
        self.skipped += sorted(suffixes.keys() - set(tables))
        return tables


def build_read_error(name: str, cause: Exception) -> InputError:
    """Build the error for a file that cannot be read, keeping the code of an `InputError`."""
    if not isinstance(cause, InputError):
        cause = InputError(
            "It is damaged, protected by a password, or not a table. Save it again as CSV.",
            code="unreadable-file",
        )
    return InputError(
        t"Cannot read {quote_values([name]) if name else 'the file'}. {cause.message}",
        code=cause.code,
        parameter=cause.parameter,
        choices=cause.choices,
    )
