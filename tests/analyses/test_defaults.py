"""Defaults that `explain`, `detect_dif`, `calibrate` and `run_study` share, on simulated truth."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import faceperc
from faceperc import InputError, detect_dif, explain, run_study
from faceperc.analyses.assess_dimensions.messages import HEADLINES
from faceperc.cli.main import build_commands
from faceperc.irt.families.logistic import THREE_PL, TWO_PL
from faceperc.reports import columns
from faceperc.reports.builders.item_fit import build_model_choice_blocks
from faceperc.reports.document import Heading, Table

EFFECT = 0.8


def draw_responses(logits, generator):
    is_correct = generator.logistic(size=logits.shape) < logits
    return pd.DataFrame(is_correct.astype(int)).add_prefix("item_")


@pytest.fixture(scope="module")
def table():
    """θ is `EFFECT` higher at site 2 than at sites 1 and 3, so a line has no slope."""
    generator = np.random.default_rng(0)
    site = np.resize([1, 2, 3], 900)
    # Every site has the same residuals, so that the sample's effect is exactly `EFFECT`.
    theta = EFFECT * (site == 2) + generator.normal(size=300).repeat(3)
    logits = np.resize([0.8, 2], 10) * (theta[:, None] - np.linspace(-1, 1, 10))
    return draw_responses(logits, generator).assign(site=site)


@pytest.fixture(scope="module")
def study(table):
    return run_study(table, group="site", reference="2")


def get_terms(result):
    return result.table["term"].tolist()[1:]


def get_type_note_parameters(result):
    return [note.parameter for note in result.notes if note.code == "covariate-type"]


def test_explain_treats_integer_codes_as_factor_by_default(table):
    result = explain(table, formula="site")
    effect = result.table.set_index("term").loc["site[2]"]
    assert 0 < effect["lower"] < EFFECT < effect["upper"]
    assert "Ability is higher for site 2 than for site 1." in result.verdict
    assert get_type_note_parameters(result) == ["numeric"]


def test_explain_fits_linear_term_with_numeric(table):
    result = explain(table, formula="site", numeric="site")
    assert get_terms(result) == ["site"]
    assert result.table["p"][1] > 0.05


def test_explain_treats_age_and_powers_as_numeric(table):
    assert get_terms(explain(table, formula="site + site^2")) == ["site", "site^2"]
    assert get_terms(explain(table.assign(age=table["site"] + 7), formula="age")) == ["age"]


def test_explain_treats_many_codes_as_numeric_unless_categorical(table):
    coded_table = table.assign(school=table.index % 11)
    result = explain(coded_table, formula="school")
    assert get_type_note_parameters(result) == ["categorical"]
    assert len(get_terms(explain(coded_table, formula="school", categorical="school"))) == 10


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"numeric": "site", "categorical": "site"}, "numeric"),
        ({"categorical": "item_1"}, "categorical"),
        ({"reference": "site=4"}, "reference"),
    ],
)
def test_explain_names_invalid_type_option(table, options, parameter):
    with pytest.raises(InputError) as raised:
        explain(table, formula="site", **options)
    assert raised.value.parameter == parameter


@pytest.mark.parametrize(
    ("options", "expected"),
    [("--numeric site", ["site"]), ("--reference site=3", ["site[1]", "site[2]"])],
)
def test_explain_command_passes_type_options(table, tmp_path, options, expected):
    table.to_csv(path := tmp_path / "sites.csv", index=False)
    arguments = ["explain", str(path), "--formula", "site", "--json", *options.split()]
    rows = json.loads(CliRunner().invoke(build_commands(), arguments).stdout)["coefficients"]
    assert [row["term"] for row in rows[1:]] == expected


@pytest.mark.slow
def test_run_study_explains_coded_group_against_reference(study):
    result = study.steps[-1].result
    assert get_terms(result) == ["site[1]", "site[3]"]
    assert "higher for site 2 than for site 1 and for site 2 than for site 3" in result.verdict


@pytest.mark.slow
def test_run_study_applies_reference_with_two_codes(table):
    result = run_study(table[table["site"] < 3], group="site", reference="2").steps[-1].result
    assert get_terms(result) == ["site[1]"]
    assert result.table["upper"][1] < 0


@pytest.mark.slow
def test_detect_dif_and_explain_select_same_family_as_run_study(table, study):
    assert study.calibration.family == TWO_PL
    assert detect_dif(table, "site", reference="2").verdict == study.steps[2].verdict
    assert detect_dif(table, "site").settings.family == TWO_PL
    assert explain(table, formula="site").family == TWO_PL
    assert detect_dif(table, "site", free_guessing=True, purify=False).settings.family == THREE_PL


@pytest.mark.parametrize(
    ("correlation", "expected"), [(1, "one"), (0.7, "dominant"), (0.25, "several")]
)
@pytest.mark.slow
def test_calibrate_agrees_with_assess_dimensions_on_dimensionality(correlation, expected):
    generator = np.random.default_rng(1)
    covariance = [[1, correlation], [correlation, 1]]
    theta = generator.multivariate_normal([0, 0], covariance, 1000)
    responses = draw_responses(2 * theta.repeat([7, 5], axis=1), generator)
    calibration = faceperc.calibrate(responses, "2pl", checks=True)
    blocks = build_model_choice_blocks(calibration)
    text = blocks[blocks.index(Heading("One dimension against several")) + 1].text
    assert text.startswith(f"{HEADLINES[expected]}. ")
    assert faceperc.assess_dimensions(responses).verdict.startswith(HEADLINES[expected])


def test_explain_gives_zero_intercept_with_one_centered_covariate(table):
    ages = np.random.default_rng(0).uniform(18, 70, len(table))
    result = explain(table.assign(age=ages), formula="age")
    for name in ("coefficients", "total_coefficients"):
        intercept, slope = columns.format_cells(Table(result.tables[name]), 2)[1]
        assert float(intercept) == 0
        assert len(slope.partition(".")[2]) <= 4


@pytest.mark.parametrize("name", ["age", "Age (y;m)", "dates"])
def test_detect_dif_and_run_study_read_age_from_years_and_months_or_dates(table, name):
    months = np.random.default_rng(0).integers(72, 180, len(table))
    months += months % 12 == 0
    items = table.drop(columns="site")
    if name == "dates":
        births = [f"{2024 - (age + 11) // 12}-{1 + -age % 12:02}-01" for age in months]
        input_table, name = items.assign(birth_date=births, test_date="2024-01-01"), "age"
    else:
        input_table = items.assign(**{name: [f"{age // 12};{age % 12}" for age in months]})
    decimal_table = items.assign(age=months / 12)
    trend, expected_trend = (
        detect_dif(rows, along=column).table["score_test"]
        for rows, column in ((input_table, name), (decimal_table, "age"))
    )
    assert np.corrcoef(trend, expected_trend)[0, 1] > 0.999
    study = run_study(input_table, group=f"{name}:10")
    assert study.tables["dif_groups"]["n"].tolist() == [sum(months < 120), sum(months > 120)]
    assert get_terms(study.steps[-1].result) == [name, f"{name}^2"]
