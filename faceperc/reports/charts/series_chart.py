"""A chart of a few named series with one legend, fast enough to rebuild on every slider move.

Its specification depends only on the axes and the series' styles, so it is built once and cached.
"""

from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from faceperc.reports.charts.style import CHART_HEIGHT, GREEN, build_chart, reference_dataset
from faceperc.reports.document import Chart

TRUTH_COLOUR = GREEN
"""Reserved for series of true values, which are hidden unless `show_truth` is set."""

_LINE_MARK = {"type": "line", "order": False}
_TEXT_MARK = {"type": "text", "fontSize": 12, "fontWeight": 600}
# In a chart narrower than this many pixels, the legend wraps to two columns.
_MIN_WIDE_CHART_WIDTH = 560


class SeriesKind(Enum):
    """A Vega-Lite mark, the encoding channels that it uses, and its symbol in the legend."""

    LINE = _LINE_MARK | {"strokeWidth": 2.5, "interpolate": "monotone"}, "x y", "stroke"
    DASHED = _LINE_MARK | {"strokeWidth": 2.5, "strokeDash": [6, 4]}, "x y", "stroke"
    PATH = _LINE_MARK | {"strokeWidth": 2}, "x y", "stroke"
    TRACES = _LINE_MARK | {"strokeWidth": 1, "opacity": 0.55}, "x y detail", "stroke"
    BAND = {"type": "area", "opacity": 0.35, "order": False}, "x y y2", "square"
    SPAN = {"type": "rect", "opacity": 0.18}, "x x2", "square"
    RULE = {"type": "rule", "strokeWidth": 2}, "x", "stroke"
    SCATTER = {"type": "circle", "size": 22, "opacity": 0.7}, "x y", "circle"
    POINTS = {"type": "circle", "size": 90, "opacity": 1}, "x y", "circle"
    RINGS = {"type": "point", "size": 190, "opacity": 1, "strokeWidth": 2}, "x y", "circle"
    LABELS_ABOVE = _TEXT_MARK | {"dy": -15}, "x y text", ""
    LABELS_BELOW = _TEXT_MARK | {"dy": 16}, "x y text", ""

    def __init__(self, mark: Mapping[str, Any], channels: str, legend_symbol: str) -> None:
        self.mark = mark
        self.channels = channels.split()
        self.legend_symbol = legend_symbol


class Axis(NamedTuple):
    """A quantitative axis. Without `limits` or `ticks`, they are chosen from the data.

    `tick_labels` replace the numbers of the `ticks`, which must then be 1, 2, ... `padding` is
    the least distance, in pixels, from the data to the ends of the axis.
    """

    title: str
    limits: tuple[float, float] | None = None
    ticks: tuple[float, ...] | None = None
    tick_labels: tuple[str, ...] = ()
    is_logarithmic: bool = False
    padding: int = 0


class Series(NamedTuple):
    """One layer of a chart. It is in the legend if it has a `name`.

    `x`, `y` and `z` are broadcast together. `z` is the second edge of a band or a span, the
    identifier of a trace, or the number that a label prints.
    """

    kind: SeriesKind
    name: str
    colour: str
    x: ArrayLike = np.nan
    y: ArrayLike = np.nan
    z: ArrayLike = np.nan


def build_histogram_series(
    name: str, colour: str, centres: ArrayLike, heights: ArrayLike, max_x: float = np.inf
) -> Series:
    """Build a series of bars of `heights` at evenly spaced `centres`, truncated at `max_x`."""
    centres = np.asarray(centres)
    edges = centres[:, np.newaxis] + np.diff(centres[:2]).sum() * np.array([-0.5, 0.5])
    is_visible = edges[:, 0] < max_x
    x = np.minimum(edges[is_visible].ravel(), max_x)
    return Series(SeriesKind.BAND, name, colour, x, np.asarray(heights)[is_visible].repeat(2), 0)


def build_series_chart(
    caption: str,
    x_axis: Axis,
    y_axis: Axis,
    *layers: Series | None,
    show_truth: bool,
    height: int = CHART_HEIGHT,
) -> Chart:
    """Build a chart of `layers`, with later ones on top.

    Parameters
    ----------
    caption
        The text under the chart.
    x_axis, y_axis
        The axes that all layers share.
    *layers
        The series to draw. None is skipped.
    show_truth
        Whether to include the series in `TRUTH_COLOUR`. If not, their data is omitted too.
    height
        The height of the plot area, in pixels.
    """
    visible_layers = [
        series for series in layers if series and (show_truth or series.colour != TRUTH_COLOUR)
    ]
    values = np.vstack(
        [
            np.column_stack(np.broadcast_arrays(index, *map(np.asarray, (x, y, z))))
            for index, (_, _, _, x, y, z) in enumerate(visible_layers)
        ]
    )
    rows = pd.DataFrame(values.astype(np.float32), columns=["series", "x", "y", "z"])
    styles = tuple((series.kind, series.name, series.colour) for series in visible_layers)
    return Chart(_build_spec(x_axis, y_axis, styles, height), {"rows": rows}, caption)


@lru_cache(maxsize=256)
def _build_spec(
    x_axis: Axis, y_axis: Axis, styles: tuple[tuple[SeriesKind, str, str], ...], height: int
) -> Mapping[str, Any]:
    """Build the Vega-Lite specification for `styles`, the (kind, name, colour) of each series."""
    symbols = {name: kind.legend_symbol for kind, name, _ in styles if name}
    colours = {name: colour for _, name, colour in styles if name}
    legend = alt.Legend(
        columns=alt.ExprRef(f"width < {_MIN_WIDE_CHART_WIDTH} ? 2 : 6"),
        symbolType=alt.ExprRef(f"{symbols}[datum.value]"),
        symbolSize=70,
        symbolStrokeWidth=3,
        symbolDash=[1, 0],
        labelFontSize=12,
        columnPadding=14,
        clipHeight=14,
    )
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    encodings: dict[str, Any] = {
        "x": alt.X("x:Q", **_build_axis_properties(x_axis)),
        "y": alt.Y("y:Q", **_build_axis_properties(y_axis)),
        "x2": alt.X2("z:Q"),
        "y2": alt.Y2("z:Q"),
        "detail": alt.Detail("z:N"),
        "text": alt.Text("z:Q"),
    }
    layers = [
        reference_dataset("rows")
        .properties(mark=alt.MarkDef(**kind.mark, clip=True, tooltip=None))
        .transform_filter(f"datum.series == {index}")
        .transform_calculate(name=repr(name))
        .encode(
            color=alt.Color("name:N", scale=scale, legend=legend) if name else alt.value(colour),
            **{channel: encodings[channel] for channel in kind.channels},
        )
        for index, (kind, name, colour) in enumerate(styles)
    ]
    return build_chart(alt.layer(*layers), "", height=height).spec


def _build_axis_properties(axis: Axis) -> dict[str, Any]:
    scale: dict[str, Any] = {"type": "log"} if axis.is_logarithmic else {"zero": False}
    if axis.limits:
        scale |= {"domain": list(axis.limits), "nice": False}
    if axis.padding:
        scale |= {"padding": axis.padding, "nice": False}
    guide: dict[str, Any] = {"tickCount": 7} if axis.ticks is None else {"values": list(axis.ticks)}
    if axis.tick_labels:
        guide["labelExpr"] = f"{list(axis.tick_labels)}[datum.value - 1]"
    elif axis.ticks:
        guide["format"] = ",~f"
    return {"title": axis.title or None, "scale": alt.Scale(**scale), "axis": alt.Axis(**guide)}
