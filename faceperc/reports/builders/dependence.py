"""The section of a calibration's report on local dependence and testlets."""

import pandas as pd

from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.base.formatting import format_p_relation, format_signed
from faceperc.irt.diagnostics.testlet_search import DEPENDENCE_SIGNIFICANCE_LEVEL
from faceperc.reports.charts.dependence import build_q3_chart
from faceperc.reports.document import Block, Table, Text

LISTED_PAIR_COUNT = 10


def build_dependence_blocks(result: CalibrationResult) -> list[Block]:
    """Build the finding of `result` on local dependence, its testlets and its Q3."""
    tables = result.tables
    blocks: list[Block] = [Text(_format_finding(result))]
    if "testlets" in tables:
        caption = (
            "The variance of each testlet's own effect, in the units of θ. At 1, the effect "
            "matters as much to its items as an SD of θ does."
        )
        labels = {"variance_se": "SE", "members": "Its items"}
        digits = {"variance": 2, "variance_se": 2}
        blocks.append(
            Table(
                _drop_repeated_names(tables["testlets"].dropna(axis="columns", how="all")),
                caption,
                labels,
                digits,
            )
        )
    if "testlet_comparison" in tables:
        blocks.append(_build_comparison_table(result))
    if (pairs := tables.get("local_dependence")) is not None and pairs["q3"].notna().any():
        items = result.table
        if "testlet" in items:
            items = items.iloc[pd.factorize(items["testlet"])[0].argsort(kind="stable")]
        caption = (
            "The most dependent pairs. z compares a pair with independent items, and p is "
            "corrected for the number of pairs. The Excel export has every pair."
        )
        labels = {"q3": "Q3", "z": "z", "p": "p"}
        blocks += [
            build_q3_chart(pairs, items["item"].tolist()),
            Table(pairs.nlargest(LISTED_PAIR_COUNT, "z"), caption, labels, {"q3": 2, "z": 1}),
        ]
    return blocks


def _format_finding(result: CalibrationResult) -> str:
    summary = result.tables["summary"].to_dict("records")[0]
    opening = (
        "Items are locally dependent if they share more than θ, as when they show the same face. "
        "They then partly repeat each other, and a model that ignores it overstates the precision."
    )
    p = "p " + format_p_relation(summary["dependence_p"])
    if not summary["locally_dependent"]:
        return (
            f"{opening} The test of these items' residuals finds none at the "
            f"{DEPENDENCE_SIGNIFICANCE_LEVEL:.0%} level ({p})."
        )
    return (
        f"{opening} These items are dependent ({p}). The reliability is "
        f"{format_signed(summary['reliability'])}, where independent items would give "
        f"{format_signed(summary['reliability_if_independent'])}."
    )


def _drop_repeated_names(testlets: pd.DataFrame) -> pd.DataFrame:
    """Number the testlets that are named by a list of their items, which `members` repeats."""
    numbers = [str(index + 1) for index in range(len(testlets))]
    return testlets.assign(
        testlet=testlets["testlet"].mask(testlets["testlet"].str.contains(","), numbers)
    )


def _build_comparison_table(result: CalibrationResult) -> Table:
    table = result.tables["testlet_comparison"].drop(columns=["model", "priors", "converged"])
    caption = f"The {result.family.label} without and with the testlets, by the likelihood ratio."
    if result.priors:
        caption += " Both fits have priors, so the test is approximate, and there is no AIC or BIC."
    return Table(table.dropna(axis="columns", how="all"), caption, digits={"df": 0})
