"""Matches a table's ratings to the scale of the model that is to score them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.item_matching import match_names
from faceperc.data.rating_cells import RatingColumn
from faceperc.data.rating_limits import format_limits
from faceperc.data.rating_options import select_reversed_columns
from faceperc.data.rating_plan import match_known_scales, match_stated_scales
from faceperc.data.source import Source
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import ItemScale, RatingScale


def get_model_scale(model: ItemModel) -> RatingScale:
    """Return the scale of `model`, or for a table of parameters one that counts from 1."""
    return model.rating_scale or RatingScale(
        tuple(
            ItemScale(name, 1, 1 + points[-1])
            for name, points in zip(model.names, model.item_points, strict=True)
        )
    )


def match_model_scale(
    source: Source,
    model: ItemModel,
    item_columns: Mapping[str, str],
    columns: Mapping[str, RatingColumn],
) -> RatingScale:
    """Resolve how the table codes each item of `model`, whose column `item_columns` gives."""
    model_scale = get_model_scale(model)
    saved = {column: model_scale.get_item(item) for item, column in item_columns.items()}
    scales = match_saved_scales(source, columns, saved, is_known=model.rating_scale is not None)
    reversed_columns = _resolve_reversal(source, saved)
    return RatingScale(
        tuple(
            replace(scales[column], name=item, is_reversed=column in reversed_columns)
            for item, column in item_columns.items()
        )
    )


def match_saved_scales(
    source: Source,
    columns: Mapping[str, RatingColumn],
    saved: Mapping[str, ItemScale],
    *,
    is_known: bool = True,
) -> dict[str, ItemScale]:
    """Resolve the limits and labels of those of `columns` that have a `saved` scale.

    `is_known` is whether the model states its numbering, which a table of parameters does not.
    """
    stated = match_stated_scales(source, columns)
    stated = select_matching_scales({name: stated[name] for name in saved if name in stated}, saved)
    open_columns = {name: columns[name] for name in saved if name not in stated}
    _check_labels(open_columns, saved)
    numbered = {name: column for name, column in open_columns.items() if not column.is_text}
    shift = _resolve_shift(numbered, saved, is_known=is_known)
    return {
        name: replace(stated.get(name) or item.shift_ratings(shift), is_reversed=item.is_reversed)
        for name, item in saved.items()
    }


def select_linked_items(model: ItemModel | None, names: Sequence[str]) -> ItemModel | None:
    """Return the rated items of `model` that are among `names`, under those names, if any."""
    if not (model and model.rating_scale and (shared := match_names(model.names, names))):
        return None
    scales = [replace(model.rating_scale.get_item(item), name=shared[item]) for item in shared]
    return replace(
        model.select_items(shared),
        names=tuple(shared.values()),
        order=(),
        rating_scale=RatingScale(tuple(scales)),
        error_model=None,
    )


def select_matching_scales(
    stated: Mapping[str, ItemScale], saved: Mapping[str, ItemScale]
) -> dict[str, ItemScale]:
    """Select the `stated` scales that have as many ratings as the `saved` ones, by column.

    Raises
    ------
    InputError
        If a scale matches none of the items that it was stated for.
    """
    matching = {
        name: scale for name, scale in stated.items() if scale.max_points == saved[name].max_points
    }
    for name, scale in stated.items():
        if scale not in matching.values():
            raise InputError(
                t"{Option('rating_scale')} gives {name} {scale.max_points + 1} ratings, and the "
                t"model has {saved[name].max_points + 1}. A model scores only the response scale "
                t"that it was calibrated on.",
                code="rating-scale",
            )
    return matching


def build_origin_question(problem: str, item: ItemScale) -> Question:
    """Ask whether ratings count from 0 or from 1. `item` is any item of the model."""
    return Question(
        f"{problem} Does the table number the ratings from 0 or from 1?",
        code="rating-scale",
        parameter="rating_scale",
        choices={
            format_limits((minimum, minimum + item.max_points)): f"the lowest rating is {minimum}"
            for minimum in (0, 1)
        },
    )


def _check_labels(columns: Mapping[str, RatingColumn], saved: Mapping[str, ItemScale]) -> None:
    """Ask for the order of text labels, if the model knows its ratings only as numbers."""
    text_columns = {
        name: column
        for name, column in columns.items()
        if column.is_text and not saved[name].labels
    }
    if not text_columns:
        return
    name, known = next(iter(match_known_scales(text_columns).items()))
    orders = [known.labels, known.labels[::-1]] * (known.max_points == saved[name].max_points)
    raise Question(
        f"The responses are labels, and the model has only the numbers {saved[name].minimum} to "
        f"{saved[name].maximum}. Which label has each number, from the lowest?",
        code="rating-order",
        parameter="rating_scale",
        choices={"|".join(labels): f"{labels[0]} is the lowest" for labels in orders},
    )


def _resolve_shift(
    columns: Mapping[str, RatingColumn], saved: Mapping[str, ItemScale], *, is_known: bool
) -> int:
    """Return what the table adds to the model's ratings, and ask if it may count from 0 or 1."""
    # Binary items beside ratings keep their 0 and 1.
    items = {name: saved[name] for name in columns if saved[name].max_points > 1}
    numbers = {name: columns[name].number_counts for name in items}
    origins = {item.minimum for item in items.values()}
    if origins not in ({0}, {1}) or not any(numbers.values()):
        return 0
    has_zero = any(0 in counts for counts in numbers.values())
    has_top = any(item.max_points + 1 in numbers[name] for name, item in items.items())
    item = max(items.values(), key=lambda item: item.max_points)
    if has_zero == has_top and not is_known:
        raise build_origin_question("The model does not say how the ratings are numbered.", item)
    if has_zero == has_top or has_top == item.minimum:
        return 0
    if not is_known:
        return -1
    present, absent = (0, item.maximum) if has_zero else (item.maximum + 1, 0)
    raise build_origin_question(
        f"The model's ratings are {item.minimum} to {item.maximum}, but the table has {present} "
        f"and no {absent}.",
        item,
    )


def _resolve_reversal(source: Source, saved: Mapping[str, ItemScale]) -> set[str]:
    """Return the columns to reverse: the model's, unless the option `reverse` replaces them."""
    saved_columns = [column for column, item in saved.items() if item.is_reversed]
    if not to_list(source.options.reverse):
        return set(saved_columns)
    stated_columns = select_reversed_columns(source, list(saved))
    if stated_columns and saved_columns and set(stated_columns) != set(saved_columns):
        raise InputError(
            t"The model reverses {format_list(saved_columns, 20)} itself, and {Option('reverse')} "
            t"lists {format_list(stated_columns, 20)}. Leave it out, or give "
            t"{Option('reverse', 'none')} if the table's ratings are already reversed.",
            code="conflicting-options",
        )
    return set(stated_columns)
