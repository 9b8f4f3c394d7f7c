from dataclasses import replace

import numpy as np
import pytest

from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.diagnostics.parameter_drift import detect_parameter_drift

MODEL = CFMT.model.parameters


def simulate_sample(person_count, mean=0.0, model=MODEL):
    generator = np.random.default_rng(person_count)
    return model.simulate_responses(generator.normal(mean, 0.8, person_count), generator)


@pytest.mark.parametrize("person_count", [1, 5, 20, 5000])
@pytest.mark.parametrize("mean", [-3.5, -2, 0, 2.5])
def test_detect_parameter_drift_accepts_any_sample_size_and_mean(person_count, mean):
    assert detect_parameter_drift(MODEL, simulate_sample(person_count, mean)) is None


def test_detect_parameter_drift_accepts_small_differences_and_blanks():
    perturbed_model = replace(MODEL, difficulty=MODEL.difficulty + 0.25 * np.sin(np.arange(72)))
    responses = simulate_sample(5000, model=perturbed_model)
    responses[::2, 30:] = responses[:, 5] = -1
    assert detect_parameter_drift(MODEL, responses) is None


@pytest.mark.parametrize("offset", [-1, 1, 2])
def test_detect_parameter_drift_finds_column_offset(offset):
    assert (
        detect_parameter_drift(MODEL, np.roll(simulate_sample(200), -offset, axis=1)).offset
        == offset
    )


def test_detect_parameter_drift_rejects_permuted_items_without_offset():
    generator = np.random.default_rng(0)
    blocks = np.split(np.arange(72), [18, 48])
    order = np.concatenate([generator.permutation(block) for block in blocks])
    assert detect_parameter_drift(MODEL, simulate_sample(50)[:, order]).offset == 0
