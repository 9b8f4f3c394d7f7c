"""The validation of the options of `detect_dif`, and the groups and anchors that they select."""

from collections.abc import Sequence

import numpy as np

from faceperc.analyses.detect_dif.options import DifOptions
from faceperc.analyses.items.item_fits import get_requested_family
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.analyses.options import AUTOMATIC_MODEL
from faceperc.base.arrays import Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list, format_person_count
from faceperc.base.message import Option
from faceperc.base.result import Note
from faceperc.data.groups import Covariate, Groups
from faceperc.data.item_names import select_items
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.families.interface import ItemFamily

# In a smaller group, the mean and variance of θ cannot be separated from the item parameters.
MIN_GROUP_SIZE = 20
# Each focal group is a calibration of its own.
MAX_GROUP_COUNT = 12


def validate_contrast_options(options: DifOptions) -> None:
    """Raise InputError unless `options` ask for either groups or a trend, and only for one."""
    if bool(options.group) == bool(options.along):
        raise InputError(
            t"Give either {Option('group')} to compare groups (age:20 splits a numeric column at "
            t"20), or {Option('along')} to test along a numeric column.",
            code="conflicting-options" if options.group else "missing-option",
        )
    if options.along and (options.reference is not None or options.free_guessing):
        raise InputError(
            t"{Option('reference')} and {Option('free_guessing')} require {Option('group')}, and "
            t"cannot be combined with {Option('along')}.",
            code="conflicting-options",
        )
    family = ITEM_FAMILIES.get(options.model or AUTOMATIC_MODEL)
    if options.free_guessing and family and not (family.has_guessing or family.is_ordinal):
        raise InputError(
            t"{Option('free_guessing')} requires {Option('model', _get_guessing_family().name)}: "
            t"the {family.label} has no guessing parameter.",
            code="conflicting-options",
        )


def get_required_family(options: DifOptions, data: ResponseData) -> ItemFamily | None:
    """Return the family that `options` name or imply, or None if it is to be selected.

    `free_guessing` implies the simplest family that has a guessing parameter.
    """
    family = get_requested_family(options.model, data, default=AUTOMATIC_MODEL)
    if options.free_guessing and data.rating_scale:
        raise InputError(
            t"{Option('free_guessing')} is for right and wrong answers, and the responses are "
            t"ratings, which have no guessing parameter.",
            code="conflicting-options",
        )
    return (family or _get_guessing_family()) if options.free_guessing else family


def _get_guessing_family() -> ItemFamily:
    return next(family for family in ITEM_FAMILIES.values() if family.has_guessing)


def read_dif_variable(sample: Sample, options: DifOptions) -> tuple[Groups | Covariate, Mask]:
    """Read the groups or the numeric column that `options` name, and which rows have a value."""
    if options.group:
        groups = sample.read_groups(options.group, options.reference)
        return groups, groups.codes >= 0
    covariate = sample.read_covariate(str(options.along))
    if covariate.levels:
        raise InputError(
            t"{Option('along')} requires a numeric column, and '{covariate.column}' is not "
            t"numeric. Compare its levels with {Option('group')}.",
            code="column-type",
        )
    return covariate, np.isfinite(covariate.values)


def drop_small_groups(
    groups: Groups, has_answer: Mask, *, is_reference_specified: bool
) -> tuple[Groups, list[Note]]:
    """Return the `groups` with at least `MIN_GROUP_SIZE` people, and a note on any others.

    Only the people who `has_answer` count. A reference that the user specified cannot be dropped.
    """
    column, group_count = groups.column, len(groups.levels)
    if group_count > MAX_GROUP_COUNT:
        example = Option("group", f"{column}:20")
        raise InputError(
            f"Column '{column}' has {group_count} different values, and DIF takes up to "
            f"{MAX_GROUP_COUNT} groups.",
            advice=t"If it is numeric, split it, as in {example}, or use {Option('along')}. "
            t"Otherwise select some of the groups with {Option('where')}.",
            code="limit-exceeded",
        )
    sizes = np.bincount(groups.codes[has_answer & (groups.codes >= 0)], minlength=group_count)
    is_retained = sizes >= MIN_GROUP_SIZE
    labels = np.array(
        [f"{level} ({size:,})" for level, size in zip(groups.levels, sizes, strict=True)]
    )
    min_size = format_person_count(MIN_GROUP_SIZE)
    if is_retained.sum() < 2 or (is_reference_specified and not is_retained[0]):
        raise InputError(
            f"DIF needs a reference group and another, each of at least {min_size}. "
            f"Column '{column}' has {format_list(labels, MAX_GROUP_COUNT) or 'no value'}.",
            advice=t"Select another column with {Option('group')}, or merge some groups.",
            code="insufficient-data",
        )
    notes = []
    if not is_retained.all():
        dropped = format_list(labels[~is_retained], MAX_GROUP_COUNT)
        text = f"Left out as too small to compare (under {min_size}): {dropped}."
        notes.append(Note(text, "warning"))
    # The appended element maps the code −1, for no group, to itself.
    new_codes = np.append(np.where(is_retained, is_retained.cumsum() - 1, -1), -1)
    levels = tuple(np.array(groups.levels)[is_retained].tolist())
    return Groups(new_codes[groups.codes], levels, column), notes


def select_anchors(
    anchors: str | Sequence[str] | None, names: Sequence[str], usable: UsableItems
) -> Mask:
    """Return which `usable` items the option `anchors` selects among `names`; by default, all."""
    anchor_names = select_items(names, anchors, "anchors") if anchors else names
    is_anchor = np.isin(usable.names, anchor_names)
    if not is_anchor.any():
        raise InputError(
            t"Every item in {Option('anchors')} has zero variance: {format_list(anchor_names)}. "
            t"At least one needs responses that vary.",
            code="zero-variance",
        )
    return is_anchor
