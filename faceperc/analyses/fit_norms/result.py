"""The result of `fit_norms`."""

from dataclasses import dataclass

import pandas as pd

from faceperc.analyses.model_result import ModelResult
from faceperc.base.arrays import Floats
from faceperc.norms.model import NormModel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NormsResult(ModelResult[NormModel]):
    """Fitted norms. `fit_norms` lists the tables.

    Attributes
    ----------
    model : Model
        Scores new people, through `score`, `lookup_tables` and `save_model`.
    fit_summary, model_choice : str
        The two parts of `verdict`: whether the norms fit, and which model they take.
    score_column : str
        The column that the norms were fitted to.
    source : str
        The name of the input file, or "".
    draws : DataFrame
        A column of posterior draws for each row of the table `coefficients`.
    trace : ndarray
        (steps, walkers, coefficients): the chains of a few of the sampler's walkers.
    """

    kind = "norms"

    fit_summary: str
    model_choice: str
    score_column: str
    source: str
    draws: pd.DataFrame
    trace: Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ItemNormsResult(NormsResult):
    """Norms from item responses. No sampler runs, so `trace` is empty.

    Attributes
    ----------
    pass_ages : DataFrame
        The last columns of the table `items`, by item, with −∞ or ∞ for an age beyond the norms.
    """

    kind = "item_norms"

    pass_ages: pd.DataFrame
