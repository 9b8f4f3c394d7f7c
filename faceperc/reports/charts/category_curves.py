"""Charts of rated items: the probability of each rating, and the expected rating."""

import altair as alt
import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.categories import describe_categories
from faceperc.analyses.items.wording import QUESTIONNAIRE_WORDING
from faceperc.irt.model import ItemModel
from faceperc.reports.charts.item_curves import THETA_GRID, build_panel_charts
from faceperc.reports.document import Chart


def build_category_curve_charts(model: ItemModel, curve_table: pd.DataFrame | None) -> list[Chart]:
    """Chart each rating of each item of `model`, with any points in `curve_table`."""
    is_category = np.arange(model.family.category_count) < model.category_counts[:, np.newaxis]
    item, code, node = np.nonzero(np.multiply.outer(is_category, np.ones(len(THETA_GRID), bool)))
    rows = describe_categories(model, item, code).assign(
        theta=THETA_GRID[node].round(2),
        value=np.exp(model.compute_log_probabilities(THETA_GRID))[code, node, item].round(4),
    )
    caption = "Each line is the fitted chance of one rating, coloured by its score."
    if curve_table is not None:
        observed = curve_table[["item", "score", "theta", "observed"]]
        rows = pd.concat([rows, observed], ignore_index=True)
        caption += " The dots are the shares observed at each trait level."
    scores = sorted(rows["score"].unique().tolist())
    # The ends of the colour scheme are too dark for a dark page and too pale for a light one.
    scale = alt.Scale(domain=scores, scheme=alt.SchemeParams("viridis", extent=[0.1, 0.9]))
    legend = alt.Legend(labelExpr="'Score ' + datum.label", columns=7)
    color = alt.Color("score:O", scale=scale, legend=legend)

    def build_layers(base: alt.Chart) -> list[alt.Chart]:
        lines = base.mark_line(strokeWidth=1.4, interpolate="monotone", invalid="filter")
        points = base.mark_circle(opacity=0.9, size=22 if len(model.names) == 1 else 9)
        layers = [lines] if curve_table is None else [lines, points.encode(y="observed:Q")]
        return [layer.encode(color) for layer in layers]

    return build_panel_charts(
        build_layers,
        rows.drop(columns="rating"),
        model.names,
        caption,
        y_title="Chance of the rating",
        x_title=QUESTIONNAIRE_WORDING.theta_title,
    )
