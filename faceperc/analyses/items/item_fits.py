"""Cached fits of an item family, and the resolution of the option `model`."""

from itertools import pairwise

import numpy as np

from faceperc.analyses.items.messages import build_selected_family_note
from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.analyses.items.visits import select_visits
from faceperc.analyses.options import AUTOMATIC_MODEL, AnalysisOptions
from faceperc.base.arrays import Responses
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.progress import Progress, scale_progress
from faceperc.base.result import Note
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.selection import FamilyComparison, compare_families, compare_fits
from faceperc.irt.families import DEFAULT_ITEM_FAMILY, ITEM_FAMILIES
from faceperc.irt.families.interface import ItemFamily
from faceperc.storage.cache import load_or_compute

DEFAULT_RATING_FAMILY = "grm"
# The fraction of a DIF or explanatory analysis's progress that selecting the family takes.
SELECTION_PROGRESS = 0.2


def fit_family(
    responses: Responses, family: ItemFamily, progress: Progress, *, priors: bool
) -> IrtFit:
    """Fit `family` to `responses`, (people, items), with the covariance, through the cache."""
    return load_or_compute(
        fit_items, responses, family, priors=priors, covariance=True, progress=progress
    )


def fit_candidate_families(
    responses: Responses, progress: Progress, *, is_ordinal: bool = False
) -> FamilyComparison:
    """Fit and compare the candidate families on `responses`, (people, items), through the cache.

    With `is_ordinal`, the candidates are the families of ratings.
    """
    compare = compare_ordinal_families if is_ordinal else compare_families
    return load_or_compute(compare, responses, progress)


def compare_ordinal_families(responses: Responses, progress: Progress) -> FamilyComparison:
    """Compare the families of ratings by AIC. They are not nested, so there is no test."""
    families = [family for family in ITEM_FAMILIES.values() if family.is_ordinal]
    bounds = pairwise(np.linspace(0, 1, len(families) + 1).tolist())
    fits = [
        fit_items(responses, family, priors=False, progress=scale_progress(progress, start, end))
        for family, (start, end) in zip(families, bounds, strict=True)
    ]
    separate = [compare_fits([fit], len(responses)) for fit in fits]
    aic, bic = np.array([(each.aic[0], each.bic[0]) for each in separate]).T
    return FamilyComparison(tuple(fits), aic, bic, *np.full((3, len(fits)), np.nan))


def get_requested_family(
    model: str | None, data: ResponseData | None = None, default: str = DEFAULT_ITEM_FAMILY
) -> ItemFamily | None:
    """Return the family that the option `model` names, or None if it is to be selected.

    An unstated `model` is the graded model if `data` are ratings, and otherwise `default`.

    Raises
    ------
    InputError
        If `model` is for binary items and `data` are ratings.
    """
    is_rated = data is not None and data.rating_scale is not None
    name = model or (DEFAULT_RATING_FAMILY if is_rated else default)
    if name == AUTOMATIC_MODEL:
        return None
    if is_rated and not ITEM_FAMILIES[name].is_ordinal:
        choices = {key: family.label for key, family in ITEM_FAMILIES.items() if family.is_ordinal}
        raise InputError(
            t"{Option('model', name)} is for right and wrong answers, and the responses are "
            t"ratings. Choose {format_list(choices, joiner='or')}, or leave it out.",
            code="conflicting-options",
            choices=choices,
        )
    return ITEM_FAMILIES[name]


def resolve_family(
    requested_family: ItemFamily | None,
    sample: Sample,
    data: ResponseData,
    options: AnalysisOptions,
) -> tuple[ItemFamily, list[Note], Progress]:
    """Return the family to fit, a note if it was selected, and the remainder of the progress.

    Without a `requested_family`, the selection uses the rows of `data` that `calibrate` does, so
    that all analyses of a file agree.
    """
    progress = options.progress
    if requested_family:
        return requested_family, [], progress
    is_selected = select_visits(sample, data, options.seed)
    usable = select_usable_items(
        data.names, data.values, is_selected, rating_scale=data.rating_scale
    )
    comparison = fit_candidate_families(
        usable.values,
        scale_progress(progress, 0, SELECTION_PROGRESS),
        is_ordinal=data.rating_scale is not None,
    )
    notes = [build_selected_family_note(comparison.preferred)]
    return comparison.preferred, notes, scale_progress(progress, SELECTION_PROGRESS, 1)
