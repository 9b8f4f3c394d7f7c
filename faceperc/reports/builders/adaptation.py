"""The report of a model that was adapted to a lab's controls."""

from dataclasses import replace
from functools import partial

import pandas as pd

from faceperc.analyses.adapt_norms.result import AdaptationResult
from faceperc.base.formatting import format_signed
from faceperc.reports.builders.person import build_metadata_facts
from faceperc.reports.charts.score_distribution import build_cohort_chart
from faceperc.reports.document import Block, Document, Figures, Notes, Section, Table, Text
from faceperc.stats.adaptation import LOG_SCALE_PRIOR_SD, SHIFT_PRIOR_SD
from faceperc.stats.score_scales import STANDARD_SCALE

_FIGURE_LABELS = {"shift": "Shift, in SDs", "scale": "Ratio of SDs"}


def build_document(result: AdaptationResult) -> Document:
    """Build the verdict of `result`, then the adaptation, everyone's scores and the model."""
    figures = [("Controls", f"{result.table['n'].iloc[0]:,}", "used in the fit")] + [
        (
            _FIGURE_LABELS[row["parameter"]],
            format_signed(row["estimate"]),
            f"95% interval {format_signed(row['lower'])} to {format_signed(row['upper'])}",
        )
        for _, row in result.table.iterrows()
    ]
    metadata = result.model.metadata
    subtitle = metadata.test + (f", from {result.source}" if result.source else "")
    return Document(
        "A lab's own level",
        subtitle + (" (simulated data)" if metadata.is_simulated else ""),
        [Text(result.verdict, is_lead=True), Figures(figures), Notes(result.notes)],
        [
            Section("Adaptation", partial(_build_adaptation_section, result)),
            Section("The model", lambda: [build_metadata_facts(metadata)]),
            Section("Scores", partial(_build_score_section, result)),
        ],
    )


def _build_adaptation_section(result: AdaptationResult) -> list[Block]:
    chart = build_cohort_chart(
        result.histogram, pd.DataFrame(columns=["label", "value"]), STANDARD_SCALE.sd
    )
    caption = (
        "The controls' standard scores on the original and on the adapted model. The grey curve "
        "is the distribution of typical people's standard scores."
    )
    return [
        replace(chart, caption=caption),
        Table(
            result.table,
            "Each estimate is the controls' observed value, drawn towards the original model by "
            f"the priors N(0, {SHIFT_PRIOR_SD}²) on the shift and N(0, {LOG_SCALE_PRIOR_SD}²) on "
            "the log of the scale. That makes it steadier than the controls alone, but no more "
            "powerful. Scores allow for the uncertainty that remains.",
            labels={"lower": "95% interval from", "upper": "to"},
        ),
        Table(
            result.tables["cutoffs"],
            "The number of people at or beyond each cut-off, on each model. Any outlying controls "
            "are counted.",
            labels={"cutoff": "Cut-off"},
        ),
    ]


def _build_score_section(result: AdaptationResult) -> list[Block]:
    table = result.tables["scores"].dropna(axis="columns", how="all")
    labels = {"standard_score": "Adapted standard score", "percentile": "Adapted percentile"}
    return [Table(table, "Each row's role in the fit, and its scores on both models.", labels)]
