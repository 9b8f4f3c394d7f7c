"""The findings, notes and reasons of `score`. They describe, and never diagnose.

The cautions' texts are in `cautions`, each beside its condition.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faceperc.analyses.score.cutoffs import Cutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Floats
from faceperc.base.formatting import (
    format_count,
    format_list,
    format_person_count,
    format_signed,
    format_significant_digits,
    format_standard_score,
)
from faceperc.base.message import Command, Message, Option
from faceperc.base.result import Note
from faceperc.data.scores import NO_SCORE
from faceperc.norms.model import SEXES, NormModel, ScoreScale
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile
from faceperc.stats.true_score import compute_min_reliable_change

if TYPE_CHECKING:
    from faceperc.analyses.score.controls import LabCheck

MAX_TIED_PERCENT = 15
"""If more of the population has the same score, "higher than" its mid-rank would be untrue."""

MISSING_CODE_REASON = "The score looks like a code for no score."
NO_RESPONSES_REASON = "No responses."
TOO_FEW_RESPONSES_REASON = "Too few responses to place this person."
INCOMPLETE_TOTAL_REASON = "Some items are blank, so there is no total."


# Findings


def list_findings(
    battery: Sequence[InstrumentScores], lab_checks: Mapping[InstrumentScores, LabCheck]
) -> tuple[str, ...]:
    """List each test's finding, followed by that of its lab check if there is one."""
    findings = []
    for scores in battery:
        first_row, *other_rows = np.flatnonzero(scores.is_counted)[:2].tolist()
        findings.append(
            _format_cohort_finding(scores)
            if other_rows
            else format_person_finding(scores, first_row)
        )
        if scores in lab_checks:
            findings.append(_format_lab_finding(scores, lab_checks[scores]))
    return tuple(findings)


def format_percentage(percent: float) -> str:
    """Format `percent` as a whole number, but never as 0% or 100%."""
    if percent >= 99.5:
        return "at least 99%"
    return "under 1%" if percent < 0.5 else f"{percent:.0f}%"


def format_rank(percentile: float, lower_word: str = "lower", higher_word: str = "higher") -> str:
    """Format `percentile` as "lower than 97%" or "higher than 60%"."""
    if percentile < 50:
        return f"{lower_word} than {format_percentage(100 - percentile)}"
    return f"{higher_word} than {format_percentage(percentile)}"


def format_person_finding(scores: InstrumentScores, row: int) -> str:
    """Describe the headline score of `row` relative to its reference population."""
    subject = f"{scores.instrument.label} score" if _is_named(scores) else "score"
    if not scores.is_scored[row]:
        reason = scores.reason.iloc[row]
        return f"There is no {subject}." + f" {reason}" * (reason != NO_SCORE)
    lower_word, higher_word = ("worse", "better") if scores.lower_is_better else ("lower", "higher")

    percentile = float(to_percentile(scores.z[row : row + 1])[0])
    population = scores.compared_with.iloc[row]
    tie_lower, tie_upper = scores.compute_tie_bounds(row)
    if (tied_percent := tie_upper - tie_lower) > MAX_TIED_PERCENT:
        comparative, percent = (
            (lower_word, 100 - tie_upper) if percentile < 50 else (higher_word, tie_lower)
        )
        return (
            f"This {subject} is shared by {format_percentage(tied_percent)} of {population}, "
            f"and is {comparative} than that of {format_percentage(percent)}."
        )
    finding = (
        f"This {subject} is {format_rank(percentile, lower_word, higher_word)} of {population}."
    )
    if np.isnan(total_percentile := scores.get_misfit_percentile(row)):
        return finding
    return (
        f"{finding} The pattern of answers is unusual, and the total alone is "
        f"{format_rank(total_percentile, lower_word, higher_word)}."
    )


def _is_named(scores: InstrumentScores) -> bool:
    return bool(scores.instrument.name or scores.prefix)


def _format_cohort_finding(scores: InstrumentScores) -> str:
    is_counted, row_count = scores.is_counted, len(scores.z)
    scored_count, person_count = int(scores.is_scored[is_counted].sum()), int(is_counted.sum())
    test_clause = f" on the {scores.instrument.label}" if _is_named(scores) else ""
    if not scored_count:
        return f"None of the {row_count:,} rows could be scored{test_clause}. Each has its reason."
    if scores.is_latest is not None:
        test_clause += ", each at their latest visit"
    subject = format_person_count(person_count)
    if scored_count < person_count:
        subject = f"{scored_count:,} of {subject}"
    mean = format_standard_score(float(np.nanmean(STANDARD_SCALE.from_z(scores.z[is_counted]))))
    cutoff_counts = format_list(
        f"{resolved.is_beyond[is_counted].sum():,} at or beyond {resolved.cutoff.label}"
        for resolved in scores.cutoffs
    )
    return f"{subject} scored{test_clause}: a mean standard score of {mean}, with {cutoff_counts}."


def _format_lab_finding(scores: InstrumentScores, lab_check: LabCheck) -> str:
    norms = f"{scores.instrument.label} norms"
    controls, mean = format_count(lab_check.control_count, "control"), lab_check.mean
    if lab_check.misfits:
        return (
            f"The {norms} do not fit your {controls}: {format_list(lab_check.misfits)}. "
            "Fit your own norms, or test cases against these controls."
        )
    estimates = (
        f"their mean standard score is {mean.estimate:.1f} (95% interval {mean.lower:.1f} to "
        f"{mean.upper:.1f}), and their SD is {lab_check.sd.estimate:.1f}"
    )
    if lab_check.is_inconclusive:
        return (
            f"Your {controls} show no clear misfit of the {norms}, but are too few to rule one "
            f"out: {estimates}."
        )
    return f"The {norms} fit your {controls}: {estimates}."


def format_moment_misfit(statistic: str, estimate: float) -> str:
    """Describe the controls' mean or SD, as a clause of the lab check's finding."""
    return f"their {statistic} is {estimate:.1f}"


def format_tail_misfit(cutoff: Cutoff, percent: float) -> str:
    """Describe the `percent` of controls beyond `cutoff`, as a clause of the finding."""
    return f"{percent:.0f}% are beyond {cutoff.label}"


def format_drift_misfit(slope: float) -> str:
    """Describe the controls' `slope` on age, as a clause of the lab check's finding."""
    return f"their scores drift by {format_signed(slope)} points a year of age"


def format_reference_groups(
    model: NormModel, sex_labels: tuple[str, ...], age_column: str
) -> tuple[list[str], list[str], str]:
    """Name the reference group of adults by sex code, of children by sex code, and without sex."""
    weighting = " (both sexes' norms, equally weighted)" if model.has_both_sexes else ""
    age_text = f"at this {age_column}" if age_column else "this age"
    unknown_sex_text = f"people {age_text}{weighting}"
    if sex_labels == SEXES:
        adult_texts = [f"men {age_text}", f"women {age_text}"]
        return adult_texts, [f"boys {age_text}", f"girls {age_text}"], unknown_sex_text
    texts = [f"people {age_text} (sex {label})" for label in sex_labels]
    return texts, texts, unknown_sex_text


def format_difference_label(first: InstrumentScores, second: InstrumentScores) -> str:
    """Name the difference `first` − `second` by the two instruments' labels."""
    return f"{first.instrument.label} less {second.instrument.label}"


# Reasons for a missing score


def format_age_reason(model: NormModel, group_index: int, age_range: str) -> str:
    """State that an age is outside `age_range`, which is that of the group at `group_index`."""
    label = model.groups[group_index].label
    if label in SEXES:
        norms = f"{label} norms"
    else:
        norms = f"norms for sex {label}" if model.has_both_sexes else "norms"
    return f"The age is outside the {norms} ({age_range})."


def format_sex_reason(sex_label: str) -> str:
    """State that the norms cover only `sex_label`."""
    return f"These norms are for {sex_label} people only."


def format_score_reason(raw: float, scale: ScoreScale) -> str:
    """State that `raw` is outside the limits of `scale`, or else that it is implausible."""
    subject = f"The score {format_significant_digits(raw, 10)} is"
    if raw < scale.minimum:
        return f"{subject} under the minimum of {format_significant_digits(scale.minimum)}."
    if raw > scale.maximum:
        return f"{subject} over the maximum of {format_significant_digits(scale.maximum)}."
    return f"{subject} far outside the norms at every age. Check it for a typing error."


# Notes


def list_general_notes(
    sample_notes: Sequence[Note],
    battery: Sequence[InstrumentScores],
    comparison_notes: Sequence[Note],
) -> tuple[Note, ...]:
    """List the notes that hold for everyone, without those on how the input was read."""
    warning = "This model was fitted to simulated data. Do not use it to judge a real person."
    return (
        *(note for note in sample_notes if note.level != "read"),
        *merge_test_notes(battery, [scores.notes for scores in battery]),
        *comparison_notes,
        *(
            Note(warning, "warning")
            for scores in battery
            if scores.instrument.model.metadata.is_simulated
        ),
    )


def merge_test_notes(
    battery: Sequence[InstrumentScores], notes_by_test: Sequence[Sequence[Note]]
) -> Iterator[Note]:
    """Yield each distinct note of the tests. Among several, it names those that it is about."""
    labels_by_note = defaultdict(list)
    for scores, notes in zip(battery, notes_by_test, strict=True):
        for note in notes:
            labels_by_note[note].append(scores.instrument.label)
    for note, labels in labels_by_note.items():
        is_common = len(labels) >= len(battery)
        yield note if is_common else replace(note, text=f"{format_list(labels)}: {note.text}")


def list_all_notes(
    sample_notes: Sequence[Note],
    battery: Sequence[InstrumentScores],
    lab_checks: Mapping[InstrumentScores, LabCheck],
    general_notes: Sequence[Note],
) -> tuple[Note, ...]:
    """List the distinct notes of a result, with the most consequential first."""
    notes = [_build_misfit_note(scores) for scores, check in lab_checks.items() if check.misfits]
    for scores in battery:
        notes += _iterate_count_notes(scores, is_labelled=len(battery) > 1)
    notes += general_notes
    notes += [
        Note(f"Conditions of the {scores.instrument.label} norms. {conditions}")
        for scores in battery
        if (conditions := scores.instrument.model.metadata.conditions)
    ]
    return tuple(dict.fromkeys([*notes, *sample_notes]))


def _build_misfit_note(scores: InstrumentScores) -> Note:
    advice = Message(
        t"Use {Command('adapt', 'adapt_norms')} to adapt the norms to them, "
        t"{Command('norm', 'fit_norms')} to fit norms to them, or "
        t"{Command('case', 'compare_cases')} to test cases against them."
    )
    norms = f"{scores.instrument.label} norms"
    text = f"Your controls can be the reference sample in place of the {norms}."
    return Note(text, code="norms-misfit", advice=advice)


def _iterate_count_notes(scores: InstrumentScores, *, is_labelled: bool) -> Iterator[Note]:
    """Yield a note on the unscored rows, and one for each caution that applies to anyone."""
    test_prefix = f"{scores.instrument.label}, " if is_labelled else ""
    is_scored, is_cohort = scores.is_scored, len(scores.z) > 1
    if is_cohort and (unscored_count := int((~is_scored).sum())):
        reason_counts = scores.reason.value_counts()
        heading = "The reason" if len(reason_counts) == 1 else "The commonest reason"
        verb = "stay" if unscored_count > 1 else "stays"
        yield Note(
            f"{test_prefix}{format_count(unscored_count, 'row')} could not be scored, and {verb} "
            f"in the table. {heading}: “{reason_counts.index[0]}”"
        )
    for caution in scores.cautions:
        if row_count := int((caution.is_affected & is_scored).sum()):
            subject = format_person_count(row_count)
            if scores.is_latest is not None:
                subject = format_count(row_count, "visit")
            prefix = f"{test_prefix}{subject} marked “{caution.label}”. "
            yield caution.to_note(prefix if is_cohort else "")


def build_reliability_note(reliability: float | None) -> Note:
    """State the measurement error that `reliability` implies, or that it is unknown."""
    if reliability is None:
        return Note(
            "These norms come with no reliability, so the score's margin of error is unknown. A "
            "second testing may differ by several points by chance alone."
        )
    min_change = STANDARD_SCALE.sd * compute_min_reliable_change(reliability)
    return Note(
        f"Measurement error rests on the reliability given, {reliability:g}. An immediate retest "
        f"must differ by {min_change:.0f} standard-score points or more to exceed that error."
    )


def build_missing_code_note(values: Floats) -> Note:
    """State that `values` were taken as missing-value codes."""
    codes = tuple(f"{value:g}" for value in values)
    text = f"Scores that look like a missing-value code were not scored: {format_list(codes)}."
    advice = Message(t"To declare them, use {Option('missing', codes)}.")
    return Note(text, code="missing-code", advice=advice)


def build_subset_note(item_count: int) -> Note:
    """State that the totals are out of `item_count` trials."""
    return Note(f"These are totals of {item_count} of the test's trials.")


def build_ceiling_note(
    cutoff: Cutoff, standard_error: float, max_theta: float, max_theta_lower: float
) -> Note:
    """State the `standard_error` at `cutoff`, and the θ of a perfect score with its lower limit."""
    return Note(
        f"The test's ceiling leaves the cut-off at {cutoff.label} imprecise: the SE there is "
        f"{standard_error:.2f}, and full marks give θ = {max_theta:.2f}, with a 95% interval "
        f"from {max_theta_lower:.2f}."
    )
