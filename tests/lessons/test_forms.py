"""The claims of lesson 9, against the growth and the standings that its data are simulated with."""

from functools import cache

import numpy as np
import pytest

import faceperc
from faceperc.lessons.forms import (
    AGES,
    FORM_INDICES,
    FORM_LENGTH,
    MAX_DIFFICULTY_STEP,
    SHARED_COUNTS,
    FormsSettings,
    NormMethod,
    build_blocks,
    build_forms,
    compute_change_means,
    simulate_forms,
)
from faceperc.reports.renderers.exports import render_csv

SEEDS = range(1, 5)


@cache
def simulate_cached(difficulty_step=1.5, shared_count=4, *, has_spurt=False, seed=1):
    return simulate_forms(FormsSettings(difficulty_step, shared_count, has_spurt, seed))


def simulate_seeds(**settings):
    return [simulate_cached(**settings, seed=seed) for seed in SEEDS]


def compute_mean_errors(results, method):
    """Return the mean error of `method` over `results` at each of `AGES`."""
    return np.mean([result.errors[method] for result in results], axis=0)


def compute_growths(results):
    return np.array([result.mean_theta[-1] - result.mean_theta[0] for result in results])


@pytest.mark.parametrize("difficulty_step", np.arange(0, MAX_DIFFICULTY_STEP + 0.1, 0.5))
def test_build_forms_has_requested_overlap_and_difficulty_step(difficulty_step):
    for shared_count in SHARED_COUNTS:
        items, form_items = build_forms(difficulty_step, shared_count)
        first, second, third = map(set, form_items)
        assert len(first) == len(second) == len(third) == FORM_LENGTH
        assert len(first & second) == len(second & third) == shared_count
        np.testing.assert_allclose(np.diff(items.difficulty[form_items], axis=0), difficulty_step)


def test_simulate_forms_totals_hide_growth_and_match_true_means():
    result = simulate_cached()
    form_means = np.bincount(FORM_INDICES, result.totals) / np.bincount(FORM_INDICES)
    assert np.ptp(form_means) < 1
    before, after = compute_change_means(result.totals)
    assert before - after > 3
    assert compute_change_means(result.true_mean_totals) == pytest.approx((before, after), abs=1)


def test_simulate_forms_totals_are_independent_of_shared_count():
    np.testing.assert_array_equal(simulate_cached(shared_count=0).totals, simulate_cached().totals)


def test_simulate_forms_verdict_has_caveat_only_without_shared_items():
    assert "no shared item" in simulate_cached(shared_count=0).verdict
    assert "no shared item" not in simulate_cached().verdict


def test_build_blocks_omits_true_values_unless_requested():
    for show_truth in (False, True):
        totals_chart, _, theta_chart = build_blocks(simulate_cached(), show_truth)
        assert all(
            ("Truth" in str(each.spec)) == show_truth for each in (totals_chart, theta_chart)
        )


@pytest.mark.slow
def test_only_pooled_curve_is_biased_at_form_changes():
    results = simulate_seeds()
    before, after = compute_change_means(compute_mean_errors(results, NormMethod.POOLED))
    assert before > 5
    assert after < -5
    for method in (NormMethod.SEPARATE, NormMethod.THETA):
        errors = compute_mean_errors(results, method)
        assert compute_change_means(errors) == pytest.approx((0, 0), abs=1.5)
    assert compute_growths(results).mean() == pytest.approx(4.5, abs=0.3)


@pytest.mark.slow
def test_pooled_curve_is_unbiased_with_equally_difficult_forms():
    errors = compute_mean_errors(simulate_seeds(difficulty_step=0), NormMethod.POOLED)
    assert compute_change_means(errors) == pytest.approx((0, 0), abs=1.5)


@pytest.mark.slow
def test_simulate_forms_matches_exercise_answer():
    linked, unlinked = (simulate_seeds(shared_count=count, has_spurt=True) for count in (8, 0))
    assert "grows by 5.5 SD" in linked[0].truth
    assert compute_growths(linked).mean() == pytest.approx(5.5, abs=0.3)
    assert compute_growths(unlinked).mean() == pytest.approx(4.5, abs=0.4)
    assert compute_growths(unlinked).std() > compute_growths(linked).std()
    is_just_six = (AGES >= 6) & (AGES < 6.25)
    errors = {each: compute_mean_errors(linked, each)[is_just_six].mean() for each in NormMethod}
    assert min(errors, key=lambda method: abs(errors[method])) is NormMethod.SEPARATE
    assert errors[NormMethod.THETA] == pytest.approx(5, abs=1.5)


@pytest.mark.slow
def test_simulate_forms_scores_every_child_at_extreme_settings():
    for step, count, has_spurt in (
        (0, 0, True),
        (MAX_DIFFICULTY_STEP, 0, False),
        (0, 8, False),
        (MAX_DIFFICULTY_STEP, 8, True),
    ):
        result = simulate_cached(step, count, has_spurt=has_spurt)
        assert all(np.sqrt(np.mean(errors**2)) < 10 for errors in result.errors.values())


@pytest.mark.slow
def test_exported_table_gives_lesson_scores_in_fit_norms(tmp_path):
    result, path = simulate_cached(), tmp_path / "forms.csv"
    table = result.build_export_table()
    assert (table.filter(like="item_").count(axis=1) == FORM_LENGTH).all()
    path.write_bytes(render_csv(table))
    exported = faceperc.read_table(path)
    norms = faceperc.fit_norms(exported, items="item_*", model="1pl")
    scores = faceperc.score(exported, norms).table["standard_score"]
    expected = table["true_standard_score"] + result.errors[NormMethod.THETA]
    np.testing.assert_allclose(scores, expected, atol=1)
