import json
import pickle
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

import faceperc
from faceperc.analyses.run_study.options import StudyOptions
from faceperc.analyses.run_study.settings import list_settings
from faceperc.analyses.run_study.tables import build_sample_tables
from faceperc.analyses.simulate.questionnaire import (
    LABELS,
    QUESTIONNAIRE,
    SEX_DIFFERENCE,
)
from faceperc.cli.main import build_commands
from faceperc.cli.study import build_study_command
from faceperc.data.sample import Sample
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.reports.builders.study import PAPER_COUNTERPARTS
from faceperc.reports.builders.study_methods import build_methods_blocks

pytestmark = pytest.mark.usefixtures("short_checks")

ITEM_NAMES = list(CFMT.model.parameters.names)


@pytest.fixture(scope="module")
def two_group_table():
    """Simulate 150 people a group, 0.5 SD apart, with a 0/1 group column after the items."""
    rng = np.random.default_rng(0)
    trained = np.repeat([0, 1], 150)
    responses = CFMT.model.parameters.simulate_responses(rng.normal(trained / 2), rng)
    return pd.DataFrame(responses, columns=ITEM_NAMES).assign(trained=trained)


@pytest.fixture(scope="module")
def full_study(two_group_table):
    return faceperc.run_study(two_group_table, group="trained")


@pytest.fixture(scope="module")
def two_factor_study():
    """Run a study of ten items on two independent factors, with a local progress callback."""
    rng = np.random.default_rng(4)
    logits = 2 * rng.normal(size=(400, 2)).repeat(5, axis=1)
    responses = (rng.logistic(size=logits.shape) < logits).astype(int)
    table = pd.DataFrame(responses).add_prefix("item_").assign(age=rng.integers(16, 26, 400))
    return faceperc.run_study(table, group="age:20", progress=lambda step, fraction: None)


@pytest.fixture(scope="module")
def partial_study(two_group_table):
    """Run a study with too few items for step 0, no sex for step 2 and no age for step 3."""
    return faceperc.run_study(two_group_table, items="item_40:item_42", formula="age")


@pytest.mark.slow
def test_run_study_recovers_simulated_group_difference(full_study):
    assert all(step.result for step in full_study.steps)
    prefixes = {name.split("_")[0] for name in full_study.tables}
    assert prefixes == {"dimensions", "calibrate", "dif", "explain"}
    assert "trained" not in full_study.tables["calibrate_items"]["item"].tolist()
    assert full_study.tables["dif_items"]["flagged"].mean() < 0.1
    effect = full_study.tables["explain_coefficients"].iloc[1]
    assert 0 < effect["lower"] < 0.5 < effect["upper"]
    assert "No item clearly works differently by trained." in full_study.verdict
    assert full_study.sample["n"].tolist() == [300, 150, 150]


@pytest.mark.slow
def test_run_study_reports_known_dif_in_msatb(shared):
    study = faceperc.run_study(faceperc.read_table(shared / "data/msatb.csv"), "gender")
    assert "Some items work differently (DIF) by gender." in study.verdict
    assert "Item49" in study.steps[2].verdict


@pytest.mark.parametrize(
    "fixture_name", ["two_factor_study", pytest.param("full_study", marks=pytest.mark.slow)]
)
def test_run_study_passes_selected_family_to_later_steps(fixture_name, request):
    study = request.getfixturevalue(fixture_name)
    _, calibration, dif, explanation = (step.result for step in study.steps)
    assert calibration.tables["fit"]["preferred"][0]
    assert calibration.family == dif.settings.family == explanation.family


def test_run_study_verdict_reports_multidimensionality_and_cut_point(two_factor_study):
    assert "more than one thing" in two_factor_study.verdict
    assert "by age (cut at 20)" in two_factor_study.verdict


def test_run_study_records_failures_and_runs_other_steps(partial_study):
    reasons = [step.reason for step in partial_study.steps]
    assert [step.name for step in partial_study.steps] == [
        "dimensions",
        "calibrate",
        "dif",
        "explain",
    ]
    assert [bool(reason) for reason in reasons] == [True, False, True, True]
    assert reasons[2] == "There is no sex column."
    dif_note = partial_study.notes[2]
    assert (dif_note.code, dif_note.parameter) == ("missing-option", "group")
    assert "age" in reasons[3]


def test_run_study_rejects_more_references_than_groupings(two_group_table):
    with pytest.raises(faceperc.InputError) as raised:
        faceperc.run_study(two_group_table, "trained", reference=["0", "1"])
    assert (raised.value.code, raised.value.parameter) == ("conflicting-options", "reference")


def test_study_result_can_be_pickled_without_progress_callback(two_factor_study):
    restored_study = pickle.loads(pickle.dumps(two_factor_study))
    assert restored_study.options == two_factor_study.options
    assert restored_study.notes == two_factor_study.notes
    for name, table in two_factor_study.tables.items():
        pd.testing.assert_frame_equal(restored_study.tables[name], table)


def test_list_settings_formats_values_and_toggled_flags_in_order():
    options = StudyOptions(
        ["sex", "age:20"],
        model="auto",
        priors=False,
        author="A. Author",
        items=["q1", "q2"],
        where={"site": [1, 2]},
        key={"q1": "a", "q2": "b"},
        seed=0,
    )
    assert list(list_settings(options).items()) == [
        ("group", ("sex", "age:20")),
        ("model", ("auto",)),
        ("priors", False),
        ("items", ("q1,q2",)),
        ("where", ("site=1", "site=2")),
        ("key", ("KEY_FILE",)),
        ("seed", ("0",)),
    ]


def test_build_methods_blocks_describes_only_completed_steps(partial_study):
    paragraph = build_methods_blocks(partial_study)[0].text
    assert "for the Cambridge Face Memory Test (Cho et al., 2015). One-, two- and " in paragraph
    assert "(a: mean 1.5, SD 1.5; intercept: mean 0.0, SD 5" in paragraph
    assert not re.search("Dimensionality|Raju|regressed", paragraph)


@pytest.mark.slow
def test_write_report_orders_verdicts_steps_and_methods(two_factor_study, tmp_path):
    faceperc.write_report(two_factor_study, tmp_path / "study.pdf")
    pages = [
        " ".join(page.extract_text().split()) for page in PdfReader(tmp_path / "study.pdf").pages
    ]
    full_text, methods_text = " ".join(pages), " ".join(pages[-2:])
    assert all(step.title in pages[0] for step in two_factor_study.steps)
    assert all(f"the paper's {label}" in full_text for label in PAPER_COUNTERPARTS.values())
    assert "Raju, 1990" in methods_text
    assert "Groups tested for DIF age:20" in methods_text
    assert "faceperc study" not in full_text
    assert not re.search(r"--[a-z]|`", full_text)


@pytest.mark.slow
def test_write_report_omits_methods_and_advice_of_failed_steps(partial_study, tmp_path):
    faceperc.write_report(partial_study, tmp_path / "study.html")
    report = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "3 steps could not run" in report
    assert "Raju" not in report
    assert "Name the groups" not in report


@pytest.mark.slow
def test_build_study_command_reproduces_study_with_two_groupings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    faceperc.simulate("cfmt", 300).to_csv("my file.csv", index=False)
    study = faceperc.run_study(
        faceperc.read_table("my file.csv"),
        ["sex", "age:20"],
        reference="male",
        items=ITEM_NAMES[30:40],
        where={"sex": ["male", "female"]},
    )
    assert study.tables["dif_groups"]["group"].tolist() == ["male", "female", "up to 20", "over 20"]
    assert study.tables["dif_items"]["grouping"].unique().tolist() == ["sex", "age:20"]
    command = build_study_command(study)
    invocation = CliRunner().invoke(build_commands(), [*shlex.split(command)[1:-2], "--json"])
    output = json.loads(invocation.stdout)
    assert command.startswith('faceperc study "my file.csv" --group sex --group age:20 ')
    assert output["notes"][-1] == f"To reproduce this study: {command}"
    for name, column in (("dif_items", "lrt"), ("explain_coefficients", "estimate")):
        assert np.allclose(pd.DataFrame(output[name])[column], study.tables[name][column])


@pytest.mark.parametrize(
    ("item_map", "expected"),
    [
        (pd.DataFrame({"stimulus": ["a.jpg"], "item": [1]}), "ITEM_MAP_FILE"),
        ({"a.jpg": 1}, "ITEM_MAP_FILE"),
        (["a.jpg"], "ITEM_MAP_FILE"),
        ("private/map.csv", "map.csv"),
    ],
)
def test_reproduction_states_false_flag_and_item_map_file(partial_study, item_map, expected):
    options = replace(partial_study.options, blank_wrong=False, priors=False, item_map=item_map)
    study = replace(partial_study, options=options)
    assert f"--no-blank-wrong --item-map {expected} " in build_study_command(study)
    facts = build_methods_blocks(study)[-1].facts
    assert {("Blanks counted as wrong", "No"), ("Fitted without priors", "Yes")} <= set(facts)
    assert ("Item map", expected) in facts


def test_crossed_table_equals_a_pandas_pivot():
    table = faceperc.simulate("questionnaire", 300).assign(mode=["lab", "online", "online"] * 100)
    sample = Sample(table)
    groupings = [sample.read_groups("age:30"), sample.read_groups("mode")]
    _, crossed = build_sample_tables(sample, sample.read_responses(), groupings, np.ones(300, bool))
    ratings = table[list(QUESTIONNAIRE.names)].map(LABELS.index) + 1
    expected = table.assign(total=ratings.sum(axis=1)).groupby(["mode", "sex"])["total"]
    by_sex = crossed[crossed["variable"] == "sex"].sort_values(["sample", "level"])
    assert by_sex["sample"].unique().tolist() == ["mode: lab", "mode: online"]
    np.testing.assert_allclose(
        by_sex[["n", "total_mean", "total_sd"]], expected.agg(["count", "mean", "std"])
    )
    np.testing.assert_allclose(crossed.groupby(["sample", "variable"])["percent"].sum(), 100)


@pytest.mark.slow
def test_study_of_ratings_recovers_the_simulated_model_and_describes_it():
    study = faceperc.run_study(faceperc.simulate("questionnaire"))
    assert [step.name for step in study.steps if not step.result] == []
    items = study.table
    assert (abs(items["a"] - QUESTIONNAIRE.discrimination) < 3 * items["a_se"]).all()
    effect = study.tables["explain_coefficients"].set_index("term").loc["sex[male]"]
    assert effect["lower"] < SEX_DIFFERENCE < effect["upper"]
    methods = build_methods_blocks(study)[0].text
    assert all(word in methods for word in ("polychoric", "Samejima", "Q3", "Trait level"))
    assert not any(word in methods for word in ("tetrachoric", "Mantel", "logistic"))
