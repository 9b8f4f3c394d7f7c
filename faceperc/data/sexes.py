"""Resolves and applies the coding of sex, from words, a header's legend or stated codes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.request import SEXES, SexRequest
from faceperc.data.source import Source
from faceperc.io.cells import Cells, is_number, normalize_label, quote_values
from faceperc.io.column_names import build_vocabulary, normalize_name

FEMALE = build_vocabulary(
    "f female females fem woman women girl girls w weiblich frau mädchen femme fille féminin "
    "mujer niña femenino feminino femmina vrouw ж"
)
MALE = build_vocabulary(
    "m male males man men boy boys männlich mann junge homme garçon masculin hombre masculino "
    "niño maschio м"
)
COMMON_PROPORTION = 0.15
"""A label on this proportion of the rows may be a spelling of female or male."""

_OTHER_SEX = re.compile(
    r"^(x|o|d|u|n|nb|nd|ns|none|unk)$|other|another|binary|binär|divers|prefer|say|unknown|trans|"
    r"queer|fluid|agender|inter|declin|refus|not |unspec|undiscl|revoked|expired|autre|otro|angabe"
)
_SURVEY_AFFIX = re.compile(r"^(\d ?[-=.:] ?|cis(gender)?[ -])| \(.*\)$")
"""The affixes that surveys add, as in "2 - Female" or "Woman (cisgender)"."""
_COMPLEMENTARY_CODES = {
    "0": ("1",),
    "1": ("0", "2"),
    "2": ("1",),
    "true": ("false",),
    "yes": ("no",),
}
"""For the code of one sex, the conventional codes of the other."""


@dataclass(frozen=True)
class SexPlan:
    """`coding` maps each cell label that is one of the two `labels` to its index."""

    column: str
    coding: Mapping[str, int]
    labels: tuple[str, str]
    spellings: Mapping[str, str]

    def format_description(self) -> str:
        """Describe the plan for a note."""
        meanings = {1: self.labels[1], 0: self.labels[0], None: "another or unknown"}
        parts = [
            f"{quote_values(texts, 3)} as {meaning}"
            for index, meaning in meanings.items()
            if (
                texts := [
                    text
                    for label, text in self.spellings.items()
                    if self.coding.get(label) == index
                ]
            )
            and texts != [meaning]
        ]
        return f"Sex: column '{self.column}'" + (f", with {'; '.join(parts)}." if parts else ".")


@dataclass(frozen=True)
class Sexes:
    """`female` is 1 for `labels[1]`, 0 for `labels[0]`, and NaN for another or an unknown sex."""

    female: Floats
    labels: tuple[str, str]


def resolve_sex(source: Source, request: SexRequest) -> SexPlan | None:
    """Resolve the plan, or return None if the table has no sex."""
    column = source.find_column("sex", "the sex")
    if not column:
        return None
    cells = source.get_cells(column)
    levels = cells.get_levels()
    if request.labels is not None and request.labels != SEXES:
        coding = _match_model_labels(column, levels, request.labels)
        return SexPlan(column, coding, (request.labels[0], request.labels[1]), levels)
    coding = decode_sex_words(levels) | _decode_heading(column, source.get_heading(column))
    if source.options.male is not None or source.options.female is not None:
        coding = _add_stated_codes(source, column, levels, coding)
    elif unknown_labels := _find_ambiguous_labels(source, cells, coding):
        if request.labels is None and len(levels) > 1 and not set(levels) & set(coding):
            first, second = sorted(list(levels)[:2])
            return SexPlan(column, {first: 0, second: 1}, (levels[first], levels[second]), levels)
        if request.labels is not None or len(levels) > 1:
            raise _build_label_question(source, column, levels, coding, unknown_labels)
    return SexPlan(column, coding, SEXES, levels)


def apply_sex_plan(source: Source, plan: SexPlan) -> Sexes:
    """Read each row's sex."""
    cells = source.get_cells(plan.column)
    distinct = np.array([plan.coding.get(label, np.nan) for label in cells.labels], dtype=float)
    return Sexes(np.where(cells.is_blank, np.nan, distinct)[cells.codes], plan.labels)


def _match_model_labels(
    column: str, levels: dict[str, str], labels: Sequence[str]
) -> dict[str, int]:
    coding = {normalize_label(label): index for index, label in enumerate(labels)}
    unknown_labels = set(levels) - set(coding)
    is_shifted = "0" in unknown_labels or (set(coding) == {"0", "1"} and set(levels) == {"1", "2"})
    if is_shifted or (unknown_labels and unknown_labels == set(levels)):
        raise InputError(
            f"Column '{column}' gives sex as {quote_values(sorted(levels.values()))}, but these "
            f"norms were fitted with {quote_values(labels)}. Use the norms' codes.",
            code="sex-labels",
        )
    return coding


def decode_sex_words(levels: dict[str, str]) -> dict[str, int]:
    """Map each of `levels` that is a word for a sex to 1 for female, or 0 for male."""
    words = {label: _SURVEY_AFFIX.sub("", label) for label in levels}
    coding = {label: int(word in FEMALE) for label, word in words.items() if word in FEMALE | MALE}
    if "h" in levels and ("f" in levels) != ("m" in levels):
        # H is homme beside F. Beside M it is hombre, and that M may be mujer.
        return (
            coding | {"h": 0}
            if "f" in levels
            else {label: index for label, index in coding.items() if label != "m"}
        )
    return coding


def _decode_heading(column: str, heading: str) -> dict[str, int]:
    """Decode a column called "female", or a legend such as "Sex (1 = male, 2 = female)"."""
    if (name := normalize_name(column).removeprefix("is")) in SEXES:
        named_index = SEXES.index(name)
        return dict.fromkeys(("1", "true", "yes"), named_index) | dict.fromkeys(
            ("0", "false", "no"), 1 - named_index
        )
    pairs = re.findall(r"(\d) ?[=:] ?([^\W\d]+)", heading.casefold())
    if re.match(r"[^=]*[^\W\d] ?= ?\d", heading):
        pairs = [pair[::-1] for pair in re.findall(r"([^\W\d]+) ?= ?(\d)", heading.casefold())]
    return {code: int(word in FEMALE) for code, word in pairs if word in FEMALE | MALE}


def _add_stated_codes(
    source: Source, column: str, levels: dict[str, str], coding: dict[str, int]
) -> dict[str, int]:
    male, female = (
        None if code is None else normalize_label(code)
        for code in (source.options.male, source.options.female)
    )
    if female == male:
        message = t"{Option('male')} and {Option('female')} must differ, but both are '{male}'."
        raise InputError(message, code="invalid-option")
    stated = {code: index for index, code in enumerate((male, female)) if code is not None}
    unknown_labels = [label for label in levels if label not in coding | stated]
    if male is not None and female is not None:
        return coding | stated
    code, other_index = (female, 0) if female is not None else (male, 1)
    complementary_labels = [
        label
        for label in unknown_labels
        if label in _COMPLEMENTARY_CODES.get(str(code), unknown_labels)
        and not _OTHER_SEX.search(label)
    ]
    has_other = other_index in map((coding | stated).get, levels)
    if has_other and (code in coding or code not in _COMPLEMENTARY_CODES):
        return coding | stated
    if len(complementary_labels) > 1 or (
        unknown_labels and not complementary_labels and set(unknown_labels) == set(levels)
    ):
        raise Question(
            f"Column '{column}' gives sex as {quote_values(sorted(levels.values()))}, and it is "
            f"not known which of these is {SEXES[other_index]}.",
            code="sex-labels",
            parameter=SEXES[other_index],
            choices={
                levels[label]: levels[label]
                for label in sorted(complementary_labels or unknown_labels)
            },
        )
    return coding | stated | dict.fromkeys(complementary_labels, other_index)


def _find_ambiguous_labels(source: Source, cells: Cells, coding: dict[str, int]) -> list[str]:
    """Find the unrecognised labels that could be one of the two sexes."""
    if source.is_accepted("sex-labels"):
        return []
    levels = cells.get_levels()
    has_both = {0, 1} <= set(map(coding.get, levels))
    labels, filled_count = np.array(cells.labels), cells.row_filled.sum()

    def is_ambiguous(label: str) -> bool:
        row_count = cells.counts[labels == label].sum()
        is_code = is_number(label) or len(label) < 3 or label in ("true", "false")
        if has_both:
            return bool(row_count >= max(2, COMMON_PROPORTION * filled_count))
        return is_code or bool(row_count >= COMMON_PROPORTION * filled_count)

    unknown_labels = (label for label in list(levels)[:20] if label not in coding)
    return [
        label for label in unknown_labels if not _OTHER_SEX.search(label) and is_ambiguous(label)
    ]


def _build_label_question(
    source: Source,
    column: str,
    levels: dict[str, str],
    coding: dict[str, int],
    unknown_labels: list[str],
) -> Question:
    recognized_codes = set(map(coding.get, levels))
    parameter = "male" if 1 in recognized_codes and 0 not in recognized_codes else "female"
    texts = sorted(levels[label] for label in unknown_labels)
    may_be_garbled = (
        "encoding" in source.metadata.get("guesses", {}) and not "".join(texts).isascii()
    )
    encoding = t" If it is garbled, correct {Option('encoding')}." if may_be_garbled else ""
    return Question(
        t"Column '{column}' gives sex as {quote_values(texts)}, which is not recognised, and a "
        t"wrong guess would change the scores.{encoding} If that is neither sex, use "
        t"{Option('accept', 'sex-labels')}. Which label is {parameter}?",
        code="sex-labels",
        parameter=parameter,
        choices={text: text for text in texts},
    )
