from dataclasses import replace

import numpy as np
import pytest

from faceperc.norms import selection as selection_module
from faceperc.norms.candidate_modes import draw_subsample
from faceperc.norms.candidates import Candidate, list_candidates
from faceperc.norms.design import build_design
from faceperc.norms.mode import find_mode
from faceperc.norms.sample import NormSample, build_groups, infer_scale
from faceperc.norms.selection import build_averaged_model, select_model


def simulate_sample(person_count, to_raw_scores=np.asarray):
    generator = np.random.default_rng(0)
    age = generator.uniform(5, 16, person_count)
    raw = to_raw_scores(age / 4 + generator.standard_normal(person_count))
    return NormSample(age, np.zeros(person_count), raw, infer_scale(raw))


@pytest.mark.slow
def test_select_model_weights_sampled_candidates_by_their_reported_waic():
    sample = simulate_sample(150)
    candidates = list_candidates(sample)
    selection = select_model(sample, candidates, 0, is_averaged=True)
    is_included, difference = selection.weights > 0, selection.comparison.difference
    expected = np.exp(-difference / 4) * is_included
    assert selection.weights == pytest.approx(expected / expected.sum(), abs=0.001)
    assert is_included[difference < 8].all()
    assert selection.is_sampled[is_included].all()

    model = build_averaged_model(sample, candidates, selection, build_groups(sample, ("all",)))
    assert (model.curve.name, model.family.name) == ("linear", "normal")
    assert sorted(model.component_weights) == sorted(selection.weights[is_included])
    assert len(model.alternatives) > 1


@pytest.mark.slow
def test_select_model_skips_parametric_curves_on_far_worse_scale():
    sample = simulate_sample(600, lambda values: np.exp(3 * values))
    candidates = list_candidates(sample, family="shash")
    selection = select_model(sample, candidates, 0, is_averaged=True)
    is_skipped = [
        candidate.transform_name == "raw" and candidate.curve.is_parametric
        for candidate in candidates
    ]
    assert np.isinf(selection.comparison.waic).tolist() == is_skipped
    assert candidates[selection.selected_index].transform_name == "log"


def test_select_model_compares_close_candidates_on_whole_of_subsampled_sample(monkeypatch):
    monkeypatch.setattr(selection_module, "MAX_SCREENING_SAMPLE_SIZE", 200)
    sample = simulate_sample(1000)
    candidates = [Candidate.from_names(curve, "normal") for curve in ("linear", "quadratic")]
    selection = select_model(sample, candidates, 0, is_averaged=True)
    modes = [find_mode(build_design(sample, candidate)) for candidate in candidates]
    assert selection.comparison.waic == pytest.approx([-2 * mode.elpd.sum() for mode in modes])
    assert (selection.weights > 0).all()


def test_draw_subsample_keeps_every_row_of_each_drawn_person():
    sample = replace(simulate_sample(300), person_codes=np.arange(300) % 100)
    _, row_counts = np.unique(draw_subsample(sample, 90, 0).person_codes, return_counts=True)
    assert row_counts.tolist() == [3] * 30
