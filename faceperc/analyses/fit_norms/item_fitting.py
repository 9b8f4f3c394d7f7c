"""From a norming sample's item responses to norms of θ, through the cache."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import override

import numpy as np

from faceperc.analyses.fit_norms import item_messages
from faceperc.analyses.fit_norms.fitting import NormedSample
from faceperc.analyses.fit_norms.item_checks import (
    FILLED_CODE,
    check_stop_rule,
    find_untested_rows,
    find_zero_rows,
    require_rising_items,
)
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.participants import NormParticipants, select_participants
from faceperc.analyses.fit_norms.terms import describe_terms
from faceperc.analyses.items.item_fits import get_requested_family
from faceperc.analyses.items.linked_items import require_linked_items
from faceperc.analyses.items.usable_items import UsableItems, select_usable_items
from faceperc.base.arrays import BLANK, Floats, Mask, Responses
from faceperc.base.parameters import to_list
from faceperc.base.progress import Progress, scale_progress
from faceperc.data.request import AgeRequest, MeasureRequest, ReadRequest, SexRequest
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample
from faceperc.irt.families.interface import ItemFamily
from faceperc.item_norms.ability_norms import draw_coefficients
from faceperc.item_norms.correction import fit_correction
from faceperc.item_norms.design import build_latent_design
from faceperc.item_norms.estimation import LatentFit, fit_latent_norms
from faceperc.item_norms.model import ABILITY_NAME, NormedItems
from faceperc.item_norms.scoring import ItemStandings, score_item_norms
from faceperc.norms.derived_quantities import list_derived_quantities
from faceperc.norms.design import NormDesign
from faceperc.norms.model import NormModel
from faceperc.norms.posterior import build_norm_model, summarize_values
from faceperc.norms.prediction import Prediction
from faceperc.norms.predictors import FEMALE
from faceperc.norms.sample import build_groups
from faceperc.stats.score_scales import to_percentile
from faceperc.storage.cache import load_or_compute

# The part of the progress that the first fit takes. A second is needed only in some samples.
FIRST_FIT_PROGRESS = 0.6


@dataclass(frozen=True, eq=False)
class FittedItemNorms(NormedSample):
    """Norms of θ with their items. The scores of `sample` are the θ of `standings`."""

    usable: UsableItems
    latent_fit: LatentFit
    normed_items: NormedItems
    standings: ItemStandings

    @cached_property
    @override
    def prediction(self) -> Prediction:
        """The sample's standings, each with the interval of its true score."""
        standings = self.standings
        return Prediction(
            standings.means, standings.z, standings.true_z.lower, standings.true_z.upper
        )

    @cached_property
    @override
    def percentile_bounds(self) -> Floats:
        return to_percentile(self.standings.z_bounds)


@dataclass(frozen=True, eq=False)
class _UncorrectedFit:
    """A fit to the category `codes` of `participants`, and their `standings` on it."""

    participants: NormParticipants
    usable: UsableItems
    codes: Responses
    latent_fit: LatentFit
    norm_design: NormDesign
    draws: Floats
    norms: NormModel

    @cached_property
    def normed_items(self) -> NormedItems:
        return NormedItems(self.usable.to_item_model(self.latent_fit.items))

    @cached_property
    def standings(self) -> ItemStandings:
        return self.score_sample(self.normed_items)

    def score_sample(self, normed_items: NormedItems) -> ItemStandings:
        sample = self.participants.sample
        predictors = {**sample.predictors, FEMALE: sample.sex_codes}
        return score_item_norms(self.norms, normed_items, self.codes, predictors)


def fit_item_norms(source: Sample, options: NormsOptions) -> FittedItemNorms:
    """Fit the items of `source` together with the norms of their θ.

    Weights and the screening of rows need each person's θ, from a first fit that ignores the rows
    without a pass. A sample with weights, such rows or an outlier is then fitted again.
    """
    sex_request = None if options.pool_sexes else SexRequest(labels=None)
    data = source.read_data(
        ReadRequest((MeasureRequest(kind="responses"),), AgeRequest(), sex_request)
    )
    responses = data.measures[0].responses
    assert responses is not None
    family = get_requested_family(options.model, responses)
    assert family is not None
    accepted_codes = to_list(options.accept)
    if not (family.is_ordinal or FILLED_CODE in accepted_codes):
        check_stop_rule(responses.values)
    scores = data.measures[0].summarize_scores()
    participants = select_participants(source, options, data, scores, is_provisional=True)
    rows = participants.rows
    is_zero = find_zero_rows(responses.values[rows])
    is_zero &= not (family.is_ordinal or "all-wrong" in accepted_codes)
    progress = scale_progress(options.progress, 0, FIRST_FIT_PROGRESS)
    fit = _fit_participants(participants, responses, family, options.seed, progress, is_zero)

    require_rising_items(fit.normed_items.items)
    scores.values[rows] = fit.standings.theta
    abilities = np.where(np.isin(np.arange(len(scores.values)), rows), scores.values, np.nan)
    source.check_abilities(data, abilities, is_binary=not family.is_ordinal)
    untested_rows = rows[find_untested_rows(is_zero, fit.standings.z_bounds[1])]
    screened = select_participants(source, options, data, scores, excluded_rows=untested_rows)
    notes = item_messages.iterate_untested_notes(source.ids.iloc[untested_rows])
    screened = replace(screened, notes=(*screened.notes, *notes))
    if is_zero.any() or screened.sample.weights is not None or len(screened.rows) < len(rows):
        progress = scale_progress(options.progress, FIRST_FIT_PROGRESS, 1)
        fit = _fit_participants(
            screened, responses, family, options.seed, progress, start=fit.latent_fit
        )
    return _correct_fit(fit, options.seed)


def _fit_participants(
    participants: NormParticipants,
    responses: ResponseData,
    family: ItemFamily,
    seed: int,
    progress: Progress,
    is_ignored: Mask | None = None,
    start: LatentFit | None = None,
) -> _UncorrectedFit:
    """Fit the `responses` of `participants`, except those of the people who are `is_ignored`."""
    sample, labels = participants.sample, participants.group_labels
    usable = select_usable_items(
        responses.names, responses.values[participants.rows], rating_scale=responses.rating_scale
    )
    # The curve of age ties the forms together too, so a few people suffice to link them.
    require_linked_items(usable, None)
    # A person whose only items do not vary stays in the sample, with no response.
    codes: Responses = np.full((len(sample), len(usable.names)), BLANK, np.int8)
    codes[usable.rows] = usable.values
    fitted_codes = codes.copy()
    if is_ignored is not None:
        fitted_codes[is_ignored] = BLANK
    latent_fit = load_or_compute(
        fit_latent_norms, fitted_codes, family, sample, start, progress=progress
    )
    design = build_latent_design(sample)
    draws = draw_coefficients(latent_fit, design, seed)
    norms = build_norm_model(
        design.norm_design, draws, build_groups(sample, labels), sample.age_unit
    )
    return _UncorrectedFit(
        participants, usable, codes, latent_fit, design.norm_design, draws, norms
    )


def _correct_fit(fit: _UncorrectedFit, seed: int) -> FittedItemNorms:
    """Add the correction of the ranks to `fit`, if its sample needs one."""
    participants, sample, draws = fit.participants, fit.participants.sample, fit.draws
    normed_items, standings = fit.normed_items, fit.standings
    if correction := fit_correction(sample, standings.z_bounds):
        normed_items = replace(normed_items, correction=correction)
        standings = fit.score_sample(normed_items)

    quantities = list_derived_quantities(fit.norm_design)
    summary = summarize_values(np.column_stack([each.evaluate(draws) for each in quantities]))
    terms, coefficient_draws = describe_terms(quantities, summary, draws, participants)
    return FittedItemNorms(
        participants=replace(
            participants,
            sample=replace(sample, raw_scores=standings.theta, scale=fit.norms.scale),
            score_column=ABILITY_NAME,
        ),
        model=fit.norms,
        seed=seed,
        terms=terms,
        coefficient_draws=coefficient_draws,
        usable=fit.usable,
        latent_fit=fit.latent_fit,
        normed_items=normed_items,
        standings=standings,
    )
