"""The accuracy of fitted norms, on held-out children and on simulated data.

    python benchmarks/validate_norms.py [--sets 200] [--shared ../shared] [part ...]
    python benchmarks/validate_norms.py shapes --sizes 150 1000 --seeds 4 --only ceiling humps

The parts are ppvt, coverage, units and shapes. Every fit is under the default settings unless its
row says otherwise, and starts from an empty cache.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness.norm_shapes import BIMODAL_DISTRIBUTIONS, SCORE_DISTRIBUTIONS
from scipy.special import ndtri

import faceperc
from faceperc.instruments.definitions.bfrt import COEFFICIENTS
from faceperc.stats.score_scales import STANDARD_SCALE

NOMINAL_CENTILES = np.array([2.3, 16, 50, 84, 97.7])
PPVT_MAX_SCORE = 228
TEST_SAMPLE_SIZE = 5000
MIN_SIZE_FOR_ONE_SEED = 10_000
MEASUREMENT_FORMATS = {
    "Error": ".2f",
    "Tail error": ".1f",
    "Coverage": ".1%",
    "Width": ".2f",
    "CPU seconds": ".1f",
}


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def describe_selected_model(result):
    model = result.model.parameters
    return f"{model.curve.name}, {model.family.name}, {model.transform.name}".removesuffix(", raw")


def compute_centile_gap(ages, is_under_centile):
    """Compute the gamlss reference's measure: the mean centile error within thirds of `ages`.

    `is_under_centile` is (people, centiles).
    """
    thirds = np.array_split(is_under_centile[np.argsort(ages, kind="stable")], 3)
    return np.mean([np.abs(100 * third.mean(axis=0) - NOMINAL_CENTILES) for third in thirds])


def report_held_out_calibration(arguments):
    """Cross-validate norms on ppvt.csv, in folds of every fifth row."""
    table, rows = pd.read_csv(arguments.shared / "data" / "ppvt.csv"), []
    for max_score in (PPVT_MAX_SCORE, None):
        for first_row in (5, 1, 2, 3, 4):
            test_table = table[first_row - 1 :: 5]
            result = faceperc.fit_norms(table.drop(test_table.index), max_score=max_score)
            scores = faceperc.score(test_table, result).table.dropna(subset="percentile")
            is_under_centile = scores["percentile"].to_numpy()[:, None] < NOMINAL_CENTILES
            rows.append(
                [
                    f"{first_row}, {first_row + 5}, …",
                    max_score or "none",
                    describe_selected_model(result),
                    len(scores),
                    *(f"{percentage:.1f}" for percentage in 100 * is_under_centile.mean(axis=0)),
                    f"{compute_centile_gap(scores['age'], is_under_centile):.2f}",
                ]
            )
    centile_labels = [f"Under {centile:g}" for centile in NOMINAL_CENTILES]
    print_table(["Rows held out", "Maximum", "Chosen", "Scored", *centile_labels, "Gap"], rows)


def report_coefficient_coverage(arguments):
    """Refit samples simulated from the published BFRT norms."""
    true_values, outcomes = np.array(COEFFICIENTS), []
    for seed in range(arguments.sets):
        table = faceperc.simulate("bfrt", seed=seed)
        inverse_fit, *other_fits = (
            faceperc.fit_norms(table, curve=curve, family="normal")
            for curve in ("inverse", "linear", "quadratic")
        )
        terms = inverse_fit.table
        is_covered = (terms["lower"] < true_values) & (terms["upper"] > true_values)
        waics = [fit.tables["models"]["waic"].item() for fit in (inverse_fit, *other_fits)]
        is_selected = describe_selected_model(faceperc.fit_norms(table)) == "inverse, normal"
        outcomes.append([*is_covered, np.argmin(waics) == 0, is_selected])
    labels = [
        *(f"The 95% HDI of {term} holds the truth" for term in terms["term"]),
        "The inverse curve has the best WAIC of the paper's three",
        "The default chooses the inverse curve and the normal family",
    ]
    cells = [f"{proportion:.1%}" for proportion in np.mean(outcomes, axis=0)]
    header = [f"In {arguments.sets} simulated BFRT samples", "Share"]
    print_table(header, zip(labels, cells, strict=True))


def report_unit_invariance(arguments):
    """Measure how far the percentiles of ppvt.csv depend on the units and on the seed."""
    table = pd.read_csv(arguments.shared / "data" / "ppvt.csv")
    rescaled_table = table.assign(raw=1000 * table["raw"])
    month_table = table.assign(age=12 * table["age"])
    baseline = faceperc.fit_norms(table, max_score=PPVT_MAX_SCORE).tables["scores"]["percentile"]
    variants = {
        "Scores × 1,000": faceperc.fit_norms(rescaled_table, max_score=1000 * PPVT_MAX_SCORE),
        "Age in months": faceperc.fit_norms(
            month_table, max_score=PPVT_MAX_SCORE, age_unit="months"
        ),
        "Another seed": faceperc.fit_norms(table, max_score=PPVT_MAX_SCORE, seed=1),
    }
    rows = []
    for label, result in variants.items():
        differences = (result.tables["scores"]["percentile"] - baseline).abs()
        rows.append((label, f"{differences.mean():.3f}", f"{differences.max():.3f}"))
    print_table(["Change to ppvt.csv", "Mean move in percentile", "Largest"], rows)


def report_percentile_errors(arguments):
    """Compare new people's percentiles with their true ones, for each simulated distribution."""
    distributions = SCORE_DISTRIBUTIONS | BIMODAL_DISTRIBUTIONS
    indices = {
        label: index
        for index, label in enumerate(distributions)
        if any(substring.lower() in label.lower() for substring in arguments.only)
    }
    for person_count in arguments.sizes:
        seed_count = arguments.seeds or (3 if person_count < MIN_SIZE_FOR_ONE_SEED else 1)
        seeds = range(arguments.first_seed, arguments.first_seed + seed_count)
        measurements, min_ess = {}, np.inf
        for label, index in indices.items():
            fits = measure_fits(distributions[label], index, person_count, seeds)
            measurements[label] = fits.mean().drop("ess")
            min_ess = min(min_ess, fits["ess"].min())
        table = pd.DataFrame(measurements).T
        is_bimodal = table.index.isin(BIMODAL_DISTRIBUTIONS)
        unimodal_table = table[~is_bimodal]
        means = unimodal_table.mean().to_frame(f"Mean of these {len(unimodal_table)}").T.dropna()
        rows = [
            [label, *(format(row[name], spec) for name, spec in MEASUREMENT_FORMATS.items())]
            for label, row in pd.concat([unimodal_table, means, table[is_bimodal]]).iterrows()
        ]
        title = f"{person_count:,} people, seeds {seeds[0]} to {seeds[-1]}"
        print_table([title, *MEASUREMENT_FORMATS], rows)
        print(f"The least ESS of any fit was {min_ess:,.0f}.\n")


def measure_fits(distribution, index, person_count, seeds):
    """Fit a sample of `person_count` for each of `seeds`, and return a row of measurements each."""
    test_table = distribution.draw_sample(TEST_SAMPLE_SIZE, np.random.default_rng(index))
    true_percentiles, rows = distribution.compute_percentiles(test_table), []
    for seed in seeds:
        rng = np.random.default_rng([index, person_count, seed])
        table = distribution.draw_sample(person_count, rng)
        start_time = time.process_time()
        result = faceperc.fit_norms(table, **distribution.options)
        duration = time.process_time() - start_time
        age_unit = result.model.parameters.age_unit
        scores = faceperc.score(test_table, result, age_unit=age_unit).table
        errors = compute_errors(scores.assign(true_percentile=true_percentiles))
        rows.append([*errors, duration, result.tables["sampling"]["ess"].min()])
    return pd.DataFrame(rows, columns=[*MEASUREMENT_FORMATS, "ess"])


def compute_errors(scores):
    """Compute the mean percentile error, tail standard score error, coverage and interval width."""
    scores = scores.dropna(subset="percentile")
    true_percentiles = scores["true_percentile"]
    true_z = ndtri(true_percentiles / 100)
    standard_score_errors = scores["standard_score"] - STANDARD_SCALE.from_z(true_z)
    return (
        (scores["percentile"] - true_percentiles).abs().mean(),
        standard_score_errors[true_z.abs().between(1.5, 2.5)].abs().mean(),
        true_percentiles.between(scores["percentile_lower"], scores["percentile_upper"]).mean(),
        (scores["percentile_upper"] - scores["percentile_lower"]).mean(),
    )


REPORTS = {
    "ppvt": report_held_out_calibration,
    "coverage": report_coefficient_coverage,
    "units": report_unit_invariance,
    "shapes": report_percentile_errors,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(REPORTS))
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--sizes", type=int, nargs="+", default=[150, 1000, 100_000])
    parser.add_argument("--seeds", type=int, help="samples of each shape and size (default 3 or 1)")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="substrings of the shapes' labels")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        for name in arguments.parts:
            REPORTS[name](arguments)


if __name__ == "__main__":
    main()
