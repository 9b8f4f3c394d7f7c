"""Every caution about a score: its label, its text and the condition under which it applies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.instrument_scores import (
    Caution,
    InstrumentScores,
)
from faceperc.analyses.score.response_counts import ResponseCounts
from faceperc.analyses.score.visits import Visits
from faceperc.base.arrays import Floats, Mask
from faceperc.base.formatting import format_list
from faceperc.data.ages import Ages
from faceperc.instruments.schema import Instrument
from faceperc.irt.diagnostics.classical import compute_chance_totals
from faceperc.irt.model import ItemModel
from faceperc.norms.age_limits import FRACTION_SENSITIVE_AGES, UNITS_PER_YEAR
from faceperc.norms.model import NormModel

MAX_SUPPORTED_Z = 5
"""No norm sample is large enough to show the distribution further from the mean."""
MAX_BLANK_PROPORTION = 0.1
MIN_ADEQUATE_ITEM_COUNT = 5

_CHANCE_LABEL = "at chance"
_MISFIT_LABEL = "poor person fit"
_UNKNOWN_SEX_LABEL = "both sexes' norms"


def list_norm_cautions(
    instrument: Instrument[NormModel],
    sex_labels: Sequence[str],
    ages: Ages,
    female: Floats,
    raw: Floats,
    z: Floats,
) -> list[Caution]:
    """List the cautions about scores on norms. `sex_labels` is empty if sex has no effect."""
    chance_caution = Caution(
        _CHANCE_LABEL,
        f"Guessing alone can reach this score: it gives {instrument.chance_total:g} points or "
        "fewer 97% of the time.",
        raw <= instrument.chance_total,
        needs_review=True,
    )
    return [
        chance_caution,
        *_list_demographic_cautions(instrument, sex_labels, ages, female),
        *_iterate_score_cautions(instrument, raw, z),
    ]


def list_item_norm_cautions(
    instrument: Instrument[NormModel],
    sex_labels: Sequence[str],
    ages: Ages,
    female: Floats,
    z: Floats,
    counts: ResponseCounts,
    has_poor_fit: Mask,
) -> list[Caution]:
    """List the cautions about responses that are scored on norms of θ."""
    misfit_text = (
        "The pattern of answers is very unusual: some easy items were missed and hard ones passed. "
        "Check that each column holds the item that it names, that 1 means passed, and that an "
        "item that was not given is blank."
    )
    pass_counts = np.where(counts.model.family.is_ordinal, np.nan, counts.correct_counts)
    return [
        *_list_demographic_cautions(instrument, sex_labels, ages, female),
        *_iterate_score_cautions(instrument, z, z),
        Caution(_MISFIT_LABEL, misfit_text, has_poor_fit, needs_review=True),
        Caution(
            "few items",
            f"This score rests on under {MIN_ADEQUATE_ITEM_COUNT} items, which say little. Read "
            "its interval, and not the score alone.",
            counts.answered_counts < MIN_ADEQUATE_ITEM_COUNT,
            needs_review=True,
        ),
        Caution(
            "none passed",
            "No item was passed. If the person was not tested or did not take part, this score "
            "means nothing. Otherwise, easier items would show how low the level is.",
            pass_counts == 0,
            needs_review=True,
        ),
        Caution(
            "all passed",
            "Every item with a response was passed, so harder items would show how high the level "
            "is. A blank counts as not given: a failed item must be entered as 0.",
            pass_counts == counts.answered_counts,
        ),
    ]


def _list_demographic_cautions(
    instrument: Instrument[NormModel], sex_labels: Sequence[str], ages: Ages, female: Floats
) -> list[Caution]:
    model = instrument.model.parameters
    age_in_years = ages.values / UNITS_PER_YEAR[model.age_unit]
    age_cautions = _list_age_cautions(instrument, age_in_years) or [
        Caution(
            "few people this age",
            "The norms rest on few people of this age and sex, and are less sure here.",
            model.is_sparse(ages.values, female),
        )
    ]
    return [
        *age_cautions,
        *_iterate_age_precision_cautions(instrument, ages),
        *_iterate_sex_cautions(model, sex_labels, female),
    ]


def list_item_cautions(
    instrument: Instrument[ItemModel],
    counts: ResponseCounts,
    has_poor_fit: Mask,
    age: Floats,
    female: Floats,
) -> list[Caution]:
    """List the cautions about scores on an item model. `age` is in years."""
    cautions = list(_iterate_response_cautions(instrument, counts, has_poor_fit))
    if instrument.ability_regression:
        text = "Sex is not given as male or female, so the adjusted score weights both equally."
        is_pooled = instrument.ability_regression.covers_ages(age) & np.isnan(female)
        cautions.append(Caution(_UNKNOWN_SEX_LABEL, text, is_pooled))
    return [*cautions, *_list_age_cautions(instrument, age)]


def flag_repeated_ids(
    scores: InstrumentScores, ids: pd.Series[str], visits: Visits | None = None
) -> InstrumentScores:
    """Add a caution to `scores` for the scored rows that share one of `ids`.

    The rows of one person's `visits` get none, unless their time is missing or repeated.
    """
    scored_ids = ids.where(scores.is_scored, "")
    is_repeated = (scored_ids.duplicated(keep=False) & (scored_ids != "")).to_numpy()
    text = "The same ID is on more than one row."
    if visits:
        is_repeated = is_repeated & ~visits.find_distinct_visits(scores.is_scored)
        text = "The same ID is on another row, and no age or date shows that it is another visit."
    caution = Caution("repeated ID", text, is_repeated, needs_review=True)
    return replace(scores, cautions=[*scores.cautions, caution])


def _list_age_cautions(instrument: Instrument[Any], age_in_years: Floats) -> list[Caution]:
    return [
        Caution(caution.label, caution.text, caution.covers_ages(age_in_years))
        for caution in instrument.age_cautions
    ]


def _iterate_score_cautions(
    instrument: Instrument[NormModel], raw: Floats, z: Floats
) -> Iterator[Caution]:
    for form in instrument.other_forms:
        if form.maximum:
            yield Caution(
                f"fits {form.name}",
                f"This score is also possible on {form.name}, for which these norms do not hold.",
                raw <= form.maximum,
                needs_review=True,
            )
    if not instrument.name:
        scale = instrument.model.parameters.scale
        yield Caution(
            "beyond the norms' sample",
            "No one in the norms' sample scored as far out as this. Check the score: "
            "its side of the mean is sure, but its standard score is an extrapolation.",
            (raw < scale.floor) | (raw > scale.ceiling) | (np.abs(z) > MAX_SUPPORTED_Z),
            needs_review=True,
        )


def _iterate_age_precision_cautions(
    instrument: Instrument[NormModel], ages: Ages
) -> Iterator[Caution]:
    unit = instrument.model.parameters.age_unit
    is_sensitive = ages.values < FRACTION_SENSITIVE_AGES[unit]
    if instrument.model.metadata.has_whole_ages:
        yield Caution(
            "age finer than the norms'",
            f"These norms were fitted to ages in whole {unit}. If those were completed {unit}, "
            "give this age the same way, or the comparison is with people who are older.",
            (ages.values % 1 > 0) & is_sensitive,
        )
    elif ages.has_whole_years and unit == "years":
        yield Caution(
            "age in whole years",
            "The age is in whole years, and was taken as on the birthday. Children change quickly, "
            "so the standard score may be several points out: give the months too.",
            is_sensitive,
        )


def _iterate_sex_cautions(
    model: NormModel, sex_labels: Sequence[str], female: Floats
) -> Iterator[Caution]:
    if model.has_both_sexes:
        choices = format_list(sex_labels, joiner="or")
        text = f"Sex is not given as {choices}, so both sexes' norms were used, equally weighted."
        yield Caution(_UNKNOWN_SEX_LABEL, text, np.isnan(female))
    elif sex_labels:
        text = f"Sex is not given as male or female, and these are {model.groups[0].label} norms."
        yield Caution("one sex's norms", text, np.isnan(female))


def _iterate_response_cautions(
    instrument: Instrument[ItemModel], counts: ResponseCounts, has_poor_fit: Mask
) -> Iterator[Caution]:
    yield Caution(
        _CHANCE_LABEL,
        "Guessing alone can reach this total.",
        _is_at_chance(counts, instrument.chance_probability),
        needs_review=True,
    )
    yield Caution(
        _MISFIT_LABEL,
        "The pattern of answers is very unusual under this model: some easy items were missed "
        "and hard ones passed. θ weighs which items were right and the total does not, so read "
        "the two percentiles together. The pattern does not show its cause: the items' order "
        "or the key may differ from the model's, or this person may find other items hard.",
        has_poor_fit,
        needs_review=True,
    )
    yield Caution(
        "many blanks",
        f"Over {MAX_BLANK_PROPORTION:.0%} of the items are blank. They count as unanswered, not as "
        "wrong, and the score is less precise.",
        counts.answered_counts < (1 - MAX_BLANK_PROPORTION) * counts.item_count,
        needs_review=True,
    )
    if counts.has_total_mismatch is not None:
        text = "The file's total differs from the number of right responses, which were scored."
        yield Caution("total differs", text, counts.has_total_mismatch, needs_review=True)
    if counts.is_reduced_to_totals:
        text = "The number of right responses was scored, and not which items were right."
        yield Caution("scored by total", text, np.ones(len(has_poor_fit), dtype=bool))


def _is_at_chance(counts: ResponseCounts, chance_probability: float) -> Mask:
    """Return whether each count of correct responses is within the 97th percentile of guessing."""
    chance_totals = compute_chance_totals(counts.item_count, chance_probability)
    thresholds = chance_totals[np.nan_to_num(counts.answered_counts).astype(np.int64)]
    is_at_chance: Mask = (counts.correct_counts <= thresholds) & (chance_probability > 0)
    return is_at_chance
