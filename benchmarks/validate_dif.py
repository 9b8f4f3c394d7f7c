"""False positive rates and power of the DIF tests, simulated from the published CFMT parameters.

    python benchmarks/validate_dif.py [--sets 100] [--jobs 1]

The tests run under the default settings: the 3PL with weak priors, a shared c, and purification.
The score test runs along a variable that is uniform on 0 to 1 in the reference group and on 1 to 2
in the focal group, so its cubic for the mean of θ has a step to follow.
"""

import argparse
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.base.seed import DEFAULT_SEED
from faceperc.dif.purification import StopReason
from faceperc.dif.refits import GroupComparison
from faceperc.dif.score_test import build_polynomial_design, run_trend_tests
from faceperc.dif.two_groups import compare_items, compute_dif_tests
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.estimation.em import fit_items

LARGE_GROUP_SIZES, SMALL_GROUP_SIZES = (950, 1547), (300, 300)
IS_SHIFTED = np.isin(np.arange(1, 73), (23, 42, 55, 64))
# Each is the group sizes, the difference between the means of θ, and the shift in difficulty.
CONDITIONS = [
    (LARGE_GROUP_SIZES, 0.0, 0.0),
    (LARGE_GROUP_SIZES, 0.5, 0.0),
    (SMALL_GROUP_SIZES, 0.0, 0.0),
    (SMALL_GROUP_SIZES, 0.5, 0.0),
    (LARGE_GROUP_SIZES, 0.0, 0.4),
    (LARGE_GROUP_SIZES, 0.5, 0.4),
]
COLUMNS = ("Lord", "Raju", "Likelihood ratio", "Two of three", "Score test", "Undefined")


def run_replicate(condition_index, replicate):
    """Return whether each item has DIF, its flags in `COLUMNS`, and why purification stopped."""
    group_sizes, mean_difference, shift = CONDITIONS[condition_index]
    rng = np.random.default_rng([DEFAULT_SEED, condition_index, replicate])
    reference_model = CFMT.model.parameters
    focal_model = replace(
        reference_model, difficulty=reference_model.difficulty + shift * IS_SHIFTED
    )
    responses = [
        reference_model.simulate_responses(rng.normal(0, 1, group_sizes[0]), rng),
        focal_model.simulate_responses(rng.normal(mean_difference, 1, group_sizes[1]), rng),
    ]
    usable_items = select_usable_items(ITEM_NAMES, np.vstack(responses))
    group_codes, anchors = np.repeat([0, 1], group_sizes), np.ones(len(usable_items.names), bool)

    comparison = GroupComparison.from_responses(usable_items.values, group_codes)
    group_result = compare_items(comparison, anchors)
    tests = list(compute_dif_tests(group_result.last_round, comparison.tested).values())
    design = build_polynomial_design(group_codes + rng.random(group_codes.size))
    trend_fit = fit_items(usable_items.values, design=design)
    trend_result = run_trend_tests(usable_items.values, design, trend_fit, anchors)
    is_undefined = np.isnan([test.p for test in (*tests, trend_result.last_round.test)]).any(axis=0)
    flags = [test.find_significant() for test in tests]
    flags += [group_result.flagged, trend_result.flagged, is_undefined]
    has_dif = IS_SHIFTED[usable_items.columns] & (shift > 0)
    return has_dif, np.column_stack(flags), group_result.stop_reason


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=100, help="data sets a condition")
    parser.add_argument("--jobs", type=int, default=1, help="processes; the figures do not change")
    arguments = parser.parse_args()
    print("| People | Means apart | Items |", " | ".join(COLUMNS), "| Purification settled |")
    print("|---|---:|---|" + "---:|" * (len(COLUMNS) + 1))
    for index, (group_sizes, mean_difference, shift) in enumerate(CONDITIONS):
        jobs = (delayed(run_replicate)(index, replicate) for replicate in range(arguments.sets))
        dif_masks, flag_tables, stop_reasons = zip(*Parallel(arguments.jobs)(jobs), strict=True)
        has_dif, flags = np.concatenate(dif_masks), np.vstack(flag_tables)
        item_subsets = (
            {"the 4 shifted": has_dif, "the other 68": ~has_dif} if shift else {"no DIF": ~has_dif}
        )
        for label, rows in item_subsets.items():
            cells = [f"{group_sizes[0]:,} and {group_sizes[1]:,}", f"{mean_difference:g}", label]
            cells += [f"{proportion:.1%}" for proportion in flags[rows].mean(axis=0)]
            cells.append(f"{stop_reasons.count(StopReason.CONVERGED)} of {len(stop_reasons)}")
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
