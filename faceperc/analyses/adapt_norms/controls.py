"""The controls that an adaptation is fitted to, and their deviates on the original model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from faceperc.analyses.score.controls import find_control_rows
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Mask
from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_count
from faceperc.base.message import Option
from faceperc.data.person_rows import select_person_rows
from faceperc.data.sample import Sample
from faceperc.io.cells import Cells, quote_values
from faceperc.io.column_names import build_vocabulary, has_word
from faceperc.norms.profiles import ProfileGrid
from faceperc.stats.adaptation import MIN_CONTROL_COUNT, Adaptation, find_outlying_controls

# A mean further from the model's than this many SDs is of another form or unit, and not of a lab.
MAX_ABS_MEAN = 3.0
MAX_GROUP_COUNT = 8

_CONTROL_WORDS = build_vocabulary(
    "control controls ctrl ctl con hc td nt typical neurotypical healthy kontrolle"
)
_GROUP_WORDS = build_vocabulary("group grp gruppe diagnosis dx status case patient control")


@dataclass(frozen=True, eq=False)
class Controls:
    """Masks over the rows of the table.

    Attributes
    ----------
    is_selected
        The rows of controls.
    is_eligible
        Each control's earliest scored row.
    is_outlier
        The eligible rows that screening flagged.
    is_used
        The rows that the adaptation is fitted to.
    """

    is_selected: Mask
    is_eligible: Mask
    is_outlier: Mask
    is_used: Mask


def find_controls(sample: Sample, conditions: str | Sequence[str] | None) -> Mask:
    """Find the rows that meet `conditions`. Without any, ask if a column suggests groups."""
    if (is_selected := find_control_rows(sample, conditions)) is not None:
        return is_selected
    for column in sample.table.columns.intersection(sample.person_columns):
        levels = list(Cells(sample.table[column]).get_levels().values())
        if 1 < len(levels) <= MAX_GROUP_COUNT and (
            has_word(column, _GROUP_WORDS) or any(has_word(text, _CONTROL_WORDS) for text in levels)
        ):
            raise Question(
                f"Column '{column}' has the groups {quote_values(levels)}. Which rows are the "
                "controls? Any others would lower the norms or widen them.",
                code="missing-option",
                parameter="controls",
                choices={f"{column}={level}": f"{column}={level}" for level in levels}
                | {"all": "every row"},
            )
    return np.ones(len(sample.table), dtype=bool)


def screen_controls(
    sample: Sample, scores: InstrumentScores, is_selected: Mask, *, keep_outliers: bool
) -> Controls:
    """Select one scored row of each control in `is_selected`, and flag the outliers."""
    is_eligible = select_person_rows(
        sample.person_codes, is_selected & scores.is_scored, scores.age
    )
    if (count := int(is_eligible.sum())) < MIN_CONTROL_COUNT:
        reasons = scores.reason[is_selected].dropna()
        raise InputError(
            f"Adapting a model requires {MIN_CONTROL_COUNT} or more scored controls, got {count}."
            + (
                f" The commonest reason for no score: “{reasons.mode()[0]}”" if len(reasons) else ""
            ),
            code="insufficient-data",
        )
    is_outlier = np.zeros_like(is_eligible)
    is_outlier[is_eligible] = find_outlying_controls(scores.z[is_eligible], scores.population_sd)
    is_used = is_eligible if keep_outliers else is_eligible & ~is_outlier
    return Controls(is_selected, is_eligible, is_outlier, is_used)


def fit_adaptation(scores: InstrumentScores, is_used: Mask) -> Adaptation:
    """Fit the shift and the scale to the rows in `is_used`, or reject implausible scores."""
    z, controls = scores.z[is_used], format_count(int(is_used.sum()), "control")
    if not np.ptp(np.nan_to_num(scores.raw[is_used])) or not np.ptp(z):
        raise InputError(
            f"All {controls} have the same score, so their spread is unknown.",
            code="insufficient-data",
        )
    if abs(z.mean()) > MAX_ABS_MEAN:
        raise InputError(
            t"The {controls} average {abs(z.mean()):.1f} SD {'above' if z.mean() > 0 else 'below'} "
            t"the model's mean, too far for a difference between labs. Check the test's form, "
            t"{Option('score')} and {Option('unit')}, or fit norms to the controls.",
            code="norms-misfit",
        )
    if (model := scores.norm_model) is None:
        return Adaptation.from_deviates(z, scores.population_sd)
    predictors = {name: values[is_used] for name, values in scores.predictors.items()}
    grid = ProfileGrid.from_predictors(model, predictors, len(z))
    age, female, raw = scores.age[is_used], scores.female[is_used], scores.raw[is_used]
    # A person of unknown sex gets the average of both sexes' percentiles.
    bounds = [
        grid.compute_percentile_bounds(age, np.where(np.isnan(female), code, female), raw)
        for code in (0, 1)
    ]
    lower, upper = ndtri(np.mean(bounds, axis=0) / 100)
    # Far in the upper tail a percentile has too few digits to give its deviate.
    return Adaptation.from_ranges(np.minimum(lower, z), np.maximum(upper, z))
