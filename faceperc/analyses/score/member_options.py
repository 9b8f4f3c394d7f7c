"""The options that take a value for each test, as "TEST=VALUE"."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from faceperc.analyses.models import resolve_instrument
from faceperc.analyses.score.members import Member
from faceperc.analyses.score.options import DIRECTIONS, LOWER_IS_BETTER, ScoreOptions
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.measure_options import (
    assign_test_values,
    find_test_index,
    scope_questions,
    split_values,
)
from faceperc.data.questions import QuestionCollector
from faceperc.instruments.registry import get_example_instrument
from faceperc.io.cells import parse_number
from faceperc.irt.model import ItemModel


def apply_member_options(members: Sequence[Member], options: ScoreOptions) -> list[Member]:
    """Give each of `members` its reliability and its direction."""
    has_norms = [member.has_norms for member in members]
    reliabilities = _assign_values(
        "reliability", options.reliability, members, [not m.has_items for m in members]
    )
    # Norms have a direction of their own, so a bare value is meant for an item model if any.
    needs_direction = [all(has_norms) or not member.has_norms for member in members]
    directions = _assign_values("direction", options.direction, members, needs_direction)
    return [
        _apply_direction(_apply_reliability(member, reliability), direction, len(members))
        for member, reliability, direction in zip(members, reliabilities, directions, strict=True)
    ]


def check_rating_directions(members: Sequence[Member], options: ScoreOptions) -> None:
    """Ask which end of each rating scale in a battery is the better, unless that was stated."""
    is_item_model = [not member.has_norms for member in members]
    if len(members) == 1 or not any(is_item_model):
        return
    directions = _assign_values("direction", options.direction, members, is_item_model)
    collector = QuestionCollector()
    for member, direction in zip(members, directions, strict=True):
        if direction or member.has_norms or not member.instrument.model.parameters.rating_scale:
            continue
        with collector.collect_questions(), scope_questions(member.name):
            raise Question(
                f"'{member.name}' is a rating scale, on which a high total may mean more ability "
                "or more difficulty. A profile needs to know which.",
                code="score-direction",
                parameter="direction",
                choices=DIRECTIONS,
            )
    collector.raise_questions()


def normalize_scopes(options: ScoreOptions, members: Sequence[Member]) -> ScoreOptions:
    """Spell each TEST in the options `unit` and `items` as the readers know it."""
    if len(members) == 1 or (options.unit is None and options.items is None):
        return options
    if not {"percent", "proportion"}.isdisjoint(to_list(options.unit)):
        example = Option("unit", f"{members[-1].name}=percent")
        raise InputError(
            t"With several tests, name the test in {Option('unit')}, as in {example}.",
            code="conflicting-options",
        )
    aliases, scopes = [member.aliases for member in members], list(map(get_scope, members))
    units = []
    for unit in split_values(options.unit):
        name, _, value = unit.rpartition("=")
        index = find_test_index(name, aliases) if name else None
        units.append(unit if index is None else f"{scopes[index]}={value}")
    items = options.items
    if isinstance(items, Mapping) or any("=" in text for text in split_values(items)):
        ranges, unassigned = assign_test_values("items", items, aliases)
        if unassigned:
            message = t"In {Option('items')}, '{unassigned[0]}' names no test, though others do."
            raise InputError(message, code="invalid-option")
        items = [f"{scope}={text}" for scope, text in zip(scopes, ranges, strict=True) if text]
    elif items is not None:
        _assign_values("items", "FIRST:LAST", members, [m.has_items for m in members])
    return replace(options, unit=units or None, items=items)


def get_scope(member: Member) -> str:
    """Return the name by which the readers know `member` in a battery."""
    return member.instrument.name or member.name


def check_subset(members: Sequence[Member], subset: str | None) -> None:
    """Raise an `InputError` unless `subset` is unset, or exactly one test has items."""
    item_model_count = sum(not member.has_norms for member in members)
    if subset and not item_model_count:
        raise InputError(
            t"{Option('subset')} applies to item models, such as the "
            t"{get_example_instrument(ItemModel).label}.",
            code="conflicting-options",
        )
    if subset and item_model_count > 1:
        raise InputError(
            t"{Option('subset')} applies to one item model, got {item_model_count}.",
            code="conflicting-options",
        )


def _assign_values(
    parameter: str, value: object, members: Sequence[Member], is_eligible: Sequence[bool]
) -> list[str | None]:
    """Return each test's value. One without a test goes to the only eligible test that is left."""
    values, unassigned = assign_test_values(parameter, value, [m.aliases for m in members])
    if not unassigned:
        return values
    indices = [index for index, stated in enumerate(values) if is_eligible[index] and not stated]
    if len(set(unassigned)) > 1 or len(indices) > 1:
        example = Option(parameter, f"{members[next(iter(indices), 0)].name}={unassigned[0]}")
        raise InputError(
            t"{Option(parameter)} takes one value for each test. Name the test, as in {example}.",
            code="conflicting-options",
        )
    # With no eligible test, the first one reports why it cannot take the value.
    values[next(iter(indices), 0)] = unassigned[0]
    return values


def _apply_reliability(member: Member, text: str | None) -> Member:
    if text is None:
        return member
    option = Option("reliability")
    if not 0 < (reliability := parse_number(text)) < 1:
        raise InputError(t"{option} must be between 0 and 1, got {text}.", code="invalid-option")
    if member.has_items:
        raise InputError(
            t"{option} applies to norms of a total. An item model gives each person's own error.",
            code="conflicting-options",
        )
    return replace(member, reliability=reliability)


def _apply_direction(member: Member, direction: str | None, test_count: int) -> Member:
    if direction is None:
        return member
    lower_is_better = direction == LOWER_IS_BETTER
    if member.has_norms:
        instrument = resolve_instrument(member.instrument, lower_is_better=lower_is_better)
        return replace(member, instrument=instrument)
    if lower_is_better and test_count == 1:
        raise InputError(
            t"{Option('direction')} reverses an item model only among several tests. Alone, its "
            t"percentile is that of the trait that it measures.",
            code="conflicting-options",
        )
    return replace(member, is_reversed=lower_is_better)
