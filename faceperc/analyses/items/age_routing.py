"""The detection of items that were chosen by age, which calibrations and totals cannot take.

One normal population cannot describe such a sample. Each item would look about as hard as any
other, because each was given to the age for which it is of middling difficulty.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.base.errors import InputError
from faceperc.base.message import Command, Option
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample
from faceperc.irt.forms import find_forms
from faceperc.item_norms.growth import Growth, estimate_growth

# Routing matters once the people who took different items differ by this SD, in logits.
MAX_ABILITY_SPREAD = 0.2
# Linked forms keep the scale for a few adjacent ages, but not for the whole of development.
MAX_SPREAD_WITH_FORMS = 1.0
# Both the routing and the growth must exceed this many standard errors.
MIN_Z = 3.0
# Bands of age stand for it if they leave this proportion of its variance, as about four bands do.
MAX_UNEXPLAINED_PROPORTION = 0.1
# A total counts a table's items if there are this many, and it equals this proportion of the sums.
MIN_ITEM_COUNT, MIN_MATCHING_PROPORTION = 3, 0.9


def check_age_routing(
    sample: Sample, data: ResponseData, *, covariates: Iterable[Floats] = ()
) -> None:
    """Raise an `InputError` if age decides both ability and which items `data` has.

    `covariates` are any that the analysis regresses θ on. With age among them, it is right.
    """
    if data.values.min() != BLANK or (ages := sample.find_ages()) is None:
        return
    trend = np.sqrt(np.abs(ages))
    if any(_is_age_proxy(trend, values) for values in covariates):
        return
    if (routing := _detect_routing(data.values, trend)) is None:
        return
    growth, spread = routing
    if spread > MAX_SPREAD_WITH_FORMS or not find_forms(data.values):
        youngest, oldest = (
            data.names[select(growth.item_locations)] for select in (np.argmin, np.argmax)
        )
        raise InputError(
            f"The items were chosen by age: '{youngest}' went to the youngest people and "
            f"'{oldest}' to the oldest, and ability changes with age. A calibration that ignores "
            "age would put the items in the wrong order.",
            advice=t"{Command('norm', 'fit_norms')} with {Option('model')} "
            t"fits the items together with age. Or select one age with {Option('where')}.",
            code="age-routing",
        )


def is_total_age_routed(sample: Sample, totals: Floats, ages: Floats) -> bool:
    """Return whether `totals` only count the passes, though the ablest ages skipped some items.

    A total that credits the items under the basal is comparable, as is one with only a stop rule.
    """
    if len(columns := sample.item_columns) < MIN_ITEM_COUNT:
        return False
    values = sample.table[columns].apply(pd.to_numeric, errors="coerce")
    responses = values.where(values.isin([0, 1]), BLANK).fillna(BLANK).to_numpy(np.int8)
    is_count = (totals == np.count_nonzero(responses == 1, axis=1))[np.isfinite(totals)]
    if responses.min() != BLANK or is_count.mean() < MIN_MATCHING_PROPORTION:
        return False
    if (routing := _detect_routing(responses, np.sqrt(np.abs(ages)))) is None:
        return False
    growth, _ = routing
    return bool((growth.slope * growth.item_locations).min() < -MAX_ABILITY_SPREAD)


def _detect_routing(responses: Responses, trend: Floats) -> tuple[Growth, float] | None:
    """Return the growth of ability with `trend` and its SD over the items, if it matters."""
    is_known = np.isfinite(trend)
    if not is_known.any() or not np.ptp(trend[is_known]):
        return None
    responses, trend = responses[is_known], trend[is_known]
    growth = estimate_growth(responses, (trend - trend.mean()) / trend.std())
    counts = np.count_nonzero(responses != BLANK, axis=0)
    squares = counts @ growth.item_locations**2
    spread = abs(growth.slope) * np.sqrt(squares / max(counts.sum(), 1))
    is_evident = squares > MIN_Z**2 * len(counts) and abs(growth.slope) > MIN_Z * growth.slope_se
    return (growth, float(spread)) if is_evident and spread > MAX_ABILITY_SPREAD else None


def _is_age_proxy(trend: Floats, values: Floats) -> bool:
    """Return whether `values` are the age in any unit or in narrow bands, given its `trend`."""
    is_known = np.isfinite(trend + values)
    order = np.argsort(trend[is_known])
    trend, values = trend[is_known][order], values[is_known][order]
    residuals = trend - pd.Series(trend).groupby(values).transform("mean")
    is_narrow = residuals.var() <= MAX_UNEXPLAINED_PROPORTION * pd.Series(trend).var()
    return bool(is_narrow and np.all(np.diff(values) >= 0))
