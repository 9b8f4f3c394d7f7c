"""Dummy coding of a factor."""

import numpy as np
from numpy.typing import ArrayLike

from faceperc.base.arrays import Floats, Ints


def build_dummy_columns(codes: Floats | Ints, levels: ArrayLike) -> Floats:
    """Return (people, levels), with 1 where a person's code is that level and 0 elsewhere.

    The caller omits the reference level from `levels`.
    """
    return np.equal.outer(codes, levels).astype(float)
