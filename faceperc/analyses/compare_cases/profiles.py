"""Each case on several measures together: low scores, a composite, and the differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from faceperc.analyses.compare_cases import profile_messages as messages
from faceperc.analyses.compare_cases.comparisons import (
    MeasureComparison,
    compare_difference,
    compute_control_residuals,
)
from faceperc.analyses.compare_cases.options import CasesOptions
from faceperc.analyses.compare_cases.participants import LABEL_COLUMNS, CaseParticipants
from faceperc.analyses.compare_cases.stated_values import ControlSummary
from faceperc.analyses.score.text_columns import decode_texts
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.result import Note
from faceperc.data.norm_checks import suggests_lower_is_better
from faceperc.stats.battery import (
    Correlations,
    compute_composite,
    compute_count_base_rates,
    compute_difference_base_rates,
    estimate_correlations,
)
from faceperc.stats.crawford_howell import to_deviate
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

REVERSAL_LEVEL = 0.01
"""The one-sided level, over all measures, of the test for one that runs against the others."""
MAX_DIFFERENCE_COUNT = 5_000_000
"""Bounds the rows of `differences`, which are the cases times the pairs of measures."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CaseProfiles:
    """The tables `profile` (as `table`), `differences` and `correlations`, and their notes.

    Attributes
    ----------
    differences
        Its index is that of the case in `table`.
    deviates : (cases, measures) array
        The normal deviate of each test's percentile, with the better side as positive.
    is_better_side
        Whether the tests count unusually good scores, and not poor ones.
    has_reversed_measure
        Whether a low score is the better on any measure.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    correlations: pd.DataFrame
    deviates: Floats
    is_better_side: bool
    has_reversed_measure: bool
    notes: Sequence[Note]


def compare_profiles(
    participants: CaseParticipants,
    comparisons: Sequence[MeasureComparison],
    summaries: Sequence[ControlSummary],
    stated: Floats,
    options: CasesOptions,
) -> CaseProfiles:
    """Summarize each case's `comparisons`. `stated` has raw scores' correlations, or NaN."""
    measures = participants.measures
    names, signs = [m.name for m in measures], np.array([m.sign for m in measures])
    raw_correlations = _resolve_correlations(participants, summaries, stated)
    correlations = Correlations(
        raw_correlations.matrix * np.outer(signs, signs), raw_correlations.counts
    )
    deviates = signs * np.column_stack(
        [to_deviate(c.rows["statistic"].to_numpy(), c.rows["df"].to_numpy()) for c in comparisons]
    )
    doubtful_names = (
        [] if options.direction else _find_reversed(names, correlations, options.higher)
    )
    differences = _compare_pairs(participants, summaries, stated, correlations, deviates)
    table = _build_summary(comparisons, deviates, correlations, is_better_side=options.higher)
    if doubtful_names:
        table = table.assign(**dict.fromkeys(table.loc[:, "low_count":].columns, np.nan))
        table["reason"] = messages.DIRECTION_REASON
        differences = differences.iloc[:0]
    first, second = np.triu_indices(len(names), 1)
    correlation_table = pd.DataFrame(
        {
            "first": np.take(names, first),
            "second": np.take(names, second),
            "correlation": raw_correlations.matrix[first, second],
            "stated": np.isfinite(stated[first, second]),
        }
    )
    return CaseProfiles(
        table=table,
        differences=differences,
        correlations=correlation_table,
        deviates=deviates,
        is_better_side=options.higher,
        has_reversed_measure=bool((signs < 0).any()),
        notes=messages.list_notes(correlation_table, correlations, doubtful_names),
    )


def _resolve_correlations(
    participants: CaseParticipants, summaries: Sequence[ControlSummary], stated: Floats
) -> Correlations:
    """Take each correlation from `stated`, or else from the controls after any covariates."""
    if summaries:
        return Correlations.from_matrix(stated, summaries[0].control_count)
    if participants.covariates and np.isfinite(stated).sum() > len(stated):
        raise InputError(
            t"With {Option('covariate')}, the correlations come from the controls' residuals. "
            t"Remove {Option('correlation')}.",
            code="conflicting-options",
        )
    residuals, term_counts = zip(
        *(compute_control_residuals(participants, measure) for measure in participants.measures),
        strict=True,
    )
    estimated = estimate_correlations(np.column_stack(residuals))
    counts = estimated.counts - max(term_counts)
    matrix = np.where(np.isnan(stated), estimated.matrix, stated)
    # A pair without residual df has no usable correlation, whether stated or not.
    return Correlations(np.where(counts > 2, matrix, np.nan), np.maximum(counts, 3))


def _find_reversed(names: Sequence[str], correlations: Correlations, is_higher: bool) -> list[str]:
    """Find the measures on which a low score may be the better, by header or by correlation."""
    by_header = [name for name in names if suggests_lower_is_better(name)]
    if by_header and not (is_higher and len(by_header) == len(names)):
        return by_header
    # Each measure's correlation with the sum of the others.
    matrix, df = np.nan_to_num(correlations.matrix), correlations.counts.min(axis=1) - 2
    covariances = matrix.sum(axis=1) - 1
    rest_variances = matrix.sum() - 2 * covariances - 1
    residual_variances = np.maximum(rest_variances - covariances**2, np.finfo(float).eps)
    p_values = stdtr(df, covariances * np.sqrt(df / residual_variances))
    return [
        name for name, p in zip(names, p_values, strict=True) if p < REVERSAL_LEVEL / len(names)
    ]


def _build_summary(
    comparisons: Sequence[MeasureComparison],
    deviates: Floats,
    correlations: Correlations,
    *,
    is_better_side: bool,
) -> pd.DataFrame:
    """Build the table `profile`. A score is low if its own test is significant."""
    is_present = np.isfinite(deviates)
    is_low = np.column_stack([c.rows["p"] < SIGNIFICANCE_LEVEL for c in comparisons])
    proportions = np.full(len(comparisons), SIGNIFICANCE_LEVEL)
    base_rates = compute_count_base_rates(is_low, is_present, proportions, correlations)
    composite, test_counts = compute_composite(deviates, correlations), is_present.sum(axis=1)
    reasons = {
        messages.FEW_SCORES_REASON: test_counts < 2,
        messages.CORRELATION_REASON: np.isnan(composite),
    }
    return (
        comparisons[0]
        .rows.filter(LABEL_COLUMNS)
        .assign(
            test_count=test_counts,
            low_count=is_low.sum(axis=1),
            low_count_base_rate=100 * base_rates,
            composite_standard_score=STANDARD_SCALE.from_z(composite),
            composite_percentile=to_percentile(composite),
            composite_p=ndtr(-composite if is_better_side else composite),
            reason=decode_texts(["", *reasons], np.select(list(reasons.values()), [1, 2])),
        )
    )


def _compare_pairs(
    participants: CaseParticipants,
    summaries: Sequence[ControlSummary],
    stated: Floats,
    correlations: Correlations,
    deviates: Floats,
) -> pd.DataFrame:
    """Build the table `differences`, with a row for each case and each pair that it has."""
    measures, case_count = participants.measures, len(deviates)
    pairs = list(combinations(range(len(measures)), 2))
    if case_count * len(pairs) > MAX_DIFFERENCE_COUNT:
        raise InputError(
            t"{case_count:,} cases on {len(measures)} scores have over {MAX_DIFFERENCE_COUNT:,} "
            t"differences. Give fewer values of {Option('score')}, or fewer rows.",
            code="limit-exceeded",
        )
    first, second = np.transpose(pairs)
    differences = deviates[:, first] - deviates[:, second]
    p_values = np.full(differences.shape, np.nan)
    for index, pair in enumerate(pairs):
        if np.isnan(correlations.matrix[pair]):
            continue
        if participants.covariates:
            p_values[:, index] = compute_difference_base_rates(deviates, *pair, correlations)
            continue
        test = compare_difference(
            participants,
            [measures[i] for i in pair],
            [summaries[i] for i in pair if summaries],
            None if np.isnan(stated[pair]) else float(stated[pair]),
        )
        p_values[:, index] = test.rows["p"]
    case_indices, pair_indices = np.nonzero(np.isfinite(differences))
    names, p = [measure.name for measure in measures], p_values[case_indices, pair_indices]
    labels = participants.labels[participants.is_case].take(case_indices).reset_index(drop=True)
    table: pd.DataFrame = labels.assign(
        first=decode_texts(names, first[pair_indices]),
        second=decode_texts(names, second[pair_indices]),
        difference=STANDARD_SCALE.sd * differences[case_indices, pair_indices],
        base_rate=100 * p,
        p=p,
        adjusted_p=np.minimum(p * np.isfinite(p_values).sum(axis=1)[case_indices], 1),
    )
    return table.set_axis(case_indices)
