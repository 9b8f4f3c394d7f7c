"""The false-alarm rates and the power of S-X², lz* and the posterior predictive check.

    python benchmarks/validate_item_fit.py [--sets 50] [--power-sets 20]

Every fit has the default priors. The CFMT samples are those of `validate_items.py`.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.checks import REPLICATIONS_PER_MODEL
from faceperc.base.seed import DEFAULT_SEED
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.diagnostics.person_fit import MISFIT_THRESHOLD, compute_person_fit
from faceperc.irt.diagnostics.population import build_standardized_model
from faceperc.irt.diagnostics.posterior_predictive import is_extreme, run_predictive_check
from faceperc.irt.diagnostics.predictive_totals import compare_total_frequencies
from faceperc.irt.diagnostics.s_x2 import compute_s_x2, count_effective_parameters
from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.logistic import THREE_PL, TWO_PL
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.testlets import Testlets
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

ANCHOR_COUNT = 8


@dataclass(frozen=True)
class Design:
    """A model to simulate, its sample, and how it is fitted."""

    model: ItemModel
    person_count: int
    fits_testlets: bool = False
    linked_population: tuple[float, float] | None = None


def build_model(category_counts, family, *, shift=0.0, testlet_variance=0.0):
    """Build items with slopes from 0.8 to 2.4, and thresholds around `shift`."""
    item_count, max_count = len(category_counts), max(category_counts)
    thresholds = np.full((item_count, max_count - 1), np.nan)
    for index, count in enumerate(category_counts):
        thresholds[index, : count - 1] = np.linspace(-2, 2, count + 1)[1:-1] + np.sin(index) + shift
    model = ItemModel(
        tuple(map(str, range(item_count))),
        np.linspace(0.8, 2.4, item_count),
        thresholds if family.is_ordinal else thresholds[:, 0],
        np.zeros(item_count),
        family=family.with_category_count(max_count),
    )
    if not testlet_variance:
        return model
    codes = np.arange(item_count) % 4
    return replace(model, testlets=Testlets(tuple("ABCD"), codes, np.full(4, testlet_variance)))


def list_designs():
    """Return each design by its label."""
    five_categories = [5] * 20
    binary_testlets = build_model([2] * 24, TWO_PL, testlet_variance=1)
    rating_testlets = build_model([5] * 16, GRM, testlet_variance=1)
    return {
        "GRM, 20 items of 5 categories, 250 people": Design(build_model(five_categories, GRM), 250),
        "The same, 1,000 people": Design(build_model(five_categories, GRM), 1000),
        "The same, 5,000 people": Design(build_model(five_categories, GRM), 5000),
        "GRM with a floor, 750 people": Design(build_model(five_categories, GRM, shift=1.5), 750),
        "GRM, 12 items of 2 to 7 categories, 1,000 people": Design(
            build_model([*range(2, 8)] * 2, GRM), 1000
        ),
        "GPCM, 20 items of 5 categories, 1,000 people": Design(
            build_model(five_categories, GPCM), 1000
        ),
        "Linked GRM, θ ~ N(1, 1.4²), 1,000 people": Design(
            build_model(five_categories, GRM), 1000, linked_population=(1, 1.4)
        ),
        "Testlet 2PL, 4 × 6 items, 1,000 people": Design(binary_testlets, 1000, fits_testlets=True),
        "The same data, fitted as a plain 2PL": Design(binary_testlets, 1000),
        "Testlet GRM, 4 × 4 items, 500 people": Design(rating_testlets, 500, fits_testlets=True),
        "The same data, fitted as a plain GRM": Design(rating_testlets, 500),
        "The CFMT's 3PL, 2,497 people": Design(CFMT.model.parameters, CFMT.sample_size),
    }


def simulate_responses(design, generator):
    """Simulate `design`, and rank each item's responses so that no category is empty."""
    theta = generator.normal(*design.linked_population or (0, 1), design.person_count)
    columns = design.model.simulate_responses(theta, generator).T
    ranks = [np.unique(column, return_inverse=True)[1] for column in columns]
    return np.column_stack(ranks).astype(np.int8)


def check_fit(fit, responses):
    """Return the proportions of items and of people that S-X² and lz* flag under `fit`."""
    model = build_standardized_model(fit)
    p = compute_s_x2(model, responses, count_effective_parameters(fit)).p
    lz = compute_person_fit(model, responses, score_responses(model, responses).theta)
    return {
        "Items by S-X²": np.mean(p[np.isfinite(p)] < SIGNIFICANCE_LEVEL),
        "People by lz*": np.mean(lz[np.isfinite(lz)] < MISFIT_THRESHOLD),
    }


def run_design(design, replicate):
    """Simulate, fit and check one sample of `design`."""
    model = design.model
    responses = simulate_responses(design, np.random.default_rng([DEFAULT_SEED, replicate]))
    anchors = Anchors(np.arange(ANCHOR_COUNT), model.select_items(model.names[:ANCHOR_COUNT]))
    fit = fit_items(
        responses,
        model.family,
        covariance=True,
        anchors=anchors if design.linked_population else None,
        testlets=model.testlets.codes if design.fits_testlets else None,
    )
    return check_fit(fit, responses)


def run_step_1b(family, replicate):
    """Run every check of `family` on one CFMT sample, whose true model is the 3PL."""
    generator = np.random.default_rng([DEFAULT_SEED, replicate])
    responses = simulate_responses(Design(CFMT.model.parameters, CFMT.sample_size), generator)
    fit = fit_items(responses, family, covariance=True)
    check = run_predictive_check(
        fit, responses, generator, replications_per_model=REPLICATIONS_PER_MODEL
    )
    return check_fit(fit, responses) | {
        "Items by the predictive check": is_extreme(check.item_p_values).mean(),
        "People by the predictive check": is_extreme(check.person_p_values).mean(),
        "Totals outside": compare_total_frequencies(check).is_outside.mean(),
    }


def print_rates(label, rows):
    """Print the mean of each proportion in `rows`, with its standard error and its range."""
    cells = [
        f"{name} {rates.mean():.1%} ± {rates.sem():.1%} ({rates.min():.1%} to {rates.max():.1%})"
        for name, rates in pd.DataFrame(rows).items()
    ]
    print(label, *cells, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=50)
    parser.add_argument("--power-sets", type=int, default=20)
    arguments = parser.parse_args()
    for label, design in list_designs().items():
        print_rates(label, [run_design(design, index) for index in range(arguments.sets)])
    for family in (TWO_PL, THREE_PL):
        rows = [run_step_1b(family, index) for index in range(arguments.power_sets)]
        print_rates(f"CFMT data under the {family.label}", rows)


if __name__ == "__main__":
    main()
