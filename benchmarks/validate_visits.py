"""The calibration of `change_percentile` on held-out children, and its cost on a long table.

python -m benchmarks.validate_visits [--splits 5] [--shared ../shared]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import faceperc
from faceperc.instruments.model import AnyModel

RELIABILITY = 0.95
TWO_YEAR_VISITS = 4, 7
"""The springs of the first and the third grade."""


def measure_tails(held_out: pd.DataFrame, model: AnyModel, column: str) -> dict[str, float]:
    """Return the per cent of changes in each 5% tail, from the previous and the first visit."""
    changes = faceperc.score(held_out, model, score=column).tables["changes"]
    percentiles = changes["change_percentile"]
    is_from_first = changes["from_age"] == changes.groupby("id")["from_age"].transform("min")
    selections = {"previous": changes["since"] == "previous visit", "first": is_from_first}
    rates = {"blank": 100 * percentiles.isna().mean()}
    for name, is_selected in selections.items():
        selected = percentiles[is_selected].dropna()
        rates[f"{name} < 5"] = 100 * (selected < 5).mean()
        rates[f"{name} > 95"] = 100 * (selected > 95).mean()
    return rates


def measure_retest(held_out: pd.DataFrame, model: AnyModel, column: str) -> dict[str, float]:
    """Return the per cent flagged after two years, and that beyond measurement error."""
    first, second = (held_out[held_out["visit"] == visit] for visit in TWO_YEAR_VISITS)
    later = second[["id", "age_months", column]].set_axis(["id", "later", "retest"], axis=1)
    table = faceperc.score(
        first.merge(later),
        model,
        score=column,
        age="age_months",
        age_unit="months",
        retest="retest",
        retest_age="later",
    ).table
    error_limit = 1.96 * 15 * np.sqrt(2 * (1 - RELIABILITY))
    return {
        "retest flagged": 100 * table["reliable_change"].mean(),
        "beyond error": 100 * (table["change"].dropna().abs() > error_limit).mean(),
    }


def measure_time(row_count: int, visit_count: int) -> float:
    """Return the CPU seconds that `score` takes for `row_count` shuffled rows."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": "P" + pd.Series(rng.permutation(row_count) // visit_count).astype("str"),
            "age": rng.uniform(7, 30, row_count),
            "raw": rng.integers(33, 50, row_count),
        }
    )
    start = time.process_time()
    faceperc.score(table, "bfrt", retest_correlation=0.7)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    arguments = parser.parse_args()
    table, rows = pd.read_csv(arguments.shared / "data" / "eclsk_visits.csv"), []
    for column in ("reading", "maths"):
        for seed in range(arguments.splits):
            ids = np.random.default_rng(seed).permutation(table["id"].unique())
            is_training = table["id"].isin(ids[: len(ids) // 2])
            model = faceperc.fit_norms(table[is_training], score=column).model
            inputs = table[~is_training], model, column
            labels = {"score": column, "split": seed}
            rows.append(labels | measure_tails(*inputs) | measure_retest(*inputs))
    rates = pd.DataFrame(rows)
    print(rates.round(1).to_string(index=False), end="\n\n")
    print(rates.drop(columns="split").groupby("score").mean().round(1).to_string(), end="\n\n")
    for row_count, visit_count in ((100_000, 4), (1_000_000, 4), (1_000_000, 1)):
        seconds = measure_time(row_count, visit_count)
        print(f"{row_count:,} rows, {visit_count} a person: {seconds:.2f} s")


if __name__ == "__main__":
    main()
