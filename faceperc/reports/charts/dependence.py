"""The heat map of Q3, and the plot of the anchors' shifts."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from faceperc.reports.charts.style import BLUE, GREY, ORANGE, build_chart, reference_dataset
from faceperc.reports.document import Chart

HEAT_MAP_HEIGHT = 440
# A larger test shows the items with the greatest Q3, since its cells would be too small to read.
MAX_MAPPED_ITEMS = 80
# The colours span at least ± this, so that chance looks pale in a large sample.
MIN_COLOR_LIMIT = 0.2


def build_q3_chart(pairs: pd.DataFrame, ordered_names: Sequence[str]) -> Chart:
    """Plot the Q3 of `pairs` less its mean, with the items in the order of `ordered_names`."""
    mirrored = pairs.rename(columns={"first_item": "second_item", "second_item": "first_item"})
    cells = pd.concat([pairs, mirrored], ignore_index=True).dropna(subset="q3")
    cells["excess"] = cells["q3"] - cells["q3"].mean()
    shown = set(cells.groupby("first_item")["q3"].max().nlargest(MAX_MAPPED_ITEMS).index)
    names = [name for name in ordered_names if name in shown]
    cells = cells[cells["first_item"].isin(shown) & cells["second_item"].isin(shown)]
    limit = float(np.max(cells["excess"].abs().to_numpy(), initial=MIN_COLOR_LIMIT))
    scale = alt.Scale(domain=names)
    axis = alt.Axis(
        labelFontSize=9, labelOverlap="greedy", labelFlush=False, ticks=False, grid=False
    )
    colors = alt.Scale(
        domain=[-limit, 0, limit], range=[BLUE, "#F4F4F4", ORANGE], interpolate="lab"
    )
    chart = (
        reference_dataset("cells")
        .mark_rect()
        .encode(
            x=alt.X("first_item:N", title=None, scale=scale, axis=axis),
            y=alt.Y("second_item:N", title=None, scale=scale, axis=axis),
            color=alt.Color("excess:Q", title="Q3 less its mean", scale=colors),
            tooltip=["first_item:N", "second_item:N", alt.Tooltip("q3:Q", format=".2f")],
        )
    )
    caption = (
        "Q3 is the correlation of two items after θ is taken out. An orange cell is a pair that "
        "shares something else, and an orange square is a set of such items. The items of each "
        "testlet are drawn together."
    )
    if len(ordered_names) > MAX_MAPPED_ITEMS:
        caption += f" These are the {len(names)} items with the greatest Q3."
    columns = ["first_item", "second_item", "q3", "excess"]
    return build_chart(chart, caption, height=HEAT_MAP_HEIGHT, cells=cells[columns])


def build_drift_chart(anchors: pd.DataFrame) -> Chart:
    """Plot the shift of each row of the table `anchors`."""
    states = ["Stable", "Drifted"]
    points = (
        reference_dataset("anchors")
        .mark_point(filled=True, size=60, opacity=1)
        .encode(
            x=alt.X("item:N", title=None, sort=None, axis=alt.Axis(labelOverlap="greedy")),
            y=alt.Y("shift:Q", title="Change in difficulty"),
            color=alt.Color("state:N", title=None).scale(domain=states, range=[BLUE, ORANGE]),
            tooltip=["item:N", alt.Tooltip("shift:Q", format=".2f")],
        )
    )
    rule = reference_dataset("zero").mark_rule(color=GREY).encode(y="shift:Q")
    return build_chart(
        alt.layer(rule, points),
        "How much harder each anchor is in this sample than its fixed value, in units of θ, if the "
        "other anchors are right. An anchor can also drift in its discrimination.",
        anchors=anchors[["item", "shift"]].assign(state=np.take(states, anchors["drifted"])),
        zero=pd.DataFrame({"shift": [0.0]}),
    )
