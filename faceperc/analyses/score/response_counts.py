"""Each person's counts of correct and answered items, from their responses or their total."""

from dataclasses import dataclass, field, replace

import numpy as np

from faceperc.analyses.items.answer_key import build_key_notes, build_option_table
from faceperc.analyses.score import messages
from faceperc.analyses.score.text_columns import build_reasons
from faceperc.base.arrays import BLANK, Floats, Mask, Responses
from faceperc.base.errors import InputError
from faceperc.base.result import Note
from faceperc.data.measures import MeasureData
from faceperc.data.responses import ResponseData
from faceperc.data.scores import TotalScores
from faceperc.io.cells import Reasons
from faceperc.irt.model import ItemModel


@dataclass(frozen=True, kw_only=True, eq=False)
class ResponseCounts:
    """The input of item scoring. Arrays are (people,), unless stated.

    Attributes
    ----------
    model
        The items that are scored.
    correct_counts, answered_counts
        NaN in each row that has one of the `reasons`. With ratings, the first is the sum of points.
    responses : (people, items) array or None
        Points, or None if only totals are scored.
    score_unit
        The unit in which a column of totals was read.
    has_total_mismatch
        Whether the file's total differs from the count of correct responses, if it has both.
    is_reduced_to_totals
        Whether responses were read, but only their totals are scored.
    total_offsets
        What each row's raw score has beyond its points: the lowest ratings of the items answered.
    """

    model: ItemModel
    correct_counts: Floats
    answered_counts: Floats
    reasons: Reasons
    responses: Responses | None = None
    notes: list[Note] = field(default_factory=list)
    score_unit: str = "raw"
    has_total_mismatch: Mask | None = None
    is_reduced_to_totals: bool = False
    total_offsets: Floats | float = 0

    @property
    def item_count(self) -> int:
        """The number of items, including those without parameters."""
        return len(self.model.all_names)

    @property
    def min_total(self) -> int:
        """The raw score that has no points."""
        return self.model.min_total

    @property
    def raw_scores(self) -> Floats:
        """The number correct, or the sum of the ratings after any reversal."""
        return self.correct_counts + self.total_offsets

    @property
    def totals(self) -> Floats:
        """`correct_counts`, or NaN if any item is blank."""
        return np.where(self.answered_counts == self.item_count, self.correct_counts, np.nan)


def count_responses(measure: MeasureData, model: ItemModel, *, is_subset: bool) -> ResponseCounts:
    """Count the responses of `measure` to the items of `model`, or else take its totals.

    With `is_subset`, `model` is part of a test, and totals beside the responses are ignored.
    """
    if measure.rating_scale:
        model = replace(model, rating_scale=measure.rating_scale)
    if measure.responses is None:
        assert measure.totals is not None
        counts = _convert_totals(measure.totals, model)
        if is_subset:
            return replace(counts, notes=[messages.build_subset_note(counts.item_count)])
        return counts
    counts = _convert_responses(measure.responses, model, measure.exclusion_reasons)
    if measure.totals and not is_subset:
        counts = _merge_totals(counts, _convert_totals(measure.totals, model))
    if measure.plan.responses and measure.plan.responses.is_scored_by_total:
        is_incomplete = np.isfinite(counts.correct_counts) & np.isnan(counts.totals)
        reasons = np.where(is_incomplete, messages.INCOMPLETE_TOTAL_REASON, counts.reasons)
        return replace(counts, responses=None, reasons=reasons, is_reduced_to_totals=True)
    return counts


def _convert_totals(totals: TotalScores, model: ItemModel) -> ResponseCounts:
    min_total = model.min_total
    return ResponseCounts(
        model=model,
        correct_counts=totals.values - min_total,
        answered_counts=np.where(np.isnan(totals.values), np.nan, len(model.all_names)),
        reasons=totals.reasons,
        score_unit=totals.unit,
        total_offsets=min_total,
    )


def _convert_responses(data: ResponseData, model: ItemModel, doubts: Reasons) -> ResponseCounts:
    model, responses = data.align_to_model(model)
    scale = model.rating_scale
    if not model.names:
        raise InputError("None of these items has parameters in the model.", code="item-mismatch")
    is_blank = responses[:, : len(model.names)].max(axis=1) == BLANK
    is_answered = responses != BLANK
    correct_counts, answered_counts = (
        np.where(is_blank, np.nan, values.sum(axis=1, dtype=np.int16))
        for values in (responses * is_answered, is_answered)
    )
    minimums = [scale.get_item(name).minimum for name in model.names] if scale else []
    blank_reasons = build_reasons(is_blank, messages.NO_RESPONSES_REASON)
    return ResponseCounts(
        model=model,
        correct_counts=correct_counts,
        answered_counts=answered_counts,
        reasons=np.where(doubts == "", blank_reasons, doubts),
        responses=responses,
        notes=build_key_notes(build_option_table(data)),
        total_offsets=is_answered @ np.array(minimums, dtype=float) if scale else 0,
    )


def _merge_totals(counts: ResponseCounts, stated: ResponseCounts) -> ResponseCounts:
    """Check `counts` against the `stated` totals, and use those in the rows without responses."""
    uses_stated = np.isnan(counts.correct_counts) & np.isfinite(stated.correct_counts)
    if counts.model.rating_scale:
        # The total of a row with an invalid rating includes that rating.
        uses_stated &= counts.reasons == messages.NO_RESPONSES_REASON
    differences = stated.raw_scores - counts.raw_scores
    return replace(
        counts,
        total_offsets=np.where(uses_stated, stated.total_offsets, counts.total_offsets),
        correct_counts=np.where(uses_stated, stated.correct_counts, counts.correct_counts),
        answered_counts=np.where(uses_stated, stated.answered_counts, counts.answered_counts),
        reasons=np.where(uses_stated, stated.reasons, counts.reasons),
        has_total_mismatch=np.abs(differences) > 0,
    )
