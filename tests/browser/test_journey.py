"""From an upload to a PDF, and across pages."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

import faceperc
from tests.browser.steps import (
    answer_question,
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

PAGES = sorted(path.stem for path in (Path(__file__).parents[2] / "pages").glob("*.py"))


def test_upload_gives_chart_and_pdf_and_persists_across_download_and_navigation(
    visit, server_probe
):
    tab = visit("score")
    upload_file(tab, build_child_csv("Zoë"))
    find_chart(tab).wait_for()
    assert "lower than 97% of girls this age" in get_page_text(tab)
    assert "Score: column 'BFRT'" in get_page_text(tab)
    fits = server_probe.list_events("fit")
    text = read_pdf_text(tab)
    assert "Zoë" in text
    assert "lower than 97% of girls this age" in text
    assert re.search(r"(?<![\d.])2\.8(?!\d)", text)
    open_page(tab, "Norms")
    assert find_button(tab, "Use lab.csv").is_visible()
    open_page(tab, "Score")
    assert "lower than 97% of girls this age" in get_page_text(tab)
    assert pd.read_csv(io.BytesIO(download_file(tab, "CSV (scores)")))["percentile"].round(
        1
    ).tolist() == [2.8]
    assert server_probe.list_events("fit") == fits
    assert tab.list_problems() == []


def test_reading_control_resolves_ambiguous_input(visit):
    tab = visit("score")
    upload_file(tab, "id;age;sex;BFRT\nA;8,0;2;30\n")
    tab.page.get_by_text("Which label is female?").wait_for()
    assert "--" not in get_page_text(tab)
    answer_question(tab, "2")
    tab.page.get_by_text("lower than 97% of girls this age").wait_for()
    tab.page.get_by_text("Templates").click()
    assert download_file(tab, "Total scores").split() == [b"id,age,sex,raw"]


def test_fit_shows_progress_and_runs_once_across_navigation(visit, server_probe):
    tab, before = visit("items"), len(server_probe.list_events("fit"))
    with server_probe.set_signal("hold"):
        send_file(tab, build_responses_csv(1))
        tab.page.get_by_role("progressbar").wait_for()
        open_page(tab, "Home")
        open_page(tab, "Items")
        find_button(tab, "Cancel").wait_for()
    items = pd.read_csv(io.BytesIO(download_file(tab, "CSV (items)")))
    expected = faceperc.calibrate(faceperc.read_table(build_responses_csv(1).encode())).table
    assert items["b"].tolist() == pytest.approx(expected["b"].tolist(), abs=1e-3)
    assert len(server_probe.list_events("fit")) == before + 1


def test_cancel_stops_fit_and_allows_rerun(visit, server_probe):
    tab = visit("items")
    with server_probe.set_signal("hold"):
        send_file(tab, build_responses_csv(2))
        find_button(tab, "Cancel").click()
        tab.page.get_by_text("Cancelled.").wait_for()
        assert find_button(tab, "PDF report").count() == 0
    # It would wait for ever behind the first, had that not stopped.
    find_button(tab, "Run again").click()
    find_button(tab, "PDF report").wait_for()


def test_result_is_removed_when_its_input_changes(visit, server_probe):
    tab = visit("items")
    send_file(tab, build_responses_csv(3))
    find_button(tab, "PDF report").wait_for()
    with server_probe.set_signal("hold"):
        send_file(tab, build_responses_csv(4))
        find_button(tab, "Cancel").wait_for()
        tab.page.locator(".fp-lead").first.wait_for(state="detached")
        assert find_button(tab, "PDF report").count() == 0
    open_page(tab, "Score")
    upload_file(tab, build_child_csv("first", 30))
    tab.page.get_by_text("lower than 97%").wait_for()
    upload_file(tab, build_child_csv("second", 45))
    tab.page.get_by_text("higher than").wait_for()
    assert "lower than 97%" not in get_page_text(tab) + read_pdf_text(tab)
    upload_file(tab, "id,age\n")
    assert "no rows of data" in get_page_text(tab)
    assert "higher than" not in get_page_text(tab)
    assert find_button(tab, "PDF report").count() == 0


def test_direct_link_opens_each_page_on_first_visit(browser, tmp_path):
    from benchmarks.harness.chromium import Tab
    from tests.browser.server_probe import ServerProbe

    with ServerProbe(tmp_path).start_server() as address:
        tab = Tab(browser, address)
        for page in [page for page in PAGES if page != "home"]:
            tab.open_page(page)
            assert tab.page.locator("h1").inner_text().casefold() == page
            # Without our navigation, Streamlit would list the pages by their file names.
            assert tab.page.get_by_role("link", name="Why not age bins?").count() == 1
            assert tab.list_problems() == []
        tab.page.set_viewport_size({"width": 900, "height": 800})
        tab.open_page()
        assert tab.find_clipped_text() == []
        tab.page.close()
