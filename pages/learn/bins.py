"""Lesson 1: age bins against a curve."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.bins import BIN_WIDTHS, LESSON, SAMPLE_SIZES, BinsSettings


def draw_controls() -> BinsSettings:
    return BinsSettings(
        bin_width=st.select_slider(
            "Bin width (years)", BIN_WIDTHS, 2, **bind_query_parameter("width")
        ),
        score=st.slider("The child's score", 28, 44, 35, **bind_query_parameter("score")),
        sample_size=st.select_slider(
            "Children tested", SAMPLE_SIZES, 480, **bind_query_parameter("people")
        ),
        seed=draw_seed_input(),
    )


show_introduction(
    "Why not age bins?",
    "Many test manuals compare a child with everyone in an age group, or *bin*. A child gets the "
    "same score the day before her 9th birthday and on the day. Should her percentile change? "
    "**Move the bin width** and watch the step.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="Bins treat children years apart as the same age, and children a day apart as "
    "different. Narrow bins have smaller steps, but few children in each. A curve lets every "
    "child inform the norms of nearby ages, so it has no steps and needs far fewer children.",
    exercise="Set the bins to 4 years, and raise the number of children to 1,920. Does the jump "
    "at the birthday go away? Why?",
    answer="No. More children make each bin's average more exact, but a child of nearly 9 is "
    "still compared with children who average 7, and a day later with children who average 11. "
    "That error is bias, not noise, and no sample size removes it.",
)
