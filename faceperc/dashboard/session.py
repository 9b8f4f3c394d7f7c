"""The state of one browser tab, which is held in memory only."""

import threading
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

from faceperc.dashboard.connections import Connection, get_connection
from faceperc.dashboard.jobs import BackgroundJob
from faceperc.dashboard.streamlit_patches import get_session_id
from faceperc.io.column_names import clear_name_caches

type Scope = tuple[str, ...]
"""A page, followed by what else its settings belong to: a file's token, and a test."""


@dataclass
class Session:
    """One visitor's state.

    Streamlit may keep a session's callbacks and fragments after it ends, so give those the name of
    a slot or a scope, and never what it holds.

    Attributes
    ----------
    stored : dict
        Uploads, models and documents, by slot.
    cache : dict
        Values that a page can rebuild from its controls, by slot.
    settings : dict
        The `Settings` of each scope.
    jobs : dict
        The latest job of each slot. A slot's name starts with its page and a slash.
    field_texts : dict
        The text of each field in the current run, by widget key.
    job_semaphore : Semaphore
        Limits the visitor to one long job at a time.
    is_active : bool
        Whether a page has run since the server's last sweep.
    disconnected_at : float or None
        When a sweep first found the visitor disconnected, by the monotonic clock.
    """

    token: str = field(default_factory=lambda: uuid4().hex)
    stored: dict[str, Any] = field(default_factory=dict)
    cache: dict[str, Any] = field(default_factory=dict)
    settings: dict[Scope, Any] = field(default_factory=dict)
    jobs: dict[str, BackgroundJob] = field(default_factory=dict)
    field_texts: dict[str, str] = field(default_factory=dict)
    job_semaphore: threading.Semaphore = field(default_factory=threading.Semaphore)
    connection: Connection = field(default_factory=Connection)
    is_active: bool = False
    disconnected_at: float | None = None

    @property
    def has_work(self) -> bool:
        """Whether the visitor would lose a file, a model or a result if the session expired."""
        return bool(self.jobs) or any(self.stored.values())

    def drop_jobs(self, prefix: str) -> None:
        """Cancel and delete the jobs whose slots start with `prefix`, and their documents."""
        for slot in [slot for slot in self.jobs if slot.startswith(prefix)]:
            self.jobs.pop(slot).cancel()
            self.stored.pop(slot, None)

    def drop_settings(self, page: str, token: str) -> None:
        """Delete the settings that `page` has for the file with `token`."""
        for scope in [scope for scope in self.settings if scope[:2] == (page, token)]:
            del self.settings[scope]

    def close(self) -> None:
        """Cancel and delete everything."""
        self.drop_jobs("")
        for store in (self.stored, self.cache, self.settings, self.field_texts):
            store.clear()
        clear_name_caches()


SESSIONS: dict[str, Session] = {}
"""Every session by Streamlit's ID, for the server's sweep. No page may read it."""


def get_session() -> Session:
    """Return this browser tab's session."""
    if "session" not in st.session_state:
        st.session_state["session"] = Session()
    session: Session = st.session_state["session"]
    return session


def register_run() -> Session:
    """Record that a page is starting to run, and return its session."""
    session = get_session()
    session.is_active, session.connection, session.field_texts = True, get_connection(), {}
    if session_id := get_session_id():
        SESSIONS[session_id] = session
    return session
