"""The tables of `compare_cases`."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from faceperc.analyses.compare_cases.comparisons import DifferenceComparison, MeasureComparison
from faceperc.analyses.compare_cases.participants import (
    CONTROL_LABEL,
    LABEL_COLUMNS,
    CaseMeasure,
    CaseParticipants,
)
from faceperc.analyses.compare_cases.profiles import CaseProfiles
from faceperc.analyses.compare_cases.stated_values import ControlSummary
from faceperc.analyses.score.options import LOWER_IS_BETTER
from faceperc.stats.score_scales import STANDARD_SCALE

_MEASURE_PREFIXES = ("", "second_")
_DIFFERENCE_PREFIX = "gap_"


def build_test_table(
    comparisons: Sequence[MeasureComparison], difference: DifferenceComparison | None
) -> pd.DataFrame:
    """Concatenate the rows of `comparisons`, and then those of any `difference`."""
    test_tables = [comparison.rows for comparison in comparisons]
    if difference:
        test_tables.append(difference.rows)
    return pd.concat(test_tables, ignore_index=True)


def build_group_table(
    participants: CaseParticipants, summaries: Sequence[ControlSummary]
) -> pd.DataFrame:
    """Build the descriptive statistics of each measure and group, with the controls first."""
    labels = participants.labels
    row_order = labels.index[participants.is_control].union(labels.index, sort=False)
    measure_tables = []
    for measure, summary in zip_longest(participants.measures, summaries):
        scores = labels.assign(score=measure.values).loc[row_order].groupby("group", sort=False)
        table = pd.DataFrame(
            scores["score"].agg(n="count", mean="mean", sd="std", lowest="min", highest="max")
        )
        if summary:
            control_row = {"n": summary.control_count, "mean": summary.mean, "sd": summary.sd}
            table = pd.concat([pd.DataFrame(control_row, index=[CONTROL_LABEL]), table])
        measure_tables.append(table.rename_axis("group").reset_index().assign(measure=measure.name))
    return pd.concat(measure_tables, ignore_index=True)


def build_profile_tables(
    test_table: pd.DataFrame,
    comparisons: Sequence[MeasureComparison],
    profiles: CaseProfiles,
    measures: Sequence[CaseMeasure],
) -> dict[str, pd.DataFrame]:
    """Build the tables of several scores. `tests` gains `direction` and `standard_score`."""
    case_count, summary = len(profiles.table), profiles.table
    directions = [LOWER_IS_BETTER if m.lower_is_better else "higher-is-better" for m in measures]
    test_table = test_table.assign(
        direction=np.repeat(directions, case_count),
        standard_score=STANDARD_SCALE.from_z(profiles.deviates.T.ravel()),
    )
    z_columns = {f"{comparison.measure_name} z": comparison.rows["z"] for comparison in comparisons}
    summary_columns = summary[["low_count", "composite_standard_score", "reason"]]
    return {
        "tests": test_table,
        "cases": summary.filter(LABEL_COLUMNS).assign(**z_columns).join(summary_columns),
        "profile": summary,
        "differences": profiles.differences.reset_index(drop=True),
        "correlations": profiles.correlations,
    }


def build_case_table(
    comparisons: Sequence[MeasureComparison], difference: DifferenceComparison | None
) -> pd.DataFrame:
    """Build one row a case, as a paper prints it, with the first `reason` of any of its tests."""
    tests = [
        (prefix, comparison.rows, ["score", "z", "statistic", "p"])
        for prefix, comparison in zip(_MEASURE_PREFIXES, comparisons, strict=False)
    ]
    if difference:
        tests.append((_DIFFERENCE_PREFIX, difference.rows, ["z", "statistic", "p"]))
    table, reasons = comparisons[0].rows.filter(LABEL_COLUMNS), comparisons[0].rows["reason"]
    for prefix, rows, columns in tests:
        table = table.join(rows[columns].rename(columns={"statistic": "t"}).add_prefix(prefix))
        reasons = reasons.fillna(rows["reason"])
    return table.assign(reason=reasons)
