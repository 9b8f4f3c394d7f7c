"""Charts of single items: their fitted and observed curves, their information and their options."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched

import altair as alt
import numpy as np
import pandas as pd

from faceperc.analyses.items.wording import TEST_WORDING, get_wording
from faceperc.base.arrays import Floats
from faceperc.irt.model import ItemModel
from faceperc.reports.charts.style import BLUE, GREY, ORANGE, build_chart, reference_dataset
from faceperc.reports.document import Chart

type LayerBuilder = Callable[[alt.Chart], list[alt.Chart]]
"""Adds marks to a chart that has the columns `theta` and `value` on its axes."""

THETA_LIMIT = 4
THETA_GRID = np.linspace(-THETA_LIMIT, THETA_LIMIT, 41)
# A grid of this size fits on one page of the PDF.
MAX_PANEL_COLUMNS, MAX_PANELS_PER_CHART = 6, 36
# A panel's fraction of its grid cell. The remainder holds the gap and the item's name.
PANEL_WIDTH, PANEL_HEIGHT = 0.9, 0.72
PANEL_NAME_PIXELS = 20
PROBABILITY_TITLE = "Chance of a right answer"
EXPECTED_RATING_TITLE = "Expected score (0 to 1)"


def build_theta_axis(title: str = TEST_WORDING.theta_title) -> alt.X:
    """Build the horizontal axis of a chart along θ. Marks outside it need `clip=True`."""
    scale = alt.Scale(domain=[-THETA_LIMIT, THETA_LIMIT], nice=False)
    return alt.X("theta:Q", title=title, scale=scale, axis=alt.Axis(format="d", tickMinStep=1))


def build_probability_rows(model: ItemModel) -> pd.DataFrame:
    """Build the expected points of each item of `model` along θ, as a fraction of its maximum.

    For a binary item that is the probability of a correct response.
    """
    probabilities, scale = model.compute_point_probabilities(THETA_GRID), model.rating_scale
    expected = probabilities @ np.arange(1.0, probabilities.shape[2] + 1)
    maxima = scale.get_max_points(model.names) if scale else list(map(max, model.item_points))
    return _to_long_format(model.names, expected / maxima)


def build_curve_overlay_chart(model: ItemModel, item_table: pd.DataFrame) -> Chart:
    """Chart the curve of every item of `model`, colored by block if `item_table` has blocks."""
    curves, is_ordinal = build_probability_rows(model), model.family.is_ordinal
    x_axis = build_theta_axis(get_wording(model.family).theta_title)
    y_axis = _build_proportion_axis(EXPECTED_RATING_TITLE if is_ordinal else PROBABILITY_TITLE)
    lines = (
        reference_dataset("curves")
        .mark_line(strokeWidth=1.2, opacity=0.6, interpolate="monotone")
        .encode(x_axis, y_axis, detail="item:N")
    )
    if "block" in item_table:
        block_labels = [f"Block {number}" for number in item_table["block"]]
        curves["block"] = np.repeat(block_labels, len(THETA_GRID))
        lines = lines.encode(color="block:N")
    asymptote = ", and its floor is the chance of a lucky guess (c)" if model.guessing.any() else ""
    further_right = "an item that is rated lower" if is_ordinal else "a harder item"
    caption = (
        f"One curve an item. A curve further right is {further_right} (b), a steeper one tells "
        f"people apart more sharply (a){asymptote}."
    )
    return build_chart(lines.encode(tooltip="item:N"), caption, curves=curves)


def build_item_information_chart(model: ItemModel) -> Chart:
    """Chart the information of every item of `model`."""
    x_axis = build_theta_axis(get_wording(model.family).theta_title)
    y_axis = alt.Y("value:Q", title="Item information")
    lines = (
        reference_dataset("curves")
        .mark_line(strokeWidth=1.2, opacity=0.5, interpolate="monotone")
        .encode(x_axis, y_axis, detail="item:N", tooltip="item:N")
    )
    caption = "Each item's information: where on the scale it measures, and how well."
    curves = _to_long_format(model.names, model.compute_information(THETA_GRID))
    return build_chart(lines, caption, curves=curves)


def build_fitted_curve_charts(model: ItemModel, curve_table: pd.DataFrame | None) -> list[Chart]:
    """Chart each item of `model`, with the observed proportions in `curve_table` as points."""
    rows = build_probability_rows(model)
    caption = "The line is the fitted chance of a right answer."
    if curve_table is not None:
        rows = pd.concat([rows, curve_table[["item", "theta", "observed"]]], ignore_index=True)
        caption += " The dots are the shares observed at each ability."

    def build_layers(base: alt.Chart) -> list[alt.Chart]:
        line = base.mark_line(color=BLUE, interpolate="monotone", invalid="filter")
        if curve_table is None:
            return [line]
        points = base.mark_circle(color=ORANGE, opacity=1, size=22 if len(model.names) == 1 else 14)
        return [line, points.encode(y="observed:Q")]

    return build_panel_charts(build_layers, rows, model.names, caption)


def build_option_curve_charts(
    curve_table: pd.DataFrame, option_table: pd.DataFrame, names: Sequence[str]
) -> list[Chart]:
    """Chart the options in `curve_table` for the items `names`, with the keyed option solid."""
    rows = curve_table.merge(option_table[["item", "option", "keyed"]])
    color = alt.Color("option:N", legend=alt.Legend(labelExpr="'Option ' + datum.label"))
    dash_scale = alt.Scale(domain=[True, False], range=[[1, 0], [3, 2]])
    dash = alt.StrokeDash("keyed:N", scale=dash_scale, legend=None)
    caption = (
        "The share who chose each option, by ability. The keyed option is the solid line, and "
        "should be the one that rises."
    )
    return build_panel_charts(
        lambda base: [base.mark_line().encode(color, dash)],
        rows.rename(columns={"share": "value"}),
        names,
        caption,
        y_title="Share who chose it",
    )


def build_panel_charts(
    build_layers: LayerBuilder,
    rows: pd.DataFrame,
    names: Sequence[str],
    caption: str,
    y_title: str = PROBABILITY_TITLE,
    x_title: str = TEST_WORDING.theta_title,
) -> list[Chart]:
    """Chart one of `names` at full size, or several as panels, in charts that each fit on a page.

    `rows` has the columns `item`, `theta`, `value` and optionally `observed`, both from 0 to 1.
    """
    rows = rows[rows["item"].isin(names) & (rows["theta"].abs() <= THETA_LIMIT)]
    if len(names) == 1:
        base = reference_dataset("rows").encode(
            build_theta_axis(x_title), _build_proportion_axis(y_title)
        )
        return [build_chart(alt.layer(*build_layers(base)), f"{names[0]}. {caption}", rows=rows)]
    column_count = min(len(names), MAX_PANEL_COLUMNS)
    return [
        _build_grid_chart(build_layers, rows, page_names, column_count, caption, (x_title, y_title))
        for page_names in batched(names, MAX_PANELS_PER_CHART, strict=False)
    ]


def _build_grid_chart(
    build_layers: LayerBuilder,
    rows: pd.DataFrame,
    names: Sequence[str],
    column_count: int,
    caption: str,
    axis_titles: tuple[str, str],
) -> Chart:
    """Chart a panel for each of `names`, each offset into a unit cell of one pair of axes.

    Vega-Lite's facets would be simpler, but cannot follow the page's width.
    """
    row_indices, column_indices = np.divmod(np.arange(len(names)), column_count)
    row_count, theta_scale = int(row_indices.max()) + 1, PANEL_WIDTH / (2 * THETA_LIMIT)
    panels = pd.DataFrame(
        {"item": names, "theta": column_indices, "value": row_count - 1 - row_indices}
    )
    rows = rows[rows["item"].isin(names)]
    origins = panels.set_index("item").loc[rows["item"]].set_index(rows.index)
    rows = rows.assign(
        theta=origins["theta"] + theta_scale * (rows["theta"] + THETA_LIMIT),
        **{
            name: origins["value"] + PANEL_HEIGHT * rows[name]
            for name in ("value", "observed")
            if name in rows
        },
    )
    build_axis = partial(
        alt.Axis, grid=False, domain=False, labelFlush=False, labelOverlap=False, tickCount=99
    )
    x_axis = build_axis(
        values=[
            left + theta_scale * (THETA_LIMIT + theta)
            for left in range(column_count)
            for theta in (-3, 0, 3)
        ],
        labelExpr=f"format(round(datum.value % 1 / {theta_scale} - {THETA_LIMIT}), 'd')",
    )
    y_axis = build_axis(
        values=[
            bottom + PANEL_HEIGHT * value for bottom in range(row_count) for value in (0, 0.5, 1)
        ],
        labelExpr=f"format(datum.value % 1 / {PANEL_HEIGHT}, '.1~f')",
    )
    width, (x_title, y_title) = column_count - 1 + PANEL_WIDTH, axis_titles
    # The top row has room only for its names, so that the axis title is centred on the panels.
    height = max(85 * row_count, 200)
    y_max = (row_count - 1 + PANEL_HEIGHT) * height / (height - PANEL_NAME_PIXELS)
    axes = (
        alt.X("theta:Q", title=x_title, axis=x_axis).scale(domain=[0, width], nice=False),
        alt.Y("value:Q", title=y_title, axis=y_axis).scale(domain=[0, y_max], nice=False),
    )
    panel_base = reference_dataset("panels").encode(*axes)
    backgrounds = panel_base.mark_rect(color=GREY, opacity=0.1).encode(x2="right:Q", y2="top:Q")
    labels = panel_base.mark_text(
        align="left", dy=-7, fontSize=11, limit=540 // column_count, color=GREY
    ).encode(y="top:Q", text="item:N")
    layers = build_layers(reference_dataset("rows").encode(*axes, detail="item:N"))
    return build_chart(
        alt.layer(backgrounds, labels, *layers),
        caption,
        height=height,
        rows=rows.round(3),
        panels=panels.assign(
            right=column_indices + PANEL_WIDTH, top=panels["value"] + PANEL_HEIGHT
        ),
    )


def _to_long_format(names: Sequence[str], values: Floats) -> pd.DataFrame:
    """Convert `values`, (`THETA_GRID`, items), to a row for each of `names` and each θ."""
    return pd.DataFrame(
        {
            "item": np.repeat(names, len(THETA_GRID)),
            "theta": np.tile(THETA_GRID, len(names)).round(2),
            "value": values.T.ravel().round(4),
        }
    )


def _build_proportion_axis(title: str) -> alt.Y:
    return alt.Y("value:Q", title=title, scale=alt.Scale(domain=[0, 1]))
