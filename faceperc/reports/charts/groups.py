"""Charts of group differences: histograms, a posterior, and mean θ along a covariate."""

import altair as alt
import pandas as pd

from faceperc.reports.charts.style import (
    BLUE,
    GREY,
    PALETTE,
    SEX_COLOURS,
    build_chart,
    reference_dataset,
)
from faceperc.reports.document import Chart

MEAN_THETA_TITLE = "Mean θ"


def build_histogram_chart(bins: pd.DataFrame, score: str) -> Chart:
    """Chart the overlaid histograms in `bins` of the column `score`, one color for each group."""
    all_groups = bins["group"].unique().tolist()
    groups = all_groups[: len(PALETTE)]
    bins = bins[bins["group"].isin(groups)]
    # A step is drawn from each start, so the last bin needs a further point to close it.
    last_bins = bins.groupby("group").tail(1)
    steps = reference_dataset("bins").encode(
        x=alt.X("start:Q", title=score, scale=alt.Scale(zero=False, nice=False)),
        y=alt.Y("share:Q", title="Share of the group", stack=None, axis=alt.Axis(format="%")),
        color=_encode_group_color(groups),
    )
    caption = "How each group's scores are spread."
    if len(groups) < len(all_groups):
        caption += f" Only the first {len(groups)} groups are drawn."
    return build_chart(
        steps.mark_area(interpolate="step-after", opacity=0.15)
        + steps.mark_line(interpolate="step-after"),
        caption,
        bins=pd.concat([bins, last_bins.assign(start=last_bins["end"])]),
    )


def build_posterior_chart(bins: pd.DataFrame, row: pd.DataFrame, title: str) -> Chart:
    """Chart the posterior of one difference in `bins`, with the HDI in `row` and a line at 0."""
    bars = (
        reference_dataset("bins")
        .mark_rect(opacity=0.55)
        .encode(
            x=alt.X("start:Q", title=title),
            x2="end:Q",
            y=alt.Y("share:Q", axis=None),
            y2=alt.datum(0),
        )
    )
    interval = reference_dataset("row").mark_rule(strokeWidth=5, color=BLUE)
    zero_line = reference_dataset("row").mark_rule(strokeDash=[4, 3], color=GREY)
    return build_chart(
        bars
        + interval.encode(x="lower:Q", x2="upper:Q", y=alt.datum(0))
        + zero_line.encode(x=alt.datum(0)),
        "How probable each size of difference is. The thick line is the 95% HDI, and the dashed "
        "line is no difference.",
        height=170,
        bins=bins,
        row=row[["lower", "upper"]],
    )


def build_trajectory_chart(fitted: pd.DataFrame, observed: pd.DataFrame, covariate: str) -> Chart:
    """Chart each group's `fitted` mean θ along `covariate`, with the `observed` bin means."""
    x_axis = alt.X("value:Q", title=covariate, scale=alt.Scale(zero=False, nice=False, padding=8))
    color = _encode_group_color(fitted["group"].unique().tolist())
    base = reference_dataset("fitted").encode(x=x_axis, color=color)
    band = base.mark_area(opacity=0.18).encode(
        y=alt.Y("lower:Q", title=MEAN_THETA_TITLE), y2="upper:Q"
    )
    points = (
        reference_dataset("observed")
        .mark_circle(size=45, opacity=0.9)
        .encode(x=x_axis, y="theta:Q", color=color, tooltip=["group:N", "n:Q"])
    )
    return build_chart(
        band + base.mark_line().encode(y="estimate:Q") + points,
        "Lines are the model's mean θ, with 95% bands, and points are what groups of similar "
        "people show. Any other covariate is held at its mean or first group.",
        fitted=fitted,
        observed=observed,
    )


def build_group_mean_chart(fitted: pd.DataFrame, group_column: str) -> Chart:
    """Chart the `fitted` mean θ at each level of `group_column`, with its interval."""
    base = reference_dataset("fitted").encode(y=alt.Y("group:N", title=group_column, sort=None))
    intervals = base.mark_rule(strokeWidth=2, color=BLUE).encode(
        x=alt.X("lower:Q", title=MEAN_THETA_TITLE), x2="upper:Q"
    )
    return build_chart(
        intervals + base.mark_circle(size=80, opacity=1).encode(x="estimate:Q"),
        "Each group's mean θ against the whole sample's, with its 95% interval. Any other "
        "covariate is held at its first group.",
        height=min(30 * len(fitted) + 40, 700),
        fitted=fitted,
    )


def _encode_group_color(groups: list[str]) -> alt.Color:
    is_by_sex = {group.lower() for group in groups} <= SEX_COLOURS.keys()
    colors = [SEX_COLOURS[group.lower()] for group in groups] if is_by_sex else list(PALETTE)
    legend = alt.Legend() if len(groups) > 1 else None
    return alt.Color("group:N", scale=alt.Scale(domain=groups, range=colors), legend=legend)
