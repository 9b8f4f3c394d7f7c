"""The options `link` and `anchors`: the reference model, and which of its items a table shares."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.items.instrument_design import InstrumentDesign
from faceperc.analyses.items.item_fits import get_requested_family
from faceperc.analyses.items.item_instrument import resolve_item_instrument
from faceperc.analyses.options import AUTOMATIC_MODEL
from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.item_matching import match_names
from faceperc.data.item_names import format_span, select_items
from faceperc.data.ratings import format_ratings
from faceperc.data.responses import ResponseData
from faceperc.instruments.schema import Instrument
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.model import ItemModel

# One anchor would fix the SD of θ by a single slope, and nothing could check it.
MIN_ANCHOR_COUNT = 2


def resolve_reference(options: CalibrationOptions) -> Instrument[ItemModel] | None:
    """Return the instrument that the option `link` names, or None without that option."""
    if options.link is None:
        if options.anchors:
            raise InputError(
                t"{Option('anchors')} needs {Option('link')}, the model that has their values.",
                code="conflicting-options",
            )
        return None
    return resolve_item_instrument(options.link, "link to")


def match_shared_items(
    reference: Instrument[ItemModel], data: ResponseData, design: InstrumentDesign
) -> dict[str, str]:
    """Map each item of `reference` that someone answered in `data` to its column.

    Items match by name alone, since two forms often number different items alike. The exception is
    a whole published test that was recognised by its difficulties.
    """
    names = reference.model.parameters.names
    shared = match_names(names, data.names)
    if design.recognized and design.recognized.instrument is reference:
        shared = dict(design.recognized.columns)
    is_answered = dict(zip(data.names, (data.values != BLANK).any(axis=0), strict=True))
    if shared := {item: column for item, column in shared.items() if is_answered[column]}:
        return shared
    raise InputError(
        f"The table's items ({format_span(data.names)}) and the linked model's "
        f"({format_span(names)}) share no item, so they cannot be put on one scale.",
        advice="An item that is in both needs the same name in both.",
        code="unlinked-forms",
        parameter="link",
    )


def select_anchors(
    options: CalibrationOptions,
    model: ItemModel,
    shared: Mapping[str, str],
    data: ResponseData,
) -> ItemModel:
    """Return the items of `model` in `options.anchors`, or all `shared`, named as in `data`."""
    option = options.anchors
    items_by_column = {column: item for item, column in shared.items()}
    selected = select_items(data.names, option, "anchors") if option else list(items_by_column)
    if unknown := [column for column in selected if column not in items_by_column]:
        raise InputError(
            t"{Option('anchors')} lists {format_list(unknown)}, for which the linked model has no "
            t"parameters or the table no answers. The shared items are "
            t"{format_list(items_by_column)}.",
            code="invalid-anchors",
        )
    if len(selected) < MIN_ANCHOR_COUNT:
        raise InputError(
            f"A link needs at least {MIN_ANCHOR_COUNT} anchors, and has only {selected[0]}.",
            code="invalid-anchors",
            parameter="anchors",
        )
    columns = tuple(name for name in data.names if name in selected)
    anchors = model.select_items(items_by_column[column] for column in columns)
    _validate_coding(
        anchors, columns, data, is_already_reversed=to_list(options.reverse) == ["none"]
    )
    return replace(anchors, names=columns, order=(), testlets=None, error_model=None)


def resolve_linked_family(model: str | None, anchors: ItemModel, data: ResponseData) -> ItemFamily:
    """Return the family that the option `model` names, or else that of `anchors`."""
    own = anchors.family
    if own.has_guessing and not anchors.guessing.any():
        own = TWO_PL
    family = get_requested_family(None if model == AUTOMATIC_MODEL else model, data, own.name)
    if family is None or model in (None, AUTOMATIC_MODEL) or family.name == own.name:
        return own
    if (
        family.is_ordinal
        or (own.has_guessing and not family.has_guessing)
        or (family.has_common_slope and np.ptp(anchors.discrimination) > 0)
    ):
        raise InputError(
            t"{Option('model', family.name)} cannot hold the anchors, which are {own.label} items. "
            t"Use {Option('model', own.name)}, or leave it out.",
            code="conflicting-options",
        )
    return family


def _validate_coding(
    anchors: ItemModel, columns: Sequence[str], data: ResponseData, *, is_already_reversed: bool
) -> None:
    """Raise an `InputError` unless `data` codes its `columns` as `anchors` codes its items."""
    if anchors.family.is_ordinal != (data.rating_scale is not None):
        kinds = ("right or wrong", "ratings")
        raise InputError(
            t"The model in {Option('link')} is for responses that are "
            t"{kinds[anchors.family.is_ordinal]}, and these were read as "
            t"{kinds[not anchors.family.is_ordinal]}.",
            code="model-type",
        )
    if data.rating_scale is None:
        return
    for item, column, count in zip(anchors.names, columns, anchors.category_counts, strict=True):
        actual = data.rating_scale.get_item(column)
        # A table of parameters gives only the number of categories.
        expected = replace(actual, maximum=actual.minimum + count - 1, labels=())
        if anchors.rating_scale:
            expected = anchors.rating_scale.get_item(item)
        if expected.max_points != actual.max_points:
            raise InputError(
                t"The anchor {column} has {actual.max_points + 1} ratings on offer here, and "
                t"{expected.max_points + 1} in the linked model ({format_ratings(expected)}). "
                t"Check {Option('rating_scale')}, or leave it out of {Option('anchors')}.",
                code="invalid-anchors",
            )
        if expected.is_reversed != actual.is_reversed and not is_already_reversed:
            states = ("is not reversed", "is reversed")
            raise InputError(
                t"The anchor {column} {states[actual.is_reversed]} by {Option('reverse')}, and "
                t"{states[expected.is_reversed]} in the linked model. Reverse the same anchors "
                t"as the model does, or give {Option('reverse', 'none')} if the table's ratings "
                t"are already reversed.",
                code="invalid-anchors",
            )
