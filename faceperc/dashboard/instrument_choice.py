"""The control that selects a page's test, which a new table may name."""

from collections.abc import Container, Mapping

import streamlit as st

from faceperc.analyses.score.request import find_named_instruments
from faceperc.dashboard.upload import get_upload
from faceperc.instruments.registry import INSTRUMENTS


def ask_test_name(page: str, label: str, choices: Mapping[str, str]) -> str | None:
    """Draw the choice of test. It has no default: the wrong norms also give plausible scores.

    A key of `choices` is published names joined by commas, or names a model of the visitor's.
    """
    _select_named_test(page, choices)
    return st.segmented_control(
        label,
        list(choices),
        format_func=choices.__getitem__,
        required=True,
        key=f"{page}-test",
        persist_state="session",
        on_change=_record_choice,
        args=(page,),
        wrap=True,
    )


def _record_choice(page: str) -> None:
    st.session_state[f"{page}-test-is-chosen"] = True


def _select_named_test(page: str, choices: Container[str]) -> None:
    """For a new table, take the test that it names, unless it suits the visitor's own choice."""
    upload, state = get_upload(page), st.session_state
    if upload is None or upload.table is None or state.get(f"{page}-upload") == upload.token:
        return
    state[f"{page}-upload"] = upload.token
    example, named_tests = upload.table.attrs.get("test"), find_named_instruments(upload.table)
    chosen_test = state.get(f"{page}-test") if state.get(f"{page}-test-is-chosen") else None
    is_suitable = chosen_test and (
        not named_tests or set(chosen_test.split(",")) & set(INSTRUMENTS) <= set(named_tests)
    )
    if example or not is_suitable:
        name = example or ",".join(named_tests)
        state[f"{page}-test-is-chosen"] = False
        state[f"{page}-test"] = name if name in choices else None
