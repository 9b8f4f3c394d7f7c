"""A score family takes one module, `logistic.py`, and one entry in `SCORE_FAMILIES`."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from faceperc.norms.candidates import list_candidates
from faceperc.norms.derived_quantities import list_derived_quantities
from faceperc.norms.design import build_design
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.prediction import compute_centiles, predict_scores
from faceperc.norms.sample import NormSample, build_groups, infer_scale
from faceperc.norms.selection import select_model

PERSON_COUNT = 2000


def build_true_distribution(age, female):
    return stats.logistic(2 * age - 20 + 1.5 * female, 3)


@pytest.fixture(scope="module")
def logistic_fit():
    """The selected design and its model, for scores simulated from the logistic distribution."""
    generator = np.random.default_rng(0)
    age, female = generator.uniform(5, 15, PERSON_COUNT), np.arange(PERSON_COUNT) % 2.0
    raw = build_true_distribution(age, female).rvs(random_state=generator)
    sample = NormSample(age, female, raw, infer_scale(raw))
    with pytest.MonkeyPatch.context() as patch:
        import_path = "tests.norms.families.logistic:Logistic"
        patch.setitem(SCORE_FAMILIES._import_paths, "logistic", import_path)
        candidates = list_candidates(sample, "linear")
    assert [candidate.family.name for candidate in candidates] == [
        "normal",
        "shash",
        "flexible",
        "logistic",
    ]
    selection = select_model(sample, candidates, seed=0)
    design = build_design(sample, candidates[selection.selected_index])
    groups = build_groups(sample, ("male", "female"))
    return design, build_norm_model(design, selection.posterior.draws, groups)


def test_select_model_selects_new_family_on_data_simulated_from_it(logistic_fit):
    _, model = logistic_fit
    assert model.family.name == "logistic"


def test_predict_scores_matches_scipy_logistic_at_fitted_parameters(logistic_fit):
    _, model = logistic_fit
    age, raw = np.full(7, 10.0), np.linspace(-12, 15, 7)
    locations, log_scales = model.compute_group_parameters(age[:1], 1)[:, 0]
    distribution = stats.logistic(model.to_raw_scores(locations), model.spread * np.exp(log_scales))
    expected = 100 * distribution.cdf(raw[:, None]).mean(axis=1)
    prediction = predict_scores(model, age, np.ones(7), raw)
    assert prediction.percentile == pytest.approx(expected, abs=0.1)
    assert prediction.expected == pytest.approx(distribution.mean().mean(), abs=1e-3)


@pytest.mark.parametrize("female", [0, 1])
def test_compute_centiles_recovers_simulated_logistic_distribution(logistic_fit, female):
    _, model = logistic_fit
    age, percentiles = np.array([7.0, 10, 13]), np.array([2.3, 16, 50, 84, 97.7])
    centiles = compute_centiles(model, age, female, percentiles)
    true_percentiles = 100 * build_true_distribution(age[:, None], female).cdf(centiles)
    # Three binomial SEs for a third of the sample, about the number of people near each age.
    tolerances = 3 * np.sqrt(percentiles * (100 - percentiles) / (PERSON_COUNT / 3))
    assert (np.abs(true_percentiles - percentiles) < tolerances).all()


def test_list_derived_quantities_uses_spread_name_of_new_family(logistic_fit):
    design, _ = logistic_fit
    assert list_derived_quantities(design)[-1].name.startswith("scale at age")


def test_registries_list_names_without_importing_numpy():
    script = (
        "import sys\n"
        "from faceperc.norms.curves import AGE_CURVES\n"
        "from faceperc.norms.families import SCORE_FAMILIES\n"
        "print(*SCORE_FAMILIES, *AGE_CURVES, 'numpy' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert (
        output.strip()
        == "normal beta-binomial shash flexible linear quadratic inverse spline False"
    )
