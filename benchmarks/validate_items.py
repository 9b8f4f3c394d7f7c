"""Step 1 of Cho et al. (2015), on samples simulated from their Table 4.

    python benchmarks/validate_items.py [--sets 50] [--people 2497]

Each sample has standard normal θ, and is calibrated under the default settings.
"""

import argparse
import os
import tempfile

import numpy as np
import pandas as pd

import faceperc
from faceperc.base.seed import DEFAULT_SEED
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES, ITEM_TABLE

TRUE_PARAMETERS = ITEM_TABLE.assign(item=ITEM_NAMES).set_index("item")
# The coverages in docs/validation/items.md were measured with the rounded value.
ROUNDED_CRITICAL_Z = 1.96


def compute_coverage(items, parameter):
    """Compute the proportion of `items` whose interval of `parameter` holds the true value."""
    errors = items[parameter] - TRUE_PARAMETERS[parameter][items.index]
    return (errors.abs() < ROUNDED_CRITICAL_Z * items[f"{parameter}_se"]).mean()


def run_replicate(person_count, replicate):
    """Simulate and calibrate one sample, and return each statistic by its label."""
    rng = np.random.default_rng([DEFAULT_SEED, replicate])
    theta = rng.normal(size=person_count)
    table = pd.DataFrame(CFMT.model.parameters.simulate_responses(theta, rng), columns=ITEM_NAMES)
    tables = faceperc.calibrate(table, checks=True).tables
    summary, fit, scores = tables["summary"].iloc[0], tables["fit"].iloc[0], tables["scores"]
    later_items = tables["items"].query("block > 1").set_index("item")
    is_covered = pd.Series(theta).between(scores["theta_lower"], scores["theta_upper"])
    return {
        "Marginal reliability": summary["reliability"],
        "Mean SE of θ": summary["mean_se"],
        "r of θ with the total": summary["theta_total_r"],
        "3PL preferred": float(fit["preferred"]),
        "χ² of the 3PL against the 2PL": fit["lrt"],
        "Intervals that cover a, blocks 2 and 3": compute_coverage(later_items, "a"),
        "Intervals that cover b, blocks 2 and 3": compute_coverage(later_items, "b"),
        "Intervals that cover θ": is_covered.mean(),
        "Items flagged by S-X²": summary["s_x2_flags"] / summary["s_x2_tested"],
        "People flagged by lz*": summary["lz_flags"] / summary["lz_tested"],
        "Items flagged by the predictive check": summary["predictive_item_flags"] / len(ITEM_NAMES),
        "People flagged by the predictive check": summary["predictive_person_flags"] / person_count,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=50)
    parser.add_argument("--people", type=int, default=CFMT.sample_size)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        statistics = pd.DataFrame(
            run_replicate(arguments.people, replicate) for replicate in range(arguments.sets)
        )
    print("| Figure | Mean | Least | Greatest |\n|---|--:|--:|--:|")
    for label, values in statistics.items():
        print(f"| {label} | {values.mean():.3f} | {values.min():.3f} | {values.max():.3f} |")


if __name__ == "__main__":
    main()
