"""Lesson 9: totals against θ when each age takes a different form."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.forms import (
    CHANGE_AGES,
    FORM_LENGTH,
    LESSON,
    MAX_DIFFICULTY_STEP,
    SHARED_COUNTS,
    SPURT_SIZE,
    FormsSettings,
)

STEP_HELP = "How much harder each form is than the one before, in SDs of ability at one age."
SHARED_HELP = (
    f"How many of a form's {FORM_LENGTH} items are also in the next form. They link the forms' "
    "scales, and change no child's total."
)
SPURT_HELP = (
    f"A spurt is a real, sudden gain of {SPURT_SIZE:g} SD, as if from starting school, at the age "
    "at which the form changes too."
)
HAS_SPURT_BY_LABEL = {"Steady": False, f"Spurt at {CHANGE_AGES[0]}": True}


def draw_controls() -> FormsSettings:
    difficulty_step = st.slider(
        "Step in difficulty",
        0.0,
        MAX_DIFFICULTY_STEP,
        1.5,
        0.5,
        "%.1f",
        help=STEP_HELP,
        **bind_query_parameter("step"),
    )
    shared_count = st.select_slider(
        "Shared items", SHARED_COUNTS, 4, help=SHARED_HELP, **bind_query_parameter("shared")
    )
    label = st.selectbox(
        "Growth", list(HAS_SPURT_BY_LABEL), help=SPURT_HELP, **bind_query_parameter("growth")
    )
    return FormsSettings(
        difficulty_step, shared_count, HAS_SPURT_BY_LABEL[label], draw_seed_input()
    )


show_introduction(
    "What if each age gets different items?",
    "Children's tests give older children harder items. Here, each child takes a *form* of "
    f"{FORM_LENGTH} items, and moves to a harder one at {CHANGE_AGES[0]} and at {CHANGE_AGES[1]}. "
    "Can their totals be compared? **Move the step in difficulty**, and watch the totals at those "
    "birthdays.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="A total depends on the items as well as on the child. Harder forms hide growth, and "
    "one smooth curve through the totals scores children too high just before a change of form, "
    "and too low just after it. Separate norms for each form rank children correctly, but cannot "
    "say how much a child has grown from one form to the next. A scale of ability, θ, that is "
    "fitted to the items and to age together does both. Shared items link its forms: without "
    "them, the link rests only on the assumption that growth is smooth.",
    exercise=f"Choose *Spurt at {CHANGE_AGES[0]}*, and reveal the truth. Compare 8 shared items "
    "with 0, in a few samples. How much growth does θ find each time, and why? With 8 shared "
    "items, which method is fairest to a child who has just turned 6, in the second chart?",
    answer="Ability really grows by 5.5 SD. With 8 shared items, θ finds nearly all of it, because "
    "children of 6 do better than children of 5 on the very same items. With none, it finds about "
    "4.5 on average, and varies more between samples: abler children and an easier form look "
    "alike, so the spurt is put down to the items. Separate norms are fairest at 6, on average. "
    "The norms of θ are a smooth curve too, so they spread a sudden spurt over the ages around it, "
    "and score a child who has just turned 6 about 5 points too high.",
)
