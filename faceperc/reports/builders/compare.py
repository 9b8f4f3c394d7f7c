"""The report of a comparison of groups."""

from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.compare_groups.result import CompareResult
from faceperc.base.formatting import format_probability, format_signed
from faceperc.base.interval_formatting import choose_decimal_count
from faceperc.reports.charts.groups import build_histogram_chart, build_posterior_chart
from faceperc.reports.document import Block, Document, Figures, Notes, Section, Table, Text

# Further groups appear in the tables only.
MAX_POSTERIOR_CHARTS = 5
_DETAIL_COLUMNS = [
    "group",
    "mean_difference",
    "robust_d",
    "robust_d_lower",
    "robust_d_upper",
    "normality",
    "ess",
]


def build_document(result: CompareResult) -> Document:
    """Build the verdict of `result`, then the groups, then the differences."""
    figures = [_build_figures(result.table.iloc[0])] if len(result.table) == 1 else []
    subject = f"{result.score_name} by {result.group_column}"
    return Document(
        "Comparison of groups",
        f"{subject}, from {result.source}" if result.source else subject,
        [Text(result.verdict, is_lead=True), *figures, Notes(result.notes)],
        [
            Section("Groups", partial(_build_group_section, result)),
            Section("Difference", partial(_build_difference_section, result)),
        ],
    )


def _build_figures(row: pd.Series) -> Figures:
    digits = choose_decimal_count(row["upper"] - row["lower"])
    estimate, lower, upper = (
        format_signed(row[column], digits) for column in ("difference", "lower", "upper")
    )
    probability = format_probability(row["probability_positive"])
    figures = [
        (f"'{row['group']}' less '{row['reference']}'", estimate, f"95% HDI {lower} to {upper}"),
        ("Probability", probability, "that the difference is positive"),
    ]
    if not np.isnan(row["d"]):
        figures.append(("Cohen's d", format_signed(row["d"]), "0.2 is small, 0.8 large"))
    return Figures(figures)


def _build_group_section(result: CompareResult) -> list[Block]:
    return [
        build_histogram_chart(result.score_histogram, result.score_name),
        Table(result.tables["groups"], "Each group's size and scores. The reference is first."),
    ]


def _build_difference_section(result: CompareResult) -> list[Block]:
    table, histogram = result.table, result.posterior_histogram
    charts = [
        build_posterior_chart(
            histogram[histogram["group"] == group],
            table[table["group"] == group],
            f"{result.score_name}: '{group}' less '{table['reference'][0]}'",
        )
        for group in table["group"].head(MAX_POSTERIOR_CHARTS)
    ]
    return [
        *charts,
        Table(
            result.summary,
            "Each group less the reference, by Bayesian estimation (BEST), which outliers hardly "
            "move. The highest density interval (HDI) holds the difference with 95% probability. "
            "d is the difference of the plain means in pooled SDs.",
            labels={"lower": "HDI from", "upper": "to", "probability_positive": "P(positive)"},
        ),
        Table(
            table[_DETAIL_COLUMNS],
            "Robust d is the estimated difference in units of the model's own spread, with its 95% "
            "HDI. Normality under about 10 means heavy tails. ESS is the number of independent "
            "draws that the sampler's are worth.",
            labels={"robust_d_lower": "HDI from", "robust_d_upper": "to"},
            digits={"normality": 1, "robust_d": 2, "robust_d_lower": 2, "robust_d_upper": 2},
        ),
    ]
