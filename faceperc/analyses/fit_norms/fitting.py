"""From a norming sample to the selected model, through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.participants import NormParticipants
from faceperc.analyses.fit_norms.terms import describe_terms
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.progress import Progress
from faceperc.norms.candidates import Candidate, list_candidates
from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.derived_quantities import QuantityPart, list_derived_quantities
from faceperc.norms.design import build_design
from faceperc.norms.equations import PaperScores, compute_paper_scores
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import Prediction, compute_corrections, preload_corrections
from faceperc.norms.profiles import ProfileGrid
from faceperc.norms.sample import NormSample, build_groups
from faceperc.norms.selection import ModelSelection, build_averaged_model, select_model
from faceperc.storage.cache import load_or_compute


@dataclass(frozen=True, eq=False)
class NormedSample:
    """A sample with its norms. Lazy tables hold it, so it is picklable.

    Attributes
    ----------
    terms, coefficient_draws
        The result of `describe_terms`.
    """

    participants: NormParticipants
    model: NormModel
    seed: int
    terms: pd.DataFrame
    coefficient_draws: pd.DataFrame

    @property
    def sample(self) -> NormSample:
        """The norming sample."""
        return self.participants.sample

    @cached_property
    def prediction(self) -> Prediction:
        """The sample scored on its own norms."""
        sample = self.sample
        grid = ProfileGrid.from_sample(self.model, sample)
        return grid.predict_scores(sample.age, sample.sex_codes, sample.raw_scores)

    @cached_property
    def percentile_bounds(self) -> Floats:
        """(2, people): the percentiles that each of the sample's scores spans."""
        sample = self.sample
        grid = ProfileGrid.from_sample(self.model, sample)
        return grid.compute_percentile_bounds(sample.age, sample.female, sample.raw_scores)


@dataclass(frozen=True, eq=False)
class FittedNorms(NormedSample):
    """Norms of a total, with the selection of their model.

    Attributes
    ----------
    is_paper_analysis
        Whether the user asked for the family of Wang et al. (2020). Every candidate is then
        sampled, and no floor or ceiling is inferred.
    coefficient_trace
        The `trace` of `NormsResult`.
    """

    candidates: Sequence[Candidate]
    selection: ModelSelection
    is_paper_analysis: bool
    coefficient_trace: Floats

    @property
    def selected_candidate(self) -> Candidate:
        """The candidate that the coefficients are of: the first of `model.components`."""
        return self.candidates[self.selection.selected_index]

    @property
    def candidate_weights(self) -> Floats:
        """The weight of each of `candidates` in `model`. They sum to 1."""
        return self.selection.weights

    @cached_property
    def paper_scores(self) -> PaperScores:
        """The sample scored by the paper's equations. The model must be of the paper's family."""
        return compute_paper_scores(self.model, self.sample)


def resolve_candidates(sample: NormSample, options: NormsOptions) -> list[Candidate]:
    """List the models that suit `sample`, of any `curve` and `family` stated in `options`."""
    if candidates := list_candidates(sample, options.curve, options.family):
        return candidates
    if options.curve is not None and not list_candidates(sample, options.curve):
        raise InputError(
            t"The {options.curve} curve {AGE_CURVES[options.curve].requirement}. Change "
            t"{Option('curve')}, or leave it unset.",
            code="invalid-option",
            choices={name: name for name in AGE_CURVES if list_candidates(sample, name)},
        )
    assert options.family is not None
    family = SCORE_FAMILIES[options.family]
    if family.requires_maximum:
        raise InputError(
            t"The {family.name} {family.requirement}. Give the maximum with "
            t"{Option('max_score')}, or change {Option('family')}.",
            code="missing-option",
        )
    raise InputError(
        t"The {family.name} {family.requirement}. Change {Option('family')}, or leave it unset.",
        code="invalid-option",
    )


def fit_model(
    participants: NormParticipants,
    candidates: Sequence[Candidate],
    options: NormsOptions,
    progress: Progress,
) -> FittedNorms:
    """Select one of `candidates` for `participants`, and average it with any close ones."""
    sample, labels = participants.sample, participants.group_labels
    is_paper_analysis = (
        options.family is not None and SCORE_FAMILIES[options.family].is_paper_family
    )
    is_forced = options.curve is not None and options.family is not None
    selection = load_or_compute(
        select_model,
        sample,
        candidates,
        options.seed,
        is_paper_analysis=is_paper_analysis,
        is_averaged=not (is_paper_analysis or is_forced),
        progress=progress,
    )
    posterior = selection.posterior
    design = build_design(
        sample, candidates[selection.selected_index], is_paper_analysis=is_paper_analysis
    )
    groups = build_groups(sample, labels)
    model = build_averaged_model(
        sample,
        candidates,
        selection,
        groups,
        participants.age_unit,
        is_paper_analysis=is_paper_analysis,
    )
    preload_corrections(model, load_or_compute(compute_corrections, model))

    quantities = list_derived_quantities(design)
    terms, coefficient_draws = describe_terms(
        quantities, posterior.summary, posterior.draws, participants
    )
    return FittedNorms(
        participants=participants,
        candidates=candidates,
        selection=selection,
        model=model,
        is_paper_analysis=is_paper_analysis,
        seed=options.seed,
        terms=terms,
        coefficient_draws=coefficient_draws,
        coefficient_trace=posterior.trace[..., terms["part"] == QuantityPart.CENTRE],
    )
