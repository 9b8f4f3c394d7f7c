import re

import pandas as pd
import pytest
from pypdf import PdfReader

import faceperc
from faceperc.reports.builders.calibration import build_item_blocks
from faceperc.reports.document import Chart, Table
from tests.irt.diagnostics.rating_models import build_rating_model, simulate_ratings


def extract_pdf_text(result, path):
    faceperc.write_report(result, path)
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


@pytest.mark.slow
def test_build_document_has_every_section_with_key_and_checks(shared, tmp_path):
    table = faceperc.read_table(shared / "data/sat12.csv")
    result = faceperc.calibrate(table, key=shared / "data/sat12_key.csv", checks=True)
    text = extract_pdf_text(result, tmp_path / "report.pdf")
    for phrase in ("Item.32 looks wrong", "Best rival", "S-X² flags", "One dimension", "Kendall"):
        assert phrase in text
    assert "side by side Check 2PL 3PL" in text
    assert "predictive check has little power" in text


@pytest.mark.parametrize("checks", [False, True])
def test_build_document_renders_with_minimal_sample(checks, tmp_path):
    table = faceperc.simulate("cfmt", 12)
    result = faceperc.calibrate(table, items="item_60:item_62", checks=checks)
    assert "too few to identify the 3PL" in extract_pdf_text(result, tmp_path / "report.pdf")


@pytest.mark.slow
def test_build_document_renders_ratings_too_few_for_observed_curves(tmp_path):
    model = build_rating_model([3] * 3)
    table = pd.DataFrame(simulate_ratings(model, 12) + 1, columns=model.names)
    result = faceperc.calibrate(table, "gpcm", checks=True)
    assert "too thin for S-X²" in extract_pdf_text(result, tmp_path / "report.pdf")


def test_build_item_blocks_shows_curve_of_selected_row():
    result = faceperc.calibrate(faceperc.simulate("cfmt", 100), "2pl")
    table = next(block for block in build_item_blocks(result) if isinstance(block, Table))
    (chart,) = table.detail(20)
    assert isinstance(chart, Chart)
    assert set(chart.datasets["rows"]["item"]) == {table.frame["item"][20]}


@pytest.mark.slow
@pytest.mark.parametrize("checks", [False, True])
def test_build_document_of_ratings_uses_the_wording_of_a_questionnaire(checks, tmp_path):
    model = build_rating_model([4, 5, 5, 5, 5, 5])
    table = pd.DataFrame(simulate_ratings(model, 90) + 1, columns=model.names)
    result = faceperc.calibrate(table, "grm", blocks="3,3", checks=checks)
    text = extract_pdf_text(result, tmp_path / "report.pdf")
    assert "1 | 2 | 3 | 4" in text
    assert "chance of one rating" in text
    assert not re.findall(
        r"\b(?:correct|guess\w*|key|abilit\w+|abler|difficult\w+|2PL)\b", text, re.I
    )
    assert not re.findall(r"(?<!further )\bright\b", text, re.I)
