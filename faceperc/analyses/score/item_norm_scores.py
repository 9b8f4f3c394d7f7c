"""Scoring item responses on age norms of θ."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from faceperc.analyses.score.cautions import list_item_norm_cautions
from faceperc.analyses.score.cutoffs import Cutoff, ResolvedCutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores, merge_reasons
from faceperc.analyses.score.norm_scores import (
    build_coverage_reasons,
    build_interval_columns,
    describe_reference_groups,
    get_sex_labels,
)
from faceperc.analyses.score.profiles import Profiles
from faceperc.analyses.score.response_counts import count_responses
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.data.ages import Ages
from faceperc.data.measures import MeasureData
from faceperc.data.sexes import Sexes
from faceperc.instruments.schema import Instrument
from faceperc.irt.diagnostics.person_fit import SEVERE_MISFIT_THRESHOLD, compute_person_fit
from faceperc.item_norms.scoring import score_item_norms
from faceperc.norms.model import NormModel
from faceperc.norms.predictors import AGE, FEMALE
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile


def score_on_item_norms(
    instrument: Instrument[NormModel],
    measure: MeasureData,
    ages: Ages | None,
    sexes: Sexes | None,
    profiles: Profiles,
    cutoffs: Sequence[Cutoff],
) -> InstrumentScores:
    """Rank each row of `measure` among people of its age and sex who are given the same items."""
    norms, normed = instrument.model.parameters, instrument.model.normed_items
    assert normed is not None
    assert ages is not None
    _require_sd_cutoffs(cutoffs)
    counts = count_responses(measure, normed.items, is_subset=False)
    assert counts.responses is not None
    items, age, sex_labels = counts.model, ages.values, get_sex_labels(norms)
    female = sexes.female if sexes and sex_labels else np.full(len(age), np.nan)
    responses = items.to_categories(counts.responses[:, : len(items.names)])
    is_eligible = np.isfinite(counts.answered_counts)
    standings = score_item_norms(
        norms,
        normed,
        normed.align_responses(responses, items.names),
        {**profiles.predictors, AGE: np.where(is_eligible, age, np.nan), FEMALE: female},
        [cutoff.value for cutoff in cutoffs],
    )
    z, true_z = standings.z, standings.true_z
    person_fit = np.where(np.isnan(z), np.nan, compute_person_fit(items, responses, standings.eap))
    age_column = instrument.model.metadata.age_column
    return InstrumentScores(
        instrument=instrument,
        z=z,
        standard_error=true_z.se,
        raw=counts.raw_scores,
        max_score=None if items.rating_scale else counts.item_count,
        age=age,
        female=female,
        compared_with=describe_reference_groups(norms, age, female, age_column, profiles),
        predictors=profiles.predictors,
        reason=merge_reasons(
            counts.reasons,
            ages.reasons,
            build_coverage_reasons(norms, age, female, age_column),
            *profiles.reasons,
        ),
        model_columns={
            "age_used": age,
            **build_interval_columns(true_z.lower, true_z.upper),
            "true_score": STANDARD_SCALE.from_z(true_z.theta),
            "theta": standings.theta,
            "answered": counts.answered_counts,
            "person_fit": person_fit,
        },
        cutoffs=[
            _resolve_cutoff(cutoff, z, probabilities)
            for cutoff, probabilities in zip(cutoffs, true_z.probability_below.T, strict=True)
        ],
        cautions=list_item_norm_cautions(
            instrument,
            sex_labels,
            ages,
            female,
            z,
            counts,
            person_fit < SEVERE_MISFIT_THRESHOLD,
        ),
        notes=[*counts.notes, *profiles.notes],
        age_unit=norms.age_unit,
        has_responses=True,
        item_model=items,
        tie_bounds=to_percentile(standings.z_bounds.T),
    )


def _require_sd_cutoffs(cutoffs: Sequence[Cutoff]) -> None:
    if raw_labels := [cutoff.label for cutoff in cutoffs if not cutoff.is_in_sds]:
        raise InputError(
            t"With norms from item responses, {Option('cutoff')} must be in SDs, got "
            t"{raw_labels[0]}. A total depends on which items were given.",
            code="conflicting-options",
        )


def _resolve_cutoff(cutoff: Cutoff, z: Floats, probability_below: Floats) -> ResolvedCutoff:
    is_lower_tail = cutoff.is_lower_tail(default=cutoff.value <= 0)
    sign = 1 if is_lower_tail else -1
    return ResolvedCutoff(
        cutoff=cutoff,
        is_lower_tail=is_lower_tail,
        z=cutoff.value,
        raw=np.nan,
        is_beyond=sign * z <= sign * cutoff.value,
        probability=probability_below if is_lower_tail else 1 - probability_below,
        expected_proportion=float(ndtr(sign * cutoff.value)),
    )
