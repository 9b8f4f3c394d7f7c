"""The array types that the packages pass to each other."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]

type Responses = NDArray[np.int8]
"""(people, items): each response's category, with 1 for correct and 0 for incorrect, or `BLANK`."""

BLANK = -1
