"""Coverage of `explain`'s intervals: `python benchmarks/validate_explain.py`.

The data are simulated from step 3 of the CFMT paper. It prints the table of
docs/validation/explain.md.
"""

import os
import tempfile

import pandas as pd

import faceperc
from faceperc.instruments.definitions.cfmt import CFMT

REPLICATE_COUNT = 300
SAMPLE_SIZES = (CFMT.sample_size, 300)
TERMS = ["age", "age^2", "sex[male]"]


def run_replicate(person_count, seed):
    """Return the estimates, and the true values at the sample's mean age, where age is centred."""
    table = faceperc.simulate("cfmt", person_count, seed=seed)
    regression = CFMT.ability_regression
    _, linear_effect, quadratic_effect, male_effect = regression.coefficients
    slope = linear_effect + 2 * quadratic_effect * (table["age"].mean() - regression.centre)
    estimates = faceperc.explain(table, formula="age + age^2 + sex", model="3pl").table
    true_values = [slope, quadratic_effect, male_effect]
    return estimates.set_index("term").loc[TERMS].assign(true_value=true_values)


def main():
    print("| People | Term | Truth | Mean estimate | SD of estimates | Mean SE | Coverage |")
    print("|---|---|---|---|---|---|---|")
    for person_count in SAMPLE_SIZES:
        estimates = pd.concat(run_replicate(person_count, seed) for seed in range(REPLICATE_COUNT))
        for term, rows in estimates.groupby("term"):
            statistics = [
                *rows[["true_value", "estimate"]].mean(),
                rows["estimate"].std(),
                rows["se"].mean(),
            ]
            coverage = rows["true_value"].between(rows["lower"], rows["upper"]).mean()
            cells = " | ".join(f"{statistic:.3g}" for statistic in statistics)
            print(f"| {person_count:,} | {term} | {cells} | {coverage:.1%} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        main()
