"""How often screening catches entry errors and drops real people, and scoring withholds a score.

    python benchmarks/validate_screening.py [--seeds 40] [--first-seed 1000] [part ...]

The parts are errors, clean, real, speed and scoring.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness.norm_shapes import BIMODAL_DISTRIBUTIONS, SCORE_DISTRIBUTIONS, ScoreDistribution
from scipy import stats
from scipy.special import ndtr
from validate_norms import print_table

import faceperc
from faceperc.norms.gross_errors import find_gross_scores, find_zero_codes
from faceperc.norms.sample import NormSample, infer_scale
from faceperc.norms.screening import screen_sample

SHAPES = SCORE_DISTRIBUTIONS | BIMODAL_DISTRIBUTIONS
SAMPLE_SIZES = (20, 50, 300, 2000)
# The file, the age column, the score column and any site column.
REAL_SAMPLES = (
    ("ppvt", "age", "raw", None),
    *(("nhanes", "age", name, None) for name in ("height_cm", "mass_kg", "systolic", "bad_days")),
    *(("eclsk_visits", "age_months", name, None) for name in ("reading", "maths")),
    *(("fcon_sites", "age", "thickness", site) for site in (None, "site")),
)


def compute_child_age(probability):
    return 5 + 10 * probability


NORMAL = ScoreDistribution(
    compute_child_age, lambda a, f, z: np.rint(20 + 2 * a + 4 * z), has_sex=False
)
STUDENT = ScoreDistribution(
    compute_child_age, lambda a, f, z: 20 + 2 * a + 4 * stats.t.ppf(ndtr(z), 3), has_sex=False
)


def build_sample(table, max_score=None):
    raw = table["raw"].to_numpy(float, copy=True)
    female = pd.factorize(table["sex"])[0] if "sex" in table else np.zeros(len(table))
    site_codes = pd.factorize(table["site"])[0] + 1 if "site" in table else None
    age, scale = table["age"].to_numpy(float), infer_scale(raw, max_score)
    return NormSample(age, female.astype(float), raw, scale, site_codes=site_codes)


def draw_sample(shape, size, seed):
    table = shape.draw_sample(size, np.random.default_rng(seed))
    return build_sample(table, shape.options.get("max_score"))


def read_real_tables(shared):
    for name, age, score, site in REAL_SAMPLES:
        table = pd.read_csv(shared / "data" / f"{name}.csv").dropna(subset=[age, score])
        ages = table[age] / (12 if "months" in age else 1)
        table = table.assign(age=ages, raw=table[score])[
            ["age", "sex", "raw", *[site] * bool(site)]
        ]
        yield f"{name}, {score}{', by site' * bool(site)}", table


def measure_errors(seeds, shared):
    rows = []
    for size in (50, 300, 2000):
        caught, other_count = [], 0
        for seed in range(seeds.start, seeds.start + len(seeds) * (10 if size == 300 else 3)):
            sample = draw_sample(NORMAL, size, seed)
            sample.raw_scores[:2] //= 10
            is_excluded = screen_sample(sample).is_excluded
            caught.append(is_excluded[:2].all())
            other_count += is_excluded[2:].sum()
        rows.append([size, len(caught), f"{np.mean(caught):.1%}", other_count])
    print_table(["People", "Seeds", "Both lost digits caught", "Others dropped"], rows)

    rows = []
    for size in SAMPLE_SIZES[:3]:
        for code in (999, 0):
            gross_count = caught_count = 0
            for shape in SHAPES.values():
                for seed in seeds[: max(1, len(seeds) // 8)]:
                    table = shape.draw_sample(size, np.random.default_rng(seed))
                    table.loc[: size // 100, "raw"] = code
                    sample = build_sample(table)
                    raw = sample.raw_scores
                    is_gross = (find_gross_scores(raw) | find_zero_codes(raw)) & (raw == code)
                    if is_gross.any():
                        gross_count += is_gross.sum()
                        caught_count += screen_sample(sample).is_excluded[is_gross].sum()
            rows.append([size, code, gross_count, caught_count])
    print_table(["People", "Code", "Gross rows", "Caught"], rows)


def measure_clean(seeds, shared):
    rows = []
    for name, shape in ({"Normal": NORMAL, "t with 3 df": STUDENT} | SHAPES).items():
        row = [name]
        for size in SAMPLE_SIZES:
            seed_count = len(seeds) * (5 if shape is STUDENT else 1) // (4 if size > 1000 else 1)
            samples = (draw_sample(shape, size, seeds.start + index) for index in range(seed_count))
            row.append(np.mean([screen_sample(sample).is_excluded.mean() for sample in samples]))
        rows.append(row)
    rows.append(["Mean of the shapes", *np.mean([row[1:] for row in rows[2:]], axis=0)])
    print_table(
        ["Dropped", *SAMPLE_SIZES], [[name, *map("{:.3%}".format, rates)] for name, *rates in rows]
    )


def measure_real(seeds, shared):
    rows = []
    for name, table in read_real_tables(shared):
        start = time.process_time()
        count = screen_sample(build_sample(table)).is_excluded.sum()
        seconds = time.process_time() - start
        subsamples = (build_sample(table.sample(300, random_state=seed)) for seed in seeds)
        rate = np.mean([screen_sample(sample).is_excluded.mean() for sample in subsamples])
        rows.append([name, len(table), count, f"{seconds:.2f}", f"{rate:.3%}"])
    print_table(["Sample", "Rows", "Dropped", "CPU seconds", "Dropped from 300"], rows)


def measure_speed(seeds, shared):
    rows = []
    for size in (10_000, 100_000, 1_000_000):
        for name, shape in (("Normal", NORMAL), ("t with 3 df", STUDENT)):
            sample, start = draw_sample(shape, size, seeds[0]), time.process_time()
            count = screen_sample(sample).is_excluded.sum()
            rows.append([name, size, count, f"{time.process_time() - start:.2f}"])
    print_table(["Scores", "Rows", "Dropped", "CPU seconds"], rows)


def measure_scoring(seeds, shared):
    """Fit norms to 300 people, and score the others, patients and scores with an added digit."""
    generator = np.random.default_rng(seeds[0])
    cases = [
        (name, shape.draw_sample(20_300, generator), shape) for name, shape in SHAPES.items()
    ] + [
        (name, table.sample(frac=1, random_state=seeds[0]), None)
        for name, table in read_real_tables(shared)
        if "site" not in table
    ]
    rows = []
    for name, table, shape in cases:
        options = (shape.options if shape else {}) | {"age_unit": "years"}
        model = faceperc.fit_norms(table[:300], score="raw", **options).model

        def count_withheld(people, model=model):
            reasons = faceperc.score(people, model, score="raw", unit="raw").table["reason"]
            return reasons.fillna("").str.contains("far outside").sum()

        people = table[300:]
        row = [name, len(people), count_withheld(people)]
        people = people[:500]
        if shape:
            z = generator.uniform(4, 6, 500) * (1 if options.get("lower_is_better") else -1)
            is_female = people["sex"].eq("female").to_numpy() if shape.has_sex else z > np.inf
            raw = shape.compute_score(people["age"].to_numpy(), is_female, z)
        row.append(count_withheld(people.assign(raw=raw)) if shape else "")
        has_maximum = "max_score" in options
        row.append("" if has_maximum else count_withheld(people.assign(raw=10 * people["raw"])))
        rows.append(row)
    print_table(["Norms", "Clean scores", "Withheld", "Of 500 patients", "Of 500 × 10"], rows)


PARTS = {
    "errors": measure_errors,
    "clean": measure_clean,
    "real": measure_real,
    "speed": measure_speed,
    "scoring": measure_scoring,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["FACEPERC_CACHE"] = cache_directory
        for name in arguments.parts or PARTS:
            PARTS[name](seeds, arguments.shared)


if __name__ == "__main__":
    main()
