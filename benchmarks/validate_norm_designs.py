"""Norms from repeated visits, weighted samples and several sites: docs/validation/norms.md."""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

import faceperc

CENTILES = (2.3, 16, 50, 84, 97.7)
NEW_PERSON_COUNT = 1000
VISIT_CORRELATION = 0.7
SITE_SD = 0.5


def compute_score(ages, z, shift=0):
    """Return a skewed score that levels off with age. `shift` is in SDs, as is `z`."""
    return 60 - 120 / ages + 4 * (shift + z + 0.08 * (z**2 - 1) / (1 + z**2 / 16))


def draw_visits(generator, person_count, visit_count):
    """Draw yearly visits, whose z correlate `VISIT_CORRELATION` within a person."""
    first_ages = generator.uniform(5, 16 - visit_count, (person_count, 1))
    ages = first_ages + np.arange(visit_count)
    z = np.sqrt(VISIT_CORRELATION) * generator.standard_normal((person_count, 1))
    z = z + np.sqrt(1 - VISIT_CORRELATION) * generator.standard_normal(ages.shape)
    ids = np.arange(person_count).repeat(visit_count)
    return pd.DataFrame({"id": ids, "age": ages.ravel(), "raw": compute_score(ages, z).ravel()})


def draw_weighted(generator, person_count):
    """Draw a sample in which the abler half of the population is four times as likely to be."""
    ages, z = (
        generator.uniform(5, 15, 3 * person_count),
        generator.standard_normal(3 * person_count),
    )
    is_high = z + 1.5 * generator.standard_normal(len(z)) > 0
    table = pd.DataFrame({"age": ages, "raw": compute_score(ages, z)})
    table = table.assign(stratum=np.where(is_high, "high", "low"), weight=np.where(is_high, 1, 4))
    return table[generator.random(len(z)) < 1 / table["weight"]].head(person_count)


def draw_sites(generator, site_count, site_size):
    """Draw sites whose levels have an SD of `SITE_SD`."""
    sites = np.arange(site_count).repeat(site_size)
    ages, shifts = generator.uniform(5, 15, len(sites)), generator.normal(0, SITE_SD, site_count)
    raw_scores = compute_score(ages, generator.standard_normal(len(sites)), shifts[sites])
    return pd.DataFrame({"site": sites, "age": ages, "raw": raw_scores})


MARGINS = pd.DataFrame({"column": "stratum", "value": ["high", "low"], "share": [50, 50]})
# For each design: how to draw it, the options that declare it, and the SD of new people's sites.
DESIGNS = {
    "50 people at 3 visits": (lambda generator: draw_visits(generator, 50, 3), {}, 0),
    "100 people at 6 visits": (lambda generator: draw_visits(generator, 100, 6), {}, 0),
    "600 people, weighted": (
        lambda generator: draw_weighted(generator, 600),
        {"weights": "weight"},
        0,
    ),
    "600 people, raked": (lambda generator: draw_weighted(generator, 600), {"margins": MARGINS}, 0),
    "12 sites of 40, new sites": (
        lambda generator: draw_sites(generator, 12, 40),
        {"site": "site"},
        SITE_SD,
    ),
}


def measure_coverage(table, options, site_sd, generator):
    """Return the percentage of new people's true percentiles that their intervals cover."""
    result = faceperc.fit_norms(table, age_unit="years", higher_is_better=True, **options)
    ages = generator.uniform(*result.model.parameters.age_range, NEW_PERSON_COUNT)
    z, shifts = generator.standard_normal((2, NEW_PERSON_COUNT))
    people = pd.DataFrame({"age": ages, "raw": compute_score(ages, z, site_sd * shifts)})
    scores = faceperc.score(people, result).table
    return (
        100
        * (100 * pd.Series(ndtr(z)))
        .between(scores["percentile_lower"], scores["percentile_upper"])
        .mean()
    )


def report_coverage(arguments):
    print("| Sample | Coverage | SE | With the design ignored |\n|---|---|---|---|")
    for index, (name, (draw_table, options, site_sd)) in enumerate(DESIGNS.items()):
        coverages, naive_coverages = [], []
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            generator = np.random.default_rng([index, seed])
            table = draw_table(generator)
            coverages.append(measure_coverage(table, options, site_sd, generator))
            if len(naive_coverages) < arguments.naive_seeds:
                naive_coverages.append(
                    measure_coverage(table[["age", "raw"]], {}, site_sd, generator)
                )
        error = np.std(coverages, ddof=1) / np.sqrt(len(coverages))
        naive_text = f"{np.mean(naive_coverages):.0f}%" if naive_coverages else ""
        print(f"| {name} | {np.mean(coverages):.1f}% | {error:.1f} | {naive_text} |", flush=True)


def score_held_out(table, folds, score, **options):
    """Return each row's percentile on norms that were fitted to the other `folds`."""
    percentiles = pd.Series(np.nan, table.index)
    for fold in folds.unique():
        result = faceperc.fit_norms(table[folds != fold], score=score, **options)
        percentiles[folds == fold] = (
            faceperc.score(table[folds == fold], result).table["percentile"].to_numpy()
        )
    return percentiles


def print_calibration(name, percentiles, weights=None):
    is_scored = percentiles.notna()
    weights = None if weights is None else weights[is_scored]
    cells = [
        f"{100 * np.average(percentiles[is_scored] < centile, weights=weights):.1f}"
        for centile in CENTILES
    ]
    print(f"| {name} | {is_scored.sum():,} | {' | '.join(cells)} |", flush=True)


def report_real_data(arguments):
    print(f"| Data | Scored | {' | '.join(f'Under {c}' for c in CENTILES)} |\n{'|---' * 7}|")
    data = arguments.shared / "data"
    table = pd.read_csv(data / "nhanes.csv").dropna(subset="height_cm").reset_index(drop=True)
    folds = pd.Series(table.index % 3)
    for name, options in (("weights", {"weights": "survey_weight"}), ("no weights", {})):
        percentiles = score_held_out(table, folds, "height_cm", **options)
        print_calibration(f"nhanes.csv, height, {name}", percentiles, table["survey_weight"])
    table = pd.read_csv(data / "eclsk_visits.csv")
    for score in ("reading", "maths"):
        folds = pd.Series(pd.factorize(table["id"])[0] % 3)
        print_calibration(f"eclsk_visits.csv, {score}", score_held_out(table, folds, score))
    table = pd.read_csv(data / "fcon_sites.csv")
    for name, options in (("site effects", {"site": "site"}), ("no site effects", {})):
        percentiles = score_held_out(table, table["site"], "thickness", **options)
        print_calibration(f"fcon_sites.csv, {name}", percentiles)
        site_weights = 1 / table.groupby("site")["site"].transform("size")
        print_calibration("The same, each site counting equally", percentiles, site_weights)


REPORTS = {"coverage": report_coverage, "real": report_real_data}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(REPORTS))
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--naive-seeds", type=int, default=8, help="fits that ignore the design")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["FACEPERC_CACHE"] = cache_directory
        for part in arguments.parts:
            REPORTS[part](arguments)


if __name__ == "__main__":
    main()
