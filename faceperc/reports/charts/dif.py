"""Charts of DIF: every item's effect size, one item's curves, and the test's curves."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from faceperc.analyses.detect_dif.contrasts import DifContrast
from faceperc.analyses.items.wording import get_wording
from faceperc.base.arrays import Ints
from faceperc.reports.charts.item_curves import (
    EXPECTED_RATING_TITLE,
    PROBABILITY_TITLE,
    THETA_GRID,
    build_panel_charts,
    build_theta_axis,
)
from faceperc.reports.charts.style import (
    BLUE,
    GREY,
    ORANGE,
    SEX_COLOURS,
    build_chart,
    reference_dataset,
)
from faceperc.reports.document import Chart

type SideLabels = tuple[str, str]
"""The labels of the reference and of the focal group."""

# More labels would overlap.
MAX_POINT_LABELS = 10


def build_effect_size_chart(item_table: pd.DataFrame) -> Chart:
    """Chart the NCDIF of each row of `item_table` in test order, and highlight flagged items."""
    rows = item_table[["item", "ncdif", "ncdif_cutoff"]].assign(
        position=np.arange(len(item_table)) + 1,
        flag=np.where(item_table["flagged"], "Flagged", "Not flagged"),
    )
    labeled_rows = item_table[item_table["flagged"]].nlargest(MAX_POINT_LABELS, "ncdif").index
    rows["label"] = rows["item"].where(rows.index.isin(labeled_rows), "")
    x_axis = alt.X(
        "position:Q",
        title="Item, in test order",
        scale=alt.Scale(domain=[0, len(item_table) + 1], nice=False),
        axis=alt.Axis(grid=False, tickMinStep=1),
    )
    y_max = 1.15 * np.nanmax(rows[["ncdif", "ncdif_cutoff"]])
    y_axis = alt.Y("ncdif:Q", title="NCDIF", scale=alt.Scale(domain=[0, y_max]))
    base = reference_dataset("rows").encode(x_axis, y_axis)
    flags = ["Flagged", "Not flagged"]
    points = base.mark_point(filled=True, opacity=1, size=55).encode(
        alt.Color("flag:N", scale=alt.Scale(domain=flags, range=[ORANGE, GREY])),
        alt.Shape("flag:N", scale=alt.Scale(domain=flags, range=["diamond", "circle"])),
        tooltip=["item:N", alt.Tooltip("ncdif:Q", title="NCDIF", format=".4f")],
    )
    labels = base.mark_text(dy=-11, fontSize=10, color=ORANGE, limit=90).encode(text="label:N")
    line = (
        reference_dataset("line")
        .mark_line(color=GREY, strokeDash=[4, 3], strokeWidth=1, interpolate="step")
        .encode(x_axis, y_axis)
    )
    caption = (
        "NCDIF is the mean squared gap between an item's two curves. Under the dashed line, at "
        f"{format_cutoffs(item_table)}, DIF is negligible even where it is significant."
    )
    cutoffs = np.pad(rows["ncdif_cutoff"], 1, mode="edge")
    threshold = pd.DataFrame({"position": np.arange(cutoffs.size), "ncdif": cutoffs})
    return build_chart(line + points + labels, caption, rows=rows.dropna(), line=threshold)


def format_cutoffs(item_table: pd.DataFrame) -> str:
    """Format the NCDIF cut-off of the items in `item_table`, or the range of their cut-offs."""
    cutoffs = item_table["ncdif_cutoff"]
    return " to ".join(dict.fromkeys(f"{value:g}" for value in (cutoffs.min(), cutoffs.max())))


def build_item_curve_charts(
    contrast: DifContrast, indices: Ints, names: Sequence[str]
) -> list[Chart]:
    """Chart both sides' curves in `contrast` of the items at `indices`, which have `names`."""
    labels = contrast.reference.label, contrast.focal.label
    curves = contrast.compute_curves(THETA_GRID) / contrast.max_points[:, np.newaxis]
    keys = pd.MultiIndex.from_product([labels, names, THETA_GRID], names=["side", "item", "theta"])
    caption = "At equal ability, the group with the higher curve is more often right."
    y_title = PROBABILITY_TITLE
    if contrast.estimates.family.is_ordinal:
        caption = (
            "At equal trait level, the group with the higher curve scores more points, after any "
            "reversal."
        )
        y_title = EXPECTED_RATING_TITLE
    return build_panel_charts(
        lambda base: [base.mark_line(interpolate="monotone").encode(*_encode_sides(labels))],
        keys.to_frame(index=False).assign(value=curves[:, indices].ravel()),
        names,
        caption,
        y_title,
        get_wording(contrast.estimates.family).theta_title,
    )


def build_test_curve_chart(curve_table: pd.DataFrame, contrast: DifContrast) -> Chart:
    """Chart the expected total on both sides of `contrast`, from its rows of `curve_table`."""
    labels = contrast.reference.label, contrast.focal.label
    wording = get_wording(contrast.estimates.family)
    columns = ["reference", "focal"]
    rows = curve_table.melt("theta", columns, "side", "total")
    rows["side"] = rows["side"].map(dict(zip(columns, labels, strict=True)))
    y_axis = alt.Y("total:Q", title="Expected total", scale=alt.Scale(zero=False))
    lines = (
        reference_dataset("rows")
        .mark_line(interpolate="monotone")
        .encode(build_theta_axis(wording.theta_title), y_axis, *_encode_sides(labels))
    )
    caption = (
        f"The test curves: the total expected at each {wording.trait}. Only the flagged items "
        "differ between them, so where they overlap, DIF leaves the total as it is."
    )
    return build_chart(lines, caption, rows=rows)


def _encode_sides(labels: SideLabels) -> list[alt.Color | alt.StrokeDash]:
    sex_colors = [SEX_COLOURS.get(label.lower(), "") for label in labels]
    colors = sex_colors if all(sex_colors) else [BLUE, ORANGE]
    return [
        alt.Color("side:N", scale=alt.Scale(domain=labels, range=colors)),
        alt.StrokeDash("side:N", scale=alt.Scale(domain=labels, range=[[1, 0], [6, 3]])),
    ]
