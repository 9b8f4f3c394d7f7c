"""The false positive rates of `compare_cases` on several scores, with few controls.

python -m benchmarks.validate_case_profiles [--runs 500] [--seed 2027]
"""

import argparse

import numpy as np
import pandas as pd

import faceperc
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

CASE_COUNT = 40
"""Typical people are tested against each sample of controls in one call."""
CORRELATIONS = np.array(
    [[1, 0.7, 0.5, 0.3], [0.7, 1, 0.4, 0.2], [0.5, 0.4, 1, 0.3], [0.3, 0.2, 0.3, 1]]
)
NAMES = list("ABCD")


def measure_run(control_count: int, has_age: bool, rng: np.random.Generator) -> dict[str, float]:
    """Draw one sample of controls, and return the proportions of typical people who are flagged."""
    row_count = control_count + CASE_COUNT
    ages = rng.uniform(20, 60, row_count)
    control_ages = ages[:control_count]
    ages[control_count:] = rng.uniform(control_ages.min(), control_ages.max(), CASE_COUNT)
    scores = rng.multivariate_normal(np.zeros(len(NAMES)), CORRELATIONS, row_count)
    table = pd.DataFrame(scores - has_age * ages[:, np.newaxis] / 20, columns=NAMES).assign(
        age=ages, group=np.repeat(["control", "case"], [control_count, CASE_COUNT])
    )
    tables = faceperc.compare_cases(
        table,
        score=NAMES,
        controls="group=control",
        covariate="age" if has_age else None,
        direction="higher-is-better",
    ).tables
    profile, differences = tables["profile"], tables["differences"]
    has_two = profile["low_count"] >= 2
    return {
        "score": (tables["tests"]["p"] < SIGNIFICANCE_LEVEL).mean(),
        "composite": (profile["composite_p"] < SIGNIFICANCE_LEVEL).mean(),
        "count": (profile["low_count_base_rate"] < 100 * SIGNIFICANCE_LEVEL).mean(),
        "pair": (differences["p"] < SIGNIFICANCE_LEVEL).mean(),
        "any pair": (differences.groupby("id")["adjusted_p"].min() < SIGNIFICANCE_LEVEL).mean(),
        "1+ low": (profile["low_count"] >= 1).mean(),
        "1+ stated": profile["low_count_base_rate"][profile["low_count"] == 1].mean() / 100,
        "2+ low": has_two.mean(),
        "2+ stated": profile["low_count_base_rate"][profile["low_count"] == 2].mean() / 100,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    rng, rows = np.random.default_rng(arguments.seed), []
    for control_count, has_age in ((10, False), (20, False), (50, False), (10, True), (50, True)):
        runs = 100 * pd.DataFrame(
            measure_run(control_count, has_age, rng) for _ in range(arguments.runs)
        )
        labels = {"controls": control_count, "age": has_age}
        rows.append(labels | dict(runs.mean()) | {"largest SE": runs.sem().max()})
    print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
