"""Cases among their controls, with a point for each person."""

import altair as alt
import pandas as pd
from scipy.special import ndtri

from faceperc.reports.charts.style import (
    GREY,
    MAX_POINTS,
    PALETTE,
    build_chart,
    downsample_rows,
    reference_dataset,
)
from faceperc.reports.document import Chart
from faceperc.stats.score_scales import STANDARD_SCALE
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

_ROW_HEIGHT, _PROFILE_ROW_HEIGHT = 70, 44
# Multiples of the golden ratio, modulo 1, jitter the points evenly and deterministically.
_JITTER_STEP = 0.618


def build_case_chart(people: pd.DataFrame, score_title: str, critical_score: float | None) -> Chart:
    """Draw the `score` of `people` by `group`, with their `id`, and a line at `critical_score`."""
    # Rows without a score count too, so that a group has one colour in the charts of both scores.
    groups = people["group"].unique().tolist()
    people = downsample_rows(people.dropna(subset="score"))
    offsets = (people.groupby("group").cumcount() * _JITTER_STEP + 0.5) % 1
    x = alt.X("score:Q", title=score_title, scale=alt.Scale(zero=False, padding=12))
    colour = alt.Color("group:N", scale=alt.Scale(domain=groups, range=list(PALETTE)), legend=None)
    layers = [
        reference_dataset("points")
        .mark_circle(size=70, opacity=0.75)
        .encode(
            x=x,
            y=alt.Y("group:N", title=None, sort=groups, scale=alt.Scale(paddingInner=0.4)),
            yOffset=alt.YOffset("offset:Q", scale=alt.Scale(domain=[0, 1])),
            color=colour,
            tooltip=["id:N", "score:Q"],
        ),
        reference_dataset("critical").mark_rule(color=GREY, strokeDash=[4, 3]).encode(x=x),
    ]
    caption, critical_scores = "Each dot is a person.", []
    if critical_score is not None:
        critical_scores.append(critical_score)
        caption += (
            f" A case beyond the dashed line, at {critical_score:.4g}, has p under "
            f"{SIGNIFICANCE_LEVEL}."
        )
    return build_chart(
        alt.layer(*layers),
        caption,
        height=_ROW_HEIGHT * max(len(groups), 2),
        points=people.assign(offset=offsets),
        critical=pd.DataFrame({"score": critical_scores}, dtype=float),
    )


def build_profile_chart(tests: pd.DataFrame, *, is_better_side: bool) -> Chart:
    """Draw the `standard_score` of each case on each `measure`, joined by a line.

    `tests` has the same cases in the same order for each measure, with their `id` and `group`.
    """
    measures = tests["measure"].unique().tolist()
    points = tests[["id", "group", "measure", "standard_score"]].assign(
        case=tests.groupby("measure").cumcount(), position=pd.factorize(tests["measure"])[0]
    )
    case_count, drawn_count = len(tests) // len(measures), MAX_POINTS // len(measures)
    points = points[points["case"] < drawn_count].dropna(subset="standard_score")
    scale = alt.Scale(zero=False, padding=12)
    x = alt.X("standard_score:Q", title="Standard score among the controls", scale=scale)
    legend = alt.Legend() if points["group"].nunique() > 1 else None
    cases = reference_dataset("points").encode(
        x=x,
        y=alt.Y("measure:N", title=None, sort=measures),
        color=alt.Color("group:N", legend=legend),
    )
    opacity = 1 if case_count == 1 else 0.45
    layers = [
        reference_dataset("mean").mark_rule(color=GREY).encode(x=x),
        reference_dataset("critical").mark_rule(color=GREY, strokeDash=[4, 3]).encode(x=x),
        cases.mark_line(opacity=opacity, strokeWidth=1).encode(detail="case:N", order="position:Q"),
        cases.mark_circle(size=70, opacity=opacity).encode(
            tooltip=["id:N", alt.Tooltip("standard_score:Q", format=".0f")]
        ),
    ]
    critical_z = ndtri(1 - SIGNIFICANCE_LEVEL if is_better_side else SIGNIFICANCE_LEVEL)
    caption = (
        "Each line is a case, and higher is better on every score. The solid rule is the controls' "
        f"mean. A score past the dashed rule has p under {SIGNIFICANCE_LEVEL}."
    )
    if case_count > drawn_count:
        caption += f" The first {drawn_count:,} of {case_count:,} cases are drawn."
    return build_chart(
        alt.layer(*layers),
        caption,
        height=_PROFILE_ROW_HEIGHT * max(len(measures), 3),
        points=points,
        mean=pd.DataFrame({"standard_score": [STANDARD_SCALE.mean]}),
        critical=pd.DataFrame({"standard_score": [STANDARD_SCALE.from_z(critical_z)]}),
    )
