"""The simulated tests that imitate no published one. Importing this does not import numpy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from faceperc.base.registry import Registry

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


@dataclass(frozen=True)
class Simulator:
    """A test's `simulate_sample`, as in `Instrument`, with its default `size` and its `source`."""

    simulate_sample: Callable[[int, np.random.Generator], pd.DataFrame]
    size: int | None
    source: str


EXAMPLE_TESTS: Registry[Simulator] = Registry(
    {
        "questionnaire": "faceperc.analyses.simulate.questionnaire:EXAMPLE",
        "development": "faceperc.analyses.simulate.developmental_test:EXAMPLE",
    }
)
