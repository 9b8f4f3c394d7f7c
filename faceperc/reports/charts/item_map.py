"""The map of the ages at which each item is passed."""

import altair as alt
import pandas as pd

from faceperc.norms.model import AgeRange
from faceperc.reports.charts.style import BLUE, build_chart, reference_dataset
from faceperc.reports.document import Chart

# A chart of this many rows fits a page.
MAX_ROWS = 60
ROW_HEIGHT = 10


def build_item_maps(
    pass_ages: pd.DataFrame, age_range: AgeRange, age_title: str, caption: str
) -> list[Chart]:
    """Draw a bar from `age_10` to `age_90` of each item in `pass_ages`, and a dot at `age_50`.

    The items are its index, easiest first. An age beyond `age_range` is infinite.
    """
    rows = pass_ages.clip(*age_range).assign(age_50=pass_ages["age_50"]).reset_index()
    rows["age_50"] = rows["age_50"].where(rows["age_50"].between(*age_range))
    scale = alt.Scale(domain=list(age_range), nice=False, padding=6)
    axis = alt.Axis(labelFontSize=9, labelOverlap=False, labelFlush=False)
    y = alt.Y("item:N", sort=None, title=None, axis=axis)
    base = reference_dataset("items").encode(y=y)
    bars = base.mark_rule(strokeWidth=6, opacity=0.35, color=BLUE).encode(
        x=alt.X("age_10:Q", title=age_title, scale=scale), x2="age_90:Q"
    )
    dots = base.mark_circle(size=40, opacity=1, color=BLUE).encode(
        x="age_50:Q", tooltip=["item:N", alt.Tooltip("age_50:Q", format=".3~g")]
    )
    parts = [rows.iloc[start : start + MAX_ROWS] for start in range(0, len(rows), MAX_ROWS)]
    return [
        build_chart(bars + dots, caption, height=ROW_HEIGHT * len(part) + 40, items=part)
        for part in parts
    ]
