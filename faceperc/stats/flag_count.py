"""The binomial test of whether more of a set of tests are significant than chance explains."""

from scipy.special import bdtrc

from faceperc.stats.significance import SIGNIFICANCE_LEVEL


def is_flag_count_significant(flag_count: int, test_count: int) -> bool:
    """Return whether `flag_count` rejections among `test_count` tests exceed the nominal rate."""
    if not flag_count:
        return False
    return bool(bdtrc(flag_count - 1, test_count, SIGNIFICANCE_LEVEL) < SIGNIFICANCE_LEVEL)
