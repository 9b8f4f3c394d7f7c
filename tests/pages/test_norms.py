"""The Norms page."""

import io

import pandas as pd
import pytest

import faceperc
from faceperc.dashboard import view
from tests.pages.driver import Driver


def build_file(seed):
    return f"sample{seed}.csv", faceperc.simulate("bfrt", 200, seed=seed).to_csv(index=False)


def test_example_is_normed_and_follows_the_settings():
    page = Driver("norms")
    assert "Look-up tables (PDF)" in page.downloads
    page.click("Try a simulated BFRT sample")
    assert "fit their sample over the whole range" in page.text
    assert "Model file" in page.downloads
    page.fill({"Curve": "linear"})
    assert "a straight line in age" in page.session.jobs["norms/norms"].result.verdict
    page.fill({"Highest possible score": "40"})
    assert "“Highest possible score”" in page.app.error[0].value


def test_settings_do_not_carry_to_the_next_file():
    settings = {"Curve": "linear", "Family": "normal", "Highest possible score": "60"}
    page = Driver("norms").upload(build_file(1)).fill(settings | {"Test name": "Faces"})
    assert page.session.stored["norms/norms"].result.model.metadata.test == "Faces"
    model = page.upload(build_file(2)).session.stored["norms/norms"].result.model
    expected = faceperc.fit_norms(faceperc.read_table(build_file(2)[1].encode())).model
    assert model.metadata == expected.metadata
    assert (model.parameters.curve, model.parameters.scale) == (
        expected.parameters.curve,
        expected.parameters.scale,
    )


def test_older_norms_outlive_a_change_of_page_with_no_new_fit():
    older = "older.csv", "age_from,age_to,mean\n5,10,35\n11,55,44\n"
    page = Driver("norms").upload(build_file(1)).upload(older, label="Older norms")
    job = page.session.jobs["norms/norms"]
    assert job.fingerprint["older_norms"]["mean"].tolist() == [35, 44]
    assert "Older norms: older.csv" in page.go_to("score").go_to("norms").text
    assert page.session.jobs["norms/norms"] is job


def test_direction_of_an_error_count_is_a_question():
    table = faceperc.simulate("bfrt", 200)
    table = table.assign(errors=54 - table.pop("raw"))
    page = Driver("norms").upload(("lab.csv", table.to_csv(index=False))).fill({"Score": "errors"})
    page.answer("Lower scores are better")
    assert page.session.jobs["norms/norms"].result.model.parameters.scale.lower_is_better
    assert "Direction: Lower is better" in page.text


@pytest.fixture
def renderers(monkeypatch):
    """The function behind each download button, as last drawn."""
    functions, draw_button = {}, view.st.download_button

    def record_button(label, render, *arguments, **keywords):
        functions[label] = render
        return draw_button(label, render, *arguments, **keywords)

    monkeypatch.setattr(view.st, "download_button", record_button)
    return functions


def read_lookup_sheet(renderers, name):
    workbook = io.BytesIO(renderers["Look-up tables (Excel)"]())
    return pd.read_excel(workbook, name, engine="openpyxl")


def test_published_lookup_download_follows_its_options(renderers):
    page = Driver("norms").fill({"Scale": "stanine", "Reliability": "0.8", "Age step": "20"})
    sheet = read_lookup_sheet(renderers, "manual_male")
    assert list(sheet)[:4] == ["stanine", "percentile", "interval", "5;0–19;11"]
    # The browser holds a click until the server has used the text of each of these fields.
    assert {"0.8", "20"} <= set(page.session.field_texts.values())


@pytest.mark.slow
def test_invalid_lookup_option_withholds_only_lookup_downloads(renderers):
    page = Driver("norms").upload(build_file(1)).fill({"Scale": "t", "Test name": "Faces"})
    job = page.session.jobs["norms/norms"]
    assert "t_score" in read_lookup_sheet(renderers, "manual_male")
    assert read_lookup_sheet(renderers, "notes")["note"].str.startswith("Faces.").any()
    for label, text in (("Reliability", "high"), ("Reliability", "80"), ("Age step", "0")):
        assert f"“{label}”" in page.fill({label: text}).app.error[0].value
        assert "Look-up tables (PDF)" not in page.downloads
        assert "PDF report" in page.downloads
        page.fill({label: ""})
    assert page.session.jobs["norms/norms"] is job
    superseded_renderer = renderers["Look-up tables (Excel)"]
    assert page.upload(build_file(2)).get_value("Scale") is None
    with pytest.raises(view.CancelledError):
        superseded_renderer()


@pytest.mark.slow
def test_representative_sample_controls_reach_fit():
    table = faceperc.simulate("bfrt", 200).assign(
        school=["a", "b"] * 100, clinic=list("vwxyz") * 40, mass=[1, 1, 2, 3] * 50
    )
    margins = "margins.csv", "column,value,share\nschool,a,0.6\nschool,b,0.4\n"
    page = Driver("norms").upload(("lab.csv", table.to_csv(index=False)))
    page.fill({"Curve": "inverse", "Family": "normal", "Lowest possible score": "5"})
    page.fill({"Weights": "mass", "Adjust for": ["school"], "Site": "clinic"})
    result = page.upload(margins, label="Margins").session.jobs["norms/norms"].result
    assert result.model.parameters.scale.minimum == 5
    assert result.tables["weighting"]["weighted_percent"].tolist() == pytest.approx([100, 60, 40])
    assert {"Weighting", "Adjustments", "Sites"} <= {tab.label for tab in page.app.tabs}
