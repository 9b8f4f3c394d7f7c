"""The fits of a calibration, from the responses to the model that is reported and saved."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from faceperc.analyses.calibrate.dependence import Dependence, assess_dependence
from faceperc.analyses.calibrate.link_inputs import (
    match_shared_items,
    resolve_linked_family,
    select_anchors,
)
from faceperc.analyses.calibrate.linking import Link, fit_anchored, link_items
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.calibrate.specification import FitSpecification, specify_fit
from faceperc.analyses.calibrate.testlet_design import (
    TestletDesign,
    TestletMembers,
    encode_testlets,
    list_model_testlets,
    list_recognized_testlets,
    list_target_testlets,
    resolve_testlets,
)
from faceperc.analyses.items.instrument_design import InstrumentDesign
from faceperc.analyses.items.item_fits import fit_candidate_families, get_requested_family
from faceperc.analyses.items.usable_items import UsableItems, select_usable_items
from faceperc.base.arrays import Mask
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.progress import Progress, scale_progress
from faceperc.data.responses import ResponseData
from faceperc.instruments.schema import Instrument
from faceperc.irt.diagnostics.population import Population
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.selection import FamilyComparison
from faceperc.irt.model import ItemModel
from faceperc.irt.testlets import NO_TESTLET

# The fraction of the fitting that the comparison of families takes, if there is one.
COMPARISON_PROGRESS = 0.6


@dataclass(frozen=True, eq=False)
class Calibration:
    """The reported model, and the fits behind it.

    Attributes
    ----------
    usable, specification
        The responses and the structure of the reported fit.
    grouped_fit, fit : IrtFit
        The reported fit with a group for each form, and with those pooled.
    model : ItemModel
        The items of `fit`, with any testlet model that gives the errors of their scores.
    dependence : Dependence
    comparison : FamilyComparison or None
    link : Link or None
    """

    usable: UsableItems
    specification: FitSpecification
    grouped_fit: IrtFit
    fit: IrtFit
    model: ItemModel
    dependence: Dependence
    comparison: FamilyComparison | None = None
    link: Link | None = None


def fit_unlinked(
    data: ResponseData,
    is_selected: Mask,
    design: InstrumentDesign,
    options: CalibrationOptions,
    progress: Progress,
) -> Calibration:
    """Calibrate the `is_selected` rows of `data` on their own scale."""
    usable = select_usable_items(
        data.names, data.values, is_selected, rating_scale=data.rating_scale
    )
    stated = _encode_stated(resolve_testlets(options.testlets, data.names, design), usable)
    specification = specify_fit(usable)
    family, comparison = get_requested_family(options.model, data), None
    # The candidates have neither testlets nor groups, so they only select among such fits.
    is_comparable = not (stated or specification.forms)
    is_candidate = family is not None and (family.is_selection_candidate or family.is_ordinal)
    if family is None or (options.checks and is_comparable and is_candidate):
        comparison = fit_candidate_families(
            usable.values,
            scale_progress(progress, 0, COMPARISON_PROGRESS),
            is_ordinal=data.rating_scale is not None,
        )
        family = family or comparison.preferred
        progress = scale_progress(progress, COMPARISON_PROGRESS, 1)

    fit = specification.fit_groups(family, scale_progress(progress, 0, 0.5), priors=options.priors)
    known = encode_testlets(list_recognized_testlets(design), usable.names)
    dependence = assess_dependence(
        usable, specification, fit, stated, known, scale_progress(progress, 0.5, 1)
    )
    if stated and dependence.grouped_fit:
        specification = replace(specification, testlet_codes=stated.codes)
        fit = dependence.grouped_fit
    pooled_fit = specification.pool_fit(fit)
    model = _build_model(usable, pooled_fit, stated, dependence)
    return Calibration(
        usable,
        specification,
        fit,
        pooled_fit,
        model,
        dependence,
        comparison if is_comparable else None,
    )


def fit_linked(
    data: ResponseData,
    is_selected: Mask,
    design: InstrumentDesign,
    reference: Instrument[ItemModel],
    options: CalibrationOptions,
    progress: Progress,
) -> Calibration:
    """Calibrate the `is_selected` rows of `data` on the scale of `reference`.

    The fit has testlets only if `reference` has, since a slope means something else in a testlet
    model. Otherwise any testlets give just the errors of the scores.
    """
    parameters = reference.model.parameters
    shared = match_shared_items(reference, data, design)
    anchors = select_anchors(options, parameters, shared, data)
    anchors = replace(anchors, sample_size=reference.sample_size or parameters.sample_size)
    family = resolve_linked_family(options.model, anchors, data)
    stated = resolve_testlets(options.testlets, data.names, design)
    known = list_model_testlets(parameters.precision_model, shared)
    fitted = _merge_testlets(known, stated) if parameters.testlets else {}

    fit_with = partial(fit_anchored, data, is_selected, family, fitted, priors=options.priors)
    link = link_items(
        fit_with, anchors, scale_progress(progress, 0, 0.6), is_stated=bool(options.anchors)
    )
    reported = link.reported

    # An anchor that has drifted would look dependent, so the check frees every item.
    free = select_usable_items(data.names, data.values, is_selected, rating_scale=data.rating_scale)
    try:
        specification = specify_fit(free)
    except InputError:
        # Only the anchors join these forms.
        specification = FitSpecification(free.values)
    free_progress = scale_progress(progress, 0.6, 0.7)
    dependence = assess_dependence(
        free,
        specification,
        specification.fit_groups(family, free_progress, priors=options.priors),
        encode_testlets(fitted, free.names) or _encode_stated(stated, free),
        encode_testlets(known or list_target_testlets(reference, shared), free.names),
        scale_progress(progress, 0.7, 1),
    )
    model = _build_model(reported.usable, reported.fit, reported.testlets, dependence)
    if parameters.error_model and not model.error_model and encode_testlets(known, model.names):
        # This sample may be too small to show the dependence that the reference sample did.
        items = [item for item, column in shared.items() if column in reported.anchors.names]
        inherited = parameters.select_items(items).precision_model
        inherited = replace(inherited, names=tuple(shared[item] for item in inherited.names))
        model = _attach_error_model(model, inherited, reported.fit)
    return Calibration(
        reported.usable,
        reported.specification,
        reported.grouped_fit,
        reported.fit,
        model,
        dependence,
        link=link,
    )


def _encode_stated(members: TestletMembers, usable: UsableItems) -> TestletDesign | None:
    testlets = encode_testlets(members, usable.names)
    if members and testlets is None:
        raise InputError(
            t"No testlet in {Option('testlets')} has at least 2 items that vary, and fewer than "
            t"all {len(usable.names)} of those.",
            code="invalid-testlets",
        )
    return testlets


def _merge_testlets(inherited: TestletMembers, stated: TestletMembers) -> TestletMembers:
    """Return the `stated` testlets, and the `inherited` ones that share no item with them."""
    stated_items = {item for items in stated.values() for item in items}
    return {name: x for name, x in inherited.items() if stated_items.isdisjoint(x)} | {**stated}


def _build_model(
    usable: UsableItems, fit: IrtFit, testlets: TestletDesign | None, dependence: Dependence
) -> ItemModel:
    """Return the model of `fit`, with the names of its `testlets` or else with an error model."""
    model = replace(usable.to_item_model(fit), sample_size=len(usable.rows))
    if testlets and model.testlets:
        return replace(model, testlets=replace(model.testlets, names=testlets.names))
    if dependence.model is None:
        return model
    mean, sd = fit.means[0], fit.sds[0]
    on_scale = Population(-mean / sd, 1 / sd).standardize_model(dependence.model)
    return _attach_error_model(model, on_scale, fit)


def _attach_error_model(model: ItemModel, testlet_model: ItemModel, fit: IrtFit) -> ItemModel:
    """Return `model`, which is that of `fit`, with the errors of `testlet_model`."""
    error_model = _align_items(testlet_model, model)
    return replace(model, error_model=error_model, reports_own_se=not fit.constraints.priors)


def _align_items(testlet_model: ItemModel, model: ItemModel) -> ItemModel:
    """Return `testlet_model` with the items and the categories of `model`.

    An item keeps its values in `model` if `testlet_model` lacks it or one of its categories.
    """
    testlets = testlet_model.testlets
    assert testlets is not None
    source_indices = {name: index for index, name in enumerate(testlet_model.names)}
    source_items, source_points = testlet_model.to_items(), testlet_model.item_points
    items, codes = model.to_items(), np.full(len(model.names), NO_TESTLET)
    width = min(items.shape[1], source_items.shape[1])
    for index, (name, points) in enumerate(zip(model.names, model.item_points, strict=True)):
        if (source := source_indices.get(name)) is not None:
            codes[index] = testlets.codes[source]
            if source_points[source] == points:
                items[index, :width] = source_items[source, :width]
    return replace(
        ItemModel.from_items(model.names, items, model.family),
        always_correct=model.always_correct,
        always_incorrect=model.always_incorrect,
        category_points=model.category_points,
        rating_scale=model.rating_scale,
        testlets=replace(testlets, codes=codes),
    )
