"""Each case against the controls: on one measure, and on the difference between two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.compare_cases import messages
from faceperc.analyses.compare_cases.participants import CaseMeasure, CaseParticipants
from faceperc.analyses.compare_cases.stated_values import MIN_DF, ControlSummary
from faceperc.analyses.score.instrument_scores import merge_reasons
from faceperc.base.arrays import Floats, Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.base.message import Option
from faceperc.data.groups import Covariate
from faceperc.stats.crawford_howell import CaseTest, compare_with_controls, compare_with_summary
from faceperc.stats.dummy_coding import build_dummy_columns
from faceperc.stats.rsdt import compute_rsdt, estimate_proportion_below, standardize_difference

# Above this, two measures are one score in two units, and their difference has no variance.
MAX_ABS_CORRELATION = 0.9999


@dataclass(frozen=True, eq=False)
class MeasureComparison:
    """The tests on one measure: their `rows` of the table `tests`, one a case.

    `critical_score` is the measure's entry in `CasesResult.critical_scores`.
    """

    measure_name: str
    rows: pd.DataFrame
    is_lower_tail: bool
    critical_score: float | None


@dataclass(frozen=True, eq=False)
class DifferenceComparison:
    """The tests of the difference: their `rows` of the table `tests`, and its `correlation`."""

    rows: pd.DataFrame
    correlation: float


def compare_measure(
    participants: CaseParticipants,
    measure: CaseMeasure,
    summary: ControlSummary | None,
    *,
    is_better_side: bool,
) -> MeasureComparison:
    """Test each case on `measure`, against `summary` or else against the controls' rows.

    The tested tail is the poorer one, unless `is_better_side`.
    """
    is_case, is_lower_tail = participants.is_case, measure.lower_is_better == is_better_side
    scores = measure.values[is_case]
    if summary:
        test = compare_with_summary(scores, summary.mean, summary.sd, summary.control_count)
        reasons = merge_reasons(measure.reasons[is_case])
    else:
        test, reasons = _compare_with_control_rows(participants, measure)
    lower, upper = test.compute_proportion_interval()
    test_name = "Crawford-Garthwaite" if participants.covariates else "Crawford-Howell"
    rows = _build_case_labels(participants, test_name, measure.name).assign(
        score=scores,
        expected=np.where(np.isnan(test.z), np.nan, test.expected),
        z=test.z,
        statistic=test.t,
        df=test.df,
        p=test.compute_p_value(is_lower_tail=is_lower_tail),
        tail="lower" if is_lower_tail else "upper",
        percentile=100 * test.compute_p_value(),
        percentile_lower=100 * lower,
        percentile_upper=100 * upper,
        reason=reasons,
    )
    critical_score = None
    if not participants.covariates and np.isfinite(test.z).any():
        critical_score = float(test.compute_critical_scores(is_lower_tail=is_lower_tail)[0])
    return MeasureComparison(measure.name, rows, is_lower_tail, critical_score)


def compare_difference(
    participants: CaseParticipants,
    measures: Sequence[CaseMeasure],
    summaries: Sequence[ControlSummary],
    correlation: float | None,
) -> DifferenceComparison:
    """Test each case's difference between two `measures`, each with its better side as positive.

    Without `summaries`, they come from the controls who have both scores, and so does the raw
    scores' `correlation` if it is None.
    """
    first, second = measures
    if not summaries:
        is_complete = participants.find_complete_controls(first, second)
        for measure in (first, second):
            _validate_controls(measure, is_complete)
        control_scores = first.values[is_complete], second.values[is_complete]
        summaries = [
            ControlSummary(scores.mean(), scores.std(ddof=1), len(scores))
            for scores in control_scores
        ]
        if correlation is None:
            correlation = float(np.corrcoef(*control_scores)[0, 1])
    if correlation is None:
        raise InputError(
            t"Testing the difference between two scores requires {Option('correlation')}, their "
            t"correlation in the controls.",
            code="missing-option",
        )
    if abs(correlation) > MAX_ABS_CORRELATION:
        raise InputError(
            f"'{first.name}' and '{second.name}' are the same measure: their correlation is "
            f"{correlation:.0f}.",
            code="collinear-columns",
        )
    first_z, second_z = (
        measure.sign * (measure.values[participants.is_case] - summary.mean) / summary.sd
        for measure, summary in zip(measures, summaries, strict=True)
    )
    control_count = summaries[0].control_count
    signed_correlation = first.sign * second.sign * correlation
    t, p = compute_rsdt(first_z - second_z, signed_correlation, control_count)
    rows = _build_case_labels(participants, "RSDT", f"{first.name} less {second.name}").assign(
        z=standardize_difference(first_z - second_z, signed_correlation),
        statistic=t,
        df=control_count - 1,
        p=p,
        tail="both",
        percentile=100 * estimate_proportion_below(t, control_count),
        reason=pd.Series(messages.MISSING_SCORE_REASON, range(len(t)), "str").where(np.isnan(t)),
    )
    return DifferenceComparison(rows, correlation)


def compute_control_residuals(
    participants: CaseParticipants, measure: CaseMeasure
) -> tuple[Floats, int]:
    """Return each control's z after the covariates, NaN for other rows, and the count of terms."""
    is_control = participants.find_complete_controls(measure)
    design = _build_covariate_design(participants.covariates, is_control)[is_control]
    scores, residuals = measure.values[is_control], np.full(len(is_control), np.nan)
    residuals[is_control] = compare_with_controls(scores, design, scores, design).z
    return residuals, design.shape[1]


def _compare_with_control_rows(
    participants: CaseParticipants, measure: CaseMeasure
) -> tuple[CaseTest, pd.Series[str]]:
    """Return the test on `measure`, and the reason for each case that it leaves NaN."""
    is_case, is_control = participants.is_case, participants.find_complete_controls(measure)
    _validate_controls(measure, is_control)
    design = _build_covariate_design(participants.covariates, is_control)
    _validate_controls(measure, is_control, term_count=design.shape[1])
    covariate_reasons = (
        messages.format_covariate_reasons(covariate, is_control)[is_case]
        for covariate in participants.covariates
    )
    reasons = merge_reasons(measure.reasons[is_case], *covariate_reasons)
    case_scores = np.where(reasons.isna(), measure.values[is_case], np.nan)
    test = compare_with_controls(
        case_scores, design[is_case], measure.values[is_control], design[is_control]
    )
    return test, reasons


def _build_case_labels(
    participants: CaseParticipants, test_name: str, measure_name: str
) -> pd.DataFrame:
    labels = participants.labels[participants.is_case].reset_index(drop=True)
    return labels.assign(test=test_name, measure=measure_name)


def _validate_controls(measure: CaseMeasure, is_control: Mask, term_count: int = 0) -> None:
    """Raise an `InputError` unless the controls vary, and are enough for `term_count` terms."""
    scores, min_count = measure.values[is_control], term_count + MIN_DF + 1
    if len(scores) < min_count:
        raise InputError(
            f"The test needs {min_count} or more controls with a score in '{measure.name}', got "
            f"{len(scores)}.",
            code="insufficient-data",
        )
    if np.ptp(scores) == 0:
        raise InputError(
            f"All {format_count(len(scores), 'control')} have the same score in '{measure.name}', "
            f"{scores[0]:g}.",
            code="zero-variance",
        )


def _build_covariate_design(covariates: Sequence[Covariate], is_control: Mask) -> Floats:
    """Build (people, terms) in the controls' SDs. A factor has a term for each level but one."""
    terms: list[Floats] = []
    for covariate in covariates:
        control_values = np.unique(covariate.values[is_control])
        if len(control_values) == 1:
            raise InputError(
                t"The controls all have the same {covariate.column}. Remove it from "
                t"{Option('covariate')}.",
                code="zero-variance",
            )
        if covariate.levels:
            terms.extend(build_dummy_columns(covariate.values, control_values[1:]).T)
        else:
            terms.append(covariate.values)
    columns = np.reshape(terms, (len(terms), len(is_control))).T
    design: Floats = (columns - columns[is_control].mean(axis=0)) / columns[is_control].std(axis=0)
    if terms and np.linalg.matrix_rank(design[is_control]) < min(len(terms), is_control.sum() - 1):
        raise InputError(
            t"One covariate is a linear combination of the others in the controls. Remove it from "
            t"{Option('covariate')}.",
            code="collinear-columns",
        )
    return design
