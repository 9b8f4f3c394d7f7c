"""The manual's and the help's commands mean the same in bash, cmd.exe and PowerShell 5.1."""

import re
from pathlib import Path

import pytest
import typer.main

from faceperc.cli.main import build_commands

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if page.name != "self-hosting.md"
]
# Between double quotes, bash and PowerShell expand $ and backticks, and cmd.exe expands %NAME%.
ARGUMENT = r"""(?:[\w.:=+/-]+|"(?:[^"$`\\%!]|!=|%(?![^%]*%))+")"""
PORTABLE_COMMAND = re.compile(rf"(?:faceperc|python|pip|pytest)(?: +{ARGUMENT})*")
SINGLE_QUOTED_VALUE = re.compile(r"(?<!\w)'[^']+'(?!\w)")
UNQUOTED_SEPARATOR = re.compile(r'--[a-z-]+ [^\s"]*[,;]\w')


def find_block_lines(page, language):
    text = page.read_text(encoding="utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if line]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_sh_blocks_are_portable(page):
    lines = find_block_lines(page, "sh")
    assert [line for line in lines if not PORTABLE_COMMAND.fullmatch(line)] == []


@pytest.mark.parametrize(
    "line",
    [
        "faceperc a && faceperc b",
        "faceperc score --age '8;6'",
        "faceperc score --age 8;6",
        "faceperc calibrate --blocks 18,30",
        "faceperc calibrate --items q*",
        "faceperc score \\",
        'faceperc score "$FILE"',
        'faceperc score "%FILE%"',
        "printf a",
    ],
)
def test_unportable_command_is_detected(line):
    assert not PORTABLE_COMMAND.fullmatch(line)


def test_readme_has_the_same_commands_for_windows():
    expected = [
        line.replace("python3.14", "py -3.14").replace(".venv/bin/", ".venv\\Scripts\\")
        for line in find_block_lines(ROOT / "README.md", "bash")
    ]
    assert find_block_lines(ROOT / "README.md", "bat") == expected
    assert expected[0] == f"py -{(ROOT / '.python-version').read_text().strip()} -m venv .venv"
    assert not re.search(r"[&;']", " ".join(expected))


def test_help_texts_quote_values_portably():
    for command in typer.main.get_command(build_commands()).commands.values():
        for text in filter(None, [command.help, *(parameter.help for parameter in command.params)]):
            assert not SINGLE_QUOTED_VALUE.search(text), text
            assert not UNQUOTED_SEPARATOR.search(text), text
