"""Options that differ between tests which are scored together, stated as "TEST=VALUE"."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.options import split_names
from faceperc.data.questions import QuestionCollector
from faceperc.data.source import Source
from faceperc.io.cells import is_number, quote_values
from faceperc.io.column_names import normalize_name

type TestAliases = Sequence[Sequence[str]]
"""For each test, the names by which a user may refer to it. Messages use the first."""

_TEST_OPTIONS = ("score", "unit", "items", "direction")


def find_test_index(name: str, aliases: TestAliases) -> int | None:
    """Return the index of the one test that `name` refers to, in any case or punctuation."""
    normalized = normalize_name(name.strip())
    for alias_count in (1, None):
        indices = [
            index
            for index, names in enumerate(aliases)
            if normalized in map(normalize_name, names[:alias_count])
        ]
        if len(indices) == 1:
            return indices[0]
    return None


def require_test_index(parameter: str, name: str, aliases: TestAliases) -> int:
    """Return the index of the test `name`, which the option `parameter` mentions."""
    if (index := find_test_index(name, aliases)) is None:
        raise InputError(
            t"{Option(parameter)} names the test '{name.strip()}', but the tests are "
            t"{quote_values([names[0] for names in aliases], 12)}.",
            code="invalid-option",
        )
    return index


def split_values(value: object, column_names: Sequence[str] = ()) -> list[str]:
    """List an option's texts. A mapping gives "KEY=VALUE", and other text is split at commas.

    A number with a decimal comma or one of `column_names` stays whole, with or without a key.
    """
    if isinstance(value, Mapping):
        return [f"{key}={element}" for key, element in value.items()]
    texts = []
    for text in map(str, to_list(value)):
        unscoped = text.partition("=")[2] or text
        is_whole = is_number(unscoped) or unscoped in column_names
        texts += [text] if is_whole else split_names(text, column_names)
    return texts


def assign_test_values(
    parameter: str, value: object, aliases: TestAliases, column_names: Sequence[str] = ()
) -> tuple[list[str | None], list[str]]:
    """Split the `value` of an option into each test's "TEST=VALUE", and the values without a test.

    A text that is one of `column_names` names no test, even if it contains "=".
    """
    values: list[str | None] = [None] * len(aliases)
    unassigned = []
    for text in split_values(value, column_names):
        name, separator, stated = text.partition("=")
        if not separator or text in column_names:
            unassigned.append(text)
        elif values[index := require_test_index(parameter, name, aliases)] in (None, stated):
            values[index] = stated.strip()
        else:
            raise InputError(
                t"{Option(parameter)} has two values for '{aliases[index][0]}': "
                t"'{values[index]}' and '{stated}'.",
                code="repeated-option",
            )
    return values, unassigned


@contextmanager
def scope_to_test(source: Source, test: str) -> Iterator[Source]:
    """Yield `source` with the options of `test`. A question's choices then name that test.

    The test's score column is not among them: `MeasureRequest.column` states it.
    """
    options, prefix = source.options, f"{test}="
    units = [str(unit).removeprefix(prefix) for unit in to_list(options.unit)]
    items = options.items
    if scoped_items := [text for text in map(str, to_list(items)) if "=" in text]:
        own_items = [text.removeprefix(prefix) for text in scoped_items if text.startswith(prefix)]
        items = ",".join(own_items) or None
    with scope_questions(test, source.columns):
        yield replace(source, options=replace(options, score=None, unit=units, items=items))


@contextmanager
def scope_questions(test: str, columns: Sequence[str] = ()) -> Iterator[None]:
    """Make the choices of the block's questions name `test`. An open choice offers `columns`."""
    collector = QuestionCollector()
    with collector.collect_questions():
        yield
    collector.questions = [
        _scope_question_to_test(question, columns, test) for question in collector.questions
    ]
    collector.raise_questions()


def _scope_question_to_test(question: Question, columns: Sequence[str], test: str) -> Question:
    choices = question.choices
    if not choices and question.parameter == "score":
        choices = {column: column for column in columns}
    # An answer for one stacked file is already specific enough.
    if question.parameter not in _TEST_OPTIONS or any(
        isinstance(value, tuple) for value in choices
    ):
        return question
    return Question(
        question.message,
        code=question.code,
        parameter=question.parameter,
        choices={(f"{test}={value}",): meaning for value, meaning in choices.items()},
    )
