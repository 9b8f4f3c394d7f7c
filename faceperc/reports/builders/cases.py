"""The report of single cases against controls."""

from functools import partial

import pandas as pd

from faceperc.analyses.compare_cases.result import CasesResult
from faceperc.base.formatting import (
    format_p_value,
    format_percentile,
    format_person_count,
    format_signed,
)
from faceperc.reports.builders.case_profiles import PROFILE_METHOD_TEXT, list_profile_sections
from faceperc.reports.charts.cases import build_case_chart
from faceperc.reports.document import Block, Document, Figures, Notes, Section, Table, Text

_COLUMN_LABELS = {
    "statistic": "t",
    "percentile_lower": "95% from",
    "percentile_upper": "95% to",
    "reason": "Why no test",
}
_METHOD_TEXT = (
    "Each case is compared with the controls by Crawford and Howell's (1998) t test, one-sided, "
    "which treats the controls as a sample and not as a population. With covariates it is the "
    "regression form of Crawford and Garthwaite (2006). The percentile estimates the share of the "
    "controls' population that scores lower, with the interval of Crawford and Garthwaite (2002). "
    "The gap between two scores is judged by the revised standardised difference test (RSDT; "
    "Crawford and Garthwaite, 2005), two-sided. All take the controls' scores to be normal."
)


def build_document(result: CasesResult) -> Document:
    """Build the verdict of `result`, then the cases, the tests in full, and the method."""
    case_count = result.participants.case_count
    figures = [_build_figures(result.table.iloc[0])] if len(result.table) == 1 else []
    has_profile = "profile" in result.tables
    method_texts = [_METHOD_TEXT, *[PROFILE_METHOD_TEXT] * has_profile]
    return Document(
        "Cases against controls" if case_count > 1 else "A case against controls",
        f"Single-case tests of {format_person_count(case_count)}",
        [Text(result.verdict, is_lead=True), *figures, Notes(result.notes)],
        [
            *(list_profile_sections(result) if has_profile else ()),
            Section("Cases", partial(_build_case_section, result)),
            Section("Tests in full", partial(_build_test_section, result)),
            Section("Method", lambda: [Text(text) for text in method_texts]),
        ],
    )


def _build_figures(test: pd.Series) -> Figures:
    lower, upper = map(format_percentile, (test["percentile_lower"], test["percentile_upper"]))
    return Figures(
        [
            ("Score", f"{test['score']:g}", f"expected {test['expected']:.4g}"),
            ("z", format_signed(test["z"]), "in the controls' SDs"),
            ("p", format_p_value(test["p"]), "one-sided"),
            ("Percentile", format_percentile(test["percentile"]), f"95%: {lower} to {upper}"),
        ]
    )


def _build_case_section(result: CasesResult) -> list[Block]:
    labels, measures = result.participants.labels, result.participants.measures
    charts = [
        build_case_chart(
            labels.assign(score=measure.values), measure.name, result.critical_scores[measure.name]
        )
        for measure in measures
        if len(labels) > 1
    ]
    group_table, case_table = result.tables["groups"], result.tables["cases"]
    column_labels = _COLUMN_LABELS
    caption = "z is the distance from the controls in their SDs; t and p allow for their number."
    if len(measures) == 1:
        group_table = group_table.drop(columns="measure")
    elif "profile" in result.tables:
        group_table = group_table.set_index("measure").reset_index()
        caption = "z is the distance from the controls in their SDs, before any reversal."
        case_table = case_table.filter(regex=r"^(id|group|age)$| z$")
        column_labels = {name: name for name in case_table.filter(regex=" z$").columns}
    else:
        caption += f" The second score is '{measures[1].name}'."
    return [
        *charts,
        Table(group_table, "Each group's scores. n counts those who have one."),
        Table(case_table.dropna(axis="columns", how="all"), caption, column_labels),
    ]


def _build_test_section(result: CasesResult) -> list[Block]:
    caption = (
        "The percentile is the estimated share of people like the controls who score lower, with "
        "its 95% interval."
    )
    if "standard_score" in result.table:
        caption += " It is of the raw score, whereas a higher standard score is always the better."
    tested_rows = result.summary[result.table["p"].notna()].drop(columns="reason", errors="ignore")
    return [Table(tested_rows, caption, _COLUMN_LABELS, {"standard_score": 0})]
