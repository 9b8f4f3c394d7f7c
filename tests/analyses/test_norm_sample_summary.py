"""Table 1 of Wang et al. (2020), against pandas on the same people."""

import numpy as np
import pandas as pd
import pytest

from faceperc import fit_norms, simulate
from faceperc.reports.builders.norm_sample import build_sample_section


@pytest.mark.slow
def test_sample_table_crosses_sex_with_site_and_describes_covariates():
    table = simulate("bfrt", 120)
    table["centre"] = np.where(table.index % 3, "Yale", "CAR")
    table["IQ"] = np.random.default_rng(0).normal(110, 15, len(table)).round()
    table.loc[0, "IQ"] = np.nan
    result = fit_norms(table, covariate=["centre", "IQ"], curve="inverse", family="normal")
    summary = result.tables["sample"].set_index("sex")
    counts = pd.crosstab(table["sex"], table["centre"], margins=True, margins_name="all")
    for centre in ("Yale", "CAR"):
        assert summary[f"n_centre={centre}"].to_dict() == counts[centre].to_dict()
    assert summary["n"].to_dict() == counts["all"].to_dict()
    girls = table[table["sex"] == "female"]["IQ"]
    assert summary.loc["female", "IQ_sd"] == pytest.approx(girls.std())
    printed = build_sample_section(result)[0].frame.set_index("sex")
    assert printed.loc["female", "IQ_range"] == f"{girls.min():g} to {girls.max():g}"
