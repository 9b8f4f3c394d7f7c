"""Norms of θ with known curves, and items for them."""

import numpy as np
import pytest

from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.model import ItemModel
from faceperc.item_norms.design import build_latent_design
from faceperc.norms.model import POOLED_LABEL, ScoreScale
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.sample import NormSample, build_groups


@pytest.fixture(scope="session")
def build_norms():
    """Return a builder of norms for ages 4 to 16, with σ = 1 and μ linear in √age.

    μ rises by `growth`. Each of `shifts` is one draw, which adds that value to μ.
    """

    def build(growth=6.0, shifts=(0.0,)):
        age = np.linspace(2, 4, 201) ** 2
        sample = NormSample(age, np.zeros(len(age)), age, ScoreScale())
        design = build_latent_design(sample)
        coefficients = np.zeros(design.mean_design.shape[1])
        coefficients[0] = growth / np.ptp(design.mean_design[:, 0])
        draws = np.tile(design.expand_coefficients(coefficients), (len(shifts), 1))
        draws[:, 0] += np.array(shifts) / design.norm_design.likelihood.spread
        return build_norm_model(design.norm_design, draws, build_groups(sample, (POOLED_LABEL,)))

    return build


@pytest.fixture(scope="session")
def build_items():
    """Return a builder of an item model from its slopes and difficulties."""

    def build(slopes, difficulties, family=TWO_PL, guessing=0.0):
        difficulties = np.array(difficulties, float)
        count = len(difficulties)
        if family.is_ordinal:
            family = family.match_responses(np.arange(difficulties.shape[1] + 1)[:, np.newaxis])
        names = tuple(f"item_{index}" for index in range(count))
        slopes = np.full(count, slopes, float)
        return ItemModel(names, slopes, difficulties, np.full(count, guessing), family=family)

    return build
