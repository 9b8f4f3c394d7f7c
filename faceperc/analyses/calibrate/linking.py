"""A calibration on the scale of fixed anchors, and the search for anchors that have drifted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.specification import FitSpecification, specify_fit
from faceperc.analyses.calibrate.testlet_design import (
    TestletDesign,
    TestletMembers,
    encode_testlets,
)
from faceperc.analyses.items.usable_items import UsableItems, select_usable_items
from faceperc.base.arrays import BLANK, Mask
from faceperc.base.progress import Progress, scale_progress
from faceperc.data.responses import ResponseData
from faceperc.irt.diagnostics.anchor_drift import AnchorDrift, compute_anchor_drift
from faceperc.irt.diagnostics.population import Population, build_standardized_model
from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.model import ItemModel

# The size that is assumed for the sample behind a model that does not state it.
ASSUMED_REFERENCE_SIZE = 500
# Each refit releases this proportion of the flagged anchors, and at least the worst. An anchor that
# has drifted makes the others seem to drift the opposite way.
RELEASED_PROPORTION = 1 / 3


@dataclass(frozen=True, eq=False)
class AnchoredFit:
    """A fit with `anchors` fixed: `grouped_fit` has a group for each form, and `fit` pools them."""

    anchors: ItemModel
    usable: UsableItems
    specification: FitSpecification
    testlets: TestletDesign | None
    grouped_fit: IrtFit
    fit: IrtFit


@dataclass(frozen=True, eq=False)
class Link:
    """A linked calibration.

    Attributes
    ----------
    reported : AnchoredFit
        With all the anchors if they were stated, and else without those that have drifted.
    alternative : Population
        The sample's mean and SD under the other of those two choices.
    anchor_table : DataFrame
        The test of each anchor.
    is_stated : bool
        Whether the anchors were stated.
    is_stable : bool
        Whether at least half of the anchors agree with each other.
    """

    reported: AnchoredFit
    alternative: Population
    anchor_table: pd.DataFrame
    is_stated: bool
    is_stable: bool


def fit_anchored(
    data: ResponseData,
    is_selected: Mask,
    family: ItemFamily,
    testlet_members: TestletMembers,
    anchors: ItemModel,
    progress: Progress,
    *,
    priors: bool,
) -> AnchoredFit:
    """Fit `family` to the `is_selected` rows of `data`, with the items of `anchors` fixed."""
    points, columns = data.values.copy(), [data.names.index(name) for name in anchors.names]
    codes = anchors.to_categories(points[:, columns])
    for column, item_points, item_codes in zip(columns, anchors.item_points, codes.T, strict=True):
        points[:, column] = np.array([*item_points, BLANK])[item_codes]
    usable = select_usable_items(
        data.names,
        points,
        is_selected,
        rating_scale=data.rating_scale,
        known_points=dict(zip(anchors.names, anchors.item_points, strict=True)),
    )
    indices = np.array([usable.names.index(name) for name in anchors.names])
    testlets = encode_testlets(testlet_members, usable.names)
    # The names and the coding are no part of the fit, nor of its key in the cache.
    fixed = ItemModel.from_items(("",) * len(indices), anchors.to_items(), anchors.family)
    specification = replace(
        specify_fit(usable, Anchors(indices, fixed)),
        testlet_codes=testlets.codes if testlets else None,
    )
    grouped_fit = specification.fit_groups(family, progress, priors=priors)
    fit = specification.pool_fit(grouped_fit)
    return AnchoredFit(anchors, usable, specification, testlets, grouped_fit, fit)


def link_items(
    fit_with: Callable[[ItemModel, Progress], AnchoredFit],
    anchors: ItemModel,
    progress: Progress,
    *,
    is_stated: bool,
) -> Link:
    """Call `fit_with` on all `anchors`, and then on fewer until none of the remainder drifts.

    At most half are released. An anchor's row has its test at its release, or else its last test.
    """
    initial = current = fit_with(anchors, scale_progress(progress, 0, 0.5))
    rows: dict[str, pd.DataFrame] = {}
    while True:
        names, drift = current.anchors.names, _compute_drift(current)
        table = _build_anchor_table(names, drift)
        rows |= {name: table.iloc[[index]] for index, name in enumerate(names)}
        flagged = np.flatnonzero(drift.has_drifted)
        spare_count = len(names) - (len(anchors.names) + 1) // 2
        if not flagged.size or not spare_count:
            break
        count = min(max(int(RELEASED_PROPORTION * flagged.size), 1), spare_count)
        released = flagged[np.argsort(-drift.chi_square[flagged])[:count]]
        retained = compress(names, ~np.isin(np.arange(len(names)), released))
        current = fit_with(anchors.select_items(retained), scale_progress(progress, 0.5, 0.5))
    reported, other = (initial, current) if is_stated else (current, initial)
    table = pd.concat(rows.values(), ignore_index=True)
    table["fixed"] = table["item"].isin(reported.anchors.names)
    return Link(reported, Population.from_fit(other.fit), table, is_stated, not flagged.size)


def build_population_table(fit: IrtFit) -> pd.DataFrame:
    """Build the mean and the SD of θ under the anchored `fit`, with their standard errors."""
    parameters = fit.parameters
    indices = [parameters.coefficient_indices[0], parameters.log_sd_indices[0]]
    variances = fit.get_covariance().diagonal()[indices]
    mean_se, log_sd_se = np.sqrt(np.where(variances > 0, variances, np.nan))
    return pd.DataFrame(
        {"mean": fit.means, "mean_se": mean_se, "sd": fit.sds, "sd_se": fit.sds * log_sd_se}
    )


def _compute_drift(anchored: AnchoredFit) -> AnchorDrift:
    anchors = anchored.specification.anchors
    assert anchors is not None
    return compute_anchor_drift(
        build_standardized_model(anchored.fit),
        anchored.usable.values,
        anchors.indices,
        Population.from_fit(anchored.fit),
        anchored.anchors.sample_size or ASSUMED_REFERENCE_SIZE,
    )


def _build_anchor_table(names: tuple[str, ...], drift: AnchorDrift) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "item": names,
            "shift": drift.shift,
            "chi_square": drift.chi_square,
            "p": drift.p,
            "drifted": drift.has_drifted,
        }
    )
