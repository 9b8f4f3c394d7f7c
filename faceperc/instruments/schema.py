"""The fields of an instrument definition: a model, and further facts about its test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.instruments.model import Model
from faceperc.irt.model import ItemModel
from faceperc.norms.model import NormModel


@dataclass(frozen=True)
class Form:
    """Another form of a test, for which its model does not hold.

    Attributes
    ----------
    name : str
        How a sentence refers to the form.
    pattern : str
        A regular expression that matches case-folded text that names the form.
    is_header_only : bool
        Whether `pattern` is ignored in titles and file names, where a word such as "long" is
        ambiguous.
    maximum : int or None
        The form's highest total, if that is lower than the test's.
    """

    name: str
    pattern: str
    is_header_only: bool = False
    maximum: int | None = None


@dataclass(frozen=True)
class AgeCaution:
    """A caution `text` for people with `min_age` <= age < `max_age`, and its short `label`."""

    label: str
    text: str
    min_age: float = -np.inf
    max_age: float = np.inf

    def covers_ages(self, age: Floats) -> Mask:
        """Return whether the caution applies at each `age`, in years."""
        return (age >= self.min_age) & (age < self.max_age)


@dataclass(frozen=True)
class AbilityRegression:
    """A published regression of θ on age and sex, with a residual SD of 1.

    Attributes
    ----------
    coefficients : tuple of float
        The intercept, and the coefficients of centred age, its square, and male.
    centre : float
        The age at which the predictor is centred.
    min_age, max_age : float
        The regression holds for `min_age` <= age < `max_age`.
    """

    coefficients: tuple[float, float, float, float]
    centre: float
    min_age: float
    max_age: float

    def predict_theta(self, age: Floats, female: Floats | float) -> Floats:
        """Predict the mean θ from `age` in years and `female`, which is 1 or 0."""
        intercept, linear, square, male = self.coefficients
        centered_age = age - self.centre
        return intercept + linear * centered_age + square * centered_age**2 + male * (1 - female)

    def covers_ages(self, age: Floats) -> Mask:
        """Return whether the regression holds at each `age`, in years."""
        return (age >= self.min_age) & (age < self.max_age)


@dataclass(frozen=True, eq=False)
class Instrument[Parameters: (NormModel, ItemModel)]:
    """A model, with the further facts of a published test. A fitted model has none of them.

    Attributes
    ----------
    name
        The definition's module name, by which `model` selects it, or "" for a fitted model.
    construct
        What the test measures, for the title of a report on several tests.
    sample_size, population
        The number of people behind the model, and how a sentence refers to them.
    chance_total
        The total that guessing can reach on a normed test.
    chance_probability
        The probability that a guess is correct.
    age_cautions
        The cautions that reports give for ranges of age.
    ability_regression
        The published regression of θ on age and sex, for an adjusted score.
    blocks
        The item names of each block that gets a subtotal.
    learning_block
        The key of `blocks` in which the stimuli are learned, which a short form needs.
    item_design
        One row an item, with its `block` and `target` numbers.
    form, other_forms
        The form that the model holds for, and those that it does not.
    aliases
        Further words that each name the test in a header, separated by spaces.
    full_name
        Words that name the test in a header if all of them are there.
    header_words
        Words that may stand beside the name in the header of a total. Any other word could make
        the column errors, a scaled score or another form.
    simulate_sample
        Simulates a table of `person_count` people like the published sample, without IDs.
    is_example
        Whether the lessons and the pages' examples use it. One norm model and one item model do.
    """

    model: Model[Parameters]
    name: str = ""
    construct: str = ""
    sample_size: int | None = None
    population: str = "people in the norm sample"
    chance_total: float = -np.inf
    chance_probability: float = 0.0
    age_cautions: tuple[AgeCaution, ...] = ()
    ability_regression: AbilityRegression | None = None
    blocks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    learning_block: str = ""
    item_design: pd.DataFrame | None = None
    form: str = ""
    other_forms: tuple[Form, ...] = ()
    aliases: str = ""
    full_name: str = ""
    header_words: str = ""
    simulate_sample: Callable[[int, np.random.Generator], pd.DataFrame] | None = None
    is_example: bool = False

    @property
    def has_whole_points(self) -> bool:
        """Whether a total counts whole points, although norms may take it as continuous."""
        return bool(self.name) or self.model.metadata.has_whole_points

    @property
    def label(self) -> str:
        """The test's name in a heading."""
        return self.name.upper() or self.model.metadata.test
