"""The server's side of `freshness.js`, which withholds a result while a field is ahead of it."""

import json
from collections.abc import Mapping
from functools import cache
from html import escape
from importlib.resources import files

import streamlit as st

RESULT_KEY = "result"
"""The key of the container that holds a result and its downloads."""


@cache
def _load_script() -> str:
    return files("faceperc.dashboard").joinpath("freshness.js").read_text(encoding="utf-8")


def install_script() -> None:
    """Add the script, its notice of an expired session, and a hidden button for a rerun."""
    st.button("Reconnected", key="reconnected")
    st.html(
        f"<div id='fp-expiry'></div><script>{_load_script()}</script>", unsafe_allow_javascript=True
    )


def publish_state(
    field_texts: Mapping[str, str], session_token: str = "", *, has_work: bool = False
) -> None:
    """Tell the script which text each field had in this run. Call it after the run's result."""
    state = json.dumps({"typed": field_texts, "session": session_token, "hasWork": has_work})
    st.html(f'<span class="fp-state" data-state="{escape(state)}"></span>')
