"""The sentences of `fit_norms`: the verdict, the notes, and the saved model's description."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.base.arrays import Mask
from faceperc.base.formatting import (
    format_count,
    format_list,
    format_person_count,
    format_significant_digits,
)
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.instruments.adjustments import FactorAdjustment
from faceperc.instruments.model import ModelMetadata
from faceperc.norms.age_limits import FRACTION_SENSITIVE_AGES
from faceperc.norms.model import POOLED_LABEL, NormGroup, NormModel
from faceperc.norms.posterior import MAX_EXACT_SAMPLE_SIZE
from faceperc.norms.sample import NormSample
from faceperc.norms.screening import ScreeningResult
from faceperc.norms.selection import MAX_SCREENING_SAMPLE_SIZE
from faceperc.norms.tied_scores import compute_tied_percentage
from faceperc.norms.transforms import RawTransform
from faceperc.stats.centile_misfit import find_worst_misfit
from faceperc.stats.sampler import TARGET_ESS

if TYPE_CHECKING:
    from faceperc.analyses.fit_norms.fitting import FittedNorms, NormedSample

ALL_AGES_LABEL = "all"
# Smaller samples, and smaller groups of one sex, get a warning.
MIN_ADEQUATE_SAMPLE_SIZE, MIN_ADEQUATE_GROUP_SIZE = 100, 30
# Excluding more of the rows than this for one cause is a warning.
MAX_EXCLUDED_PROPORTION = 0.2
MAX_LISTED_REASONS = 3
MAX_LISTED_OUTLIERS = 50
# With this percentage tied at an end of the range, a common cut-off falls within the tie.
MIN_NOTED_TIED_PERCENTAGE = 5


def format_age_span(min_age: float, max_age: float) -> str:
    """Format ages as "5 to 7.25", as "5" if they are equal, or as "16 and over"."""
    if np.isinf(max_age):
        return f"{round(min_age, 2):g} and over"
    return " to ".join(dict.fromkeys(f"{round(age, 2):g}" for age in (min_age, max_age)))


def build_missing_value_notes(
    variable: str, is_excluded: Mask, reasons: np.ndarray | None = None
) -> list[Note]:
    """Build the note on any rows without a usable `variable`, quoting the first `reasons`."""
    if not is_excluded.any():
        return []
    listed_reasons = () if reasons is None else pd.unique(reasons[is_excluded])[:MAX_LISTED_REASONS]
    cause = " ".join([f"no usable {variable}.", *listed_reasons])
    return [_build_exclusion_note(is_excluded, cause, Message())]


def build_missing_sex_notes(is_excluded: Mask) -> list[Note]:
    """Build the note on any rows that belong to neither sex's norms."""
    if not is_excluded.any():
        return []
    advice = Message(t"{Option('pool_sexes', True)} keeps them.")
    return [_build_exclusion_note(is_excluded, "another or an unknown sex.", advice)]


def build_screening_notes(
    screening: ScreeningResult, sample: NormSample, ids: pd.Series[str]
) -> Iterator[Note]:
    """Build the notes on the rows that `screening` flags. No saved model may hold them."""

    def format_rows(is_flagged: Mask, format_details: Callable[[int], str]) -> str:
        rows = np.flatnonzero(is_flagged).tolist()
        texts = (f"{ids.iloc[row]} ({format_details(row)})" for row in rows)
        return format_list(texts, MAX_LISTED_OUTLIERS)

    def format_age(row: int) -> str:
        return f"age {format_age_span(sample.age[row], sample.age[row])}"

    def format_score(row: int) -> str:
        expected_score = format_significant_digits(screening.expected_scores[row], 3)
        return f"{sample.raw_scores[row]:g} at {format_age(row)}, where {expected_score} is usual"

    if count := int(screening.is_score_outlier.sum()):
        yield Note(
            f"Set aside {format_count(count, 'score')} too far from those of the same age to be "
            f"used, by ID or row: {format_rows(screening.is_score_outlier, format_score)}. Check "
            "for a slip, or a code for no score.",
            "warning",
            code="score-outliers",
        )
    if count := int(screening.is_age_outlier.sum()):
        yield Note(
            f"Set aside {format_count(count, 'row')} whose age must be a slip or a code, by ID or "
            f"row: {format_rows(screening.is_age_outlier, format_age)}.",
            "warning",
            code="age-outliers",
        )
    if count := int(screening.is_isolated_age.sum()):
        yield Note(
            f"Kept {format_count(count, 'row')} far from all the others in age, by ID or row: "
            f"{format_rows(screening.is_isolated_age, format_age)}. Check the age: the norms "
            "extend that far on little evidence.",
            "warning",
            code="isolated-ages",
        )


def format_model_choice(fit: FittedNorms, candidate_table: pd.DataFrame) -> str:
    """State the selected model, and how it compares with the others in `candidate_table`."""
    model, model_count = fit.model, len(candidate_table)
    text = (
        f"The norms take {model.curve.description} and {model.family.description}"
        f"{model.transform.verdict_suffix}."
    )
    if model_count == 1:
        return text
    selected, runner_up = candidate_table.iloc[0], candidate_table.iloc[1]
    if selected["difference"] > 0:
        best = candidate_table.sort_values("waic").iloc[0]
        text += (
            f" That is the simplest of {model_count} models within its error of the best, "
            f"{_format_candidate(best)}: its WAIC is higher by {_format_waic_difference(selected)}."
        )
    else:
        text += (
            f" That predicts best of {model_count} models: the WAIC of the next, "
            f"{_format_candidate(runner_up)}, is higher by {_format_waic_difference(runner_up)}."
        )
    if other_count := int((candidate_table["weight"].iloc[1:] > 0).sum()):
        text += (
            f" The percentiles average it with {format_count(other_count, 'close model')}, and it "
            f"has {selected['weight']:.0%} of the weight."
        )
    return text


def build_metadata(
    fit: NormedSample, options: NormsOptions, limits: Sequence[Note], *, is_simulated: bool
) -> ModelMetadata:
    """Build the saved model's description of its test, its sample and its `limits`."""
    participants = fit.participants
    return ModelMetadata(
        test=options.test or f"Test score '{participants.score_column}'",
        sample=_describe_sample(fit),
        author=options.author,
        limits=tuple(note.text for note in limits),
        is_simulated=is_simulated,
        score_column=participants.score_column,
        has_whole_ages=participants.has_whole_ages,
        age_column=participants.age_column,
    )


def build_limit_notes(fit: NormedSample, calibration_table: pd.DataFrame) -> list[Note]:
    """Build the notes for every user of the norms. They are saved, so none is about one person."""
    model, age_column = fit.model, fit.participants.age_column
    notes = [
        Note(_describe_age_ranges(model, age_column)),
        *_build_size_notes(fit),
        *_build_design_notes(fit),
        *_build_misfit_notes(calibration_table, age_column or "ages"),
        *_build_tie_notes(model),
    ]
    is_sensitive = model.age_range[0] < FRACTION_SENSITIVE_AGES[model.age_unit]
    if fit.participants.has_whole_ages and is_sensitive and not age_column:
        text = (
            "The sample's ages are whole numbers. Give ages in the same way when scoring: "
            "8 and not 8.9, if everyone aged 8 was entered as 8."
        )
        notes.append(Note(text))
    return notes


def build_sampler_notes(fit: FittedNorms) -> list[Note]:
    """Build the warning, for every user of the norms, if the posterior was poorly sampled."""
    if (ess := fit.selection.posterior.ess.min()) < TARGET_ESS:
        text = (
            f"The sampler reached an effective sample size of only {ess:,.0f}, not {TARGET_ESS:,}, "
            "so the intervals are rough. A simpler curve or family may suit this sample better."
        )
        return [Note(text, "warning")]
    return []


def build_fit_notes(fit: FittedNorms) -> Iterator[Note]:
    """Build the notes that only the person who fits the norms needs."""
    model, scale = fit.model, fit.model.scale
    units = model.family.get_coefficient_units(model.transform)
    if model.curve.is_parametric and units != RawTransform.coefficient_units:
        yield Note(f"The coefficients are in {units}.")
    if scale.lower_is_better:
        yield Note("Lower raw scores are better, so they get the higher percentiles.")
    if scale.ceiling < scale.maximum:
        text, advice = f"Scores pile up at {scale.ceiling:g}, taken as a ceiling.", Message()
        if np.isinf(scale.maximum):
            advice = Message(t"If it is the maximum, state it with {Option('max_score')}.")
        yield Note(text, code="score-ceiling", advice=advice)
    elif np.isinf(scale.maximum) and np.isfinite(sample_ceiling := fit.sample.scale.ceiling):
        advice = Message(t"If it is the maximum, {Option('max_score')} keeps centiles under it.")
        yield Note(f"Scores pile up at {sample_ceiling:g}.", code="score-ceiling", advice=advice)
    if scale.floor > scale.minimum:
        yield Note(f"Scores pile up at {scale.floor:g}, taken as a floor.")
    if len(fit.sample) > MAX_SCREENING_SAMPLE_SIZE:
        yield Note(
            f"The models were screened on {MAX_SCREENING_SAMPLE_SIZE:,} people drawn at random."
        )
    if len(fit.sample) > MAX_EXACT_SAMPLE_SIZE:
        yield Note(
            "The model was fitted to everyone, with the normal approximation to its likelihood."
        )


def _build_exclusion_note(is_excluded: Mask, cause: str, advice: Message) -> Note:
    return Note(
        f"Set aside {format_count(int(is_excluded.sum()), 'row')} with {cause}",
        "warning" if is_excluded.mean() > MAX_EXCLUDED_PROPORTION else "info",
        code="excluded-rows",
        advice=advice,
    )


def _format_candidate(row: pd.Series[str]) -> str:
    return f"{row['curve']} and {row['family']}"


def _format_waic_difference(row: pd.Series[float]) -> str:
    return f"{row['difference']:,.1f} (SE {row['difference_se']:,.1f})"


def _count_group_sizes(fit: NormedSample) -> dict[str, int]:
    codes = range(len(fit.participants.group_labels))
    sizes = [fit.sample.select_rows(fit.sample.female == code).person_count for code in codes]
    return dict(zip(fit.participants.group_labels, sizes, strict=True))


def _describe_sample(fit: NormedSample) -> str:
    model, person_count = fit.model, format_person_count(fit.sample.person_count)
    span = format_age_span(*model.age_range)
    text = f"{person_count} aged {span} {model.age_unit}"
    if age_column := fit.participants.age_column:
        text = f"{person_count} at {age_column} {span}"
    if model.has_both_sexes:
        sizes = (f"{label}: {size:,}" for label, size in reversed(_count_group_sizes(fit).items()))
        return f"{text} (sex {'; '.join(sizes)})."
    label = model.groups[0].label
    return f"{text}." if label == POOLED_LABEL else f"{text}, all {label}."


def _format_group_suffix(group: NormGroup) -> str:
    return "" if group.label == POOLED_LABEL else f" ({group.label})"


def _describe_age_ranges(model: NormModel, age_column: str) -> str:
    valid_ranges = format_list(
        format_age_span(*group.age_range) + _format_group_suffix(group) for group in model.groups
    )
    sparse_ranges = "; ".join(
        format_list(format_age_span(*span) for span in group.sparse_age_ranges)
        + _format_group_suffix(group)
        for group in model.groups
        if group.sparse_age_ranges
    )
    text = f"The norms cover ages {valid_ranges}, in {model.age_unit}."
    if age_column:
        text = f"The norms cover {age_column} {valid_ranges}."
    return f"{text} They rest on few people at {sparse_ranges}." if sparse_ranges else text


def _build_size_notes(fit: NormedSample) -> list[Note]:
    if (person_count := fit.sample.person_count) < MIN_ADEQUATE_SAMPLE_SIZE:
        text = f"With only {person_count} people, percentiles far from the middle are uncertain."
        return [Note(text, "warning")]
    return [
        Note(
            f"The sample has only {format_person_count(size)} of sex {label}, so those norms "
            "borrow their shape from the other sex.",
            "warning",
        )
        for label, size in _count_group_sizes(fit).items()
        if size < MIN_ADEQUATE_GROUP_SIZE
    ]


def _build_design_notes(fit: NormedSample) -> Iterator[Note]:
    """Build the notes on repeated visits, weights, adjustments and sites."""
    participants, sample = fit.participants, fit.sample
    if sample.person_codes is not None:
        yield Note(
            f"The {format_person_count(sample.person_count)} gave {len(sample):,} scores. The "
            "norms use them all, and count the rows of one ID as one person's.",
            code="repeated-ids",
        )
    if participants.survey_weights is not None:
        columns = format_list(margin.column for margin in participants.margins)
        yield Note(
            f"The sample was weighted{f' to the population by {columns}' if columns else ''}."
        )
    if sample.weights is not None:
        is_small = sample.effective_size < MIN_ADEQUATE_SAMPLE_SIZE <= sample.person_count
        yield Note(
            f"The effective sample size is {sample.effective_size:,.0f}, and the intervals allow "
            "for that.",
            "warning" if is_small else "info",
            code="effective-size",
        )
    for adjustment in participants.adjustments:
        if isinstance(adjustment, FactorAdjustment):
            coverage, reference = format_list(adjustment.levels), adjustment.levels[0]
        else:
            minimum, maximum, reference = map(
                adjustment.format_value,
                (adjustment.minimum, adjustment.maximum, adjustment.reference),
            )
            coverage = f"a straight line from {minimum} to {maximum}"
        yield Note(
            f"The norms are adjusted for '{adjustment.column}' ({coverage}), so scoring needs it. "
            f"Curves and centiles that do not name a value are for {reference}.",
            code="adjustment",
        )
    if sites := participants.sites:
        yield Note(
            f"The sample is from {len(sites.labels)} sites. A new site is scored on a wider "
            "distribution, which includes the differences between sites.",
            code="site-effects",
        )


def _build_misfit_notes(calibration_table: pd.DataFrame, age_name: str) -> list[Note]:
    index = find_worst_misfit(*(calibration_table[name].to_numpy() for name in ("gap", "se", "n")))
    if index is None:
        return []
    cell = calibration_table.iloc[index]
    age_band = "Overall" if cell["ages"] == ALL_AGES_LABEL else f"At {age_name} {cell['ages']}"
    text = (
        f"The model does not fit the sample everywhere. {age_band}, {cell['share_under']:.1f}% of "
        f"people fall under centile {cell['centile']:g}."
    )
    return [Note(text, "warning")]


def _build_tie_notes(model: NormModel) -> Iterator[Note]:
    """Build a note for each end of the score's range that many people reach at some age."""
    for adjective, raw_score, is_floor in (
        ("lowest", model.scale.floor, True),
        ("highest", model.scale.ceiling, False),
    ):
        percentage = compute_tied_percentage(model, is_floor=is_floor)
        if percentage >= MIN_NOTED_TIED_PERCENTAGE:
            yield Note(
                f"At some ages, {min(percentage, 99):.0f}% of people get the {adjective} score, "
                f"{raw_score:g}. The test cannot tell them apart, and they share one percentile."
            )
