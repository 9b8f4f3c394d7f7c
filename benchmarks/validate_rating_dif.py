"""False positive rates and power of the DIF tests on simulated five-point ratings.

    python benchmarks/validate_rating_dif.py [--sets 40] [--seed N]

The tests run under the default settings: weak priors, merged categories and purification. The
score test runs along a variable that is uniform on 0 to 1 in the reference group and on 1 to 2 in
the focal group.
"""

import argparse
from dataclasses import replace

import numpy as np

from faceperc.base.progress import ignore_progress
from faceperc.base.seed import DEFAULT_SEED
from faceperc.dif.categories import merge_sparse_categories
from faceperc.dif.findings import DifSettings, analyze_groups, analyze_trend
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.model import ItemModel

ITEM_COUNT, CATEGORY_COUNT = 12, 5
IS_SHIFTED = np.isin(np.arange(ITEM_COUNT), (3, 8))
# Each is the range of the slopes, and the mean thresholds. With the floor, about 60% of the
# responses are in the lowest category and 1% in the highest, as in the PROMIS anxiety items.
ITEM_SETS = {
    "spread": ((1.0, 2.2), (-1.5, -0.4, 0.6, 1.7)),
    "floor": ((1.6, 3.6), (0.3, 1.1, 2.0, 2.9)),
}
# Each is the family, the items, the group sizes, the difference in mean θ, and the shift in b.
CONDITIONS = [
    (GRM, "spread", (400, 400), 0.0, 0.0),
    (GRM, "spread", (400, 400), 0.8, 0.0),
    (GRM, "spread", (50, 50), 0.5, 0.0),
    (GRM, "floor", (400, 400), 0.0, 0.0),
    (GRM, "floor", (400, 400), -0.8, 0.0),
    (GRM, "floor", (60, 60), -0.5, 0.0),
    (GRM, "floor", (600, 40), 0.8, 0.0),
    (GPCM, "spread", (50, 50), 0.5, 0.0),
    (GPCM, "floor", (400, 400), -0.8, 0.0),
    (GPCM, "floor", (600, 40), -0.8, 0.0),
    (GRM, "spread", (400, 400), 0.5, 0.4),
    (GRM, "spread", (100, 100), 0.5, 0.4),
    (GRM, "floor", (400, 400), 0.5, 0.4),
    (GPCM, "spread", (400, 400), 0.5, 0.4),
]
COLUMNS = ("Lord", "Raju", "Likelihood ratio", "Two of three", "Score test", "Merged", "Undefined")


def simulate_ratings(family, item_set, group_sizes, mean_difference, shift, rng):
    """Simulate both groups' category codes, without the categories that nobody chose."""
    slope_range, thresholds = ITEM_SETS[item_set]
    model = ItemModel(
        tuple(map(str, range(ITEM_COUNT))),
        discrimination=np.linspace(*slope_range, ITEM_COUNT),
        difficulty=np.add.outer(0.4 * np.cos(np.arange(ITEM_COUNT)), thresholds),
        guessing=np.zeros(ITEM_COUNT),
        family=family.with_category_count(CATEGORY_COUNT),
    )
    focal_model = replace(model, difficulty=model.difficulty + shift * IS_SHIFTED[:, np.newaxis])
    ratings = np.vstack(
        [
            model.simulate_responses(rng.normal(0, 1, group_sizes[0]), rng),
            focal_model.simulate_responses(rng.normal(mean_difference, 1, group_sizes[1]), rng),
        ]
    )
    codes = [np.unique(column, return_inverse=True)[1] for column in ratings.T]
    return np.column_stack(codes).astype(np.int8)


def run_replicate(condition, rng):
    """Return each item's outcome in `COLUMNS`, (items, columns)."""
    family, _, group_sizes, *_ = condition
    responses, is_focal = simulate_ratings(*condition, rng), np.repeat([False, True], group_sizes)
    arguments = np.ones(ITEM_COUNT, bool), DifSettings(family), ignore_progress
    category_counts = responses.max(axis=0) + 1
    categories = merge_sparse_categories(responses, is_focal, category_counts)
    groups = analyze_groups(categories.recode_responses(responses), is_focal, *arguments)
    trend = analyze_trend(responses, is_focal + rng.random(is_focal.size), *arguments)
    return np.column_stack(
        [
            *(test.find_significant() for test in groups.tests.values()),
            groups.flagged,
            trend.flagged,
            categories.category_counts < category_counts,
            np.isnan([*groups.p, *trend.p]).any(axis=0) | ~groups.converged,
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=40, help="data sets a condition")
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    arguments = parser.parse_args()
    print("| Model | Ratings | People | Focal mean | Items |", " | ".join(COLUMNS), "|")
    print("|---|---|---|---:|---|" + "---:|" * len(COLUMNS))
    for index, condition in enumerate(CONDITIONS):
        family, item_set, group_sizes, mean_difference, shift = condition
        rng = np.random.default_rng([arguments.seed, index])
        outcomes = np.array([run_replicate(condition, rng) for _ in range(arguments.sets)])
        subsets = {"the 2 shifted": IS_SHIFTED, "the other 10": ~IS_SHIFTED}
        for label, items in (subsets if shift else {"no DIF": slice(None)}).items():
            cells = [family.label, item_set, "{} and {}".format(*group_sizes)]
            cells += [f"{mean_difference:g}", label]
            cells += [f"{proportion:.1%}" for proportion in outcomes[:, items].mean(axis=(0, 1))]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
