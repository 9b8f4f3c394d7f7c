"""The people who fall under centile 2.3 after a model is adapted to a lab's controls.

python -m benchmarks.validate_adaptation
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

import faceperc
from faceperc.base.arrays import Floats
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.stats.adaptation import Adaptation, find_outlying_controls

CONTROL_COUNTS = (10, 25, 50)
CUTOFF_PROBABILITY = 0.023
# In the lab's own SDs from its own mean.
CASE_MEAN, OUTLIER_Z = -2.5, -5.0
# Each lab's shift, its ratio of SDs, and the replicates. The last lab's rate varies the most.
LABS = [(shift, scale, 1000) for scale in (1, 0.8) for shift in (0, 0.3, 0.6)] + [
    (-0.5, 1.25, 4000)
]
OUTLIER_REPLICATE_COUNT, CFMT_REPLICATE_COUNT, CFMT_PERSON_COUNT = 300, 100, 50_000


def compute_cutoff(z: Floats, *, is_screened: bool = True) -> float:
    """Return the deviate on the norms that is centile 2.3 after adapting to the controls `z`."""
    adaptation = Adaptation.from_deviates(z[~find_outlying_controls(z)] if is_screened else z)
    # This equals `to_reference`, without tabulating the whole conversion.
    grid = np.linspace(-6, 1, 29)
    return float(np.interp(ndtri(CUTOFF_PROBABILITY), adaptation.compute_predictive_z(grid), grid))


def estimate_rates(
    shift: float, scale: float, shape: tuple[int, int], generator: np.random.Generator
) -> dict[str, float]:
    """Estimate the percentages under the cut-off. Given a cut-off, each is a normal probability."""
    controls, count = generator.standard_normal(shape), shape[1]
    cutoffs = (np.array([compute_cutoff(shift + scale * z) for z in controls]) - shift) / scale
    t = stdtrit(count - 1, CUTOFF_PROBABILITY) * np.sqrt(1 + 1 / count)
    own_cutoffs = controls.mean(axis=1) + t * controls.std(axis=1, ddof=1)
    return {
        "typical": 100 * ndtr(cutoffs).mean(),
        "typical_se": 100 * ndtr(cutoffs).std() / np.sqrt(len(cutoffs)),
        "cases": 100 * ndtr(cutoffs - CASE_MEAN).mean(),
        "cases_alone": 100 * ndtr(own_cutoffs - CASE_MEAN).mean(),
        "cutoff_sd": cutoffs.std(),
        "cutoff_sd_alone": own_cutoffs.std(),
    }


def estimate_outlier_effect(count: int, generator: np.random.Generator) -> dict[str, float]:
    """Estimate the percentage of cases under the cut-off if one control is an outlier."""
    controls = generator.standard_normal((OUTLIER_REPLICATE_COUNT, count))
    controls[:, 0] = OUTLIER_Z
    cutoffs = {
        name: np.array([compute_cutoff(z, is_screened=is_screened) for z in controls])
        for name, is_screened in (("kept", False), ("screened", True))
    }
    return {name: 100 * ndtr(values - CASE_MEAN).mean() for name, values in cutoffs.items()}


def estimate_cfmt_rate(count: int, generator: np.random.Generator) -> dict[str, float]:
    """Estimate the rate through `adapt_norms` and `score`, for totals from θ ~ N(0.5, 0.8²)."""
    theta = generator.normal(0.5, 0.8, CFMT_PERSON_COUNT)
    totals = CFMT.model.parameters.simulate_responses(theta, generator).sum(axis=1)
    values, counts = np.unique(totals, return_counts=True)

    def compute_rate(model: str | faceperc.Result) -> float:
        scores = faceperc.score(pd.DataFrame({"cfmt": values}), model).table
        return float(
            100 * counts[scores["percentile"] < 100 * CUTOFF_PROBABILITY].sum() / len(totals)
        )

    labs = generator.choice(totals, (CFMT_REPLICATE_COUNT, count))
    rates = [
        compute_rate(faceperc.adapt_norms(pd.DataFrame({"cfmt": lab}), "cfmt")) for lab in labs
    ]
    return {"published": compute_rate("cfmt"), "adapted": float(np.mean(rates))}


def main() -> None:
    """Print the tables of docs/validation/adaptation.md."""
    generator = np.random.default_rng(16)
    tables = [
        [
            {"shift": shift, "scale": scale, "controls": count}
            | estimate_rates(shift, scale, (replicate_count, count), generator)
            for shift, scale, replicate_count in LABS
            for count in CONTROL_COUNTS
        ],
        *(
            [{"controls": count} | estimate(count, generator) for count in CONTROL_COUNTS]
            for estimate in (estimate_outlier_effect, estimate_cfmt_rate)
        ),
    ]
    for rows in tables:
        print(pd.DataFrame(rows).round(2).to_string(index=False), end="\n\n")


if __name__ == "__main__":
    main()
