"""A hurried visitor types and then clicks or taps at once. The file must match the screen."""

import io
import json
import zipfile
from functools import partial
from types import SimpleNamespace

import pandas as pd
import pytest
from pypdf import PdfReader

import faceperc
from tests.browser.steps import (
    build_responses_csv,
    download_file,
    find_button,
    find_field,
    get_page_text,
    open_expander,
    read_pdf_text,
    select_option,
    select_segment,
    send_file,
    upload_file,
)

pytestmark = pytest.mark.browser

GROUPED_ITEMS = faceperc.simulate("cfmt", 240, seed=1).iloc[:, [0, 1, 2, *range(45, 53)]]
CONTROLS = faceperc.simulate("bfrt", 200, seed=1)


def get_verdict(tab):
    tab.wait_until_idle()
    return " ".join(tab.page.locator(".fp-lead").first.inner_text().split())


def open_girls_form(tab, raw="30"):
    select_segment(tab, "One person")
    select_segment(tab, "BFRT")
    select_option(tab, "Sex", "female")
    for label, text in {"Years": "8", "Months": "0", "BFRT score, out of 54": raw}.items():
        find_field(tab, label).fill(text)
    find_button(tab, "PDF report").wait_for()
    tab.wait_until_idle()


def test_pdf_has_the_score_id_examiner_and_cutoff_just_typed(visit):
    tab = visit("score")
    open_girls_form(tab)
    assert "lower than 97%" in get_page_text(tab)
    open_expander(tab, "Cut-offs and reliability")
    edits = {
        "BFRT score, out of 54": ("44", "Above average"),
        "ID": ("A17", "ID: A17"),
        "Examiner": ("Clinic 2", "Examiner: Clinic 2"),
        "Cut-offs": ("-1.5sd", "Cut-off at −1.5 SD"),
    }
    for label, (typed, expected) in edits.items():
        find_field(tab, label).fill(typed)
        text = read_pdf_text(tab)
        assert expected in text
        assert expected in get_page_text(tab)
        assert "lower than 97%" not in text
    find_field(tab, "ID").fill("B22")
    with tab.page.expect_download() as started:
        find_button(tab, "PDF report").click()
    assert started.value.suggested_filename == "B22.pdf"


def test_tap_on_a_phone_downloads_the_score_just_typed(browser, server):
    from benchmarks.harness.chromium import PHONE, Tab

    tab = Tab(SimpleNamespace(new_page=partial(browser.new_page, has_touch=True)), server, PHONE)
    with tab.page:
        tab.open_page("score")
        open_girls_form(tab)
        find_field(tab, "BFRT score, out of 54").fill("44")
        with tab.page.expect_download() as started:
            find_button(tab, "CSV (scores)").tap()
        assert pd.read_csv(started.value.path())["standard_score"].round(1).tolist() == [124.8]
        assert tab.list_problems() + tab.find_clipped_text() == []


@pytest.mark.parametrize(
    ("label", "typed", "message"),
    [
        ("Months", "14", "must be a number from 0 to 11"),
        ("Years", "8.5", "must be a whole number"),
        ("BFRT score, out of 54", "60", "outside 0 to 54"),
    ],
)
def test_rejected_field_withdraws_the_result_and_the_click(visit, label, typed, message):
    tab, downloads = visit("score"), []
    tab.page.on("download", lambda started: downloads.append(started))
    open_girls_form(tab)
    find_field(tab, label).fill(typed)
    find_button(tab, "PDF report").dispatch_event("click")
    tab.page.get_by_text(message).wait_for()
    tab.wait_until_idle()
    assert "lower than 97%" not in get_page_text(tab)
    assert find_button(tab, "PDF report").count() == 0
    assert downloads == []


PAGE_EDITS = {
    "score": (CONTROLS, "Cut-offs, groups and controls", "Cut-offs", "-0.5sd"),
    "cases": (CONTROLS, None, "The case's score", "21"),
    "norms": (CONTROLS, "Check or correct how it was read", "Missing codes", "raw=42"),
    "items": (GROUPED_ITEMS, "Check or correct how it was read", "Items", "item_43:item_47"),
    "dif": (GROUPED_ITEMS, "Check or correct how it was read", "Items", "item_43:item_48"),
    "groups": (GROUPED_ITEMS, "Check or correct how it was read", "Items", "item_43:item_47"),
}


@pytest.mark.parametrize("page", PAGE_EDITS)
def test_download_matches_the_screen_after_typing(visit, page):
    table, expander, label, typed = PAGE_EDITS[page]
    tab = visit(page)
    if page == "score":
        select_segment(tab, "BFRT")
    upload_file(tab, table.to_csv(index=False))
    if page == "cases":
        find_field(tab, label).fill("40")
    find_button(tab, "PDF report").wait_for()
    before = get_verdict(tab)
    if expander:
        open_expander(tab, expander)
    find_field(tab, label).fill(typed)
    notes = pd.read_excel(io.BytesIO(download_file(tab, "Excel")), "notes", engine="openpyxl")
    assert get_verdict(tab) != before
    assert get_verdict(tab) in " ".join(notes["note"][0].split())
    assert f"{label}: {typed}" in get_page_text(tab)
    assert tab.list_problems() == []


def test_study_takes_a_typed_name_at_once_and_withdraws_its_result_for_a_formula(
    visit, server_probe
):
    tab = visit("study")
    upload_file(tab, GROUPED_ITEMS.to_csv(index=False))
    find_field(tab, "Formula").fill("sex")
    find_button(tab, "Run the study").click()
    find_button(tab, "Model file").wait_for()
    assert "Formula: sex" in get_page_text(tab)
    job_count = len(server_probe.list_events("fit"))
    open_expander(tab, "More settings")
    find_field(tab, "Test name").fill("Eight faces")
    assert "Eight faces" in json.dumps(json.loads(download_file(tab, "Model file")))
    assert len(server_probe.list_events("fit")) == job_count
    find_field(tab, "Formula").fill("age")
    find_button(tab, "Run the study").wait_for()
    tab.wait_until_idle()
    assert find_button(tab, "Model file").count() == 0


def test_typing_an_author_does_not_restart_a_running_fit(visit, server_probe):
    tab = visit("items")
    with server_probe.set_signal("hold"):
        send_file(tab, build_responses_csv(8))
        find_button(tab, "Cancel").wait_for()
        job_count = len(server_probe.list_events("fit"))
        open_expander(tab, "More settings")
        tab.perform_action(lambda: find_field(tab, "Author").press_sequentially("Face lab"))
    assert b"Face lab" in download_file(tab, "Model file")
    assert len(server_probe.list_events("fit")) == job_count


def test_archive_has_the_examiner_just_typed(visit):
    tab = visit("score")
    upload_file(tab, "id,age,sex,BFRT\nA,8,F,30\nB,9,M,40\n")
    open_expander(tab, "Cut-offs, groups and controls")
    find_field(tab, "Examiner").fill("Clinic 2")
    find_button(tab, "Make a PDF for each person").click()
    archive = zipfile.ZipFile(io.BytesIO(download_file(tab, "Download the PDFs (ZIP)")))
    assert "Clinic 2" in PdfReader(archive.open("B.pdf")).pages[0].extract_text()


def test_person_pdf_is_of_the_row_just_ticked(visit):
    tab = visit("score", size=(1280, 1600))
    upload_file(tab, "id,age,sex,BFRT\nA,8,F,30\nB,9,M,40\n")
    tab.perform_action(tab.page.get_by_role("tab", name="Scores", exact=True).click)
    grid = tab.page.locator('[data-testid="stDataFrame"]:visible').first
    grid.click(position={"x": 16, "y": 88})
    with tab.page.expect_download() as started:
        find_button(tab, "This person's PDF").click()
    assert started.value.suggested_filename == "B.pdf"
    assert "ID: B" in PdfReader(started.value.path()).pages[0].extract_text()


def test_click_on_test_that_headers_selected_keeps_it(visit):
    tab = visit("score")
    upload_file(tab, "id,age,sex,BFRT\nA,8,F,30\n")
    tab.page.get_by_role("radio", name="BFRT", exact=True).click()
    assert "lower than 97%" in read_pdf_text(tab)
    assert "lower than 97%" in get_verdict(tab)


def test_lesson_uses_the_item_and_the_sample_just_typed(visit):
    tab = visit("item")
    find_field(tab, "CFMT item").fill("71")
    find_button(tab, "Load its values").click()
    tab.page.get_by_text("at θ = 0.21").wait_for()
    find_field(tab, "CFMT item").fill("5")
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name="Download the simulated data").click()
    people = pd.read_csv(started.value.path())
    assert people.columns.tolist() == ["id", "true_theta", "item_5"]
    assert people["id"].str.startswith("simulated").all()


def test_back_returns_to_a_lesson_as_it_was_left(visit):
    tab = visit("bins")
    tab.perform_action(lambda: tab.page.get_by_role("slider").first.press("ArrowLeft"))
    before, address = get_verdict(tab), tab.page.url
    tab.perform_action(tab.page.get_by_role("link", name="Which curve?").click)
    tab.perform_action(tab.page.go_back)
    assert (get_verdict(tab), tab.page.url) == (before, address)
