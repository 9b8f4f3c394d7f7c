"""Static checks that messages refer to options and commands in the typed form only."""

import ast
import re
from pathlib import Path

import typer.main

import faceperc
from faceperc.base.message import Option
from faceperc.cli.formatting import format_for_command_line
from faceperc.cli.main import build_commands
from faceperc.dashboard.labels import CONTROL_LABELS, PAGE_TITLES

ROOT = Path(__file__).parents[1]
SOURCE_PATHS = [ROOT / "app.py", *ROOT.glob("faceperc/**/*.py"), *ROOT.glob("pages/**/*.py")]
CLI_COMMANDS = typer.main.get_command(build_commands()).commands
COMMAND_LINE_TEXT = re.compile(rf"(?<![\w-])--[a-z]|`faceperc (?:{'|'.join(CLI_COMMANDS)})\b")
ERROR_CODE = re.compile(r"[a-z]+(-[a-z]+)*")


def walk_code(node):
    """Yield `node` and its descendants, except docstrings."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from walk_code(child)


NODES = [
    (path.relative_to(ROOT).as_posix(), node)
    for path in SOURCE_PATHS
    for node in walk_code(ast.parse(path.read_text(encoding="utf-8")))
]


def find_calls(*names):
    return [
        (path, node)
        for path, node in NODES
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names
    ]


def find_option_names():
    """Return each literal name in an `Option`, or in the `parameter` of an error."""
    arguments = [call.args[0] for _, call in find_calls("Option")]
    for _, call in find_calls("InputError", "Question"):
        arguments += [keyword.value for keyword in call.keywords if keyword.arg == "parameter"]
    names = {argument.value for argument in arguments if isinstance(argument, ast.Constant)}
    assert {"max_score", "priors", "second_sd"} <= names
    return names


def test_no_string_literal_spells_an_option_or_a_command():
    violations = [
        f"{path}:{node.lineno}: {node.value}"
        for path, node in NODES
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and not path.startswith("faceperc/cli/")
        and COMMAND_LINE_TEXT.search(node.value)
    ]
    assert violations == []


def test_no_f_string_interpolates_a_reference():
    violations = [
        f"{path}:{node.lineno}"
        for path, node in NODES
        if isinstance(node, ast.FormattedValue)
        and re.match(r"(Option|Command|Message)\(", ast.unparse(node.value))
    ]
    assert violations == []


def test_every_input_error_has_a_kebab_case_code():
    for path, call in find_calls("InputError", "Question"):
        codes = [keyword.value for keyword in call.keywords if keyword.arg == "code"]
        assert codes, f"{path}:{call.lineno}"
        if isinstance(codes[0], ast.Constant):
            assert ERROR_CODE.fullmatch(codes[0].value), f"{path}:{call.lineno}"


def test_every_option_has_a_dashboard_label():
    assert find_option_names() - CONTROL_LABELS.keys() == set()


def test_every_option_exists_on_the_command_line():
    flags = {flag for command in CLI_COMMANDS.values() for p in command.params for flag in p.opts}
    for name in find_option_names():
        spellings = {format_for_command_line(Option(name, value)) for value in (True, False)}
        assert spellings & flags, name


def test_every_command_reference_exists_in_all_front_ends():
    for _, call in find_calls("Command"):
        name, function = map(ast.literal_eval, call.args)
        assert name in CLI_COMMANDS
        assert name in PAGE_TITLES
        assert function in faceperc.__all__
