"""Base rates and composites of `score`, against simulated typical people.

    python benchmarks/validate_battery.py [SEED]

The truth is what the simulated people show. docs/validation/battery.md has the method and figures.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

import faceperc
from faceperc.instruments.definitions.bfrt import BFRT
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.norms.prediction import compute_centiles

LEVELS = np.array([1, 5, 10, 20, 50])
LOADINGS = np.array([0.85, 0.8, 0.7, 0.6, 0.4, 0.75, 0.5, 0.9, 0.3, 0.65])


def build_matrix(test_count):
    """Return one-factor correlations, from 0.12 to 0.77."""
    matrix = np.outer(LOADINGS[:test_count], LOADINGS[:test_count])
    np.fill_diagonal(matrix, 1)
    return matrix


def draw_deviates(rng, person_count, matrix):
    return rng.standard_normal((person_count, len(matrix))) @ np.linalg.cholesky(matrix).T


def score_on_tables(
    rng, test_count, person_count, *, norm_size=0, control_count=0, is_partial=False
):
    """Score typical people on tables of norms, of which every second one counts errors."""
    matrix, names = build_matrix(test_count), [f"t{index}" for index in range(test_count)]
    signs = (-1) ** np.arange(test_count)
    raw = 50 + 8 * signs * draw_deviates(rng, control_count + person_count, matrix)
    if is_partial:
        raw[::3, 0] = raw[::2, -1] = np.nan
    table = pd.DataFrame(raw, columns=names).assign(is_control=np.arange(len(raw)) < control_count)
    models = {}
    for name, sign in zip(names, signs, strict=True):
        statistics = {"mean": 50, "sd": 8}
        if norm_size:
            sample = rng.normal(50, 8, norm_size)
            statistics = {"mean": sample.mean(), "sd": sample.std(ddof=1), "n": norm_size}
        models[name] = pd.DataFrame([statistics | {"direction": "higher" if sign > 0 else "lower"}])
    options = {"controls": "is_control=True"} if control_count else {"correlation": matrix}
    return faceperc.score(table, models, **options).tables["profile"].iloc[control_count:]


def score_on_real_models(rng, person_count, control_count):
    """Score the BFRT, the CFMT's responses and a short form's, with correlated abilities."""
    z = draw_deviates(rng, control_count + person_count, build_matrix(3))
    age, percentiles = rng.integers(16 * 12, 40 * 12, len(z)) / 12, np.linspace(0.01, 99.99, 2001)
    ages, age_indices = np.unique(age, return_inverse=True)
    centiles = compute_centiles(BFRT.model.parameters, ages, 0, percentiles)
    ranks = np.rint(2000 * faceperc.stats.score_scales.to_percentile(z[:, 0]) / 100).astype(int)
    items = CFMT.model.parameters
    short_form = items.select_items(items.names[20::4])
    short_form = replace(short_form, names=tuple(f"q{n}" for n in range(len(short_form.names))))
    table = pd.concat(
        [
            pd.DataFrame(items.simulate_responses(z[:, 1], rng), columns=list(items.names)),
            pd.DataFrame(
                short_form.simulate_responses(z[:, 2], rng), columns=list(short_form.names)
            ),
        ],
        axis="columns",
    ).assign(
        age=age,
        sex="M",
        BFRT=np.rint(centiles[age_indices, ranks]).clip(0, 54),
        is_control=np.arange(len(z)) < control_count,
    )
    parameters = pd.DataFrame(
        {"item": short_form.names, "a": short_form.discrimination, "b": short_form.difficulty}
    ).assign(c=short_form.guessing)
    models = {"bfrt": "bfrt", "cfmt": "cfmt", "short": parameters}
    result = faceperc.score(table, models, controls="is_control=True")
    return result.tables["profile"].iloc[control_count:]


def iterate_count_errors(profiles) -> Iterator[pd.Series]:
    """Yield each person's base rate less the per cent of all who have as many, for each count."""
    patterns = profiles.filter(regex="(?<!composite)_standard_score$").isna()
    for _, people in profiles.groupby([patterns[name] for name in patterns]):
        for column in ("low_at_minus_1_sd", "low_at_minus_2_sd"):
            for count, base_rates in people.groupby(column)[f"{column}_base_rate"]:
                yield base_rates - 100 * (people[column] >= count).mean()


def summarize_profiles(label, profiles):
    profiles = pd.concat(profiles, ignore_index=True)
    count_errors = list(iterate_count_errors(profiles))
    differences = profiles.filter(regex="(?<!_at)_minus_.*_base_rate$")
    difference_errors = [
        100 * (base_rates.dropna() < level).mean() - level
        for _, base_rates in differences.items()
        for level in LEVELS
    ]
    print(
        f"| {label} | {len(profiles):,} | {profiles['composite_standard_score'].std():.2f} "
        f"| {max(abs(errors.mean()) for errors in count_errors):.2f} "
        f"| {max(errors.std(ddof=0) for errors in count_errors):.1f} "
        f"| {np.abs(difference_errors).max():.2f} |",
        flush=True,
    )


def main(seed):
    rng = np.random.default_rng(seed)
    print("| Scenario | People | Composite SD | Low scores | Their SD | Differences |")
    for test_count in (2, 5, 10):
        summarize_profiles(
            f"{test_count} tests, stated", [score_on_tables(rng, test_count, 100_000)]
        )
    summarize_profiles("5 tests, some missing", [score_on_tables(rng, 5, 200_000, is_partial=True)])
    for size in (10, 25, 100):
        labs = [score_on_tables(rng, 3, 500, control_count=size) for _ in range(300)]
        summarize_profiles(f"3 tests, {size} controls", labs)
    for size in (15, 50):
        labs = [score_on_tables(rng, 3, 300, norm_size=size) for _ in range(500)]
        summarize_profiles(f"3 tests, norm samples of {size}", labs)
    summarize_profiles("BFRT, CFMT, 13 items", [score_on_real_models(rng, 60_000, 5_000)])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
