"""The charts of a norm report, other than the trajectory."""

from collections.abc import Sequence
from math import ceil

import altair as alt
import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.messages import ALL_AGES_LABEL
from faceperc.base.arrays import Floats
from faceperc.reports.charts.style import BLUE, GREY, ORANGE, build_chart, reference_dataset
from faceperc.reports.charts.trajectory import build_age_axis, build_score_axis, build_sex_colour
from faceperc.reports.document import Chart
from faceperc.stats.significance import CRITICAL_Z

# The median, and one and two SDs on each side of it.
CHART_CENTILES = (2.3, 16, 50, 84, 97.7)
# A longer trace is thinned, as more points only overprint.
MAX_TRACE_STEPS = 150
# The height of a coefficient's lane, in SDs of its draws.
LANE_HEIGHT_IN_SDS = 7


def build_centile_chart(centiles: pd.DataFrame, score_title: str, age_title: str) -> Chart:
    """Draw `centiles`, one sex's rows of `build_centile_table`, with a label on each curve."""
    lines = centiles.drop(columns="thin").melt(["age", "sex"], var_name="centile", value_name="raw")
    lines["centile"] = lines["centile"].str.removeprefix("p")
    x, y = build_age_axis(centiles, age_title), build_score_axis("raw", score_title)
    width = alt.when(alt.datum.centile == "50").then(alt.value(3)).otherwise(alt.value(1.2))
    colour = build_sex_colour(centiles).legend(None)
    curves = reference_dataset("lines").mark_line()
    labels = reference_dataset("ends").mark_text(align="left", dx=4, fontSize=10, color=GREY)
    return build_chart(
        curves.encode(x=x, y=y, color=colour, detail="centile:N", size=width)
        + labels.encode(x=x, y=y, text="centile:N"),
        "Each line is the raw score at one percentile. The thick line is the median.",
        height=320,
        lines=lines,
        ends=lines[lines["age"] == lines["age"].max()].drop_duplicates("raw"),
    )


def build_calibration_chart(calibration: pd.DataFrame, age_title: str) -> Chart:
    """Draw each age band's gaps in the table `calibration`, over their 95% sampling range."""
    bands = calibration[calibration["ages"] != ALL_AGES_LABEL]
    margins = round(CRITICAL_Z, 2) * bands.groupby("centile")["se"].max()
    axis = alt.Axis(values=list(CHART_CENTILES), format=".1~f")
    x = alt.X("centile:Q", title="Centile", axis=axis, scale=alt.Scale(domain=[0, 100]))
    title = "Share under it, less the centile (points)"
    region = reference_dataset("limits").mark_area(color=GREY, opacity=0.18, interpolate="monotone")
    colour = alt.Color(
        "ages:N", sort=list(bands["ages"].unique()), legend=alt.Legend(title=age_title, columns=2)
    )
    lines = reference_dataset("bands").mark_line(point=True)
    return build_chart(
        region.encode(x=x, y=alt.Y("low:Q", title=title), y2="high:Q")
        + lines.encode(x=x, y=alt.Y("gap:Q", title=title), color=colour),
        "Norms that fit keep each line near 0, and 95% of its points in the grey region.",
        bands=bands,
        limits=pd.DataFrame({"high": margins, "low": -margins}).reset_index(),
    )


def build_count_histogram(bins: pd.DataFrame, title: str) -> Chart:
    """Draw the `n` people between each `start` and `end` of `bins`."""
    bars = reference_dataset("bins").mark_rect(opacity=0.75, stroke="white", strokeWidth=0.5)
    x = alt.X("start:Q", title=title, scale=alt.Scale(zero=False, nice=False))
    drawing = bars.encode(x=x, x2="end:Q", y=alt.Y("n:Q", title="People"), y2=alt.datum(0))
    return build_chart(drawing, "", height=130, bins=bins)


def build_age_group_chart(groups: pd.DataFrame, score_title: str, age_title: str) -> Chart:
    """Draw the means of the age `groups` with their intervals, beside any older norms."""
    axis = alt.Axis(labelAngle=0, labelOverlap=True)
    base = reference_dataset("groups").encode(
        x=alt.X("ages:N", title=age_title, sort=None, axis=axis)
    )
    intervals, means = base.mark_rule(strokeWidth=2), base.mark_circle(size=60, opacity=1)
    drawing = intervals.encode(y=build_score_axis("lower", score_title), y2="upper:Q")
    drawing += means.encode(y=build_score_axis("mean", score_title))
    caption = "Dots are the sample's means, and lines their bootstrapped 95% HDIs."
    if "older_mean" in groups:
        older_means = base.mark_point(shape="diamond", size=70, color=ORANGE, xOffset=8, opacity=1)
        drawing += older_means.encode(y=build_score_axis("older_mean", score_title))
        caption += " Diamonds are the older norms."
    return build_chart(drawing, caption, groups=groups)


def build_coefficient_chart(
    draws: Floats, term: str, hdi: tuple[float, float], caption: str
) -> Chart:
    """Draw the density of the posterior `draws` of one `term`, above its `hdi`."""
    x = alt.X("value:Q", title=term, scale=alt.Scale(zero=False, nice=False))
    density = (
        reference_dataset("draws").transform_density("value", steps=60).mark_area(opacity=0.45)
    )
    interval = reference_dataset("limits").mark_line(strokeWidth=5, color=BLUE)
    return build_chart(
        density.encode(x=x, y=alt.Y("density:Q", axis=None)) + interval.encode(x=x, y=alt.datum(0)),
        caption,
        height=90,
        draws=pd.DataFrame({"value": draws}),
        limits=pd.DataFrame({"value": hdi}),
    )


def build_trace_chart(trace: Floats, terms: Sequence[str]) -> Chart:
    """Draw `trace`, (steps, walkers, terms), with each of `terms` standardised in its own lane."""
    steps, lanes = (
        np.arange(0, len(trace), ceil(len(trace) / MAX_TRACE_STEPS)),
        np.arange(len(terms)),
    )
    offsets = (trace[steps] - trace.mean(axis=(0, 1))) / (
        LANE_HEIGHT_IN_SDS * trace.std(axis=(0, 1))
    )
    index = pd.MultiIndex.from_product(
        [steps + 1, range(trace.shape[1]), lanes], names=["step", "walker", "lane"]
    )
    x = alt.X("step:Q", title="Step", scale=alt.Scale(nice=False, zero=False))
    y = alt.Y("position:Q", axis=None, scale=alt.Scale(domain=[0.4 - len(terms), 0.6], nice=False))
    lines = reference_dataset("paths").mark_line(strokeWidth=1, opacity=0.7)
    labels = reference_dataset("labels").mark_text(align="right", dx=-6, color=GREY, fontSize=12)
    return build_chart(
        lines.encode(x=x, y=y, color=alt.Color("walker:N", legend=None), detail="lane:N")
        + labels.encode(x=alt.value(0), y=y, text="term:N"),
        "The paths of a few of the sampler's walkers. They should mingle, with no drift.",
        height=40 + 60 * len(terms),
        paths=pd.DataFrame({"position": (offsets - lanes).ravel()}, index).reset_index(),
        labels=pd.DataFrame({"term": terms, "position": -lanes}),
    )
