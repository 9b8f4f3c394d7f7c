"""The truths are R's mirt and simulated parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.logistic import ONE_PL, THREE_PL, TWO_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel

NAMES = tuple("abcdefghijkl")
MEAN, SD = 0.8, 1.3
TWO_PL_MODEL = ItemModel(
    NAMES, np.resize([1.0, 1.5, 2.0], 12), np.linspace(-1, 2, 12), np.zeros(12), family=TWO_PL
)
MODELS = [
    replace(TWO_PL_MODEL, discrimination=np.full(12, 1.4), family=ONE_PL),
    TWO_PL_MODEL,
    # An anchor without guessing has no density under the prior of an estimate.
    replace(TWO_PL_MODEL, guessing=np.append(0, np.full(11, 0.2)), family=THREE_PL),
    replace(
        TWO_PL_MODEL,
        difficulty=np.linspace([-1, 0], [1, 2], 12),
        family=GRM.with_category_count(3),
    ),
]


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.family.name)
def test_fit_items_recovers_population_on_scale_of_anchors(model, stride):
    generator = np.random.default_rng(0)
    responses = model.simulate_responses(generator.normal(MEAN, SD, 3000), generator)
    anchors = Anchors(np.arange(12)[::stride], model.select_items(NAMES[::stride]))
    fit = fit_items(responses, model.family, anchors=anchors, covariance=True)
    population = [fit.parameters.coefficient_indices[0], fit.parameters.log_sd_indices[0]]
    errors = np.sqrt(np.diag(fit.covariance)[population])
    assert fit.converged
    assert (np.abs([fit.means[0] - MEAN, np.log(fit.sds[0] / SD)]) < 3 * errors).all()
    assert_allclose(fit.parameters.items[0, ::stride], anchors.model.to_items())
    assert np.isnan(fit.compute_standard_errors()[:, ::stride]).all()


def test_fit_items_matches_anchored_calibration_of_mirt(shared, reference):
    table, expected = pd.read_csv(shared / "data/fims.csv"), reference("fims")
    first, second = (
        table.loc[table["country"] == country, expected["items"]].to_numpy(np.int8)
        for country in (1, 2)
    )
    model = fit_items(first, TWO_PL, priors=False).to_item_model(expected["items"])
    anchors = Anchors(np.arange(7), model.select_items(expected["items"][:7]))
    fit = fit_items(second, TWO_PL, priors=False, anchors=anchors)
    # The reference file has mirt's default grid of ±6, which truncates this population. These
    # values are from mirt 1.46.1 with theta_lim = c(-10, 12) and 111 nodes.
    assert [fit.means[0], fit.sds[0]] == pytest.approx([1.224187, 1.392653], abs=0.001)
    assert fit.log_likelihood > expected["anchored_2pl"]["log_likelihood"]
