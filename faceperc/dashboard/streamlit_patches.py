"""Every patch of Streamlit, and every use of its internals apart from `freshness.js`.

Retest each with a new release of Streamlit. `check_internals` stops the server at start-up if one
has moved, because assigning to a name that Streamlit no longer reads would fail silently.
"""

import logging
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

import streamlit
from starlette.formparsers import MultiPartParser
from streamlit import net_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from faceperc.dashboard.jobs import format_traceback

REQUIRED_INTERNALS = (
    "starlette.formparsers:MultiPartParser.spool_max_size",
    "streamlit.net_util:get_external_ip",
    "streamlit.net_util:get_internal_ip",
    "streamlit.runtime:Runtime.close_session",
    "streamlit.runtime:Runtime.is_active_session",
    "streamlit.runtime:Runtime.media_file_mgr",
    "streamlit.runtime.media_file_manager:MediaFileManager.remove_orphaned_files",
    "streamlit.runtime.memory_uploaded_file_manager:MemoryUploadedFileManager.remove_file",
)


def check_internals() -> None:
    """Raise a `RuntimeError` if any of `REQUIRED_INTERNALS` does not exist."""
    for name in REQUIRED_INTERNALS:
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise RuntimeError(
                f"Streamlit {streamlit.__version__} has no {name}, without which faceperc cannot "
                "keep uploads private. Reinstall faceperc, to get the release that it requires."
            ) from error


def apply_privacy_patches() -> None:
    """Keep uploads off the disk and out of the log, and the server off the network."""
    check_internals()
    # Starlette otherwise spools an upload of over 1 MB to a temporary file.
    MultiPartParser.spool_max_size = 2**40
    # To judge a connection from another site, Streamlit asks the internet for our address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    _redact_logged_exceptions()


def _redact_logged_exceptions() -> None:
    """Drop the message of each exception that Streamlit logs, because it may quote a row."""
    create_record = logging.getLogRecordFactory()

    def create_redacted_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = create_record(*arguments, **keywords)
        if record.exc_info and (error := record.exc_info[1]):
            record.exc_info, record.exc_text = None, format_traceback(error)
        return record

    logging.setLogRecordFactory(create_redacted_record)


def disable_download_removal() -> Callable[[], None]:
    """Stop Streamlit from deleting downloads, and return the function that does so.

    It deletes a download once any two pages have run. With visitors watching their progress bars,
    that can be before the browser has fetched it.
    """
    files = runtime.get_instance().media_file_mgr
    remove_downloads = files.remove_orphaned_files
    files.remove_orphaned_files = lambda: None  # type: ignore[method-assign]
    return remove_downloads


def list_unreleased_uploads(box_state: Iterable[object] | None) -> list[UploadedFile]:
    """List the files in an upload box's session state, in which a released one is a stub."""
    return [file for file in box_state or () if isinstance(file, UploadedFile)]


def release_uploads(files: Iterable[UploadedFile]) -> None:
    """Free uploads that have been read. Streamlit would keep them until the session ends."""
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]


def get_session_id() -> str | None:
    """Return Streamlit's ID of the session whose page is running, or None outside a page."""
    context = get_script_run_ctx()
    return context.session_id if context else None


def is_session_connected(session_id: str) -> bool:
    """Return whether the browser of the session `session_id` is connected."""
    return runtime.get_instance().is_active_session(session_id)


def close_session(session_id: str) -> None:
    """Make Streamlit discard the session `session_id`."""
    runtime.get_instance().close_session(session_id)
