"""The tables of a DIF analysis."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.detect_dif.contrasts import FOCAL, REFERENCE, DifContrast
from faceperc.analyses.items.parameter_columns import (
    build_parameter_columns,
    list_parameter_columns,
)
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.dif.diagnostics import find_crossing_curves
from faceperc.dif.raju import compute_difficulty_shift

TEST_CURVE_THETA_GRID = np.linspace(-4, 4, 41)


def build_dif_tables(
    contrasts: Sequence[DifContrast], usable: UsableItems, *, fdr: bool
) -> dict[str, pd.DataFrame]:
    """Build the tables of `contrasts` on the `usable` items, with adjusted p values if `fdr`."""
    concatenate = partial(pd.concat, ignore_index=True)
    names, min_total = usable.names, len(usable.always_correct)
    if usable.rating_scale:
        min_total += usable.rating_scale.compute_min_total(names)
    # Merging can leave the contrasts with different numbers of thresholds.
    columns = max((list_parameter_columns(each.estimates.family) for each in contrasts), key=len)
    return {
        "items": concatenate(_build_item_table(contrast, names, fdr) for contrast in contrasts),
        "groups": _build_group_table(contrasts),
        "impact": _build_impact_table(contrasts),
        "parameters": concatenate(
            _build_parameter_table(contrast, names, columns) for contrast in contrasts
        ),
        "test_curves": concatenate(
            _build_curve_table(contrast, min_total) for contrast in contrasts
        ),
    }


def _build_item_table(contrast: DifContrast, names: Sequence[str], fdr: bool) -> pd.DataFrame:
    """Build each item's tests, their outcome, and the size of its DIF."""
    estimates, effects = contrast.estimates, contrast.effects
    table = pd.DataFrame({"item": names, "group": contrast.focal.level})
    for name, test in estimates.tests.items():
        table[name], table[f"{name}_p"] = test.statistic, test.p
        if fdr:
            table[f"{name}_adjusted_p"] = test.adjust_p_values()
    sizes = np.where(contrast.is_notable, "notable", "negligible")
    favored = np.where(effects.difference > 0, contrast.focal.label, contrast.reference.label)
    favored = np.where(find_crossing_curves(effects), "varies with θ", favored)
    table = table.assign(
        ncdif=effects.ncdif,
        flagged=estimates.flagged,
        size=np.where(estimates.flagged, sizes, ""),
        favours=np.where(estimates.flagged, favored, ""),
        score_difference=effects.difference,
        b_shift=compute_difficulty_shift(estimates.items, estimates.family),
        detectable_shift=estimates.detectable_shifts,
        anchor=estimates.anchors,
        ncdif_cutoff=contrast.ncdif_cutoffs,
    )
    if statistics := contrast.mantel_haenszel:
        table["mh_chi_square"], table["mh_p"] = statistics.test.statistic, statistics.test.p
        table["mh_odds_ratio"] = statistics.odds_ratio
        table["mh_delta"], table["mh_delta_se"] = statistics.delta, statistics.delta_se
        table["ets_class"] = statistics.ets_classes
    elif contrast.categories:
        table["categories"] = contrast.categories.category_counts
    return table


def _build_group_table(contrasts: Sequence[DifContrast]) -> pd.DataFrame:
    """Build each group's size, and its mean and SD of θ."""
    sides = [(contrasts[0].reference, contrasts[0].estimates, REFERENCE)]
    sides += [(contrast.focal, contrast.estimates, FOCAL) for contrast in contrasts]
    return pd.DataFrame(
        {
            "group": side.level,
            "n": np.nan if side.size is None else side.size,
            "mean": estimates.means[index],
            "sd": estimates.sds[index],
        }
        for side, estimates, index in sides
    )


def _build_impact_table(contrasts: Sequence[DifContrast]) -> pd.DataFrame:
    """Build the effect of the flagged items on each focal group's scores."""
    return pd.DataFrame(
        {
            "group": contrast.focal.level,
            "flagged": contrast.estimates.flagged.sum(),
            "total_difference": contrast.total_difference,
            **contrast.impact,
        }
        for contrast in contrasts
    )


def _build_parameter_table(
    contrast: DifContrast, names: Sequence[str], columns: list[str]
) -> pd.DataFrame:
    """Build each item's parameters on both sides, from the fit in which it is free."""
    estimates = contrast.estimates
    keys = pd.DataFrame({"item": names, "group": contrast.focal.level})
    reference, focal = (
        build_parameter_columns(estimates.family, items).reindex(columns=columns)
        for items in estimates.items
    )
    return pd.concat([keys, reference.add_suffix("_reference"), focal.add_suffix("_focal")], axis=1)


def _build_curve_table(contrast: DifContrast, min_total: int) -> pd.DataFrame:
    """Build the expected total on each side. Only the flagged items differ between them."""
    expected_scores = contrast.compute_curves(TEST_CURVE_THETA_GRID, flagged_only=True)
    reference, focal = expected_scores.sum(axis=1) + min_total
    return pd.DataFrame(
        {
            "group": contrast.focal.level,
            "theta": TEST_CURVE_THETA_GRID.round(1),
            "reference": reference,
            "focal": focal,
        }
    )
