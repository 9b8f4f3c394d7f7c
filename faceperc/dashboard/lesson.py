"""The layout of a lesson's page: a question, controls, charts, a takeaway and an exercise."""

from collections.abc import Callable
from typing import Literal, TypedDict

import streamlit as st

from faceperc.dashboard.freshness import publish_state
from faceperc.dashboard.view import show_blocks
from faceperc.lessons.interface import Lesson, LessonResult
from faceperc.reports.document import Text
from faceperc.reports.renderers.exports import render_csv

# A result is at most a few hundred kilobytes.
MAX_CACHED_RESULTS = 300
MAX_SEED = 99
# The number inputs, whose text freshness.js compares with the values of the last run.
_NUMBER_INPUT_KEYS = ("sample", "item")

# Keys in the session state.
_CURRENT_LESSON_KEY = "lesson"
_WIDGET_KEYS_KEY = "lesson-keys"
_PENDING_VALUES_KEY = "lesson-restored"
_SAVED_STATE_PREFIX = "lesson-state-"


class QueryBinding(TypedDict):
    """The keywords that bind a widget to a query parameter."""

    key: str
    bind: Literal["query-params"]


def bind_query_parameter(key: str) -> QueryBinding:
    """Register the widget `key` with the lesson, and return the keywords that put it in the URL."""
    st.session_state.setdefault(_WIDGET_KEYS_KEY, set()).add(key)
    return {"key": key, "bind": "query-params"}


def draw_seed_input() -> int:
    """Draw the control that selects the simulated sample, and return its seed."""
    help_text = "Each number is a new draw of simulated people from the same truth."
    binding = bind_query_parameter("sample")
    return int(st.number_input("Sample", 1, MAX_SEED, 1, help=help_text, **binding))


def show_introduction(question: str, introduction: str) -> None:
    """Show the title `question` and the Markdown `introduction`. Call this before any control."""
    if st.session_state.get(_CURRENT_LESSON_KEY) != question:
        _switch_lesson(question)
    st.session_state.update(st.session_state.pop(_PENDING_VALUES_KEY, {}))
    st.title(question)
    st.markdown(introduction)


def _switch_lesson(question: str) -> None:
    """Clear the previous lesson's controls, and restore any saved state of lesson `question`."""
    # Lessons share widget keys, so the previous one's values would otherwise carry over.
    for key in st.session_state.pop(_WIDGET_KEYS_KEY, ()):
        st.session_state.pop(key, None)
    st.session_state[_CURRENT_LESSON_KEY] = question
    if saved_state := st.session_state.get(_SAVED_STATE_PREFIX + question):
        # Streamlit clears the query string on leaving a page, and in the run that follows Back the
        # empty query string overrides every value. So the values are restored in a second run.
        st.session_state[_PENDING_VALUES_KEY], query_parameters = saved_state
        st.query_params.from_dict(query_parameters)
        st.rerun()


@st.fragment
def show_simulation[SettingsT, ResultT: LessonResult](
    lesson: Lesson[SettingsT, ResultT], draw_controls: Callable[[], SettingsT]
) -> None:
    """Run `lesson` on the settings that `draw_controls` returns, and show its result.

    A control reruns only this fragment of the page.
    """
    with st.container(horizontal=True, gap="medium", key="lesson-controls"):
        settings = draw_controls()
    result = _simulate_cached(lesson.name, settings, lesson.simulate)
    show_truth = st.toggle("Reveal the truth", **bind_query_parameter("truth"))
    first_block, *other_blocks = lesson.build_blocks(result, show_truth)
    show_blocks([first_block, Text(result.verdict, is_lead=True)], lesson.name)
    # The placeholder always exists, so the charts under it keep their index and are not redrawn.
    truth_placeholder = st.empty()
    if show_truth:
        truth_placeholder.success(f"**The truth.** {result.truth}")
    show_blocks(other_blocks, lesson.name)
    st.download_button(
        "Download the simulated data (CSV)",
        lambda: render_csv(result.build_export_table()),
        f"simulated-{lesson.name}-lesson.csv",
        on_click="ignore",
    )
    _save_state()


def _save_state() -> None:
    """Save the controls' values for a return to this lesson, and publish them to freshness.js."""
    state = st.session_state
    values = {key: state[key] for key in state[_WIDGET_KEYS_KEY] if key in state}
    query_parameters = {key: st.query_params.get_all(key) for key in st.query_params}
    state[_SAVED_STATE_PREFIX + state[_CURRENT_LESSON_KEY]] = values, query_parameters
    publish_state({key: str(values[key]) for key in _NUMBER_INPUT_KEYS if key in values})


def show_conclusion(takeaway: str, exercise: str, answer: str) -> None:
    """Show the Markdown `takeaway` and `exercise`, with `answer` collapsed."""
    st.subheader("What to take away", anchor=False)
    st.markdown(takeaway)
    st.subheader("Exercise", anchor=False)
    st.markdown(exercise)
    st.expander("Answer").markdown(answer)
    st.caption(
        "All people on this page are simulated. Its address holds your settings: copy it to share "
        "them."
    )


@st.cache_resource(max_entries=MAX_CACHED_RESULTS, show_spinner=False)
def _simulate_cached[SettingsT, ResultT](
    lesson_name: str, settings: SettingsT, _simulate: Callable[[SettingsT], ResultT]
) -> ResultT:
    """Return `_simulate(settings)`, cached for all sessions by `lesson_name` and `settings`.

    Simulated data is not health data, so it may be shared. Streamlit locks an entry while it is
    computed, so concurrent requests wait for one fit. That runs on the page's own thread, and never
    in the queue of background jobs.
    """
    return _simulate(settings)
