"""What a column's name indicates about its role and its test. Nothing here reads the values."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from faceperc.instruments.registry import INSTRUMENTS


def build_vocabulary(text: str) -> frozenset[str]:
    """Return the set of the space-separated words in `text`."""
    return frozenset(text.split())


YEARS = build_vocabulary("years year yrs yr yy y jahre ans anos")
MONTHS = build_vocabulary("months month mos mo mths mth mm m monate mois meses")
WEEKS = build_vocabulary("weeks week wks wk")
DAYS = build_vocabulary("days day")
PERCENT = build_vocabulary("% percent percentage pct perc prozent")
SCORE = build_vocabulary(
    "raw rawscore score scores total totalscore sum correct accuracy acc points rohwert"
)
STOP_WORDS = build_vocabulary("of in at the on what is your s")
RAW = build_vocabulary("raw rawscore")
NON_ITEM_WORDS = build_vocabulary(
    "rt rts time times timing latency duration ms onset click clicks submit confidence conf "
    "practice prac pract example demo catch attention consent sex gender female male age"
)
OTHER_TEST = "other"
"""The name that `find_named_tests` returns for a test that has no registered instrument."""

_OTHER_TEST_NAMES = build_vocabulary("cfpt ccmt gfmt ofmt pi iq")
# Above the column limit, so that one table's names stay cached.
_CACHE_SIZE = 8192
_ROLE_NAMES = {
    "id": "id participantid subjectid participant subject subj sub subid subjid pid ppt "
    "participantcode participantnumber subjectnr subjectnumber personid person patientid patient "
    "childid studentid caseid participantpublicid participantprivateid prolificpid prolificid "
    "workerid responseid recordid runid vp proband sujet code child name",
    "sex": "sex sexbirth sexassignedbirth gender genderidentity geschlecht sexe sexo genero "
    "geslacht mf female isfemale male ismale",
    "birth": "dob birth birthdate datebirth birthday born geburtsdatum",
    "tested": "testdate datetest datetested tested testingdate datetesting dot assessmentdate "
    "dateassessment sessiondate visitdate testdatum date recordeddate",
}
_NON_PERSON_WORDS = build_vocabulary(
    "item trial stimulus stim face target image picture word question block condition site group "
    "school class task node experiment examiner study session"
)
"""Entities other than a person that can have an ID column."""
_AGE = build_vocabulary("age alter edad eta leeftijd")
_PERSON_QUALIFIERS = build_vocabulary(
    "participant subject child patient chronological biological decimal test testing visit "
    "assessment demo demographics"
)


@lru_cache(_CACHE_SIZE)
def split_words(name: str) -> tuple[str, ...]:
    """Split a name into lower-case words and numbers: "AgeMonths_02" has age, months and 2."""
    unaccented = "".join(
        character
        for character in unicodedata.normalize("NFKD", name)
        if not unicodedata.combining(character)
    )
    separated = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", unaccented)
    words = re.findall(r"[^\W\d_]+|[0-9]+|%", separated.casefold())
    return tuple(word.lstrip("0") or "0" for word in words)


@lru_cache(_CACHE_SIZE)
def normalize_name(name: str) -> str:
    """Remove a name's case, punctuation and zero padding, so that "Item_01" equals "item1"."""
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", " ".join(split_words(name))) or name


def clear_name_caches() -> None:
    """Clear the caches of names, which may hold a cell that was tried as a header."""
    split_words.cache_clear()
    normalize_name.cache_clear()


def has_word(name: str, vocabulary: frozenset[str]) -> bool:
    """Return whether any word of `name` is in `vocabulary`."""
    return not vocabulary.isdisjoint(split_words(name))


def get_stem(name: str) -> str:
    """Return a name with "#" for each number, which the columns of one series share."""
    return re.sub(r"[0-9]+", "#", normalize_name(name))


def find_series(columns: Iterable[str]) -> list[list[str]]:
    """Find the sets of two or more columns whose names differ only in their numbers."""
    by_stem = defaultdict(list)
    for column in columns:
        by_stem[get_stem(column)].append(column)
    return [members for stem, members in by_stem.items() if "#" in stem and len(members) > 1]


def match_column(columns: Sequence[str], name: str) -> str | None:
    """Return the one column that `name` matches in any case and with any punctuation."""
    for normalize in (str, str.casefold, normalize_name):
        matches = [column for column in columns if normalize(column) == normalize(name)]
        if len(matches) == 1:
            return matches[0]
    normalized = normalize_name(name)
    matches = matches or [
        column for column in columns if normalize_name(_strip_brackets(column)) == normalized
    ]
    return matches[0] if len(matches) == 1 else None


def find_first_column(columns: Sequence[str], names: str) -> str | None:
    """Return the one of `columns` that matches the earliest of `names`, or None.

    `names` holds normalized names, separated by spaces.
    """
    by_name = {normalize_name(column): column for column in reversed(columns)}
    return next((by_name[name] for name in names.split() if name in by_name), None)


def find_role_columns(columns: Sequence[str], role: str) -> list[str]:
    """Find the `columns` that have the most conventional name for `role`.

    `role` is "id", "sex", "birth" or "tested". At most one ID column is returned.
    """
    ignored_words = (
        STOP_WORDS | _PERSON_QUALIFIERS | {"code", "mf"} if role == "sex" else STOP_WORDS
    )
    by_name = defaultdict(list)
    for column in columns:
        words = split_words(_strip_brackets(column))
        by_name["".join(word for word in words if word not in ignored_words)].append(column)
    matches = next((by_name[name] for name in _ROLE_NAMES[role].split() if name in by_name), [])
    if role != "id":
        return matches
    id_columns = (
        column
        for column in columns
        if "id" in split_words(column) and not has_word(column, _NON_PERSON_WORDS)
    )
    return (matches or list(id_columns))[:1]


def find_age_columns(columns: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the `columns` that are named as an age, and those named as an age in months.

    An age in days or weeks counts only if there is no other.
    """
    ages: list[str] = []
    months: list[str] = []
    year_columns, day_columns = [], []
    for column in columns:
        words = set(split_words(strip_copy_number(column))) - STOP_WORDS - _PERSON_QUALIFIERS
        if words & _AGE and words & (WEEKS | DAYS) and words <= _AGE | WEEKS | DAYS:
            day_columns.append(column)
        if not words or not words <= _AGE | YEARS | MONTHS:
            continue
        if words & _AGE:
            (months if words & MONTHS and not words & YEARS else ages).append(column)
        elif words == {"months"}:
            months.append(column)
        elif words == {"years"}:
            year_columns.append(column)
    return ages or year_columns or ([] if months else day_columns), months


@dataclass(frozen=True)
class InstrumentVocabulary:
    """The words of one instrument.

    Attributes
    ----------
    names : frozenset of str
        Words that each name the instrument.
    phrases : tuple of frozenset
        Sets of words that name it if all of them are present.
    header_words : frozenset of str
        Every word that is specific to the header of its total, including the above.
    """

    names: frozenset[str]
    phrases: tuple[frozenset[str], ...]
    header_words: frozenset[str]


@cache
def load_vocabularies() -> dict[str, InstrumentVocabulary]:
    """Map the name of each registered instrument to its vocabulary.

    This imports the definitions and scipy, so it is deferred until a name is looked up.
    """
    vocabularies = {}
    for name, instrument in INSTRUMENTS.items():
        # A name such as "abc20" is several words in a header.
        spellings = [split_words(spelling) for spelling in (name, *instrument.aliases.split())]
        names = frozenset(words[0] for words in spellings if len(words) == 1)
        phrases = [frozenset(words) for words in spellings if len(words) > 1]
        if instrument.full_name:
            phrases.append(frozenset(split_words(instrument.full_name)))
        header_words = names.union(*phrases, split_words(instrument.header_words))
        vocabularies[name] = InstrumentVocabulary(names, tuple(phrases), header_words)
    return vocabularies


@cache
def load_instrument_words() -> frozenset[str]:
    """Return the words that each name a registered instrument."""
    return frozenset().union(*(vocabulary.names for vocabulary in load_vocabularies().values()))


def find_named_tests(text: str) -> set[str]:
    """Find the registered instruments that `text` names, and `OTHER_TEST` if it names another.

    A name of several words takes precedence over single words.
    """
    words, vocabularies = set(split_words(text)), load_vocabularies().items()
    if tests := {
        name for name, vocabulary in vocabularies if any(map(words.issuperset, vocabulary.phrases))
    }:
        return tests
    tests = {name for name, vocabulary in vocabularies if words & vocabulary.names}
    if (words & _OTHER_TEST_NAMES) - load_instrument_words():
        tests.add(OTHER_TEST)
    return tests


def is_test_name(name: str) -> bool:
    """Return whether `name` is that of a registered instrument."""
    return name in INSTRUMENTS


def get_test_label(name: str) -> str:
    """Return the label by which messages refer to the test `name`."""
    return INSTRUMENTS[name].label if name in INSTRUMENTS else name.upper()


def count_roles(names: Sequence[str]) -> int:
    """Count the roles that `names` would fill, which distinguishes a header from a title."""
    names = [name for name in names if normalize_name(name) not in ("female", "male")]
    score_words = SCORE | PERCENT | load_instrument_words()
    has_score = any(words and set(words) <= score_words for words in map(split_words, names))
    roles = [find_role_columns(names, role) for role in _ROLE_NAMES]
    return sum(map(bool, [*roles, any(find_age_columns(names)), has_score]))


def strip_copy_number(column: str) -> str:
    """Remove the " (2)" that was appended to a duplicate name."""
    return re.sub(r" \([2-9]\)$", "", column)


def _strip_brackets(column: str) -> str:
    return re.sub(r"[(\[].*", "", column)
