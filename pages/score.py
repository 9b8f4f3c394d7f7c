"""The Score page: a file of people, or one person, on one test or several."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

import streamlit as st

from faceperc.analyses.score.api import score
from faceperc.analyses.score.request import build_read_request
from faceperc.analyses.score.result import ScoreResult
from faceperc.analyses.score.single_person import score_person
from faceperc.base.progress import Progress
from faceperc.dashboard.background import run_analysis, run_job
from faceperc.dashboard.examples import SCORE_EXAMPLES
from faceperc.dashboard.paper import get_paper
from faceperc.dashboard.score_form import ask_person
from faceperc.dashboard.score_models import TestChoice, choose_test
from faceperc.dashboard.score_settings import ask_score_options
from faceperc.dashboard.settings import Settings, open_settings
from faceperc.dashboard.text import escape_markdown
from faceperc.dashboard.upload import choose_data, list_roles
from faceperc.dashboard.view import offer_downloads, show_result
from faceperc.reports.person_reports import (
    build_person_archive,
    build_person_file_name,
    build_unscored_note,
)


def offer_archive(settings: Settings, result: ScoreResult) -> None:
    """Offer a ZIP of everyone's PDFs. It is built as a job, with progress and Cancel."""
    slot, label = "score/file/reports", "Make a PDF for each person"
    paper = get_paper()

    def build_archive(progress: Progress) -> bytes:
        return build_person_archive(result, progress, paper)

    if result.person_count > 1 and (
        archive := run_job(
            slot, settings, {"result": result, "paper": paper}, build_archive, button=label
        )
    ):
        if note := build_unscored_note(result):
            st.warning(escape_markdown(note.text), width=700)
        offer_downloads({"Download the PDFs (ZIP)": ("reports.zip", partial(bytes, archive))}, slot)


def get_stem(result: ScoreResult) -> str:
    """Return the stem of the downloads' names: the person's, if there is only one."""
    return (
        PurePath(build_person_file_name(result, 0)).stem if result.person_count == 1 else "scores"
    )


def score_file(test: TestChoice | None) -> None:
    """Score every row of an upload."""
    request = build_read_request(test.members if test else [], None)
    token = test.token if test else ""
    data = choose_data("score", SCORE_EXAMPLES, list_roles(request), token, request)
    if data and not test:
        st.info("Choose the test above, and the scores will appear here.")
    elif data and test:
        options = ask_score_options(data.settings, test.members, data)
        if result := data.run("file", score.run, options, is_queued=False):
            archive = partial(offer_archive, data.settings)
            show_result("score/file", get_stem(result), data.settings, draw_beside=archive)


def score_one_person(test: TestChoice | None) -> None:
    """Score what is typed into the form."""
    if not test:
        st.info("Choose the test above, and its form will appear here.")
        return
    if any(member.instrument.model.normed_items for member in test.members):
        st.info("These norms take each item's response. Choose “A file of people”, even for one.")
        return
    person, scores = open_settings("person"), open_settings("person", "scores", test.token)
    settings = open_settings("person", "settings", test.token)
    values = ask_person(person, scores, test.members)
    has_retest = bool(scores.values.get("retest"))
    options = ask_score_options(settings, test.members, None, has_retest=has_retest)
    options = replace(options, **settings.collect_answers())
    settings.errors += person.errors
    if values is None and not settings.errors:
        st.caption("The result appears once the form has all that these norms need.")
    elif result := run_analysis(
        "person/form", settings, score_person, values or {}, options, is_queued=False
    ):
        show_result("person/form", get_stem(result), settings)


INPUT_MODES = {"A file of people": score_file, "One person": score_one_person}

st.title("Score")
st.caption("Get standard scores, percentiles and a report for each person, with no fitting.")
st.session_state.setdefault("score-way", "A file of people")
row = st.container(horizontal=True, gap="medium")
mode = row.segmented_control(
    "Who", INPUT_MODES, required=True, key="score-way", persist_state="session"
)
INPUT_MODES[str(mode)](choose_test(row))
