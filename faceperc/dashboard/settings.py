"""The settings of one file, analysis and test, and the controls that edit them.

Every control of a working page is drawn by a `Settings`. A new scope starts from the defaults.
Numbers and dates are typed as text and parsed here, because Streamlit's own number and date fields
keep their last valid value when they reject a new one.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import pandas as pd
import streamlit as st

from faceperc.base.errors import InputError
from faceperc.base.parameters import to_list
from faceperc.dashboard.labels import CONTROL_LABELS
from faceperc.dashboard.session import Scope, get_session
from faceperc.dashboard.streamlit_patches import release_uploads
from faceperc.dashboard.text import escape_label, escape_markdown, show_error
from faceperc.io.cells import format_cell, parse_number, quote_values
from faceperc.io.files import SUFFIXES
from faceperc.io.reading import read_table

COMMIT_DELAY = "400ms"
"""A field commits after this pause in typing, with no Enter."""


@dataclass(eq=False)
class Settings:
    """The stored `values` of one `scope`, by name, as the controls hold them.

    A name is a library keyword wherever there is one. `answered` are the names that questions set.
    `columns` are those of the scope's file. A control's `label` is plain text.
    `drawn`, `descriptions` and `errors` are about the current run of the page: the controls' names,
    the settings that depart from their defaults, and the fields that cannot be parsed.
    """

    scope: Scope
    values: dict[str, Any] = field(default_factory=dict)
    answered: set[str] = field(default_factory=set)
    revision: int = 0
    columns: list[str] = field(default_factory=list)
    drawn: set[str] = field(default_factory=set)
    descriptions: dict[str, str] = field(default_factory=dict)
    errors: list[InputError] = field(default_factory=list)

    def get_key(self, name: str) -> str:
        """Return a widget's key. A new revision makes Streamlit take the stored values."""
        digest = sha256(repr((self.scope, name, self.revision)).encode()).hexdigest()
        return f"field-{digest[:16]}"

    def set_value(self, name: str, value: object) -> None:
        """Set a value from outside its control."""
        self.values[name] = value
        self.revision += 1

    def reset_values(self, names: Iterable[str]) -> None:
        """Return the settings `names` to their defaults."""
        for name in list(names):
            self.values.pop(name, None)
            self.answered.discard(name)
        self.revision += 1

    def collect_answers(self) -> dict[str, Any]:
        """Return the answers to questions that have no control on this page."""
        answers = {name: self.values[name] for name in self.answered - self.drawn}
        for name, value in answers.items():
            self.descriptions[name] = f"{_get_label(name)}: {', '.join(map(str, to_list(value)))}"
        return answers

    def show_summary(self) -> None:
        """Show the settings that depart from their defaults, and a button that resets them."""
        if self.descriptions:
            with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                text = "  ·  ".join(self.descriptions.values())
                st.caption(f"**Settings.** {escape_markdown(text)}", width="content")
                arguments = self.scope, list(self.descriptions)
                st.button("Reset", type="tertiary", on_click=reset_settings, args=arguments)

    def ask_text(self, name: str, label: str = "", **appearance: Any) -> str:
        """Draw a text field, and return its stripped text."""
        text = (
            self._draw_widget(st.text_input, name, label, "", live=COMMIT_DELAY, **appearance) or ""
        )
        get_session().field_texts[self.get_key(name)] = text
        self._record_description(name, label, text.strip())
        return str(text).strip()

    def ask_list(self, name: str, separator: str, label: str = "", **appearance: Any) -> list[str]:
        """Draw a text field for several values, which `separator` divides."""
        if isinstance(stored := self.values.get(name), list | tuple):
            self.values[name] = f"{separator} ".join(map(str, stored))
        parts = self.ask_text(name, label, **appearance).split(separator)
        return [part.strip() for part in parts if part.strip()]

    def ask_number(
        self,
        name: str,
        label: str = "",
        minimum: float = -math.inf,
        maximum: float = math.inf,
        **appearance: Any,
    ) -> float | None:
        """Draw a field for a number in the given range. Return None if it is blank or invalid."""
        text = self.ask_text(name, label, **appearance)
        if minimum <= (number := parse_number(text)) <= maximum:
            return number
        if text:
            limits = (
                f" from {minimum:g} to {maximum:g}"
                if math.isfinite(maximum)
                else f" of {minimum:g} or more"
            )
            self.reject_field(name, label, f"a number{limits * math.isfinite(minimum)}")
        return None

    def ask_integer(
        self, name: str, label: str, minimum: float, maximum: float, **appearance: Any
    ) -> int | None:
        """Draw a field for a whole number from `minimum` to `maximum`."""
        number = self.ask_number(name, label, minimum, maximum, **appearance)
        if number is not None and not number.is_integer():
            self.reject_field(name, label, "a whole number")
            return None
        return None if number is None else int(number)

    def reject_field(self, name: str, label: str, expected: str) -> None:
        """Record that a field's text is not what is `expected`, which withholds the result."""
        text = quote_values([self.values[name].strip()])
        message = f"“{label or _get_label(name)}” must be {expected}, and is {text}."
        self.errors.append(InputError(message, code="invalid-option", parameter=name))

    def ask_choice(
        self,
        name: str,
        choices: Mapping[Any, str] | Sequence[str],
        label: str = "",
        default: Any = None,
        **appearance: Any,
    ) -> Any:
        """Draw a list of `choices`, which can be cleared. An answer is added to them if need be."""
        labels = dict(choices) if isinstance(choices, Mapping) else {c: c for c in choices}
        if (stored := self.values.get(name)) is not None and stored not in labels:
            if name in self.answered or appearance.get("accept_new_options"):
                labels[stored] = ", ".join(map(str, to_list(stored)))
            else:
                self.reset_values([name])
        appearance.setdefault("placeholder", "None")
        value = self._draw_widget(
            st.selectbox,
            name,
            label,
            default,
            options=list(labels),
            index=None,
            format_func=lambda value: labels.get(value, value),
            **appearance,
        )
        self._record_description(
            name, label, "" if value == default else labels.get(value, value or "none")
        )
        return value

    def ask_choices(
        self,
        name: str,
        choices: Mapping[str, str] | Sequence[str],
        label: str = "",
        **appearance: Any,
    ) -> list[str]:
        """Draw a list from which any number of `choices` are selected."""
        labels = dict(choices) if isinstance(choices, Mapping) else {c: c for c in choices}
        self.values[name] = to_list(self.values.get(name))
        labels |= {value: value for value in self.values[name] if value not in labels}
        appearance.setdefault("placeholder", "None")
        values = self._draw_widget(
            st.multiselect,
            name,
            label,
            [],
            options=list(labels),
            format_func=labels.__getitem__,
            wrap=True,
            **appearance,
        )
        self._record_description(name, label, ", ".join(labels[value] for value in values))
        return list(values)

    def ask_radio(
        self,
        name: str,
        choices: Mapping[str, str],
        label: str = "",
        default: str = "",
        **appearance: Any,
    ) -> str:
        """Draw radio buttons, of which `default` or else the first is selected."""
        default = default or next(iter(choices))
        value = self._draw_widget(
            st.radio,
            name,
            label,
            default,
            options=list(choices),
            format_func=choices.__getitem__,
            horizontal=True,
            **appearance,
        )
        self._record_description(name, label, "" if value == default else choices[value])
        return str(value)

    def ask_flag(
        self, name: str, label: str = "", *, default: bool = False, **appearance: Any
    ) -> bool:
        """Draw a checkbox."""
        value = bool(self._draw_widget(st.checkbox, name, label, default, **appearance))
        self._record_description(name, label, "" if value == default else "yes" if value else "no")
        return value

    def ask_table(self, name: str, explanation: str) -> pd.DataFrame | None:
        """Draw a box for a small table. The table is stored, as Streamlit empties a hidden box."""
        self.drawn.add(name)
        table: pd.DataFrame | None = self.values.get(name)
        if table is None:
            draw_table_box(self, name, self.get_key(name), explanation)
            return None
        source = str(table.attrs["source"])
        self._record_description(name, "", source)
        label = f"Remove {escape_markdown(source)} as “{_get_label(name)}”"
        st.button(
            label,
            key=self.get_key(f"remove {name}"),
            on_click=reset_settings,
            args=(self.scope, [name]),
        )
        return table

    def _draw_widget(
        self, widget: Callable[..., Any], name: str, label: str, default: object, **keywords: Any
    ) -> Any:
        key = self.get_key(name)
        self.drawn.add(name)
        # Streamlit forgets the state of a widget that a run does not draw.
        st.session_state.setdefault(key, self.values.get(name, default))
        arguments = self.scope, name, key
        label = escape_label(label) if label else _get_label(name)
        value = widget(label, key=key, on_change=_store_value, args=arguments, **keywords)
        # Storing a default would keep it after the default has changed with another setting.
        if value != default or name in self.values:
            self.values[name] = value
        return value

    def _record_description(self, name: str, label: str, text: str) -> None:
        if text:
            self.descriptions[name] = f"{label or _get_label(name)}: {format_cell(text)}"


def open_settings(page: str, *owners: str) -> Settings:
    """Return the settings of `page` for a file and a test, ready for a new run of the page."""
    scope = (page, *owners)
    settings: Settings = get_session().settings.setdefault(scope, Settings(scope))
    settings.drawn, settings.descriptions, settings.errors = set(), {}, []
    return settings


def find_settings(scope: Scope) -> Settings:
    """Find a scope's settings from a callback, which must not hold them: see `Session`."""
    settings: Settings = get_session().settings.get(scope) or Settings(scope)
    return settings


def reset_settings(scope: Scope, names: list[str]) -> None:
    """Reset the settings `names` of `scope`, as a callback."""
    find_settings(scope).reset_values(names)


def draw_table_box(settings: Settings, name: str, key: str, explanation: str) -> None:
    """Draw an upload box, and store the table that it receives as the setting `name`."""
    if file := st.file_uploader(_get_label(name), type=list(SUFFIXES), help=explanation, key=key):
        try:
            settings.set_value(name, read_table(file.getvalue(), name=file.name))
        except InputError as error:
            show_error(error)
        else:
            release_uploads([file])
            st.rerun()


def _store_value(scope: Scope, name: str, key: str) -> None:
    """Store a change at once, since a click on another page may end the run before it is drawn."""
    find_settings(scope).values[name] = st.session_state[key]


def _get_label(name: str) -> str:
    return CONTROL_LABELS.get(name, name)
