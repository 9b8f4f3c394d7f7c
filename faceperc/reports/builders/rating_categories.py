"""The parts of a calibration's report on rated items: their thresholds and their ratings."""

import pandas as pd

from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.base.formatting import format_list
from faceperc.reports.builders.item_fit import MAX_PANEL_COUNT
from faceperc.reports.charts.category_curves import build_category_curve_charts
from faceperc.reports.document import Block, Table, Text


def describe_thresholds(
    result: CalibrationResult, summary: pd.DataFrame
) -> tuple[pd.DataFrame, str]:
    """Return the item table `summary` for a report of ratings, and its caption.

    The table gains the scores that each threshold separates, if any rating was never chosen.
    """
    meaning = (
        "half of the people score above it"
        if result.family.has_ordered_intercepts
        else "two neighbouring ratings are equally likely"
    )
    caption = (
        f"a is discrimination, and each b is a threshold: the θ at which {meaning}. Each has its "
        "standard error. Then the item's mean score, and its correlation with the rest."
    )
    if result.tables["categories"]["n"].all():
        return summary, caption
    # Scores, unlike text labels, fit beside the estimates.
    chosen = result.tables["categories"].query("n > 0").groupby("item", sort=False)["score"]
    bars = [" | ".join(map(str, scores)) for _, scores in chosen]
    caption += " The bars between the scores that were chosen are the thresholds, from b1."
    return summary.assign(scores=bars), caption


def build_category_blocks(result: CalibrationResult) -> list[Block]:
    """Build the section on how often each rating was chosen.

    It also has the fitted curves, unless the checks add a section with the observed ones.
    """
    categories, items = result.tables["categories"], result.table
    counts = categories.pivot(index="item", columns="score", values="n").loc[items["item"]]
    caption = "The number of people with each score."
    reversed_items = items["item"][items["reversed"]]
    if not reversed_items.empty:
        caption += f" The scores of {format_list(reversed_items)} are their ratings reversed."
    labels = {}
    for score, rows in categories[~categories["item"].isin(reversed_items)].groupby("score"):
        if rows["rating"].nunique() == 1 and (rating := rows["rating"].iloc[0]) != str(score):
            labels[str(score)] = f"{score}: {rating}"
    counts = counts.rename(columns=str).rename_axis(columns=None)
    blocks: list[Block] = [Table(counts.reset_index(), caption, labels)]
    if "curves" in result.tables:
        return blocks
    model = result.model.parameters
    if len(model.names) > MAX_PANEL_COUNT:
        blocks.append(Text(f"These are the first {MAX_PANEL_COUNT} items."))
    return [
        *blocks,
        *build_category_curve_charts(model.select_items(model.names[:MAX_PANEL_COUNT]), None),
    ]
