"""The tests that the option `model` lists, each with a distinct name and label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import PurePath
from typing import Any

from faceperc.analyses.models import ModelSource, resolve_instrument
from faceperc.analyses.score.options import ModelSources
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.instruments.registry import INSTRUMENTS
from faceperc.instruments.schema import Instrument
from faceperc.io.column_names import build_vocabulary, is_test_name, split_words
from faceperc.norms.model import NormModel

MAX_TEST_COUNT = 50
"""The `profile` table has two columns for each pair of tests."""
_GENERIC_WORDS = build_vocabulary("test score item items norm norms table model")
"""The words of a model's default title, and those of a file's name that do not name its test."""


@dataclass(frozen=True, eq=False)
class Member:
    """One test of those that are scored together.

    Attributes
    ----------
    name
        The name by which options refer to it, and the prefix of its columns in a battery.
    aliases
        `name`, and the other names that an option or a header may use.
    reliability
        The stated reliability of norms.
    is_reversed
        Whether a high θ on an item model is a poor score.
    """

    name: str
    instrument: Instrument[Any]
    aliases: tuple[str, ...]
    reliability: float | None = None
    is_reversed: bool = False

    @property
    def has_norms(self) -> bool:
        """Whether the model is norms, and not an item model."""
        return isinstance(self.instrument.model.parameters, NormModel)

    @property
    def has_items(self) -> bool:
        """Whether the test has an item model, which gives each person's own error."""
        return not self.has_norms or self.instrument.model.normed_items is not None


def resolve_members(model: ModelSources) -> list[Member]:
    """Load each distinct model, in the order given.

    A test is named by its key in a mapping, its published name, its file's stem or its title.
    """
    return build_members(_list_sources(model))


def build_members(sources: Sequence[tuple[str, ModelSource]]) -> list[Member]:
    """Load `sources`, each of which is a name or "", and a model."""
    if not sources:
        raise InputError(
            t"No model was given, and the headers name no test. Set {Option('model')} to "
            t"{', '.join(INSTRUMENTS)} or the path of a model file.",
            code="missing-option",
            choices={name: instrument.label for name, instrument in INSTRUMENTS.items()},
        )
    if len(sources) > MAX_TEST_COUNT:
        raise InputError(
            t"{Option('model')} takes at most {MAX_TEST_COUNT} tests, got {len(sources)}.",
            code="limit-exceeded",
        )
    members: list[Member] = []
    for stated_name, source in sources:
        members.append(_build_member(stated_name, resolve_instrument(source), members))
    if len(members) == 1:
        return members
    label_counts = Counter(member.instrument.label for member in members)
    return [
        _relabel_member(member)
        if label_counts[member.instrument.label] > 1 or not _has_title(member.instrument)
        else member
        for member in members
    ]


def _list_sources(model: ModelSources) -> list[tuple[str, ModelSource]]:
    """Pair each distinct source with the name that the user gave it, or ""."""
    if isinstance(model, Mapping):
        return [(str(name), source) for name, source in model.items()]
    sources: dict[object, tuple[str, ModelSource]] = {}
    for source in [model] if isinstance(model, str) or not isinstance(model, Sequence) else model:
        if isinstance(source, str) and set(names := source.lower().split(",")) <= set(INSTRUMENTS):
            sources |= {name: (name, name) for name in names}
        elif isinstance(source, str | PathLike):
            sources[PurePath(source)] = PurePath(source).stem, source
        else:
            sources[id(source)] = "", source
    return list(sources.values())


def _build_member(stated_name: str, instrument: Instrument[Any], earlier: list[Member]) -> Member:
    score_column = instrument.model.metadata.score_column
    title = instrument.label if _has_title(instrument) else ""
    stem = _to_identifier(stated_name or instrument.name or title or score_column) or "test"
    # The readers apply a published test's rules to whatever has its name.
    if is_test_name(stem) and stem != instrument.name:
        stem = f"own_{stem}"
    name, used_names = stem, {member.name for member in earlier}
    copy_number = 1
    while name in used_names:
        copy_number += 1
        name = f"{stem}_{copy_number}"
    short_name = " ".join(word for word in split_words(stated_name) if word not in _GENERIC_WORDS)
    aliases = [name, stated_name, title, score_column]
    if not short_name.isdigit():
        aliases.append(short_name)
    return Member(name, instrument, tuple(dict.fromkeys(filter(None, aliases))))


def _to_identifier(text: str) -> str:
    return "_".join("".join(c if c.isalnum() else " " for c in text.casefold()).split())


def _has_title(instrument: Instrument[Any]) -> bool:
    """Return whether the user or a paper named the test. A default title names its column."""
    metadata = instrument.model.metadata
    words = set(split_words(metadata.test))
    return not words & _GENERIC_WORDS or bool(
        words - _GENERIC_WORDS - set(split_words(metadata.score_column))
    )


def _relabel_member(member: Member) -> Member:
    """Label `member` by its name. Of two models of one published test, the first keeps both."""
    instrument = member.instrument
    if instrument.name == member.name:
        return member
    label = member.name.replace("_", " ").upper()
    model = replace(instrument.model, metadata=replace(instrument.model.metadata, test=label))
    return replace(member, instrument=replace(instrument, model=model, name=""))
