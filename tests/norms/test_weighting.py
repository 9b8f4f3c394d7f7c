"""Likelihood weights, raking and retest correlations, against closed forms and simulation."""

import numpy as np
import pytest

from faceperc.norms.candidates import Candidate
from faceperc.norms.cross_validation import draw_folds
from faceperc.norms.design import build_design
from faceperc.norms.mode import find_mode
from faceperc.norms.retest import compute_retest_correlations
from faceperc.norms.sample import NormSample, infer_scale
from faceperc.norms.weighting import apply_weights, compute_intraclass_correlation
from faceperc.stats.raking import rake_weights


def build_sample(row_count=300, **fields):
    generator = np.random.default_rng(0)
    age = generator.uniform(5, 15, row_count)
    raw = 2 * age + generator.normal(0, 3, row_count)
    return NormSample(age, np.zeros(row_count), raw, infer_scale(raw), **fields)


def test_weight_of_two_gives_log_likelihood_of_row_counted_twice():
    weights = np.resize([1.0, 2.0], 300)
    candidate = Candidate.from_names("linear", "normal")
    plain, weighted = (build_design(build_sample(weights=w), candidate) for w in (None, weights))
    eta = plain.compute_eta(find_mode(plain).coefficients)
    expected = weights * plain.likelihood.compute_pointwise(eta)
    assert weighted.likelihood.compute_pointwise(eta) == pytest.approx(expected)


def test_apply_weights_gives_kish_effective_size_on_any_scale():
    survey_weights = np.resize([1.0, 3.0], 3000)
    sizes = [apply_weights(build_sample(3000), survey_weights * k).effective_size for k in (1, 1e4)]
    # The estimate of the sandwich variance has a relative SE of about 0.03.
    assert sizes == pytest.approx([3000 * 2**2 / 5] * 2, rel=0.05)
    assert sizes[0] == pytest.approx(sizes[1])


def test_apply_weights_loses_no_precision_to_weights_that_depend_only_on_age():
    sample = build_sample(3000)
    assert apply_weights(sample, np.exp(sample.age / 4)).effective_size > 2850


def test_apply_weights_counts_exact_duplicates_once():
    sample = build_sample(100, person_codes=np.arange(100)).select_rows(np.arange(100).repeat(3))
    weighted_sample = apply_weights(sample, None)
    assert weighted_sample.effective_size == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("correlation", [0, 0.4, 0.9])
def test_intraclass_correlation_recovers_simulated_value(correlation):
    generator, codes = np.random.default_rng(1), np.arange(3000).repeat(3)
    z = np.sqrt(correlation) * generator.standard_normal(3000)[codes]
    z += np.sqrt(1 - correlation) * generator.standard_normal(9000)
    assert compute_intraclass_correlation(z, codes) == pytest.approx(correlation, abs=0.03)


def test_retest_correlations_recover_autoregression_in_shuffled_rows():
    generator = np.random.default_rng(2)
    z = generator.standard_normal((3000, 3))
    for visit in (1, 2):
        z[:, visit] = 0.8 * z[:, visit - 1] + 0.6 * z[:, visit]
    years = generator.uniform(5, 9, (3000, 1)) + np.arange(3) + generator.normal(0, 0.05, z.shape)
    order = generator.permutation(z.size)
    entries = compute_retest_correlations(z.ravel()[order], years.ravel()[order], order // 3)
    assert [entry.interval for entry in entries] == pytest.approx([1, 2], abs=0.011)
    assert [entry.correlation for entry in entries] == pytest.approx([0.8, 0.64], abs=0.03)
    assert [entry.person_count for entry in entries] == [3000, 3000]


def test_retest_correlations_omit_duplicate_rows():
    z, codes = np.random.default_rng(3).standard_normal(50).repeat(2), np.arange(50).repeat(2)
    assert compute_retest_correlations(z, codes / 10, codes) == ()


def test_draw_folds_keeps_each_person_in_one_fold():
    codes = np.arange(300) % 70
    folds = draw_folds(build_sample(person_codes=codes), np.random.default_rng(0))
    assert sorted(np.concatenate(folds)) == list(range(300))
    assert sum(len(set(codes[fold])) for fold in folds) == 70


def test_rake_weights_matches_margins_and_keeps_odds_ratio():
    rows, columns = (
        np.repeat([0, 0, 1, 1], [40, 10, 20, 30]),
        np.repeat([0, 1, 0, 1], [40, 10, 20, 30]),
    )
    targets = np.array([0.3, 0.7]), np.array([0.5, 0.5])
    weights = rake_weights(np.ones(100), list(zip((rows, columns), targets, strict=True)))
    cells = np.bincount(2 * rows + columns, weights).reshape(2, 2) / weights.sum()
    assert (cells.sum(axis=1), cells.sum(axis=0)) == tuple(
        pytest.approx(t, rel=1e-5) for t in targets
    )
    # Iterative proportional fitting preserves the cross-product ratio.
    assert cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0]) == pytest.approx(6)


def test_rake_weights_returns_none_for_contradictory_margins():
    codes = np.array([0, 0, 1, 1])
    margins = [(codes, np.array([0.3, 0.7])), (codes, np.array([0.6, 0.4]))]
    assert rake_weights(np.ones(4), margins) is None
