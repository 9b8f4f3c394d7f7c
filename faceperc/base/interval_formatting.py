"""An estimate and its interval as text, to a precision that suits the interval."""

import math

from faceperc.base.formatting import format_signed


def format_with_interval(estimate: float, lower: float, upper: float, kind: str = "") -> str:
    """Format as "0.18 (0.11 to 0.26)", or with a `kind` as "0.18 (95% HDI 0.11 to 0.26)"."""
    digits = choose_decimal_count(upper - lower)
    limits = f"{kind} {format_signed(lower, digits)} to {format_signed(upper, digits)}".strip()
    return f"{format_signed(estimate, digits)} ({limits})"


def choose_decimal_count(width: float) -> int:
    """Return the decimals, at least two, that show two significant digits of `width`."""
    return max(2, 1 - math.floor(math.log10(width))) if 0 < width < math.inf else 2
