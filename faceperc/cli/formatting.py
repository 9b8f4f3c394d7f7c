"""The command line's spelling of the options and commands that messages refer to."""

import re
import shlex

from faceperc.base.message import Command, Option

_OPTION_ALIASES = {("adapt", "model"): "with", ("score", "model"): "with"}
_NEGATED_FLAGS = {"lower_is_better": "--higher-is-better"}
_UNQUOTED_VALUE = re.compile(r"[\w.:=+/-]+")
# What bash or PowerShell still interprets between double quotes.
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r'["$`“”]|![^=\s]|\\\\|\\\Z')


def format_for_command_line(reference: Option | Command, command_name: str = "") -> str:
    """Spell a reference as it is typed after `faceperc COMMAND_NAME`.

    >>> format_for_command_line(Option("age", "8;6"))
    '--age "8;6"'
    >>> format_for_command_line(Option("model", "norms.json"), "score")
    '--with norms.json'
    """
    if isinstance(reference, Command):
        return f"`faceperc {reference.name}`"
    name = _OPTION_ALIASES.get((command_name, reference.name), reference.name).replace("_", "-")
    match reference.value:
        case None | True:
            return f"--{name}"
        case False:
            return _NEGATED_FLAGS.get(reference.name, f"--no-{name}")
        case tuple(values):
            return " ".join(f"--{name} {quote_argument(str(value))}" for value in values)
        case value:
            return f"--{name} {quote_argument(str(value))}"


def quote_argument(value: str) -> str:
    """Quote `value` so that bash, cmd.exe and PowerShell all pass it as one argument.

    No quoting of `$`, a backtick or a double quote suits all three shells. Such a value, which may
    be a header from someone else's file, gets single quotes, so that bash and PowerShell do not
    evaluate it.
    """
    if _UNQUOTED_VALUE.fullmatch(value):
        return value
    return shlex.quote(value) if _ACTIVE_IN_DOUBLE_QUOTES.search(value) else f'"{value}"'
