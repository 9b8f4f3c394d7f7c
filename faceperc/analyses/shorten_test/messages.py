"""The verdict and the notes of `shorten_test`, and the description of its model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from faceperc.analyses.shorten_test.constraints import FormConstraints
from faceperc.base.formatting import format_count, format_significant_digits
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.instruments.model import ModelMetadata
from faceperc.instruments.schema import Instrument
from faceperc.irt.model import ItemModel

_VALIDATION_TEXT = (
    "The short form's figures assume that each item works as it does in the full test. Removing "
    "items changes practice and fatigue, so the form needs its own check on real people."
)


def format_verdict(summary: pd.DataFrame, theta: float | None) -> str:
    """State the reliability in `summary`, and the SE at `theta` if the form is for a cut-off."""
    values = summary.iloc[0]
    verdict = (
        f"These {values['length']:.0f} items have a reliability of {values['reliability']:.3f}, "
        f"against {values['full_reliability']:.3f} for all {values['full_length']:.0f}."
    )
    if theta is None:
        return verdict
    return (
        f"{verdict} At θ = {format_significant_digits(theta)} their SE is "
        f"{values['cutoff_se']:.2f}, against {values['full_cutoff_se']:.2f}."
    )


def iterate_notes(
    instrument: Instrument[ItemModel], form: ItemModel, constraints: FormConstraints
) -> Iterator[Note]:
    """Yield the notes on how `form` was chosen, and on what makes it unsafe to use."""
    block = instrument.learning_block
    if omitted_names := set(instrument.blocks.get(block, ())) - set(form.all_names):
        yield Note(
            f"The form omits {format_count(len(omitted_names), 'trial')} of "
            f"{block.replace('_', ' ')}, in which the stimuli are learned. The later items' "
            "parameters hold only for people who have had those trials.",
            "warning",
            code="learning-block",
            advice=Message(t"To keep them, use {Option('keep', block)}."),
        )
    if instrument.model.metadata.is_simulated:
        yield Note("This model was fitted to simulated data.", "warning")
    if column := constraints.balanced_column:
        exception = ", apart from the items that had to stay" * bool(constraints.is_kept.any())
        yield Note(f"Each {column} has its proportion of the full test{exception}.")
    yield Note(_VALIDATION_TEXT)
    if not instrument.name:
        yield Note(
            "The items were chosen on estimates from one sample, whose errors favour them. In a "
            "small sample the reliability is therefore somewhat too high."
        )


def describe_form(
    metadata: ModelMetadata, length: int, full_length: int, notes: Sequence[Note]
) -> ModelMetadata:
    """Return the full test's `metadata`, rewritten for a form of `length` items with `notes`."""
    conditions = f"A short form: {length} of the {full_length} items, on the full test's scale."
    if metadata.conditions:
        conditions += f" The full test: {metadata.conditions[0].lower()}{metadata.conditions[1:]}"
    warnings = [note.text for note in notes if note.code == "learning-block"]
    return replace(
        metadata,
        test=f"{metadata.test}, {length}-item form",
        conditions=conditions,
        limits=tuple(dict.fromkeys([*metadata.limits, *warnings, _VALIDATION_TEXT])),
    )
