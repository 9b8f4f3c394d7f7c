"""What a short form must satisfy: the items that stay, and the strata that are balanced."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from faceperc.analyses.items.instrument_design import parse_blocks
from faceperc.analyses.shorten_test.options import NO_BALANCE, ShortenOptions
from faceperc.base.arrays import Ints, Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.item_names import format_span, parse_item_numbers, select_items
from faceperc.data.options import split_names
from faceperc.instruments.schema import Instrument
from faceperc.io.column_names import normalize_name
from faceperc.irt.model import ItemModel

_RANGE_PATTERN = re.compile(r"(?P<first>[0-9]{1,9})(?:\s*[-–:]\s*(?P<last>[0-9]{1,9}))?")
_NO_TESTLET_LABEL = "no testlet"


@dataclass(frozen=True, eq=False)
class FormConstraints:
    """The constraints on a form. Rows and arrays follow the model's `ordered_names`.

    Attributes
    ----------
    design
        Each `item`, with its `block`, `testlet` and `target` where the test has them.
    is_kept
        Whether each item must stay.
    balanced_column
        The column of `design` whose groups keep their proportions, or "".
    """

    design: pd.DataFrame
    is_kept: Mask
    balanced_column: str

    @property
    def strata(self) -> Ints:
        """Each item's code in `balanced_column`, or all 0."""
        if not self.balanced_column:
            return np.zeros(len(self.design), np.int64)
        return np.asarray(pd.factorize(self.design[self.balanced_column])[0], np.int64)


def resolve_constraints(
    instrument: Instrument[ItemModel], options: ShortenOptions
) -> FormConstraints:
    """Resolve `keep` and `balance`, or raise an `InputError` if no form of `length` meets them."""
    design = _build_design(instrument, options.blocks)
    if options.length != int(options.length) or options.length > len(design):
        raise InputError(
            t"{Option('length')} must be a whole number up to the test's {len(design)} items, got "
            t"{options.length:g}.",
            code="invalid-option",
        )
    names = design["item"].tolist()
    is_kept = np.zeros(len(design), bool)
    for value in to_list(options.keep):
        for part in split_names(str(value), names):
            is_kept |= _select_part(design, part)
    if is_kept.sum() > options.length:
        raise InputError(
            t"{Option('keep')} names {is_kept.sum()} items, which is more than "
            t"{Option('length', options.length)}.",
            code="conflicting-options",
        )
    return FormConstraints(
        design, is_kept, _resolve_balance(instrument.model.parameters, design, options)
    )


def _build_design(instrument: Instrument[ItemModel], block_sizes: str | None) -> pd.DataFrame:
    model = instrument.model.parameters
    design = pd.DataFrame({"item": model.ordered_names})
    if instrument.item_design is not None:
        for column, numbers in instrument.item_design.items():
            design[column] = [f"{column}_{number}" for number in numbers]
    if block_sizes:
        design["block"] = [f"block_{number}" for number in parse_blocks(block_sizes, len(design))]
    if testlets := model.precision_model.testlets:
        names = np.array([*testlets.names, _NO_TESTLET_LABEL])[testlets.codes]
        testlet_by_item = dict(zip(model.names, names.tolist(), strict=True))
        design["testlet"] = design["item"].map(testlet_by_item).fillna(_NO_TESTLET_LABEL)
    return design


def _select_part(design: pd.DataFrame, part: str) -> Mask:
    """Select the items of one entry of `keep`. An item's own name takes precedence."""
    names = design["item"].tolist()
    groups = design.drop(columns="item")
    if part not in names:
        is_member = (groups.map(normalize_name) == normalize_name(part)).any(axis="columns")
        if is_member.any():
            return is_member.to_numpy()
    match = _RANGE_PATTERN.fullmatch(part)
    if match and part not in names and (is_in_range := _select_range(names, match)).any():
        return is_in_range
    try:
        return np.isin(names, select_items(names, [part], "keep"))
    except InputError as error:
        labels = [label for _, values in groups.items() for label in values.unique()]
        group_text = f", or {format_list(labels, joiner='or')}" if labels else ""
        raise InputError(
            t"{Option('keep')} must name items of the model ({format_span(names)}), or positions "
            t"from 1 to {len(names)}{group_text}. Got '{part}'.",
            code="invalid-option",
        ) from error


def _select_range(names: list[str], match: re.Match[str]) -> Mask:
    """Select a range of positions, or of the numbers in `names`, whichever has both its ends."""
    first, last = int(match["first"]), int(match["last"] or match["first"])
    numberings = np.arange(1, len(names) + 1), np.array([*parse_item_numbers(names).values()])
    selections = [
        (numbers >= first) & (numbers <= last)
        for numbers in numberings
        if first in numbers and last in numbers
    ]
    if len(selections) > 1 and (selections[0] != selections[1]).any():
        by_position, by_number = (format_span([*compress(names, mask)]) for mask in selections)
        raise InputError(
            t"{Option('keep', match[0])} is {by_position} by position, but {by_number} by the "
            t"numbers in the names. Give the items' names.",
            code="invalid-option",
        )
    return selections[0] if selections else np.zeros(len(names), bool)


def _resolve_balance(model: ItemModel, design: pd.DataFrame, options: ShortenOptions) -> str:
    if options.balance == NO_BALANCE:
        return ""
    if options.balance is None:
        # The clusters of an error model were found in the data, and are no part of the design.
        return "block" if options.blocks else "testlet" * (model.testlets is not None)
    if (column := options.balance.removesuffix("s")) not in design:
        raise InputError(
            t"{Option('balance', options.balance)} needs {options.balance}. This model has none.",
            advice=t"To balance consecutive items, give their counts in {Option('blocks')}.",
            code="invalid-option",
        )
    return column
