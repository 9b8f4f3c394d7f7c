"""The verdict and the notes of `assess_dimensions`."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import BLANK
from faceperc.base.formatting import (
    format_count,
    format_list,
    format_p_value,
    format_person_count,
    format_signed,
)
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.item_names import MAX_LISTED_ITEMS
from faceperc.factor.efa import DOMINANT_RATIO, Dimensionality, FactorModelSummary, FactorSolution
from faceperc.factor.fit_indices import MAX_GOOD_RMSR
from faceperc.factor.item_screening import MIN_MINORITY_COUNT
from faceperc.factor.limits import MAX_FACTORS

# A common minimum for factor analysis of binary items.
MIN_RECOMMENDED_PERSON_COUNT = 200
# Under this correlation, two models' scores would rank people differently.
MIN_EQUIVALENT_SCORE_CORRELATION = 0.95
HEADLINES = {
    Dimensionality.NONE: "No common dimension was found",
    Dimensionality.ONE: "One dimension is enough",
    Dimensionality.ONE_BY_PARALLEL_ANALYSIS: "One dimension stands out",
    Dimensionality.DOMINANT: "One dimension dominates, but is not the whole story",
    Dimensionality.SEVERAL: "One dimension is not enough",
}


def format_verdict(solution: FactorSolution) -> str:
    """Format the dimensionality of `solution`, with the statistics that support it."""
    fit, headline = solution.one_factor_indices, HEADLINES[solution.dimensionality]
    ratio_text = f"the first eigenvalue is {solution.eigenvalue_ratio:.1f} times the second"
    fit_text = f"RMSEA {fit.rmsea:.3f}, CFI {fit.cfi:.3f}, TLI {format_signed(fit.tli, 3)}"
    match solution.dimensionality:
        case Dimensionality.NONE:
            return (
                f"{headline}: the first eigenvalue ({solution.eigenvalues[0]:.2f}) is within what "
                "unrelated items give by chance in a sample this size "
                f"({solution.parallel_eigenvalues[0]:.2f})."
            )
        case Dimensionality.ONE:
            if fit.meets_cutoffs:
                return f"{headline}: one factor fits well ({fit_text}), and {ratio_text}."
            return (
                f"{headline}, as far as this sample can tell: one factor's misfit is within chance "
                f"(p = {format_p_value(fit.p)}; {fit_text}), and {ratio_text}."
            )
        case Dimensionality.ONE_BY_PARALLEL_ANALYSIS:
            return (
                f"{headline}: parallel analysis finds no second, although one factor misses the "
                f"cut-offs ({fit_text}). Here {ratio_text}."
            )
        case Dimensionality.DOMINANT:
            return (
                f"{headline}: {ratio_text}, yet one factor misses the cut-offs ({fit_text}). "
                + _format_required_factors(solution)
            )
        case Dimensionality.SEVERAL:
            return (
                f"{headline}: one factor misses the cut-offs ({fit_text}), and {ratio_text}, where "
                f"{DOMINANT_RATIO:.0f} would show a dominant one. "
                + _format_required_factors(solution)
            )


def format_bifactor_verdict(comparison: pd.DataFrame, model_label: str = "2PL") -> str:
    """Format the dimensionality in `comparison`, and the specific factors' effect on the scores.

    `comparison` is the one-row `bifactor` table of `calibrate`, and `model_label` names the
    unidimensional model in it.
    """
    row = comparison.iloc[0]
    dimensionality = Dimensionality(row["dimensionality"])
    factor = "a bifactor model's general factor" if row["factors"] > 1 else "one general factor"
    verdict = (
        f"{HEADLINES[dimensionality]}. The {model_label}'s scores correlate "
        f"{format_signed(row['score_r'], 3)} with those on {factor}, and "
        f"its discriminations {format_signed(row['discrimination_r'])}."
    )
    if dimensionality is not Dimensionality.DOMINANT:
        return verdict
    effect = "hardly change" if row["score_r"] >= MIN_EQUIVALENT_SCORE_CORRELATION else "change"
    return f"{verdict} So the smaller dimensions {effect} the order of people's scores."


def build_design_note(instrument_label: str, item_count: int) -> Note:
    """Build the note that the blocks and targets of the instrument `instrument_label` apply."""
    return Note(
        f"The {item_count} items behave as the {instrument_label}'s do, so its blocks and targets "
        "apply."
    )


def build_solution_notes(
    solution: FactorSolution, usable_items: UsableItems, max_factors: int
) -> list[Note]:
    """Build the notes on what `solution` excluded, and on what makes it unreliable."""
    item_names = list(compress(usable_items.names, solution.retained_items))
    other_models = [model for model in solution.models if model is not solution.rotated_model]
    return [
        *_build_sample_notes(solution, usable_items),
        *_build_correlation_notes(solution),
        *_build_model_notes(solution, max_factors),
        *_build_improper_model_notes([solution.rotated_model], item_names, "warning"),
        *_build_improper_model_notes(other_models, item_names, "info"),
    ]


def build_reversed_item_notes(
    solution: FactorSolution, usable_items: UsableItems
) -> Iterator[Note]:
    """Build a warning on the items that load negatively on the common factor of `solution`."""
    item_names = compress(usable_items.names, solution.retained_items)
    if reversed_names := list(compress(item_names, solution.reversed_items)):
        yield Note(
            f"Running against the other items: {format_list(reversed_names, MAX_LISTED_ITEMS)}. "
            "Check the scoring.",
            "warning",
        )


def _format_required_factors(solution: FactorSolution) -> str:
    counts = [model.factor_count for model in solution.models if model.indices.is_acceptable]
    fit_clause = (
        f"It takes {counts[0]} factors to fit"
        if counts
        else f"No model of up to {format_count(len(solution.models), 'factor')} fits"
    )
    return f"{fit_clause}, and parallel analysis finds {solution.parallel_factor_count}."


def _build_sample_notes(solution: FactorSolution, usable_items: UsableItems) -> Iterator[Note]:
    if (person_count := len(usable_items.values)) < MIN_RECOMMENDED_PERSON_COUNT:
        yield Note(
            f"With {format_person_count(person_count)}, the fit indices and loadings are rough and "
            "a second dimension is easily missed. Factor analysis needs "
            f"{MIN_RECOMMENDED_PERSON_COUNT} or more.",
            "warning",
        )
    if rare_items := list(compress(usable_items.names, ~solution.retained_items)):
        rarity = (
            "got wrong, or got right" if solution.is_binary else "rated differently from the rest"
        )
        yield Note(
            f"Set aside {format_count(len(rare_items), 'item')} that fewer than "
            f"{MIN_MINORITY_COUNT} people {rarity}: "
            f"{format_list(rare_items, MAX_LISTED_ITEMS)}. Their correlations would be inflated, "
            "and pass for a factor.",
            code="rare-items",
            advice=Message(t"{Option('keep_rare', True)} keeps them, as other programs do."),
        )
    if usable_items.values.min() == BLANK:
        yield Note("Each correlation comes from the people who answered both of its items.")


def _build_correlation_notes(solution: FactorSolution) -> Iterator[Note]:
    if pair_count := solution.boundary_pair_count:
        treatment = (
            "nobody gave one of the four combinations of answers. Half a person was moved into "
            "that cell."
            if solution.is_binary
            else "the ratings agree perfectly in order, or disagree perfectly. One person was "
            "spread over the other combinations, to keep the correlation short of ±1."
        )
        yield Note(f"In {format_count(pair_count, 'pair')} of items, {treatment}")
    if pair_count := solution.inestimable_pair_count:
        yield Note(
            f"No correlation can be had for {format_count(pair_count, 'pair')} of items, as too "
            "few people answered both. The models leave them out; the eigenvalues give them the "
            "mean correlation, and so are approximate.",
            "warning",
        )
    if (min_eigenvalue := solution.eigenvalues[-1]) <= 0:
        yield Note(
            f"The {solution.correlation_name} matrix is not positive definite (its smallest "
            f"eigenvalue is {format_signed(min_eigenvalue, 3)}). That is common, as each pair is "
            "estimated alone. It is reported and fitted as it is, unsmoothed."
        )


def _build_model_notes(solution: FactorSolution, max_factors: int) -> Iterator[Note]:
    model_count, parallel_count = len(solution.models), solution.parallel_factor_count
    if model_count < max_factors:
        yield Note(f"These items can test {format_count(model_count, 'factor')} at most.")
    if solution.one_factor_indices.is_acceptable and parallel_count > solution.factor_count:
        factor_count = min(parallel_count, model_count)
        cause = (
            "Guessing, or a wide range of difficulty,"
            if solution.is_binary
            else "Similar wording, or a few items that are worded in reverse,"
        )
        yield Note(
            f"Parallel analysis finds {parallel_count} factors, though one fits. {cause} is "
            "enough to add a small one.",
            code="minor-factors",
            advice=Message(t"To see them, use {Option('factors', factor_count)}."),
        )
    fit = solution.rotated_model.indices
    if fit.is_acceptable and fit.rmsr >= MAX_GOOD_RMSR:
        items = "very easy items" if solution.is_binary else "rarely chosen ratings"
        yield Note(
            f"The RMSR with {format_count(solution.factor_count, 'factor')} is {fit.rmsr:.3f}, "
            f"over its cut-off of {MAX_GOOD_RMSR}. Sampling noise alone does that in smaller "
            f"samples or with {items}, so it does not decide the verdict."
        )


def _build_improper_model_notes(
    models: Sequence[FactorModelSummary], item_names: list[str], level: Literal["warning", "info"]
) -> Iterator[Note]:
    """Build one note for the Heywood cases of `models`, and one for their nonconvergence."""
    if heywood_models := [model for model in models if model.heywood_items.any()]:
        is_heywood = np.any([model.heywood_items for model in heywood_models], axis=0)
        yield Note(
            f"Heywood cases with {_format_factor_counts(heywood_models)}: "
            f"{format_list(compress(item_names, is_heywood), MAX_LISTED_ITEMS)}. Such an item is "
            "left with no variance of its own, which is impossible, and usually means too many "
            "factors, too few people or two items that are nearly the same.",
            level,
        )
    if unconverged_models := [model for model in models if not model.is_converged]:
        factor_counts = _format_factor_counts(unconverged_models)
        yield Note(f"The fit did not converge with {factor_counts}; do not rely on it.", level)


def _format_factor_counts(models: Sequence[FactorModelSummary]) -> str:
    counts = [model.factor_count for model in models]
    return "1 factor" if counts == [1] else f"{format_list(counts, MAX_FACTORS)} factors"
