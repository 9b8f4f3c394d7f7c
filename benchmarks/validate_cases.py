"""The false positive rates of the single-case tests, and the calibration of stated probabilities.

python -m benchmarks.validate_cases
"""

import numpy as np
import pandas as pd

import faceperc
from faceperc.base.arrays import Floats
from faceperc.instruments.definitions.bfrt import COEFFICIENTS, RESIDUAL_VARIANCE
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.stats.crawford_howell import compare_with_controls
from faceperc.stats.rsdt import compute_rsdt
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

REPLICATE_COUNT, PERSON_COUNT = 20_000, 400_000
CORRELATION, RELIABILITY = 0.5, 0.8


def estimate_false_positive_rates(control_count: int, rng: np.random.Generator) -> dict[str, float]:
    """Estimate each test's percentage of significant typical cases. The case is row 0."""
    p_values = np.empty((REPLICATE_COUNT, 3))
    for replicate in range(REPLICATE_COUNT):
        first_scores, noise = rng.standard_normal((2, control_count + 1))
        second_scores = CORRELATION * first_scores + np.sqrt(1 - CORRELATION**2) * noise
        ages = rng.uniform(20, 60, (control_count + 1, 1))
        ages[0] = rng.uniform(ages[1:].min(), ages[1:].max())
        aged_scores = first_scores - ages[:, 0] / 20
        first_test, second_test = (
            compare_with_controls(scores[:1], ages[:1, :0], scores[1:], ages[1:, :0])
            for scores in (first_scores, second_scores)
        )
        adjusted_test = compare_with_controls(aged_scores[:1], ages[:1], aged_scores[1:], ages[1:])
        correlation = np.corrcoef(first_scores[1:], second_scores[1:])[0, 1]
        _, difference_p = compute_rsdt(first_test.z - second_test.z, correlation, control_count)
        p_values[replicate] = (
            first_test.compute_p_value()[0],
            adjusted_test.compute_p_value()[0],
            difference_p[0],
        )
    percentages = 100 * (p_values < SIGNIFICANCE_LEVEL).mean(axis=0)
    rates = dict(zip(("plain", "with age", "gap"), percentages, strict=True))
    return {"controls": control_count} | rates


def build_calibration_rows(
    label: str, scores: pd.DataFrame, true_z: Floats
) -> list[dict[str, object]]:
    """Tabulate how often `true_z` is under a cut-off where `scores` gives that 75% to 85%."""
    rows = []
    for sd_count in (1, 2):
        is_selected = scores[f"prob_beyond_minus_{sd_count}_sd"].between(0.75, 0.85).to_numpy()
        percentage = 100 * (true_z[is_selected] < -sd_count).mean() if is_selected.any() else np.nan
        rows.append(
            {"scored": label, "cut-off": -sd_count, "told": is_selected.sum(), "beyond": percentage}
        )
    return rows


def measure_probability_calibration(rng: np.random.Generator) -> list[dict[str, object]]:
    """Score simulated people on each published instrument, and compare with their true scores."""
    theta = rng.standard_normal(PERSON_COUNT)
    responses = CFMT.model.parameters.simulate_responses(theta, rng)
    item_table = pd.DataFrame(responses, columns=list(ITEM_NAMES))
    total_table = pd.DataFrame({"CFMT": item_table.sum(axis="columns")})

    true_z = rng.normal(0, np.sqrt(RELIABILITY), PERSON_COUNT)
    observed_z = rng.normal(true_z, np.sqrt(1 - RELIABILITY))
    ages, is_female = rng.uniform(6, 30, PERSON_COUNT), rng.integers(0, 2, PERSON_COUNT)
    intercept, age_coefficient, sex_coefficient = COEFFICIENTS
    means = intercept + age_coefficient / ages + sex_coefficient * is_female
    raw_scores = (means + observed_z * np.sqrt(RESIDUAL_VARIANCE)).round().clip(0, 54)
    norm_table = pd.DataFrame(
        {"age": ages, "sex": np.where(is_female, "F", "M"), "raw": raw_scores}
    )
    norm_scores = faceperc.score(norm_table, "bfrt", reliability=RELIABILITY).table
    return [
        *build_calibration_rows("CFMT responses", faceperc.score(item_table, "cfmt").table, theta),
        *build_calibration_rows("CFMT totals", faceperc.score(total_table, "cfmt").table, theta),
        *build_calibration_rows("BFRT", norm_scores, true_z),
    ]


def main() -> None:
    rng = np.random.default_rng(2027)
    rate_rows = [estimate_false_positive_rates(control_count, rng) for control_count in (10, 50)]
    for rows in (rate_rows, measure_probability_calibration(rng)):
        print(pd.DataFrame(rows).round(1).to_string(index=False), end="\n\n")


if __name__ == "__main__":
    main()
