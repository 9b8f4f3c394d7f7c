"""The scree plot and the heat maps of loadings."""

from math import ceil

import altair as alt
import numpy as np
import pandas as pd

from faceperc.reports.charts.style import BLUE, GREY, ORANGE, build_chart, reference_dataset
from faceperc.reports.document import Chart

MAX_PLOTTED_EIGENVALUES = 20
ROW_HEIGHT = 16
# A tile holds two lines of text: the item and its loading.
MAX_TILE_HEIGHT = 2.2 * ROW_HEIGHT
TILES_PER_ROW = 6
# The capacity of a printed page.
MAX_PAGE_ROWS = 50
TEXT_COLOR = "#1B1F24"
# The colour scale extends past ±1, so that the cells stay light under dark text in either theme.
COLOR_SCALE_LIMIT = 1.3


def build_scree_plot(eigenvalues: pd.DataFrame) -> Chart:
    """Plot the first rows of the table `eigenvalues` against those of parallel analysis."""
    line_labels = {"eigenvalue": "These items", "chance": "Unrelated items (95th percentile)"}
    points = (
        eigenvalues.head(MAX_PLOTTED_EIGENVALUES)
        .rename(columns=line_labels)
        .melt("factor", list(line_labels.values()), "line", "eigenvalue")
    )
    color_scale = alt.Scale(domain=list(line_labels.values()), range=[BLUE, GREY])
    lines = reference_dataset("scree").mark_line(point=True)
    return build_chart(
        lines.encode(
            x=alt.X("factor:O", title="Factor", axis=alt.Axis(labelAngle=0, labelOverlap=True)),
            y=alt.Y("eigenvalue:Q", title="Eigenvalue"),
            color=alt.Color("line:N", scale=color_scale, legend=alt.Legend(labelLimit=300)),
            tooltip=["factor:O", alt.Tooltip("eigenvalue:Q", format=".2f")],
        ),
        "Scree plot. An eigenvalue is the variance that a factor takes up, where each item has 1. "
        "Parallel analysis counts the factors before the blue line first falls under the grey.",
        scree=points,
    )


def build_loading_charts(loading_tests: pd.DataFrame, caption: str) -> list[Chart]:
    """Draw each row of `loading_tests` as a cell with its `text`, on pages of equal length.

    Items that have a `block` and a `target` are ordered by them. The last page has `caption`.
    """
    if loading_tests["factor"].nunique() == 1:
        return [_build_tile_chart(loading_tests, caption)]
    cells = loading_tests.assign(row=loading_tests["item"], cluster="")
    if "block" in cells:
        clusters = "Block " + cells["block"].astype(str) + ", target " + cells["target"].astype(str)
        cells = cells.assign(row=clusters + ": " + cells["item"], cluster=clusters)
        cells = cells.sort_values("cluster", kind="stable")
    row_indices, row_labels = cells["row"].factorize()
    page_count = ceil(len(row_labels) / MAX_PAGE_ROWS)
    page_indices = row_indices * page_count // len(row_labels)
    captions = ["Continued below."] * (page_count - 1) + [caption]
    return [
        _build_heat_map(cells[page_indices == index], page_caption)
        for index, page_caption in enumerate(captions)
    ]


def _build_heat_map(cells: pd.DataFrame, caption: str) -> Chart:
    """Draw `cells` with one row an item and one column a factor, and a rule above each cluster."""
    row_labels = cells["row"].unique().tolist()
    y_channel = alt.Y("row:N", title=None, scale=alt.Scale(domain=row_labels))
    grid = reference_dataset("cells").encode(
        x=alt.X("factor:N", title=None, sort=None, axis=alt.Axis(orient="top", labelAngle=0)),
        y=y_channel.axis(
            labelFontSize=11, labelLimit=220, ticks=False, labelOverlap=False, labelFlush=False
        ),
    )
    loading_labels = grid.mark_text(fontSize=12, color=TEXT_COLOR).encode(text="text:N")
    rules = reference_dataset("starts").mark_rule(color=GREY, yOffset=-ROW_HEIGHT / 2)
    return build_chart(
        alt.layer(_build_color_layer(grid), loading_labels, rules.encode(y=y_channel)),
        caption,
        height=ROW_HEIGHT * len(row_labels),
        cells=cells[["row", "item", "factor", "loading", "se", "text"]],
        starts=cells.drop_duplicates("cluster")[["row"]],
    )


def _build_tile_chart(loading_tests: pd.DataFrame, caption: str) -> Chart:
    """Draw one factor's `loading_tests` in test order, or in one column a target, by block."""
    if "block" in loading_tests:
        blocks, targets = loading_tests["block"], loading_tests["target"]
        repetitions = loading_tests.groupby(["block", "target"]).cumcount()
        row_indices = repetitions.groupby([blocks, repetitions]).ngroup().to_numpy(np.int64)
        cells = loading_tests.assign(row=row_indices, column="Target " + targets.astype(str))
        block_starts = cells.sort_values("row").drop_duplicates("block")[["row"]]
        axis = alt.Axis(orient="top", labelAngle=0, ticks=False, domain=False, labelFlush=False)
        caption += " Lines part the blocks."
    else:
        row_indices, column_indices = np.divmod(np.arange(len(loading_tests)), TILES_PER_ROW)
        cells = loading_tests.assign(row=row_indices, column=column_indices)
        block_starts, axis = pd.DataFrame({"row": []}), None
    y_channel = alt.Y("row:O", axis=None)
    grid = reference_dataset("cells").encode(alt.X("column:O", title=None, axis=axis), y_channel)
    row_count = cells["row"].nunique()
    tile_height = min(MAX_TILE_HEIGHT, ROW_HEIGHT * MAX_PAGE_ROWS / row_count)
    item_labels = grid.mark_text(fontSize=10, color=TEXT_COLOR, dy=-6, limit=90)
    loading_labels = grid.mark_text(fontSize=12, color=TEXT_COLOR, dy=7)
    rules = reference_dataset("starts").mark_rule(color=TEXT_COLOR, yOffset=-tile_height / 2)
    return build_chart(
        alt.layer(
            _build_color_layer(grid, stroke="white"),
            item_labels.encode(text="item:N"),
            loading_labels.encode(text="text:N"),
            rules.encode(y_channel),
        ),
        caption,
        height=round(tile_height * row_count),
        cells=cells[["row", "column", "item", "loading", "se", "text"]],
        starts=block_starts,
    )


def _build_color_layer(grid: alt.Chart, stroke: str | None = None) -> alt.Chart:
    """Colour each cell of `grid` by its loading, with a border of the colour `stroke`."""
    color_scale = alt.Scale(
        domain=[-COLOR_SCALE_LIMIT, 0, COLOR_SCALE_LIMIT],
        range=[ORANGE, "white", BLUE],
        interpolate="rgb",
    )
    layer: alt.Chart = grid.mark_rect(stroke=stroke).encode(
        color=alt.Color("loading:Q", scale=color_scale, legend=None),
        tooltip=["item:N", *(alt.Tooltip(f"{name}:Q", format=".3f") for name in ("loading", "se"))],
    )
    return layer
