"""What an analysis needs from a table, and what it knows that can serve as evidence."""

from dataclasses import dataclass
from typing import Literal

from faceperc.instruments.schema import Form
from faceperc.irt.model import ItemModel

SEXES = ("male", "female")


@dataclass(frozen=True, kw_only=True)
class MeasureRequest:
    """One test's totals or item responses.

    Attributes
    ----------
    kind
        What is accepted. With "either", responses are preferred.
    test
        The name of a registered instrument, or the score column of fitted norms. In a battery it
        is the name by which options refer to the test.
    score_column, aliases
        The column that an unpublished test's model names, and all the names that a header may have.
    is_in_battery
        Whether other tests are read too, so that a header such as "total" is no evidence.
    column
        The score's column, in place of the `score` option.
    maximum
        The highest total of a test that is scored in whole points from 0.
    model, all_items
        The items to score, and the whole test's item names in order.
    linked_model
        A model that shares some items by name. Their ratings are read as it read them.
    is_age_routed
        Whether each person takes only the items of their level, so that blanks are expected, and
        the sample need not resemble the model's.
    is_subset_stated
        Whether the user has stated which of `all_items` to score.
    excluded
        Columns that have another role, and so are not items.
    chance_probability
        The proportion correct that guessing gives.
    chance_total
        The total that guessing reaches or stays under 97% of the time.
    form, other_forms
        The name of the form that the model holds for, and the others.
    """

    kind: Literal["totals", "responses", "either"]
    test: str = ""
    score_column: str = ""
    aliases: tuple[str, ...] = ()
    is_in_battery: bool = False
    column: str | None = None
    maximum: float | None = None
    model: ItemModel | None = None
    all_items: tuple[str, ...] = ()
    linked_model: ItemModel | None = None
    is_age_routed: bool = False
    is_subset_stated: bool = False
    excluded: tuple[str, ...] = ()
    chance_probability: float = 0.0
    chance_total: float = float("-inf")
    form: str = ""
    other_forms: tuple[Form, ...] = ()


@dataclass(frozen=True, kw_only=True)
class AgeRequest:
    """The ages that an analysis needs.

    Attributes
    ----------
    unit
        A model's unit, or None for the table's unit.
    age_range
        The range of ages that the model covers.
    column
        A model's substitute for age, such as the school grade, whose values are not converted.
    is_optional
        Whether a table without ages is accepted.
    """

    unit: str | None = None
    age_range: tuple[float, float] | None = None
    column: str = ""
    is_optional: bool = False


@dataclass(frozen=True)
class SexRequest:
    """Sexes as a model's two `labels`. With None, any two codes become the labels."""

    labels: tuple[str, ...] | None = SEXES


@dataclass(frozen=True)
class NormRequest:
    """The first measure will be normed by age. `lower_is_better` is None unless it was stated."""

    lower_is_better: bool | None = None


@dataclass(frozen=True)
class ReadRequest:
    """All that an analysis reads. Sex is read only if the table has it."""

    measures: tuple[MeasureRequest, ...] = ()
    age: AgeRequest | None = None
    sex: SexRequest | None = None
    norm: NormRequest | None = None
