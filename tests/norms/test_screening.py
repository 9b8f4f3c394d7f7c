from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from faceperc.norms.model import ScoreScale
from faceperc.norms.sample import NormSample, infer_scale
from faceperc.norms.screening import screen_sample


def build_sample(age, raw, max_score=None, **fields):
    age, raw = np.array(age, dtype=float), np.array(raw, dtype=float)
    return NormSample(age, np.zeros(len(age)), raw, infer_scale(raw, max_score), **fields)


def draw_children(row_count=300, seed=1):
    """Draw ages from 5 to 15, and integer scores of 20 + 2 × age + N(0, 4²)."""
    generator = np.random.default_rng(seed)
    age = generator.uniform(5, 15, row_count)
    return age, generator.normal(20 + 2 * age, 4).round()


def list_excluded_rows(sample):
    return np.flatnonzero(screen_sample(sample).is_excluded).tolist()


def test_screen_sample_excludes_lost_digits_and_gives_expected_scores():
    age, raw = draw_children()
    raw[:2] //= 10
    result = screen_sample(build_sample(age, raw))
    assert np.flatnonzero(result.is_score_outlier).tolist() == [0, 1]
    assert result.expected_scores[:2] == pytest.approx(20 + 2 * age[:2], abs=1)
    assert np.isnan(result.expected_scores[2:]).all()
    assert not result.is_age_outlier.any()


def test_screen_sample_on_shared_cases(shared):
    table = pd.read_csv(shared / "cases/samples/norm_two_typos.csv")
    assert list_excluded_rows(build_sample(table["age"], table["score"])) == [0, 1]
    table = pd.read_csv(shared / "cases/samples/norm_real_adult_dropped.csv")
    assert list_excluded_rows(build_sample(table["age"], table["raw"], 54)) == []


def test_screen_sample_ignores_units_and_weights():
    age, raw = draw_children()
    raw[:2] //= 10
    expected = screen_sample(build_sample(age, raw))
    sample = build_sample(12 * age, raw / 1000, age_unit="months")
    result = screen_sample(replace(sample, weights=np.linspace(0, 2, 300)))
    assert result.is_score_outlier.tolist() == expected.is_score_outlier.tolist()
    assert 1000 * result.expected_scores[:2] == pytest.approx(expected.expected_scores[:2])


@pytest.mark.parametrize("row_count", [20, 300, 5000])
@pytest.mark.parametrize(("code", "proportion"), [(999, 0.001), (-99, 0.001), (0, 0.04)])
def test_screen_sample_excludes_score_codes(row_count, code, proportion):
    age, raw = draw_children(row_count)
    code_count = int(np.ceil(proportion * row_count))
    raw = np.where(np.arange(row_count) < code_count, code, raw + 30)
    assert list_excluded_rows(build_sample(age, raw)) == list(range(code_count))


def test_screen_sample_excludes_code_within_long_fitted_tail():
    raw = np.exp(np.random.default_rng(0).normal(2, 1.8, 20)).round().clip(max=120)
    raw[0] = 999
    assert list_excluded_rows(build_sample(np.linspace(5, 15, 20), raw)) == [0]


def test_screen_sample_excludes_frequent_code():
    age, raw = draw_children()
    raw[:18] = 999
    assert list_excluded_rows(build_sample(age, raw)) == list(range(18))


def test_screen_sample_excludes_code_above_undeclared_ceiling():
    age, raw = draw_children()
    raw = np.append(99, raw[1:].clip(max=45))
    assert list_excluded_rows(build_sample(age, raw)) == [0]


def test_screen_sample_excludes_lost_digit_in_short_tail_of_times():
    generator = np.random.default_rng(0)
    age = generator.uniform(6, 90, 400)
    times = generator.lognormal(6 + age / 100, 0.25)
    times[0] /= 10
    assert list_excluded_rows(build_sample(age, times)) == [0]


def test_screen_sample_excludes_lost_digit_with_two_ages():
    age = np.repeat([6.0, 12.0], 100)
    raw = np.random.default_rng(0).normal(10 * age, 6).round()
    raw[-1] = 12
    assert list_excluded_rows(build_sample(age, raw)) == [199]


CLEAN_SCORES = {
    "floor": lambda age, z: (6 * (age - 8) + 8 * z).round().clip(0),
    "ceiling": lambda age, z: (20 + 2 * age + 4 * z).round().clip(max=42),
    "mostly zero": lambda age, z: np.floor(np.exp(1.5 * z - 1.5)),
    "lognormal": lambda age, z: np.exp(6 - age / 10 + 0.5 * z),
    "two modes": lambda age, z: 2 * age + 3 * z - 14 * (np.arange(len(z)) % 7 == 0),
}


@pytest.mark.parametrize("name", CLEAN_SCORES)
def test_screen_sample_keeps_clean_scores(name):
    generator = np.random.default_rng(0)
    age = generator.uniform(5, 15, 1000)
    raw = CLEAN_SCORES[name](age, generator.standard_normal(1000))
    assert list_excluded_rows(build_sample(age, raw)) == []


@pytest.mark.parametrize("site_size", [2, 5, 40])
@pytest.mark.parametrize("shift", [40, 400])
def test_screen_sample_keeps_shifted_site_and_finds_typo_elsewhere(site_size, shift):
    age, raw = draw_children()
    site_codes = np.where(np.arange(300) < site_size, 1, 2 + np.arange(300) % 5)
    raw[site_codes == 1] += shift
    raw[-1] //= 10
    assert list_excluded_rows(build_sample(age, raw, site_codes=site_codes)) == [299]


def test_screen_sample_judges_score_at_its_covariate():
    age, raw = draw_children()
    indicator = (np.arange(300) % 3 == 0).astype(float)
    raw += 40 * indicator
    raw[0] -= 40
    assert list_excluded_rows(build_sample(age, raw)) == []
    assert list_excluded_rows(build_sample(age, raw, covariates={"degree": indicator})) == [0]


@pytest.mark.parametrize(
    ("age", "raw", "is_excluded"),
    [
        (999, 40, True),
        (99, 40, True),
        (85, 37, True),  # 8.5 years.
        (66, 31, True),  # 66 months.
        (45, 40, False),
        (45, 75, False),
        (85, 70, False),  # No child of 8.5 or of 85 months scores 70.
    ],
)
def test_screen_sample_excludes_only_coded_or_mistyped_age(age, raw, is_excluded):
    ages, raw_scores = draw_children()
    result = screen_sample(build_sample([age, *ages], [raw, *raw_scores]))
    assert (result.is_age_outlier[0], result.is_isolated_age[0]) == (is_excluded, not is_excluded)
    assert result.is_excluded.sum() == is_excluded


def test_screen_sample_excludes_child_age_among_old_adults():
    age, raw = draw_children()
    result = screen_sample(build_sample([7, *(age + 60)], [40, *raw]))
    assert np.flatnonzero(result.is_age_outlier).tolist() == [0]


@pytest.mark.parametrize(
    ("age", "raw", "expected_rows"),
    [
        ([], [], []),
        ([5, 6, 7], [1, 2, 3], []),
        ([8] * 30, [999, *range(29)], [0]),
        (range(1, 31), [4] * 30, []),
        (range(1, 31), [0, 1] * 15, []),
    ],
)
def test_screen_sample_accepts_sample_that_cannot_be_fitted(age, raw, expected_rows):
    age, raw = np.array(age, dtype=float), np.array(raw, dtype=float)
    assert list_excluded_rows(NormSample(age, 0 * age, raw, ScoreScale())) == expected_rows


def test_screen_sample_keeps_all_of_ppvt(shared):
    table = pd.read_csv(shared / "data/ppvt.csv")
    assert list_excluded_rows(build_sample(table["age"], table["raw"], 228)) == []


@pytest.mark.slow
def test_screen_sample_meets_error_rates():
    caught, dropped = [], []
    for seed in range(60):
        age, raw = draw_children(seed=seed)
        raw[:2] //= 10
        caught.append(list_excluded_rows(build_sample(age, raw)) == [0, 1])
        raw = 20 + 2 * age + 4 * np.random.default_rng(seed).standard_t(3, 300)
        dropped.append(screen_sample(build_sample(age, raw)).is_excluded.mean())
    assert np.mean(caught) >= 0.95
    assert np.mean(dropped) < 0.002
