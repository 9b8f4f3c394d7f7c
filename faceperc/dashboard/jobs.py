"""Analyses that run off the page's thread, in a bounded queue that all visitors share."""

import copy
import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from faceperc.base.errors import InputError
from faceperc.base.progress import CancelledError, Progress

# A visitor runs one long fit at a time, so no one study holds more than one of these slots.
MAX_RUNNING = 3
MAX_ADMITTED = 40
_POLL_SECONDS = 0.1

_running_slots = threading.Semaphore(MAX_RUNNING)
_queue_slots = threading.Semaphore(MAX_ADMITTED)
_logger = logging.getLogger("faceperc")


class BackgroundJob:
    """One analysis on its own thread. Once `finished` is set it has a `result` or an `error`,
    unless it was cancelled.

    `fingerprint` holds the inputs that it was made from. It acquires `session_slot` and then one
    of the server's slots. Without a `session_slot` it starts at once.
    """

    def __init__(
        self,
        fingerprint: object,
        work: Callable[[Progress], Any],
        session_slot: threading.Semaphore | None,
    ) -> None:
        self.fingerprint = fingerprint
        self.step, self.fraction = "Starting", 0.0
        self.result: Any = None
        self.error: InputError | None = None
        self.finished, self.cancelled = threading.Event(), threading.Event()
        threading.Thread(target=self._run, args=(work, session_slot), daemon=True).start()

    def cancel(self) -> None:
        """Stop at the next report of progress."""
        self.cancelled.set()

    def _report_progress(self, step: str, fraction: float) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.step, self.fraction = step, min(max(fraction, 0.0), 1.0)

    def _run(
        self, work: Callable[[Progress], Any], session_slot: threading.Semaphore | None
    ) -> None:
        try:
            with ExitStack() as stack:
                if session_slot is not None:
                    stack.enter_context(_admit_job())
                    stack.enter_context(
                        self._hold_slot(session_slot, "Waiting for your other analysis")
                    )
                    stack.enter_context(self._hold_slot(_running_slots, "Waiting for a free slot"))
                self._report_progress("Starting", 0)
                self.result = work(self._report_progress)
        except CancelledError:
            pass
        except InputError as error:
            # A copy has no traceback, whose frames would retain the upload.
            self.error = copy.copy(error)
        except Exception as error:
            self.error = InputError(log_internal_error(error), code="internal-error")
        finally:
            self.finished.set()

    @contextmanager
    def _hold_slot(self, slots: threading.Semaphore, waiting_message: str) -> Iterator[None]:
        while not slots.acquire(timeout=_POLL_SECONDS):
            self._report_progress(waiting_message, 0)
        try:
            yield
        finally:
            slots.release()


@contextmanager
def _admit_job() -> Iterator[None]:
    if not _queue_slots.acquire(blocking=False):
        raise InputError(
            "The server has too many analyses waiting. Try again in a minute.", code="server-busy"
        )
    try:
        yield
    finally:
        _queue_slots.release()


def log_internal_error(error: BaseException) -> str:
    """Log the traceback of `error`, and return the message for the visitor."""
    _logger.error("%s", format_traceback(error))
    return f"faceperc failed on this input ({type(error).__name__}). The server's log says where."


def format_traceback(error: BaseException) -> str:
    """Format an exception's type and traceback, without its message, which may quote a row."""
    cause = f"{format_traceback(error.__cause__)}caused " if error.__cause__ else ""
    return f"{cause}{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__))}"
