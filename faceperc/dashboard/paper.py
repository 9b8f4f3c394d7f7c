"""The paper size of a session's PDFs. It changes no result, so it is not among the `Settings`."""

import streamlit as st

from faceperc.base.paper import DEFAULT_PAPER, PAPER_PARAMETER, Paper

_STATE_KEY = "paper"


def draw_paper_control() -> None:
    """Draw the choice of paper beside a page's downloads. All pages share its value."""
    st.segmented_control(
        PAPER_PARAMETER.label,
        list(PAPER_PARAMETER.choices),
        default=DEFAULT_PAPER,
        required=True,
        format_func=lambda paper: f"{PAPER_PARAMETER.labels[paper]} paper",
        key=_STATE_KEY,
        persist_state="session",
        label_visibility="collapsed",
    )


def get_paper() -> Paper:
    """Return the chosen paper. Call it from the page: a job or a download has no session state."""
    paper: Paper = st.session_state.get(_STATE_KEY, DEFAULT_PAPER)
    return paper
