"""The queue of fits that all visitors share."""

import threading

import pytest

from faceperc.base.errors import InputError, OpenQuestions, Question
from faceperc.dashboard import jobs
from faceperc.dashboard.jobs import MAX_RUNNING, BackgroundJob

TIMEOUT_SECONDS = 30


@pytest.fixture
def start_endless_job():
    """Start a job that runs until it is cancelled. `has_started` is set once it has a slot."""
    started_jobs = []

    def start(session_slot=None):
        has_started = threading.Event()

        def run_forever(progress):
            has_started.set()
            while True:
                progress("Fitting", 0.5)
                threading.Event().wait(0.01)

        started_jobs.append(BackgroundJob(None, run_forever, session_slot or threading.Semaphore()))
        started_jobs[-1].has_started = has_started
        return started_jobs[-1]

    yield start
    for job in started_jobs:
        job.cancel()
    assert all(job.finished.wait(TIMEOUT_SECONDS) for job in started_jobs)


def is_waiting(job, step):
    for _ in range(100 * TIMEOUT_SECONDS):
        if job.step == step or job.has_started.wait(0.01):
            break
    return job.step == step and not job.has_started.is_set()


def run_to_completion(run_forever, session_slot=None):
    job = BackgroundJob(None, run_forever, session_slot)
    assert job.finished.wait(TIMEOUT_SECONDS)
    return job


def test_session_runs_one_job_at_a_time(start_endless_job):
    session_slot = threading.Semaphore()
    assert start_endless_job(session_slot).has_started.wait(TIMEOUT_SECONDS)
    more = [start_endless_job(session_slot) for _ in range(MAX_RUNNING)]
    assert all(is_waiting(job, "Waiting for your other analysis") for job in more)
    assert run_to_completion(lambda progress: 1, threading.Semaphore()).result == 1


def test_full_server_queues_fits_but_not_scoring_and_cancel_frees_slot(start_endless_job):
    running = [start_endless_job() for _ in range(MAX_RUNNING)]
    assert all(job.has_started.wait(TIMEOUT_SECONDS) for job in running)
    late = start_endless_job()
    assert is_waiting(late, "Waiting for a free slot")
    assert run_to_completion(lambda progress: 1).result == 1
    running[0].cancel()
    assert late.has_started.wait(TIMEOUT_SECONDS)


def test_full_queue_rejects_job(start_endless_job, monkeypatch):
    monkeypatch.setattr(jobs, "_queue_slots", threading.Semaphore(1))
    assert start_endless_job().has_started.wait(TIMEOUT_SECONDS)
    assert "Try again" in str(run_to_completion(lambda progress: 1, threading.Semaphore()).error)


def test_error_crosses_threads_with_its_questions_and_no_traceback():
    questions = (
        Question("Unclear.", code="age-unit", parameter="age_unit", choices={"years": "Years"}),
        Question("Unclear.", code="score-unit", parameter="unit"),
    )

    def raise_questions(progress):
        raise OpenQuestions(questions)

    error = run_to_completion(raise_questions, threading.Semaphore()).error
    assert (error.code, error.parameter) == ("age-unit", "age_unit")
    assert (error.choices, error.questions) == ({"years": "Years"}, questions)
    assert error.__traceback__ is None


@pytest.mark.parametrize("kind", [InputError, KeyError])
def test_error_message_is_shown_only_for_input_error_and_never_logged(kind, caplog):
    row = "a participant's row"

    def raise_error(progress):
        raise kind(row)

    session_slot = threading.Semaphore()
    assert (row in str(run_to_completion(raise_error, session_slot).error)) == (kind is InputError)
    assert row not in caplog.text
    assert session_slot.acquire(blocking=False)
