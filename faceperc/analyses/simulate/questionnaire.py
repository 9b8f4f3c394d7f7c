"""A simulated questionnaire, as an example of ratings. It imitates no published test."""

import numpy as np
import pandas as pd

from faceperc.analyses.simulate.examples import Simulator
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel

LABELS = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
_ITEM_COUNT = 12
QUESTIONNAIRE = ItemModel(
    names=tuple(f"q{number}" for number in range(1, _ITEM_COUNT + 1)),
    discrimination=np.resize([1.0, 1.4, 1.8, 2.2, 1.2], _ITEM_COUNT),
    difficulty=np.add.outer(np.linspace(-0.6, 0.9, _ITEM_COUNT), [-1.5, -0.5, 0.4, 1.4]),
    guessing=np.zeros(_ITEM_COUNT),
    family=GRM.with_category_count(len(LABELS)),
)
"""The graded response model that the ratings are drawn from."""
# How much higher men's mean θ is than women's.
SEX_DIFFERENCE = 0.3


def simulate_questionnaire(person_count: int, generator: np.random.Generator) -> pd.DataFrame:
    """Simulate the `age`, `sex` and labelled ratings of `person_count` people."""
    is_male = generator.random(person_count) < 0.5
    theta = generator.normal(SEX_DIFFERENCE * (is_male - 0.5))
    ratings = np.array(LABELS)[QUESTIONNAIRE.simulate_responses(theta, generator)]
    return pd.DataFrame(
        {
            "age": generator.integers(18, 66, person_count),
            "sex": np.where(is_male, "male", "female"),
        }
        | dict(zip(QUESTIONNAIRE.names, ratings.T, strict=True))
    )


EXAMPLE = Simulator(simulate_questionnaire, 600, "a simulated questionnaire")
