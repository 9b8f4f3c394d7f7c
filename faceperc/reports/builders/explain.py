"""The report of an explanatory item response model."""

from functools import partial

import pandas as pd

from faceperc.analyses.explain.result import ExplainResult
from faceperc.analyses.items.wording import get_wording
from faceperc.base.formatting import format_count, format_person_count
from faceperc.irt.estimation.regression_selection import AIC_TOLERANCE
from faceperc.reports.charts.groups import build_group_mean_chart, build_trajectory_chart
from faceperc.reports.document import Block, Document, Notes, Section, Table, Text


def build_document(result: ExplainResult) -> Document:
    """Build the verdict of `result`, the effects on θ and on the total, and the formulas' fit."""
    subtitle = (
        f"{format_person_count(result.person_count)}, "
        f"{format_count(len(result.tables['items']), 'item')}, {result.family.label}"
    )
    # The identification note is shown under the coefficients instead.
    notes = [note for note in result.notes if note != result.identification_note]
    trait = get_wording(result.family).trait
    return Document(
        f"What explains {trait}",
        f"{subtitle}, from {result.source}" if result.source else subtitle,
        [Text(result.verdict, is_lead=True), Notes(notes)],
        [
            Section(f"Effects on {trait}", partial(_build_ability_blocks, result)),
            Section("Effects on the total", partial(_build_total_blocks, result)),
            Section("Formulas compared", partial(_build_formula_blocks, result)),
        ],
    )


def _build_ability_blocks(result: ExplainResult) -> list[Block]:
    fitted, observed = result.tables["trajectory"], result.tables["observed"]
    return [
        build_trajectory_chart(fitted, observed, result.trajectory_covariate)
        if result.trajectory_covariate
        else build_group_mean_chart(fitted, result.trajectory_group),
        _build_coefficient_block(
            result.table,
            "The change in θ for one unit of a term, or for a [group] against the first group. "
            "Items and regression are fitted together, so the 95% intervals carry the uncertainty "
            "of both.",
        ),
        Text(result.identification_note.text),
    ]


def _build_total_blocks(result: ExplainResult) -> list[Block]:
    return [
        _build_coefficient_block(
            result.tables["total_coefficients"],
            "The same formula for the total score, in SDs of the total, by least squares.",
        ),
        Text(
            "Effects on the total are usually a little smaller than those on θ. Its SD also holds "
            "measurement error and the covariates' own effects, and its limits squeeze it."
        ),
    ]


def _build_formula_blocks(result: ExplainResult) -> list[Block]:
    formula_table = result.tables["formulas"]
    fit_columns = ["formula", "chosen", "coefficients", "log_likelihood", "aic", "bic"]
    if not formula_table["converged"].all():
        fit_columns.append("converged")
    return [
        Table(
            formula_table[fit_columns],
            "All are fitted to the same people. Lower AIC and BIC are better. Of the formulas "
            f"given, the simplest within {AIC_TOLERANCE} of the lowest AIC is chosen.",
        ),
        Table(
            formula_table[["formula", "against", "chi_square", "df", "p"]].dropna(),
            "Likelihood-ratio tests. A small p means that a formula's further terms help.",
        ),
    ]


def _build_coefficient_block(coefficient_table: pd.DataFrame, caption: str) -> Table:
    return Table(coefficient_table, caption, {"lower": "95% from", "upper": "to"})
