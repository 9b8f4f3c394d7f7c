"""Factor analysis of simulated CFMT data: `python benchmarks/validate_dimensions.py`.

It prints the tables of docs/validation/dimensions.md.
"""

import os
import resource
import tempfile

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import ndtri

import faceperc
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES, ITEM_TABLE

REPLICATE_COUNT = 20
SAMPLE_SIZES = (150, 300, 1000, CFMT.sample_size)
FACTORS = ["general", "specific_1", "specific_2", "specific_3"]
LOADINGS = ITEM_TABLE[FACTORS].to_numpy()
CORRELATIONS = np.array([[1, 0, 0, 0], [0, 1, 0.119, 0.27], [0, 0.119, 1, 0], [0, 0.27, 0, 1]])
THETA_QUANTILES = ndtri((np.arange(5000) + 0.5) / 5000)
THRESHOLDS = ndtri(1 - CFMT.model.parameters.compute_probabilities(THETA_QUANTILES).mean(axis=0))


def simulate_one_factor(person_count, seed):
    """Simulate the 3PL of Table 4 of Cho et al. (2015)."""
    return faceperc.simulate("cfmt", person_count, seed=seed)


def simulate_four_factors(person_count, seed, item_count=72):
    """Simulate Table 3's loadings with Table 4's proportions correct. Past 72, the items repeat."""
    rng, item_indices = np.random.default_rng(seed), np.arange(item_count) % len(ITEM_NAMES)
    loadings = LOADINGS[item_indices]
    unique_sds = np.sqrt(1 - np.vecdot(loadings @ CORRELATIONS, loadings))
    common_parts = rng.multivariate_normal(np.zeros(4), CORRELATIONS, person_count) @ loadings.T
    latent_responses = common_parts + unique_sds * rng.standard_normal(common_parts.shape)
    responses = (latent_responses > THRESHOLDS[item_indices]).astype(np.int8)
    return pd.DataFrame(responses, columns=range(1, item_count + 1)).add_prefix("item_")


def compute_congruences(loading_table):
    """Compute Tucker's coefficient of each true factor with its match, in any order and sign."""
    true_loadings = LOADINGS[[ITEM_NAMES.index(item) for item in loading_table["item"]]]
    true_directions, estimated_directions = (
        loadings / np.linalg.norm(loadings, axis=0)
        for loadings in (true_loadings, loading_table[FACTORS].to_numpy())
    )
    cosines = np.abs(true_directions.T @ estimated_directions)
    specific_cosines = cosines[1:, 1:]
    matches = linear_sum_assignment(specific_cosines, maximize=True)
    return [cosines[0, 0], *specific_cosines[matches]]


def report_loading_recovery():
    print("| Factor | Median congruence | Lowest | Target for the median |\n|---|---|---|---|")
    tables = (simulate_four_factors(CFMT.sample_size, seed) for seed in range(REPLICATE_COUNT))
    results = [faceperc.assess_dimensions(table, max_factors=4, factors=4) for table in tables]
    congruences = np.array([compute_congruences(result.tables["loadings"]) for result in results])
    for factor, values in zip(FACTORS, congruences.T, strict=True):
        target = 0.98 if factor == "general" else 0.9
        print(f"| {factor} | {np.median(values):.3f} | {values.min():.3f} | {target:.2f} |")


def count_one_factor_fits(results):
    return sum(result.solution.one_factor_indices.is_acceptable for result in results)


def report_verdicts():
    print("\n| Truth | People | One factor fits | With `--keep-rare` | Factors shown |")
    print("|---|---|---|---|---|")
    simulators = {
        "One dimension (Table 4)": simulate_one_factor,
        "Four factors (Table 3)": simulate_four_factors,
    }
    for label, simulate_table in simulators.items():
        for person_count in SAMPLE_SIZES:
            tables = [simulate_table(person_count, seed) for seed in range(REPLICATE_COUNT)]
            results = [faceperc.assess_dimensions(table, max_factors=5) for table in tables]
            keep_rare_results = [
                faceperc.assess_dimensions(table, max_factors=1, keep_rare=True) for table in tables
            ]
            factor_counts = pd.Series([result.solution.factor_count for result in results])
            frequencies = ", ".join(
                f"{factor_count} in {frequency}"
                for factor_count, frequency in factor_counts.value_counts().sort_index().items()
            )
            print(
                f"| {label} | {person_count:,} | {count_one_factor_fits(results)} | "
                f"{count_one_factor_fits(keep_rare_results)} | {frequencies} |"
            )


def report_peak_memory():
    faceperc.assess_dimensions(simulate_four_factors(CFMT.sample_size, 0, item_count=200))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\nPeak memory with 200 items and 1 to 10 factors, on Linux: {megabytes:,.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        report_loading_recovery()
        report_verdicts()
        report_peak_memory()
