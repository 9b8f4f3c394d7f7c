"""Age norms from item responses against known standard scores, and on real milestones.

python -m benchmarks.validate_item_norms [PART ...] [--designs NAME ...] [--samples N]

The parts are main, other, nodes, milestones and time. Every fit starts from an empty cache.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

import faceperc
from benchmarks.harness.item_samples import Design, Population
from faceperc.analyses.fit_norms.result import NormsResult
from faceperc.irt.estimation import quadrature
from faceperc.irt.scoring import eap

HELD_OUT_COUNT, LOW_SCORE_COUNT, LOW_SCORE = 5000, 1000, 55
CENTILES = 2.3, 16.0
MAIN_DESIGNS = {
    "complete": Design(),
    "routed": Design(is_routed=True),
    "missing": Design(missing_proportion=0.15),
    "ceiling": Design(top_margin=-1.0),
    "left-skew": Design(skew_shape=-4),
    "right-skew": Design(skew_shape=4),
    "guessing": Design(guessing=0.2),
}
OTHER_DESIGNS = {
    "1pl": Design("1pl", slope_log_sd=0),
    "3pl": Design("3pl", guessing=0.2),
    "grm": Design("grm", item_count=20),
    "150": Design(child_count=150),
    "300": Design(child_count=300),
    "wide": Design(growth=22, item_count=80, is_routed=True),
    "falling": Design(growth=-3),
    **{option: Design(option=option) for option in ("weights", "adjust", "site")},
}
OPTION_COLUMNS = {"weights": "weight", "adjust": "home", "site": "clinic"}


def time_fit(table: pd.DataFrame, **options: Any) -> tuple[NormsResult, float]:
    """Return `fit_norms` from an empty cache, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        start = time.process_time()
        return faceperc.fit_norms(table, **options), time.process_time() - start


def fit_design(design: Design, sample: pd.DataFrame, *, is_total: bool = False) -> NormsResult:
    """Fit the items of `sample`, or default norms to its totals."""
    options = {design.option: OPTION_COLUMNS[design.option]} if design.option else {}
    if is_total:
        table = sample.drop(columns=["truth", *design.item_names])
        return time_fit(table, score="total", lower_is_better=False, **options)[0]
    table = sample.drop(columns=["truth", "total"])
    return time_fit(table, model=design.model, items=design.item_names, **options)[0]


def score_items(children: pd.DataFrame, norms: NormsResult) -> pd.DataFrame:
    """Score the item responses of `children`, and keep their `truth`."""
    table = faceperc.score(children.drop(columns=["truth", "total"]), norms).table
    return table.assign(truth=children["truth"])


def compute_coverage(scores: pd.DataFrame) -> float:
    """Return the per cent of intervals that hold the true score."""
    bounds = scores["standard_score_lower"], scores["standard_score_upper"]
    return float(100 * scores["truth"].between(*bounds).mean())


def measure_sample(design: Design, seed: int, *, has_totals: bool = True) -> dict[str, float]:
    """Fit one sample of `design`, and measure its norms on new children within its ages."""
    population = Population(design, seed)
    sample = population.draw_children(design.child_count, is_norming=True)
    held_out = population.draw_children(HELD_OUT_COUNT)
    low = population.draw_children(LOW_SCORE_COUNT, true_score=LOW_SCORE)
    norms = fit_design(design, sample)
    scores, low_scores = (
        score_items(children, norms).dropna(subset="standard_score") for children in (held_out, low)
    )
    estimates, normed = scores["standard_score"], norms.model.normed_items
    assert normed is not None
    figures = {
        "unscored": 100 * (1 - len(scores) / HELD_OUT_COUNT),
        "under 70": 100 * (estimates < 70).mean(),
        "over 130": 100 * (estimates > 130).mean(),
        "coverage": compute_coverage(scores),
        "at 55": compute_coverage(low_scores),
        "RMSE": np.sqrt(((estimates - scores["truth"]) ** 2).mean()),
        "corrected": 100.0 * (normed.correction is not None),
    }
    if has_totals:
        children = held_out.drop(columns=design.item_names).loc[scores.index]
        total_norms = fit_design(design, sample, is_total=True)
        totals = faceperc.score(children, total_norms, score="total").table["standard_score"]
        errors = (totals - children["truth"].to_numpy()).dropna()
        figures["RMSE ratio"] = figures["RMSE"] / np.sqrt((errors**2).mean())
        figures["totals under 70"] = 100 * (totals.dropna() < 70).mean()
    return figures


def report_designs(designs: dict[str, Design], seeds: range, *, has_totals: bool) -> None:
    """Print each design's mean figures, and their range over the samples."""
    for name, design in designs.items():
        rows = pd.DataFrame(measure_sample(design, seed, has_totals=has_totals) for seed in seeds)
        print(name, rows.agg(["mean", "min", "max"]).round(3).to_string(), sep="\n", flush=True)


@contextmanager
def double_nodes() -> Iterator[None]:
    """Halve every step between nodes, in the fit and in scoring."""
    factors = [
        *((quadrature, name, 0.5) for name in ("STEP_IN_SDS", "MAX_STEP")),
        *((eap, name, 0.5) for name in ("STEP_IN_SDS", "MAX_STEP", "MIN_STEP")),
        (eap, "MAX_PREDICTOR_STEP", 0.5),
    ]
    with ExitStack() as stack:
        for module, name, factor in factors:
            stack.enter_context(patch.object(module, name, factor * getattr(module, name)))
        stack.enter_context(patch.object(quadrature, "MAX_NODES", 2 * quadrature.MAX_NODES))
        yield


def measure_nodes(design: Design, seed: int) -> dict[str, float]:
    """Return the largest change in a score or a limit when the nodes are doubled."""
    population = Population(design, seed)
    sample = population.draw_children(design.child_count, is_norming=True)
    children = population.draw_children(LOW_SCORE_COUNT)
    columns = ["standard_score", "standard_score_lower", "standard_score_upper"]
    norms = fit_design(design, sample)
    scores = score_items(children, norms)[columns]
    with double_nodes():
        doubled = {
            "scoring": score_items(children, norms),
            "fit and scoring": score_items(children, fit_design(design, sample)),
        }
    changes = {}
    for name, table in doubled.items():
        score, *limits = (table[columns] - scores).abs().max()
        changes |= {f"score, {name}": score, f"limit, {name}": max(limits)}
    return changes


def estimate_half_pass_age(ages: pd.Series[float], responses: pd.Series[float]) -> float:
    """Return where an isotonic regression on age crosses one half, or NaN if it does not."""
    rates = responses.dropna().groupby(ages).agg(["mean", "size"])
    fit = isotonic_regression(rates["mean"], weights=rates["size"])
    weighted_ages = np.add.reduceat((rates["size"] * rates.index).to_numpy(), fit.blocks[:-1])
    # A step of a few children at either end of the ages is no evidence of a crossing.
    is_used = fit.weights >= 20
    levels, centres = fit.x[fit.blocks[:-1]][is_used], (weighted_ages / fit.weights)[is_used]
    return float(np.interp(0.5, levels, centres, left=np.nan, right=np.nan))


def report_milestones(path: Path) -> None:
    """Print the order of the items, and the tails of two-fold cross-validation by child."""
    table = pd.read_csv(path).dropna(subset="age_days")
    names = list(table.columns[3:])
    norms, seconds = time_fit(table, model="2pl", items=names)
    items = norms.tables["items"].set_index("item")
    ages = pd.Series(
        {name: estimate_half_pass_age(table["age_days"], table[name]) for name in names}
    )
    correlation = items["b"].corr(ages, method="spearman")
    print(f"{ages.count()} items: rank correlation {correlation:.4f}; fit {seconds:.1f} s")
    folds = (
        np.random.default_rng(0).permutation(table["id"].nunique())[table["id"].factorize()[0]] % 2
    )
    parts = []
    for fold in range(2):
        norms = time_fit(table[folds != fold], model="2pl", items=names)[0]
        result = faceperc.score(table[folds == fold], norms)
        bounds = result.battery[0].tie_bounds
        assert bounds is not None
        columns = result.table[["age_days", "percentile"]]
        parts.append(columns.assign(lower=bounds[:, 0], upper=bounds[:, 1]))
    scores = pd.concat(parts, ignore_index=True)
    print(f"{scores['percentile'].isna().sum()} of {len(scores)} visits have no score")
    scores = scores.dropna()
    shares = {}
    for centile in CENTILES:
        shares[f"mid-rank < {centile}"] = scores["percentile"] < centile
        tied = (centile - scores["lower"]) / (scores["upper"] - scores["lower"])
        shares[f"in part < {centile}"] = tied.clip(0, 1)
    thirds = pd.qcut(scores["age_days"], 3)
    print((100 * pd.DataFrame(shares).groupby(thirds).mean()).round(2).to_string())


def report_time(path: Path, seeds: Iterable[int]) -> None:
    """Print the CPU seconds of each main design's fit, and of default norms on `path`."""
    rows = []
    for seed in seeds:
        row = {"ppvt": time_fit(pd.read_csv(path), score="raw")[1]}
        for name, design in MAIN_DESIGNS.items():
            table = Population(design, seed).draw_children(design.child_count)
            row[name] = time_fit(table, model=design.model, items=design.item_names)[1]
        rows.append(row)
    print(pd.DataFrame(rows).agg(["median", "min", "max"]).round(2).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", choices=["main", "other", "nodes", "milestones", "time"]
    )
    parser.add_argument("--designs", nargs="+", choices=[*MAIN_DESIGNS, *OTHER_DESIGNS])
    parser.add_argument("--samples", type=int, help="the default depends on the part")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--no-totals", action="store_true", help="skip the norms on totals")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    arguments = parser.parse_args()

    def list_seeds(default_count: int) -> range:
        first = arguments.first_seed
        return range(first, first + (arguments.samples or default_count))

    def select_designs(designs: dict[str, Design]) -> dict[str, Design]:
        return {name: designs[name] for name in arguments.designs or designs if name in designs}

    def is_selected(part: str) -> bool:
        return not arguments.parts or part in arguments.parts

    for part, designs, count in ("main", MAIN_DESIGNS, 12), ("other", OTHER_DESIGNS, 2):
        if is_selected(part):
            has_totals = not arguments.no_totals
            report_designs(select_designs(designs), list_seeds(count), has_totals=has_totals)
    if is_selected("nodes"):
        for name, design in select_designs({**MAIN_DESIGNS, "wide": OTHER_DESIGNS["wide"]}).items():
            changes = pd.DataFrame(measure_nodes(design, seed) for seed in list_seeds(1))
            print(name, changes.max().round(5).to_dict(), flush=True)
    if is_selected("milestones"):
        report_milestones(arguments.shared / "data" / "milestones.csv")
    if is_selected("time"):
        report_time(arguments.shared / "data" / "ppvt.csv", list_seeds(3))


if __name__ == "__main__":
    main()
