"""Infers the lowest and the highest rating of each item from the numbers that people chose."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from faceperc.base.errors import Question
from faceperc.data.rating_cells import RATING_MISSING_CODES
from faceperc.irt.rating_scale import MAX_CATEGORIES

type Limits = tuple[int, int]
type NumberCounts = Mapping[str, Mapping[int, int]]
"""For each column, the number of rows that hold each whole number."""

BINARY_LIMITS = (0, 1)
# If this many people, and this proportion, chose an item's last rating and nobody the next, the
# form offers no next one.
MIN_END_COUNT, _MIN_END_PROPORTION = 10, 0.1
# Fewer items that lack a single rating are more likely items on which nobody chose it.
_MIN_SHORT_SCALE_ITEMS = 3
# An end rating this many times rarer than its neighbour may be a typing error, or a missing code.
_TYPO_RATIO, _CODE_RATIO = 20, 5
# The seven-point scale, after which surveys often code "don't know" and "refused" as 8 and 9.
_LAST_RATING_BEFORE_CODES = 7


def infer_limits(counts: NumberCounts) -> dict[str, Limits]:
    """Infer each column's limits. Columns share them, unless some clearly offer fewer ratings."""
    rated = {name: numbers for name, numbers in counts.items() if set(numbers) - {0, 1}}
    if not rated:
        return dict.fromkeys(counts, BINARY_LIMITS)
    low, high = _find_common_limits(rated)
    _check_rare_ends(rated, low, high)
    by_range = defaultdict(list)
    for name, numbers in counts.items():
        ratings = [number for number in numbers if low <= number <= high]
        if name not in rated and 0 in numbers and low > 0:
            by_range[BINARY_LIMITS].append(name)
        else:
            by_range[min(ratings, default=low), max(ratings, default=high)].append(name)
    # Scales start at 1 or lower, even if nobody chose that.
    widest = (1 if 1 < low <= 3 else low, high)
    groups = {ends: [counts[name] for name in names] for ends, names in by_range.items()}
    # Once the items are known to differ, a single absent rating is evidence enough.
    is_mixed = any(
        ends[1] - ends[0] > 1 and _is_own_scale(group, ends, widest, is_mixed=False)
        for ends, group in groups.items()
    )
    scales = [widest]
    limits: dict[str, Limits] = {}
    for observed in sorted(by_range, key=lambda ends: ends[0] - ends[1]):
        wider = [ends for ends in scales if ends[0] <= observed[0] and observed[1] <= ends[1]]
        if not wider or _is_own_scale(groups[observed], observed, wider[-1], is_mixed=is_mixed):
            scales.append(observed)
            wider.append(observed)
        limits |= dict.fromkeys(by_range[observed], wider[-1])
    return limits


def _find_common_limits(counts: NumberCounts) -> Limits:
    """Find the run of numbers around the commonest one, across any single rating nobody chose."""
    totals = sum(map(Counter, counts.values()), Counter[int]())
    ratings = [number for number in totals if number not in RATING_MISSING_CODES] or list(totals)
    low = high = max(ratings, key=totals.__getitem__)
    # In a small sample, several adjacent ratings may be absent.
    max_step = 2 if totals.total() > 100 else 4
    for number in sorted(totals, key=lambda number: abs(number - low)):
        step = max(low - number, number - high)
        if 0 < step <= (1 if number in RATING_MISSING_CODES else max_step):
            low, high = min(low, number), max(high, number)
    if low == -1 and high > 1:
        low = min(number for number in totals if number >= 0)
    if high - low >= MAX_CATEGORIES or high == low:
        raise Question(
            f"The responses run from {min(totals)} to {max(totals)}, and a rating scale has 2 to "
            f"{MAX_CATEGORIES} consecutive ratings. Which columns are the items?",
            code="rating-scale",
            parameter="items",
        )
    return low, high


def _check_rare_ends(counts: NumberCounts, low: int, high: int) -> None:
    """Ask about an end of the scale that is far rarer than its neighbour, or is a usual code."""
    suspects = [(low, low + 1, _TYPO_RATIO), (high, high - 1, _TYPO_RATIO)]
    if high in RATING_MISSING_CODES:
        suspects.insert(0, (_LAST_RATING_BEFORE_CODES + 1, _LAST_RATING_BEFORE_CODES, _CODE_RATIO))
    for end, neighbour, ratio in suspects:
        columns = [numbers for numbers in counts.values() if end in numbers]
        end_count = sum(numbers[end] for numbers in columns)
        neighbour_count = sum(numbers.get(neighbour, 0) for numbers in columns)
        # A rare rating that most items have is the tail of a skewed distribution.
        is_tail = ratio == _TYPO_RATIO and 2 * len(columns) > len(counts)
        if high - low > 2 and ratio * end_count < neighbour_count and not is_tail:
            shorter = (neighbour, high) if end < neighbour else (low, neighbour)
            raise Question(
                f"The response {end} occurs {'once' if end_count == 1 else f'{end_count:,} times'} "
                f"where {neighbour} occurs {neighbour_count:,} times, so it may be a typing error "
                "or a code for no response. Which ratings does the form offer?",
                code="rating-scale",
                parameter="rating_scale",
                choices={
                    format_limits(shorter): f"{end} is not a rating",
                    format_limits((low, high)): f"{end} is a rating",
                },
            )


def _is_own_scale(
    group: Sequence[Mapping[int, int]], observed: Limits, wider: Limits, *, is_mixed: bool
) -> bool:
    """Return whether the columns of `group`, which span `observed`, offer fewer than `wider`."""
    absent_count = (wider[1] - wider[0]) - (observed[1] - observed[0])
    if observed[0] == observed[1] or observed[0] > 1 or not absent_count:
        return False
    if absent_count < 2 and len(group) < _MIN_SHORT_SCALE_ITEMS and not is_mixed:
        return False
    response_count = sum(sum(numbers.values()) for numbers in group)
    min_count = max(
        MIN_END_COUNT * max(len(group), 2), 0 if is_mixed else _MIN_END_PROPORTION * response_count
    )
    return all(
        sum(numbers[end] for numbers in group) >= min_count
        for end, wider_end in zip(observed, wider, strict=True)
        if end != wider_end
    )


def format_limits(limits: Limits) -> str:
    """Format `limits` as a value of the option `rating_scale`."""
    return f"{limits[0]}:{limits[1]}"
