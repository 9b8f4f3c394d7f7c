"""Labels and number formats of table columns, selected by column name for every output format."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from faceperc.base.formatting import (
    format_p_value,
    format_percentile,
    format_probability,
    format_signed,
    format_standard_score,
)
from faceperc.base.interval_formatting import choose_decimal_count
from faceperc.instruments.registry import INSTRUMENTS
from faceperc.reports.document import Table
from faceperc.stats.score_scales import STANDARD_SCALE, T_SCALE

type CellFormatter = Callable[[Any], str]

# Statistical symbols keep their lower case.
_COLUMN_LABELS = {symbol: symbol for symbol in (*"abcdnprtz", "df")} | {
    "chi_square": "χ²",
    "log_likelihood": "Log-likelihood",
    "t_score": "T score",
}
_ACRONYMS = "aic bic cfi dif ess hdi id lrt ncdif rmse rmsea rmsr sd se tli waic"
_TOKEN_LABELS = {"theta": "θ", "lz": "lz*"} | {
    acronym: acronym.upper() for acronym in (*_ACRONYMS.split(), *INSTRUMENTS)
}

# A column is on one of these scales if its name ends with the term, or with its interval's limit.
_SCORE_SCALES = {"standard_score": STANDARD_SCALE, "true_score": STANDARD_SCALE, "t_score": T_SCALE}
_ONE_DECIMAL_TERMS = (
    *_SCORE_SCALES,
    "chi_square",
    "log_likelihood",
    "aic",
    "bic",
    "waic",
)
_TWO_DECIMAL_COLUMNS = ("z", "t", "statistic")
_THREE_DECIMAL_PREFIXES = ("rmsea", "cfi", "tli", "rmsr", "ncdif")
# In a table with intervals, the narrowest interval sets the decimal count of these columns.
_ESTIMATE_COLUMNS = ("estimate", "difference", "se", "lower", "upper")
_MIN_DECIMALS, _MAX_DECIMALS = 2, 8


def get_column_label(table: Table, column: str) -> str:
    """Return the heading of `column` in `table`, such as "θ SE" for "theta_se"."""
    if label := table.labels.get(column, _COLUMN_LABELS.get(column)):
        return label
    first_token, *other_tokens = str(column).split("_")
    capitalized = _COLUMN_LABELS.get(first_token, first_token[:1].upper() + first_token[1:])
    first_label = _TOKEN_LABELS.get(first_token, capitalized)
    return " ".join([first_label, *(_TOKEN_LABELS.get(token, token) for token in other_tokens)])


def is_numeric_column(values: pd.Series[Any]) -> bool:
    """Return whether `values` are integers or floats, which are right-aligned."""
    return values.dtype.kind in "iuf"


def build_cell_formatter(table: Table, column: str) -> CellFormatter:
    """Build the function that formats a cell of `column` in `table`. A missing value gives ""."""
    format_value = _select_value_formatter(table, column)
    return lambda value: "" if pd.isna(value) else format_value(value)


def format_cells(table: Table, max_rows: int) -> list[list[str]]:
    """Format the first `max_rows` rows of `table`, as one list of strings for each column."""
    rows = table.frame.head(max_rows)
    return [list(map(build_cell_formatter(table, column), rows[column])) for column in rows.columns]


def format_caption(table: Table, max_rows: int) -> str:
    """Return the caption of `table`, with a notice if it is truncated to `max_rows` rows."""
    row_count = len(table.frame)
    if row_count <= max_rows:
        return table.caption
    notice = (
        f"These are the first {max_rows:,} of {row_count:,} rows; an Excel or CSV export has all."
    )
    return f"{table.caption} {notice}".strip()


def _select_value_formatter(table: Table, column: str) -> CellFormatter:
    values, name = table.frame[column], str(column)
    if values.dtype.kind == "b":
        return lambda value: "yes" if value else "no"
    if not is_numeric_column(values):
        return lambda value: str(value).removesuffix(" 00:00:00")
    for term, scale in _SCORE_SCALES.items():
        if f"_{name}".endswith((f"_{term}", f"_{term}_lower", f"_{term}_upper")):
            digits = table.digits.get(column, 1)
            return partial(format_standard_score, digits=digits, mean=scale.mean, sd=scale.sd)
    if column in table.digits:
        return partial(format_signed, digits=table.digits[column])
    if name == "p" or name.endswith("_p"):
        return format_p_value
    if "percentile" in name.split("_") or name.endswith("base_rate"):
        return format_percentile
    if "prob_" in name or name.startswith("probability"):
        return format_probability
    if name in _ESTIMATE_COLUMNS and {"lower", "upper"} <= set(table.frame):
        widths = table.frame["upper"] - table.frame["lower"]
        # A fixed parameter, such as an intercept of 0, has an interval of zero width.
        return partial(format_signed, digits=choose_decimal_count(widths[widths > 0].min()))
    return partial(format_signed, digits=_infer_decimal_count(name, values))


def _infer_decimal_count(name: str, values: pd.Series[Any]) -> int:
    if any(f"_{term}_" in f"_{name}_" for term in _ONE_DECIMAL_TERMS):
        return 1
    if name.startswith(_THREE_DECIMAL_PREFIXES):
        return 3
    if name in _TWO_DECIMAL_COLUMNS or "theta" in name:
        return 2
    magnitudes = values.dropna().astype(float).abs()
    if name == "ess" or (magnitudes == magnitudes.round()).all():
        return 0
    # The largest magnitude keeps at least two significant digits.
    max_magnitude = float(magnitudes.max())
    for decimal_count in range(_MIN_DECIMALS, _MAX_DECIMALS):
        if max_magnitude >= 10.0 ** (1 - decimal_count):
            return decimal_count
    return _MAX_DECIMALS
