"""The findings, notes and reasons of a battery. They describe, and never diagnose."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from faceperc.analyses.score.battery.margins import find_comparable_rows
from faceperc.analyses.score.battery.profile import Profile
from faceperc.analyses.score.cutoffs import ResolvedCutoff
from faceperc.analyses.score.messages import format_difference_label, format_percentage, format_rank
from faceperc.base.arrays import Mask
from faceperc.base.formatting import (
    format_count,
    format_list,
    format_person_count,
    format_signed,
    format_significant_digits,
    format_standard_score,
)
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.stats.battery import MIN_PAIR_COUNT
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

TOO_FEW_TESTS_REASON = "A profile needs scores on two or more tests."
NO_CORRELATION_REASON = "A composite and base rates need the correlations between these tests."


def format_tail(resolved: ResolvedCutoff) -> str:
    """Format the scores that `resolved` selects, as "in the lowest 16%".

    A standard score would not do: 70.3 is printed as 70, and is not at or under −2 SD.
    """
    side, sign = ("lowest", 1) if resolved.is_lower_tail else ("highest", -1)
    percent = 100 * float(ndtr(sign * resolved.cutoff.value))
    return f"in the {side} {format_significant_digits(percent, 2 if percent < 99 else 6)}%"


def format_profile_finding(profile: Profile, row: int) -> str:
    """Describe the composite and the low scores of `row`, which has two tests or more."""
    return " ".join(_iterate_profile_sentences(profile, row))


def _iterate_profile_sentences(profile: Profile, row: int) -> Iterator[str]:
    test_count = profile.test_counts[row]
    for scores, is_present in zip(profile.battery, profile.is_present[row], strict=True):
        if scores.is_scored[row] and not is_present:
            yield f"The {scores.instrument.label} is not counted, as it has no norms for this age."
    if np.isfinite(z := profile.composite[row]):
        yield (
            f"Together, the {test_count} tests give a composite score of "
            f"{format_standard_score(STANDARD_SCALE.from_z(z), 0)}, which is "
            f"{format_rank(float(to_percentile(z)))} of typical people."
        )
    for index, resolved in enumerate(profile.cutoffs):
        count, base_rate = int(profile.counts[index, row]), profile.count_base_rates[index, row]
        verb = "are" if count > 1 else "is"
        text = f"Of the {test_count} scores, {count or 'none'} {verb} {format_tail(resolved)}"
        if count and np.isfinite(base_rate):
            text += f"; {format_percentage(100 * base_rate)} of typical people have as many or more"
        yield f"{text}."


def list_findings(profile: Profile, is_counted: Mask) -> list[str]:
    """Describe the composites of the people in `is_counted`, or the profile of the only one."""
    rows = np.flatnonzero(is_counted & np.isfinite(profile.composite)).tolist()
    if not rows:
        return []
    if is_counted.sum() == 1:
        return [format_profile_finding(profile, rows[0])]
    composites = STANDARD_SCALE.from_z(profile.composite[rows])
    sd_clause = f" and an SD of {composites.std(ddof=1):.1f}" if len(rows) > 1 else ""
    mean = format_standard_score(float(composites.mean()))
    return [f"The composite of {format_person_count(len(rows))} has a mean of {mean}{sd_clause}."]


def iterate_notes(profile: Profile) -> Iterator[Note]:
    """Yield which scores a profile omits, and where its correlations are from."""
    for scores in profile.battery:
        if not find_comparable_rows(scores)[scores.is_scored].all():
            labels = (caution.label for caution in scores.instrument.age_cautions)
            yield Note(
                f"At ages {format_list(labels, joiner='or')} the {scores.instrument.label} "
                "compares a person with people of another age, so it is left out of the "
                "composite, the count of low scores and the differences."
            )
    scored_counts = np.sum([scores.is_scored for scores in profile.battery], axis=0)
    if len(scored_counts) > 1 and scored_counts.max() < 2:
        text = "No row has scores on two tests. For a profile, put a person's tests on one row."
        yield Note(text, "warning")
        return
    matrix, counts = profile.correlations.matrix, profile.correlations.counts
    known_pairs = [pair for pair in profile.pairs if np.isfinite(matrix[pair])]
    if known_pairs:
        values = _format_range([matrix[pair] for pair in known_pairs], 2)
        origin = "as given"
        if not profile.has_stated_correlations:
            origin = f"in {_format_range([counts[pair] for pair in known_pairs], 0)} controls"
        noun = "a correlation" if len(known_pairs) == 1 else "correlations"
        yield Note(
            f"The composite and the base rates rest on the norms, and on {noun} of {values} "
            f"between the tests' standard scores, {origin}."
        )
    if len(known_pairs) < len(profile.pairs):
        yield _build_missing_correlation_note(profile)


def build_control_test_note(profile: Profile, correlation: float, control_count: int) -> Note:
    """State that `difference_p` rests on `control_count` controls."""
    return Note(
        f"The difference ({format_difference_label(*profile.battery)}) is also judged against your "
        f"{format_count(control_count, 'control')}, with a correlation of {correlation:.2f}, by "
        "the revised standardised difference test (two-sided)."
    )


def _build_missing_correlation_note(profile: Profile) -> Note:
    labels = [scores.instrument.label for scores in profile.battery]
    unknown_pairs = [
        f"{labels[first]} with {labels[second]}"
        for first, second in profile.pairs
        if np.isnan(profile.correlations.matrix[first, second])
    ]
    text = "There is no composite and no base rate. Those need the tests' correlations."
    if len(unknown_pairs) < len(profile.pairs):
        text = (
            "A composite or a base rate is blank where it needs the correlation of "
            f"{format_list(unknown_pairs, joiner='or')}."
        )
    if not profile.has_stated_correlations:
        text += f" An estimate needs {MIN_PAIR_COUNT} or more controls with both scores."
    advice = Message(t"Give {Option('correlation')}.")
    if len(profile.test_counts) >= MIN_PAIR_COUNT:
        advice = Message(
            t"Give {Option('correlation')}, or estimate it from the rows in {Option('controls')}."
        )
    return Note(text, code="missing-option", advice=advice)


def _format_range(values: list[float], digits: int) -> str:
    limits = (format_signed(value, digits) for value in (min(values), max(values)))
    return " to ".join(dict.fromkeys(limits))
