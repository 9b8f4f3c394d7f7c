"""The report of a factor analysis."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.assess_dimensions.result import DimensionsResult
from faceperc.base.formatting import format_count, format_person_count, format_signed
from faceperc.factor.efa import DOMINANT_RATIO, MIN_SALIENT_LOADING, FactorSolution
from faceperc.factor.fit_indices import MAX_GOOD_RMSEA, MAX_GOOD_RMSR, MIN_GOOD_CFI
from faceperc.factor.limits import MAX_FACTORS
from faceperc.reports.charts.factors import build_loading_charts, build_scree_plot
from faceperc.reports.document import Block, Document, Figures, Heading, Notes, Section, Table, Text
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

_ASTERISK_LEGEND = (
    f"* differs from 0 (p < {SIGNIFICANCE_LEVEL}); ** is also salient ({MIN_SALIENT_LOADING} or "
    "more in size)."
)


def build_document(result: DimensionsResult) -> Document:
    """Build the report of `result`: the verdict, the number of factors and the loadings."""
    solution = result.solution
    fit, ratio = solution.one_factor_indices, solution.eigenvalue_ratio
    figures = [
        ("Eigenvalue ratio", f"{ratio:.1f}", f"over {DOMINANT_RATIO:.0f}: one dominates"),
        ("One-factor RMSEA", f"{fit.rmsea:.3f}", f"under {MAX_GOOD_RMSEA} is good"),
        ("One-factor CFI", f"{fit.cfi:.3f}", f"over {MIN_GOOD_CFI} is good"),
        ("Factors found", str(solution.parallel_factor_count), "by parallel analysis"),
    ]
    item_count = len(solution.eigenvalues)
    subtitle = f"{format_person_count(result.person_count)}, {format_count(item_count, 'item')}"
    return Document(
        "Dimensions of the test",
        f"{subtitle}, from {result.source}" if result.source else subtitle,
        [Text(result.verdict, is_lead=True), Figures(figures), Notes(result.notes)],
        [Section(title, partial(build, result)) for title, build in list_sections()],
    )


def list_sections() -> list[tuple[str, Callable[[DimensionsResult], list[Block]]]]:
    """List the title and the block builder of each section, in order."""
    return [
        ("Number of factors", build_factor_count_blocks),
        ("Loadings", _build_loading_chart_blocks),
        ("Table of loadings", build_loading_table_blocks),
    ]


def build_factor_count_blocks(result: DimensionsResult) -> list[Block]:
    """Build the scree plot of `result`, and the tables of fit and of eigenvalues."""
    fit_table = result.tables["fit"]
    bounds = fit_table[["rmsea_lower", "rmsea_upper"]].to_numpy()
    intervals = [f"{lower:.3f} to {upper:.3f}" for lower, upper in bounds]
    problems = np.select(
        [~fit_table["converged"], fit_table["heywood_cases"] > 0],
        ["not converged", "Heywood case"],
        "",
    )
    columns = ["factors", "chi_square", "df", "p", "rmsea", "interval", "cfi", "tli", "rmsr"]
    columns += ["fits", "problem"] if any(problems) else ["fits"]
    return [
        build_scree_plot(result.tables["eigenvalues"]),
        Table(
            fit_table.assign(interval=intervals, problem=problems)[columns],
            "Fit by WLSMV, with the scaled and shifted χ². RMSEA is the misfit for each degree of "
            "freedom, CFI and TLI the gain over unrelated items, and RMSR the typical error in a "
            f"correlation (under {MAX_GOOD_RMSR} is good). A model fits if RMSEA is under "
            f"{MAX_GOOD_RMSEA} with CFI and TLI over {MIN_GOOD_CFI}, or if p is over "
            f"{SIGNIFICANCE_LEVEL}.",
            labels={"interval": "90% interval"},
        ),
        Table(
            result.tables["eigenvalues"].head(MAX_FACTORS),
            f"The largest eigenvalues of the {result.solution.correlation_name} correlations. "
            "Unrelated items stay under the chance value 95% of the time.",
            labels={"percent_of_variance": "% of variance"},
            digits={"percent_of_variance": 1},
        ),
    ]


def _build_loading_chart_blocks(result: DimensionsResult) -> list[Block]:
    loading_tests = result.tables["loading_tests"]
    cells = loading_tests.assign(
        factor=_format_factor_names(loading_tests["factor"]),
        text=loading_tests["loading"].map(format_signed) + _format_asterisks(loading_tests),
    )
    caption = f"A loading is how strongly an item reflects a factor. {_ASTERISK_LEGEND}"
    if result.solution.factor_count == 1:
        caption = f"The one-factor solution, which needs no rotation. {caption}"
        return [*build_loading_charts(cells, caption)]
    return [
        Text(_describe_rotation(result.solution)),
        *build_loading_charts(cells, caption),
        *_build_factor_correlation_blocks(result),
    ]


def _build_factor_correlation_blocks(result: DimensionsResult) -> list[Block]:
    correlations = result.tables["factor_correlations"]
    if correlations.empty:
        return []
    correlations = correlations.assign(
        factor=_format_factor_names(correlations["factor"]),
        other_factor=_format_factor_names(correlations["other_factor"]),
    )
    caption = "The correlation r of each pair of factors, with its standard error."
    if result.solution.is_bifactor:
        caption += " The general factor is uncorrelated with the others."
    return [Heading("Factor correlations"), Table(correlations, caption)]


def build_loading_table_blocks(result: DimensionsResult) -> list[Block]:
    """Build the table of the loadings of `result`, with a column of asterisks after each factor."""
    loadings = result.tables["loadings"].copy()
    labels = {}
    for factor, loading_tests in result.tables["loading_tests"].groupby("factor"):
        column, asterisks = f"{factor}_mark", _format_asterisks(loading_tests).to_numpy()
        loadings.insert(list(loadings).index(factor) + 1, column, asterisks)
        labels[column] = " "
    if "block" in loadings:
        loadings = loadings.sort_values(["block", "target"], kind="stable")
    caption = (
        f"{_ASTERISK_LEGEND} Communality is the share of an item's variance that the factors "
        "explain."
    )
    return [Table(loadings, caption, labels)]


def _describe_rotation(solution: FactorSolution) -> str:
    if solution.is_bifactor:
        return (
            f"The {solution.factor_count}-factor solution, by oblique bi-geomin rotation, as one "
            "eigenvalue dominates. The general factor is what all items share. A specific factor "
            "is what a cluster of items shares beyond that."
        )
    return (
        f"The {solution.factor_count}-factor solution, by oblique geomin rotation, which lets the "
        "factors correlate and ties each item to as few of them as it can."
    )


def _format_asterisks(loading_tests: pd.DataFrame) -> pd.Series[str]:
    asterisks = loading_tests["salient"].map({True: "**", False: "*"})
    return asterisks.where(loading_tests["significant"], "")


def _format_factor_names(names: pd.Series[str]) -> pd.Series[str]:
    return names.str.replace("_", " ").str.capitalize()
