"""Declarations of options, from which keywords, command-line options and controls are derived.

An options class is a frozen dataclass. Each field is annotated as `Annotated[type, Parameter]`.
Options classes import no numerical library, so that `--help` loads none.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, field, fields
from math import inf
from typing import TYPE_CHECKING, Any, override

from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list, format_significant_digits
from faceperc.base.message import Option

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


@dataclass(frozen=True)
class Parameter:
    """An option that only Python can pass. The subclasses reach every front end.

    Attributes
    ----------
    label
        The label of the dashboard's control.
    description
        The text of the docstring, of `--help` and of the control's tooltip.
    metavar
        The value's name in `--help`.
    placeholder
        The text of an empty control.
    panel
        The heading under which `--help` lists the option.
    is_repeatable
        Whether the option takes several values.
    is_scoped
        Whether the option also takes "SCOPE=VALUE", once for each file or test.
    type_name
        The type as the docstring gives it.
    """

    label: str
    description: str
    _: KW_ONLY
    metavar: str = ""
    placeholder: str = ""
    panel: str = ""
    is_repeatable: bool = False
    is_scoped: bool = False
    type_name: str = "object"

    def validate_value(self, name: str, value: Any) -> None:
        """Raise an `InputError` if the option `name` cannot take `value`, which is not None."""


@dataclass(frozen=True, kw_only=True)
class FreeText(Parameter):
    """Free text. In one text field, `separator` divides the values of a repeatable option."""

    metavar: str = "TEXT"
    type_name: str = "str"
    separator: str = ";"


@dataclass(frozen=True, kw_only=True)
class Column(FreeText):
    """A column's name. If it `accepts_expression`, other text is valid too, such as "A+B"."""

    metavar: str = "COL"
    accepts_expression: bool = False


@dataclass(frozen=True, kw_only=True)
class TableFile(Parameter):
    """A small table: a path on the command line, and an upload in the dashboard."""

    metavar: str = "FILE"
    type_name: str = "path or DataFrame"


@dataclass(frozen=True, kw_only=True)
class Flag(Parameter):
    """A boolean. With `labels` for True and False, None is a third value that leaves it open.

    A flag that defaults to True has a `negated_description`, of what False does. If its control
    `is_inverted`, ticking it passes False.
    """

    type_name: str = "bool"
    negated_description: str = ""
    is_inverted: bool = False
    labels: Mapping[bool, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Number(Parameter):
    """A number from `minimum` to `maximum`. Both are valid, unless the range `is_open`."""

    metavar: str = "N"
    type_name: str = "float"
    minimum: float = -inf
    maximum: float = inf
    is_open: bool = False

    @override
    def validate_value(self, name: str, value: float) -> None:
        minimum, maximum = map(format_significant_digits, (self.minimum, self.maximum))
        if self.is_open and not self.minimum < value < self.maximum:
            bounds = f"between {minimum} and {maximum}"
        elif not self.minimum <= value <= self.maximum:
            bounds = (
                f"at least {minimum}" if self.maximum == inf else f"from {minimum} to {maximum}"
            )
        else:
            return
        raise InputError(t"{Option(name)} must be {bounds}, got {value:g}.", code="invalid-option")


@dataclass(frozen=True, kw_only=True)
class Integer(Number):
    """A whole number."""

    type_name: str = "int"


@dataclass(frozen=True, kw_only=True)
class Choice(Parameter):
    """One of `choices`, which may map each value to its meaning.

    `labels` are shorter texts for a control.
    """

    choices: Collection[str]
    labels: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "type_name", f"{{{', '.join(map(repr, self.choices))}}}")

    @property
    def meanings(self) -> dict[str, str]:
        """Each choice with its meaning, or with itself if it has none."""
        if isinstance(self.choices, dict):
            return self.choices
        return {choice: choice for choice in self.choices}

    @override
    def validate_value(self, name: str, value: object) -> None:
        texts = [str(element) for element in to_list(value)]
        for text in texts:
            if (text.rpartition("=")[2] if self.is_scoped else text) not in self.choices:
                allowed = format_list(self.choices, joiner="or")
                raise InputError(
                    t"{Option(name)} must be {allowed}, got '{text}'.",
                    code="invalid-option",
                    choices=self.meanings,
                )
        scopes = [text.rpartition("=")[0] for text in set(texts)]
        if (self.is_scoped or not self.is_repeatable) and len(set(scopes)) < len(scopes):
            raise InputError(
                t"{Option(name)} takes one value, got {format_list(texts)}.", code="repeated-option"
            )


@dataclass(frozen=True)
class OptionField:
    """One field of an options class. `default` is `dataclasses.MISSING` if it is required."""

    name: str
    annotation: object
    default: Any
    parameter: Parameter
    is_keyword_only: bool

    @property
    def is_required(self) -> bool:
        """Whether the field has no default."""
        return self.default is MISSING

    def format_type(self) -> str:
        """Format the type and the default as in a numpydoc entry, such as "int, default 10"."""
        text = self.parameter.type_name
        if self.parameter.is_repeatable:
            text = f"{text} or list"
        if self.is_required:
            return text
        is_optional = self.default in (None, "") or callable(self.default)
        return f"{text}, optional" if is_optional else f"{text}, default {self.default!r}"


def get_option_fields(options_class: type[DataclassInstance]) -> dict[str, OptionField]:
    """Return the fields of `options_class` by name: a class's own first, and then its base's."""
    order = [name for base in options_class.__mro__[:-1] for name in base.__annotations__]
    option_fields = {}
    for declared in sorted(fields(options_class), key=lambda declared: order.index(declared.name)):
        annotated: Any = declared.type
        option_fields[declared.name] = OptionField(
            declared.name,
            annotated.__origin__,
            declared.default,
            annotated.__metadata__[0],
            declared.kw_only is True,
        )
    return option_fields


def get_option_values(options: DataclassInstance) -> dict[str, Any]:
    """Return each field's value by name. Unlike `dataclasses.asdict`, this copies no table."""
    return {name: getattr(options, name) for name in get_option_fields(type(options))}


def validate_options(options: DataclassInstance) -> None:
    """Raise an `InputError` for the first value in `options` that its declaration rules out."""
    option_fields = get_option_fields(type(options))
    for name, value in get_option_values(options).items():
        if value is not None:
            option_fields[name].parameter.validate_value(name, value)


def to_list(value: Any) -> list[Any]:
    """Return the value of an option that takes none, one or many as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
