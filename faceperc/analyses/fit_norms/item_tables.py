"""The tables of norms from item responses."""

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.item_fitting import FittedItemNorms
from faceperc.analyses.items.parameter_columns import build_estimate_table
from faceperc.base.arrays import BLANK
from faceperc.item_norms.ability_norms import compute_pass_ages
from faceperc.stats.score_scales import STANDARD_SCALE

PASS_AGE_COLUMNS = {"age_10": 0.1, "age_50": 0.5, "age_90": 0.9}
"""The columns of the table `items` with the age at which each proportion passes."""


def build_item_table(fit: FittedItemNorms) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Build the table `items`, and its pass ages alone, which are infinite beyond the norms."""
    ages = compute_pass_ages(fit.model, fit.normed_items.items, list(PASS_AGE_COLUMNS.values()))
    pass_ages = pd.DataFrame(ages, pd.Index(fit.usable.names, name="item"), list(PASS_AGE_COLUMNS))
    table = build_estimate_table(fit.latent_fit.items, fit.usable.names)
    table["n"] = np.count_nonzero(fit.usable.values != BLANK, axis=0)
    table[list(PASS_AGE_COLUMNS)] = np.where(np.isfinite(ages), ages, np.nan)
    return table, pass_ages


def build_score_table(fit: FittedItemNorms) -> pd.DataFrame:
    """Build each person's standing on the norms, with the interval of their true score."""
    prediction, answered_counts = fit.prediction, np.zeros(len(fit.sample), np.int64)
    answered_counts[fit.usable.rows] = np.count_nonzero(fit.usable.values != BLANK, axis=1)
    return pd.DataFrame(
        {
            "id": fit.participants.ids.array,
            "age": fit.sample.age,
            "sex": fit.participants.sexes.astype("str"),
            "answered": answered_counts,
            "theta": fit.sample.raw_scores,
            "standard_score": prediction.standard_score,
            "standard_score_lower": STANDARD_SCALE.from_z(prediction.z_lower),
            "standard_score_upper": STANDARD_SCALE.from_z(prediction.z_upper),
            "percentile": prediction.percentile,
        }
    )
