"""Axes that several lessons share."""

from faceperc.reports.charts.item_curves import THETA_LIMIT
from faceperc.reports.charts.series_chart import Axis

AGE_AXIS_TITLE = "Age (years)"
THETA_AXIS = Axis(
    "Ability θ", (-THETA_LIMIT, THETA_LIMIT), tuple(range(-THETA_LIMIT, THETA_LIMIT + 1))
)
# The margin keeps points at 0 and 1 from being clipped.
PROBABILITY_AXIS = Axis("Chance of a right answer", (-0.03, 1.03), (0, 0.2, 0.4, 0.6, 0.8, 1))
