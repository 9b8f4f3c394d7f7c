"""A lost connection, an expired session, and the hosts that may connect."""

import socket
import threading
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.server_probe import ServerProbe
from tests.browser.steps import (
    build_child_csv,
    build_responses_csv,
    find_button,
    get_page_text,
    send_file,
    upload_file,
)

pytestmark = pytest.mark.browser

OUTAGE_MILLISECONDS = 16_000


class Relay:
    """A TCP relay on loopback to our own server, whose connections can be cut."""

    def __init__(self, address):
        self.upstream, self.sockets, self.is_cut = urlsplit(address).port, [], False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept_clients, daemon=True).start()

    @contextmanager
    def cut(self):
        self.is_cut = True
        self._close_sockets()
        yield
        self.is_cut = False

    def close(self):
        self.sockets.append(self.listener)
        self._close_sockets()

    def _close_sockets(self):
        while self.sockets:
            with closing(self.sockets.pop()) as connection_socket, suppress(OSError):
                connection_socket.shutdown(socket.SHUT_RDWR)

    def _accept_clients(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                if self.is_cut:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self.upstream))
                self.sockets += [client, server]
                for pair in ((client, server), (server, client)):
                    threading.Thread(target=self._copy_bytes, args=pair, daemon=True).start()

    @staticmethod
    def _copy_bytes(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@contextmanager
def open_through_relay(browser, address, path):
    from benchmarks.harness.chromium import Tab

    with closing(Relay(address)) as relay:
        tab = Tab(browser, relay.address)
        with tab.page:
            tab.open_page(path)
            yield tab, relay


def test_upload_and_running_fit_outlive_a_lost_connection(browser, server, server_probe):
    with open_through_relay(browser, server, "items") as (tab, relay):
        with server_probe.set_signal("hold"):
            send_file(tab, build_responses_csv(9))
            find_button(tab, "Cancel").wait_for()
            job_count = len(server_probe.list_events("fit"))
            with relay.cut():
                tab.page.wait_for_timeout(OUTAGE_MILLISECONDS)
        find_button(tab, "PDF report").wait_for()
        assert len(server_probe.list_events("fit")) == job_count
        assert "expired" not in get_page_text(tab)


def test_expired_session_shows_notice_until_next_upload(browser, server, server_probe):
    with open_through_relay(browser, server, "score") as (tab, relay):
        upload_file(tab, build_child_csv("first"))
        with server_probe.set_signal("expire"), relay.cut():
            tab.page.wait_for_timeout(OUTAGE_MILLISECONDS)
        tab.page.get_by_text("Your session expired").wait_for()
        tab.wait_until_idle()
        assert find_button(tab, "PDF report").count() == 0
        upload_file(tab, build_child_csv("second"))
        tab.page.get_by_text("Your session expired").wait_for(state="hidden")


def connect_as(address, host):
    """Connect to our own server, with `host` in both the Host and the Origin header."""
    port = urlsplit(address).port
    with socket.create_connection(("127.0.0.1", port)) as connection:
        uri, origin = f"ws://{host}:{port}/_stcore/stream", f"http://{host}:{port}"
        with connect(uri, sock=connection, origin=origin, proxy=None) as websocket:
            websocket.ping()


def test_foreign_host_is_refused_unless_it_is_allowed(server, tmp_path):
    connect_as(server, "localhost")
    with pytest.raises(InvalidStatus, match="403"):
        connect_as(server, "lab.invalid")
    with ServerProbe(tmp_path).start_server("--allowed-host", "lab.invalid") as address:
        connect_as(address, "lab.invalid")
        connect_as(address, "localhost")
        with pytest.raises(InvalidStatus, match="403"):
            connect_as(address, "other.invalid")
