"""The server's start-up, and the periodic sweep that frees expired sessions and downloads."""

import asyncio
import gc
import itertools
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from threadpoolctl import threadpool_limits

from faceperc.dashboard.session import SESSIONS, Session
from faceperc.dashboard.streamlit_patches import (
    apply_privacy_patches,
    close_session,
    disable_download_removal,
    is_session_connected,
)

SWEEP_SECONDS = 5
DOWNLOAD_SWEEPS = 6
"""A download waits at least this many sweeps for a slow browser to fetch it."""
# How long a session outlives a lost connection. A laptop that sleeps loses even a local one.
# `server.disconnectedSessionTTL` in config.toml must exceed both.
REMOTE_TIMEOUT_SECONDS = 5 * 60
LOCAL_TIMEOUT_SECONDS = 60 * 60


@asynccontextmanager
async def manage_lifespan(_: object) -> AsyncIterator[None]:
    """Patch Streamlit, limit BLAS, and run the sweeps for as long as `st.App` serves."""
    apply_privacy_patches()
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        # Our matrices are small, and fits run side by side.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        threadpool_limits(1, "blas")
    sweep_task = asyncio.create_task(_run_sweeps())
    try:
        yield
    finally:
        sweep_task.cancel()


async def _run_sweeps() -> None:
    """Free expired sessions and downloads, which Streamlit keeps until other visitors connect."""
    remove_old_downloads = disable_download_removal()
    busy_sweeps = 0
    for sweep in itertools.count():
        await asyncio.sleep(SWEEP_SECONDS)
        if _expire_sessions():
            # Cancelled fits, and results behind download buttons, become garbage a little later.
            busy_sweeps = DOWNLOAD_SWEEPS + 1
        if sweep % DOWNLOAD_SWEEPS == 0 or not SESSIONS:
            remove_old_downloads()
        if busy_sweeps:
            busy_sweeps -= 1
            gc.collect()


def _expire_sessions() -> bool:
    """Close each session that has expired. Return True if any was active or has been closed."""
    is_busy, now = False, time.monotonic()
    for session_id, session in list(SESSIONS.items()):
        is_busy |= session.is_active
        session.is_active = False
        if is_session_connected(session_id):
            session.disconnected_at = None
        elif session.disconnected_at is None:
            session.disconnected_at = now
        elif now - session.disconnected_at >= get_timeout(session):
            SESSIONS.pop(session_id).close()
            close_session(session_id)
            is_busy = True
    return is_busy


def get_timeout(session: Session) -> float:
    """Return the seconds for which a disconnected session is kept."""
    if session.connection.is_closed_by_visitor:
        return 0
    return LOCAL_TIMEOUT_SECONDS if session.connection.is_local else REMOTE_TIMEOUT_SECONDS
