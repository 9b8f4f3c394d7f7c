import shutil
import subprocess

import pytest

from faceperc.base.message import Command, Option
from faceperc.cli.formatting import format_for_command_line, quote_argument


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (Option("max_score"), "--max-score"),
        (Option("max_score", 54), "--max-score 54"),
        (Option("seed", 0), "--seed 0"),
        (Option("seed", 1), "--seed 1"),
        (Option("fdr", True), "--fdr"),
        (Option("priors", False), "--no-priors"),
        (Option("model", "3pl"), "--model 3pl"),
        (Option("missing", ("9", "-99")), "--missing 9 --missing -99"),
        (Option("where", "âge=1.5/a_b:c+d"), "--where âge=1.5/a_b:c+d"),
        (Option("where", "group!=DP"), '--where "group!=DP"'),
        (Option("blocks", "18,30,24"), '--blocks "18,30,24"'),
        (Option("items", "cfmt_*"), '--items "cfmt_*"'),
        (Option("score", "CFMT (%)"), '--score "CFMT (%)"'),
        (Command("case", "compare_cases"), "`faceperc case`"),
    ],
)
def test_format_for_command_line(reference, expected):
    assert format_for_command_line(reference) == expected


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "value", ["", "8;6", "it's", "cost $US", "`my age` + sex", 'a "b"', "C:\\a b\\", "a\\\\b"]
)
def test_quoted_argument_round_trips_through_bash(value):
    command = ["bash", "-c", f"printf '[%s]' {quote_argument(value)}"]
    assert subprocess.check_output(command, text=True) == f"[{value}]"
