"""The result of `explain`."""

from dataclasses import dataclass

from faceperc.base.result import Note, Result
from faceperc.irt.families.interface import ItemFamily


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ExplainResult(Result):
    """The regression of θ on the covariates of the selected formula.

    Attributes
    ----------
    formula : str
        The selected formula.
    family : ItemFamily
        The item family that was fitted.
    person_count : int
    source : str
        The name of the input file, or "".
    trajectory_covariate, trajectory_group : str
        The numeric column that the trajectory runs along, and the column whose levels each have a
        curve. Either may be "".
    explained_variance : float
        The proportion of the variance of θ that the covariates explain.
    identification_note : Note
        The one of `notes` that says how the scale of θ is fixed.
    """

    kind = "explain"

    formula: str
    family: ItemFamily
    person_count: int
    source: str
    trajectory_covariate: str
    trajectory_group: str
    explained_variance: float
    identification_note: Note
