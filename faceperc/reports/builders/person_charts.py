"""The charts in a person's report."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceperc.analyses.centile_table import CHART_AGE_COUNT, build_centile_table
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Floats, Ints
from faceperc.norms.model import AgeRange, NormModel
from faceperc.reports.builders.person_headline import build_headline
from faceperc.reports.charts.score_distribution import build_position_chart
from faceperc.reports.charts.series_chart import Axis, Series, SeriesKind, build_series_chart
from faceperc.reports.charts.style import GREY, PALETTE
from faceperc.reports.charts.trajectory import build_trajectory_chart
from faceperc.reports.document import Chart
from faceperc.stats.score_scales import STANDARD_SCALE

TRAJECTORY_CHART_HEIGHT = 215
"""Low enough for the report to fit on one page."""
AGE_MARGIN_PROPORTION = 0.25
"""A chart extends this part of the age to each side: two years for a child of eight."""
MIN_AGE_MARGIN = 1.5
"""In the norms' unit, so that an infant's months and the first grades have neighbours too."""
MIN_VISIT_CHART_Z_RANGE = (-2, 2)
"""A narrower axis would make an ordinary change look steep."""


def build_person_chart(scores: InstrumentScores, row: int, visit_rows: Ints) -> Chart:
    """Draw the scores in `visit_rows` on the age norms, or that of `row` on the normal curve."""
    if has_age_curves(scores):
        return _build_age_chart(scores, row, visit_rows[scores.is_scored[visit_rows]])
    headline = build_headline(scores, row)
    point = {
        "label": "This person",
        "value": STANDARD_SCALE.from_z(scores.z[row]),
        "lower": headline.lower,
        "upper": headline.upper,
    }
    caption = (
        f"The curve shows how scores are spread in {scores.compared_with.iloc[row]}. The dot is "
        f"this score{', and the line its 95% interval' if headline.interval else ''}."
    )
    return build_position_chart(pd.DataFrame([point]), build_cutoff_dataset(scores), caption)


def has_age_curves(scores: InstrumentScores) -> bool:
    """Return whether the model of `scores` has centile curves of age."""
    return scores.norm_model is not None and scores.norm_model.needs_age


def build_visit_chart(
    battery: Sequence[InstrumentScores], visit_rows: Ints, ages: Floats, age_title: str
) -> Chart:
    """Draw each test's standard scores in `visit_rows` against their `ages`, joined by a line."""
    span, band = (np.nanmin(ages), np.nanmax(ages)), STANDARD_SCALE.from_z(np.array([-1.0, 1.0]))
    layers = [Series(SeriesKind.BAND, "85 to 115", GREY, span, *band)]
    for scores, colour in zip(battery, cycle(PALETTE)):
        is_drawn = scores.is_scored[visit_rows] & np.isfinite(ages)
        points = ages[is_drawn], STANDARD_SCALE.from_z(scores.z[visit_rows[is_drawn]])
        layers += [
            Series(SeriesKind.PATH, "", colour, *points),
            Series(SeriesKind.POINTS, scores.instrument.label, colour, *points),
        ]
    z = np.concatenate([MIN_VISIT_CHART_Z_RANGE, *(scores.z[visit_rows] for scores in battery)])
    ticks = STANDARD_SCALE.from_z(np.arange(np.floor(np.nanmin(z)), np.ceil(np.nanmax(z)) + 1))
    return build_series_chart(
        "Each dot is a visit. About two people in three score in the grey band.",
        Axis(age_title, padding=12),
        Axis(
            "Standard score", (float(ticks[0]), float(ticks[-1])), tuple(ticks.tolist()), padding=8
        ),
        *layers,
        show_truth=True,
        height=TRAJECTORY_CHART_HEIGHT,
    )


def build_cutoff_dataset(scores: InstrumentScores) -> pd.DataFrame:
    """Tabulate the `label` and `value` of each cut-off that has one standard score for everyone."""
    cutoffs = [resolved for resolved in scores.cutoffs if not np.isnan(resolved.standard_score)]
    return pd.DataFrame(
        {
            "label": [resolved.cutoff.label for resolved in cutoffs],
            "value": [float(resolved.standard_score) for resolved in cutoffs],
        }
    )


def label_sexes(model: NormModel, female: Floats) -> NDArray[np.str_]:
    """Convert the codes in `female` to the names of `model`'s groups in the trajectory chart."""
    labels = [group.label for group in model.groups]
    unknown_label = "not given" if model.has_both_sexes else labels[0]
    return np.select([female == 0, female == 1], [labels[0], labels[-1]], unknown_label)


def select_age_window(ages: Floats, age_range: AgeRange) -> AgeRange:
    """Return the part of `age_range` around `ages`. Near an end it extends further inward."""
    youngest, oldest = float(ages.min()), float(ages.max())
    min_age, max_age = age_range
    margin = max(AGE_MARGIN_PROPORTION * abs(oldest), min(MIN_AGE_MARGIN, (max_age - min_age) / 4))
    # The span of several visits counts toward the width.
    width = max(2 * margin, oldest - youngest + margin / 2)
    start = max(min((youngest + oldest - width) / 2, max_age - width), min_age)
    return start, min(start + width, max_age)


def _build_age_chart(scores: InstrumentScores, row: int, rows: Ints) -> Chart:
    """Draw the scored `rows` of one person on the curves of the sex and the profile of `row`."""
    model = scores.get_person_norms(row)
    assert model is not None
    sex = str(label_sexes(model, scores.female[[row]])[0])
    group_ranges = {group.label: group.age_range for group in model.groups}
    window = select_age_window(scores.age[rows], group_ranges.get(sex, model.age_range))
    curves = build_centile_table(model, ages=np.linspace(*window, CHART_AGE_COUNT))
    values, score_title = scores.normed_values
    chart = build_trajectory_chart(
        curves[curves["sex"] == sex] if sex in group_ranges else curves,
        pd.DataFrame({"age": scores.age[rows], "raw": values[rows], "sex": sex, "person": 0}),
        score_title=score_title,
        age_title=scores.instrument.model.metadata.format_age_title(model.age_unit),
        height=TRAJECTORY_CHART_HEIGHT,
    )
    subject = (
        "The joined dots are this person's visits." if len(rows) > 1 else "The dot is this score."
    )
    return replace(chart, caption=f"{subject} {chart.caption}")
