"""Escaping of visitors' text, because Streamlit reads labels as Markdown."""

import re

import streamlit as st

from faceperc.base.errors import InputError
from faceperc.dashboard.labels import format_for_dashboard

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
_PLAIN_LABEL = re.compile(r"[^\W\d_](?:[^\W_]|[ ,;'()]|[-_](?=[^\W_])(?<=[^\W_].)|: )*")


def escape_markdown(text: str) -> str:
    """Escape `text`, so that Markdown shows it unchanged."""
    # Streamlit finds links and emoji after it has undone the escapes; a word joiner hides them.
    return re.sub(r"(\\[:@]|www)", "\\1\u2060", _PUNCTUATION.sub(r"\\\1", " ".join(text.split())))


def escape_label(label: str) -> str:
    """Escape `label` only if Markdown could alter it, as a screen reader reads the escapes."""
    return label if _PLAIN_LABEL.fullmatch(label) else escape_markdown(label)


def show_error(error: InputError) -> None:
    """Show the message of `error`, with each parameter spelt as its control."""
    st.error("  \n".join(map(escape_markdown, error.render(format_for_dashboard).split("\n"))))
