"""Lesson 7: the EM algorithm."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.em import ITEM_COUNT, LESSON, MAX_ITERATION, EmSettings


def draw_controls() -> EmSettings:
    return EmSettings(
        iteration=st.slider("Iteration", 0, MAX_ITERATION, 2, **bind_query_parameter("step")),
        item_number=st.slider("Item to watch", 1, ITEM_COUNT, 5, **bind_query_parameter("item")),
        sample_size=st.select_slider(
            "People tested", (250, 1000, 4000), 1000, **bind_query_parameter("people")
        ),
        seed=draw_seed_input(),
    )


show_introduction(
    "How does EM find the items?",
    "To find the items' curves we need people's abilities, and to find abilities we need the "
    "curves. The EM algorithm starts from a guess and improves each in turn. The *log-likelihood* "
    "says how well the curves explain the answers. **Step through the iterations** from 0.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="EM alternates between *expectation* (given the curves, who is likely to be how "
    "able?) and *maximisation* (given that, which curves fit best?). The log-likelihood rises "
    "each time, until nothing is left to gain. faceperc lengthens the steps, so it needs fewer "
    "than the textbook's EM.",
    exercise="Go to the last iteration and reveal the truth. The estimates are not exactly on it. "
    "Would more iterations help? What would?",
    answer="More iterations would change nothing: EM has found the values that fit this sample "
    "best. What is left is sampling error, and only more people shrink it. Compare 250 people "
    "with 4,000.",
)
