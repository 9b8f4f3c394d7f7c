"""Age limits that reveal no participant's exact age, and so no birth date."""

import numpy as np

from faceperc.base.arrays import Floats

UNITS_PER_YEAR = {"years": 1, "months": 12}
# Under these ages, the fraction of a unit that a whole age omits changes a score appreciably.
FRACTION_SENSITIVE_AGES = {"years": 18, "months": 36}
# The resolution of an age that is saved in a label.
LABEL_STEPS = {"years": 0.05, "months": 0.5}
# In years. Each multiple prints exactly with two decimals, in years and in months.
ROUNDING_STEPS = (0.05, 0.25, 0.5, 1.0)
# A newborn changes so quickly that even the least of those steps would extrapolate too far.
NEWBORN_AGE, NEWBORN_STEP = 0.2, 0.01
# Rounding extrapolates the norms by less than these proportions of the range and of the age.
MAX_RANGE_PROPORTION, MAX_AGE_PROPORTION = 0.03, 0.05


def round_age_limits(ages: Floats, age_unit: str) -> tuple[float, float]:
    """Return the lowest and the highest of `ages`, each rounded outward.

    The step is the largest of `ROUNDING_STEPS` that the two proportions allow, or else the
    smallest. A whole number, such as a grade or an age in completed years, is not changed.
    """
    steps = np.multiply(ROUNDING_STEPS, UNITS_PER_YEAR[age_unit])
    limits = []
    for age, direction in ((float(ages.min()), -1), (float(ages.max()), 1)):
        max_step = min(MAX_RANGE_PROPORTION * np.ptp(ages), MAX_AGE_PROPORTION * age)
        step = steps[steps <= max_step].max(initial=steps[0])
        if age < NEWBORN_AGE * UNITS_PER_YEAR[age_unit]:
            step = NEWBORN_STEP * UNITS_PER_YEAR[age_unit]
        # The inner rounding keeps 5.15 / 0.05 from counting as over 103.
        rounded_age = direction * step * np.ceil(np.round(direction * age / step, 9))
        limits.append(age if age.is_integer() else abs(round(float(rounded_age), 2)))
    return limits[0], limits[1]


def round_label_ages(ages: Floats, age_unit: str) -> Floats:
    """Round `ages`, which are people's own, for a label that a model may save."""
    return np.round(ages / LABEL_STEPS[age_unit]) * LABEL_STEPS[age_unit]


def round_knots(knots: Floats, ages: Floats, age_unit: str) -> Floats:
    """Move the end `knots` to the rounded limits of `ages`, and round any other that is an age."""
    if len(knots) == 1:
        return knots
    step = ROUNDING_STEPS[0] * UNITS_PER_YEAR[age_unit]
    is_exact_age = np.isin(knots, ages) & (knots % 1 != 0)
    rounded_knots = np.where(is_exact_age, (np.round(knots / step) * step).round(2), knots)
    rounded_knots[[0, -1]] = round_age_limits(ages, age_unit)
    if (np.diff(rounded_knots) > 0).all():
        return rounded_knots
    return np.linspace(rounded_knots[0], rounded_knots[-1], len(knots))
