"""The description of a study's sample, laid out as Table 1 of Cho et al. (2015)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from faceperc.analyses.run_study.crossed_sample import AGE_VARIABLE, EVERYONE
from faceperc.analyses.run_study.result import StudyResult
from faceperc.base.formatting import format_signed
from faceperc.reports.document import Block, Table


def build_sample_blocks(result: StudyResult) -> list[Block]:
    """Build the table of each group, and the table that crosses them."""
    caption = "The people with at least one answer, and the mean and SD of their total scores."
    digits = dict.fromkeys(result.sample.columns.drop(["group", "n"]), 1)
    blocks: list[Block] = [Table(result.sample, caption, {"percent": "%"}, digits)]
    if (crossed := result.tables.get("sample_crossed")) is None:
        return blocks
    by_sample = {
        str(sample): dict(_iterate_cells(rows))
        for sample, rows in crossed.groupby("sample", sort=False)
    }
    frame = pd.DataFrame(by_sample).rename_axis("variable").reset_index()
    caption = (
        "The same people, with a column for each group. Percentages are of the column. This is the "
        "counterpart of Table 1 in Cho et al. (2015), the paper that this study follows."
    )
    return [
        *blocks,
        Table(frame, caption, {name: name for name in by_sample}, label_column_count=1),
    ]


def _iterate_cells(rows: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each cell in one sample's column, in the paper's order."""
    everyone, *subgroups = rows.to_dict("records")
    yield "People", f"{everyone['n']:,}"
    if "age_mean" in everyone:
        yield "Age, mean (SD)", _format_mean(everyone["age_mean"], everyone["age_sd"])
    for row in subgroups:
        percent = f"{row['percent']:.1f}" if everyone["n"] else ""
        yield f"{row['variable']} {row['level']}, %", percent
    for row in rows[rows["variable"] != AGE_VARIABLE].to_dict("records"):
        label = "" if row["variable"] == EVERYONE else f" for {row['variable']} {row['level']}"
        yield f"Total{label}, mean (SD)", _format_mean(row["total_mean"], row["total_sd"])


def _format_mean(mean: float, sd: float) -> str:
    """Format a mean with its SD. One person's value has no SD, and is not shown."""
    return "" if np.isnan(sd) else f"{format_signed(mean)} ({sd:.2f})"
