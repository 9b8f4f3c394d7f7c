"""False positive rates and standard errors when people have several rows.

    python benchmarks/validate_repeated_ids.py [--sets 400]

Each figure is printed beside that of an analysis that takes every row for a person.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

import faceperc
from faceperc.base.seed import DEFAULT_SEED
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

VISIT_CORRELATION = 0.8
ITEM_COUNT, ITEM_PERSON_COUNT, COPY_COUNT = 10, 400, 3
# Each item analysis gives a figure for every item, so it needs fewer data sets.
SETS_PER_ITEM_SET = 10


def simulate_visits(rng, person_count, visit_counts):
    """Simulate standard normal scores that correlate at `VISIT_CORRELATION` within a person."""
    ids = np.repeat(np.arange(person_count), visit_counts)
    scores = VISIT_CORRELATION**0.5 * rng.normal(size=person_count)[ids]
    scores += (1 - VISIT_CORRELATION) ** 0.5 * rng.normal(size=len(ids))
    return pd.DataFrame({"id": ids, "score": scores})


def simulate_nested(rng):
    table = simulate_visits(rng, 40, rng.integers(1, 10, 40))
    return table.assign(group=table["id"] % 2)


def simulate_paired(rng):
    return simulate_visits(rng, 20, 2).assign(group=[0, 1] * 20)


def simulate_age_cut(rng):
    table = simulate_visits(rng, 40, 4)
    ages = rng.uniform(5, 12, 40)[table["id"]] + table.groupby("id").cumcount()
    return table.assign(group=(ages > 10).astype(int))


def run_comparison(simulate, rng):
    """Return whether `compare_groups`, and Welch's test on the rows, find a difference."""
    table = simulate(rng)
    row = faceperc.compare_groups(table, group="group", score="score").table.iloc[0]
    welch = ttest_ind(*(scores for _, scores in table.groupby("group")["score"]), equal_var=False)
    return row["lower"] > 0 or row["upper"] < 0, welch.pvalue < SIGNIFICANCE_LEVEL


def run_cases(rng):
    """Return the proportion of null cases that 6 controls with 5 visits each make significant."""
    controls = simulate_visits(rng, 6, 5).assign(group="control")
    cases = pd.DataFrame({"id": range(6, 56), "score": rng.normal(size=50), "group": "case"})
    table = pd.concat([controls, cases])
    return [
        (
            faceperc.compare_cases(rows, controls="group=control").table["p"] < SIGNIFICANCE_LEVEL
        ).mean()
        for rows in (table, table.drop(columns="id"))
    ]


def run_item_analyses(rng):
    """Return the DIF rate, and the SEs over those of the original rows, with and without IDs."""
    logits = rng.normal(0, 1.3, (ITEM_PERSON_COUNT, 1)) + np.linspace(-1, 1, ITEM_COUNT)
    people = pd.DataFrame((logits > rng.logistic(size=logits.shape)).astype(int)).add_prefix(
        "item_"
    )
    people = people.assign(id=people.index, group=people.index % 2)
    copies = pd.concat([people] * COPY_COUNT)

    def compute_figures(table):
        dif = faceperc.detect_dif(table, group="group", model="2pl").table
        items = faceperc.calibrate(table, model="2pl").table
        effects = faceperc.explain(table, formula="group", model="2pl").table
        return dif["flagged"].mean(), items["b_se"].median(), effects["se"].iloc[-1]

    divisors = [1, *compute_figures(people)[1:]]
    figures = [compute_figures(table) for table in (copies, copies.drop(columns="id"))]
    return np.divide(figures, divisors).T


def compute_means(run, condition_index, set_count):
    return np.mean(
        [
            run(np.random.default_rng([DEFAULT_SEED, condition_index, index]))
            for index in range(set_count)
        ],
        axis=0,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=400)
    set_count = parser.parse_args().sets
    conditions = {
        "compare, 20 people a group with 1 to 9 visits": partial(run_comparison, simulate_nested),
        "compare, 20 people before and after": partial(run_comparison, simulate_paired),
        "compare, 40 people with 4 visits, cut on age": partial(run_comparison, simulate_age_cut),
        "case, 6 controls with 5 visits": run_cases,
    }
    print("| Figure | By person | By row |\n|---|---|---|")
    for index, (label, run) in enumerate(conditions.items()):
        by_person, by_row = compute_means(run, index, set_count)
        print(f"| False positives: {label} | {by_person:.1%} | {by_row:.1%} |", flush=True)
    item_set_count = max(1, set_count // SETS_PER_ITEM_SET)
    flag_rates, *ratios = compute_means(run_item_analyses, len(conditions), item_set_count)
    print(f"| False DIF flags | {flag_rates[0]:.1%} | {flag_rates[1]:.1%} |")
    for label, (by_person, by_row) in zip(("calibrate", "explain"), ratios, strict=True):
        print(f"| SE ratio: {label} | {by_person:.2f} | {by_row:.2f} |")


if __name__ == "__main__":
    main()
