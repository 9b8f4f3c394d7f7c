"""A scoring model, published or fitted, with the metadata that its reports state."""

from dataclasses import dataclass, replace
from typing import Self

from faceperc.instruments.adjustments import Adjustment, Sites
from faceperc.irt.model import ItemModel
from faceperc.item_norms.model import NormedItems
from faceperc.norms.model import NormModel
from faceperc.norms.retest import RetestCorrelation
from faceperc.stats.adaptation import Adaptation

UNSTATED_SOURCE = "Not stated."


@dataclass(frozen=True)
class ModelMetadata:
    """The description of a model that every report includes. No field is markup.

    Attributes
    ----------
    test, sample, author, conditions : str
        The test's name, its reference sample, the citation, and the conditions of administration.
    limits : tuple of str
        One sentence for each limitation of the model.
    is_simulated : bool
        Whether the model was fitted to simulated data.
    score_column : str
        The column that norms were fitted to, which scoring looks for first.
    has_whole_ages : bool
        Whether the norm sample gave its ages in whole years, or infants' ages in whole months.
    age_column : str
        The predictor that replaced age, such as a grade. Scoring never substitutes an age for it.
    has_whole_points : bool
        Whether a total counts whole points from 0, although the norms take it as continuous.
    is_direction_assumed : bool
        Whether higher scores are taken as better only because a table of norms does not say.
    instrument : str
        The name of the published instrument that the model was adapted from, or "".
    control_ages : tuple of float or None
        The range of the ages of an adapted model's controls, rounded outward, if they are known.
    """

    test: str
    sample: str
    author: str = ""
    conditions: str = ""
    limits: tuple[str, ...] = ()
    is_simulated: bool = False
    score_column: str = ""
    has_whole_ages: bool = False
    age_column: str = ""
    has_whole_points: bool = False
    is_direction_assumed: bool = False
    instrument: str = ""
    control_ages: tuple[float, float] | None = None

    @property
    def has_source(self) -> bool:
        """Whether `author` cites a source."""
        return bool(self.author) and not self.author.startswith(UNSTATED_SOURCE)

    @property
    def age_name(self) -> str:
        """The heading of age, or of its substitute."""
        return format_age_name(self.age_column)

    def format_age_title(self, age_unit: str) -> str:
        """Return the title of ages in `age_unit`, such as "Age (years)", or of their substitute."""
        return self.age_name if self.age_column else f"Age ({age_unit})"


@dataclass(frozen=True)
class Model[Parameters: (NormModel, ItemModel)]:
    """The `parameters` and `metadata` that scoring needs. It holds no participant data.

    Attributes
    ----------
    adjustments
        The columns other than age and sex that norms require of each person.
    sites
        The sites of the norming sample, if the norms have site effects.
    retest
        How a person's z correlated between visits in the norming sample, by interval.
    theta_adaptation
        The conversion of an item model's θ to a lab's own level. Norms hold their own.
    normed_items
        The items whose responses are scored, if the norms are of θ and not of a total.
    """

    metadata: ModelMetadata
    parameters: Parameters
    adjustments: tuple[Adjustment, ...] = ()
    sites: Sites | None = None
    retest: tuple[RetestCorrelation, ...] = ()
    theta_adaptation: Adaptation | None = None
    normed_items: NormedItems | None = None

    @property
    def adaptation(self) -> Adaptation | None:
        """The adaptation to a lab's controls, or None."""
        if isinstance(self.parameters, NormModel):
            return self.parameters.adaptation
        return self.theta_adaptation

    def with_adaptation(self, adaptation: Adaptation) -> Self:
        """Return this model with `adaptation` in the place where scoring applies it."""
        if isinstance(self.parameters, NormModel):
            return replace(self, parameters=replace(self.parameters, adaptation=adaptation))
        return replace(self, theta_adaptation=adaptation)


type AnyModel = Model[NormModel] | Model[ItemModel]


def format_age_name(age_column: str) -> str:
    """Return "Age", or the substitute `age_column` with a capital initial: "Grade", or "IQ"."""
    return age_column[:1].upper() + age_column[1:] or "Age"
