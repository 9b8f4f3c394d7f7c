import json

import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

import faceperc
from faceperc.cli.main import build_commands


def run_command(*arguments_text):
    process = CliRunner().invoke(
        build_commands(), [*map(str, arguments_text), "--json"], catch_exceptions=False
    )
    return json.loads(process.stdout)


def test_norms_are_fitted_reported_saved_and_used(tmp_path):
    sample, model, report = (tmp_path / name for name in ("in.csv", "norms.json", "norms.pdf"))
    faceperc.simulate("bfrt", 120).to_csv(sample, index=False)
    fitted = run_command("norm", sample, "--max-score", 54, "--save", model, "--report", report)
    assert list(fitted)[:4] == ["coefficients", "models", "centiles", "sampling"]
    text = " ".join(page.extract_text() for page in PdfReader(report).pages)
    assert f"{fitted['models'][0]['waic']:,.1f}" in text

    scored = run_command("score", sample, "--with", model)["scores"]
    own_row = [row["percentile"] for row in fitted["scores"]]
    assert [row["percentile"] for row in scored] == pytest.approx(own_row)

    cell = next(
        row for row in run_command("lookup", model)["lookup"] if row["age"] == 12 < row["raw"]
    )
    person = [f"--{name}={cell[name]}" for name in ("age", "sex", "raw")]
    single_result = run_command("score", "--with", model, *person)["scores"][0]
    assert single_result["standard_score"] == pytest.approx(cell["standard_score"])
