"""The progress callback of long analyses, which is also how a caller cancels one."""

from collections.abc import Callable

type Progress = Callable[[str, float], None]
"""Called often, with the current step's description and the fraction of the job done (0 to 1).

It may raise `CancelledError`. An analysis propagates it, and writes no file.
"""


class CancelledError(Exception):
    """Raised by a progress callback to stop the analysis that called it."""


def ignore_progress(step: str, fraction: float) -> None:
    """Do nothing. This is the default callback."""


def scale_progress(progress: Progress, start: float, end: float) -> Progress:
    """Return a subtask's callback, which maps 0 to 1 onto `start` to `end` of `progress`."""
    return lambda step, fraction: progress(step, start + (end - start) * fraction)
