"""Checks of ratings against each other and against a model, for their direction and numbering."""

from dataclasses import replace

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Responses
from faceperc.base.errors import Question
from faceperc.base.formatting import format_list, format_signed
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.item_names import MAX_LISTED_ITEMS, format_selection
from faceperc.data.rating_models import build_origin_question
from faceperc.data.responses import ResponseData
from faceperc.data.source import Source
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_posterior, encode_responses
from faceperc.irt.rating_scale import RatingScale
from faceperc.irt.scoring.eap import build_scoring_nodes

# Another reading is plausible if it raises the log-likelihood by this much. By chance, that has a
# probability under exp(−10).
_MIN_GAIN = 10.0
# One person's unusual pattern counts for no more than this, so at least three must agree.
_MAX_PERSON_GAIN = 5.0
_MIN_CORRELATION_ROWS = 20
# A correlation is negative if it is this many standard errors under 0: a one-sided 2.5% test.
_MIN_STANDARD_ERRORS = 1.96
# Enough people to detect a contradiction, at a bounded cost.
_MAX_SAMPLED_ROWS = 5000


def check_ratings(source: Source, model: ItemModel | None, data: ResponseData) -> ResponseData:
    """Ask if another reading of `data` fits `model` far better, and add notes on its items."""
    assert data.rating_scale is not None
    sample = replace(data, values=data.values[:: -(-len(data.values) // _MAX_SAMPLED_ROWS)])
    columns = dict(zip(np.array(data.names)[data.is_present].tolist(), data.columns, strict=True))
    if model:
        _check_model_fit(source, *sample.align_to_model(model), data.rating_scale, columns)
    notes = _build_direction_notes(
        sample.values[:, data.is_present], data.rating_scale, columns, model
    )
    if model is None and not source.options.rating_scale:
        notes += _build_limit_notes(data.values, data.rating_scale, columns)
    return replace(data, notes=(*data.notes, *notes))


def compute_aligned_correlations(points: Responses) -> tuple[Floats, Floats]:
    """Correlate each item of `points`, (people, items), with the others in a common direction.

    With half of the items reverse-worded, every plain item–rest correlation is near 0. So the rest
    score takes each item with the sign of its loading on the first principal component.

    Returns
    -------
    correlations, response_counts : ndarray, (items,)
        Most correlations are positive. An item with no variance has 0.
    """
    is_answered = points != BLANK
    counts = is_answered.sum(axis=0)
    scores = (points - (points * is_answered).sum(axis=0) / np.maximum(counts, 1)) * is_answered
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-12)
    signs = np.sign(np.linalg.eigh(scores.T @ scores)[1][:, -1])
    signs *= np.sign(signs.sum()) or signs[0]
    rest = ((scores @ signs)[:, np.newaxis] - scores * signs) * is_answered
    norms = np.maximum(np.linalg.norm(rest, axis=0), 1e-12)
    return (scores * rest).sum(axis=0) / norms, counts.astype(float)


def _build_direction_notes(
    points: Responses, scale: RatingScale, columns: dict[str, str], model: ItemModel | None
) -> list[Note]:
    """Name the items that run against the rest, apart from those that do so in `model` too."""
    if len(columns) < 3:
        return []
    correlations, counts = compute_aligned_correlations(points)
    is_opposed = (counts >= _MIN_CORRELATION_ROWS) & (
        correlations * np.sqrt(counts) < -_MIN_STANDARD_ERRORS
    )
    slopes = dict(zip(model.names, model.discrimination, strict=True)) if model else {}
    opposed = {
        name: f"{columns[name]} (r = {format_signed(correlation)})"
        for name, correlation, is_flagged in zip(columns, correlations, is_opposed, strict=True)
        if is_flagged and slopes.get(name, 1) > 0
    }
    findings = {
        False: (
            "and were not reversed",
            t"If the questionnaire's scoring key reverses an item, list it in {Option('reverse')}. "
            t"An item that the key does not reverse may be misunderstood in this sample.",
        ),
        True: (
            "after being reversed",
            t"If the table holds them reversed already, leave them out of {Option('reverse')}.",
        ),
    }
    notes = []
    for is_reversed, (finding, advice) in findings.items():
        texts = [opposed[n] for n in opposed if scale.get_item(n).is_reversed == is_reversed]
        if texts:
            text = (
                f"The ratings of {format_list(texts, MAX_LISTED_ITEMS)} run against those of the "
                f"other items, {finding}."
            )
            notes.append(Note(text, "warning", code="opposed-items", advice=Message(advice)))
    return notes


def _build_limit_notes(
    points: Responses, scale: RatingScale, columns: dict[str, str]
) -> list[Note]:
    """Name the reversed items whose limits rest on other items alone, or on no item's."""
    doubts = [
        f"{columns[item.name]} on {item.minimum} to {item.maximum}"
        for item, column in zip(scale.items, points.T, strict=True)
        if item.is_reversed
        and not item.labels
        and (
            item.max_points < max(other.max_points for other in scale.items)
            or not np.isin([0, item.max_points], column).all()
        )
    ]
    if not doubts:
        return []
    text = (
        f"Reversed {format_list(doubts, MAX_LISTED_ITEMS)}, although the responses leave those "
        "limits open. Other limits would shift every total, and no θ."
    )
    advice = Message(t"To state what the form offers, set {Option('rating_scale')}.")
    return [Note(text, "warning", code="rating-limits", advice=advice)]


def _check_model_fit(
    source: Source, model: ItemModel, points: Responses, scale: RatingScale, columns: dict[str, str]
) -> None:
    """Ask if `points` fit `model` better without their reversal, or with another origin."""
    points = points[points.max(axis=1) != BLANK]
    if len(points) * _MAX_PERSON_GAIN <= _MIN_GAIN:
        return
    items = [scale.get_item(name) for name in model.names]
    is_reversed, max_points = (
        np.isin(model.names, scale.reversed_items),
        scale.get_max_points(model.names),
    )
    baseline = _compute_log_likelihoods(model, points)

    def fits_better(other_points: Ints) -> bool:
        if ((other_points < 0) | (other_points > max_points))[points != BLANK].any():
            return False
        recoded = np.where(points == BLANK, BLANK, other_points).astype(np.int8)
        gains = _compute_log_likelihoods(model, recoded) - baseline
        return bool(np.minimum(gains, _MAX_PERSON_GAIN).sum() > _MIN_GAIN)

    if not source.options.reverse and fits_better(
        np.where(is_reversed, max_points - points, points)
    ):
        reversed_columns = [columns[name] for name in scale.reversed_items]
        selection = format_selection(reversed_columns, list(columns.values()))
        raise Question(
            f"The model reverses {format_list(reversed_columns, MAX_LISTED_ITEMS)}, but these "
            "ratings fit it far better as they are. Has the table reversed them already?",
            code="reversed-items",
            parameter="reverse",
            choices={
                "none": "they are already reversed",
                selection: "they are as people gave them",
            },
        )
    item = max(items, key=lambda item: item.max_points)
    is_open = not source.options.rating_scale and not item.labels and item.minimum in (0, 1)
    step = np.where(is_reversed, -1, 1) * (2 * item.minimum - 1) * (max_points > 1)
    if is_open and fits_better(points + step):
        raise build_origin_question(
            f"Nobody chose {item.maximum if item.minimum else 0}, and the ratings fit the model "
            f"far better if they count from {1 - item.minimum}.",
            item,
        )


def _compute_log_likelihoods(model: ItemModel, points: Responses) -> Floats:
    """Return each person's marginal log-likelihood of `points`, (people, items)."""
    nodes = build_scoring_nodes(model)
    curves = model.compute_curves(nodes)
    indicators = encode_responses(model.to_categories(points), model.family.category_count)
    return compute_posterior(indicators.astype(float), curves.log_odds, curves.log_baseline, nodes)[
        1
    ]
