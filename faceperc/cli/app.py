"""`faceperc app`."""

import socket
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from faceperc.base.hosts import LOOPBACK_HOSTS

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]


def run_app(
    port: Annotated[
        int | None, typer.Option(help="The port; by default the first free from 8501.", metavar="N")
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            help="The address to listen on. Any but the default lets others in.", metavar="H"
        ),
    ] = "127.0.0.1",
    allowed_host: Annotated[
        list[str] | None,
        typer.Option(
            help="A further name under which browsers reach it, such as a proxy's.", metavar="NAME"
        ),
    ] = None,
    base_path: Annotated[
        str, typer.Option(help="The sub-path behind a reverse proxy.", metavar="PATH")
    ] = "",
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Do not open a browser.", metavar="")
    ] = False,
) -> None:
    """Open the dashboard."""
    from streamlit.web.cli import main as streamlit

    # The wheel carries the same app.py that stands at the top of a checkout.
    script = _PACKAGE_DIRECTORY / "dashboard" / "site" / "app.py"
    if not script.exists():
        script = _PACKAGE_DIRECTORY.parent / "app.py"
    settings = [f"--server.address={host}", f"--server.baseUrlPath={base_path}"]
    hosts = [*LOOPBACK_HOSTS, *list_server_hosts(host), *(allowed_host or ())]
    settings += [f"--server.allowedHosts={name}" for name in dict.fromkeys(hosts)]
    if port is not None:
        settings.append(f"--server.port={port}")
    if no_browser:
        settings.append("--server.headless=true")
    streamlit(["run", str(script), *settings], prog_name="faceperc app")


def list_server_hosts(host: str) -> list[str]:
    """List the names that reach a server on `host`: for a wildcard, all of this machine's."""
    if host not in ("0.0.0.0", "::"):
        return [host]
    import psutil

    addresses = chain.from_iterable(psutil.net_if_addrs().values())
    families = socket.AF_INET, socket.AF_INET6
    ip_addresses = [
        entry.address.partition("%")[0] for entry in addresses if entry.family in families
    ]
    return [socket.gethostname(), *ip_addresses]
