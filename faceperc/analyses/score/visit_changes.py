"""How unusual each change is: between a person's visits, or between a test and its retest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score import change_messages as messages
from faceperc.analyses.score.change_options import ChangeSettings
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.messages import merge_test_notes
from faceperc.analyses.score.text_columns import decode_texts
from faceperc.analyses.score.visit_pairs import (
    BASELINE_LABELS,
    FIRST_VISIT,
    SAME_ROW,
    ScorePairs,
    pair_retest,
    pair_visits,
)
from faceperc.analyses.score.visits import Visits, format_test_dates
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.result import Note
from faceperc.data.age_plan import ADULT_YEARS
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.retest import select_regressions
from faceperc.stats.change import RetestRegression
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile
from faceperc.stats.significance import SIGNIFICANCE_LEVEL
from faceperc.stats.true_score import compute_reliable_change

MAX_IMMEDIATE_INTERVAL = 1 / 12
"""In years. Within a month, neither growth nor real change adds much to measurement error."""

KEY_COLUMNS = ["from_row", "row", "test_index", "baseline"]
"""The columns of `Changes.pairs` that locate a change, and that the public table omits."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Changes:
    """Everyone's changes on every test.

    Attributes
    ----------
    pairs : DataFrame
        The rows of `table`, with the `from_row` and the `row` of the two scores, their `test_index`
        in the battery and the `baseline` code.
    columns : mapping
        The score columns that a retest adds.
    settings : tuple of ChangeSettings
        Each test's stated correlation and practice gain.
    """

    pairs: pd.DataFrame
    columns: Mapping[str, Any]
    settings: tuple[ChangeSettings, ...]
    notes: tuple[Note, ...]
    findings: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The table `changes`."""
        return self.pairs.drop(columns=KEY_COLUMNS)

    def select_pairs(self, rows: Ints, test_index: int) -> pd.DataFrame:
        """Select the changes on the test at `test_index` that end at one of `rows`."""
        pairs = self.pairs
        return pairs[np.isin(pairs["row"], rows) & (pairs["test_index"] == test_index)]


def compute_changes(
    battery: Sequence[InstrumentScores],
    visits: Visits | None,
    retest: InstrumentScores | None,
    people: pd.DataFrame,
    settings: Sequence[ChangeSettings],
    *,
    has_retest_age: bool,
) -> Changes | None:
    """Compute the changes between `visits`, and to the `retest` of the first test of `battery`.

    Return None if there are neither visits nor a retest.
    """
    if visits is None and retest is None:
        return None
    frames, columns, notes = [], {}, []
    if visits:
        frames += [
            _judge_pairs(pair_visits(scores, visits), scores, settings[index], index)
            for index, scores in enumerate(battery)
        ]
    if retest:
        frames.append(_judge_pairs(pair_retest(battery[0], retest), battery[0], settings[0], 0))
        columns = _build_retest_columns(frames[-1], battery[0], retest, settings[0], has_retest_age)
        is_error_only = (np.isfinite(columns["change_p"]) & columns["change_reason"].notna()).any()
        notes += messages.list_retest_notes(has_age=has_retest_age, is_error_only=is_error_only)
    pairs = _combine_frames(frames, battery, visits, people)

    findings, notes_by_test = [], []
    is_one_person = (visits.person_count if visits else len(people)) == 1
    for index, scores in enumerate(battery):
        test_pairs = pairs[pairs["test_index"] == index]
        label = scores.instrument.label if len(battery) > 1 else ""
        notes_by_test.append(messages.list_change_notes(test_pairs, scores, settings[index]))
        if len(test_pairs) and is_one_person:
            findings.append(messages.format_latest_change(test_pairs, label, visits))
        elif len(test_pairs):
            steps = test_pairs[test_pairs["baseline"] != FIRST_VISIT]
            findings.append(messages.format_cohort_changes(steps, label))
    return Changes(
        pairs=pairs,
        columns=columns,
        settings=tuple(settings),
        notes=(*notes, *merge_test_notes(battery, notes_by_test)),
        findings=tuple(findings),
    )


def _judge_pairs(
    pairs: ScorePairs, scores: InstrumentScores, settings: ChangeSettings, test_index: int
) -> pd.DataFrame:
    """Tabulate each change of `pairs`, with its percentile or the reason for none."""
    intervals, from_years = pairs.intervals, pairs.from_age / UNITS_PER_YEAR[pairs.age_unit]
    regression: RetestRegression[Any]
    if settings.correlation is None and (saved := scores.instrument.model.retest):
        regression = select_regressions(saved, intervals, from_years, ~pairs.is_practised)
    else:
        stated = np.nan if settings.correlation is None else settings.correlation
        regression = RetestRegression.from_correlation(stated, np.inf)
    correlation = np.full(len(intervals), regression.correlation)
    reasons = {
        messages.GROWTH_REASON: _find_unadjusted_growth(scores, from_years, intervals),
        messages.format_correlation_reason(scores): np.isnan(correlation),
    }
    reason_codes = np.select(list(reasons.values()), range(1, len(reasons) + 1))
    correlation[reason_codes > 0] = np.nan

    # Estimates of θ are shrunk, so their SD is under 1.
    score_sd = STANDARD_SCALE.sd * scores.population_sd
    from_z, to_z = pairs.from_z / scores.population_sd, pairs.to_z / scores.population_sd
    gain = settings.practice_gain / score_sd
    expected_z = regression.predict_retest(from_z, gain, pairs.is_practised)
    expected_z[reason_codes > 0] = np.nan
    deviates = regression.standardize_residual(to_z - expected_z, from_z)
    columns = {
        "from_row": pairs.from_rows,
        "row": pairs.to_rows,
        "test_index": test_index,
        "baseline": pairs.baselines,
        "from_age": pairs.from_age,
        "to_age": pairs.to_age,
        "age_unit": "" if scores.age_column else pairs.age_unit,
        "from_standard_score": STANDARD_SCALE.from_z(pairs.from_z),
        "to_standard_score": STANDARD_SCALE.from_z(pairs.to_z),
        "change": score_sd * (to_z - from_z),
        "expected_change": score_sd * (expected_z - from_z),
        "retest_correlation": correlation,
        "change_percentile": to_percentile(deviates),
        "reason": decode_texts(["", *reasons], reason_codes),
    }
    return pd.DataFrame(columns, copy=False)


def _find_unadjusted_growth(
    scores: InstrumentScores, from_years: Floats, intervals: Floats
) -> Mask:
    """Flag the changes in θ that start below the ages that the item model describes."""
    cautions = () if scores.norm_model else scores.instrument.age_cautions
    min_age = min((caution.max_age for caution in cautions), default=-np.inf)
    return (from_years < min(min_age, ADULT_YEARS)) & (intervals > MAX_IMMEDIATE_INTERVAL)


def _combine_frames(
    frames: Sequence[pd.DataFrame],
    battery: Sequence[InstrumentScores],
    visits: Visits | None,
    people: pd.DataFrame,
) -> pd.DataFrame:
    """Stack `frames` in order of person, test and time, and label each row."""
    pairs = pd.concat(frames, ignore_index=True)
    if visits:
        rows = pairs["row"].to_numpy()
        keys = pairs["baseline"], visits.years[rows], pairs["test_index"], visits.person_codes[rows]
        pairs = pairs.take(np.lexsort(keys)).reset_index(drop=True)
    labels = {"id": people["id"].take(pairs["row"].to_numpy()).reset_index(drop=True)}
    if len(battery) > 1:
        test_labels = [scores.instrument.label for scores in battery]
        labels["test"] = decode_texts(test_labels, pairs["test_index"].to_numpy())
    labels["since"] = decode_texts(BASELINE_LABELS, pairs["baseline"].to_numpy())
    if visits and visits.is_dated.any():
        for name, column in (("from_date", "from_row"), ("to_date", "row")):
            labels[name] = format_test_dates(people, pairs[column].to_numpy())
    return pd.concat([pd.DataFrame(labels), pairs], axis="columns")


def _build_retest_columns(
    pairs: pd.DataFrame,
    baseline: InstrumentScores,
    retest: InstrumentScores,
    settings: ChangeSettings,
    has_retest_age: bool,
) -> dict[str, Any]:
    """Build the score columns of a retest from its `pairs`, whose baseline is `SAME_ROW`.

    An immediate retest with no percentile is tested against measurement error, if that is known.
    """
    assert (pairs["baseline"] == SAME_ROW).all()
    by_row = pairs.set_index("row").reindex(pd.RangeIndex(len(baseline.z)))
    percentile = by_row["change_percentile"].to_numpy()
    intervals = (retest.age - baseline.age) / UNITS_PER_YEAR[baseline.age_unit]
    is_earlier = intervals < 0
    retest_z = np.where(is_earlier, np.nan, retest.z)
    _, error_p = compute_reliable_change(
        baseline.z + settings.practice_gain / STANDARD_SCALE.sd,
        retest_z,
        np.hypot(baseline.standard_error, retest.standard_error),
    )
    is_immediate = (intervals <= MAX_IMMEDIATE_INTERVAL) | (not has_retest_age)
    p_values = np.where(
        np.isnan(percentile) & is_immediate, error_p, np.minimum(percentile, 100 - percentile) / 50
    )
    is_reliable = pd.Series(p_values < SIGNIFICANCE_LEVEL, dtype="boolean")
    return {
        "retest_standard_score": STANDARD_SCALE.from_z(retest_z),
        "retest_reason": retest.reason.mask(is_earlier, messages.EARLIER_RETEST_REASON),
        "retest_caution": retest.join_caution_labels(review_only=True),
        "change": by_row["change"].to_numpy(),
        "change_p": p_values,
        "reliable_change": is_reliable.mask(np.isnan(p_values)),
        "change_percentile": percentile,
        "change_reason": by_row["reason"],
    }
