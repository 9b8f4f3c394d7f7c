"""The verdict, the notes and the reasons of `compare_cases` on several scores."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from faceperc.analyses.compare_cases.messages import describe_participants, format_adjustment
from faceperc.analyses.compare_cases.stated_values import ControlSummary
from faceperc.analyses.score.messages import format_percentage
from faceperc.analyses.score.options import LOWER_IS_BETTER
from faceperc.base.formatting import format_count, format_list, format_standard_score
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.io.cells import quote_values
from faceperc.stats.battery import MIN_PAIR_COUNT, Correlations
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

if TYPE_CHECKING:
    from faceperc.analyses.compare_cases.comparisons import MeasureComparison
    from faceperc.analyses.compare_cases.participants import CaseParticipants
    from faceperc.analyses.compare_cases.profiles import CaseProfiles

FEW_SCORES_REASON = "A profile needs two scores or more."
CORRELATION_REASON = "There is no composite or base rate without valid correlations."
DIRECTION_REASON = "The scores were not combined, as the direction of one is in doubt."


def list_notes(
    table: pd.DataFrame, correlations: Correlations, doubtful_names: Sequence[str]
) -> list[Note]:
    """List the notes on `doubtful_names`, and on the table `correlations`, which is `table`."""
    notes = []
    if doubtful_names:
        example = Option("direction", f"{doubtful_names[-1]}={LOWER_IS_BETTER}")
        text = (
            f"A low score may be the better in {quote_values(doubtful_names, joiner='or')}, to "
            "judge by the headers or by the controls' correlations. Each score was tested as it "
            "stands, and they were not combined."
        )
        advice = Message(
            t"State it, as in {example}, or confirm {Option('direction', 'higher-is-better')}."
        )
        notes.append(Note(text, "warning", code="score-direction", advice=advice))
    if len(unknown := table[table["correlation"].isna()]):
        pairs = format_list(unknown["first"] + ":" + unknown["second"], 3)
        text = (
            f"Base rates and the composite need each pair's correlation, and there is none for "
            f"{pairs}. An estimate takes {MIN_PAIR_COUNT} controls with both scores."
        )
        advice = Message(t"State it with {Option('correlation')}.")
        notes.append(Note(text, code="missing-option", advice=advice))
    elif not correlations.is_valid:
        text = "No scores can have both the stated correlations and the controls' for other pairs."
        advice = Message(t"State every pair in {Option('correlation')}, or none.")
        notes.append(Note(text, "warning", code="invalid-option", advice=advice))
    return notes


def format_verdict(
    participants: CaseParticipants,
    summaries: Sequence[ControlSummary],
    comparisons: Sequence[MeasureComparison],
    profiles: CaseProfiles,
) -> str:
    """State the outcome for one case, or count the outcomes of several, and name the controls."""
    describe = _describe_case if len(profiles.table) == 1 else _describe_cases
    sentences = describe(comparisons, profiles, format_adjustment(participants))
    return " ".join([*sentences, describe_participants(participants, summaries)])


def _describe_case(
    comparisons: Sequence[MeasureComparison], profiles: CaseProfiles, adjustment: str
) -> Iterator[str]:
    profile = profiles.table.iloc[0]
    names = [c.measure_name for c in comparisons if c.rows["p"].iloc[0] < SIGNIFICANCE_LEVEL]
    yield (
        f"The case is significantly {_format_side(profiles)} the controls on "
        f"{len(names) or 'none'} of {format_count(profile['test_count'], 'score')}{adjustment}"
        f"{f': {quote_values(names)}' if names else ''}."
    )
    if pd.notna(profile["reason"]):
        yield profile["reason"]
    else:
        if names:
            base_rate = format_percentage(profile["low_count_base_rate"])
            yield f"Of people like the controls, {base_rate} have that many or more."
        percentile = profile["composite_percentile"]
        relation, percent = (
            ("lower", 100 - percentile) if percentile < 50 else ("higher", percentile)
        )
        composite = format_standard_score(profile["composite_standard_score"], 0)
        yield (
            f"The composite standard score is {composite}, {relation} than that of "
            f"{format_percentage(percent)} of them."
        )
    if len(tested := profiles.differences.dropna(subset="p")):
        yield _describe_differences(tested)


def _describe_differences(differences: pd.DataFrame) -> str:
    allowance = f", allowing for {len(differences)} comparisons" if len(differences) > 1 else ""
    unusual = differences[differences["adjusted_p"] < SIGNIFICANCE_LEVEL].sort_values("p")
    if unusual.empty:
        return f"No difference between the scores is unusual{allowance}."
    ordered = np.where(
        unusual[["difference"]] < 0, unusual[["first", "second"]], unusual[["second", "first"]]
    )
    clauses = format_list(
        (f"in '{weaker}' than in '{stronger}'" for weaker, stronger in ordered), 3
    )
    return f"The case is unusually weaker {clauses}{allowance}."


def _describe_cases(
    comparisons: Sequence[MeasureComparison], profiles: CaseProfiles, adjustment: str
) -> Iterator[str]:
    counts = format_list(
        f"{(c.rows['p'] < SIGNIFICANCE_LEVEL).sum():,} of {c.rows['p'].count():,} in "
        f"'{c.measure_name}'"
        for c in comparisons
    )
    finding = f"{_format_side(profiles)} the controls at p < {SIGNIFICANCE_LEVEL}{adjustment}"
    yield f"The cases who are {finding}: {counts}."
    composite_p = profiles.table["composite_p"].dropna()
    if composite_p.empty:
        yield profiles.table["reason"].mode().iloc[0]
    else:
        yield (
            f"On the composite, {(composite_p < SIGNIFICANCE_LEVEL).sum():,} of "
            f"{len(composite_p):,} are; chance alone would give "
            f"{SIGNIFICANCE_LEVEL * len(composite_p):.1f}."
        )
    if len(smallest_p := profiles.differences["adjusted_p"].dropna().groupby(level=0).min()):
        unusual_count = int((smallest_p < SIGNIFICANCE_LEVEL).sum())
        yield (
            f"Of {len(smallest_p):,}, {unusual_count or 'none'} "
            f"{'has' if unusual_count < 2 else 'have'} an unusual difference between two scores."
        )


def _format_side(profiles: CaseProfiles) -> str:
    if not profiles.has_reversed_measure:
        return "above" if profiles.is_better_side else "below"
    return "better than" if profiles.is_better_side else "poorer than"
