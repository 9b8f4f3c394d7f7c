"""Checks of a norming sample's item responses for values that record no response."""

import numpy as np
from scipy.special import ndtr, pdtr, pdtrc

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.data.options import select_choices
from faceperc.irt.model import ItemModel
from faceperc.item_norms.ranks import compute_item_weights

FILLED_CODE = "filled-items"
# The checks run on every sample, so a false positive must be rare.
SIGNIFICANCE_LEVEL = 1e-4
# The run lengths of the stop rules that are detected. The two shorter lengths predict the counts.
STOP_RUN_LENGTHS = range(3, 11)
# Without a stop rule, the counts of runs fall about geometrically with their length. With a ratio
# under this, the items are steep and the counts fall faster, so the expected count is discounted.
MIN_GEOMETRIC_RATIO = 0.5
MAX_COUNT_RATIO = 0.9
# A row without a pass is suspect if under this proportion of its age would have none.
MAX_UNTESTED_PROBABILITY = 0.005
# The suspects are set aside if a count as high as theirs has a lower probability than this.
EXCESS_LEVEL = 0.01
# With a larger proportion of items that do not rise with θ, the coding is wrong.
MAX_FLAT_PROPORTION = 0.2
MAX_LISTED_ITEMS = 8


def check_stop_rule(responses: Responses) -> None:
    """Ask if binary `responses`, in the order of testing, hold failures past a stop rule.

    The evidence is that runs of failures end in a pass up to some length, and never from there on.
    """
    run_counts, max_run_lengths = _count_failure_runs(responses)
    for length in STOP_RUN_LENGTHS:
        shorter_count, previous_count = run_counts[length - 2 : length]
        ratio = min(previous_count / max(shorter_count, 1), 1)
        ratio *= min(ratio / MIN_GEOMETRIC_RATIO, MAX_COUNT_RATIO)
        continued_count = np.count_nonzero(max_run_lengths > length + 1)
        expected_count = ratio * min(previous_count, continued_count)
        if pdtr(run_counts[length:].sum(), expected_count) < SIGNIFICANCE_LEVEL:
            raise Question(
                f"A pass follows {length - 1} failures in a row {previous_count:,} times, but "
                f"almost never follows {length}. So testing seems to have stopped there, and the "
                "later items to have been filled in as failed. Filled-in responses make every "
                "interval too narrow. Leave the items above the ceiling and below the basal blank.",
                code=FILLED_CODE,
                parameter="accept",
                choices=select_choices("accept", FILLED_CODE),
            )


def _count_failure_runs(responses: Responses) -> tuple[Ints, Ints]:
    """Count the runs of failures that end in a pass, by length. Also return each row's longest."""
    counts = np.zeros(max(responses.shape[1], STOP_RUN_LENGTHS.stop), np.int64)
    lengths = max_lengths = np.zeros(len(responses), np.int64)
    for column in responses.T:
        counts += np.bincount(lengths[column == 1], minlength=len(counts))
        lengths = (lengths + 1) * (column == 0)
        max_lengths = np.maximum(max_lengths, lengths)
    return counts, max_lengths


def require_rising_items(items: ItemModel) -> None:
    """Raise an `InputError` if over `MAX_FLAT_PROPORTION` of `items` do not rise with θ."""
    names = list_flat_items(items)
    if len(names) > max(MAX_FLAT_PROPORTION * len(items.names), 1):
        raise InputError(
            f"Scores on {len(names)} of the {len(items.names)} items do not rise with ability: "
            f"{format_list(names, MAX_LISTED_ITEMS)}. That happens if items that were not given "
            "count as failed. They must be blank.",
            advice=t"If these items are coded the other way round, name them in "
            t"{Option('reverse')}. If they measure something else, leave them out of "
            t"{Option('items')}.",
            code="flat-items",
        )


def list_flat_items(items: ItemModel) -> list[str]:
    """List the `items` that have no weight in the percentile."""
    return [
        name
        for name, weight in zip(items.names, compute_item_weights(items), strict=True)
        if not weight
    ]


def find_zero_rows(responses: Responses) -> Mask:
    """Flag the rows of `responses` that have a failure and no pass."""
    return np.asarray(responses.max(axis=1, initial=BLANK) == 0)


def find_untested_rows(is_zero: Mask, upper_z: Floats) -> Mask:
    """Flag the improbable rows of `is_zero`, if they are too many to be the sample's lower tail.

    `upper_z` is the upper bound of each row's rank, on norms that were fitted without `is_zero`.
    """
    probabilities = ndtr(upper_z)
    is_extreme = probabilities < MAX_UNTESTED_PROBABILITY
    is_suspect = is_extreme & is_zero
    # A long tail also has extreme rows with a pass.
    expected_count = max(
        MAX_UNTESTED_PROBABILITY * len(is_zero), int(np.sum(is_extreme & ~is_zero))
    )
    is_excess = is_suspect.any() and pdtrc(is_suspect.sum() - 1, expected_count) < EXCESS_LEVEL
    # A row is more probably untested than not if its probability is under the rate of such rows.
    return np.asarray(is_zero & is_excess & (probabilities < is_suspect.mean()))
