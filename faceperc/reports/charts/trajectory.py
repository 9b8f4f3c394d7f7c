"""The age trajectory: the median with its 68% and 95% bands by sex, and people's scores."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import altair as alt
import pandas as pd

from faceperc.norms.model import POOLED_LABEL
from faceperc.reports.charts.style import (
    BLUE,
    CHART_HEIGHT,
    GREY,
    ORANGE,
    SEX_COLOURS,
    build_chart,
    downsample_rows,
    reference_dataset,
)
from faceperc.reports.document import Chart

# Up to this many people are the subjects of the chart, and get large points.
MAX_HIGHLIGHTED_PEOPLE = 12
# From this many people, smaller points overprint less.
MIN_DENSE_PEOPLE = 600


def build_trajectory_chart(
    centiles: pd.DataFrame,
    people: pd.DataFrame,
    *,
    score_title: str = "Raw score",
    age_title: str = "Age (years)",
    height: int = CHART_HEIGHT,
) -> Chart:
    """Draw `people` over the curves of the norms.

    Parameters
    ----------
    centiles
        The table of `build_centile_table`, at its default percentiles.
    people
        The columns `age`, `raw`, `sex` and optionally `id`. The rows that share a value of an
        optional `person` column are joined by a line.
    age_title
        The title of the x axis, such as "Grade".
    """
    is_joined = "person" in people and people["person"].duplicated().any()
    is_highlighted = len(people) <= MAX_HIGHLIGHTED_PEOPLE
    spec = _build_spec(
        (age_title, score_title),
        tuple(centiles["sex"].unique()),
        tuple(people["sex"].unique()),
        height,
        has_whole_ticks=_has_whole_ticks(centiles),
        has_ids="id" in people,
        is_joined=bool(is_joined),
        is_highlighted=is_highlighted or (bool(is_joined) and people["person"].nunique() == 1),
        is_dense=len(people) >= MIN_DENSE_PEOPLE,
    )
    sparse_spans = _find_sparse_spans(centiles)
    drawn_people = downsample_rows(people.dropna(subset=["age", "raw"]))
    caption = (
        "The solid line is the middle score (the median). The darker band holds 68% of people, and "
        "the lighter 95%."
    )
    if len(sparse_spans):
        caption += " Grey marks ages where the norms rest on few people."
    if len(drawn_people) < people["raw"].count():
        caption += f" {len(drawn_people):,} of the {len(people):,} scores are drawn."
    # Vega-Lite reads a dot in a field's name as access to a nested property.
    curves = centiles.rename(columns={"p2.5": "outer_low", "p97.5": "outer_high"})
    return Chart(
        spec, {"centiles": curves, "sparse": sparse_spans, "people": drawn_people}, caption
    )


def build_age_axis(centiles: pd.DataFrame, title: str) -> alt.X:
    """Build the axis of `age`, over the range of `centiles`."""
    domain = [float(centiles["age"].min()), float(centiles["age"].max())]
    return _build_age_axis(title, has_whole_ticks=_has_whole_ticks(centiles), domain=domain)


def build_score_axis(field: str, title: str) -> alt.Y:
    """Build the axis of the score in `field`, which need not include 0."""
    return alt.Y(f"{field}:Q", title=title, scale=alt.Scale(zero=False))


def build_sex_colour(centiles: pd.DataFrame) -> alt.Color:
    """Build the colour of `sex` for the groups in `centiles`."""
    return _build_sex_colour(list(centiles["sex"].unique()), ())


@lru_cache(maxsize=32)
def _build_spec(
    titles: tuple[str, str],
    curve_sexes: tuple[str, ...],
    point_sexes: tuple[str, ...],
    height: int,
    *,
    has_whole_ticks: bool,
    has_ids: bool,
    is_joined: bool,
    is_highlighted: bool,
    is_dense: bool,
) -> Mapping[str, Any]:
    """Build the specification, which has no ages or scores, and so serves many people's reports."""
    age_title, score_title = titles
    x = _build_age_axis(age_title, has_whole_ticks=has_whole_ticks)
    colour = _build_sex_colour(curve_sexes, point_sexes)
    curves = reference_dataset("centiles").encode(x=x, color=colour)
    outer_band = "outer_low", "outer_high"
    layers = [
        curves.mark_area(opacity=0.13).encode(
            y=build_score_axis(lower, score_title), y2=f"{upper}:Q"
        )
        for lower, upper in (outer_band, ("p16", "p84"))
    ]
    # Where the sexes' bands overlap, their outlines distinguish them.
    outline = curves.mark_line(strokeWidth=0.8, strokeDash=[4, 3], opacity=0.8)
    layers += [outline.encode(y=build_score_axis(edge, score_title)) for edge in outer_band]
    layers += [
        reference_dataset("sparse").mark_rect(color=GREY, opacity=0.16).encode(x=x, x2="until:Q"),
        curves.mark_line(strokeWidth=2).encode(y=build_score_axis("p50", score_title)),
    ]
    people = reference_dataset("people").encode(x=x, y=build_score_axis("raw", score_title))
    if is_joined:
        paths = people.mark_line(strokeWidth=1.5, color=GREY, opacity=1 if is_highlighted else 0.3)
        layers.append(paths.encode(detail="person:N"))
    if is_highlighted:
        points = people.mark_circle(size=150, opacity=1, stroke="black", strokeWidth=1.5)
    else:
        points = people.mark_circle(size=10 if is_dense else 22, opacity=0.5)
    tooltip = [*["id:N"] * has_ids, "sex:N", alt.Tooltip("age:Q", format=".4~g"), "raw:Q"]
    layers.append(points.encode(color=colour, tooltip=tooltip))
    return build_chart(alt.layer(*layers), "", height=height).spec


def _has_whole_ticks(centiles: pd.DataFrame) -> bool:
    """Return whether the ages span enough whole numbers to omit halves, which grades lack."""
    return bool(centiles["age"].max() - centiles["age"].min() >= 3)


def _build_age_axis(title: str, *, has_whole_ticks: bool, **scale: Any) -> alt.X:
    axis = alt.Axis(tickMinStep=1, format=",d") if has_whole_ticks else alt.Axis()
    age_scale = alt.Scale(zero=False, nice=False, padding=8, **scale)
    return alt.X("age:Q", title=title, scale=age_scale, axis=axis)


def _build_sex_colour(curve_sexes: Sequence[str], point_sexes: Sequence[str]) -> alt.Color:
    """Build the colour of `sex`. A label of `point_sexes` that has no curve is grey."""
    colours = [SEX_COLOURS.get(curve_sexes[0], BLUE)] if len(curve_sexes) == 1 else [BLUE, ORANGE]
    labels = list(dict.fromkeys([*curve_sexes, *point_sexes]))
    colours += [GREY] * (len(labels) - len(curve_sexes))
    legend = None if labels == [POOLED_LABEL] else alt.Legend(symbolType="circle")
    return alt.Color("sex:N", scale=alt.Scale(domain=labels, range=colours), legend=legend)


def _find_sparse_spans(centiles: pd.DataFrame) -> pd.DataFrame:
    """Find the merged spans, from `age` to `until`, in which either sex is sparsely sampled."""
    next_ages = centiles.groupby("sex")["age"].shift(-1)
    is_sparse = centiles["thin"] & centiles["thin"].shift(-1, fill_value=False) & next_ages.notna()
    intervals = centiles[["age"]].assign(until=next_ages)[is_sparse].sort_values("age")
    span_numbers = (intervals["age"] > intervals["until"].cummax().shift()).cumsum()
    spans = intervals.groupby(span_numbers).agg({"age": "min", "until": "max"})
    return spans.reset_index(drop=True)
