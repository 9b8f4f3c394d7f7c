"""The simulated samples that the pages offer as examples."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from faceperc.analyses.simulate.api import simulate
from faceperc.instruments.registry import get_example_instrument
from faceperc.instruments.schema import Instrument
from faceperc.irt.model import ItemModel
from faceperc.norms.model import NormModel

type Examples = dict[str, Callable[[], pd.DataFrame]]
"""For each button's label, the function that draws its table."""

NORMED_INSTRUMENT = get_example_instrument(NormModel)
ITEM_INSTRUMENT = get_example_instrument(ItemModel)
SCORE_EXAMPLE_SIZE = 60


def build_examples(*instruments: Instrument[Any], person_count: int | None = None) -> Examples:
    """Build an example of each instrument, by default as large as its published sample."""
    return {
        f"Try a simulated {instrument.label} sample": partial(
            _simulate_example, instrument.name, person_count
        )
        for instrument in instruments
    }


def _simulate_example(name: str, person_count: int | None) -> pd.DataFrame:
    table = simulate(name, person_count)
    table.attrs["test"] = name
    return table


RATING_EXAMPLES: Examples = {"Try a simulated questionnaire": partial(simulate, "questionnaire")}
ROUTED_EXAMPLES: Examples = {"Try a simulated children's test": partial(simulate, "development")}
SCORE_EXAMPLES = build_examples(NORMED_INSTRUMENT, ITEM_INSTRUMENT, person_count=SCORE_EXAMPLE_SIZE)
