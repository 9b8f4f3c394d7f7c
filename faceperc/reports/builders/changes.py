"""The parts of the reports of `score` that describe change."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.score import change_messages as messages
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.messages import merge_test_notes
from faceperc.analyses.score.result import ScoreResult
from faceperc.analyses.score.visit_changes import Changes
from faceperc.analyses.score.visit_pairs import FIRST_VISIT, PREVIOUS_VISIT, SAME_ROW
from faceperc.analyses.score.visits import format_test_dates
from faceperc.base.arrays import Ints
from faceperc.base.formatting import format_list, format_p_relation
from faceperc.base.result import Note
from faceperc.reports.document import Block, Heading, Notes, Section, Table, Text
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

_PERCENTILE_CAPTION = (
    "A change is in standard-score points. Its percentile compares the later score with those of "
    "people who had the same earlier score, as very low and very high scores tend to move toward "
    f"the average. From {messages.TAIL_PERCENT:g} to {100 - messages.TAIL_PERCENT:g} is usual."
)
_VISIT_LABELS = {
    "raw": "Raw score",
    "change": "Change since previous",
    "change_percentile": "Its percentile",
    "total": "Change since first",
    "total_percentile": "Its percentile ",
}
_COHORT_LABELS = {
    "from_standard_score": "From score",
    "to_standard_score": "To score",
}


def build_change_section(result: ScoreResult) -> Section:
    """Build the cohort's section on change."""
    assert result.changes is not None
    return Section("Changes", partial(_build_cohort_blocks, result.changes))


def build_change_blocks(result: ScoreResult, row: int) -> list[Block]:
    """Build the blocks on the visits and the retest of the person at `row`, if there are any."""
    if (changes := result.changes) is None:
        return []
    rows = result.visits.get_rows(row) if result.visits else np.array([row])
    blocks: list[Block] = []
    if len(rows) > 1:
        method_notes = []
        for index, scores in enumerate(result.battery):
            pairs = changes.select_pairs(rows, index)
            pairs = pairs[pairs["baseline"] != SAME_ROW]
            method_notes.append(
                list(map(Note, _iterate_method_texts(pairs, scores, changes, index)))
            )
            if scores.is_scored[rows].any():
                blocks += _iterate_visit_blocks(result, scores, pairs, rows)
        notes = list(merge_test_notes(result.battery, method_notes))
        if changes.pairs["change_percentile"][changes.pairs["row"].isin(rows)].notna().any():
            notes.insert(0, Note(_PERCENTILE_CAPTION))
        blocks += [Notes(notes)] * bool(notes)
    if changes.columns:
        blocks += _iterate_retest_blocks(result, changes, row)
    return blocks


def _build_cohort_blocks(changes: Changes) -> list[Block]:
    table = changes.table
    if table.empty:
        return [Text("No one has scores at two visits on one test.")]
    unit = table["age_unit"].iloc[0]
    labels = {f"{end}_age": f"{end.capitalize()} age ({unit})" for end in ("from", "to") if unit}
    digits = dict.fromkeys(["from_age", "to_age", "change"], 1)
    # The exports have these columns. Here they would move the percentile to another page.
    omitted = ["age_unit", "expected_change", "retest_correlation", "reason"]
    shown = table.drop(columns=omitted).dropna(axis="columns", how="all")
    build_table = partial(Table, labels=_COHORT_LABELS | labels, digits=digits)
    if "change_percentile" not in shown:
        return [build_table(shown, "A change is in standard-score points.")]
    blocks: list[Block] = []
    if len(unusual := shown[messages.is_unusual(shown["change_percentile"])]):
        unusual = unusual.sort_values("change_percentile", ignore_index=True)
        blocks += [Heading("Unusual changes"), build_table(unusual, "The lowest come first.")]
    return [*blocks, Heading("All changes"), build_table(shown, _PERCENTILE_CAPTION)]


def _iterate_visit_blocks(
    result: ScoreResult, scores: InstrumentScores, pairs: pd.DataFrame, rows: Ints
) -> Iterator[Block]:
    """Yield the heading, finding, table and notes of one test at one person's `rows`."""
    assert result.visits is not None
    label = scores.instrument.label if len(result.battery) > 1 else ""
    yield Heading(f"{label} at each visit" if label else "Each visit")
    if len(pairs):
        yield Text(messages.format_latest_change(pairs, label, result.visits))

    table = pd.DataFrame(
        {
            "visit": np.arange(1, len(rows) + 1),
            "age": result.visits.age[rows],
            # Totals on different items cannot be compared.
            "raw": np.nan if scores.has_item_norms else scores.raw[rows],
            "standard_score": STANDARD_SCALE.from_z(scores.z[rows]),
            "percentile": to_percentile(scores.z[rows]),
        },
        index=rows,
    )
    if result.visits.is_dated[rows[0]]:
        table.insert(1, "date", format_test_dates(result.people, rows).tolist())
    for name, baseline in (("change", PREVIOUS_VISIT), ("total", FIRST_VISIT)):
        by_row = pairs[pairs["baseline"] == baseline].set_index("row")
        # The difference of the printed scores, so that the table adds up.
        table[name] = by_row["to_standard_score"].round() - by_row["from_standard_score"].round()
        table[f"{name}_percentile"] = by_row["change_percentile"]
    age_title = scores.instrument.model.metadata.format_age_title(result.visits.age_unit)
    yield Table(
        table.dropna(axis="columns", how="all").reset_index(drop=True),
        labels=_VISIT_LABELS | {"age": age_title},
        digits={"age": 1, "standard_score": 0},
    )
    if notes := list(_iterate_visit_notes(scores, rows)):
        yield Notes(notes)


def _iterate_method_texts(
    pairs: pd.DataFrame, scores: InstrumentScores, changes: Changes, test_index: int
) -> Iterator[str]:
    """Yield how the percentiles of `pairs` were computed, and why any is blank."""
    if pairs["change_percentile"].notna().any():
        yield messages.format_method(scores, changes.settings[test_index])
        yield from messages.list_method_limits(pairs, scores, changes.settings[test_index])
    for reason in pairs["reason"].dropna().unique():
        subject = "Some changes have" if pairs["reason"].isna().any() else "The change has"
        yield f"{subject} no percentile. {reason}"


def _iterate_visit_notes(scores: InstrumentScores, rows: Ints) -> Iterator[Note]:
    """Yield why a visit has no score, and the doubts about the data of the others."""
    for number, row in enumerate(rows, start=1):
        if not scores.is_scored[row]:
            yield Note(f"Visit {number}: {scores.reason.iloc[row]}")
    for caution in scores.cautions:
        numbers = 1 + np.flatnonzero(caution.is_affected[rows] & scores.is_scored[rows])
        if caution.needs_review and len(numbers):
            noun = "Visits" if len(numbers) > 1 else "Visit"
            yield caution.to_note(f"{noun} {format_list(numbers)}: ")


def _iterate_retest_blocks(result: ScoreResult, changes: Changes, row: int) -> Iterator[Block]:
    scores, values = result.battery[0], result.get_person_values(row)
    pairs = changes.select_pairs(np.array([row]), 0)
    pairs = pairs[pairs["baseline"] == SAME_ROW]
    if pairs.empty:
        if isinstance(reason := values["retest_reason"], str):
            yield from (Heading("The retest"), Text(f"The retest was not scored. {reason}"))
        return
    sentences = [messages.format_latest_change(pairs, "", None)]
    if np.isnan(values["change_percentile"]) and np.isfinite(p_value := values["change_p"]):
        relation = "more than" if values["reliable_change"] else "within"
        sentences.append(
            f"For an immediate retest, that is {relation} measurement error "
            f"(p {format_p_relation(p_value)})."
        )
    if isinstance(caution_labels := values["retest_caution"], str):
        sentences.append(f"The retest is marked “{caution_labels}”.")
    yield from (Heading("The retest"), Text(" ".join(sentences)))
    texts = [_PERCENTILE_CAPTION] * bool(np.isfinite(values["change_percentile"]))
    yield Notes([Note(" ".join([*texts, *_iterate_method_texts(pairs, scores, changes, 0)]))])
