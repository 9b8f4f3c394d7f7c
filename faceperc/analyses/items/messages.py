"""The sentences that several item analyses use."""

from collections.abc import Sequence
from itertools import compress

from faceperc.base.arrays import Mask
from faceperc.base.formatting import format_list
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.irt.families.interface import ItemFamily


def build_selected_family_note(family: ItemFamily) -> Note:
    """Build the note that `family` was selected automatically."""
    criterion = "AIC prefers" if family.is_ordinal else "the likelihood ratio and AIC prefer"
    return Note(
        f"The item model is the {family.label}, which {criterion} for these responses.",
        code="selected-model",
        advice=Message(t"For another, set {Option('model')}."),
    )


def advise_simpler_model(*, priors: bool) -> Message:
    """Return the remedy for a fit that failed. `priors` is whether that fit used priors."""
    alternative = "" if priors else t", or run without {Option('priors', False)}"
    return Message(t"Choose a simpler model with {Option('model')}{alternative}.")


def format_selected_items(names: Sequence[str], is_selected: Mask, max_count: int) -> str:
    """Format the `names` for which `is_selected` is True, up to `max_count` of them."""
    return format_list(compress(names, is_selected), max_count)
