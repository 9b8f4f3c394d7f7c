"""The colours and settings that all charts share, and the conversion to a document block."""

from typing import Any

import altair as alt
import pandas as pd
from altair.utils.schemapi import disable_debug_mode

from faceperc.reports.document import Chart

# Validating each Altair object on construction takes longer than rendering the chart.
disable_debug_mode()

# Okabe and Ito's palette: distinguishable with common colour blindness, in light and dark themes.
BLUE, ORANGE, GREEN, PINK, SKY_BLUE, AMBER = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#E69F00",
)
GREY = "#8A8F98"
SEX_COLOURS = {"female": ORANGE, "male": BLUE}

CHART_HEIGHT = 280
# More points than this only overprint, and make the page and the PDF slow.
MAX_POINTS = 2000


def reference_dataset(name: str) -> alt.Chart:
    """Create an Altair chart of the dataset that is passed to `build_chart` as `name`.

    Streamlit swaps Altair's data transformer for the whole process, so a chart that held a
    DataFrame could receive another session's rows. A reference by name cannot.
    """
    return alt.Chart(alt.NamedData(name))


def build_chart(
    altair_chart: Any, caption: str, *, height: int = CHART_HEIGHT, **datasets: pd.DataFrame
) -> Chart:
    """Convert an Altair chart to a document block, which takes the width of the page.

    Parameters
    ----------
    altair_chart
        A single or layered chart, built on `reference_dataset`.
    caption
        The text under the chart, which is also its alternative text.
    height
        The height of the plot area, in pixels.
    **datasets
        The table for each name that was passed to `reference_dataset`.
    """
    spec = altair_chart.to_dict(validate=False, context={"top_level": False})
    spec["height"] = height
    spec["config"] = {
        "axis": {"labelLimit": 160, "tickCount": 8},
        "legend": {"orient": "top", "title": None, "symbolOpacity": 1},
        "mark": {"color": BLUE},
        "range": {"category": list(PALETTE)},
        "view": {"stroke": None},
    }
    return Chart(spec, datasets, caption)


def downsample_rows(points: pd.DataFrame) -> pd.DataFrame:
    """Return at most `MAX_POINTS` rows of `points`, sampled with a fixed seed."""
    if len(points) <= MAX_POINTS:
        return points
    return points.sample(MAX_POINTS, random_state=0)
