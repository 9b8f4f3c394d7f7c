"""Charts of a whole test: its precision, its targeting, its totals and its general factor."""

import altair as alt
import numpy as np
import pandas as pd

from faceperc.analyses.items.wording import ItemWording
from faceperc.base.arrays import Floats
from faceperc.irt.families.interface import ItemFamily
from faceperc.reports.charts.item_curves import THETA_LIMIT, build_theta_axis
from faceperc.reports.charts.style import (
    BLUE,
    GREY,
    ORANGE,
    SKY_BLUE,
    build_chart,
    downsample_rows,
    reference_dataset,
)
from faceperc.reports.document import Chart

# The item–person map's bins, in SDs of θ. A narrower bar leaves a gap before the next.
BIN_WIDTH = 0.25
BAR_WIDTH = BIN_WIDTH * 0.92
COMPACT_CHART_HEIGHT = 220


def build_information_chart(
    information_table: pd.DataFrame, wording: ItemWording, *, has_testlets: bool
) -> Chart:
    """Chart the test information in `information_table` along θ."""
    discount = ", less what the items of each testlet share" if has_testlets else ""
    area = reference_dataset("curve").mark_area(line=True, opacity=0.2)
    return build_chart(
        area.encode(
            build_theta_axis(wording.theta_title), alt.Y("information:Q", title="Test information")
        ),
        f"Information is how precisely the test measures at each {wording.trait}: the sum over its "
        f"items{discount}.",
        height=COMPACT_CHART_HEIGHT,
        curve=information_table,
    )


def build_standard_error_chart(
    information_table: pd.DataFrame, score_table: pd.DataFrame, wording: ItemWording
) -> Chart:
    """Chart the SE that `information_table` implies, and each person's SE in `score_table`."""
    axes = build_theta_axis(wording.theta_title), alt.Y("theta_se:Q", title="Standard error of θ")
    points = reference_dataset("people").mark_circle(size=16, opacity=0.35, color=BLUE, clip=True)
    line = reference_dataset("curve").mark_line(color=ORANGE)
    return build_chart(
        points.encode(*axes) + line.encode(*axes),
        "The dots are people's standard errors. The line is what the information predicts for "
        "someone who answers every item, 1 / √(information + 1).",
        height=COMPACT_CHART_HEIGHT,
        people=downsample_rows(score_table[["theta", "theta_se"]].dropna()),
        curve=information_table,
    )


def build_item_person_map(difficulties: Floats, theta: Floats, wording: ItemWording) -> Chart:
    """Chart a histogram of people's `theta` above the axis, and of item `difficulties` below it."""
    edges = np.arange(-THETA_LIMIT, THETA_LIMIT + BIN_WIDTH / 2, BIN_WIDTH)
    histograms = []
    for label, values, sign in (("People (θ)", theta, 1), ("Items (b)", difficulties, -1)):
        counts, _ = np.histogram(values[~np.isnan(values)].clip(-THETA_LIMIT, THETA_LIMIT), edges)
        percent = sign * 100 * counts / counts.sum()
        histograms.append(pd.DataFrame({"side": label, "theta": edges[:-1], "percent": percent}))
    bins = pd.concat(histograms, ignore_index=True)
    bars = (
        reference_dataset("bins")
        .mark_rect()
        .encode(
            build_theta_axis(f"{wording.theta_title}, and {wording.location} b"),
            alt.X2("end:Q"),
            alt.Y("percent:Q", title="Per cent", axis=alt.Axis(labelExpr="abs(datum.value)")),
            alt.Y2(datum=0),
            alt.Color("side:N", sort=["People (θ)"]),
        )
    )
    caption = (
        "The item–person map. A test measures best where it has items, so the two should overlap. "
        f"Values past ±{THETA_LIMIT} are in the end bars."
    )
    return build_chart(bars, caption, bins=bins.assign(end=bins["theta"] + BAR_WIDTH))


def build_theta_total_chart(
    score_table: pd.DataFrame, total_table: pd.DataFrame, correlations: str, wording: ItemWording
) -> Chart:
    """Chart θ against the total in `score_table`, with the θ of each total in `total_table`.

    `correlations` is the text on their agreement, for the caption.
    """
    axes = (
        alt.X(
            "total:Q",
            title=wording.total.capitalize(),
            scale=alt.Scale(zero=False, nice=False, padding=8),
        ),
        alt.Y("theta:Q", title=wording.theta_title),
    )
    points = reference_dataset("people").mark_circle(size=16, opacity=0.35, color=BLUE)
    line = reference_dataset("totals").mark_line(color=ORANGE)
    observed_totals = score_table["total"]
    is_in_range = total_table["total"].between(observed_totals.min(), observed_totals.max())
    return build_chart(
        points.encode(*axes) + line.encode(*axes),
        f"θ against the total score: {correlations}. The line is the θ from the total alone; "
        f"people differ from it by {wording.pattern}, and by blanks.",
        people=downsample_rows(score_table[["total", "theta"]].dropna()),
        totals=total_table[is_in_range],
    )


def build_theta_percentile_chart(
    score_table: pd.DataFrame, total_table: pd.DataFrame, wording: ItemWording
) -> Chart:
    """Chart θ in `score_table` against the percentile of the total in `total_table`."""
    rows = downsample_rows(score_table[["total", "theta"]].dropna()).astype({"total": int})
    points = reference_dataset("people").mark_circle(size=16, opacity=0.35)
    x_axis = alt.X("total_percentile:Q", title="Percentile of the total")
    return build_chart(
        points.encode(x_axis, alt.Y("theta:Q", title=wording.theta_title)),
        "Percentiles squeeze the ends: a few points there stand for a large difference in θ.",
        height=COMPACT_CHART_HEIGHT,
        people=rows.merge(total_table[["total", "total_percentile"]]),
    )


def build_total_distribution_chart(frequency_table: pd.DataFrame, wording: ItemWording) -> Chart:
    """Chart each total's frequency in `frequency_table`, with its posterior predictive interval."""
    base = reference_dataset("totals").encode(
        alt.X("total:Q", title=wording.total.capitalize(), scale=alt.Scale(nice=False))
    )
    band = base.mark_area(color=SKY_BLUE, opacity=0.35).encode(
        alt.Y("lower:Q", title="People"), y2="upper:Q"
    )
    median = base.mark_line(color=BLUE).encode(y="median:Q")
    points = base.mark_circle(color=ORANGE, opacity=1).encode(y="observed:Q")
    caption = (
        "The dots are the numbers of people with each total. The line and band are the median and "
        "95% interval of what the model predicts; up to 1 dot in 20 may lie outside by chance."
    )
    return build_chart(band + median + points, caption, totals=frequency_table)


def build_discrimination_chart(slope_table: pd.DataFrame, family: ItemFamily) -> Chart:
    """Chart each slope on the general factor in `slope_table` against the slope in `family`."""
    column = f"a_{family.name}"
    axes = (
        alt.X(f"{column}:Q", title=f"Discrimination in the {family.label}"),
        alt.Y("a_general:Q", title="On the general factor"),
    )
    limits = [min(0, slope_table[column].min()), slope_table[column].max()]
    diagonal = reference_dataset("diagonal").mark_line(color=GREY, strokeDash=[4, 4])
    points = reference_dataset("slopes").mark_circle(size=40, opacity=0.8)
    return build_chart(
        diagonal.encode(*axes) + points.encode(*axes, tooltip="item:N"),
        "One dot an item. Near the dashed line, allowing for minor factors changes little. Items "
        "with an extreme b fall under it anyway, as loadings convert to logits only roughly.",
        slopes=slope_table,
        diagonal=pd.DataFrame({column: limits, "a_general": limits}),
    )
