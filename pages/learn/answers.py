"""Lesson 6: scoring by response pattern."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.answers import INSTRUMENT, ITEM_COUNT, LESSON, AnswersSettings


def draw_controls() -> AnswersSettings:
    answered_count = st.slider(
        "Items answered so far", 0, ITEM_COUNT, ITEM_COUNT, **bind_query_parameter("answered")
    )
    selected_items = st.pills(
        f"Items that you get right (1 is the easiest, {ITEM_COUNT} the hardest)",
        range(1, ITEM_COUNT + 1),
        selection_mode="multi",
        default=range(1, 7),
        wrap=True,
        **bind_query_parameter("right"),
    )
    correct_items = sorted(number for number in selected_items if number <= answered_count)
    return AnswersSettings(answered_count, tuple(correct_items))


show_introduction(
    "Same total, different\N{NO-BREAK SPACE}θ",
    f"Do two people with the same total have the same ability θ? You are taking {ITEM_COUNT} "
    f"items of the {INSTRUMENT.model.metadata.test}. **Slide back to 0 and answer them one by "
    "one**, and watch the belief about your θ, the *posterior*, narrow. Click an item to change "
    "your answer.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="A right answer moves the posterior up, a wrong one moves it down, and together they "
    "narrow it. A total counts every item alike, but IRT asks which items were right. Sharp items "
    "count for more, and a hard item answered rightly after easy ones were missed looks like luck.",
    exercise="Answer all ten with only items 1 to 5 right, and then with only items 6 to 10 right. "
    "Which earns the higher θ? Is that what you expected?",
    answer="Items 1 to 5, by a long way. Each item has three choices, so anyone can guess a hard "
    "one, but an able person very seldom misses five easy ones. The likeliest story for the second "
    "pattern is low ability and lucky guesses.",
)
