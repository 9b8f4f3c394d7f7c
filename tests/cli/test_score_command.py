"""`faceperc score` and `faceperc case`, and what all commands share."""

import json
import subprocess
import sys

import pytest

from faceperc.base.errors import OpenQuestions, Question
from faceperc.cli.arguments import StrictCommand
from faceperc.cli.main import build_commands, main


@pytest.fixture
def run_command(monkeypatch, capsys, tmp_path):
    """Run a command line in a directory with lab.csv, for its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"p{n},8,F,{30 + n},{'control' if n else 'case'}\n" for n in range(6))
    (tmp_path / "lab.csv").write_text(f"id,age,sex,raw,group\n{rows}late,8,F,,case\n")

    def run_line(line):
        monkeypatch.setattr(sys, "argv", ["faceperc", *line.split()])
        with pytest.raises(SystemExit) as raised:
            main()
        return raised.value.code, *capsys.readouterr()

    return run_line


def test_json_is_one_object_with_null_for_no_score(run_command):
    code, output, _ = run_command("score lab.csv --with bfrt --json")
    rows = json.loads(output)["scores"]
    assert (code, round(rows[0]["percentile"], 1), rows[-1]["percentile"]) == (0, 2.8, None)


def test_score_accepts_one_person_without_file(run_command):
    _, output, _ = run_command("score --with bfrt --age 8;0 --sex girl --raw 30")
    assert "lower than 97% of girls this age" in output
    assert "71.4" in output


def test_every_output_is_written(run_command, tmp_path):
    assert (
        run_command("score lab.csv --with bfrt --out a.xlsx --report a.html --reports pdfs")[0] == 0
    )
    written = {path.name for path in tmp_path.rglob("*.*")}
    assert written == {
        "lab.csv",
        "a.xlsx",
        "a.html",
        "unscored.txt",
        *(f"p{n}.pdf" for n in range(6)),
    }


def test_case_tests_the_rows_that_are_not_controls(run_command):
    tests = json.loads(run_command("case lab.csv --score raw --controls group=Control --json")[1])[
        "tests"
    ]
    assert [row["id"] for row in tests] == ["p0", "late"]
    assert tests[0]["statistic"] == pytest.approx(-3 / (2.5 * 1.2) ** 0.5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("score lab.csv --with bfrt --out lab.csv", "overwrite an input"),
        ("score lab.csv --with bfrt --reports lab.csv", "--reports"),
        ("score lab.csv --with bfrt --report a.doc", ".pdf or .html"),
        ("score lab.csv --with bfrt --out lab.csv/a.csv", "lab.csv"),
        ("score none.csv --with bfrt", "none.csv"),
        ("score lab.csv --with none.json", "none.json"),
        ("score lab.csv", "--with"),
        ("score --with bfrt", "--raw"),
        ("score lab.csv --with bfrt --cutoff -2", "-2sd"),
        ("case lab.csv", "--value"),
        ("norm lab.csv --max-score 0", "--max-score must be"),
        ("dif lab.csv --group sex --model 2pl --free-guessing", "requires --model 3pl"),
        ("score lab.csv --with bfrt --score raw --score age", "--score raw+age"),
        ("norm lab.csv --max-score=54 --max-score 50", "--max-score takes one value"),
        ("lookup bfrt --out a.csv --out b.csv", "--out takes one value"),
        ("simulate bfrt --seed 1 --seed 2 --seed 3", "given 3 times"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run_command, tmp_path, line, message):
    before = (tmp_path / "lab.csv").read_text()
    code, output, errors = run_command(line)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]


def test_list_options_and_flags_may_be_repeated(run_command):
    code, output, _ = run_command(
        "score lab.csv --with bfrt --cutoff -1sd --cutoff -2sd --json --json"
    )
    assert (code, len(json.loads(output)["cutoffs"])) == (0, 2)


def test_score_may_be_repeated_once_for_each_test(run_command, tmp_path):
    (tmp_path / "two.csv").write_text("age,sex,A,B\n8,F,30,55\n")
    line = "score two.csv --with bfrt,cfmt --json --score "
    code, output, _ = run_command(line + "bfrt=A --score cfmt=B")
    assert (code, output) == (0, run_command(line + "bfrt=A,cfmt=B")[1])
    assert json.loads(output)["scores"][0]["bfrt_percentile"] == pytest.approx(2.83, abs=0.006)


def test_one_person_takes_a_raw_score_for_each_test_in_order(run_command):
    line = "score --with cfmt --with bfrt --raw 50 --raw 41 --age 25 --sex F --correlation 0.4"
    (person,) = json.loads(run_command(f"{line} --json")[1])["scores"]
    assert (person["cfmt_score_used"], person["bfrt_score_used"]) == (50, 41)
    assert 0 < person["composite_percentile"] < 50


def test_every_command_rejects_repeated_options():
    assert {command.cls for command in build_commands().registered_commands} == {StrictCommand}


def test_error_keeps_line_breaks_and_drops_other_control_characters(run_command, monkeypatch):
    def raise_questions(*arguments, **options):
        raise OpenQuestions(
            [
                Question("Odd \x1b[2J age.", code="age-unit", parameter="age_unit"),
                Question("Two tests.", code="test", parameter="model", choices={"a b": "a b"}),
            ]
        )

    monkeypatch.setattr("faceperc.score.run", raise_questions)
    code, _, errors = run_command("score lab.csv")
    assert code == 2
    assert errors.splitlines()[1:] == [
        "1. Odd  [2J age. Answer with --age-unit.",
        '2. Two tests. Answer with --with "a b".',
    ]


@pytest.mark.parametrize("output_option", ["", "--json"])
def test_printed_notes_include_advice_as_options(run_command, tmp_path, output_option):
    (tmp_path / "both.csv").write_text("age,sex,BFRT,CFMT\n25,F,45,60\n")
    output = run_command(f"score both.csv --with bfrt --with cfmt --report a.html {output_option}")[
        1
    ]
    assert "Give --correlation." in output
    report = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "no composite and no base rate" in report
    assert "--correlation" not in report


@pytest.mark.parametrize(
    ("line", "forbidden_modules"),
    [
        ("--help", "pandas numpy"),
        ("score --with bfrt --with cfmt --age 25 --raw 40 --raw 50", "altair scipy.stats emcee"),
    ],
)
def test_command_does_not_import_unneeded_modules(line, forbidden_modules):
    command = [sys.executable, "-X", "importtime", "-m", "faceperc", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {row.split("|")[-1].strip() for row in log.splitlines()} & set(
        forbidden_modules.split()
    )
