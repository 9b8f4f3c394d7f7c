"""Browser actions, locators and input files that the tests share."""

import io
from pathlib import Path

from pypdf import PdfReader

import faceperc


def build_child_csv(name, raw=30):
    """Build a file of one girl of eight. On the published norms, 30 is at percentile 2.8."""
    return f'id,age,sex,BFRT\n"{name}",8,F,{raw}\n'


def build_responses_csv(seed):
    """Build a file of item responses, which needs a fit."""
    return (
        faceperc.simulate("cfmt", 150, seed=seed).iloc[:, [0, *range(45, 55)]].to_csv(index=False)
    )


def send_file(tab, text, name="lab.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    tab.page.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(file)


def upload_file(tab, text, name="lab.csv"):
    tab.perform_action(lambda: send_file(tab, text, name))


def find_button(tab, label):
    return tab.page.get_by_role("button", name=label, exact=True)


def find_chart(tab):
    return tab.page.locator('[data-testid="stVegaLiteChart"] :is(svg, canvas)').first


def open_page(tab, page):
    tab.perform_action(
        tab.page.get_by_test_id("stSidebar").get_by_role("link", name=page, exact=True).click
    )


def download_file(tab, label):
    with tab.page.expect_download() as started:
        find_button(tab, label).click()
    return Path(started.value.path()).read_bytes()


def read_pdf_text(tab):
    pages = PdfReader(io.BytesIO(download_file(tab, "PDF report"))).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def get_page_text(tab):
    return tab.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")


def answer_question(tab, choice):
    """Click a choice of an open question."""
    questions = tab.page.locator('[class*="st-key-question-"]')
    tab.perform_action(questions.get_by_test_id("stRadio").get_by_text(choice, exact=True).click)


def find_field(tab, label):
    return tab.page.get_by_label(label, exact=True).and_(tab.page.locator("input:visible"))


def select_option(tab, label, option):
    find_field(tab, label).click()
    tab.perform_action(tab.page.get_by_role("option", name=option, exact=True).click)


def select_segment(tab, name):
    """Click a segment of a segmented control."""
    tab.perform_action(tab.page.get_by_role("radio", name=name, exact=True).click)


def open_expander(tab, label):
    tab.page.get_by_text(label, exact=True).click()
