"""From a sample to fitted norms: compare the candidates, and sample those that have weight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.base.progress import Progress, ignore_progress, scale_progress
from faceperc.norms.averaging import MAX_AVERAGED_DIFFERENCE, allocate_draws
from faceperc.norms.candidate_modes import ModeFit, draw_subsample, screen_candidates
from faceperc.norms.candidates import Candidate
from faceperc.norms.design import build_design
from faceperc.norms.mode import find_mode
from faceperc.norms.model import NormGroup, NormModel
from faceperc.norms.posterior import (
    RETAINED_DRAW_COUNT,
    NormPosterior,
    PosteriorTarget,
    build_norm_model,
    sample_norm_posterior,
    sample_short_run,
    thin_draws,
)
from faceperc.norms.sample import NormSample
from faceperc.norms.waic import WaicComparison, compare_waic, compute_elpd, select_candidate

# The proportion of the progress bar that finding the modes takes.
SCREENING_PROGRESS = 0.3
# The proportions of the remainder that a short run and a full run take.
SHORT_RUN_PROGRESS, FULL_RUN_PROGRESS = 0.07, 0.8
# This many people, drawn at random, are enough to rule most candidates out.
MAX_SCREENING_SAMPLE_SIZE = 20_000
# In a smaller sample the first selection is often overturned, so it gets a short run first, as it
# does in any average.
MIN_SAMPLE_SIZE_WITHOUT_PILOT = 400
# A WAIC takes at least this many draws, and more while draws × people is under this limit.
MIN_WAIC_DRAW_COUNT, MAX_WAIC_EVALUATIONS = 256, 300_000
# Consecutive draws of a short run are correlated, so it has this many for each one that is kept.
SHORT_RUN_THINNING = 2


@dataclass(frozen=True, eq=False)
class ModelSelection:
    """The outcome of `select_model`.

    Attributes
    ----------
    comparison
        The WAIC of every candidate. It is infinite for one that screening skipped.
    is_sampled
        Whether each WAIC is from posterior draws. The others are from the mode.
    selected_index, posterior
        The selected candidate's index, and its posterior on the whole sample.
    component_draws
        By candidate index, the draws that the norms pool: the selected one's, then by weight.
    """

    comparison: WaicComparison
    is_sampled: Mask
    selected_index: int
    posterior: NormPosterior
    component_draws: dict[int, Floats]

    @property
    def weights(self) -> Floats:
        """Each candidate's weight in the norms. They sum to 1."""
        counts = [len(self.component_draws.get(index, ())) for index in range(len(self.is_sampled))]
        return np.array(counts) / sum(counts)


def select_model(
    sample: NormSample,
    candidates: Sequence[Candidate],
    seed: int,
    *,
    is_paper_analysis: bool = False,
    is_averaged: bool = False,
    progress: Progress = ignore_progress,
) -> ModelSelection:
    """Select one of `candidates` for `sample` by the WAIC, and sample its posterior.

    The candidates are screened at their modes. That favours a flexible model, so the selection and
    the weights are final only when each candidate in the norms has the WAIC of its own draws.

    Parameters
    ----------
    is_paper_analysis
        Compare as Wang et al. (2020) did: with their likelihood, and every candidate sampled.
    is_averaged
        Give weight to every candidate that is close to the best, and not only to the selected one.
    """
    fits, comparison = _compare_at_modes(
        sample,
        candidates,
        seed,
        scale_progress(progress, 0, SCREENING_PROGRESS),
        is_paper_analysis=is_paper_analysis,
        is_averaged=is_averaged,
    )
    is_subsampled = len(sample) > MAX_SCREENING_SAMPLE_SIZE
    elpds = {index: fit.mode.elpd for index, fit in fits.items()}
    end_fraction = SCREENING_PROGRESS
    waic_draw_count = RETAINED_DRAW_COUNT
    if is_averaged:
        waic_draw_count = max(MIN_WAIC_DRAW_COUNT, MAX_WAIC_EVALUATIONS // len(sample))
    needs_pilot = (
        (is_averaged or sample.effective_size < MIN_SAMPLE_SIZE_WITHOUT_PILOT)
        and len(fits) > 1
        and not (is_paper_analysis or is_subsampled)
    )
    draws: dict[int, Floats] = {}
    posteriors: dict[int, NormPosterior] = {}
    targets: dict[int, PosteriorTarget] = {}
    while True:
        selected_index = select_candidate(candidates, comparison)
        counts = RETAINED_DRAW_COUNT * (np.arange(len(candidates)) == selected_index)
        if is_averaged:
            counts = allocate_draws(comparison, selected_index)
        by_weight = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        short_runs = [
            index
            for index in by_weight
            if index not in draws and (needs_pilot or index != selected_index)
        ]
        required_runs = [*fits] if is_paper_analysis else [selected_index]
        full_runs = [index for index in required_runs if index not in posteriors]
        if not (short_runs or full_runs):
            break
        index = (short_runs or full_runs)[0]
        design, mode = fits[index]
        if index not in targets:
            targets[index] = PosteriorTarget.from_mode(design, mode)
        proportion = SHORT_RUN_PROGRESS if short_runs else FULL_RUN_PROGRESS / len(full_runs)
        start_fraction, end_fraction = end_fraction, end_fraction + (1 - end_fraction) * proportion
        run_progress = scale_progress(progress, start_fraction, end_fraction)
        # A candidate's random numbers depend on the seed, and not on the other candidates.
        generator = np.random.default_rng(seed)
        if short_runs:
            draw_count = max(waic_draw_count, SHORT_RUN_THINNING * int(counts[index]))
            draw_count = min(draw_count, RETAINED_DRAW_COUNT)
            draws[index] = sample_short_run(targets[index], generator, draw_count, run_progress)
        else:
            posteriors[index] = sample_norm_posterior(
                design,
                generator,
                target=targets[index],
                extend_if_cheap=True,
                progress=run_progress,
            )
            draws[index] = posteriors[index].draws
        # An average keeps its short runs' WAICs, so that a full run never forces a second one.
        if not is_subsampled and (short_runs or not (is_averaged and needs_pilot)):
            waic_draws = thin_draws(draws[index], min(waic_draw_count, len(draws[index])))
            elpds[index] = compute_elpd(design, waic_draws)
            comparison = _compare_fitted(elpds, len(candidates), sample)

    is_sampled = np.isin(np.arange(len(candidates)), [] if is_subsampled else [*draws])
    component_draws = {
        index: thin_draws(draws[index], int(counts[index]))
        for index in (selected_index, *by_weight)
    }
    return ModelSelection(
        comparison, is_sampled, selected_index, posteriors[selected_index], component_draws
    )


def build_averaged_model(
    sample: NormSample,
    candidates: Sequence[Candidate],
    selection: ModelSelection,
    groups: tuple[NormGroup, ...],
    age_unit: str = "years",
    *,
    is_paper_analysis: bool = False,
) -> NormModel:
    """Build the selected candidate's model, with the others of `selection` as its alternatives."""
    selected_model, *alternatives = (
        build_norm_model(
            build_design(sample, candidates[index], is_paper_analysis=is_paper_analysis),
            draws,
            groups,
            age_unit,
        )
        for index, draws in selection.component_draws.items()
    )
    return replace(selected_model, alternatives=tuple(alternatives))


def _compare_at_modes(
    sample: NormSample,
    candidates: Sequence[Candidate],
    seed: int,
    progress: Progress,
    *,
    is_paper_analysis: bool,
    is_averaged: bool,
) -> tuple[dict[int, ModeFit], WaicComparison]:
    """Compare `candidates`, and return by index the fits to `sample` of those that may be used."""
    subsample = draw_subsample(sample, MAX_SCREENING_SAMPLE_SIZE, seed)
    end_fraction = 1.0 if subsample is sample else 0.5
    fits = screen_candidates(
        subsample,
        candidates,
        scale_progress(progress, 0, end_fraction),
        is_paper_analysis=is_paper_analysis,
    )
    elpds = {index: fit.mode.elpd for index, fit in fits.items()}
    comparison = _compare_fitted(elpds, len(candidates), subsample)
    if subsample is sample:
        return fits, comparison

    indices = [select_candidate(candidates, comparison)]
    if is_averaged:
        indices = np.flatnonzero(comparison.difference <= MAX_AVERAGED_DIFFERENCE).tolist()
    fits, fractions = {}, np.linspace(end_fraction, 1, len(indices) + 1)
    for rank, index in enumerate(indices):
        design = build_design(sample, candidates[index], is_paper_analysis=is_paper_analysis)
        mode = find_mode(design, scale_progress(progress, *fractions[rank : rank + 2]))
        fits[index] = ModeFit(design, mode)
    if is_averaged:
        comparison = _extend_comparison(comparison, len(sample) / len(subsample), fits, sample)
    return fits, comparison


def _compare_fitted(
    elpds: Mapping[int, Floats], candidate_count: int, sample: NormSample
) -> WaicComparison:
    """Compare the candidates whose indices are in `elpds`. The others get an infinite WAIC."""
    comparison = compare_waic(np.array([*elpds.values()]), sample.person_codes)
    waic, se = np.full((2, candidate_count), np.inf)
    waic[[*elpds]], se[[*elpds]] = comparison.waic, comparison.se
    return WaicComparison(waic, se)


def _extend_comparison(
    screening: WaicComparison, size_ratio: float, fits: Mapping[int, ModeFit], sample: NormSample
) -> WaicComparison:
    """Compare `fits` on all of `sample`, and scale the other differences up by `size_ratio`."""
    elpds = {index: fit.mode.elpd for index, fit in fits.items()}
    comparison = _compare_fitted(elpds, len(screening.waic), sample)
    is_fitted = np.isfinite(comparison.waic)
    scaled_waic = comparison.waic.min() + size_ratio * screening.difference
    return WaicComparison(
        np.where(is_fitted, comparison.waic, scaled_waic),
        np.where(is_fitted, comparison.se, size_ratio * screening.se),
    )
