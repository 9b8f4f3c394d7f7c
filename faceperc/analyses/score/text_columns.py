"""Text columns with few distinct values, built from integer codes so that long tables are fast."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints, Mask
from faceperc.io.cells import Reasons


def decode_texts(texts: Sequence[str], codes: Ints) -> pd.Series[str]:
    """Return `texts[code]` for each of `codes`. An empty text becomes a missing value."""
    categories = pd.Series([text or None for text in texts], dtype="str")
    return categories.take(codes).reset_index(drop=True)


def join_labels(flags: Mapping[str, Mask], row_count: int, separator: str = "; ") -> pd.Series[str]:
    """Join, for each row, the keys of the `flags` that are set in it."""
    bitmasks = np.zeros(row_count, dtype=np.int64)
    for bit, is_set in enumerate(flags.values()):
        bitmasks |= is_set.astype(np.int64) << bit
    codes, distinct_bitmasks = pd.factorize(bitmasks)
    texts = [
        separator.join(label for bit, label in enumerate(flags) if bitmask >> bit & 1)
        for bitmask in distinct_bitmasks
    ]
    return decode_texts(texts, codes)


def build_reasons(is_affected: Mask, reason: str) -> Reasons:
    """Return `reason` in the rows of `is_affected`, and "" in the others."""
    reasons = np.full(len(is_affected), "", dtype=object)
    reasons[is_affected] = reason
    return reasons
