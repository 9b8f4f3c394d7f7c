"""Lesson 4: cut-offs for scores that are not normal."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.tails import LESSON, MAX_STRENGTH, ScoreShape, TailsSettings

SHAPE_HELP = (
    "Skew is a long tail of low scores. A ceiling comes from easy questions. A chance floor "
    "comes from hard ones, on which many people can only guess."
)


def draw_controls() -> TailsSettings:
    strength = st.slider("How strong", 0, MAX_STRENGTH, 4, **bind_query_parameter("strength"))
    labels = [shape.value for shape in ScoreShape]
    label = st.selectbox(
        "Shape of the scores", labels, 1, help=SHAPE_HELP, **bind_query_parameter("shape")
    )
    return TailsSettings(ScoreShape(label), strength, draw_seed_input())


show_introduction(
    "When is −2 SD not the 2nd percentile?",
    "A common rule calls a score unusual if it is 2 standard deviations (SD) under the mean, "
    "which should be the lowest 2.3% of people. That assumes a bell-shaped spread. **Move the "
    "strength** from 0 up, and try each shape.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="A z score becomes a percentile only through the shape of the scores. With a ceiling "
    "or a long low tail, the 2 SD rule can pick out twice as many people as it claims. Near the "
    "chance floor it picks out too few. So faceperc fits the shape, and reads percentiles from it.",
    exercise="A clinic gives an easy test to 1,000 typical adults, and follows up all who are 2 SD "
    "under the mean. It expects 23. Use a ceiling of strength 5: how many will there be?",
    answer="About 50, over twice as many. Nobody can score above full marks, so the spread is all "
    "on the low side, and the low tail holds more people than a bell's does.",
)
