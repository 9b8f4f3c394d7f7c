"""The sections of the report on cases that combine several scores."""

from functools import partial

import numpy as np

from faceperc.analyses.compare_cases.result import CasesResult
from faceperc.reports.charts.cases import build_profile_chart
from faceperc.reports.document import Block, Section, Table, Text
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

PROFILE_METHOD_TEXT = (
    "Each score's percentile among the controls is converted to a standard score, on which higher "
    "is better. The count of low scores, its base rate and the composite follow Crawford, "
    "Garthwaite and Gault (2007), with the scores' correlations. The composite is the sum of the "
    "standard scores that a case has, rescaled to a mean of 100 and an SD of 15, and allows for "
    "the error of those correlations. With covariates, the correlations are those of the controls' "
    "residuals, and a difference is standardised as the composite is."
)


def list_profile_sections(result: CasesResult) -> list[Section]:
    """List the sections on the cases' profiles and on their differences."""
    return [
        Section("Profile", partial(_build_profile_blocks, result)),
        Section("Differences", partial(_build_difference_blocks, result)),
    ]


def _build_profile_blocks(result: CasesResult) -> list[Block]:
    side = "high" if result.is_better_side else "low"
    caption = (
        f"A score is {side} if its own test has p under {SIGNIFICANCE_LEVEL}. The base rate is the "
        f"per cent of people like the controls with that many {side} scores or more. The "
        "composite's p is one-sided."
    )
    labels = {
        "test_count": "Scores",
        "low_count": f"{side.capitalize()} scores",
        "low_count_base_rate": "Base rate (%)",
        "composite_standard_score": "Composite",
        "composite_percentile": "Percentile",
        "composite_p": "p",
        "reason": "Why none",
    }
    table = result.tables["profile"].copy()
    # Everyone has zero low scores or more.
    table.loc[table["low_count"] == 0, "low_count_base_rate"] = np.nan
    table = table.dropna(axis="columns", how="all")
    return [
        build_profile_chart(result.table, is_better_side=result.is_better_side),
        Table(table, caption, labels, {"composite_standard_score": 0}),
    ]


def _build_difference_blocks(result: CasesResult) -> list[Block]:
    differences = result.tables["differences"].drop(columns="p").dropna(axis="columns", how="all")
    caption = (
        "The first standard score less the second. The base rate is the per cent of people like "
        "the controls who differ as much, either way, by the controls who have both scores. The "
        "adjusted p allows for the number of pairs (Bonferroni)."
    )
    labels = {"base_rate": "Base rate (%)", "adjusted_p": "Adjusted p"}
    blocks: list[Block] = [
        Table(differences, caption, labels, {"difference": 0})
        if len(differences)
        else Text("No difference between two scores was tested.")
    ]
    if len(correlations := result.tables["correlations"].dropna(subset="correlation")):
        caption = "The correlations of the raw scores, after any covariates."
        blocks.append(Table(correlations, caption, digits={"correlation": 2}))
    return blocks
