"""Totals of ratings: summed from the items, or read from a column for a model of ratings."""

from dataclasses import replace

import numpy as np

from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.data.measures import (
    MeasureData,
    MeasurePlan,
    resolve_measure,
)
from faceperc.data.options import split_names
from faceperc.data.rating_checks import check_ratings
from faceperc.data.rating_limits import format_limits
from faceperc.data.rating_models import (
    build_origin_question,
    get_model_scale,
    select_linked_items,
    select_matching_scales,
)
from faceperc.data.rating_options import parse_stated_scales
from faceperc.data.request import MeasureRequest
from faceperc.data.responses import ResponseData
from faceperc.data.score_columns import find_score_candidates, resolve_score_columns
from faceperc.data.scores import NO_SCORE, TotalScores
from faceperc.data.source import Source
from faceperc.data.trials.plan import TrialItems
from faceperc.io.cells import format_cell
from faceperc.io.column_names import is_test_name
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import ItemScale, RatingScale

# Fewer people can easily leave an end of the scale unused.
MIN_ROWS_FOR_LIMITS = 30
# Up to this many impossible totals, or this proportion of the rows, may be typing errors.
_MAX_TYPOS, _MAX_TYPO_PROPORTION = 2, 0.05


def select_summed_items(source: Source, request: MeasureRequest) -> Source | None:
    """Return `source` with the items whose ratings are to be summed, or None if there are none.

    Raises
    ------
    InputError
        If the items are to be reversed, and the stated score cannot honour that.
    """
    options, model = source.options, request.model
    is_reversed = split_names(options.reverse) not in ([], ["none"])
    has_rating_model = model is not None and model.family.is_ordinal
    is_published = is_test_name(request.test)
    if request.kind == "responses" or not (options.is_rated or is_reversed or has_rating_model):
        return None
    if not (request.column or options.score):
        has_totals = (
            options.items is None and not is_reversed and find_score_candidates(source, request)
        )
        is_summed = request.kind == "totals" and options.is_rated and not is_published
        return source if is_summed and not has_totals else None
    columns = resolve_score_columns(source, request)
    if model and has_rating_model and len(set(columns) & set(model.names)) > 1:
        raise InputError(
            t"{Option('score')} adds the model's own items, which would skip its reversal and "
            t"lose precision. Leave it out, or name them with {Option('items')}.",
            code="conflicting-options",
        )
    if len(columns) > 1 and not model and not is_published:
        return replace(source, options=replace(options, items=columns, ratings=True))
    if is_reversed and (len(columns) > 1 or options.is_rated or has_rating_model):
        raise InputError(
            t"{Option('reverse')} applies to item responses, and {format_list(columns)} would be "
            t"read as totals. Name the item columns with {Option('items')} instead.",
            code="conflicting-options",
        )
    return None


def resolve_summed_items(
    source: Source, request: MeasureRequest, trials: TrialItems | None, *, has_norms: bool
) -> MeasurePlan:
    """Resolve the plan of the ratings whose sum is the score that `request` needs.

    If it `has_norms`, the reversed items must be stated, as one row cannot show them.
    """
    plan = resolve_measure(
        source, MeasureRequest(kind="responses", excluded=request.excluded), trials
    )
    if has_norms and not source.options.reverse:
        raise Question(
            "The norms are of a sum of ratings, and do not say which items it reverses. Which "
            "items does the questionnaire's scoring key reverse?",
            code="reversed-items",
            parameter="reverse",
            choices={"none": "no item, or the table has reversed them already"},
        )
    return plan


def sum_ratings(source: Source, measure: MeasureData) -> MeasureData:
    """Replace the ratings of `measure` by their sums. A row with a blank has no sum."""
    data, plan = measure.responses, measure.plan
    assert data is not None
    assert data.rating_scale is not None
    assert data.invalid_reasons is not None
    if not source.options.rating_scale:
        _check_reversal_limits(data, data.rating_scale)
    is_blank = data.values == BLANK
    texts = np.array([f"There is no rating of {name}." for name in data.columns], dtype=object)
    reasons = np.where(is_blank.any(axis=1), texts[is_blank.argmax(axis=1)], "")
    reasons[is_blank.all(axis=1)] = NO_SCORE
    for prior_reasons in (data.invalid_reasons, measure.exclusion_reasons):
        reasons = np.where(prior_reasons == "", reasons, prior_reasons)
    sums = data.values.sum(axis=1, dtype=float) + data.rating_scale.compute_min_total(data.names)
    totals = TotalScores(np.where(reasons == "", sums, np.nan), reasons, "total")
    plan = replace(plan, notes=(*plan.notes, *data.notes))
    return MeasureData(plan, totals, None, measure.exclusion_reasons)


def _check_reversal_limits(data: ResponseData, scale: RatingScale) -> None:
    """Ask for the limits of a reversed item, unless labels or enough people show them."""
    is_open = len(data.values) < MIN_ROWS_FOR_LIMITS
    is_open |= any(note.code == "rating-limits" for note in data.notes)
    items = [item for item in scale.items if item.is_reversed and not item.labels]
    if is_open and items:
        limits = format_limits((items[0].minimum, items[0].maximum))
        raise Question(
            f"A sum with reversed items depends on the lowest and the highest rating on the form, "
            f"which these responses to {format_list(item.name for item in items)} do not settle.",
            code="rating-scale",
            parameter="rating_scale",
            choices={limits: f"ratings run from {limits.replace(':', ' to ')}"},
        )


def check_rating_measure(
    source: Source, request: MeasureRequest, measure: MeasureData
) -> MeasureData:
    """Check any ratings in `measure`, and any totals for a model of ratings in `request`."""
    model = request.model
    if (data := measure.responses) and data.rating_scale:
        known_items = model or select_linked_items(request.linked_model, data.names)
        data, reasons = check_ratings(source, known_items, data), measure.exclusion_reasons
        if model and data.invalid_reasons is not None:
            reasons = np.where(reasons == "", data.invalid_reasons, reasons)
            data.values[reasons != ""] = BLANK
        measure = replace(measure, responses=data, exclusion_reasons=reasons)
        # An item can have the test's own name, as item 20 of the PI20 does.
        if measure.totals and measure.totals.column in data.columns:
            measure = replace(measure, totals=None, plan=replace(measure.plan, totals=()))
    if model is None or not model.family.is_ordinal:
        return measure
    scale = data.rating_scale if data else _resolve_total_scale(source, model, measure)
    assert scale is not None
    totals = measure.totals and _check_totals(measure.totals, scale, is_scored=data is None)
    return replace(measure, totals=totals, rating_scale=scale)


def _resolve_total_scale(source: Source, model: ItemModel, measure: MeasureData) -> RatingScale:
    """Return the scale whose ratings the totals add: the stated one, or else the model's."""
    assert measure.totals is not None
    scale = get_model_scale(model).select_items(model.names)
    saved = {item.name: item for item in scale.items}
    stated: dict[str, ItemScale] = {}
    for scope, item in parse_stated_scales(source, model.names):
        stated |= select_matching_scales(dict.fromkeys(scope or saved, item), saved)
    if stated:
        return RatingScale(
            tuple(replace(stated.get(name, saved[name]), name=name) for name in saved)
        )
    values, longest = measure.totals.values, max(scale.items, key=lambda item: item.max_points)
    low = scale.compute_min_total(model.names)
    # A column of means is refused later, whatever its origin.
    if np.nansum(values % 1 > 0) > _MAX_TYPOS:
        return scale
    if model.rating_scale is None and not np.any(values > model.max_total):
        raise build_origin_question("The model does not say how the ratings are numbered.", longest)
    is_shifted = (values >= 0) & (values < low) | (values > low + model.max_total) & (
        values <= len(saved) + model.max_total
    )
    if scale.minimum in (0, 1) and is_shifted.sum() > _count_typos(int(np.isfinite(values).sum())):
        raise build_origin_question(
            f"The model's totals are {low} to {low + model.max_total}, and {is_shifted.sum():,} "
            f"in column '{measure.totals.column}' are not.",
            longest,
        )
    return scale


def _count_typos(row_count: int) -> float:
    """Return the number of impossible totals that leaves the others of `row_count` credible."""
    return min(_MAX_TYPOS, row_count // 10 + (row_count == 1))


def _check_totals(totals: TotalScores, scale: RatingScale, *, is_scored: bool) -> TotalScores:
    """Remove the totals that no ratings on `scale` add up to. Refuse a column of means."""
    names = [item.name for item in scale.items]
    low = scale.compute_min_total(names)
    high = low + int(scale.get_max_points(names).sum())
    values, reasons = totals.values, totals.reasons.copy()
    is_outside, is_fraction = (values < low) | (values > high), abs(values - np.rint(values)) > 1e-6
    invalid_count = int((is_outside | is_fraction).sum())
    max_typo_count = max(_MAX_TYPOS, _MAX_TYPO_PROPORTION * len(values))
    if totals.unit != "raw" or invalid_count > max_typo_count:
        if not is_scored:
            return replace(totals, values=np.full_like(values, np.nan))
        raise InputError(
            f"The model scores sums of ratings, which are whole numbers from {low} to {high}. "
            f"Column '{totals.column}' holds other values, such as means or percentages.",
            code="score-unit",
            parameter="score",
        )
    for is_invalid, problem in (
        (is_fraction, "is not a whole number"),
        (is_outside, f"is outside {low} to {high}"),
    ):
        reasons[is_invalid] = [
            f"The score '{format_cell(v)}' {problem}." for v in values[is_invalid]
        ]
    return replace(totals, values=np.where(reasons == "", np.rint(values), np.nan), reasons=reasons)
