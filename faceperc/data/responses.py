"""Applies a `ResponsePlan`, to give the matrix of responses: right or wrong, or ratings."""

from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import BLANK, Ints, Mask, Responses
from faceperc.base.formatting import format_count
from faceperc.base.result import Note
from faceperc.data.accuracy import read_accuracy
from faceperc.data.keys import ChosenOptions, check_option_numbering, read_chosen_options
from faceperc.data.ratings import read_ratings
from faceperc.data.response_plan import ResponsePlan
from faceperc.data.source import Source
from faceperc.io.cells import Reasons, quote_values
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import RatingScale


@dataclass(frozen=True)
class ResponseData:
    """The item responses of each row.

    Attributes
    ----------
    names : tuple of str
        The items.
    values : array of int8
        (people, items): 1 for correct and 0 for incorrect, or a rating's points, or `BLANK`.
    columns : tuple of str
        The column of each item that the table has.
    is_present : array of bool
        (items,): whether the table has the item.
    notes : tuple of Note
        How the values were scored.
    options, key : array of int, or None
        With a key, the chosen (people, items) and the correct (items,) indices into `labels`.
    labels : tuple of str
        The options as the table spells them.
    rating_scale : RatingScale or None
        The scale of each item that the table has, if the responses are ratings.
    invalid_reasons : array of str, or None
        With ratings: for each row, which of its responses is outside the scale, or "".
    """

    names: tuple[str, ...]
    values: Responses
    columns: tuple[str, ...]
    is_present: Mask
    notes: tuple[Note, ...] = ()
    options: Responses | None = None
    key: Ints | None = None
    labels: tuple[str, ...] = ()
    rating_scale: RatingScale | None = None
    invalid_reasons: Reasons | None = None

    def select_rows(self, is_selected: Mask) -> ResponseData:
        """Return the responses of the rows that are `is_selected`."""
        if is_selected.all():
            return self
        options = None if self.options is None else self.options[is_selected]
        reasons = None if self.invalid_reasons is None else self.invalid_reasons[is_selected]
        return replace(
            self, values=self.values[is_selected], options=options, invalid_reasons=reasons
        )

    def align_to_model(self, model: ItemModel) -> tuple[ItemModel, Responses]:
        """Return the model of the items present, and the responses in its `all_names` order."""
        if not self.is_present.all():
            model = model.select_items(np.array(self.names)[self.is_present].tolist())
        if model.all_names == self.names:
            return model, self.values
        return model, self.values[:, [self.names.index(name) for name in model.all_names]]


def apply_response_plan(source: Source, plan: ResponsePlan) -> ResponseData:
    """Read the responses."""
    columns = tuple(plan.columns.values())
    is_present = np.array([item in plan.columns for item in plan.items])
    if scale := plan.rating_scale:
        points, reasons, notes = read_ratings(source, plan.columns, scale)
        return ResponseData(
            plan.items,
            _insert_absent_items(points, is_present),
            columns,
            is_present,
            tuple(notes),
            rating_scale=scale,
            invalid_reasons=reasons,
        )
    chosen_options = read_chosen_options(source, plan.key) if plan.key else None
    if chosen_options:
        check_option_numbering(chosen_options)
        accuracy = np.where(
            chosen_options.options == BLANK,
            np.int8(BLANK),
            chosen_options.options == chosen_options.key,
        )
    else:
        accuracy = np.stack([read_accuracy(source, column) for column in columns]).T
    notes = _build_option_notes(chosen_options) if chosen_options else []
    for index in np.flatnonzero(np.isin(columns, plan.reversed_columns)):
        accuracy[:, index] = np.where(accuracy[:, index] == BLANK, BLANK, 1 - accuracy[:, index])
    if plan.blank_wrong:
        is_blank = accuracy == BLANK
        # Someone with no response at all did not take the test.
        is_blank &= ~is_blank.all(axis=1, keepdims=True)
        accuracy[is_blank] = 0
        text = f"Counted {format_count(int(is_blank.sum()), 'blank response')} as wrong."
        notes.append(Note(text, "read", code="blank-responses"))
    values = _insert_absent_items(accuracy, is_present)
    if not chosen_options:
        return ResponseData(plan.items, values, columns, is_present, tuple(notes))
    options, key = (
        _insert_absent_items(indices, is_present)
        for indices in (chosen_options.options, chosen_options.key[None])
    )
    return ResponseData(
        plan.items,
        values,
        columns,
        is_present,
        tuple(notes),
        options,
        key[0],
        chosen_options.labels,
    )


def _build_option_notes(chosen_options: ChosenOptions) -> list[Note]:
    texts = [
        f"The responses are options ({quote_values(chosen_options.labels)}), scored with the key."
    ]
    if codes := quote_values(chosen_options.omission_codes):
        texts.append(f"{codes} lies apart from the options, and was read as no answer.")
    return [Note(text, "read", code="answer-key") for text in texts]


def _insert_absent_items(values: np.ndarray, is_present: Mask) -> np.ndarray:
    """Insert a column of blanks into `values` wherever `is_present` is False."""
    if is_present.all():
        return np.ascontiguousarray(values)
    padded = np.full((len(values), len(is_present)), BLANK, dtype=values.dtype)
    padded[:, is_present] = values
    return padded
