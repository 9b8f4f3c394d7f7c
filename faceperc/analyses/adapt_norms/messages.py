"""The verdict and the notes of `adapt_norms`, and what the adapted model says of itself."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from faceperc.analyses.adapt_norms.controls import Controls
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.formatting import format_count, format_list, format_standard_score
from faceperc.base.message import Command, Message, Option
from faceperc.base.result import Note
from faceperc.instruments.model import ModelMetadata
from faceperc.stats.adaptation import MIN_CONTROL_COUNT, SHIFT_PRIOR_SD, Adaptation
from faceperc.stats.score_scales import STANDARD_SCALE

# The controls' ages are stated to a multiple of this, which reveals no one's.
AGE_STEP = 5
MAX_NAMED_OUTLIERS = 12
# A shift of this many prior SDs conflicts with the prior.
MAX_PLAUSIBLE_PRIOR_SDS = 3


def format_level(scores: InstrumentScores, adaptation: Adaptation) -> str:
    """State the lab's mean and spread relative to the model, as the predicate of a sentence."""
    shift, scale = adaptation.shift.value, adaptation.scale.value
    words = ("worse", "better") if scores.lower_is_better else ("lower", "higher")
    return (
        f"{abs(shift):.2f} SD {words[shift >= 0]} than the original sample, "
        f"with {scale:.2f} times its spread"
    )


def format_verdict(scores: InstrumentScores, adaptation: Adaptation, cutoffs: pd.DataFrame) -> str:
    """State the lab's level, and its effect on the last row of `cutoffs`."""
    row, label = cutoffs.iloc[-1], scores.instrument.label
    return (
        f"{label}: people like your {format_count(adaptation.control_count, 'control')} score "
        f"{format_level(scores, adaptation)}. The cut-off at {row['cutoff']} reaches "
        f"{row['adapted']:,} of the {row['n']:,} {row['group']} on the adapted model, and "
        f"{row['original']:,} on the original one."
    )


def build_metadata(
    scores: InstrumentScores, controls: Controls, adaptation: Adaptation, *, is_simulated: bool
) -> ModelMetadata:
    """Build the adapted model's metadata from that of the model that gave `scores`."""
    metadata = scores.instrument.model.metadata
    limit = "The adaptation holds for people who are tested as that lab tests them."
    ages, age_range = scores.age[controls.is_used & np.isfinite(scores.age)], None
    if len(ages):
        first, last = AGE_STEP * (ages.min() // AGE_STEP), AGE_STEP * (ages.max() // AGE_STEP + 1)
        age_range = float(first), float(last)
        span = f"{metadata.age_column or 'ages'} {first:g} to {last:g}"
        unit = "" if metadata.age_column else f" {scores.age_unit}"
        limit += f" Its controls were within {span}{unit}, and it is applied to all alike."
    return replace(
        metadata,
        sample=f"Adapted to {format_count(adaptation.control_count, 'control')} of one lab, where "
        f"people score {format_level(scores, adaptation)}. The original sample: {metadata.sample}",
        limits=(
            limit,
            *(f"The original model: {text}" for text in metadata.limits[:1]),
            *metadata.limits[1:],
        ),
        is_simulated=metadata.is_simulated or is_simulated,
        is_direction_assumed=False,
        instrument=scores.instrument.name,
        control_ages=age_range,
    )


def iterate_control_notes(
    scores: InstrumentScores, controls: Controls, ids: pd.Series[str]
) -> Iterator[Note]:
    """Yield the notes on the rows of controls that were not used, and on the outliers."""
    if (is_unscored := controls.is_selected & ~scores.is_scored).any():
        yield Note(
            f"{format_count(int(is_unscored.sum()), 'row')} of controls could not be scored. The "
            f"commonest reason: “{scores.reason[is_unscored].mode()[0]}”"
        )
    if (controls.is_selected & scores.is_scored & ~controls.is_eligible).any():
        yield Note("Each control counts once, with their earliest visit.", code="repeated-ids")
    for caution in scores.cautions:
        if caution.needs_review and (count := int((caution.is_affected & controls.is_used).sum())):
            yield caution.to_note(f"{format_count(count, 'control')} marked “{caution.label}”. ")
    if not (rows := np.flatnonzero(controls.is_outlier)).size:
        text = "Screening found no outlying control."
        if controls.is_eligible.sum() == MIN_CONTROL_COUNT:
            text = f"{MIN_CONTROL_COUNT} controls are too few to screen for outliers."
        yield Note(text, code="outliers")
        return
    names = format_list(
        (
            f"{ids.iloc[row] or f'row {row + 1}'} (standard score "
            f"{format_standard_score(STANDARD_SCALE.from_z(scores.z[row]), 0)})"
            for row in rows
        ),
        MAX_NAMED_OUTLIERS,
    )
    outliers = format_count(len(rows), "outlying control")
    if controls.is_used[rows].any():
        text = f"The fit keeps {outliers}, so low scores are harder to detect: {names}."
        yield Note(text, "warning", code="outliers")
    else:
        advice = Message(t"To use every control, set {Option('keep_outliers')}.")
        yield Note(
            f"Screening excluded {outliers}: {names}.", "warning", code="outliers", advice=advice
        )


def iterate_model_notes(
    scores: InstrumentScores, adaptation: Adaptation, misfits: tuple[str, ...]
) -> Iterator[Note]:
    """Yield the notes on what the adapted model omits, and on the `misfits` that remain."""
    advice = Message(t"With enough controls, {Command('norm', 'fit_norms')} fits norms to them.")
    if abs(adaptation.mean) > MAX_PLAUSIBLE_PRIOR_SDS * SHIFT_PRIOR_SD:
        text = (
            f"The controls' mean is {abs(adaptation.mean):.1f} SD from the model's, which is more "
            "than labs usually differ. Check the test's form and the unit of the scores."
        )
        yield Note(text, "warning", code="norms-misfit", advice=advice)
    if misfits:
        text = f"A shift and a scale do not describe these controls: {format_list(misfits)}."
        yield Note(text, "warning", code="norms-misfit", advice=advice)
    if scores.instrument.model.retest:
        yield Note(
            "The adapted model has none of the original's retest correlations, as a correlation "
            "changes with the spread of the scores.",
            code="retest-correlation",
        )
    if scores.instrument.ability_regression:
        yield Note(
            "The adapted model compares everyone with the controls, whatever their age and sex, "
            "and gives no adjusted score."
        )
