"""Scoring on age norms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from faceperc.analyses.score import messages
from faceperc.analyses.score.adapted_scores import list_adaptation_notes
from faceperc.analyses.score.cautions import MAX_SUPPORTED_Z, list_norm_cautions
from faceperc.analyses.score.cutoffs import Cutoff
from faceperc.analyses.score.instrument_scores import (
    InstrumentScores,
    merge_reasons,
)
from faceperc.analyses.score.norm_cutoffs import resolve_norm_cutoff
from faceperc.analyses.score.profiles import Profiles
from faceperc.analyses.score.table_checks import check_table_totals, list_table_cautions
from faceperc.analyses.score.text_columns import build_reasons, decode_texts
from faceperc.base.arrays import Floats, Mask
from faceperc.base.formatting import format_list
from faceperc.data.ages import Ages
from faceperc.data.measures import MeasureData
from faceperc.data.sexes import Sexes
from faceperc.instruments.schema import Instrument
from faceperc.io.cells import MISSING_CODES, Reasons
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.model import SEXES, NormModel
from faceperc.norms.plausibility import compute_ordinary_range, find_implausible_scores
from faceperc.norms.profiles import ProfileGrid
from faceperc.norms.tabulated import TabulatedNorms
from faceperc.stats import true_score
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

_MIN_POSITIVE_MISSING_CODE = 77
"""A smaller code, such as 9, is too often a real score."""
_MISSING_CODES = [code for code in MISSING_CODES if not 0 <= code < _MIN_POSITIVE_MISSING_CODE]
ADULT_AGE = 18
_YEAR_END_TOLERANCE = 1e-3
"""Norms that end this close to a birthday are described as ending with the year before it."""


def score_on_norms(
    instrument: Instrument[NormModel],
    measure: MeasureData,
    ages: Ages | None,
    sexes: Sexes | None,
    profiles: Profiles,
    cutoffs: Sequence[Cutoff],
    reliability: float | None,
) -> InstrumentScores:
    """Score each total of `measure` against people of the same age and sex.

    `ages` are in the model's unit, and are required if it `needs_age`. Without `reliability` there
    is no true score.
    """
    assert measure.totals is not None
    model, max_score = instrument.model.parameters, get_max_score(instrument)
    if not model.needs_age:
        ages = _accept_missing_ages(ages, len(measure.totals.values), model.age_unit)
    assert ages is not None
    age, raw, sex_labels = ages.values, measure.totals.values, get_sex_labels(model)
    female = sexes.female if sexes and sex_labels else np.full(len(age), np.nan)
    # Norms that need no age would otherwise score a row whose age is unreadable.
    raw = raw if model.needs_age else np.where(ages.reasons == "", raw, np.nan)

    grid = ProfileGrid.from_predictors(model, profiles.predictors, len(age))
    prediction = grid.predict_scores(age, female, raw)
    notes = [messages.build_reliability_note(reliability), *profiles.notes]
    notes += list_adaptation_notes(model.adaptation)
    is_missing_code = _find_missing_codes(model, raw, prediction.z)
    if is_missing_code.any():
        notes.append(messages.build_missing_code_note(np.unique(raw[is_missing_code])))
        raw = np.where(is_missing_code, np.nan, raw)
    is_implausible = find_implausible_scores(model, raw, prediction.z)
    score_reasons = _build_score_reasons(model, raw, is_implausible)
    if (is_missing_code | is_implausible).any():
        raw = np.where(is_implausible, np.nan, raw)
        prediction = grid.predict_scores(age, female, raw)
    z = prediction.z

    columns = {"expected": prediction.expected, "age_used": age}
    cautions = list_norm_cautions(instrument, sex_labels, ages, female, raw, z)
    reference_counts: float | Floats = np.inf
    # A published model's interval would be reconstructed from its table, and misread as error.
    has_interval = not instrument.name
    if isinstance(model, TabulatedNorms):
        notes += check_table_totals(instrument.model, measure.totals)
        cautions += list_table_cautions(model, age)
        reference_counts = model.get_band_counts(age, female)
        has_interval = any(band.count < np.inf for group in model.groups for band in group.bands)
        if not model.adaptation:
            # A band without n has no interval, which is not one of zero width.
            limits = np.where(
                reference_counts < np.inf, [prediction.z_lower, prediction.z_upper], np.nan
            )
            prediction = replace(prediction, z_lower=limits[0], z_upper=limits[1])
    if has_interval or model.adaptation:
        columns |= build_interval_columns(prediction.z_lower, prediction.z_upper)
    standard_error = np.nan
    if reliability is not None:
        columns |= _build_true_score_columns(z, reliability)
        standard_error = true_score.compute_measurement_error(reliability)

    score_step = 1 if max_score else model.scale.step
    resolved_cutoffs = [
        resolve_norm_cutoff(
            cutoff,
            grid,
            score_step=score_step,
            age=age,
            female=female,
            z=z,
            reliability=reliability,
        )
        for cutoff in cutoffs
    ]
    age_column = instrument.model.metadata.age_column
    return InstrumentScores(
        instrument=instrument,
        z=z,
        standard_error=np.full(len(z), standard_error),
        raw=raw,
        max_score=max_score,
        age=age,
        female=female,
        compared_with=describe_reference_groups(model, age, female, age_column, profiles),
        predictors=profiles.predictors,
        reason=merge_reasons(
            measure.totals.reasons,
            build_reasons(is_missing_code, messages.MISSING_CODE_REASON),
            ages.reasons,
            build_coverage_reasons(model, age, female, age_column),
            *profiles.reasons,
            score_reasons,
        ),
        model_columns=columns,
        cutoffs=resolved_cutoffs,
        cautions=cautions,
        reference_counts=reference_counts,
        notes=notes,
        age_unit=model.age_unit,
        score_unit=measure.totals.unit,
    )


def get_max_score(instrument: Instrument[NormModel]) -> float | None:
    """Return the maximum of `instrument` if it is scored in whole points from 0, or else None."""
    scale = instrument.model.parameters.scale
    is_count = (instrument.has_whole_points or scale.step == 1) and scale.minimum == 0
    return scale.maximum if is_count and np.isfinite(scale.maximum) else None


def get_sex_labels(model: NormModel) -> tuple[str, ...]:
    """Return the two labels that sex is read as, or none if sex has no effect in `model`."""
    labels = tuple(group.label for group in model.groups)
    if model.has_both_sexes:
        return labels
    return SEXES if labels[0] in SEXES else ()


def format_age_range(model: NormModel, group_index: int, age_column: str = "") -> str:
    """Format the ages of the group at `group_index`, as "5 to 49 years" or "grade 1 to 6"."""
    if bands := model.groups[group_index].bands:
        return f"{format_list((band.label for band in bands), 12)} {model.age_unit}"
    min_age, max_age = model.groups[group_index].age_range
    if 0 < np.ceil(max_age) - max_age < _YEAR_END_TOLERANCE:
        max_age = np.floor(max_age)
    span = f"{round(min_age, 2):g} to {round(max_age, 2):g}"
    return f"{age_column} {span}" if age_column else f"{span} {model.age_unit}"


def _accept_missing_ages(ages: Ages | None, row_count: int, unit: str) -> Ages:
    """Return `ages` with no reason for a blank. An age that is unreadable keeps its reason."""
    if ages is None:
        return Ages(np.full(row_count, np.nan), np.full(row_count, "", object), unit, "", False)
    return replace(ages, reasons=np.where(ages.reasons == "No age.", "", ages.reasons))


def _find_missing_codes(model: NormModel, raw: Floats, z: Floats) -> Mask:
    """Flag each code in `raw` that has an extreme `z`, and is no ordinary score at another age."""
    is_code: Mask = np.isin(raw, _MISSING_CODES) & (np.abs(z) > MAX_SUPPORTED_Z)
    if np.isfinite(model.scale.maximum) or not is_code.any():
        return np.zeros_like(is_code)
    lower, upper = compute_ordinary_range(model)
    return is_code & ((raw < lower) | (raw > upper))


def build_interval_columns(z_lower: Floats, z_upper: Floats) -> dict[str, Floats]:
    """Return the limits of the percentile and of the standard score."""
    return {
        "percentile_lower": to_percentile(z_lower),
        "percentile_upper": to_percentile(z_upper),
        "standard_score_lower": STANDARD_SCALE.from_z(z_lower),
        "standard_score_upper": STANDARD_SCALE.from_z(z_upper),
    }


def _build_true_score_columns(z: Floats, reliability: float) -> dict[str, Floats]:
    mean, _ = true_score.estimate_true_score(z, reliability)
    lower, upper = true_score.compute_true_score_interval(z, reliability)
    return {
        "true_score": STANDARD_SCALE.from_z(mean),
        "true_score_lower": STANDARD_SCALE.from_z(lower),
        "true_score_upper": STANDARD_SCALE.from_z(upper),
    }


def build_coverage_reasons(
    model: NormModel, age: Floats, female: Floats, age_column: str
) -> Reasons:
    """Return the reason of each row whose age or sex `model` does not cover."""
    reasons = np.full(len(age), "", dtype=object)
    for group_index, is_member in enumerate(model.match_groups(female)):
        is_covered = model.is_in_range(age, np.full(len(age), model.get_sex_code(group_index)))
        reasons[is_member & np.isfinite(age) & ~is_covered] = messages.format_age_reason(
            model, group_index, format_age_range(model, group_index, age_column)
        )
    if not model.has_both_sexes and (sex_label := model.groups[0].label) in SEXES:
        reasons[female == 1 - SEXES.index(sex_label)] = messages.format_sex_reason(sex_label)
    return reasons


def _build_score_reasons(model: NormModel, raw: Floats, is_implausible: Mask) -> Reasons:
    """Return the reason of each `raw` score that is implausible, or outside the model's limits."""
    scale, reasons = model.scale, np.full(len(raw), "", dtype=object)
    is_rejected = is_implausible | (raw < scale.minimum) | (raw > scale.maximum)
    values, codes = np.unique(raw[is_rejected], return_inverse=True)
    texts = [messages.format_score_reason(value, scale) for value in values]
    reasons[is_rejected] = np.array(texts, dtype=object)[codes]
    return reasons


def describe_reference_groups(
    model: NormModel, age: Floats, female: Floats, age_column: str, profiles: Profiles
) -> pd.Series[str]:
    """Name the people whom each row is compared with, such as "girls this age"."""
    sex_labels = get_sex_labels(model)
    if sex_labels and not model.has_both_sexes:
        female = np.full(len(age), SEXES.index(model.groups[0].label))
    adult_texts, child_texts, unknown_sex_text = messages.format_reference_groups(
        model, sex_labels, age_column
    )
    texts = [unknown_sex_text, *adult_texts, *child_texts]
    if not model.needs_age:
        texts = [text.replace("this age", "in the norms") for text in texts]
    is_child = age < ADULT_AGE * UNITS_PER_YEAR[model.age_unit]
    codes = np.where(np.isnan(female), 0, 1 + np.nan_to_num(female) + len(adult_texts) * is_child)
    groups = decode_texts(texts, codes.astype(np.int64))
    if profiles.descriptions:
        description = reduce(lambda first, second: first + ", " + second, profiles.descriptions)
        groups += " (" + description + ")"
    return groups
