"""The item, person and total-score checks of one fit, and their tables for several families."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.irt.diagnostics.person_fit import MISFIT_THRESHOLD
from faceperc.irt.diagnostics.posterior_predictive import PredictiveCheck, is_extreme
from faceperc.irt.diagnostics.predictive_totals import compare_total_frequencies
from faceperc.irt.diagnostics.s_x2 import ItemFit
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.families.interface import ItemFamily
from faceperc.stats.significance import SIGNIFICANCE_LEVEL


@dataclass(frozen=True, eq=False)
class FitChecks:
    """The checks of one family. `lz` is (people,)."""

    family: ItemFamily
    item_fit: ItemFit
    lz: Floats
    predictive: PredictiveCheck

    def count_flags(self) -> dict[str, int]:
        """Count the items, people and totals that each check tested and flagged, by column name."""
        is_counted = {
            "s_x2_tested": np.isfinite(self.item_fit.p),
            "s_x2_flags": self.item_fit.p < SIGNIFICANCE_LEVEL,
            "lz_tested": np.isfinite(self.lz),
            "lz_flags": self.lz < MISFIT_THRESHOLD,
            "predictive_item_flags": is_extreme(self.predictive.item_p_values),
            "predictive_person_flags": is_extreme(self.predictive.person_p_values),
            "totals_outside": compare_total_frequencies(self.predictive).is_outside,
        }
        return {column: int(mask.sum()) for column, mask in is_counted.items()}

    def build_item_table(self, names: Sequence[str]) -> pd.DataFrame:
        """Build a row for each item, under `names`."""
        return pd.DataFrame(
            {
                "item": names,
                "s_x2": self.item_fit.statistic,
                "df": self.item_fit.df,
                "s_x2_p": self.item_fit.p,
                "predictive_p": self.predictive.item_p_values,
            }
        )


def list_alternative_families(family: ItemFamily) -> list[ItemFamily]:
    """List the other families with free slopes that the checks of `family` are compared with.

    They are the 2PL and the 3PL (Step 1b of Cho et al., 2015), or the families of ratings.
    """
    return [
        other
        for other in ITEM_FAMILIES.values()
        if other.name != family.name
        and not other.has_common_slope
        and (
            (other.is_ordinal and family.is_ordinal)
            or (other.is_selection_candidate and family.is_selection_candidate)
        )
    ]


def build_comparison_tables(
    checks: Sequence[FitChecks], names: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Build `fit_checks` and `item_fit_by_model` from `checks` of the items `names`."""
    counts = [{"model": each.family.name, **each.count_flags()} for each in checks]
    item_tables = {each.family.name: each.build_item_table(names) for each in checks}
    item_table = pd.concat(item_tables, names=["model"]).reset_index("model")
    return {
        "fit_checks": pd.DataFrame(counts),
        "item_fit_by_model": item_table.reset_index(drop=True),
    }
