import json

import pytest
from typer.testing import CliRunner

import faceperc
from faceperc.cli.main import build_commands


@pytest.fixture(scope="module")
def run_command(tmp_path_factory):
    path = tmp_path_factory.mktemp("commands") / "cfmt.csv"
    faceperc.simulate("cfmt", 300).to_csv(path, index=False)

    def capture_output(command, *options):
        process = CliRunner().invoke(
            build_commands(), [command, str(path), *options], catch_exceptions=False
        )
        return process.stdout

    return capture_output


def test_dimensions_json_has_documented_columns(run_command):
    output_json = json.loads(run_command("dimensions", "--max-factors", "2", "--json"))
    assert [row["factors"] for row in output_json["fit"]] == [1, 2]
    assert {"chi_square", "df", "rmsea", "cfi", "tli", "rmsr"} <= output_json["fit"][0].keys()
    assert len(output_json["eigenvalues"]) == len(output_json["loadings"])


def test_explain_takes_several_formulas(run_command):
    output_json = json.loads(
        run_command("explain", "--formula", "age", "--formula", "age + gender", "--json")
    )
    assert [row["formula"] for row in output_json["formulas"]] == [
        "age",
        "age + sex",
        "no covariates",
    ]
    assert {"term", "estimate", "lower", "upper"} <= output_json["coefficients"][0].keys()


def test_explain_prints_small_coefficient_as_nonzero(run_command):
    line = next(line for line in run_command("explain").splitlines() if line.startswith("age^2 "))
    assert float(line.split()[1].replace("−", "-")) != 0


def test_compare_prints_each_groups_size(run_command):
    printed = run_command("compare", "--group", "sex", "--reference", "male")
    assert "'male' has n = " in printed
    assert "'female' has n = " in printed
