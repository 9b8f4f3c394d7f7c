"""Selects the responses of an export that are trials, and not prompts or copies."""

import numpy as np

from faceperc.data.exports.labels import decode_accuracy, read_labels
from faceperc.data.exports.layout import Slot
from faceperc.data.source import Source
from faceperc.data.trials.practice import is_practice_name

# Fewer trials than this can all be incorrect by chance.
_MIN_CONSTANT_TRIALS = 10


def select_slots(source: Source, slots: list[Slot]) -> list[Slot]:
    """Keep the slots that are trials: scored ones if there are any, and each response once."""
    slots = [slot for slot in slots if slot.rows.any()]
    if source.options.response is not None:
        return slots
    slots = [slot for slot in slots if not is_practice_name(slot.columns.name)] or slots
    slots = [slot for slot in slots if slot.columns.is_scored] or _select_option_slots(
        source, slots
    )

    def is_never_correct(slot: Slot) -> bool:
        if not slot.columns.accuracy or slot.rows.sum() < _MIN_CONSTANT_TRIALS:
            return False
        return not (
            decode_accuracy(read_labels(source, slot.columns.accuracy))[slot.rows] == 1
        ).any()

    # An object with no correct answer is logged as incorrect, beside the one that is scored.
    scored_slots = (
        [slot for slot in slots if not is_never_correct(slot)] if len(slots) > 1 else slots
    )
    is_covered = np.any([slot.rows for slot in scored_slots], axis=0)
    slots = [slot for slot in slots if slot in scored_slots or not (slot.rows <= is_covered).all()]
    # A script's own copy of a component's accuracy is the same response.
    in_component = np.any([slot.rows for slot in slots if "." in slot.columns.name], axis=0)
    slots = [
        slot if "." in slot.columns.name else Slot(slot.columns, slot.rows & ~in_component)
        for slot in slots
    ]
    return [slot for slot in slots if slot.rows.any()]


def _select_option_slots(source: Source, slots: list[Slot]) -> list[Slot]:
    """Drop the keys that only continue, which never vary and are not an option of other slots."""
    options = [set(read_labels(source, slot.columns.name)[slot.rows]) - {""} for slot in slots]
    offered_options = set().union(
        *(slot_options for slot_options in options if len(slot_options) > 1)
    )
    return [
        slot
        for slot, slot_options in zip(slots, options, strict=True)
        if slot_options & offered_options
    ]
