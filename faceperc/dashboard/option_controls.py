"""The control of an option, derived from its declaration in an options class."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from faceperc.base.parameters import (
    Choice,
    Column,
    Flag,
    FreeText,
    Integer,
    Number,
    OptionField,
    TableFile,
    get_option_fields,
)
from faceperc.dashboard.settings import Settings

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def ask_options(
    settings: Settings,
    options_class: type[DataclassInstance],
    *names: str,
    columns: Sequence[str] = (),
    **appearance: Any,
) -> dict[str, Any]:
    """Draw a control for each of the options `names`, and return the values by name.

    A blank control gives the option's default. An option that names a column offers `columns`.
    `appearance` overrides keywords of the Streamlit widgets, such as `placeholder`.
    """
    values = {}
    for name in names:
        field = get_option_fields(options_class)[name]
        keywords = {"help": field.parameter.description} | appearance
        if field.parameter.placeholder:
            keywords["placeholder"] = field.parameter.placeholder
        value = _draw_control(settings, field, columns, keywords)
        is_blank = value is None or (isinstance(value, str | list) and not value)
        values[name] = field.default if is_blank else value
    return values


def _draw_control(
    settings: Settings, field: OptionField, columns: Sequence[str], keywords: dict[str, Any]
) -> object:
    name = field.name
    match field.parameter:
        case Flag(labels=labels) if labels:
            return settings.ask_choice(name, labels, **{"placeholder": "Automatic"} | keywords)
        case Flag(is_inverted=True, negated_description=description):
            return not settings.ask_flag(name, help=description)
        case Flag():
            return settings.ask_flag(name, default=field.default, **keywords)
        case Integer(minimum=minimum, maximum=maximum):
            if field.default is not None:
                keywords["placeholder"] = str(field.default)
            return settings.ask_integer(name, "", minimum, maximum, **keywords)
        case Number():
            return settings.ask_number(name, **keywords)
        case Choice(is_repeatable=True, is_scoped=False, meanings=meanings):
            return settings.ask_choices(name, meanings, **keywords)
        case Choice(labels=labels, meanings=meanings):
            return settings.ask_choice(name, labels or meanings, **keywords)
        case TableFile(description=description):
            return settings.ask_table(name, description)
        case Column(is_repeatable=True):
            return settings.ask_choices(name, columns, **keywords)
        case Column(accepts_expression=is_free):
            return settings.ask_choice(name, columns, accept_new_options=is_free, **keywords)
        case FreeText(is_repeatable=True, separator=separator):
            if keywords["help"]:
                keywords["help"] += f" Separate several with `{separator}`."
            return settings.ask_list(name, separator, **keywords)
    return settings.ask_text(name, **keywords)
