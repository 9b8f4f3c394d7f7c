"""Messages that refer to parameters, which each front end spells in its own way."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Template, convert


@dataclass(frozen=True)
class Option:
    """A reference to the keyword `name`, optionally with a `value` to pass."""

    name: str
    value: object = None


@dataclass(frozen=True)
class Command:
    """A reference to an analysis: its command `name` and its Python `function`."""

    name: str
    function: str


type Formatter = Callable[[Option | Command], str]
"""Spells a reference for one front end."""

type MessageSource = str | Template | Message


def format_for_python(reference: Option | Command) -> str:
    """Spell a reference as a keyword argument or a function of the package."""
    match reference:
        case Command(_, function):
            return f"`faceperc.{function}`"
        case Option(name, None):
            return f"`{name}`"
        case Option(name, str() | tuple() as value):
            return f"`{name}={json.dumps(value, ensure_ascii=False)}`"
        case Option(name, value):
            return f"`{name}={value}`"


@dataclass(frozen=True, init=False)
class Message:
    """Text and references, concatenated from strings, template strings and other messages.

    >>> str(Message(t"{3:.1f} is not a total. Use {Option('unit', 'percent')}."))
    '3.0 is not a total. Use `unit="percent"`.'
    """

    parts: tuple[str | Option | Command, ...]

    def __init__(self, *sources: MessageSource) -> None:
        parts = tuple(part for source in sources for part in _flatten_parts(source) if part != "")
        object.__setattr__(self, "parts", parts)

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that the message refers to, in order."""
        return tuple(part for part in self.parts if isinstance(part, Option))

    def render(self, formatter: Formatter) -> str:
        """Return the text, with each reference spelt by `formatter`."""
        return "".join(part if isinstance(part, str) else formatter(part) for part in self.parts)

    def __str__(self) -> str:
        return self.render(format_for_python)

    def __bool__(self) -> bool:
        return bool(self.parts)


def _flatten_parts(source: MessageSource | Option | Command) -> list[str | Option | Command]:
    if isinstance(source, Message):
        return list(source.parts)
    if not isinstance(source, Template):
        return [source]
    parts: list[str | Option | Command] = []
    for item in source:
        if isinstance(item, str):
            parts.append(item)
        elif isinstance(item.value, Template | Message | Option | Command):
            parts += _flatten_parts(item.value)
        else:
            parts.append(format(convert(item.value, item.conversion), item.format_spec))
    return parts
