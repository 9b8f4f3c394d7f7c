"""Choosing what to score with: published tests, and models that the visitor brings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePath

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from faceperc.analyses.score.members import Member, build_members
from faceperc.base.errors import InputError
from faceperc.dashboard.custom_models import (
    CUSTOM_MODEL,
    CUSTOM_MODEL_LABEL,
    FITTED_MODEL_BUTTONS,
    CustomModel,
    choose_custom_models,
    describe_instrument,
)
from faceperc.dashboard.instrument_choice import ask_test_name
from faceperc.dashboard.session import get_session
from faceperc.dashboard.text import show_error
from faceperc.instruments.registry import INSTRUMENTS

BATTERY = "battery"
# Each published test, each pair of them, a model of the visitor's, and any number of either.
_TEST_LABELS = {name: instrument.label for name, instrument in INSTRUMENTS.items()}
_TEST_LABELS |= {
    f"{first},{second}": "Both"
    if len(INSTRUMENTS) == 2
    else f"{_TEST_LABELS[first]} and {_TEST_LABELS[second]}"
    for first, second in combinations(INSTRUMENTS, 2)
}
_TEST_LABELS |= {CUSTOM_MODEL: CUSTOM_MODEL_LABEL, BATTERY: "Several tests"}


@dataclass(frozen=True)
class TestChoice:
    """The `members` to score with. Settings belong to the `token`."""

    members: list[Member]
    token: str


def choose_test(row: DeltaGenerator) -> TestChoice | None:
    """Draw the choice of test in `row`, and the chosen tests under it."""
    with row:
        name = ask_test_name("score", "Test", _TEST_LABELS)
    if name is None:
        return None
    slots = list(FITTED_MODEL_BUTTONS)
    if name == BATTERY:
        with st.container(border=True):
            published_names = st.pills(
                "Published tests",
                list(INSTRUMENTS),
                selection_mode="multi",
                format_func=_TEST_LABELS.__getitem__,
                key="score-battery-published",
                persist_state="session",
            )
            models = choose_custom_models("score-battery", slots, is_single=False)
            return _build_choice(sorted(published_names), models)
    if name == CUSTOM_MODEL:
        return _build_choice([], choose_custom_models("score-model", slots))
    for published_name in name.split(","):
        describe_instrument(INSTRUMENTS[published_name])
    return _build_choice(name.split(","), [])


def _build_choice(
    published_names: Sequence[str], models: Sequence[CustomModel]
) -> TestChoice | None:
    """Name the tests. The same tests give the same object, on which a job's fingerprint rests."""
    cache, token = get_session().cache, ",".join([*published_names, *(m.token for m in models)])
    choice: TestChoice | None = cache.pop("score-choice", None)
    if not token:
        return None
    if choice is None or choice.token != token:
        sources = [
            *((name, INSTRUMENTS[name]) for name in published_names),
            *((PurePath(model.name).stem, model.instrument) for model in models),
        ]
        try:
            choice = TestChoice(build_members(sources), token)
        except InputError as error:
            show_error(error)
            return None
    cache["score-choice"] = choice
    return choice
