"""A simulated children's test in which each age gets other items. It imitates no published test."""

import numpy as np
import pandas as pd

from faceperc.analyses.simulate.examples import Simulator
from faceperc.base.arrays import Floats
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.model import ItemModel

_ITEM_COUNT = 40
ITEMS = ItemModel(
    names=tuple(f"task_{number}" for number in range(1, _ITEM_COUNT + 1)),
    discrimination=np.resize([1.0, 1.4, 1.8, 1.2], _ITEM_COUNT),
    difficulty=np.linspace(-6, 4.5, _ITEM_COUNT),
    guessing=np.zeros(_ITEM_COUNT),
    family=TWO_PL,
)
"""The model that the responses are drawn from. θ has an SD of 1 within an age."""
MIN_AGE, MAX_AGE = 3, 12
# A child is given the items within this distance of the mean θ at their last birthday.
ROUTING_DISTANCE = 2.5


def compute_mean_ability(age: Floats) -> Floats:
    """Return the true mean θ at each `age`, in years."""
    return np.asarray(4.5 * np.log(age / 7))


def simulate_developmental_test(person_count: int, generator: np.random.Generator) -> pd.DataFrame:
    """Simulate the `age`, `sex` and responses of `person_count` children."""
    age = generator.uniform(MIN_AGE, MAX_AGE, person_count).round(2)
    responses = ITEMS.simulate_responses(generator.normal(compute_mean_ability(age)), generator)
    distances = np.abs(ITEMS.difficulty - compute_mean_ability(np.floor(age))[:, np.newaxis])
    items = pd.DataFrame(responses, columns=ITEMS.names, dtype="Int8")
    people = pd.DataFrame(
        {
            "age": age,
            "sex": generator.choice(["female", "male"], person_count),
        }
    )
    return people.join(items.mask(distances > ROUTING_DISTANCE))


EXAMPLE = Simulator(simulate_developmental_test, 800, "a simulated children's test")
