"""A visitor's rows stay theirs, stay text, and stay in memory only while they stay."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import faceperc
from tests.browser.server_probe import ServerProbe, wait_until
from tests.browser.steps import (
    build_child_csv,
    build_responses_csv,
    download_file,
    find_button,
    find_chart,
    get_page_text,
    open_page,
    read_pdf_text,
    send_file,
    upload_file,
)

pytestmark = pytest.mark.browser

SECRET = "Quixotic"
HOSTILE = [
    "=1+1",
    "<b>x</b>",
    "#pagebreak()",
    "![](x)",
    "../x",
    "<img src=x>",
    "[a](x) *b* $c$ :red[d] :smile:",
]


def build_cohort_csv(name, people):
    rows = (f"{name}-{n},{8 + n % 9},{'FM'[n % 2]},{30 + (n + people) % 17}" for n in range(people))
    return "\n".join(["id,age,sex,BFRT", *rows])


def test_concurrent_sessions_receive_only_their_own_results(visit):
    tabs = {f"Visitor{letter}": visit(None) for letter in "ABCDE"}
    files = {name: build_cohort_csv(name, 20 + index) for index, name in enumerate(tabs)}
    received = {name: [] for name in tabs}
    for name, tab in tabs.items():
        tab.page.on(
            "websocket",
            lambda s, received_text=received[name]: s.on(
                "framereceived", lambda f: received_text.append(f)
            ),
        )
        tab.open_page("score")
    for name, tab in tabs.items():
        send_file(tab, files[name])
    for tab in tabs.values():
        find_chart(tab).wait_for(timeout=len(tabs) * 20_000)
    for name, tab in tabs.items():
        expected = faceperc.score(faceperc.read_table(files[name].encode()), "bfrt")
        scores = pd.read_csv(io.BytesIO(download_file(tab, "CSV (scores)")))
        assert scores["id"].tolist() == expected.table["id"].tolist()
        assert scores["percentile"].tolist() == pytest.approx(
            expected.table["percentile"].tolist(), abs=1e-3
        )
        assert expected.verdict in get_page_text(tab)
        assert set(re.findall(rb"Visitor[A-E]", b"".join(received[name]))) == {name.encode()}


def test_download_stays_available_while_other_sessions_rerun(visit):
    slow, other = visit("score"), visit("score")
    upload_file(slow, build_child_csv("slow"))
    with slow.page.expect_download() as started:
        find_button(slow, "CSV (scores)").click()
    for name in ("One person", "A file of people"):
        other.perform_action(other.page.get_by_role("radio", name=name).click)
    assert "slow" in slow.page.request.get(started.value.url).text()


def test_markup_in_ids_and_file_names_is_escaped(visit):
    tab = visit("score")
    text = "".join(HOSTILE)
    name = text.replace("/", "") + ".csv"
    upload_file(tab, build_child_csv(text), name)
    tab.page.get_by_text("lower than 97%").wait_for()
    assert f"{name}: 1 row" in get_page_text(tab)
    assert text in get_page_text(tab).partition("PDF report")[2]
    upload_file(tab, "id,age,sex,BFRT\n" + "".join(f"{text},8,{text},30\n" for text in HOSTILE))
    tab.page.get_by_text("7 people scored").wait_for()
    assert "'=1+1', '<b>x</b>', '#pagebreak()'" in get_page_text(tab)
    tab.perform_action(tab.page.get_by_role("tab", name="Scores", exact=True).click)
    tab.page.locator('[data-testid="stDataFrame"]:visible').first.scroll_into_view_if_needed()
    tab.page.locator('[role="gridcell"]', has_text="<b>x</b>").last.wait_for(state="attached")
    upload_file(
        tab, "\n".join([",".join(f'"{text}"' for text in HOSTILE[1:4]) + ",BFRT", "a,b,c,30"])
    )
    tab.page.get_by_text("No column is named as the age").wait_for()
    assert "'<b>x</b>', '#pagebreak()', '![](x)'" in get_page_text(tab)
    assert tab.page.get_by_test_id("stMain").locator('img, a[href="x"]').count() == 0


def test_no_row_reaches_the_disk_or_the_log(visit, server_probe):
    tab = visit("score")
    # Over the 1 MB at which uploads spool, and the 5,000 rows at which Altair gives up.
    large = build_cohort_csv(SECRET + "x" * 200, 6000)
    send_file(tab, large)
    tab.page.get_by_text("6,000 people scored").wait_for()
    for label in ("Excel", "CSV (scores)"):
        assert download_file(tab, label)
    upload_file(tab, build_child_csv(SECRET))
    assert SECRET in read_pdf_text(tab)
    assert not re.search(rb'(src|href)="(https?:)?//', download_file(tab, "HTML report"))
    upload_file(tab, f"id,age,sex,BFRT\n{SECRET},8,F,{SECRET},1\n")
    open_page(tab, "Items")
    send_file(tab, build_responses_csv(5).replace("simulated", SECRET))
    find_button(tab, "PDF report").wait_for()

    with server_probe.set_signal("fault", SECRET):
        find_button(tab, "CSV (items)").click()
        assert wait_until(lambda: "ValueError" in server_probe.log)
        send_file(tab, build_responses_csv(6))
        tab.page.get_by_text("faceperc failed on this input (ValueError)").wait_for()
    assert SECRET not in server_probe.log + get_page_text(tab)
    written = [path for path in server_probe.list_events("wrote") if path != os.devnull]
    files = [path for path in server_probe.directory.rglob("*") if path.is_file()]
    # A cache entry is written as an unnamed file, by opening the cache's directory.
    (cache_directory,) = {str(path.parent) for path in files if path.suffix == ".fit"}
    assert {path for path in written if ".streamlit" not in path} == {cache_directory}
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


def test_closed_tab_frees_memory_and_cancels_fit(visit, server_probe):
    visitor_id = ("UploadState", "BackgroundJob", "ScoreResult", "MemoryFile", "UploadedFileRec")

    def count_retained_objects():
        object_counts = server_probe.count_objects()
        return {name: object_counts[name] for name in visitor_id if object_counts[name]}

    tab = visit("items")
    with server_probe.set_signal("hold"):
        send_file(tab, build_responses_csv(7))
        find_button(tab, "Cancel").wait_for()
        open_page(tab, "Score")
        upload_file(tab, build_cohort_csv(SECRET, 30))
        download_file(tab, "CSV (scores)")
        assert count_retained_objects().keys() >= {
            "UploadState",
            "BackgroundJob",
            "ScoreResult",
            "MemoryFile",
        }
        tab.page.close()
        assert wait_until(lambda: not count_retained_objects()), count_retained_objects()


def test_streamlit_run_is_as_private_as_faceperc_app(tmp_path):
    server_probe, app = ServerProbe(tmp_path), Path(__file__).parents[2] / "app.py"
    command = [sys.executable, "-m", "streamlit", "run", app, "--server.port=0"]
    with server_probe.patch_environment():
        server = subprocess.Popen([*command, "--server.headless=true"], cwd=tmp_path)
    try:
        assert wait_until(lambda: "URL: " in server_probe.log), server_probe.log
        port = int(re.search(r"URL: http://[\w.]+:(\d+)", server_probe.log)[1])
        assert f"0100007F:{port:04X} 00000000:0000" in Path("/proc/net/tcp").read_text()
        # To judge another site's page, Streamlit would ask the internet for its own address.
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{port}/_stcore/stream", origin="http://a.invalid", proxy=None)
    finally:
        server.kill()
        server.wait()
    assert "usage statistics" not in server_probe.log
    assert server_probe.list_events("outside") == []


def test_wildcard_host_announcement_makes_no_network_request(tmp_path):
    """Only the announcement runs, so that no test listens beyond loopback."""
    announce = (
        "from streamlit.web import bootstrap;"
        "bootstrap.load_config_options({'server_address': '0.0.0.0', 'server_headless': True});"
        "bootstrap._print_url(False)"
    )
    server_probe = ServerProbe(tmp_path)
    with server_probe.patch_environment():
        subprocess.run([sys.executable, "-c", announce], cwd=Path(__file__).parents[2], check=True)
    assert "URL: " in server_probe.log
    assert server_probe.list_events("outside") == []
