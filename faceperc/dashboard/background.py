"""Runs an analysis from a page, with progress and Cancel, for the inputs as they now stand."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from faceperc.analyses.options import AnalysisOptions
from faceperc.base.parameters import get_option_values
from faceperc.base.progress import Progress
from faceperc.dashboard.jobs import BackgroundJob
from faceperc.dashboard.questions import show_problem
from faceperc.dashboard.session import get_session
from faceperc.dashboard.settings import Settings
from faceperc.dashboard.text import escape_markdown

# A job this quick is shown without a progress bar flashing by.
_QUICK_SECONDS = 0.6
_REFRESH_SECONDS = 0.4


def run_analysis[Subject, Options: AnalysisOptions, Outcome](
    slot: str,
    settings: Settings,
    analyze: Callable[[Subject, Options], Outcome],
    subject: Subject,
    options: Options,
    *,
    button: str = "",
    is_queued: bool = True,
) -> Outcome | None:
    """Return `analyze(subject, options)` by way of `run_job`."""

    def compute_result(progress: Progress) -> Outcome:
        return analyze(subject, replace(options, progress=progress))

    fingerprint = {"table": subject, **get_option_values(options)}
    return run_job(slot, settings, fingerprint, compute_result, button=button, is_queued=is_queued)


def run_job[Outcome](
    slot: str,
    settings: Settings,
    fingerprint: object,
    compute_result: Callable[[Progress], Outcome],
    *,
    button: str = "",
    is_queued: bool = True,
) -> Outcome | None:
    """Return the result of `compute_result`, or None while it runs or if it failed, which is shown.

    The result is kept under `slot` until `fingerprint` changes; a click or a change of page neither
    stops nor repeats the job. There is no result while a field of `settings` is invalid. With a
    `button` label the job starts only on that click. A job that fits nothing need not be queued.
    """
    session = get_session()
    if settings.errors:
        session.drop_jobs(slot)
        show_problem(settings.errors[0], settings)
        return None
    job = session.jobs.get(slot)
    if job is None or not _is_equal(job.fingerprint, fingerprint):
        session.drop_jobs(slot)
        placeholder = st.empty()
        if button and not placeholder.button(button, key=f"{slot}-start", type="primary"):
            return None
        placeholder.empty()
        job = session.jobs[slot] = BackgroundJob(
            fingerprint, compute_result, session.job_semaphore if is_queued else None
        )
        job.finished.wait(_QUICK_SECONDS)

    if job.cancelled.is_set():
        st.info("Cancelled.")
    elif job.result is not None:
        outcome: Outcome = job.result
        return outcome
    elif job.error:
        show_problem(job.error, settings)
        if job.error.code not in ("internal-error", "server-busy"):
            return None
    else:
        _show_progress(slot)
        return None
    st.button("Run again", key=f"{slot}-again", on_click=_drop_job, args=(slot,))
    return None


def _drop_job(slot: str) -> None:
    get_session().drop_jobs(slot)


@st.fragment(run_every=_REFRESH_SECONDS)
def _show_progress(slot: str) -> None:
    job = get_session().jobs.get(slot)
    if job is None or job.finished.is_set() or job.cancelled.is_set():
        st.rerun()
    st.progress(job.fraction, escape_markdown(job.step))
    st.button("Cancel", key=f"{slot}-cancel", on_click=job.cancelled.set)


def _is_equal(previous: Any, current: Any) -> bool:
    if previous is current:
        return True
    if isinstance(previous, dict) and isinstance(current, dict):
        return previous.keys() == current.keys() and all(
            _is_equal(previous[key], current[key]) for key in current
        )
    if isinstance(previous, pd.DataFrame) or isinstance(current, pd.DataFrame):
        return (
            type(previous) is type(current)
            and previous.attrs == current.attrs
            and previous.equals(current)
        )
    return bool(previous == current)
