"""The text labels of ratings: the common ordered scales, and the labels that mean no rating."""

import re
import unicodedata
from functools import cache

from faceperc.io.cells import parse_number

_NUMBER = r"(?P<number>[-+−]?\d{1,4})"
_TEXT = r"(?P<text>[^\W\d_].*?)"
_NUMBERED_LABELS = (
    re.compile(rf"[(\[]?{_NUMBER} ?[-–—=:.,)\](] ?{_TEXT}\)?"),
    re.compile(rf"{_TEXT} ?[(\[=] ?{_NUMBER}[)\]]?"),
)
"""Such as "1 - Never" and "Never (1)"."""
_SPACED_LABELS = (re.compile(rf"{_NUMBER} {_TEXT}"), re.compile(rf"{_TEXT} {_NUMBER}"))
"""Such as "1 Never". These need a known label, because "6 months" is not the sixth rating."""

_SYNONYMS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"^i ": "",
        r"^((?:dis)?agree) (strongly|completely|totally|somewhat|slightly|moderately|a little)$": (
            r"\2 \1"
        ),
        r"^(completely|totally|definitely) ((dis)?agree)$": r"strongly \2",
        r"^(slightly|mildly|a little|tend to) ((dis)?agree)$": r"somewhat \2",
        r"^(neither( \w+ n?or \w+)?|undecided|neutral no opinion)$": "neutral",
        r"^seldom$": "rarely",
        r"^hardly ever$": "almost never",
        r"^a little bit$": "a little",
    }.items()
)
_NON_RESPONSE = re.compile(
    r"(prefer|would rather|rather|choose) not( to)?( \w+)?|(do not|dont) (know|wish to \w+)|dk|"
    r"(not|non) applicable|does(nt| not) apply|refus(ed|al)( to \w+)?|declined?( to \w+)?|"
    r"(no|not) (answer|answered|response|asked|stated)|skipped|missing|(cant|cannot) say|"
    r"keine angabe|na|n a"
)

# Each pair of poles, and the modifiers of each scale from the extreme to the middle.
_BIPOLAR_SCALES = {
    ("disagree", "agree"): (
        "|strongly,|strongly,somewhat|strongly,moderately|strongly,,somewhat|"
        "strongly,moderately,somewhat|,somewhat"
    ),
    ("dissatisfied", "satisfied"): "very,|very,somewhat|extremely,somewhat|very,,somewhat",
    ("unlikely", "likely"): "very,|very,somewhat|extremely,somewhat|very,,somewhat",
}
_UNIPOLAR_SCALES = (
    "never, sometimes, often",
    "never, sometimes, always",
    "rarely, sometimes, often",
    "never, rarely, sometimes, often",
    "never, sometimes, often, always",
    "never, sometimes, usually, always",
    "never, sometimes, often, almost always",
    "almost never, sometimes, often, almost always",
    "never, rarely, sometimes, often, always",
    "never, rarely, sometimes, often, very often",
    "never, rarely, sometimes, often, almost always",
    "never, rarely, sometimes, usually, always",
    "never, rarely, sometimes, frequently, always",
    "never, rarely, sometimes, very often, always",
    "never, rarely, sometimes, most of the time, always",
    "never, rarely, occasionally, often, always",
    "never, rarely, occasionally, frequently, always",
    "never, rarely, occasionally, frequently, very frequently",
    "never, very rarely, occasionally, quite often, very often",
    "never, almost never, sometimes, often, almost always",
    "never, almost never, sometimes, fairly often, very often",
    "never, sometimes, about half the time, most of the time, always",
    "never, rarely, sometimes, often, very often, always",
    "never, very rarely, rarely, occasionally, frequently, very frequently, always",
    "none of the time, a little of the time, some of the time, most of the time, all of the time",
    "none of the time, rarely, some of the time, often, all of the time",
    "not at all, several days, more than half the days, nearly every day",
    "not at all, a little, somewhat, quite a bit, very much",
    "not at all, a little, moderately, quite a bit, extremely",
    "not at all, slightly, moderately, very, extremely",
    "not at all, somewhat, moderately so, very much so",
    "not true, somewhat true, certainly true",
    "none, mild, moderate, severe",
    "none, mild, moderate, severe, very severe",
    "poor, fair, good, very good, excellent",
    "very poor, poor, fair, good, very good",
    "no, sometimes, yes",
    "no, maybe, yes",
)


def normalize_rating_label(text: str) -> str:
    """Return a spelling without case, punctuation or synonyms: "Agree strongly!" has one."""
    text = re.sub(r"['’]", "", unicodedata.normalize("NFKC", text).casefold())
    label = " ".join(re.findall(r"[<>≤≥+]|[^\W_]+", text)) or text
    for pattern, replacement in _SYNONYMS:
        label = pattern.sub(replacement, label)
    return label


def is_non_response(label: str) -> bool:
    """Return whether the normalized `label` declines to rate, as "prefer not to say" does."""
    return bool(_NON_RESPONSE.fullmatch(label))


@cache
def list_known_scales() -> tuple[tuple[str, ...], ...]:
    """List the normalized labels of each common scale in ascending order, shortest scale first."""
    scales = [tuple(scale.split(", ")) for scale in _UNIPOLAR_SCALES]
    for poles, variants in _BIPOLAR_SCALES.items():
        for variant in variants.split("|"):
            low, high = (
                [f"{word} {pole}".strip() for word in variant.split(",")] for pole in poles
            )
            scales += [(*low, *middle, *high[::-1]) for middle in ((), ("neutral",))]
    return tuple(sorted(scales, key=len))


def is_known_label(label: str) -> bool:
    """Return whether the normalized `label` belongs to a common scale."""
    return any(label in scale for scale in list_known_scales())


def split_numbered_label(text: str) -> tuple[float, str]:
    """Split a label such as "1 - Never" into its number and its text, or else NaN and `text`."""
    for pattern in (*_NUMBERED_LABELS, *_SPACED_LABELS):
        if (match := pattern.fullmatch(text)) and (
            pattern in _NUMBERED_LABELS or is_known_label(normalize_rating_label(match["text"]))
        ):
            return parse_number(match["number"]), match["text"]
    return float("nan"), text
