"""The fit checks of several item families side by side: Step 1b of Cho et al. (2015)."""

from collections.abc import Mapping

import pandas as pd

from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.irt.diagnostics.posterior_predictive import is_extreme
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.reports.document import Block, Heading, Table, Text
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

LOW_POWER_TEXT = (
    "The posterior predictive check has little power. It uses the data twice, and so passes most "
    "items even under the wrong model. Choose between the models by their likelihoods, and judge "
    "items by S-X²."
)
_CHECK_LABELS = {
    "s_x2_flags": "Items, by S-X²",
    "predictive_item_flags": "Items, by the predictive check",
    "lz_flags": "People, by lz*",
    "predictive_person_flags": "People, by the predictive check",
    "totals_outside": "Totals outside their predicted interval",
}
_P_VALUE_LABELS = {"s_x2_p": "S-X² p", "predictive_p": "Predictive p"}


def build_side_by_side_blocks(result: CalibrationResult) -> list[Block]:
    """Build the number of flags under each family of `result`, and the items that any flags."""
    names = set(result.tables["fit_checks"]["model"])
    labels = {name: family.label for name, family in ITEM_FAMILIES.items() if name in names}
    item_table = _build_flagged_item_table(result.tables["item_fit_by_model"], labels)
    return [
        Heading("The fit checks side by side"),
        _build_count_table(result, labels),
        Text(LOW_POWER_TEXT),
        *([] if item_table.frame.empty else [item_table]),
    ]


def _build_count_table(result: CalibrationResult, labels: Mapping[str, str]) -> Table:
    """Build a column for each family in `labels`, which maps its name to its heading."""
    tables, table = result.tables, pd.DataFrame({"check": _CHECK_LABELS})
    counts_by_name = tables["fit_checks"].set_index("model").to_dict("index")
    for name, label in labels.items():
        counts = counts_by_name[name]
        tested_counts = {
            "s_x2_flags": counts["s_x2_tested"],
            "lz_flags": counts["lz_tested"],
            "predictive_item_flags": len(result.table),
            "predictive_person_flags": tables["scores"]["predictive_p"].count(),
            "totals_outside": len(tables["total_distribution"]),
        }
        table[label] = [f"{counts[check]:,} of {tested_counts[check]:,}" for check in table.index]
    caption = f"What each check flags. Chance alone gives {SIGNIFICANCE_LEVEL:.0%} by S-X² and lz*."
    if result.model.parameters.error_model:
        caption += " Here every check assumes independent items, which these are not."
    return Table(table.reset_index(drop=True), caption)


def _build_flagged_item_table(item_fit: pd.DataFrame, labels: Mapping[str, str]) -> Table:
    """Build the p values in `item_fit` of each item that is flagged under a family in `labels`."""
    is_flagged = item_fit["s_x2_p"] < SIGNIFICANCE_LEVEL
    is_flagged |= is_extreme(item_fit["predictive_p"].to_numpy())
    p_values = item_fit.pivot(index="item", columns="model").loc[
        item_fit["item"][is_flagged].unique()
    ]
    table, headings = pd.DataFrame(index=p_values.index), {}
    for statistic, heading in _P_VALUE_LABELS.items():
        for name, label in labels.items():
            table[f"{name}_{statistic}"] = p_values[statistic, name]
            headings[f"{name}_{statistic}"] = f"{heading}, {label}"
    return Table(
        table.sort_values(table.columns[0]).reset_index(),
        "The items that misfit under any of the models.",
        headings,
        {f"{name}_predictive_p": 3 for name in labels},
    )
