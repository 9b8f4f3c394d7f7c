"""The home page: what each page is for, and an example in one click."""

import streamlit as st

from faceperc.base.formatting import format_list
from faceperc.dashboard.examples import SCORE_EXAMPLES
from faceperc.dashboard.upload import use_example
from faceperc.instruments.registry import INSTRUMENTS

TEST_LABELS = ", ".join(f"the {test.label}" for test in INSTRUMENTS.values())
TEST_NAMES = format_list(
    f"the {test.model.metadata.test} ({test.label})" for test in INSTRUMENTS.values()
)
PAGES = (
    ("score", "Score", f"Percentiles and a PDF for each person, on {TEST_LABELS} or any norms."),
    ("cases", "Cases", "Test a case against your own controls, on any score."),
    ("norms", "Norms", "Fit age norms to your sample, and print look-up tables."),
    ("adapt", "Adapt", "Move a model to the level of your own controls."),
    (
        "items",
        "Items",
        "Calibrate right-or-wrong items or ratings, and check the test's dimensions.",
    ),
    ("shorten", "Shorten", "Choose the best items for a shorter form of a test."),
    ("dif", "DIF", "Find items that favour one group over another of the same ability."),
    ("groups", "Groups", "Compare groups, or explain ability by age, sex and more."),
    ("study", "Study", "Run the whole item study from one upload, into one report."),
    ("learn/bins", "Learn", "Nine short lessons on norming and IRT, on simulated data."),
)
CARD_WIDTH = 151
"""Five cards fit in a row on a laptop, and two on a phone."""

st.title("faceperc")
st.markdown(
    "Turn test results into scores that you can defend. It holds the published norms of "
    f"{TEST_NAMES}, and fits your own for any test."
)
with st.container(horizontal=True):
    if st.button("Score your own data", type="primary"):
        st.switch_page("pages/score.py")
    for label, draw_table in SCORE_EXAMPLES.items():
        if st.button(label):
            use_example("score", draw_table)
            st.session_state["score-way"] = "A file of people"
            st.switch_page("pages/score.py")

with st.container(horizontal=True):
    for path, name, purpose in PAGES:
        with st.container(border=True, width=CARD_WIDTH, height="stretch"):
            st.page_link(f"pages/{path}.py", label=f"**{name}** →")
            st.caption(purpose)

st.caption(
    "Your files stay in this server's memory, and are forgotten when you leave. Nothing is sent "
    "anywhere else. Reports describe a score, and never diagnose."
)
