"""Local dependence in `calibrate`: false alarms, power, and the coverage of θ.

    python benchmarks/validate_dependence.py [--parts null power coverage] [--sets 140]

Every sample goes through `faceperc.calibrate`, with its default priors.
"""

import argparse
import os
import tempfile
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

import faceperc
from faceperc.base.seed import DEFAULT_SEED
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_TABLE
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.model import ItemModel
from faceperc.irt.testlets import NO_TESTLET, Testlets

CATEGORY_COUNT = 5
TARGET_CODES = tuple(ITEM_TABLE["target"] - 1)
# The coverage of one sample is already a mean over its people.
COVERAGE_SET_RATIO = 20
POWER_SET_RATIO = 5


@dataclass(frozen=True)
class Design:
    """A test of `item_count` items of the family `truth`, or the CFMT, and how it is fitted."""

    truth: str
    item_count: int
    person_count: int
    model: str
    blank_rate: float = 0.0
    codes: tuple[int, ...] = ()
    variance: float = 0.0
    is_shuffled: bool = False

    def describe(self):
        """Return the cells that identify the design in a table."""
        sizes = np.bincount([code for code in self.codes if code != NO_TESTLET])
        return {
            "truth": self.truth + " shuffled" * self.is_shuffled,
            "items": self.item_count,
            "people": self.person_count,
            "model": self.model,
            "blank": self.blank_rate,
            "testlets": f"{len(sizes)} × {sizes[0]}" if self.codes else "",
            "variance": self.variance,
        }


def build_codes(testlet_count, size, item_count):
    """Build codes for `testlet_count` consecutive testlets of `size` among `item_count` items."""
    codes = np.arange(item_count) // size
    return tuple(np.where(codes < testlet_count, codes, NO_TESTLET).tolist())


DESIGNS = {
    "null": [
        Design("2pl", 6, 100, "2pl"),
        Design("2pl", 6, 5000, "2pl"),
        Design("2pl", 30, 100, "2pl"),
        Design("2pl", 30, 1000, "2pl"),
        Design("2pl", 30, 1000, "3pl"),
        Design("2pl", 30, 1000, "1pl"),
        Design("2pl", 30, 500, "2pl", blank_rate=0.3),
        Design("2pl", 60, 5000, "2pl"),
        Design("cfmt", 72, 100, "3pl"),
        Design("cfmt", 72, 500, "3pl", blank_rate=0.1),
        Design("cfmt", 72, 2497, "3pl"),
        Design("cfmt", 72, 1000, "2pl"),
        Design("grm", 6, 1000, "grm"),
        Design("grm", 20, 100, "grm"),
        Design("grm", 20, 1000, "grm", blank_rate=0.1),
        Design("gpcm", 20, 500, "gpcm"),
    ],
    "power": [
        Design("2pl", 30, 300, "2pl", codes=build_codes(1, 2, 30), variance=2),
        Design("2pl", 30, 1000, "2pl", codes=build_codes(1, 2, 30), variance=1),
        Design("2pl", 30, 300, "2pl", codes=build_codes(5, 6, 30), variance=0.5),
        Design("grm", 20, 300, "grm", codes=build_codes(1, 2, 20), variance=1),
        Design("cfmt", 72, 500, "3pl", codes=TARGET_CODES, variance=0.3),
        Design("cfmt", 72, 500, "3pl", codes=TARGET_CODES, variance=0.3, is_shuffled=True),
    ],
    "coverage": [
        Design("2pl", 30, 1000, "2pl", codes=build_codes(5, 6, 30), variance=1),
        Design("2pl", 30, 1000, "3pl", codes=build_codes(5, 6, 30), variance=1),
        Design("2pl", 30, 300, "2pl", codes=build_codes(5, 6, 30), variance=0.5),
        Design("2pl", 30, 1000, "2pl", codes=build_codes(2, 8, 30), variance=1.5),
        Design("2pl", 24, 1000, "2pl", 0.1, codes=build_codes(8, 3, 24), variance=1),
        Design("grm", 20, 500, "grm", codes=build_codes(4, 5, 20), variance=0.7),
        Design("cfmt", 72, 1000, "3pl", codes=TARGET_CODES, variance=0.5),
        Design("cfmt", 72, 1000, "3pl", codes=TARGET_CODES, variance=0.5, is_shuffled=True),
    ],
}


def draw_items(truth, item_count, generator):
    """Draw `item_count` items of the family `truth`, or return the CFMT's."""
    if truth == "cfmt":
        return CFMT.model.parameters
    family, difficulty = ITEM_FAMILIES[truth], generator.normal(0, 0.9, item_count)
    if family.is_ordinal:
        family = family.with_category_count(CATEGORY_COUNT)
        difficulty = 0.6 * difficulty[:, np.newaxis] + np.linspace(-1.4, 1.4, CATEGORY_COUNT - 1)
    names = tuple(f"q{index + 1}" for index in range(item_count))
    discrimination = generator.uniform(0.8, 2.2, item_count)
    return ItemModel(names, discrimination, difficulty, np.zeros(item_count), family=family)


def simulate_sample(design, generator):
    """Simulate a table of `design`, and return it with θ and each testlet's items."""
    model, members = draw_items(design.truth, design.item_count, generator), []
    if design.codes:
        codes = np.array(design.codes)
        members = [[*compress(model.names, codes == code)] for code in range(codes.max() + 1)]
        variances = np.full(len(members), design.variance)
        model = replace(model, testlets=Testlets(("",) * len(members), codes, variances))
    theta = generator.normal(size=design.person_count)
    table = pd.DataFrame(model.simulate_responses(theta, generator), columns=model.names)
    table = table.mask(generator.random(table.shape) < design.blank_rate)
    if design.is_shuffled:
        # In another order the test is not recognised, so its testlets must be found.
        names = generator.permutation(model.names)
        renamed = {name: f"q{index + 1}" for index, name in enumerate(names)}
        table = table[names].rename(columns=renamed)
        members = [[renamed[name] for name in items] for items in members]
    return table, theta, members


def measure_detection(design, generator):
    """Return whether dependence is declared in one sample."""
    table, _, _ = simulate_sample(design, generator)
    summary = faceperc.calibrate(table, design.model, items=[*table]).tables["summary"]
    return {"declared": summary["locally_dependent"].item()}


def measure_coverage(design, generator):
    """Return the coverage of θ and the reliability in one sample, by default and as stated."""
    table, theta, members = simulate_sample(design, generator)
    row = {}
    for label, testlets in (("default", None), ("stated", members)):
        tables = faceperc.calibrate(table, design.model, items=[*table], testlets=testlets).tables
        scores, summary = tables["scores"], tables["summary"].iloc[0]
        is_covered = pd.Series(theta).between(scores["theta_lower"], scores["theta_upper"])
        row[f"{label} coverage"] = is_covered.mean()
        row[f"{label} reliability"] = summary["reliability"]
        row[f"{label} r²"] = scores["theta"].corr(pd.Series(theta)) ** 2
    return row | {"if independent": summary["reliability_if_independent"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--sets", type=int, default=140)
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    arguments = parser.parse_args()
    ratios = {"null": 1, "power": POWER_SET_RATIO, "coverage": COVERAGE_SET_RATIO}
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        for part in arguments.parts:
            measure = measure_coverage if part == "coverage" else measure_detection
            set_count, rows = max(arguments.sets // ratios[part], 1), []
            for index, design in enumerate(DESIGNS[part]):
                generator = np.random.default_rng([arguments.seed, ratios[part], index])
                results = pd.DataFrame([measure(design, generator) for _ in range(set_count)])
                rows.append(design.describe() | results.mean().to_dict())
            print(f"\n{part}, {set_count} samples each")
            print(pd.DataFrame(rows).round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
