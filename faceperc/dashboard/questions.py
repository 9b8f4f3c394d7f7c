"""Shows each open question as a control, where the result would be."""

from typing import Any

import streamlit as st

from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.base.parameters import Column, TableFile, get_option_fields, to_list
from faceperc.dashboard.labels import CONTROL_LABELS, format_for_dashboard
from faceperc.dashboard.session import Scope
from faceperc.dashboard.settings import Settings, draw_table_box, find_settings
from faceperc.dashboard.text import escape_markdown, show_error
from faceperc.data.options import CHOICES, ReadOptions

_CUMULATIVE_OPTIONS = ("missing", "accept", "where", "adjust")
"""A further answer adds to the earlier ones."""
_MEANING_ONLY_OPTIONS = (
    *CHOICES,
    "form",
    "blank_wrong",
    "lower_is_better",
    "where",
    "correlation_of",
)
"""A choice is labelled by its meaning alone, without its value."""
_FREE_TEXT_OPTIONS = ("loops", "items", "reverse", "rating_scale")
"""Other values than the choices may be right."""


def show_problem(error: InputError, settings: Settings) -> None:
    """Show an error, or its questions with controls that store their answers in `settings`."""
    settings.show_summary()
    if not error.questions:
        show_error(error)
    for index, question in enumerate(error.questions):
        with st.container(border=True, key=f"question-{index}"):
            st.warning(escape_markdown(question.message.render(format_for_dashboard)))
            _draw_answer(question, settings, settings.get_key(f"question {index} {question.code}"))


def _draw_answer(question: Question, settings: Settings, key: str) -> None:
    name = question.parameter
    choices = dict(question.choices)
    field = get_option_fields(ReadOptions).get(name)
    parameter = field.parameter if field else None
    if not choices and isinstance(parameter, Column) and settings.columns:
        choices = {column: column for column in settings.columns}
    answers = [(name, value) for value in choices]
    labels = [_format_choice_label(name, value, meaning) for value, meaning in choices.items()]
    # The message may offer a confirmation through another option.
    confirmations = [o.value for o in question.message.options if o.name == "accept" and o.value]
    answers += [("accept", code) for code in confirmations]
    labels += [
        _format_choice_label("accept", code, CHOICES["accept"][str(code)]) for code in confirmations
    ]
    if Option("ratings", True) in question.message.options:
        answers.append(("ratings", True))
        labels.append("They are ratings")
    if answers:
        is_short = len(answers) <= 6
        widget: Any = st.radio if is_short else st.selectbox
        widget(
            CONTROL_LABELS[name] if choices or confirmations else "Responses",
            range(len(answers)),
            index=None,
            format_func=lambda index: escape_markdown(labels[index]) if is_short else labels[index],
            key=key,
            on_change=_store_choice,
            args=(settings.scope, key, answers),
        )
    if isinstance(parameter, TableFile):
        draw_table_box(settings, name, f"{key}-table", parameter.description)
    elif not answers or name in _FREE_TEXT_OPTIONS:
        # A form, because an answer that is half typed would remove its own question.
        with (
            st.form(f"{key}-form", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.text_input("Or type another" if answers else CONTROL_LABELS[name], key=f"{key}-text")
            st.form_submit_button(
                "Apply", on_click=_store_text, args=(settings.scope, f"{key}-text", name)
            )


def _format_choice_label(name: str, value: object, meaning: str) -> str:
    if isinstance(value, tuple):
        if name != "score":
            return meaning
        value = value[0].partition("=")[2]
    if name in _MEANING_ONLY_OPTIONS:
        return meaning[:1].upper() + meaning[1:]
    return meaning if meaning == value else f"{value} ({meaning})"


def _store_choice(scope: Scope, key: str, answers: list[tuple[str, object]]) -> None:
    if (index := st.session_state[key]) is not None:
        _store_answer(find_settings(scope), *answers[index])


def _store_text(scope: Scope, key: str, name: str) -> None:
    if text := st.session_state[key].strip():
        _store_answer(find_settings(scope), name, text)


def _store_answer(settings: Settings, name: str, value: object) -> None:
    stored = settings.values.get(name)
    if name in _CUMULATIVE_OPTIONS or isinstance(stored, list):
        value = [*filter(None, to_list(stored)), *to_list(value)]
    elif isinstance(value, tuple):  # One answer for each of some stacked files, or for one test.
        value = (*to_list(stored), *value)
    settings.answered.add(name)
    settings.set_value(name, value)
