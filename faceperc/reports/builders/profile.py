"""A battery in reports: one person's profile, and the cohort's section on profiles."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from faceperc.analyses.score.battery import messages
from faceperc.analyses.score.battery.profile import Profile
from faceperc.analyses.score.battery.tables import get_count_columns
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.messages import (
    MAX_TIED_PERCENT,
    format_difference_label,
    format_percentage,
    format_person_finding,
)
from faceperc.analyses.score.result import ScoreResult
from faceperc.base.formatting import (
    format_list,
    format_percentile,
    format_signed,
    format_standard_score,
)
from faceperc.reports.builders.person_charts import build_cutoff_dataset
from faceperc.reports.builders.person_headline import build_headline, is_rated
from faceperc.reports.charts.profile import build_profile_chart
from faceperc.reports.document import Block, Chart, Figures, Table, Text
from faceperc.stats.score_scales import STANDARD_SCALE, get_score_label, to_percentile

MAX_LISTED_DIFFERENCES = 6
"""Every pair of four tests. With more tests, a person's report lists the rarest differences."""
MAX_COUNT_FIGURES = 3
COMPOSITE_LABEL = "Composite score"


def build_profile_blocks(result: ScoreResult, row: int) -> list[Block]:
    """Build the profile of the person at `row`, who has a score on at least one test."""
    profile = result.profile
    assert profile is not None
    blocks: list[Block] = []
    if profile.test_counts[row] > 1:
        blocks += [
            Figures(list(_iterate_figures(profile, row))),
            Text(messages.format_profile_finding(profile, row), is_lead=True),
        ]
    blocks += [_build_chart(profile, row), _build_test_table(profile, row)]
    blocks += [
        Text(format_person_finding(scores, row))
        for scores in profile.battery
        if _needs_sentence(scores, row)
    ]
    if profile.test_counts[row] > 1:
        blocks.append(_build_difference_table(result, profile, row))
    return blocks


def build_cohort_blocks(result: ScoreResult) -> list[Block]:
    """Build the cohort's tables of low scores and of correlations."""
    profile = result.profile
    assert profile is not None
    caption = (
        f"Of the people with all {len(profile.battery)} tests, how many have at least that many "
        "scores at or beyond a cut-off, and the per cent of typical people who do."
    )
    labels = {
        "cutoff": "Cut-off",
        "at_least": "Scores, at least",
        "percent": "Per cent",
        "expected_percent": "Per cent expected",
    }
    counts = result.tables["low_scores"].dropna(axis="columns", how="all")
    blocks: list[Block] = [Table(counts, caption, labels, {"percent": 1, "expected_percent": 1})]
    if any(np.isfinite(profile.correlations.matrix[pair]) for pair in profile.pairs):
        test_labels = {scores.name: scores.instrument.label for scores in profile.battery}
        matrix = result.tables["correlations"].copy()
        matrix.iloc[:, 0] = list(test_labels.values())
        caption = "The correlations of the standard scores, on which higher is always better."
        blocks.append(Table(matrix, caption, test_labels, dict.fromkeys(test_labels, 2)))
    return blocks


def label_profile_columns(profile: Profile) -> dict[str, str]:
    """Return the headings of the score columns that `profile` adds."""
    labels = {"composite_standard_score": "Composite", "difference_p": "Difference p"}
    for resolved in profile.cutoffs:
        count_column, base_rate_column = get_count_columns(resolved)
        labels[count_column] = f"Scores {messages.format_tail(resolved)}"
        labels[base_rate_column] = f"Base rate (%), {resolved.cutoff.label}"
    return labels


def _needs_sentence(scores: InstrumentScores, row: int) -> bool:
    """Return whether the score of `row` is missing, or its percentile alone would mislead."""
    if not scores.is_scored[row] or np.isfinite(scores.get_misfit_percentile(row)):
        return True
    tie_lower, tie_upper = scores.compute_tie_bounds(row)
    return bool(tie_upper - tie_lower > MAX_TIED_PERCENT)


def _iterate_figures(profile: Profile, row: int) -> Iterator[tuple[str, str, str]]:
    if np.isfinite(z := profile.composite[row]):
        scale = f"mean {STANDARD_SCALE.mean:g}, SD {STANDARD_SCALE.sd:g}"
        yield COMPOSITE_LABEL, format_standard_score(STANDARD_SCALE.from_z(z), 0), scale
        # The convention for descriptions covers tests of performance only.
        label = "" if any(map(is_rated, profile.battery)) else get_score_label(z)
        yield "Percentile", format_percentile(float(to_percentile(z))), label
    for index, resolved in enumerate(profile.cutoffs[:MAX_COUNT_FIGURES]):
        count, base_rate = profile.counts[index, row], profile.count_base_rates[index, row]
        detail = ""
        if count and np.isfinite(base_rate):
            detail = f"as many in {format_percentage(100 * base_rate)} of typical people"
        title = f"Scores {messages.format_tail(resolved)}"
        yield title, f"{count:g} of {profile.test_counts[row]}", detail


def _build_chart(profile: Profile, row: int) -> Chart:
    points = []
    for scores in profile.battery:
        if scores.is_scored[row]:
            headline, value = build_headline(scores, row), STANDARD_SCALE.from_z(scores.z[row])
            points.append((scores.instrument.label, value, headline.lower, headline.upper, False))
    if np.isfinite(z := profile.composite[row]):
        points.append((COMPOSITE_LABEL, STANDARD_SCALE.from_z(z), np.nan, np.nan, True))
    frame = pd.DataFrame(points, columns=["label", "value", "lower", "upper", "is_composite"])
    return build_profile_chart(frame, build_cutoff_dataset(profile.battery[0]))


def _build_test_table(profile: Profile, row: int) -> Table:
    rows, labels_by_group = [], defaultdict(list)
    for scores in profile.battery:
        if scores.is_scored[row]:
            headline = build_headline(scores, row)
            labels_by_group[scores.compared_with.iloc[row]].append(scores.instrument.label)
            rows.append(
                {
                    "Test": scores.instrument.label,
                    "Raw score": headline.raw + " (lower is better)" * scores.lower_is_better,
                    "Standard score": headline.standard_score,
                    "95% interval": headline.interval or None,
                    "Percentile": headline.percentile,
                    "Description": headline.label or None,
                }
            )
    # A further column for this would not fit the page.
    caption = " ".join(
        f"{format_list(labels)}: compared with {group}."
        for group, labels in labels_by_group.items()
    )
    return Table(pd.DataFrame(rows, dtype="str").dropna(axis="columns", how="all"), caption)


def _build_difference_table(result: ScoreResult, profile: Profile, row: int) -> Table:
    """Tabulate the differences of `row`, which are those of the rounded standard scores."""
    battery, rounded = profile.battery, np.rint(STANDARD_SCALE.from_z(profile.margins.z[row]))
    pairs = pd.DataFrame(
        [
            (
                format_difference_label(battery[first], battery[second]),
                rounded[first] - rounded[second],
                base_rate,
            )
            for first, second, base_rate in profile.iterate_person_base_rates(row)
        ],
        columns=["label", "difference", "base_rate"],
    )
    caption, has_base_rates = "", pairs["base_rate"].notna().any()
    if len(pairs) > MAX_LISTED_DIFFERENCES:
        adjective = "least common" if has_base_rates else "largest"
        caption = (
            f"These are the {MAX_LISTED_DIFFERENCES} {adjective} of {len(pairs)} differences. "
        )
        pairs = pairs.assign(order=-pairs["difference"].abs()).sort_values(["base_rate", "order"])
    if len(pairs) > 1:
        caption += "The more tests are compared, the more often one difference is large by chance."
    pairs = pairs.head(MAX_LISTED_DIFFERENCES)
    columns = {
        "Difference": pairs["label"],
        "Standard-score points": [format_signed(value, 0) for value in pairs["difference"]],
    }
    if has_base_rates:
        columns["Typical people who differ as much, either way"] = [
            "not known" if np.isnan(base_rate) else format_percentage(100 * base_rate)
            for base_rate in pairs["base_rate"]
        ]
    p_value = result.get_person_values(row).get("difference_p", np.nan)
    if np.isfinite(p_value) and not profile.has_stated_correlations:
        caption = (
            f"Judged by the controls alone, {format_percentage(100 * p_value)} of people differ "
            "as much."
        )
    return Table(pd.DataFrame(columns, dtype="str").reset_index(drop=True), caption)
