"""Session timeouts, allowed hosts and the start-up check."""

import tomllib
from pathlib import Path

import pytest

from faceperc.base.hosts import LOOPBACK_HOSTS
from faceperc.dashboard import streamlit_patches
from faceperc.dashboard.connections import Connection
from faceperc.dashboard.serving import SWEEP_SECONDS, get_timeout
from faceperc.dashboard.session import Session

CONFIG = tomllib.loads((Path(__file__).parents[2] / ".streamlit" / "config.toml").read_text())


def test_lost_connection_is_kept_for_minutes_and_a_closed_tab_is_not():
    remote, local = (
        get_timeout(Session(connection=Connection(is_local))) for is_local in (False, True)
    )
    assert 120 <= remote < local < CONFIG["server"]["disconnectedSessionTTL"] - 2 * SWEEP_SECONDS
    assert get_timeout(Session(connection=Connection(True, is_closed_by_visitor=True))) == 0


def test_streamlit_run_allows_the_same_hosts_as_the_command():
    assert tuple(CONFIG["server"]["allowedHosts"]) == LOOPBACK_HOSTS


def test_check_internals_accepts_installed_streamlit():
    assert streamlit_patches.check_internals() is None


def test_check_internals_names_missing_attribute(monkeypatch):
    monkeypatch.delattr("streamlit.net_util.get_external_ip")
    with pytest.raises(RuntimeError, match="get_external_ip"):
        streamlit_patches.apply_privacy_patches()
