"""Simulation of a sample like the one behind a published instrument."""

import numpy as np
import pandas as pd

from faceperc.analyses.simulate.examples import EXAMPLE_TESTS, Simulator
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.seed import DEFAULT_SEED
from faceperc.instruments.registry import INSTRUMENTS

MAX_PERSON_COUNT = 1_000_000


def simulate(test: str, people: int | None = None, *, seed: int = DEFAULT_SEED) -> pd.DataFrame:
    """Simulate people from the published model of a test, or from a made-up test.

    Parameters
    ----------
    test : str
        The name of a published test, as `score` takes it. Or a made-up one: "questionnaire" has
        ratings, and "development" is a children's test in which each age gets other items.
    people : int, optional
        The number of rows, from 1 to 1,000,000. The default is the published sample's size.
    seed : int
        The seed of every random draw.

    Returns
    -------
    DataFrame
        One row a person: `id`, then the test's own columns, which are `age`, `sex`, and either
        `raw` or one column an item. Each ID begins with "simulated", so that the data stay
        labelled in any file that they are saved to.

    Raises
    ------
    InputError
        If `test` is unknown or has no simulator, or `people` or `seed` is out of range.

    Examples
    --------
    >>> simulate("bfrt", 100).columns.tolist()
    ['id', 'age', 'sex', 'raw']
    """
    simulator = _find_simulator(test)
    person_count = simulator.size if people is None else people
    if person_count is None:
        raise InputError(
            t"{Option('people')} is required: the {test.upper()} has no published sample size.",
            code="missing-option",
        )
    if not 1 <= person_count <= MAX_PERSON_COUNT:
        raise InputError(
            t"{Option('people')} must be from 1 to {MAX_PERSON_COUNT:,}, got {person_count:,}.",
            code="invalid-option",
        )
    if seed < 0:
        raise InputError(t"{Option('seed')} must be at least 0, got {seed}.", code="invalid-option")
    table = simulator.simulate_sample(person_count, np.random.default_rng(seed))
    table.insert(0, "id", [format_simulated_id(number) for number in range(1, person_count + 1)])
    table.attrs["source"] = simulator.source
    return table


def format_simulated_id(number: int) -> str:
    """Return the ID of the simulated person in row `number`, counted from 1."""
    return f"simulated-{number:04}"


def list_simulated_headers() -> list[list[str]]:
    """Return the column names of each test's simulated table."""
    return [simulate(name, 1).columns.tolist() for name in _list_simulator_names()]


def _list_simulator_names() -> list[str]:
    published = (name for name, instrument in INSTRUMENTS.items() if instrument.simulate_sample)
    return [*published, *EXAMPLE_TESTS]


def _find_simulator(test: str) -> Simulator:
    if test.lower() in EXAMPLE_TESTS:
        return EXAMPLE_TESTS[test.lower()]
    instrument = INSTRUMENTS.get(test.lower())
    if instrument and instrument.simulate_sample:
        source = f"a simulated {instrument.label} sample"
        return Simulator(instrument.simulate_sample, instrument.sample_size, source)
    names = _list_simulator_names()
    cause = f": the {instrument.label} has no simulator" if instrument else ""
    raise InputError(
        f"Cannot simulate '{test}'{cause}. Choose {format_list(names, joiner='or')}.",
        code="invalid-option",
        parameter="test",
        choices={name: INSTRUMENTS[name].label if name in INSTRUMENTS else name for name in names},
    )
