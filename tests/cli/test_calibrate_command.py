import json

from typer.testing import CliRunner

import faceperc
from faceperc.cli.main import build_commands


def run_calibrate(*arguments):
    process = CliRunner().invoke(
        build_commands(), ["calibrate", *map(str, arguments), "--json"], catch_exceptions=False
    )
    return json.loads(process.stdout)


def test_msatb_is_calibrated_without_gender_and_saved(shared, reference, tmp_path):
    options = "--model", "2pl", "--no-priors", "--save", tmp_path / "model.json"
    output_json, truth = run_calibrate(shared / "data/msatb.csv", *options), reference("msatb")
    assert list(faceperc.load_model(options[-1]).parameters.names) == truth["items"]
    assert abs(output_json["fit"][0]["log_likelihood"] - truth["two_pl"]["log_likelihood"]) < 0.05
    assert output_json["items"][0]["c_se"] is None
    assert "item_fit" not in output_json


def test_report_option_enables_checks(shared, tmp_path):
    output_json = run_calibrate(shared / "data/lsat7.csv", "--report", tmp_path / "report.html")
    assert [row["model"] for row in output_json["fit"]] == ["3pl", "1pl", "2pl"]
    assert "S-X²" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_score_accepts_calibrated_items_table_as_model(shared, tmp_path):
    output_json = run_calibrate(shared / "data/ability.csv", "--out", tmp_path / "items.csv")
    scored = faceperc.score(
        faceperc.read_table(shared / "data/ability.csv"), tmp_path / "items.csv"
    )
    assert abs(scored.table["theta"][0] - output_json["scores"][0]["theta"]) < 1e-4
