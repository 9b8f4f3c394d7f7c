"""Wildcards, with the arguments unexpanded as cmd.exe and PowerShell pass them."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from faceperc.cli.arguments import expand_wildcards
from faceperc.cli.main import build_commands, main


@pytest.fixture(autouse=True)
def simulate_windows(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))


@pytest.fixture
def run_command(monkeypatch, capsys):
    def invoke(*arguments, entry_point=main):
        monkeypatch.setattr(sys, "argv", ["faceperc", *arguments])
        with pytest.raises(SystemExit) as raised:
            entry_point()
        return raised.value.code, *capsys.readouterr()

    return invoke


def test_option_value_is_not_expanded_to_file_names(run_command, monkeypatch):
    received_patterns = []

    def record_items(table, options):
        received_patterns.append(options.items)
        sys.exit(0)

    monkeypatch.setattr("faceperc.calibrate.run", record_items)
    Path("cfmt_data.csv").write_text("cfmt_1,cfmt_2\n1,0\n0,1\n")
    arguments = "calibrate", "cfmt_data.csv", "--items", "cfmt_*"
    # Typer's default is the negative control: it shows that the simulation takes effect.
    run_command(*arguments, entry_point=build_commands())
    run_command(*arguments)
    assert received_patterns == ["cfmt_data.csv", "cfmt_*"]


def test_file_pattern_is_expanded(run_command):
    for name, score in (("p2", 40), ("p1", 30)):
        Path(f"{name}.csv").write_text(f"id,age,sex,raw\n{name},8,F,{score}\n")
    code, output, _ = run_command("score", "p*.csv", "--with", "bfrt", "--json")
    assert (code, [row["id"] for row in json.loads(output)["scores"]]) == (0, ["p1", "p2"])


def test_unmatched_pattern_is_reported(run_command):
    code, _, errors = run_command("score", "none*.csv", "--with", "bfrt")
    assert code == 2
    assert "none*.csv" in errors


def test_output_cannot_overwrite_a_matched_file(run_command):
    Path("p1.csv").write_text("age,sex,raw\n8,F,30\n")
    code, _, errors = run_command("score", "p?.csv", "--with", "bfrt", "--out", "p1.csv")
    assert code == 2
    assert "overwrite an input" in errors


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no * in file names")
def test_existing_path_is_not_expanded():
    for name in ("a*.csv", "ab.csv"):
        Path(name).touch()
    assert expand_wildcards([Path("a*.csv")]) == [Path("a*.csv")]


def test_home_directory_is_expanded_and_brackets_are_literal(monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    expected = tmp_path / "wave [1]" / "a.csv"
    expected.parent.mkdir()
    expected.touch()
    assert expand_wildcards([Path("~/wave [1]/*.csv")]) == [expected]
