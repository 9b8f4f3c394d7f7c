"""Tells a tab that was closed from a connection that was lost, which Streamlit does not."""

from dataclasses import dataclass
from uuid import uuid4

import streamlit as st
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faceperc.base.hosts import LOOPBACK_HOSTS

GOING_AWAY = 1001
"""The WebSocket close code that a browser sends when its tab is closed or reloaded."""

_HEADER = "x-faceperc-connection"


@dataclass
class Connection:
    """One WebSocket. `is_local` is whether the browser addressed the server as loopback."""

    is_local: bool = False
    is_closed_by_visitor: bool = False


_OPEN_CONNECTIONS: dict[str, Connection] = {}


class ConnectionMiddleware:
    """ASGI middleware that names each WebSocket in a header, and records how it ends."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            await self.app(scope, receive, send)
            return
        headers = [pair for pair in scope["headers"] if pair[0] != _HEADER.encode()]
        host = dict(headers).get(b"host", b"").decode("latin-1")
        name = uuid4().hex
        is_local = host.rpartition(":")[0].strip("[]") in LOOPBACK_HOSTS or host in LOOPBACK_HOSTS
        connection = _OPEN_CONNECTIONS[name] = Connection(is_local)

        async def receive_and_record() -> Message:
            message = await receive()
            if message["type"] == "websocket.disconnect":
                connection.is_closed_by_visitor = message.get("code") == GOING_AWAY
            return message

        headers.append((_HEADER.encode(), name.encode()))
        try:
            await self.app({**scope, "headers": headers}, receive_and_record, send)
        finally:
            del _OPEN_CONNECTIONS[name]


def get_connection() -> Connection:
    """Return the connection of the page that is running."""
    return _OPEN_CONNECTIONS.get(st.context.headers.get(_HEADER, "")) or Connection()
