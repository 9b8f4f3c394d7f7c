"""Linking in `calibrate`: the recovered scale, and false alarms and power of the drift check.

    python benchmarks/validate_linking.py [--sets 60]

Each set calibrates a reference sample, and links a new sample with a mean of 0.7 and an SD of 1.2
to it by the default anchors. The forms in one table are two groups 1.5 SDs apart.
"""

import argparse
import os
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
from validate_dependence import draw_items

import faceperc
from faceperc.base.seed import DEFAULT_SEED

MEAN, SD = 0.7, 1.2
DRIFT = 0.6
FORM_GAP = 1.5
# The truth, its items, the anchors, the reference's and the new sample's sizes, and those drifted.
DESIGNS = [
    ("2pl", 20, 10, 500, 100, 0),
    ("2pl", 20, 10, 1000, 1000, 0),
    ("2pl", 20, 4, 1000, 1000, 0),
    ("2pl", 20, 10, 300, 3000, 0),
    ("cfmt", 72, 72, 1000, 300, 0),
    ("grm", 12, 6, 500, 500, 0),
    ("2pl", 20, 10, 1000, 1000, 2),
    ("grm", 12, 6, 500, 500, 1),
]


def simulate_table(model, theta, generator):
    """Simulate the responses of people of ability `theta` to `model`."""
    return pd.DataFrame(model.simulate_responses(theta, generator), columns=model.names)


def measure_link(design, generator):
    """Link one new sample of `design`, and return its scale and its flags."""
    truth, item_count, anchor_count, reference_size, size, drifted_count = design
    model = draw_items(truth, item_count, generator)
    family = model.family.name
    earlier = simulate_table(model, generator.normal(size=reference_size), generator)
    reference = faceperc.calibrate(earlier, family, items=[*earlier])
    difficulty = model.difficulty.copy()
    difficulty[:drifted_count] += DRIFT
    table = simulate_table(
        replace(model, difficulty=difficulty), generator.normal(MEAN, SD, size), generator
    )
    table.columns = [*model.names[:anchor_count], *(f"new_{x}" for x in model.names[anchor_count:])]
    tables = faceperc.calibrate(table, link=reference, items=[*table]).tables
    has_drifted = tables["anchors"]["drifted"].to_numpy()
    return {
        "mean": tables["population"]["mean"].item(),
        "sd": tables["population"]["sd"].item(),
        "any false flag": has_drifted[drifted_count:].any(),
        "drifted found": has_drifted[:drifted_count].mean() if drifted_count else np.nan,
    }


def measure_forms(generator):
    """Return the gap between two forms' groups in one table, in their own SDs."""
    model = draw_items("2pl", 25, generator)
    theta = generator.normal(np.repeat([0, FORM_GAP], 500))
    table = simulate_table(model, theta, generator).astype(float)
    table.iloc[:500, 15:] = table.iloc[500:, :10] = np.nan
    forms = faceperc.calibrate(table, "2pl", items=[*table]).tables["forms"]
    return forms["mean"].diff().iloc[-1] / np.sqrt(np.mean(forms["sd"] ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=60)
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    arguments = parser.parse_args()
    columns, rows = ("truth", "items", "anchors", "reference", "people", "drifted"), []
    with tempfile.TemporaryDirectory() as os.environ["FACEPERC_CACHE"]:
        for index, design in enumerate(DESIGNS):
            generator = np.random.default_rng([arguments.seed, index])
            results = pd.DataFrame([measure_link(design, generator) for _ in range(arguments.sets)])
            rows.append(dict(zip(columns, design, strict=True)) | results.mean().to_dict())
        print(pd.DataFrame(rows).round(3).to_string(index=False))
        gaps = [measure_forms(generator) for _ in range(arguments.sets // 2)]
        print(f"Forms {FORM_GAP} SDs apart: {np.mean(gaps):.3f}, SD {np.std(gaps):.3f}")


if __name__ == "__main__":
    main()
