"""The sentences of norms from item responses."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from faceperc.analyses.fit_norms.item_checks import list_flat_items
from faceperc.base.formatting import format_count, format_list
from faceperc.base.message import Message, Option
from faceperc.base.result import Note

if TYPE_CHECKING:
    from faceperc.analyses.fit_norms.item_fitting import FittedItemNorms

DEFAULT_TEST_NAME = "Item test"
MAX_LISTED_ITEMS = 20


def format_model_description(fit: FittedItemNorms) -> str:
    """State the model of `fit`, and whether its percentiles were corrected."""
    family, noun = fit.latent_fit.items.family, fit.participants.age_column or "age"
    text = (
        f"They rest on {format_count(len(fit.usable.names), 'item')} under the {family.label}, "
        f"fitted together with smooth curves of {noun} for the mean and the SD of ability."
    )
    if fit.normed_items.correction is None:
        return f"{text} The sample's ranks were as the model predicts, and needed no correction."
    return (
        f"{text} The sample's ranks were not spread as the model predicts, as happens with skewed "
        "ability or guessing, so the percentiles are corrected to match the sample."
    )


def iterate_untested_notes(ids: pd.Series[str]) -> Iterator[Note]:
    """Yield a note on the rows of `ids` that were taken as not tested. No model may hold it."""
    if len(ids):
        yield Note(
            f"Set aside {format_count(len(ids), 'row')} in which every item was failed, by ID or "
            f"row: {format_list(ids, MAX_LISTED_ITEMS)}. That is far too many for those ages, so "
            "these people were probably not tested.",
            "warning",
            code="untested-rows",
            advice=Message(t"If they were, set {Option('accept', 'all-wrong')}."),
        )


def iterate_limit_notes(fit: FittedItemNorms) -> Iterator[Note]:
    """Yield the notes for every user of the norms."""
    yield Note(
        "The norms take item responses, not a total. An item that was not given must be left "
        "blank, and not filled in as passed or failed."
    )
    if not fit.latent_fit.items.converged:
        yield Note("The fit did not converge, so the norms are rough.", "warning")
    items = fit.normed_items.items
    if fit.normed_items.correction:
        text = (
            "The percentiles are corrected for a misfit of the model, so the intervals of very low "
            "and very high scores are approximate."
        )
        advice = Message()
        if not (items.family.has_guessing or items.family.is_ordinal):
            advice = Message(t"If children can guess, choose a {Option('model')} with guessing.")
        yield Note(text, code="corrected-ranks", advice=advice)
    if names := list_flat_items(items):
        yield Note(
            f"Scores on {format_list(names, MAX_LISTED_ITEMS)} barely rise with ability, or fall. "
            "Such an item does not count toward the percentile. Check its key and its direction, "
            "and that it is blank wherever it was not given.",
            "warning",
            code="flat-items",
        )
