import numpy as np
import pytest

from faceperc.norms.sample import (
    NormSample,
    build_groups,
    infer_scale,
)

GENERATOR = np.random.default_rng(0)
TOTALS = GENERATOR.normal(40, 5, 300).round()
TIMES = GENERATOR.lognormal(6, 0.6, 300)


def build_pooled_group(age):
    (group,) = build_groups(NormSample(age, 0 * age, age, infer_scale(age)), ("all",))
    return group


@pytest.mark.parametrize("unit", [1, 0.5, 1000, 1e-6, 100 / 72])
def test_infer_scale_step_equals_unit(unit):
    assert infer_scale(TOTALS * unit).step == pytest.approx(unit)
    assert infer_scale(TIMES * unit).step == 0


def test_infer_scale_sets_ceiling_only_for_censored_scores():
    assert infer_scale(TOTALS).ceiling == np.inf
    assert infer_scale(np.minimum(TOTALS, 47)).ceiling == 47
    assert (infer_scale(TOTALS).floor, infer_scale(TOTALS - 40).floor) == (0, -np.inf)


def test_build_groups_gives_each_sex_its_range_and_sparse_ages():
    age = np.concatenate([np.linspace(5, 30, 400), [41, 48, 55]])
    sample = NormSample(age, np.append(np.arange(400) % 2.0, [0, 0, 0]), age, infer_scale(age))
    male, female = build_groups(sample, ("male", "female"))
    assert (male.age_range, female.age_range[1], female.sparse_age_ranges) == ((5, 55), 30, ())
    ((min_age, max_age),) = male.sparse_age_ranges
    assert 30 < min_age < 35
    assert max_age == 55


def test_build_groups_has_no_sparse_ages_between_grades():
    assert build_pooled_group(np.arange(1.0, 5).repeat(50)).sparse_age_ranges == ()


@pytest.mark.parametrize(
    ("sampled_ages", "expected_ages"),
    [([0, 1, 2, 3, 4, 5], []), ([6, 20], [8, 12, 15]), ([6, 7, 8, 20, 21, 22], [12, 15])],
)
def test_build_groups_marks_unsampled_ages_sparse_unless_between_grades(
    sampled_ages, expected_ages
):
    age_ranges = build_pooled_group(np.repeat(sampled_ages, 80).astype(float)).sparse_age_ranges
    sparse_ages = [
        age
        for age in (0.3, 6, 8, 12, 15, 20)
        if any(min_age <= age <= max_age for min_age, max_age in age_ranges)
    ]
    assert sparse_ages == expected_ages
