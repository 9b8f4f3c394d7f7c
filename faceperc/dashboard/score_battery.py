"""The Score page's controls for the correlations between several tests."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import streamlit as st

from faceperc.analyses.score.members import Member
from faceperc.analyses.score.options import ScoreOptions
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import Settings

MAX_TYPED_TEST_COUNT = 6
"""More tests have too many pairs for a field each, and take a file."""
_FIELD_WIDTH = 190


def ask_battery_options(settings: Settings, members: Sequence[Member]) -> dict[str, Any]:
    """Draw the options that join `members` into a profile, and return their values by name."""
    st.caption("A composite and base rates need these, unless a file's controls give them.")
    matrix = None
    if len(members) > 2:
        explanation = "A table with the tests' names in its header and in its first column."
        matrix = settings.ask_table("Correlation matrix", explanation)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        values: dict[str, Any] = {
            "correlation": _ask_pair_correlations(settings, members) if matrix is None else matrix
        }
        values |= ask_options(
            settings, ScoreOptions, "correlation_of", placeholder="Automatic", width=_FIELD_WIDTH
        )
    return values


def _ask_pair_correlations(settings: Settings, members: Sequence[Member]) -> object:
    """Draw a field for each pair. Return their values as `correlation` takes them, or None."""
    if len(members) == 2:
        return settings.ask_number("correlation", "", -1, 1, width=_FIELD_WIDTH)
    if len(members) > MAX_TYPED_TEST_COUNT:
        return None
    correlations = {}
    for first, second in combinations(members, 2):
        label = f"{first.instrument.label} with {second.instrument.label}"
        name = f"correlation {first.name}:{second.name}"
        if (value := settings.ask_number(name, label, -1, 1, width=_FIELD_WIDTH)) is not None:
            correlations[first.name, second.name] = value
    return correlations or None
