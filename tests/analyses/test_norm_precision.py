"""The `precision` table, against the closed form for a normal linear regression."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from faceperc.analyses.fit_norms import api
from faceperc.analyses.fit_norms.precision import (
    TARGET_WIDTH,
    build_precision_table,
    estimate_additional_people,
)


def simulate_people(ages, generator):
    return pd.DataFrame({"age": ages, "raw": 50 + 3 * ages + generator.normal(0, 5, len(ages))})


def fit_linear_norms(table):
    """Return the `FittedNorms` that `fit_norms` builds its tables from."""
    fits, fit_model = [], api.fit_model

    def record_fit(*arguments, **keywords):
        fits.append(fit_model(*arguments, **keywords))
        return fits[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "fit_model", record_fit)
        api.fit_norms(table, curve="linear", family="normal")
    return fits[-1]


@pytest.fixture(scope="module")
def fit():
    generator = np.random.default_rng(1)
    return fit_linear_norms(simulate_people(generator.uniform(6, 12, 400), generator))


def test_precision_widths_match_regression_standard_errors(fit):
    table, ages = build_precision_table(fit), fit.sample.age
    middles = (table["age_from"] + table["age_to"]) / 2
    leverage = (1 + (middles - ages.mean()) ** 2 / ages.var()) / len(ages)
    expected = 2 * 1.96 * 15 * np.sqrt(leverage)
    assert table["width_at_median"].tolist() == pytest.approx(expected.tolist(), rel=0.12)
    # The SD is a curve of age too, so a constant SD gives only a lower bound at −2 SD.
    lower_bounds = 2 * 1.96 * 15 * np.sqrt(leverage + 2 / len(ages))
    assert (table["width_at_minus_2sd"] / lower_bounds).between(1, 2).all()
    assert table["n"].tolist() == np.histogram(ages, np.linspace(6, 12, 13))[0].tolist()
    assert (table["more_people"] > 0).equals(table["width_at_minus_2sd"] > TARGET_WIDTH)


def test_precision_counts_person_once_per_band_and_sums_weights(fit):
    sample = replace(
        fit.sample, person_codes=(fit.sample.age * 4).astype(int), weights=np.full(400, 0.25)
    )
    table = build_precision_table(
        replace(fit, participants=replace(fit.participants, sample=sample))
    )
    assert table["n"].tolist() == [4] * 6
    assert table["effective_n"].sum() == pytest.approx(100)


def test_estimate_additional_people_follows_inverse_square_law():
    widths = TARGET_WIDTH * np.array([2.0, 2.0])
    assert estimate_additional_people(np.array([50, 50]), widths).tolist() == [150, 150]


def test_estimate_additional_people_is_positive_for_empty_imprecise_band():
    counts = estimate_additional_people(np.array([100, 0]), TARGET_WIDTH * np.array([0.8, 2.0]))
    assert counts[0] == 0 < counts[1]


def test_recruiting_more_people_reaches_target_width_on_average():
    max_widths = []
    for generator in map(np.random.default_rng, range(6)):
        people = simulate_people(generator.uniform(6, 12, 40), generator)
        table = build_precision_table(fit_linear_norms(people))
        bands = table.loc[table.index.repeat(table["more_people"])]
        ages = generator.uniform(bands["age_from"], bands["age_to"])
        enlarged_sample = pd.concat([people, simulate_people(ages, generator)])
        widths = build_precision_table(fit_linear_norms(enlarged_sample))["width_at_minus_2sd"]
        assert table["width_at_minus_2sd"].max() > 1.5 * TARGET_WIDTH
        max_widths.append(widths.max())
    assert np.mean(max_widths) == pytest.approx(TARGET_WIDTH, rel=0.2)
