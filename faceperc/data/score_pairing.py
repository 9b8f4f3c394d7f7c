"""Pairs the columns that the option `score` states with the tests of a battery."""

from collections import Counter
from collections.abc import Sequence

from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.measure_options import TestAliases, assign_test_values
from faceperc.data.questions import QuestionCollector
from faceperc.io.cells import quote_values
from faceperc.io.column_names import SCORE, find_named_tests, split_words


def pair_score_columns(
    stated: object, aliases: TestAliases, columns: Sequence[str]
) -> list[str | None]:
    """Return each test's `stated` column, or None if the headers in `columns` must show it.

    "TEST=COLUMN" is taken first, and then a column whose name mentions one test. The others are
    paired in order, if there are as many as the tests that remain, or as those of them that no
    header mentions. Otherwise this asks.
    """
    paired, unpaired = assign_test_values("score", stated, aliases, columns)
    unpaired = [column for column in unpaired if column not in paired]
    named_tests = [_find_named_test(column, aliases) for column in unpaired]
    mention_counts = Counter(named_tests)
    for column, index in zip(unpaired, named_tests, strict=True):
        if index is not None and mention_counts[index] == 1 and paired[index] is None:
            paired[index] = column
    if not (unpaired := [column for column in unpaired if column not in paired]):
        return paired
    open_tests = [index for index, column in enumerate(paired) if column is None]
    if len(unpaired) > len(open_tests):
        raise InputError(
            t"{Option('score')} has more columns than there are tests: no test remains for "
            t"{quote_values(unpaired[len(open_tests) :])}. To add columns, give A+B.",
            code="repeated-option",
        )
    mentioned_tests = {_find_named_test(column, aliases) for column in columns}
    for tests in (open_tests, [index for index in open_tests if index not in mentioned_tests]):
        if len(tests) == len(unpaired):
            for index, column in zip(tests, unpaired, strict=True):
                paired[index] = column
            return paired
    names = [aliases[index][0] for index in open_tests]
    raise Question(
        f"'{unpaired[0]}' could be the score on {quote_values(names, joiner='or')}.",
        code="ambiguous-column",
        parameter="score",
        choices={(f"{name}={unpaired[0]}",): name for name in names},
    )


def check_distinct_columns(
    tests: Sequence[str],
    read_columns: Sequence[Sequence[str]],
    is_stated: Sequence[bool],
    columns: Sequence[str],
) -> None:
    """Ask for the column of each of `tests` that read another's, unless that was stated."""
    use_counts = Counter(column for used in read_columns for column in set(used))
    collector = QuestionCollector()
    for test, used, is_exempt in zip(tests, read_columns, is_stated, strict=True):
        if not is_exempt and (shared := [column for column in used if use_counts[column] > 1]):
            collector.questions.append(
                Question(
                    f"Column '{shared[0]}' would be read for '{test}' and for another test. "
                    f"Which column is the score on '{test}'?",
                    code="ambiguous-column",
                    parameter="score",
                    choices={(f"{test}={column}",): column for column in columns},
                )
            )
    collector.raise_questions()


def _find_named_test(column: str, aliases: TestAliases) -> int | None:
    """Return the test whose alias has the most words among those in `column`, if only one has."""
    words, published_tests = set(split_words(column)), find_named_tests(column)

    def count_words(alias: str) -> int:
        alias_words = set(split_words(alias))
        # Norms that were fitted to a column "total" are not named by every other test's total.
        is_mentioned = alias_words == words if alias_words <= SCORE else alias_words <= words
        return len(alias_words) if is_mentioned else int(alias in published_tests)

    word_counts = [max(map(count_words, names)) for names in aliases]
    best_count = max(word_counts)
    is_unique = best_count and word_counts.count(best_count) == 1
    return word_counts.index(best_count) if is_unique else None
