"""The verdict and the notes of `compare_groups`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints
from faceperc.base.formatting import format_list, format_person_count, format_signed
from faceperc.base.interval_formatting import choose_decimal_count, format_with_interval
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.stats.best import MIN_GROUP_SIZE
from faceperc.stats.sampler import TARGET_ESS

TOTAL_SCORE_NAME = "Total score"
# A verdict describes up to this many comparisons, and otherwise counts them.
MAX_DESCRIBED_COMPARISONS = 2
# As a proportion of the HDI's width, about one SE: how far the means may depart from the estimate.
MAX_MEAN_DISCREPANCY = 0.25


def build_exclusion_notes(excluded_count: int, small_levels: Sequence[str]) -> Iterator[Note]:
    """Build the notes on any people without a group or a score, and on any `small_levels`."""
    if excluded_count:
        yield Note(
            f"Left out {format_person_count(excluded_count)} without a group or a usable score."
        )
    if small_levels:
        yield Note(f"Left out groups of under {MIN_GROUP_SIZE}: {format_list(small_levels)}.")


def build_averaging_note(row_count: int, person_count: int) -> Note:
    """Build the note that `row_count` rows were averaged within `person_count` people."""
    return Note(
        f"The {row_count:,} scores are of {format_person_count(person_count)}. Each person counts "
        "once in a group, with the mean of their scores in it. The SDs and d are of those means.",
        code="repeated-ids",
    )


def build_pairing_notes(people: Mapping[str, Ints]) -> Iterator[Note]:
    """Build a note on the groups that share any of their `people` with the first, the reference."""
    reference, *levels = people
    if overlaps := [
        f"{format_person_count(count)} with '{level}'"
        for level in levels
        if (count := len(np.intersect1d(people[reference], people[level])))
    ]:
        yield Note(
            f"By their IDs, the group '{reference}' shares {format_list(overlaps)}. Their scores "
            "are treated as paired, and everyone else's as independent.",
            code="paired-groups",
        )


def build_total_notes(omitted_items: Sequence[str], *, has_score_column: bool) -> Iterator[Note]:
    """Build the notes on a total of items: any `omitted_items`, and any score column not used."""
    if omitted_items:
        yield Note(
            f"The total leaves out items that one group skipped: {format_list(omitted_items)}."
        )
    if has_score_column:
        advice = Message(t"To compare a score column, select it with {Option('score')}.")
        yield Note("The items' total was compared.", code="score-column", advice=advice)


def build_group_note(group_table: pd.DataFrame) -> Note:
    """Build the note with the size, the mean and the SD of each row of `group_table`."""
    phrases = []
    for row in group_table.to_dict("records"):
        digits = choose_decimal_count(row["sd"])
        mean, sd = format_signed(row["mean"], digits), format_signed(row["sd"], digits)
        phrases.append(f"'{row['group']}' has n = {row['n']:,}, mean {mean}, SD {sd}")
    return Note("; ".join(phrases) + ".", "read")


def build_caution_notes(difference_table: pd.DataFrame) -> Iterator[Note]:
    """Build the notes on skew, a low ESS and multiple comparisons in `difference_table`."""
    discrepancies = (difference_table["mean_difference"] - difference_table["difference"]).abs()
    hdi_widths = difference_table["upper"] - difference_table["lower"]
    if (is_skewed := discrepancies > MAX_MEAN_DISCREPANCY * hdi_widths).any():
        mean_differences = format_list(
            f"{format_signed(row['mean_difference'])} for {row['group']}"
            for row in difference_table[is_skewed].to_dict("records")
        )
        yield Note(
            "The scores are skewed or have outliers. The estimate compares the bulk of each group, "
            f"and the plain means differ by another amount: {mean_differences}.",
            "warning",
        )
    if (difference_table["ess"] < TARGET_ESS).any():
        yield Note("The sampler moved slowly, so the intervals' limits are rough.", "warning")
    if len(difference_table) > MAX_DESCRIBED_COMPARISONS:
        yield Note(f"The {len(difference_table)} intervals are not widened for being so many.")


def format_verdict(difference_table: pd.DataFrame, group_column: str) -> str:
    """State which groups in `difference_table` have an HDI that excludes 0."""
    excludes_zero = (difference_table["lower"] > 0) | (difference_table["upper"] < 0)
    if len(difference_table) > MAX_DESCRIBED_COMPARISONS:
        levels = difference_table["group"][excludes_zero]
        outcome = f"{len(levels)}: {format_list(levels)}" if len(levels) else "none"
        return (
            f"Of {len(difference_table)} groups compared with {group_column} "
            f"'{difference_table['reference'][0]}', the 95% HDI of the difference leaves out 0 for "
            f"{outcome}."
        )
    sentences = []
    for row, is_different in zip(difference_table.to_dict("records"), excludes_zero, strict=True):
        relation = "does not clearly differ from"
        if is_different:
            relation = "scores higher than" if row["difference"] > 0 else "scores lower than"
        estimate = format_with_interval(row["difference"], row["lower"], row["upper"], "95% HDI")
        effect_size = f", and d is {format_signed(row['d'])}" if np.isfinite(row["d"]) else ""
        sentences.append(
            f"By {group_column}, '{row['group']}' {relation} '{row['reference']}': the difference "
            f"is {estimate}{effect_size}."
        )
    return " ".join(sentences)
