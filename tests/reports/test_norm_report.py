"""The norm report's opening and its order of sections."""

import numpy as np
import pandas as pd

import faceperc
from faceperc.reports.document import Chart, Table, build_document


def fit_linear_norms(table, **options):
    return faceperc.fit_norms(table, curve="linear", family="normal", **options)


def simulate_grades(person_count):
    generator = np.random.default_rng(3)
    grades = generator.integers(1, 7, person_count)
    return pd.DataFrame({"grade": grades, "raw": generator.normal(30 + 4 * grades, 5)})


def test_report_opens_with_fit_and_precision_and_ends_with_model():
    result = fit_linear_norms(simulate_grades(60), age="grade")
    document = build_document(result)
    lead, _, facts, _ = document.opening
    assert "fit their sample over the whole range, grade 1 to 6:" in lead.text
    count = result.tables["precision"]["more_people"].sum()
    assert f"add about {count} at grade 1 to 6" in dict(facts.facts)["More people"]
    *_, model_section, sampler_section = document.sections
    assert (model_section.title, sampler_section.title) == ("Appendix: model", "Appendix: sampler")
    assert model_section.build()[0].text == result.model_choice
    assert document.title == "Grade norms"
    chart = document.sections[0].build()[0]
    assert isinstance(chart, Chart)
    assert "Age (years)" not in str(chart.spec)


def test_report_names_ages_of_misfit():
    generator = np.random.default_rng(4)
    ages = generator.uniform(5, 15, 1500)
    table = pd.DataFrame({"age": ages, "raw": generator.normal(50 + 8 * (abs(ages - 10) < 1), 5)})
    lead = build_document(fit_linear_norms(table)).opening[0].text
    assert "do not fit their sample at age" in lead
    assert " of people at age 9" in lead or " of people at age 8.9" in lead


def test_report_has_captioned_retest_section_only_with_visits():
    generator = np.random.default_rng(5)
    ages = generator.uniform(6, 10, (60, 1)) + np.arange(3)
    scores = 30 + 3 * ages + generator.normal(0, 4, (60, 1)) + generator.normal(0, 2, ages.shape)
    table = pd.DataFrame(
        {"id": np.arange(60).repeat(3), "age": ages.ravel(), "raw": scores.ravel()}
    )
    sections = {part.title: part for part in build_document(fit_linear_norms(table)).sections}
    (block,) = sections["Retest"].build()
    assert isinstance(block, Table)
    assert "two visits" in block.caption
    assert not {"Weighting", "Adjustments", "Sites"} & set(sections)
