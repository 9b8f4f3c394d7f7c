"""Expansion of a command's options classes into the parameters that Typer reads."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import (
    Choice,
    Flag,
    FreeText,
    Integer,
    Number,
    OptionField,
    TableFile,
    get_option_fields,
)
from faceperc.cli.formatting import format_for_command_line


def expand_options(command_name: str, command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command`, so that each field of a parameter's options class is an option of its own."""
    signature = inspect.signature(command)
    parameters: list[inspect.Parameter] = []
    expanded_fields: dict[str, list[OptionField]] = {}
    for name, parameter in signature.parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            option_fields = get_option_fields(parameter.annotation).values()
            expanded_fields[name] = [field for field in option_fields if _get_value_type(field)]
            parameters += [_build_parameter(command_name, field) for field in expanded_fields[name]]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    def invoke(**arguments: Any) -> None:
        for name, option_fields in expanded_fields.items():
            values = {f.name: _convert_value(f, arguments.pop(f.name)) for f in option_fields}
            arguments[name] = signature.parameters[name].annotation(**values)
        command(**arguments)

    invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    invoke.__doc__ = command.__doc__
    return invoke


def _get_value_type(field: OptionField) -> Any:
    """Return the type that Typer parses, or None if only Python can pass the option."""
    match field.parameter:
        case Flag():
            return bool
        case Integer():
            return int
        case Number():
            return float
        case TableFile():
            return Path
        case FreeText() | Choice() if field.parameter.is_repeatable or field.parameter.is_scoped:
            return list[str]
        case Choice(choices=choices):
            return Literal[tuple(choices)]
        case FreeText():
            return str
    return None


def _build_parameter(command_name: str, field: OptionField) -> inspect.Parameter:
    parameter, default = field.parameter, field.default
    spelling, description = (
        format_for_command_line(Option(field.name), command_name),
        parameter.description,
    )
    if isinstance(parameter, Flag):
        negation = format_for_command_line(Option(field.name, False), command_name)
        if default:
            spelling, description, default = negation, parameter.negated_description, False
        elif default is None and negation.startswith("--no-"):
            spelling = f"{spelling}/{negation}"
    option = typer.Option(
        spelling,
        help=description,
        metavar="" if isinstance(parameter, Flag) else parameter.metavar or None,
        rich_help_panel=parameter.panel or None,
    )
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required else default,
        annotation=Annotated[_get_value_type(field) | None, option],
    )


def _convert_value(field: OptionField, value: Any) -> object:
    """Convert what Typer parsed to the value of `field`."""
    if field.default is True:
        return not value
    if value in ("", [], [""]) and not field.is_required:
        return field.default
    if isinstance(value, list) and not field.parameter.is_repeatable:
        if len(value) > 1 and not all("=" in text for text in value):
            raise InputError(
                t"{Option(field.name)} takes one value, and was given {len(value)} times.",
                advice=field.parameter.description.replace("`", ""),
                code="repeated-option",
            )
        return ",".join(value)
    return value
