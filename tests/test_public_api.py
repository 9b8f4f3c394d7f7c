"""The exports: their types, their docstrings and the reference page."""

import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import faceperc
from faceperc.base.parameters import get_option_fields
from faceperc.dashboard.labels import CONTROL_LABELS

ROOT = Path(__file__).parents[1]
FUNCTION_NAMES = [name for name in faceperc.__all__ if name[0].islower()]
ANALYSIS_NAMES = [name for name in FUNCTION_NAMES if hasattr(getattr(faceperc, name), "run")]
TYPED_PROGRAM = """
from typing import assert_type
import faceperc

table = faceperc.read_table("lab.csv")
assert_type(faceperc.calibrate(table, "2pl", priors=False, items="q*"), faceperc.CalibrationResult)
assert_type(faceperc.compare_cases(value=40, mean=58, sd=7.5, n=20), faceperc.CasesResult)
faceperc.calibrate(table, prior=False)
faceperc.fit_norms(table, age_units="months")
faceperc.fit_norms(table, max_score="54")
faceperc.compare_groups(table)
"""


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_docstring_documents_every_parameter_and_the_return_value(name):
    function = getattr(faceperc, name)
    headings = {line.partition(" : ")[0] for line in inspect.getdoc(function).splitlines()}
    documented = {name for heading in headings for name in heading.split(", ")}
    assert {"Parameters", "Returns", *inspect.signature(function).parameters} <= documented


@pytest.mark.parametrize("name", ANALYSIS_NAMES)
def test_result_class_is_exported(name):
    result_class = inspect.signature(getattr(faceperc, name)).return_annotation
    assert getattr(faceperc, result_class.__name__) is result_class


@pytest.mark.parametrize("name", ANALYSIS_NAMES)
def test_keyword_has_the_same_control_label_in_every_analysis(name):
    options_class = getattr(faceperc, name).__wrapped__.__annotations__["options"]
    labels = {
        name: field.parameter.label for name, field in get_option_fields(options_class).items()
    }
    assert labels.items() <= CONTROL_LABELS.items()


def test_misspelt_keyword_raises_type_error():
    with pytest.raises(TypeError, match="'prior'"):
        faceperc.calibrate(faceperc.simulate("cfmt", 50), prior=False)


def test_first_argument_is_required_and_may_be_a_keyword():
    assert faceperc.score(table=faceperc.simulate("bfrt", 3), model="bfrt").table.shape[0] == 3
    with pytest.raises(TypeError, match="requires the argument 'table'"):
        faceperc.score(model="bfrt")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": "4pl"}, "`model` must be 1pl, 2pl, 3pl, grm, gpcm or auto, got '4pl'."),
        ({"choices": 1}, "`choices` must be at least 2, got 1."),
        ({"seed": -1}, "`seed` must be at least 0, got -1."),
    ],
)
def test_value_outside_the_declaration_raises_input_error(keywords, message):
    with pytest.raises(faceperc.InputError) as raised:
        faceperc.calibrate(faceperc.simulate("cfmt", 50), **keywords)
    assert (str(raised.value), raised.value.parameter) == (message, *keywords)


def test_reference_page_matches_the_docstrings():
    script = runpy.run_path(str(ROOT / "docs" / "build_python_api.py"))
    assert script["PAGE_PATH"].read_text(encoding="utf-8") == script["build_page"]()


@pytest.mark.typing
def test_mypy_rejects_misspelt_mistyped_and_missing_keywords(tmp_path):
    (path := tmp_path / "program.py").write_text(TYPED_PROGRAM)
    # With the options of .ci/run, so that its cache is reused.
    command = [sys.executable, "-m", "mypy", "--num-workers", "2", path]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    errors = [line for line in process.stdout.splitlines() if ": error:" in line]
    assert [error.split(":")[1] for error in errors] == ["8", "9", "10", "11"], process.stderr
    assert 'did you mean "priors"' in errors[0]
    assert 'did you mean "age_unit"' in errors[1]
