"""No command replaces an input, an earlier report or a real file without consent."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import faceperc
from faceperc.cli.main import main
from faceperc.instruments.definitions.bfrt import BFRT

HEADER = "id,age,sex,raw\n"


@pytest.fixture
def run_command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("first.csv").write_text(f"{HEADER}1,8,F,30\n2,9,M,40\nlate,9,M,\n")
    Path("second.csv").write_text(f"{HEADER}1,12,M,44\nlate,9,M,35\n")

    def invoke(line):
        monkeypatch.setattr(sys, "argv", ["faceperc", *line.split()])
        with pytest.raises(SystemExit) as raised:
            main()
        return raised.value.code, *capsys.readouterr()

    return invoke


def read_files():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(run_command, line, expected_text):
    files = read_files()
    code, output, errors = run_command(line)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert expected_text in errors
    assert read_files() == files


@pytest.mark.parametrize("target", ["r", "r.zip"])
@pytest.mark.parametrize("prefix", ["", "~/", "new/../"])
def test_second_reports_run_is_refused_before_reading(run_command, monkeypatch, target, prefix):
    assert run_command(f"score first.csv --with bfrt --reports {target}")[0] == 0
    monkeypatch.delattr("faceperc.cli.job.Job.read_table")
    line = f"score second.csv --with bfrt --out s.csv --reports {prefix}{target}"
    assert_refused(run_command, line, "--overwrite")


def test_reports_name_unscored_people_in_the_output(run_command):
    output = run_command("score first.csv --with bfrt --reports r --json")[1]
    reason = json.loads(output)["scores"][-1]["reason"]
    assert f"late: {reason}" in json.loads(output)["notes"][-1]
    assert f"late: {reason}" in Path("r/unscored.txt").read_text(encoding="utf-8")


def test_overwrite_replaces_same_names_and_reports_the_retained_pdfs(run_command):
    run_command("score first.csv --with bfrt --reports r")
    before = read_files()
    code, output, _ = run_command("score second.csv --with bfrt --reports r --overwrite")
    after = read_files()
    assert code == 0
    assert after["r/1.pdf"] != before["r/1.pdf"]
    assert after["r/2.pdf"] == before["r/2.pdf"]
    assert "1 PDF that this run did not write: 2.pdf." in output
    assert b"late" not in after["r/unscored.txt"]


def test_cohort_report_may_share_the_directory_but_not_a_name(run_command):
    line = "score first.csv --with bfrt --reports r --report r/{}.pdf"
    assert_refused(run_command, line.format(2), "a person's PDF")
    assert run_command(line.format("cohort"))[0] == 0
    assert {path.stem for path in Path("r").glob("*.pdf")} == {"1", "2", "cohort"}


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links require a privilege")
@pytest.mark.parametrize("source", ["lab", "~/lab", "lab/wave/a.csv", "symbolic.csv"])
@pytest.mark.parametrize(
    "output", ["lab/wave/a.csv", "~/lab/wave/a.csv", "new/../hard.csv", "symbolic.csv", "w/a.csv"]
)
def test_output_cannot_replace_an_input_under_another_path(run_command, source, output):
    Path("lab/wave").mkdir(parents=True)
    path = Path("first.csv").rename("lab/wave/a.csv")
    Path("hard.csv").hardlink_to(path)
    Path("symbolic.csv").symlink_to(path)
    Path("w").symlink_to(path.parent)
    line = f"score {source} --with bfrt --overwrite --out {output}"
    assert_refused(run_command, line, "overwrite an input")


@pytest.mark.parametrize("command", ["lookup model.json", "score first.csv --with model.json"])
def test_output_cannot_replace_the_model(run_command, command):
    faceperc.save_model(BFRT.model, "model.json")
    Path("link.csv").hardlink_to("model.json")
    assert_refused(run_command, f"{command} --out link.csv", "overwrite an input")


def test_output_expands_the_home_directory(run_command):
    assert run_command("score first.csv --with bfrt --out ~/scores.csv")[0] == 0
    assert read_files().keys() == {"first.csv", "second.csv", "scores.csv"}


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx"])
def test_simulate_replaces_its_own_output(run_command, name):
    for test, row_count in (("bfrt", 5), ("cfmt", 6), ("bfrt", 7)):
        assert run_command(f"simulate {test} --people {row_count} --out {name}")[0] == 0
        assert (
            len(faceperc.read_table(name, sheet="people" if name == "s.xlsx" else None))
            == row_count
        )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", f"{HEADER}p1,8,F,30\n"),
        ("s.csv", f"{HEADER}simulated-0001,8,F,30\np2,8,F,30\n"),
        ("s.csv", "id,age,sex,raw,comment\nsimulated-0001,8,F,30,mine\n"),
        ("s.xlsx", "not a workbook"),
    ],
)
def test_simulate_requires_overwrite_for_any_other_file(run_command, name, content):
    Path(name).write_text(content)
    assert_refused(run_command, f"simulate bfrt --out {name}", "--overwrite")
    assert run_command(f"simulate bfrt --out {name} --overwrite")[0] == 0
    assert Path(name).read_bytes() != content.encode()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="requires /dev/full")
@pytest.mark.parametrize(
    "line",
    [
        "--version",
        "score --help",
        "simulate bfrt",
        "lookup bfrt --json",
        "score --with cfmt --raw 50 --json",
    ],
)
def test_full_standard_output_gives_one_message(line):
    command = [sys.executable, "-m", "faceperc", *line.split()]
    with Path("/dev/full").open("wb") as device:
        process = subprocess.run(command, stdout=device, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "standard output: No space left" in process.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports EINVAL")
def test_closed_pipe_gives_no_message():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [sys.executable, "-m", "faceperc", "--version"]
    process = subprocess.run(command, stdout=write_descriptor, stderr=subprocess.PIPE)
    os.close(write_descriptor)
    assert (process.returncode, process.stderr) == (1, b"")
