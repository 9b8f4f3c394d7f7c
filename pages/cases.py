"""The Cases page: single cases against a file of controls, or against their summary."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from faceperc.analyses.compare_cases.api import compare_cases
from faceperc.analyses.compare_cases.options import CasesOptions
from faceperc.analyses.score.options import LOWER_IS_BETTER
from faceperc.analyses.simulate.api import simulate
from faceperc.dashboard.background import run_analysis
from faceperc.dashboard.examples import NORMED_INSTRUMENT
from faceperc.dashboard.grouping import list_levels
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import Settings, open_settings
from faceperc.dashboard.text import escape_markdown
from faceperc.dashboard.upload import Dataset, choose_data
from faceperc.dashboard.view import show_result
from faceperc.data.groups import CONTROL_GROUP_LABELS
from faceperc.io.cells import is_number, normalize_label
from faceperc.io.column_names import find_first_column

EXAMPLE_CONTROL_COUNT = 40


def ask_controls(data: Dataset, group: str) -> str | None:
    """Draw the choice of the controls' level. Only a label such as "control" is a default."""
    levels = {f"{group}={level}": level for level in list_levels(data, group)}
    control_levels = [
        value for value, level in levels.items() if normalize_label(level) in CONTROL_GROUP_LABELS
    ]
    default = control_levels[0] if len(control_levels) == 1 else None
    controls: str | None = data.settings.ask_choice(
        f"controls {group}", levels, "Controls", default, placeholder="Choose"
    )
    return controls


def ask_profile_options(settings: Settings, names: list[str]) -> dict[str, Any]:
    """Draw the directions and the correlations of the scores `names`."""
    directions = {f"{name}={LOWER_IS_BETTER}": f"{name}: lower is better" for name in names}
    directions["higher-is-better"] = "Any other: higher is better"
    with st.container(horizontal=True):
        direction = settings.ask_choices("direction", directions, placeholder="Higher is better")
        correlation = settings.ask_list(
            "correlation",
            ";",
            help=escape_markdown(
                f"One number for every pair, or each as {names[0]}:{names[1]}=0.5. Separate "
                "several with a semicolon."
            ),
        )
    # Any other text would be read as the path of a file on the server.
    if not all("=" in text or is_number(text) for text in correlation):
        settings.reject_field("correlation", "", "a number, or pairs such as A:B=0.5")
    return {"direction": direction or None, "correlation": correlation or None}


def ask_case_scores(settings: Settings, names: list[str], *, has_second: bool) -> dict[str, Any]:
    """Draw a field for each score of a case that is not in the file."""
    if len(names) > 1:
        return {"value": [settings.ask_text(f"value {n}", f"The case's {n}") for n in names]}
    option_names = ("value", "second_value")[: 1 + has_second]
    return ask_options(settings, CasesOptions, *option_names, help=None)


def compare_with_file() -> None:
    """Test an upload's other rows, or one typed case, against its controls."""
    example = {
        "Try simulated controls": lambda: simulate(NORMED_INSTRUMENT.name, EXAMPLE_CONTROL_COUNT)
    }
    data = choose_data("cases", example, roles=("score", "id"))
    if data is None:
        return
    settings, columns = data.settings, data.sample.person_columns
    options: dict[str, Any] = {}
    with st.container(horizontal=True):
        default_column = find_first_column(columns, "group diagnosis")
        if group := settings.ask_choice(
            "group", columns, default=default_column, placeholder="All are controls"
        ):
            options["controls"] = ask_controls(data, group)
        names = settings.ask_choices(
            "scores", columns, "Several scores", placeholder="One score", accept_new_options=True
        )
        shown_options = ("covariate",) if len(names) > 1 else ("second", "covariate")
        options |= ask_options(settings, CasesOptions, *shown_options, columns=columns)
    if names:
        data = replace(data, reading=data.reading | {"score": names})
    if len(names) > 1:
        options |= ask_profile_options(settings, names)
    required = [options.get("controls")]
    if not group:
        with st.container(horizontal=True):
            scores = ask_case_scores(settings, names, has_second=bool(options.get("second")))
            covariates = {
                column: settings.ask_text(f"own {column}", f"The case's {column}")
                for column in options["covariate"] or ()
            }
        required = [*scores.values(), *(scores["value"] or ()), *covariates.values()]
        options |= scores | {"covariate": [f"{name}={text}" for name, text in covariates.items()]}
    options |= ask_options(settings, CasesOptions, "higher")
    if not all(required) and not settings.errors:
        st.info("Choose which group are the controls." if group else "Type the case's figures.")
    elif data.run("file", compare_cases.run, CasesOptions(**options), is_queued=False):
        show_result("cases/file", "cases", settings)


def compare_with_summary() -> None:
    """Test a typed case against the controls' typed mean, SD and number."""
    form, settings = open_settings("summary", "figures"), open_settings("summary")
    ask_figures = partial(ask_options, form, CasesOptions, help=None)
    with st.container(horizontal=True):
        figures = ask_figures("value", "mean", "sd")
        figures["n"] = form.ask_integer("n", "", 3, math.inf)
    st.caption("For several scores, separate the figures with a semicolon: `40; 31; 12`.")
    profile_options = {}
    if (score_count := len(figures["value"] or ())) > 1:
        names = [f"score {number}" for number in range(1, score_count + 1)]
        profile_options = ask_profile_options(form, names)
    elif form.ask_flag("two", "Add a second score"):
        with st.container(horizontal=True):
            figures |= ask_figures("second_value", "second_mean", "second_sd")
            figures["correlation"] = form.ask_number("second correlation", "Correlation")
    higher = ask_options(settings, CasesOptions, "higher")
    options = CasesOptions(**figures, **profile_options, **higher)
    settings.errors += form.errors
    slot = "summary/cases"
    if None in figures.values() and not settings.errors:
        return
    if run_analysis(slot, settings, compare_cases.run, None, options, is_queued=False):
        show_result(slot, "cases", settings)


INPUT_MODES = {"A file": compare_with_file, "Their mean and SD": compare_with_summary}

st.title("Cases")
st.caption("Test whether one person's scores lie outside your own controls', on any test.")
mode = st.segmented_control(
    "Your controls",
    INPUT_MODES,
    default="A file",
    required=True,
    key="cases-way",
    persist_state="session",
)
INPUT_MODES[mode]()
