import pytest
from scipy.stats import binomtest

from faceperc.stats.flag_count import is_flag_count_significant


@pytest.mark.parametrize("test_count", [1, 12, 72])
def test_is_flag_count_significant_matches_scipy_binomtest(test_count):
    for flag_count in range(test_count + 1):
        p = binomtest(flag_count, test_count, 0.05, alternative="greater").pvalue
        if p != pytest.approx(0.05):
            assert is_flag_count_significant(flag_count, test_count) == (p < 0.05)
