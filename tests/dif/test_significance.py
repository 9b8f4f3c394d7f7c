import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc.dif.significance import ItemTest, flag_by_majority


def build_test(*p_values):
    return ItemTest(np.zeros(len(p_values)), np.array(p_values))


@given(st.lists(st.floats(0, 1), max_size=30))
def test_adjust_p_values_matches_definition_and_skips_nan(p_values):
    scaled = [(p, p * len(p_values) / rank) for rank, p in enumerate(sorted(p_values), start=1)]
    expected = [min(value for other, value in scaled if other >= p) for p in p_values]
    adjusted = build_test(np.nan, *p_values).adjust_p_values()
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(expected)


def test_find_significant_with_fdr_matches_adjusted_p_values():
    generator = np.random.default_rng(0)
    for exponent in np.linspace(1, 4, 300):
        test = build_test(np.nan, *generator.random(12) ** exponent)
        assert np.array_equal(test.find_significant(fdr=True), test.adjust_p_values() < 0.05)


def test_flag_by_majority_requires_two_of_three_and_counts_nan_as_not_significant():
    tests = [build_test(0.01, 0.01, 0.01), build_test(0.01, 0.5, np.nan), build_test(0.5, 0.5, 0.5)]
    assert flag_by_majority(tests, fdr=False).tolist() == [True, False, False]
