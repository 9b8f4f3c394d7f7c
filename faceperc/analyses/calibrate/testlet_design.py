"""The option `testlets`, and the testlets that a published instrument or a linked model has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from faceperc.analyses.items.instrument_design import InstrumentDesign
from faceperc.base.arrays import Ints
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.item_matching import MatchMethod, match_items
from faceperc.data.item_names import format_selection, select_items
from faceperc.instruments.registry import list_instruments
from faceperc.instruments.schema import Instrument
from faceperc.irt.model import ItemModel
from faceperc.irt.testlets import NO_TESTLET

TARGETS = "targets"
"""The value of the option `testlets` that takes the target faces of a published instrument."""

type TestletMembers = Mapping[str, Sequence[str]]
"""The item names of each testlet, by its name."""


@dataclass(frozen=True, eq=False)
class TestletDesign:
    """The testlets' `names`, and each item's index among them, or `NO_TESTLET`, in `codes`."""

    __test__ = False

    names: tuple[str, ...]
    codes: Ints


def resolve_testlets(
    option: str | Sequence[str | Sequence[str]] | None,
    columns: Sequence[str],
    design: InstrumentDesign,
) -> TestletMembers:
    """Return the testlets that `option` states among the items `columns`.

    Raises
    ------
    InputError
        If an item is unknown or in two testlets, or a testlet has one item or all of them.
    """
    values = to_list(option)
    if [str(value).strip().casefold() for value in values] == [TARGETS] and TARGETS not in columns:
        return _find_stated_targets(columns, design)
    selections = [select_items(columns, value, "testlets") for value in values]
    for members in selections:
        if len(members) == 1:
            raise InputError(
                t"{Option('testlets')} has a testlet of only '{members[0]}'. A testlet needs at "
                t"least 2 items, in one value such as {Option('testlets', 'q1,q2')}. Leave out an "
                t"item that stands alone.",
                code="invalid-testlets",
            )
        if len(members) == len(columns):
            raise InputError(
                t"{Option('testlets')} has one testlet of all {len(columns)} items, whose effect "
                t"cannot be told from θ. Give the option once for each testlet.",
                code="invalid-testlets",
            )
    for first, second in combinations(selections, 2):
        if shared := [name for name in first if name in second]:
            raise InputError(
                t"{Option('testlets')} puts {format_list(shared)} in two testlets. An item can be "
                t"in only one.",
                code="invalid-testlets",
            )
    return name_testlets(selections, columns)


def name_testlets(selections: Iterable[Sequence[str]], columns: Sequence[str]) -> TestletMembers:
    """Name each of `selections` by its items among `columns`, as the option would list them."""
    return {format_selection(members, columns): members for members in selections}


def list_target_testlets(
    instrument: Instrument[ItemModel], columns: Mapping[str, str]
) -> TestletMembers:
    """List the columns of each target of `instrument`. `columns` maps its items to theirs."""
    if instrument.item_design is None or "target" not in instrument.item_design:
        return {}
    testlets: dict[str, list[str]] = {}
    names, targets = instrument.model.parameters.names, instrument.item_design["target"]
    for target, name in sorted(zip(targets, names, strict=True), key=lambda pair: pair[0]):
        if name in columns:
            testlets.setdefault(f"target_{target}", []).append(columns[name])
    return testlets


def list_recognized_testlets(design: InstrumentDesign) -> TestletMembers:
    """List the targets of the instrument that `design` has recognised, if any."""
    recognized = design.recognized
    return list_target_testlets(recognized.instrument, recognized.columns) if recognized else {}


def list_model_testlets(model: ItemModel, columns: Mapping[str, str]) -> TestletMembers:
    """List the columns of each testlet of `model`. `columns` maps its items to theirs."""
    if model.testlets is None:
        return {}
    codes = dict(zip(model.names, model.testlets.codes, strict=True))
    return {
        name: [column for item, column in columns.items() if codes.get(item) == code]
        for code, name in enumerate(model.testlets.names)
    }


def encode_testlets(members: TestletMembers, names: Sequence[str]) -> TestletDesign | None:
    """Return the design of the testlets that have some but not all of `names`, and at least 2."""
    codes, kept_names = np.full(len(names), NO_TESTLET), list[str]()
    for testlet, items in members.items():
        if 1 < (is_member := np.isin(names, items)).sum() < len(names):
            codes[is_member] = len(kept_names)
            kept_names.append(testlet)
    return TestletDesign(tuple(kept_names), codes) if kept_names else None


def _find_stated_targets(columns: Sequence[str], design: InstrumentDesign) -> TestletMembers:
    """Return the targets of the instrument with all of `columns`, by name or as a whole test."""
    if testlets := list_recognized_testlets(design):
        return testlets
    instruments = [item for item in list_instruments(ItemModel) if item.item_design is not None]
    for instrument in instruments:
        names = instrument.model.parameters.names
        match = match_items(columns, names, is_stated=True)
        if match and (len(columns) == len(names) or match[1] is MatchMethod.NAME):
            return list_target_testlets(instrument, match[0])
    labels = format_list((instrument.label for instrument in instruments), joiner="or")
    raise InputError(
        t"{Option('testlets', TARGETS)} needs all the items of the {labels}, or some under their "
        t"own names, and these {len(columns)} items are neither. List each testlet's items "
        t"instead, as in {Option('testlets', 'q1:q6')}.",
        code="invalid-testlets",
    )
