"""The tables of `lookup_tables`: the long table, its grids, and the tables of a manual."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.grid import select_table_ages, select_table_scores
from faceperc.analyses.lookup_tables.manual import ManualLayout, build_group_tables
from faceperc.analyses.lookup_tables.score_ranges import build_scale_table
from faceperc.base.arrays import Floats, Ints
from faceperc.norms.model import POOLED_LABEL, NormModel
from faceperc.norms.prediction import predict_scores
from faceperc.stats.score_scales import STANDARD_SCALE, T_SCALE, ReportingScale, to_percentile

# Each grid's decimals, and the limits that include every value beyond them.
GRID_FORMATS = {
    "standard_score": (0, STANDARD_SCALE.minimum, STANDARD_SCALE.maximum),
    "percentile": (1, 0.1, 99.9),
    "t_score": (0, T_SCALE.minimum, T_SCALE.maximum),
}


def build_tables(
    profiles: Sequence[tuple[str, NormModel]],
    layout: ManualLayout,
    edges: Ints,
    age_step: float | None,
) -> dict[str, pd.DataFrame]:
    """Build the tables of each labelled model in `profiles`, with bands between `edges`.

    The tables of several profiles are stacked, with the label in the column `profile`.
    """
    ages = select_table_ages(profiles[0][1], age_step)
    scale_table = build_scale_table(layout.scale, layout.reliability)
    parts = defaultdict(list)
    for profile, model in profiles:
        raw_scores = select_table_scores(model)
        for index, group in enumerate(model.groups):
            lookup = _build_group_table(model, index, ages, raw_scores, layout.scale)
            tables = build_group_tables(model, index, edges, layout, scale_table)
            wide_tables = {"manual": tables.pop("manual")}
            wide_tables |= {column: _pivot_by_age(lookup, column) for column in GRID_FORMATS}
            tables |= {
                format_table_name(name, group.label): table for name, table in wide_tables.items()
            }
            for name, table in {"lookup": lookup, **tables}.items():
                if len(profiles) > 1:
                    table.insert(0, "profile", profile)
                parts[name].append(table)
    return {name: _stack_tables(tables) for name, tables in parts.items()} | {"scale": scale_table}


def format_table_name(stem: str, sex: str) -> str:
    """Format the name of a table that each sex has its own of, such as "percentile_female"."""
    return stem if sex == POOLED_LABEL else f"{stem}_{sex}"


def _stack_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    # An empty table would turn the others' columns into objects.
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _build_group_table(
    model: NormModel, group_index: int, ages: Floats, raw_scores: Floats, scale: ReportingScale
) -> pd.DataFrame:
    """Score each of `raw_scores` at each of `ages` within the group's range."""
    sex_code = model.get_sex_code(group_index)
    ages = ages[model.is_in_range(ages, np.full(len(ages), sex_code))]
    row_ages, row_scores = ages.repeat(len(raw_scores)), np.tile(raw_scores, len(ages))
    sex_codes = np.full(len(row_ages), sex_code)
    prediction = predict_scores(model, row_ages, sex_codes, row_scores)
    table = pd.DataFrame(
        {
            "sex": model.groups[group_index].label,
            "age": row_ages,
            "raw": row_scores,
            "standard_score": prediction.standard_score,
            "percentile": prediction.percentile,
            "t_score": T_SCALE.from_z(prediction.z),
            "percentile_lower": to_percentile(prediction.z_lower),
            "percentile_upper": to_percentile(prediction.z_upper),
            "thin": model.is_sparse(row_ages, sex_codes),
        }
    )
    if scale.column not in table:
        table[scale.column] = scale.to_level(prediction.z)
    return table


def _pivot_by_age(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the rounded `column` with a row for each raw score and a column for each age."""
    decimal_count, lower, upper = GRID_FORMATS[column]
    ages = table["age"].unique()
    values = table[column].to_numpy().clip(lower, upper).round(decimal_count)
    grid = pd.DataFrame(values.reshape(len(ages), -1).T, columns=[f"age_{age:g}" for age in ages])
    grid.insert(0, "raw", table["raw"].unique())
    return grid
