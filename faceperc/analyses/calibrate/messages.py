"""The verdict and the notes of a calibration."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from faceperc.analyses.items.instrument_design import (
    InstrumentDesign,
    find_instruments_by_item_count,
)
from faceperc.analyses.items.messages import advise_simpler_model, format_selected_items
from faceperc.analyses.items.parameter_columns import find_imprecise_items, get_standard_errors
from faceperc.base.arrays import Mask
from faceperc.base.formatting import format_count, format_list, format_person_count, format_signed
from faceperc.base.message import Command, Message
from faceperc.base.result import Note
from faceperc.data.item_names import MAX_LISTED_ITEMS
from faceperc.irt.diagnostics.classical import ClassicalStatistics
from faceperc.irt.diagnostics.miskeying import find_reversed_items
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.selection import FamilyComparison
from faceperc.irt.families.interface import ItemFamily, ParameterRole
from faceperc.stats.flag_count import is_flag_count_significant
from faceperc.stats.significance import CRITICAL_Z

# With a larger proportion of reversed items, it may be the others that are reversed.
MAX_REVERSED_PROPORTION = 1 / 3
_NUMBER_WORDS = dict(enumerate(("one", "two", "three", "four", "five", "six"), start=1))


def format_number_word(number: int) -> str:
    """Format a small `number` as a word, and any other in digits."""
    return _NUMBER_WORDS.get(number, str(number))


def format_model_label(family: ItemFamily, *, has_testlets: bool) -> str:
    """Name a model of `family`, as "3PL" or "testlet 3PL"."""
    return f"testlet {family.label}" if has_testlets else family.label


def format_verdict(
    fit: IrtFit,
    comparison: FamilyComparison | None,
    summary_table: pd.DataFrame,
    *,
    is_dependent: bool = False,
) -> str:
    """State the family of `fit`, its rank in `comparison`, its misfit and its precision.

    `is_dependent` is whether local dependence was found, which S-X² does not test.
    """
    has_testlets, summary = bool(fit.testlet_variances.size), summary_table.to_dict("records")[0]
    label = format_model_label(fit.family, has_testlets=has_testlets)
    if not fit.converged:
        return f"The {label} did not converge, so its parameters and scores should not be used."
    if unbounded_count := int(fit.has_unbounded_slope.sum()):
        return (
            f"The {label} has no finite estimate for {format_count(unbounded_count, 'item')}, so "
            "its scores look more precise than they are. Fit it with priors, or to more people."
        )
    opening = f"The {label} was fitted to {format_person_count(summary['people'])}"
    if comparison and comparison.preferred.name != fit.family.name:
        opening += f", though the {comparison.preferred.label} is preferred"
    elif comparison and not has_testlets:
        candidate_count = format_number_word(len(comparison.fits))
        opening = f"The {label} is preferred among the {candidate_count} models"
        if len(others := {each.family.label for each in comparison.fits} - {label}) == 1:
            opening = f"The {label} is preferred to the {others.pop()}"
    if tested_count := summary.get("s_x2_tested"):
        misfit = _format_misfit(summary["s_x2_flags"], tested_count, is_dependent=is_dependent)
        opening += f"; {misfit}"
    return (
        f"{opening}. Its scores have a marginal reliability of "
        f"{format_signed(summary['reliability'])} and a mean SE of {summary['mean_se']:.2f}."
    )


def build_limitation_notes(
    fit: IrtFit, item_table: pd.DataFrame, person_count: int
) -> Iterator[Note]:
    """Yield the limitations of `fit` to `person_count` people, which the saved model also holds."""
    family, item_count = fit.family, len(item_table)
    advice = advise_simpler_model(priors=fit.constraints.priors)
    if not fit.converged:
        text = f"The {family.label} did not converge: its figures are not estimates."
        yield Note(text, "warning", code="nonconvergence", advice=advice)
    response_pattern_count = math.prod(
        fit.to_item_model(item_table["item"].tolist()).category_counts.tolist()
    )
    if fit.constraints.free_parameter_count >= response_pattern_count:
        text = f"{format_count(item_count, 'item')} are too few to identify the {family.label}."
        yield Note(text, "warning", code="unidentified", advice=advice)
    if fit.has_unbounded_slope.any():
        yield Note(
            "The discrimination has no finite estimate for "
            f"{_format_items(item_table, fit.has_unbounded_slope)}, and stands at its limit, which "
            "makes scores look more precise than they are. The default priors prevent this.",
            "warning",
        )
    if person_count < family.recommended_sample_size and fit.constraints.is_estimated.any():
        is_severe = person_count < family.recommended_sample_size / 2
        text = _format_small_sample(fit, item_table, person_count)
        yield Note(text, "warning" if is_severe else "info")


def build_published_model_notes(
    design: InstrumentDesign, item_count: int, person_count: int
) -> Iterator[Note]:
    """Yield a pointer to each published instrument that this test of `item_count` items may be.

    There is none if `person_count` people are enough to calibrate the instrument's family.
    """
    recognized = design.recognized and design.recognized.instrument
    for instrument in [recognized] if recognized else find_instruments_by_item_count(item_count):
        recommended_size = instrument.model.parameters.family.recommended_sample_size
        published_size = instrument.sample_size or 0
        if person_count >= min(recommended_size, published_size):
            continue
        opening = (
            f"This looks like the {instrument.label}, whose"
            if recognized
            else f"If this is the {instrument.label}, its"
        )
        text = (
            f"{opening} published item parameters come from "
            f"{format_person_count(published_size)}. To score your sample, prefer those."
        )
        advice = t"Use {Command('score', 'score')} with the published model {instrument.name}."
        yield Note(text, code="published-model", advice=Message(advice))


def build_item_notes(
    fit: IrtFit, item_table: pd.DataFrame, classical: ClassicalStatistics
) -> Iterator[Note]:
    """Yield notes on items of `fit` that are reversed, disordered or without standard errors."""
    if not fit.family.is_ordinal:
        # The reader of ratings names the items that run against the rest, in every analysis.
        yield from _build_reversal_notes(item_table, classical)
    if "disordered" in item_table and item_table["disordered"].any():
        yield Note(
            "The thresholds are out of order for "
            f"{_format_items(item_table, item_table['disordered'].to_numpy())}. Each has a rating "
            "that is never the most likely one, usually because few choose it. That is not misfit, "
            "and the scores stay valid.",
            code="disordered-thresholds",
        )
    lacks_error = find_imprecise_items(item_table, fit.family, np.inf, ParameterRole.INTERCEPT)
    # An anchor's parameters are fixed, and so have no standard errors.
    is_undetermined = lacks_error & ~fit.has_unbounded_slope & fit.constraints.is_estimated.any(1)
    if is_undetermined.any():
        items = _format_items(item_table, is_undetermined)
        yield Note(f"The data leave the standard errors undetermined for {items}.", "warning")


def build_guessing_notes(family: ItemFamily, chance_probability: float) -> Iterator[Note]:
    """Yield a note if `family` has no guessing parameter, and `chance_probability` is known."""
    if not family.has_guessing and np.isfinite(chance_probability):
        yield Note(
            f"A blind guess is right {chance_probability:.0%} of the time, which the "
            f"{family.label} leaves out. It therefore overstates how precisely low abilities are "
            "measured."
        )


def build_comparison_notes(comparison: FamilyComparison) -> Iterator[Note]:
    """Yield notes on unconverged fits in `comparison`, and on criteria that disagree."""
    if unconverged := [fit.family.label for fit in comparison.fits if not fit.converged]:
        yield Note(
            f"In the comparison of models, the {format_list(unconverged)} did not converge without "
            "priors. The log-likelihood given is a lower limit, so its model may fit better.",
            "warning",
        )
    criteria_by_label: dict[str, list[str]] = {}
    criteria = [("AIC", comparison.best_by_aic), ("BIC", comparison.best_by_bic)]
    if np.isfinite(comparison.lrt_p).any():
        criteria.insert(0, ("the likelihood ratio", comparison.best_by_likelihood_ratio))
    for criterion, family in criteria:
        criteria_by_label.setdefault(family.label, []).append(criterion)
    if criteria_by_label.keys() != {comparison.preferred.label}:
        preferences = "; ".join(
            f"the {label} by {format_list(names)}" for label, names in criteria_by_label.items()
        )
        yield Note(f"The criteria disagree on the best model: {preferences}.")


def build_subsample_note(person_count: int) -> Note:
    """Build the note that the slower checks used a random subsample of `person_count` people."""
    return Note(
        f"The posterior predictive and bifactor scores are of {format_person_count(person_count)} "
        "drawn at random."
    )


def build_complete_rows_note(row_count: int) -> Note:
    """Build the note that S-X² used only the `row_count` rows with no blank."""
    outcome = f"only the {format_count(row_count, 'row')} with no blank" if row_count else "no row"
    return Note(f"S-X² needs a response to every item, so it uses {outcome}.")


def _build_reversal_notes(
    item_table: pd.DataFrame, classical: ClassicalStatistics
) -> Iterator[Note]:
    slopes, slope_se = item_table["a"].to_numpy(), item_table["a_se"].to_numpy()
    is_reversed = find_reversed_items(classical, slopes, slope_se)
    if is_reversed.any():
        text = (
            f"Running against the rest of the test: {_format_items(item_table, is_reversed)}. "
            "Abler people get these wrong more often. Check whether they are reversed or wrongly "
            "keyed."
        )
        if is_reversed.mean() > MAX_REVERSED_PROPORTION:
            text += " If it is the others that are, θ runs backwards."
        yield Note(text, "warning")
    is_slightly_negative = (classical.item_rest_correlations < 0) & ~is_reversed
    if is_slightly_negative.any():
        yield Note(
            "Slightly against the rest of the test, though within chance: "
            f"{_format_items(item_table, is_slightly_negative)}."
        )


def _format_misfit(flag_count: int, tested_count: int, *, is_dependent: bool) -> str:
    if is_dependent and not is_flag_count_significant(flag_count, tested_count):
        return (
            f"{flag_count or 'none'} of {format_count(tested_count, 'item')} misfit when each is "
            "checked alone"
        )
    if not flag_count:
        return "no item misfits"
    relation = "more" if is_flag_count_significant(flag_count, tested_count) else "no more"
    return (
        f"{flag_count} of {format_count(tested_count, 'item')} misfit, {relation} than chance "
        "would give"
    )


def _format_small_sample(fit: IrtFit, item_table: pd.DataFrame, person_count: int) -> str:
    family = fit.family
    text = (
        f"{format_person_count(person_count)} are few for a {family.label}, which usually needs "
        f"about {family.recommended_sample_size:,}. "
    )
    difficulty_se = get_standard_errors(item_table, family, ParameterRole.INTERCEPT).to_numpy()
    if not np.isnan(difficulty_se).all():
        margin = round(CRITICAL_Z, 2) * np.nanmedian(difficulty_se)
        noun = "threshold" if family.is_ordinal else "difficulty"
        text += f"A typical {noun} is known only to ±{margin:.2f}. "
    if family.has_guessing:
        predicate = "mostly reflect the prior" if fit.constraints.priors else "are unstable"
        text += f"The guessing parameters {predicate}. "
    return text + "The SEs of θ leave out this uncertainty, so they are too small."


def _format_items(item_table: pd.DataFrame, is_selected: Mask) -> str:
    return format_selected_items(item_table["item"].tolist(), is_selected, MAX_LISTED_ITEMS)
