"""Scores against the population's normal curve: one person's, or a cohort's histogram."""

import altair as alt
import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.reports.charts.style import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    build_chart,
    reference_dataset,
)
from faceperc.reports.document import Chart
from faceperc.stats.score_scales import STANDARD_SCALE, LinearScale

POSITION_CHART_HEIGHT = 170
"""Low enough for a person's report to fit on one page."""
CURVE_POINT_COUNT = 121
CURVE_HALF_WIDTH = 3.5
"""The least distance, in SDs, from the mean to each end of a person's chart."""
HISTOGRAM_DOMAIN = (50, 150)
"""The standard scores that a histogram always shows."""

_AXIS = alt.Axis(grid=False)


def build_position_chart(
    points: pd.DataFrame,
    cutoffs: pd.DataFrame,
    caption: str,
    *,
    axis_title: str = "Standard score",
    scale: LinearScale = STANDARD_SCALE,
) -> Chart:
    """Draw one person's scores, with their intervals, on the normal curve of `scale`.

    `points` has one or two rows of `label`, `value`, `lower` and `upper`, and `cutoffs` has `label`
    and `value`.
    """
    values = pd.concat([points["value"], points["lower"], points["upper"], cutoffs["value"]])
    domain = [
        min(scale.from_z(-CURVE_HALF_WIDTH), values.min() - scale.sd / 2),
        max(scale.from_z(CURVE_HALF_WIDTH), values.max() + scale.sd / 2),
    ]
    grid = np.linspace(domain[0], domain[1], CURVE_POINT_COUNT)
    curve = pd.DataFrame({"value": grid, "height": scale.sd * _compute_density(grid, scale)})
    points = points.assign(height=0.08 + 0.12 * np.arange(len(points)))
    x = alt.X("value:Q", title=axis_title, scale=alt.Scale(domain=domain, nice=False), axis=_AXIS)
    y = alt.Y("height:Q", axis=None, scale=alt.Scale(domain=[0, 0.44]))
    color_scale = alt.Scale(domain=points["label"].tolist(), range=[ORANGE, BLUE][: len(points)])
    color = alt.Color("label:N", scale=color_scale, legend=None)
    point_layer = reference_dataset("marks").encode(x=x, y=y, color=color)
    layers = [
        reference_dataset("curve").mark_area(color=GREY, opacity=0.25).encode(x=x, y=y),
        *build_cutoff_layers(x),
        reference_dataset("intervals")
        .mark_rule(strokeWidth=3)
        .encode(x=alt.X("lower:Q", title=axis_title), x2="upper:Q", y=y, color=color),
        point_layer.mark_circle(size=160, opacity=1),
        point_layer.mark_text(dy=-16, fontSize=13, fontWeight="bold").encode(text="label:N"),
    ]
    return build_chart(
        alt.layer(*layers),
        caption,
        height=POSITION_CHART_HEIGHT,
        curve=curve,
        marks=points,
        intervals=points.dropna(),
        cutoffs=cutoffs,
    )


def build_cohort_chart(bins: pd.DataFrame, cutoffs: pd.DataFrame, expected_sd: float) -> Chart:
    """Draw each group's histogram of standard scores over a normal curve with `expected_sd`.

    `bins` has `group`, `start`, `end` and `percent`, and `cutoffs` has `label` and `value`.
    """
    domain = [
        float(min(HISTOGRAM_DOMAIN[0], bins["start"].min())),
        float(max(HISTOGRAM_DOMAIN[1], bins["end"].max())),
    ]
    grid = np.linspace(domain[0], domain[1], CURVE_POINT_COUNT)
    bin_width = float((bins["end"] - bins["start"]).iloc[0])
    density = _compute_density(grid, LinearScale(STANDARD_SCALE.mean, expected_sd))
    curve = pd.DataFrame({"value": grid, "percent": 100 * bin_width * density})
    groups = [str(group) for group in bins["group"].unique()]
    # The groups' bars are side by side within a bin, so that none is occluded.
    bar_width, group_labels = bin_width / len(groups), bins["group"].astype("str")
    bar_starts = bins["start"] + bar_width * group_labels.map(groups.index).astype(float)
    bars = bins.assign(value=bar_starts, until=bar_starts + bar_width, group=group_labels)
    x_scale = alt.Scale(domain=domain, nice=False)
    x = alt.X("value:Q", title="Standard score", scale=x_scale, axis=_AXIS)
    y = alt.Y("percent:Q", title="Per cent of the group")
    color = alt.Color(
        "group:N",
        scale=alt.Scale(domain=groups, range=list(PALETTE)),
        legend=alt.Legend() if len(groups) > 1 else None,
    )
    layers = [
        reference_dataset("curve").mark_area(color=GREY, opacity=0.25).encode(x=x, y=y),
        reference_dataset("bars")
        .mark_rect(opacity=0.8)
        .encode(x=x, x2="until:Q", y=y, y2=alt.Y2Datum(0), color=color),
        *build_cutoff_layers(x),
    ]
    caption = "The bars are these people, and the grey curve is what the norms expect."
    return build_chart(alt.layer(*layers), caption, curve=curve, bars=bars, cutoffs=cutoffs)


def _compute_density(scores: Floats, scale: LinearScale) -> Floats:
    """Return the normal density of `scale` at `scores`, without the slow import of scipy.stats."""
    return np.asarray(np.exp(-(scale.to_z(scores) ** 2) / 2) / (scale.sd * np.sqrt(2 * np.pi)))


def build_cutoff_layers(x: alt.X) -> list[alt.Chart]:
    """Draw the dataset "cutoffs", of `label` and `value`, as labelled rules on the axis `x`."""
    cutoffs = reference_dataset("cutoffs").encode(x=x)
    labels = cutoffs.mark_text(align="right", baseline="top", dx=-4, color=GREY, fontSize=12)
    return [
        cutoffs.mark_rule(color=GREY, strokeDash=[4, 3]),
        labels.encode(text="label:N", y=alt.YValue(2)),  # type: ignore[no-untyped-call]
    ]
