"""Formats of numbers and lists, shared so that notes, verdicts and reports agree."""

from collections.abc import Iterable
from decimal import Decimal

# Scores are printed to this many SDs from the mean: standard scores from 40 to 160.
MAX_PRINTED_Z = 4


def format_count(number: int, singular: str, plural: str | None = None) -> str:
    """Format `number` with its noun, as "1,200 rows". The default `plural` adds an s."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def format_person_count(number: int) -> str:
    """Format `number` as "1 person" or "2 people"."""
    return format_count(number, "person", "people")


def format_list(names: Iterable[object], max_count: int = 8, joiner: str = "and") -> str:
    """Format `names` as "a, b and c", or as "a, b and 9 more" if there are over `max_count`."""
    texts = [str(name) for name in names]
    if len(texts) > max_count:
        texts = [*texts[:max_count], f"{len(texts) - max_count:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def format_signed(value: float, digits: int = 2) -> str:
    """Format `value` to `digits` decimals, with a true minus sign and none on a rounded zero."""
    return f"{value:z,.{digits}f}".replace("-", "−")


def format_significant_digits(value: float, digits: int = 6) -> str:
    """Format `value` to `digits` significant digits, with no exponent."""
    return f"{Decimal(f'{value:.{digits}g}'):f}".replace("-", "−")


def format_p_value(p: float) -> str:
    """Format `p` as "0.032" or "< 0.001"."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def format_p_relation(p: float) -> str:
    """Format `p` with its relation, to follow the letter: "= 0.032" or "< 0.001"."""
    return format_p_value(p) if p < 0.001 else f"= {format_p_value(p)}"


def format_probability(value: float) -> str:
    """Format the probability `value` to two decimals, but never as 0 or 1."""
    if value < 0.01:
        return "< 0.01"
    return "> 0.99" if value > 0.99 else f"{value:.2f}"


def format_percentile(value: float) -> str:
    """Format the percentile `value` to one decimal, but never as 0 or 100."""
    if value < 0.1:
        return "< 0.1"
    return "> 99.9" if value > 99.9 else f"{value:.1f}"


def format_standard_score(value: float, digits: int = 1, mean: float = 100, sd: float = 15) -> str:
    """Format `value` to `digits` decimals, or as "< 40" or "> 160" if it rounds beyond those.

    For another scale, such as T scores, give its `mean` and `sd`.
    """
    lower, upper = mean - MAX_PRINTED_Z * sd, mean + MAX_PRINTED_Z * sd
    if round(value, digits) < lower:
        return f"< {format_significant_digits(lower)}"
    return f"> {upper:g}" if round(value, digits) > upper else format_signed(value, digits)
