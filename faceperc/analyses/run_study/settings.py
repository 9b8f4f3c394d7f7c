"""A study's options as text, for its report and for the command that reproduces it."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from faceperc.analyses.run_study.options import StudyOptions
from faceperc.base.parameters import Flag, TableFile, get_option_fields, to_list
from faceperc.data.options import ReadOptions

_OPTION_FIELDS = get_option_fields(StudyOptions)
# The study's own options, then the reading options and the seed. `author` affects no figure.
_LISTED_NAMES = (
    *(name for name in StudyOptions.__annotations__ if name in _OPTION_FIELDS.keys() - {"author"}),
    *get_option_fields(ReadOptions),
    "seed",
)


def list_settings(options: StudyOptions) -> dict[str, bool | tuple[str, ...]]:
    """List by name each of `options` that has a value, as text, and each flag that was toggled.

    A table is given by its file's name, or by a placeholder such as KEY_FILE if it is not a file.
    """
    options = replace(options, items=",".join(_format_values(options.items)))
    settings: dict[str, bool | tuple[str, ...]] = {}
    for name in _LISTED_NAMES:
        option_field, value = _OPTION_FIELDS[name], options.get_value(name)
        if value is None:
            continue
        if isinstance(option_field.parameter, Flag):
            if bool(value) != option_field.default:
                settings[name] = bool(value)
        elif isinstance(option_field.parameter, TableFile):
            is_path = isinstance(value, str | PathLike)
            settings[name] = (Path(value).name if is_path else f"{name.upper()}_FILE",)
        elif texts := _format_values(value):
            settings[name] = texts
    return settings


def _format_values(value: object) -> tuple[str, ...]:
    """Format each element of `value`, and each entry of a mapping as "COLUMN=CODE"."""
    if isinstance(value, Mapping):
        return tuple(
            f"{column}={code}" for column, codes in value.items() for code in to_list(codes)
        )
    return tuple(str(element) for element in to_list(value) if element != "")
