"""Reads norms from a table of means and SDs by age and sex, as a paper prints it."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

import pandas as pd

from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list, format_person_count
from faceperc.data.age_bands import PrintedBand, parse_band, resolve_ranges
from faceperc.data.age_plan import ADULT_YEARS
from faceperc.data.norm_checks import suggests_lower_is_better
from faceperc.data.sexes import decode_sex_words
from faceperc.instruments.model import UNSTATED_SOURCE, Model, ModelMetadata
from faceperc.io.cells import BLANK_LABELS, format_cell, normalize_label, parse_number, quote_values
from faceperc.io.column_names import (
    MONTHS,
    PERCENT,
    YEARS,
    build_vocabulary,
    has_word,
    split_words,
)
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.model import POOLED_LABEL, SEXES, NormBand, NormModel, ScoreScale
from faceperc.norms.tabulated import MAX_BAND_COUNT, MAX_BAND_SIZE, MIN_BAND_SIZE, TabulatedNorms

# Each role's headers, in lower case and without punctuation or a unit of age.
_HEADERS_BY_ROLE = {
    "age_from": "agefrom fromage from agemin minage agelow agelower agestart minimumage youngest",
    "age_to": "ageto toage to agemax maxage agehigh ageupper ageend maximumage oldest",
    "age": "age ages ageband agegroup agerange band",
    "age_unit": "ageunit",
    "sex": "sex gender",
    "mean": "mean m average avg meanscore meansd msd",
    "sd": "sd std stdev stddev standarddeviation sdscore",
    "n": "n count samplesize size number",
    "direction": "direction better",
    "lower_is_better": "lowerisbetter lowerbetter",
    "higher_is_better": "higherisbetter higherbetter",
    "test": "test testname",
    "source": "source reference citation author",
    "score_column": "scorecolumn score column",
    "min_score": "minscore minimumscore",
    "max_score": "maxscore maximumscore outof",
}
_ROLE_BY_HEADER = {name: role for role, text in _HEADERS_BY_ROLE.items() for name in text.split()}
_SLOPE_HEADERS = build_vocabulary("a a1 items.a dscrmn discrimination slope")
_IGNORED_WORDS = (YEARS | MONTHS | {"in", "%"}) - {"m"}
_POOLED_LABELS = {"all", "both", "any", "total", "overall", "combined", "pooled", "m/f", "f/m"}
_ALL_AGES_LABELS = {"all", "any", "total", "overall", "all ages"}
_DIRECTIONS = {"lower": True, "low": True, "higher": False, "high": False}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MEAN_AND_SD = re.compile(r"(.+?)\s*(?:\((?:sd ?=? ?)?(.+)\)|(?:±|\+/?-)\s*(.+))", re.I)
# These face tests and questionnaires count errors or difficulties.
_REVERSED_TEST_NAMES = build_vocabulary("cfpt pi")
# Means that move this many SDs against the usual trend of age are evidence of a reversed score.
_MIN_REVERSED_TREND = 0.5
# Few abilities improve after this age.
_DECLINE_YEARS = 50
_MAX_ABS_VALUE = 1e15
_FORMAT_ADVICE = (
    "A table of norms has a row for each age band, and the columns age_from, age_to, mean and sd, "
    "and optionally sex and n. Each sex has its own rows, and not its own columns."
)


@dataclass(frozen=True)
class _Row:
    """One row's values. `sex` is one of `SEXES` or `POOLED_LABEL`."""

    band: PrintedBand
    sex: str
    mean: float
    sd: float
    count: float


def is_norm_table(table: pd.DataFrame) -> bool:
    """Return whether the columns of `table` are those of norms, and not of item parameters."""
    roles = {_find_role(str(column)) for column in table.columns}
    has_slope = any(normalize_label(column) in _SLOPE_HEADERS for column in table.columns)
    has_norm_role = not roles.isdisjoint({"mean", "sd", "age", "age_from", "age_to"})
    return has_norm_role and not has_slope


def parse_norm_table(table: pd.DataFrame, lower_is_better: bool | None = None) -> Model[NormModel]:
    """Parse the norms in `table`, which has a row for each age band and sex.

    `lower_is_better` applies if the table states no direction. Without either, higher scores are
    better, unless the test's name or the means suggest otherwise.

    Raises
    ------
    InputError
        If a column is missing, a value is invalid, bands overlap or the direction is in doubt.
    """
    origin = str(table.attrs.get("source") or "")
    try:
        return _build_model(table, origin, lower_is_better)
    except InputError as error:
        subject = f"the norms in {origin}" if origin else "the table of norms"
        raise InputError(f"Cannot use {subject}. {error}", code=error.code) from error


def _build_model(table: pd.DataFrame, origin: str, stated: bool | None) -> Model[NormModel]:
    columns = _find_columns(table)
    cells = _read_cells(table, columns)
    unit = _resolve_age_unit(columns, cells)
    rows = [_parse_row(row, columns, unit) for row in cells]
    bands_by_group = _build_groups(rows, unit)
    test, score_column = (_read_constant(cells, role) for role in ("test", "score_column"))
    test = test or PurePath(origin).stem
    heading = " ".join([test, score_column, columns["mean"]])

    lower_is_better = _read_direction(cells)
    lower_is_better = stated if lower_is_better is None else lower_is_better
    if lower_is_better is None:
        _check_assumed_direction(heading, bands_by_group, unit)
    is_percent = has_word(heading, PERCENT) or all("%" in row["mean"] for row in cells)
    scale = _build_scale(cells, rows, bool(lower_is_better), is_percent=is_percent)
    sources = dict.fromkeys(filter(None, (row.get("source") for row in cells)))
    metadata = ModelMetadata(
        test=test or "Table of norms",
        sample=_describe_sample(rows, bands_by_group, unit),
        author="; ".join(sources) or f"{UNSTATED_SOURCE} The norms are from {origin or 'a table'}.",
        limits=tuple(_list_limits(bands_by_group)),
        score_column=score_column,
        # A maximum of 1 or 100 is that of a proportion or a percentage.
        has_whole_points=scale.minimum == 0 == scale.maximum % 1 and scale.maximum not in (1, 100),
        is_direction_assumed=lower_is_better is None,
    )
    return Model(metadata, TabulatedNorms.from_bands(bands_by_group, scale, unit))


def _find_role(header: str) -> str | None:
    words = [word for word in split_words(header) if word not in _IGNORED_WORDS]
    bare_words = split_words(re.sub(r"[(\[].*", "", header))
    return _ROLE_BY_HEADER.get("".join(words)) or _ROLE_BY_HEADER.get("".join(bare_words))


def _find_columns(table: pd.DataFrame) -> dict[str, str]:
    """Map each role to its header. Reject a table that lacks one, or whose ages would be missed."""
    headers, columns = [str(column) for column in table.columns], dict[str, str]()
    for header in headers:
        if (role := _find_role(header)) in columns:
            raise _build_error(
                f"The columns {quote_values([columns[role], header])} could each be {role}. Keep "
                "only one. For the sexes, give each its own rows."
            )
        if role:
            columns[role] = header
    if "mean" not in columns:
        raise _build_error(f"None of {quote_values(headers)} is the mean. {_FORMAT_ADVICE}")
    if re.search(r"(?i)\b(se|sem|ci)\b", columns["mean"]) and "sd" not in columns:
        raise _build_error(f"Column '{columns['mean']}' has no SD. An SE is the SD over √n.")
    if "age_to" in columns and "age_from" not in columns and "age" in columns:
        columns["age_from"] = columns.pop("age")
    unused = [header for header in headers if header not in columns.values()]
    has_ages = "age" in columns or "age_from" in columns
    if (("age_from" in columns) != ("age_to" in columns)) or (
        not has_ages and any(has_word(header, YEARS | MONTHS | {"age"}) for header in unused)
    ):
        raise _build_error(
            f"The columns {quote_values(headers, 12)} do not name both limits of the age bands. "
            f"{_FORMAT_ADVICE}"
        )
    if "sex" not in columns:
        for header, (_, values) in zip(headers, table.items(), strict=True):
            labels = {label: label for label in map(normalize_label, values[:MAX_BAND_COUNT])}
            if header in unused and decode_sex_words(labels):
                return columns | {"sex": header}
    return columns


def _read_cells(table: pd.DataFrame, columns: dict[str, str]) -> list[dict[str, str]]:
    """Read each row's text by role, without empty rows, and without a total over the bands."""
    if len(table) > MAX_BAND_COUNT:
        raise _build_error(f"It must have at most {MAX_BAND_COUNT:,} rows, got {len(table):,}.")
    headers = [str(column) for column in table.columns]
    values = table.iloc[:, [headers.index(header) for header in columns.values()]]
    rows = [
        {
            role: "" if (text := format_cell(value)).casefold() in BLANK_LABELS else text
            for role, value in zip(columns, row, strict=True)
        }
        for row in values.itertuples(index=False)
    ]
    value_roles = ("age", "age_from", "age_to", "mean", "sd", "n")
    if not (rows := [row for row in rows if any(map(row.get, value_roles))]):
        raise _build_error(f"It has no rows. {_FORMAT_ADVICE}")
    _fill_merged_cells(rows, ["sex"], ["age", "age_from"])
    _fill_merged_cells(rows, ["age", "age_from", "age_to"], ["sex"])
    return [row for row in rows if _get_age_text(row).casefold() not in _ALL_AGES_LABELS] or rows


def _fill_merged_cells(
    rows: list[dict[str, str]], roles: list[str], inner_roles: list[str]
) -> None:
    """Copy `roles` down in place, if they are printed once over rows that differ in `inner_roles`.

    The first two rows must show that layout, as otherwise a blank stands for everyone.
    """
    is_stated = [any(map(row.get, roles)) for row in rows]
    if is_stated[:2] != [True, False] or not any(map(rows[1].get, inner_roles)):
        return
    for (previous, row), has_value in zip(pairwise(rows), is_stated[1:], strict=True):
        if not has_value and any(map(row.get, inner_roles)):
            row |= {role: previous[role] for role in roles if role in previous}


def _get_age_text(cells: dict[str, str]) -> str:
    return cells.get("age_from", cells.get("age", ""))


def _read_constant(cells: list[dict[str, str]], role: str) -> str:
    """Return the one value of the column of `role`, which may be in one row only, or ""."""
    texts = {normalize_label(text): text for row in cells if (text := row.get(role))}
    if len(texts) > 1:
        raise _build_error(
            f"{role} must be the same in every row, got {quote_values(texts.values())}. Give each "
            "test its own table."
        )
    return next(iter(texts.values()), "")


def _resolve_age_unit(columns: dict[str, str], cells: list[dict[str, str]]) -> str:
    stated = _read_constant(cells, "age_unit")
    if stated and not has_word(stated, YEARS | MONTHS):
        raise _build_error(f"age_unit must be years or months, got {quote_values([stated])}.")
    heading = stated or " ".join(columns.get(role, "") for role in ("age", "age_from", "age_to"))
    return "months" if has_word(heading, MONTHS) and not has_word(heading, YEARS) else "years"


def _parse_row(cells: dict[str, str], columns: dict[str, str], unit: str) -> _Row:
    lower, upper = _get_age_text(cells), cells.get("age_to")
    if lower.casefold() in _ALL_AGES_LABELS or not (lower or upper):
        band = PrintedBand("", 0, math.inf, 0)
    else:
        band = parse_band(lower, upper, unit)
    texts = {role: cells.get(role, "") for role in ("mean", "sd", "n")}
    if not texts["sd"] and (match := _MEAN_AND_SD.fullmatch(texts["mean"])):
        texts |= {"mean": match[1], "sd": match[2] or match[3]}
    elif "sd" not in columns:
        raise _build_error(f"It has no column sd. An SE is the SD over √n. {_FORMAT_ADVICE}")
    mean, sd = (parse_number(texts[role].removesuffix("%").strip()) for role in ("mean", "sd"))
    # An n has no decimals, so its mark separates thousands.
    count = parse_number(re.sub(r"[.,](?=\d{3}\b)", "", texts["n"])) if texts["n"] else math.inf
    is_valid_count = not texts["n"] or (MIN_BAND_SIZE <= count <= MAX_BAND_SIZE and not count % 1)
    for role, is_valid, requirement in (
        ("mean", abs(mean) < _MAX_ABS_VALUE, "a number"),
        ("sd", 1 / _MAX_ABS_VALUE < sd < _MAX_ABS_VALUE, "a number over 0"),
        ("n", is_valid_count, f"a whole number from {MIN_BAND_SIZE} to {MAX_BAND_SIZE:,}"),
    ):
        if not is_valid:
            location = f" at ages {band.label}" if band.label else ""
            raise _build_error(
                f"{role} must be {requirement}, got {quote_values([texts[role]])}{location}."
            )
    return _Row(band, _parse_sex(cells.get("sex", "")), mean, sd, count)


def _parse_sex(text: str) -> str:
    if not (label := normalize_label(text)) or label in _POOLED_LABELS:
        return POOLED_LABEL
    if coding := decode_sex_words({label: text}):
        return SEXES[coding[label]]
    raise _build_error(f"sex must be male, female or all, got {quote_values([text])}.")


def _build_groups(rows: list[_Row], unit: str) -> dict[str, tuple[NormBand, ...]]:
    """Build each group's bands. A row for everyone serves a sex with no row at those ages."""
    pooled_rows = [row for row in rows if row.sex == POOLED_LABEL]
    sexes = [sex for sex in SEXES if any(row.sex == sex for row in rows)]
    bands_by_group = {}
    for sex in (SEXES if pooled_rows else sexes) if sexes else [POOLED_LABEL]:
        own_rows = [row for row in rows if row.sex == sex]
        own_starts = {row.band.start for row in own_rows}
        own_rows += [row for row in pooled_rows if row.band.start not in own_starts]
        own_rows.sort(key=lambda row: row.band.start)
        age_ranges = resolve_ranges([row.band for row in own_rows], unit)
        bands_by_group[sex] = tuple(
            NormBand(row.band.label, age_range, row.mean, row.sd, row.count)
            for row, age_range in zip(own_rows, age_ranges, strict=True)
        )
    return bands_by_group


def _read_direction(cells: list[dict[str, str]]) -> bool | None:
    """Return whether the table states that lower scores are better, or None if it does not say."""
    statements = set()
    if text := _read_constant(cells, "direction"):
        words = [word for word in split_words(text) if word not in ("is", "are", "scores", "score")]
        if words[1:] not in ([], ["better"], ["worse"]) or _DIRECTIONS.keys().isdisjoint(words[:1]):
            raise _build_error(
                f"direction must be 'higher is better' or 'lower is better', got "
                f"{quote_values([text])}."
            )
        statements.add(_DIRECTIONS[words[0]] != ("worse" in words))
    for role in ("lower_is_better", "higher_is_better"):
        if text := normalize_label(_read_constant(cells, role)):
            if text not in _FLAGS:
                raise _build_error(f"{role} must be yes or no, got {quote_values([text])}.")
            statements.add(_FLAGS[text] == (role == "lower_is_better"))
    if len(statements) > 1:
        raise _build_error("Its columns state both directions. Keep only one.")
    return next(iter(statements), None)


def suggests_reversed_score(heading: str) -> bool:
    """Return whether `heading` names a time, a count of errors, or a test that is scored as one."""
    return suggests_lower_is_better(heading) or has_word(heading, _REVERSED_TEST_NAMES)


def _check_assumed_direction(
    heading: str, bands_by_group: dict[str, tuple[NormBand, ...]], unit: str
) -> None:
    """Raise an error if `heading` or the trend of the means suggests that lower is better."""
    evidence = "its name suggests times, errors or difficulties" * suggests_reversed_score(heading)
    for bands in bands_by_group.values():
        years = {band: band.age_range[0] / UNITS_PER_YEAR[unit] for band in bands}
        children = [band for band in bands if years[band] < ADULT_YEARS]
        adults = [band for band in bands if years[band] >= ADULT_YEARS]
        if children and children[0].mean - children[-1].mean > _MIN_REVERSED_TREND * children[0].sd:
            evidence = "older children have lower means"
        means = [band.mean for band in adults if years[band] < _DECLINE_YEARS]
        if means and adults[-1].mean - max(means) > _MIN_REVERSED_TREND * adults[-1].sd:
            evidence = "the oldest adults have the highest mean"
    if evidence:
        raise InputError(
            f"It states no direction, and {evidence}. The wrong direction would reverse every "
            "percentile. Add a column direction, with 'lower is better' or 'higher is better'.",
            code="score-direction",
        )


def _build_scale(
    cells: list[dict[str, str]], rows: list[_Row], lower_is_better: bool, *, is_percent: bool
) -> ScoreScale:
    """Build the scale. A stated maximum implies a minimum of 0, unless one is stated too."""
    lower_text, upper_text = (_read_constant(cells, role) for role in ("min_score", "max_score"))
    upper_text = upper_text or "100" * is_percent
    maximum = parse_number(upper_text) if upper_text else math.inf
    minimum = parse_number(lower_text) if lower_text else 0.0 if upper_text else -math.inf
    if means := [row.mean for row in rows if not minimum < row.mean < maximum]:
        raise _build_error(
            f"Every mean must be between min_score and max_score, got a mean of {means[0]:g} and "
            f"the limits {quote_values([lower_text or minimum, upper_text or maximum])}."
        )
    return ScoreScale(minimum=minimum, maximum=maximum, lower_is_better=lower_is_better)


def _describe_sample(
    rows: list[_Row], bands_by_group: dict[str, tuple[NormBand, ...]], unit: str
) -> str:
    all_bands = sorted(
        (band for bands in bands_by_group.values() for band in bands), key=lambda b: b.age_range
    )
    labels = list(dict.fromkeys(band.label for band in all_bands if band.label))
    ages = f"at ages {format_list(labels, 12)} ({unit})" if labels else "with no stated ages"
    sexes = "" if POOLED_LABEL in bands_by_group else f", for {format_list(bands_by_group)} people"
    # A row for everyone repeats the people of the rows for each sex.
    sexed_starts = {row.band.start for row in rows if row.sex != POOLED_LABEL}
    count = sum(
        row.count for row in rows if row.sex != POOLED_LABEL or row.band.start not in sexed_starts
    )
    people = f" of {format_person_count(int(count))}" if math.isfinite(count) else ""
    return f"A table of the means and SDs{people} {ages}{sexes}."


def _list_limits(bands_by_group: dict[str, tuple[NormBand, ...]]) -> list[str]:
    bands = [band for bands in bands_by_group.values() for band in bands]
    has_counts = {math.isfinite(band.count) for band in bands}
    texts = ["The percentiles assume that scores are normally distributed, with no ceiling."]
    if True in has_counts:
        texts.append(
            "They allow for the size of the sample, by Crawford and Howell's (1998) method."
        )
    if False in has_counts:
        subject = "Where the table" if True in has_counts else "As the table"
        texts.append(
            f"{subject} gives no n, its mean and SD are taken as exact, and the percentile is the "
            "normal one. It is too extreme if the sample was small."
        )
    if any(len(bands) > 1 for bands in bands_by_group.values()):
        texts.append("Everyone in an age band is compared with the same mean and SD.")
    return texts


def _build_error(message: str) -> InputError:
    return InputError(message, code="invalid-table")
