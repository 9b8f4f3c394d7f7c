"""The selection of the people and items that an item analysis can use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from faceperc.base.arrays import BLANK, Ints, Mask, Responses
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count, format_list, format_person_count
from faceperc.base.message import Command, Option
from faceperc.base.result import Note
from faceperc.data.item_names import MAX_LISTED_ITEMS
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import RatingScale

# Fewer items cannot identify even a one-factor model.
MIN_ITEM_COUNT = 3
MIN_PERSON_COUNT = 10


@dataclass(frozen=True, eq=False)
class UsableItems:
    """Responses in which every person has an answer and every item varies.

    Attributes
    ----------
    names : tuple of str
    values : ndarray, (people, items)
        Category codes: for ratings, the rank of each among those that the item received.
    rows, columns : ndarray of int
        The indices of those people and items in the responses that were read.
    always_correct, always_incorrect : tuple of str
        The items that were excluded for zero variance.
    order : tuple of str
        Every item that anyone answered, in column order.
    notes : tuple of Note
        What was excluded.
    rating_scale : RatingScale or None
        The scale of `names`, if the responses are ratings.
    category_points : tuple of tuple of int
        With ratings, the points of each of an item's categories.
    """

    names: tuple[str, ...]
    values: Responses
    rows: Ints
    columns: Ints
    always_correct: tuple[str, ...]
    always_incorrect: tuple[str, ...]
    order: tuple[str, ...]
    notes: tuple[Note, ...]
    rating_scale: RatingScale | None = None
    category_points: tuple[tuple[int, ...], ...] = ()

    @property
    def points(self) -> Responses:
        """`values` as points, (people, items). They differ where nobody chose a rating."""
        if not self.category_points:
            return self.values
        columns = zip(self.category_points, self.values.T, strict=True)
        return np.stack([np.int8([*points, BLANK])[codes] for points, codes in columns], axis=1)

    def to_item_model(self, fit: IrtFit, group: int = 0) -> ItemModel:
        """Return the items of `group` in `fit`, with all that scoring another table needs."""
        return replace(
            fit.to_item_model(self.names, group),
            always_correct=self.always_correct,
            always_incorrect=self.always_incorrect,
            order=self.order,
            category_points=self.category_points,
            rating_scale=self.rating_scale,
        )


def select_usable_items(
    names: Sequence[str],
    responses: Responses,
    is_included: Mask | None = None,
    *,
    rating_scale: RatingScale | None = None,
    known_points: Mapping[str, Sequence[int]] | None = None,
) -> UsableItems:
    """Exclude the items that do not vary, and the people who answered none of the others.

    Parameters
    ----------
    names : sequence of str
    responses : ndarray, (people, items)
    is_included : ndarray of bool, (people,), optional
        False for a row that the caller excludes, and reports in a note of its own.
    rating_scale : RatingScale, optional
        The scale whose points `responses` holds, if they are ratings.
    known_points : mapping, optional
        The categories of the items whose parameters are known. Such an item is kept even if it
        does not vary.

    Raises
    ------
    InputError
        If under `MIN_PERSON_COUNT` people or `MIN_ITEM_COUNT` items remain.
    """
    rows = np.arange(len(responses))
    if is_included is not None:
        rows, responses = rows[is_included], responses[is_included]
    _require_count(len(rows), MIN_PERSON_COUNT, "people")
    known_points = known_points or {}
    max_points = max(int(responses.max()), 1, *map(max, known_points.values()))
    # (points, items): whether anyone has those points.
    is_chosen = np.stack([(responses == k).any(axis=0) for k in range(max_points + 1)])
    for name, points in known_points.items():
        is_chosen[list(points), names.index(name)] = True
    has_variance, is_answered = is_chosen.sum(axis=0) > 1, is_chosen.any(axis=0)
    noun = "items whose ratings vary" if rating_scale else "items with both right and wrong answers"
    _require_count(int(has_variance.sum()), MIN_ITEM_COUNT, noun)
    if not has_variance.all():
        responses = responses[:, has_variance]
    has_answer = responses.max(axis=1) != BLANK
    _require_count(int(has_answer.sum()), MIN_PERSON_COUNT, "people with answers")

    is_constant = is_answered & ~has_variance
    # A rated item without variance leaves the test, so it is in no total.
    is_counted = is_constant & (rating_scale is None)
    always_correct = tuple(compress(names, is_counted & is_chosen[1]))
    always_incorrect = tuple(compress(names, is_counted & is_chosen[0]))
    notes = _build_exclusion_notes(
        always_correct,
        always_incorrect,
        tuple(compress(names, is_constant & ~is_counted)),
        tuple(compress(names, ~is_answered)),
    )
    if not has_answer.all():
        excluded_count = int((~has_answer).sum())
        text = f"Left out {format_person_count(excluded_count)} with no answer to analyse."
        notes.append(Note(text))
        responses = responses[has_answer]
    usable = UsableItems(
        names=tuple(compress(names, has_variance)),
        values=np.ascontiguousarray(responses),
        rows=rows[has_answer],
        columns=np.flatnonzero(has_variance),
        always_correct=always_correct,
        always_incorrect=always_incorrect,
        order=tuple(compress(names, has_variance | is_counted)),
        notes=tuple(notes),
    )
    if rating_scale is None:
        return usable
    return _rank_ratings(
        usable, is_chosen[:, has_variance], rating_scale.select_items(usable.names)
    )


def _rank_ratings(usable: UsableItems, is_chosen: Mask, scale: RatingScale) -> UsableItems:
    """Convert the points of `usable` to categories. `is_chosen` is (points, items)."""
    category_points = tuple(tuple(np.flatnonzero(column).tolist()) for column in is_chosen.T)
    # The last row is the one that `BLANK` indexes.
    codes = np.vstack([is_chosen.cumsum(axis=0) - 1, np.full(len(usable.names), BLANK)])
    descriptions = [
        f"{format_list(unchosen, joiner='or')} for {item.name}"
        for item, points in zip(scale.items, category_points, strict=True)
        if (
            unchosen := [
                item.format_rating(k) for k in range(item.max_points + 1) if k not in points
            ]
        )
    ]
    text = (
        f"Nobody chose {format_list(descriptions, MAX_LISTED_ITEMS)}. Such an item has a threshold "
        "fewer for each, and the model scores that rating as the nearest one that was chosen."
    )
    return replace(
        usable,
        values=codes.astype(np.int8)[usable.values, np.arange(len(usable.names))],
        notes=usable.notes + (Note(text, code="unchosen-ratings"),) * bool(descriptions),
        rating_scale=scale,
        category_points=category_points,
    )


def _build_exclusion_notes(
    always_correct: Sequence[str],
    always_incorrect: Sequence[str],
    constant: Sequence[str],
    unanswered: Sequence[str],
) -> list[Note]:
    total_remark = " Such an item says nothing about ability, but still counts in the total."
    exclusions = (
        (always_correct, "everyone got right", total_remark),
        (always_incorrect, "everyone got wrong", total_remark),
        (constant, "everyone rated alike", " The model and its totals leave such an item out."),
        (unanswered, "nobody answered", ""),
    )
    return [
        Note(
            f"Set aside {format_count(len(names), 'item')} that {reason}: "
            f"{format_list(names, MAX_LISTED_ITEMS)}.{remark}"
        )
        for names, reason, remark in exclusions
        if names
    ]


def _require_count(count: int, min_count: int, noun: str) -> None:
    # This message becomes a note in the report of a study or of the checks within groups.
    if count < min_count:
        raise InputError(
            f"An item analysis needs at least {min_count} {noun}, and there are {count:,} here.",
            advice=t"Check the columns in {Option('items')} and the rows in {Option('where')}. To "
            t"score a few people, use {Command('score', 'score')} with a published or "
            t"saved model.",
            code="insufficient-data",
        )
