"""One person's standard scores on several tests, with a row for each test."""

import altair as alt
import pandas as pd

from faceperc.reports.charts.score_distribution import build_cutoff_layers
from faceperc.reports.charts.style import BLUE, GREY, ORANGE, build_chart, reference_dataset
from faceperc.reports.document import Chart
from faceperc.stats.score_scales import STANDARD_SCALE

ROW_HEIGHT = 24
LABEL_HEIGHT = 18
"""The room above the first row for the cut-offs' labels."""
MIN_DOMAIN = (55, 145)
"""The standard scores that the chart always shows."""
_SCORE_COLUMNS = ["value", "lower", "upper"]


def build_profile_chart(points: pd.DataFrame, cutoffs: pd.DataFrame) -> Chart:
    """Draw `points`, which has `label`, `value`, `lower`, `upper` and `is_composite`, in order.

    `cutoffs` has `label` and `value`. A score beyond the printed scale is drawn at its end.
    """
    scores = points[_SCORE_COLUMNS].clip(STANDARD_SCALE.minimum, STANDARD_SCALE.maximum)
    points = points.assign(**{name: scores[name] for name in _SCORE_COLUMNS})
    values = pd.concat([*(scores[name] for name in _SCORE_COLUMNS), cutoffs["value"]])
    domain = [min(MIN_DOMAIN[0], values.min() - 3), max(MIN_DOMAIN[1], values.max() + 3)]
    ticks = list(range(STANDARD_SCALE.minimum, STANDARD_SCALE.maximum + 1, int(STANDARD_SCALE.sd)))
    height = LABEL_HEIGHT + ROW_HEIGHT * len(points)
    x = alt.X(
        "value:Q",
        title="Standard score",
        scale=alt.Scale(domain=domain, nice=False),
        axis=alt.Axis(values=ticks, grid=False),
    )
    y = alt.Y(
        "label:N",
        title=None,
        scale=alt.Scale(
            domain=points["label"].tolist(), padding=0.5 + LABEL_HEIGHT / ROW_HEIGHT / 2
        ),
        axis=alt.Axis(grid=True, ticks=False, labelPadding=6),
    )
    color_scale = alt.Scale(domain=[False, True], range=[BLUE, ORANGE])
    color = alt.Color("is_composite:N", scale=color_scale, legend=None)
    layers = [
        reference_dataset("band").mark_rect(color=GREY, opacity=0.18).encode(x=x, x2="until:Q"),
        *build_cutoff_layers(x),
        reference_dataset("intervals")
        .mark_rule(strokeWidth=3, color=BLUE)
        .encode(x=alt.X("lower:Q", title="Standard score"), x2="upper:Q", y=y),
        reference_dataset("marks").mark_circle(size=140, opacity=1).encode(x=x, y=y, color=color),
    ]
    intervals = points.dropna()
    caption = "Further right is better. On each test, about 68% of people score in the grey band."
    if len(intervals):
        caption += " A line is the 95% interval of the true score."
    band = pd.DataFrame(
        {"value": [STANDARD_SCALE.from_z(-1.0)], "until": STANDARD_SCALE.from_z(1.0)}
    )
    return build_chart(
        alt.layer(*layers),
        caption,
        height=height,
        band=band,
        marks=points,
        intervals=intervals,
        cutoffs=cutoffs,
    )
