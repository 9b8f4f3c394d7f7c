"""The tables of `score`: everyone's scores, and each test's summaries of the cohort."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.block_scores import BlockScores
from faceperc.analyses.score.controls import LabCheck
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.text_columns import decode_texts, join_labels
from faceperc.base.lazy_tables import LazyTables
from faceperc.data.sample import Sample
from faceperc.io.column_names import find_first_column, find_role_columns
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

DEFAULT_GROUP = "everyone"
BLANK_GROUP = "(blank)"
HISTOGRAM_BIN_WIDTH = 5
MIN_BINNED_SCORE, MAX_BINNED_SCORE = 30, 170
"""Standard scores outside these limits are counted in the end bins."""

_EXAMINER_COLUMN_NAMES = "examiner tester testedby administeredby clinician experimenter"


def build_tables(
    input_table: pd.DataFrame,
    score_columns: pd.DataFrame,
    people: pd.DataFrame,
    battery: Sequence[InstrumentScores],
    lab_checks: Mapping[InstrumentScores, LabCheck],
    joint_tables: Mapping[str, Callable[[], pd.DataFrame]],
) -> LazyTables:
    """Build the `scores` table, and defer all others until they are accessed."""
    identifiers = select_identifiers(people)
    tables: dict[str, pd.DataFrame | Callable[[], pd.DataFrame]] = {
        "scores": _append_score_columns(input_table, score_columns),
        **joint_tables,
    }
    for scores in battery:
        prefix = scores.prefix
        tables[f"{prefix}cohort"] = partial(_build_cohort_table, scores, identifiers)
        tables[f"{prefix}cutoffs"] = partial(_build_cutoff_table, scores)
        tables[f"{prefix}beyond"] = partial(_build_beyond_table, scores, identifiers)
        tables[f"{prefix}second_look"] = partial(_build_review_table, scores, identifiers)
        if scores.blocks:
            tables[f"{prefix}blocks"] = partial(_build_block_table, scores.blocks, identifiers)
        if scores in lab_checks:
            tables[f"{prefix}lab_check"] = lab_checks[scores].table
    return LazyTables(tables)


def build_score_columns(
    battery: Sequence[InstrumentScores], comparison_columns: Mapping[str, Any]
) -> pd.DataFrame:
    """Build the columns that scoring appends to the input: each test's, then the comparison's."""
    columns = {
        scores.prefix + name: values
        for scores in battery
        for name, values in _build_instrument_columns(scores).items()
    }
    return pd.DataFrame({**columns, **comparison_columns}, copy=False)


def build_people_table(sample: Sample, group: str | None, examiner: str | None) -> pd.DataFrame:
    """Build each row's `id`, and where known its `group`, `examiner`, `birth` and `tested`.

    `group` is a column of `sample`, and `examiner` a name that overrides any column of examiners.
    """
    column_names = list(sample.table.columns)
    columns: dict[str, Any] = {"id": sample.ids.array}
    if group:
        groups = sample.read_groups(group)
        codes = np.where(groups.codes < 0, len(groups.levels), groups.codes)
        columns["group"] = pd.Categorical.from_codes(codes, pd.Index([*groups.levels, BLANK_GROUP]))
    if examiner:
        columns["examiner"] = examiner
    elif examiner_column := find_first_column(column_names, _EXAMINER_COLUMN_NAMES):
        columns["examiner"] = sample.table[examiner_column]
    for role in ("birth", "tested"):
        if role_columns := find_role_columns(column_names, role):
            columns[role] = sample.table[role_columns[0]]
    return pd.DataFrame(columns, index=sample.table.index)


def select_identifiers(people: pd.DataFrame) -> pd.DataFrame:
    """Select the `id` column of `people`, and `group` if the cohort is split."""
    return people[people.columns.intersection(["id", "group"])]


def build_histogram_table(scores: InstrumentScores, people: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the `percent` of each `group` with a standard score from `start` to `end`."""
    standard_scores = np.clip(
        STANDARD_SCALE.from_z(scores.z), MIN_BINNED_SCORE, MAX_BINNED_SCORE - 1
    )
    bin_starts = standard_scores // HISTOGRAM_BIN_WIDTH * HISTOGRAM_BIN_WIDTH
    bins = pd.DataFrame({"group": people.get("group", DEFAULT_GROUP), "start": bin_starts})
    bins = bins[scores.is_counted].dropna()
    proportions = bins.groupby("group", observed=True)["start"].value_counts(normalize=True)
    table = (100 * proportions).rename("percent").reset_index()
    return table.assign(end=table["start"] + HISTOGRAM_BIN_WIDTH)


def _append_score_columns(input_table: pd.DataFrame, score_columns: pd.DataFrame) -> pd.DataFrame:
    """Append `score_columns` to `input_table`. A duplicate input name gets the suffix "_input"."""
    reserved_names, new_names = {*input_table.columns, *score_columns.columns}, {}
    for name in input_table.columns.intersection(score_columns.columns):
        new_names[name] = name
        while new_names[name] in reserved_names:
            new_names[name] += "_input"
    return pd.concat([input_table.rename(columns=new_names), score_columns], axis="columns")


def _build_instrument_columns(scores: InstrumentScores) -> dict[str, Any]:
    is_scored = scores.is_scored
    columns: dict[str, Any] = {
        "standard_score": STANDARD_SCALE.from_z(scores.z),
        "percentile": to_percentile(scores.z),
        "compared_with": scores.compared_with.where(is_scored),
        "reason": scores.reason,
        **scores.model_columns,
    }
    # A substitute for age, such as the school grade, has no unit.
    if scores.norm_model and not scores.age_column:
        has_age = np.isfinite(scores.age)
        columns["age_unit"] = decode_texts(["", scores.age_unit], has_age.astype(np.int64))
    columns["score_used"] = np.where(is_scored, scores.raw, np.nan)
    columns["caution"] = scores.join_caution_labels()
    for resolved in scores.cutoffs:
        if resolved.cutoff.is_in_sds and not scores.has_item_norms:
            columns[f"raw_at_{resolved.cutoff.name}"] = np.where(is_scored, resolved.raw, np.nan)
        if resolved.probability is not None:
            columns[resolved.cutoff.probability_column] = resolved.probability
    return columns


def _build_headline_table(scores: InstrumentScores, identifiers: pd.DataFrame) -> pd.DataFrame:
    return identifiers.assign(
        score_used=scores.raw,
        standard_score=STANDARD_SCALE.from_z(scores.z),
        percentile=to_percentile(scores.z),
    )


def _build_cohort_table(scores: InstrumentScores, identifiers: pd.DataFrame) -> pd.DataFrame:
    """Summarize each group's standard scores, and count its people beyond each cut-off."""
    flags = {resolved.cutoff.count_column: resolved.is_beyond for resolved in scores.cutoffs}
    table = _build_headline_table(scores, identifiers)
    table = table.assign(group=identifiers.get("group", DEFAULT_GROUP), **flags)[scores.is_counted]
    groups = table.groupby("group", observed=True)
    summary = groups["standard_score"].agg(n="size", scored="count", mean="mean", sd="std")
    cohort: pd.DataFrame = summary.join(groups[list(flags)].sum()).reset_index()
    return cohort.astype({"group": "str"})


def _build_cutoff_table(scores: InstrumentScores) -> pd.DataFrame:
    """Tabulate each cut-off's position, if it is common to all, and the per cent beyond it."""
    is_scored = scores.is_scored & scores.is_counted
    scored_count = max(int(is_scored.sum()), 1)
    return pd.DataFrame(
        {
            "cutoff": resolved.cutoff.label,
            "side": "low" if resolved.is_lower_tail else "high",
            "standard_score": resolved.standard_score,
            "raw": np.nan if np.ndim(resolved.raw) else resolved.raw,
            "n": int(resolved.is_beyond[is_scored].sum()),
            "percent": 100 * resolved.is_beyond[is_scored].sum() / scored_count,
            "expected_percent": 100 * resolved.compute_expected_proportion(is_scored),
        }
        for resolved in scores.cutoffs
    )


def _build_beyond_table(scores: InstrumentScores, identifiers: pd.DataFrame) -> pd.DataFrame:
    """List the people at or beyond any cut-off, by ascending standard score."""
    flags = {resolved.cutoff.label: resolved.is_beyond for resolved in scores.cutoffs}
    table = _build_headline_table(scores, identifiers)
    table["beyond"] = join_labels(flags, len(table), ", ")
    table = table[scores.is_counted]
    return table.dropna(subset="beyond").sort_values("standard_score", ignore_index=True)


def _build_review_table(scores: InstrumentScores, identifiers: pd.DataFrame) -> pd.DataFrame:
    """List the people with a caution that needs review."""
    table = _build_headline_table(scores, identifiers)
    if "total_percentile" in scores.model_columns and scores.has_responses:
        table["total_percentile"] = scores.model_columns["total_percentile"]
    table["because"] = scores.join_caution_labels(review_only=True)
    return table.dropna(subset="because").reset_index(drop=True)


def _build_block_table(blocks: BlockScores, identifiers: pd.DataFrame) -> pd.DataFrame:
    return identifiers.assign(**blocks.columns)
