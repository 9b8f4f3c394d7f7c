"""Scoring on an item model, from responses or from totals."""

from collections.abc import Sequence

import numpy as np

from faceperc.analyses.score import messages
from faceperc.analyses.score.adapted_scores import (
    adapt_estimates,
    adapt_total_distribution,
    list_adaptation_notes,
    to_model_thetas,
)
from faceperc.analyses.score.block_scores import BlockScores
from faceperc.analyses.score.cautions import list_item_cautions
from faceperc.analyses.score.cutoffs import Cutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores, merge_reasons
from faceperc.analyses.score.item_cutoffs import locate_cutoff, resolve_item_cutoff
from faceperc.analyses.score.rating_cautions import reword_cautions
from faceperc.analyses.score.response_counts import ResponseCounts, count_responses
from faceperc.analyses.score.subset import select_subset
from faceperc.analyses.score.text_columns import build_reasons, decode_texts
from faceperc.base.arrays import Floats
from faceperc.base.result import Note
from faceperc.data.ages import Ages
from faceperc.data.measures import MeasureData
from faceperc.data.sexes import Sexes
from faceperc.instruments.schema import AbilityRegression, Instrument
from faceperc.irt.diagnostics.person_fit import SEVERE_MISFIT_THRESHOLD, compute_person_fit
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import ThetaEstimates, score_responses
from faceperc.irt.scoring.lord_wingersky import (
    compute_estimate_sd,
    compute_total_distribution,
    compute_total_percentiles,
    score_totals,
)
from faceperc.stats.deviates import pool_deviates
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

MAX_PRECISE_SE = 0.39
"""With a larger SE, the reliability at that θ is under .85."""
MAX_INFORMATIVE_SE = 0.85
"""With a larger SE, θ is close to the prior's mean, which would be misread as an average score."""


def score_on_items(
    instrument: Instrument[ItemModel],
    measure: MeasureData,
    ages: Ages | None,
    sexes: Sexes | None,
    cutoffs: Sequence[Cutoff],
    subset: str | None,
) -> InstrumentScores:
    """Estimate each row's θ, which is its headline score, from the items in `subset` or from all.

    `ages`, in years, and `sexes` are used only by the ability regression and the age cautions.
    """
    full_model = instrument.model.parameters
    subset_model = select_subset(full_model, subset)
    counts = count_responses(measure, subset_model, is_subset=subset_model is not full_model)
    model, totals = counts.model, counts.totals
    adaptation = instrument.model.adaptation
    estimates_by_total = adapt_estimates(
        adaptation, score_totals(model, np.arange(model.max_total + 1.0))
    )
    cutoff_thetas = [
        locate_cutoff(cutoff, estimates_by_total.theta, counts.min_total) for cutoff in cutoffs
    ]
    estimates, person_fit = _estimate_theta(counts, to_model_thetas(adaptation, cutoff_thetas))
    is_mostly_blank = counts.answered_counts < counts.item_count / 2
    is_uninformative = (estimates.se > MAX_INFORMATIVE_SE) & is_mostly_blank
    estimates = adapt_estimates(adaptation, estimates)
    theta = np.where(is_uninformative, np.nan, estimates.theta)

    columns = {
        "theta": estimates.theta,
        "theta_se": estimates.se,
        "theta_lower": estimates.lower,
        "theta_upper": estimates.upper,
        "total_percentile": compute_total_percentiles(model, totals),
    }
    if adaptation:
        local_theta = adaptation.to_local(score_totals(model, totals).theta)
        columns["total_percentile"] = to_percentile(local_theta)
    if counts.responses is not None:
        columns |= {"answered": counts.answered_counts, "person_fit": person_fit}
    age = female = np.full(len(totals), np.nan)
    age = ages.values if ages else age
    if instrument.ability_regression and ages:
        female = sexes.female if sexes else female
        adjusted_z = _adjust_theta(instrument.ability_regression, theta, age, female)
        columns["adjusted_standard_score"] = STANDARD_SCALE.from_z(adjusted_z)
        columns["adjusted_percentile"] = to_percentile(adjusted_z)

    total_distribution = adapt_total_distribution(
        adaptation, compute_total_distribution(model), estimates_by_total.theta
    )
    resolved_cutoffs = [
        resolve_item_cutoff(
            cutoff,
            theta=theta,
            totals=totals + counts.min_total,
            probability_below=estimates.probability_below[:, index],
            theta_by_total=estimates_by_total.theta,
            total_distribution=total_distribution,
            min_total=counts.min_total,
        )
        for index, cutoff in enumerate(cutoffs)
    ]
    has_poor_fit = person_fit < SEVERE_MISFIT_THRESHOLD
    cautions = list_item_cautions(instrument, counts, has_poor_fit, age, female)
    return InstrumentScores(
        instrument=instrument,
        z=theta,
        standard_error=estimates.se,
        raw=counts.raw_scores,
        max_score=counts.min_total + model.max_total,
        age=age,
        female=female,
        compared_with=decode_texts([instrument.population], np.zeros(len(age), dtype=np.int64)),
        reason=merge_reasons(
            counts.reasons, build_reasons(is_uninformative, messages.TOO_FEW_RESPONSES_REASON)
        ),
        model_columns=columns,
        cutoffs=resolved_cutoffs,
        cautions=reword_cautions(cautions) if model.rating_scale else cautions,
        notes=[
            *counts.notes,
            *([] if instrument.ability_regression else [_build_population_note(instrument)]),
            *_list_ceiling_notes(cutoffs, cutoff_thetas, estimates_by_total),
            *list_adaptation_notes(adaptation),
        ],
        score_unit=counts.score_unit,
        has_responses=counts.responses is not None,
        has_poor_fit=has_poor_fit,
        population_sd=1.0 if adaptation else compute_estimate_sd(model),
        item_model=model,
        blocks=_select_blocks(instrument, counts),
    )


def _estimate_theta(
    counts: ResponseCounts, cutoff_thetas: Sequence[float]
) -> tuple[ThetaEstimates, Floats]:
    """Return each row's estimates and person fit. A row without responses is scored by total."""
    model, totals = counts.model, counts.totals
    if counts.responses is None:
        return score_totals(model, totals, cutoff_thetas), np.full(len(totals), np.nan)
    responses = model.to_categories(counts.responses[:, : len(model.names)])
    estimates = score_responses(model, responses, cutoff_thetas)
    person_fit = compute_person_fit(model, responses, estimates.theta)
    if (has_total_only := np.isnan(estimates.theta) & np.isfinite(totals)).any():
        total_estimates = score_totals(model, totals[has_total_only], cutoff_thetas)
        estimates.theta[has_total_only] = total_estimates.theta
        estimates.se[has_total_only] = total_estimates.se
        estimates.lower[has_total_only] = total_estimates.lower
        estimates.upper[has_total_only] = total_estimates.upper
        estimates.probability_below[has_total_only] = total_estimates.probability_below
    return estimates, person_fit


def _adjust_theta(
    regression: AbilityRegression, theta: Floats, age: Floats, female: Floats
) -> Floats:
    """Convert `theta` to a deviate for the same age and sex, or both sexes if `female` is NaN."""
    male_z, female_z = (theta - regression.predict_theta(age, code) for code in (0.0, 1.0))
    z = np.where(female == 1, female_z, male_z)
    is_sex_unknown = np.isnan(female)
    z[is_sex_unknown] = pool_deviates(male_z[is_sex_unknown], female_z[is_sex_unknown])
    return np.where(regression.covers_ages(age), z, np.nan)


def _build_population_note(instrument: Instrument[ItemModel]) -> Note:
    return Note(
        "This model has no norms by age or sex. Everyone is compared with "
        f"{instrument.population}, whatever their age.",
        code="no-age-norms",
    )


def _list_ceiling_notes(
    cutoffs: Sequence[Cutoff], cutoff_thetas: Sequence[float], estimates_by_total: ThetaEstimates
) -> list[Note]:
    """Return a note for each cut-off above the mean where the test measures imprecisely."""
    max_theta, max_theta_lower = estimates_by_total.theta[-1], estimates_by_total.lower[-1]
    standard_errors = np.interp(cutoff_thetas, estimates_by_total.theta, estimates_by_total.se)
    return [
        messages.build_ceiling_note(cutoff, se, max_theta, max_theta_lower)
        for cutoff, theta, se in zip(cutoffs, cutoff_thetas, standard_errors, strict=True)
        if theta > 0 and (se > MAX_PRECISE_SE or theta > max_theta)
    ]


def _select_blocks(instrument: Instrument[ItemModel], counts: ResponseCounts) -> BlockScores | None:
    """Select the blocks of `instrument` whose items all have a column of responses."""
    scored_names = set(counts.model.all_names)
    blocks = {
        block: names for block, names in instrument.blocks.items() if {*names} <= scored_names
    }
    if counts.responses is None or not blocks:
        return None
    return BlockScores(blocks, counts.model, counts.responses, instrument.model.adaptation)
