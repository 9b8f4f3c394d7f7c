"""The design of a test: which instrument it is, its blocks, and the probability of guessing."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints
from faceperc.base.errors import InputError
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.item_matching import match_items
from faceperc.data.responses import ResponseData
from faceperc.instruments.registry import list_instruments
from faceperc.instruments.schema import Instrument
from faceperc.irt.diagnostics.parameter_drift import detect_parameter_drift
from faceperc.irt.model import ItemModel

# This many people distinguish one test from another, so a larger sample is subsampled.
MAX_RECOGNITION_PERSON_COUNT = 300
# No test has a block of 1,000 items, and `int` rejects very long strings.
MAX_BLOCK_SIZE_DIGITS = 3


@dataclass(frozen=True, eq=False)
class RecognizedTest:
    """A published `instrument`, and the column of each of its items, in the table's order."""

    instrument: Instrument[ItemModel]
    columns: Mapping[str, str]

    @property
    def item_design(self) -> pd.DataFrame | None:
        """The instrument's `item_design`, with its rows in the table's order."""
        design, names = self.instrument.item_design, self.instrument.model.parameters.names
        return None if design is None else design.iloc[list(map(names.index, self.columns))]


@dataclass(frozen=True, eq=False)
class InstrumentDesign:
    """What the options, the answer key and the published instruments say about a test.

    Attributes
    ----------
    recognized : RecognizedTest or None
        The published instrument that the responses were recognized as.
    block_numbers : ndarray of int, (items,), or None
        Each item's block, from 1.
    chance_probability : float
        The probability that a guess is correct, or NaN if it is unknown.
    notes : tuple of Note
        What was assumed.
    """

    recognized: RecognizedTest | None
    block_numbers: Ints | None
    chance_probability: float
    notes: tuple[Note, ...]


def resolve_design(data: ResponseData, blocks: str | None, choices: int | None) -> InstrumentDesign:
    """Resolve the design of the test in `data`.

    The options `blocks` and `choices` take precedence over a recognized instrument, and that over
    the answer key.
    """
    notes = []
    chance_probability, block_numbers = np.nan, None
    if recognized := recognize_instrument(data):
        instrument = recognized.instrument
        chance_probability = instrument.chance_probability or np.nan
        if (item_design := recognized.item_design) is not None:
            block_numbers = item_design["block"].to_numpy(np.int64)
        text = (
            f"The difficulties of these {len(data.names)} items agree with the "
            f"{instrument.label}'s, so its design is assumed."
        )
        notes.append(Note(text, "read"))
    keyed_count = 0 if data.key is None else len(np.unique(data.key))
    if choices:
        chance_probability = 1 / choices
    elif np.isnan(chance_probability) and keyed_count > 1:
        chance_probability = 1 / keyed_count
        text = f"The key uses {keyed_count} options, so chance is taken as 1 in {keyed_count}."
        advice = Message(t"If the items have more options, set {Option('choices')}.")
        notes.append(Note(text, "read", code="chance-level", advice=advice))
    if blocks:
        block_numbers = parse_blocks(blocks, len(data.names))
    return InstrumentDesign(recognized, block_numbers, chance_probability, tuple(notes))


def recognize_instrument(data: ResponseData) -> RecognizedTest | None:
    """Return the first published instrument that `data` are responses to, or None.

    An instrument matches if it has as many items, and their difficulties show no drift from its
    parameters. Items are paired by their names or numbers, and failing that by position.
    """
    if data.rating_scale:
        return None
    for instrument in find_instruments_by_item_count(len(data.names)):
        model = instrument.model.parameters
        subsample = data.values[:: math.ceil(len(data.values) / MAX_RECOGNITION_PERSON_COUNT)]
        match = match_items(data.names, model.names, is_stated=True)
        matched_order = tuple(match[0].values()) if match else data.names
        for columns in dict.fromkeys([matched_order, data.names]):
            responses = subsample[:, list(map(data.names.index, columns))]
            if detect_parameter_drift(model, responses) is None:
                items = dict(zip(columns, model.names, strict=True))
                return RecognizedTest(instrument, {items[name]: name for name in data.names})
    return None


def find_instruments_by_item_count(item_count: int) -> list[Instrument[ItemModel]]:
    """Return the published instruments that have parameters for exactly `item_count` items."""
    return [
        instrument
        for instrument in list_instruments(ItemModel)
        if len(instrument.model.parameters.names) == item_count
    ]


def parse_blocks(blocks: str, item_count: int) -> Ints:
    """Return the block number of each of `item_count` items, from the sizes in `blocks`."""
    fields = [field.strip() for field in blocks.split(",")]
    is_numeric = all(field.isdecimal() and len(field) <= MAX_BLOCK_SIZE_DIGITS for field in fields)
    if not is_numeric or sum(sizes := [int(field) for field in fields]) != item_count:
        raise InputError(
            t"{Option('blocks')} must list the number of items in each block, as in "
            t"{Option('blocks', '18,30,24')}, and add up to the {item_count} items, got "
            t"'{blocks}'.",
            code="invalid-option",
        )
    return np.repeat(np.arange(1, len(sizes) + 1), sizes)
