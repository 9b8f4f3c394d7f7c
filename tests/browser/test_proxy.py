"""The service's command and the nginx block of docs/self-hosting.md, as they are printed there."""

import re
import shutil
import socket
import subprocess
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.browser.server_probe import ServerProbe, wait_until
from tests.browser.steps import build_child_csv, read_pdf_text, upload_file

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
PAGE = (Path(__file__).parents[2] / "docs" / "self-hosting.md").read_text()
LOGIN = {"username": "visitor", "password": "only for this test"}

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not NGINX, reason="needs nginx")]


def run_openssl(*arguments):
    return subprocess.run(
        ["openssl", *arguments], check=True, capture_output=True, text=True
    ).stdout


def build_nginx_config(directory, port, upstream):
    """The page's block, with only its ports and its directory changed."""
    block = re.search(r"```nginx\n(.*?)```", PAGE, re.S)[1].replace("/etc/nginx", str(directory))
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace(
        "http://127.0.0.1:8501", upstream
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {directory}/{kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {directory}/pid; error_log {directory}/errors warn;"
        f"events {{}} http {{ access_log off; {scratch} {block} }}"
    )
    (directory / "faceperc.passwords").write_text(
        f"visitor:{run_openssl('passwd', '-6', LOGIN['password'])}"
    )
    files = "-keyout", directory / "faceperc.key", "-out", directory / "faceperc.crt"
    run_openssl("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", *files)


@pytest.fixture
def proxy(tmp_path):
    """The address of the dashboard behind nginx."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = re.search(r"ExecStart=\S+ app --no-browser --port 8501 (.*)", PAGE)[1].split()
    with ServerProbe(tmp_path).start_server(*options) as upstream:
        build_nginx_config(tmp_path, port, upstream)
        nginx = subprocess.Popen([NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        try:
            assert wait_until((tmp_path / "pid").exists)
            yield f"https://127.0.0.1:{port}/faceperc"
        finally:
            nginx.kill()
            nginx.wait()


def test_reverse_proxy_with_login_serves_pdf_under_sub_path(browser, proxy, tmp_path):
    from benchmarks.harness.chromium import Tab

    new_page = partial(browser.new_page, ignore_https_errors=True)
    with new_page() as anonymous_page:
        for path in ("", "score", "_stcore/stream", "_stcore/upload_file/a/b", "media/a.pdf"):
            assert anonymous_page.request.get(f"{proxy}/{path}").status == 401
    tab = Tab(SimpleNamespace(new_page=partial(new_page, http_credentials=LOGIN)), proxy)
    with tab.page:
        tab.open_page("score")
        # Empty rows take it past nginx's own limit, and the size at which it would use the disk.
        upload_file(tab, build_child_csv("Zoë") + (" " * 1000 + "\n") * 2000)
        assert "lower than 97% of girls this age" in read_pdf_text(tab)
        assert tab.list_problems() == []
    assert "temporary file" not in (tmp_path / "errors").read_text()
