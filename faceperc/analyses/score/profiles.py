"""Each person's values of the columns that norms are adjusted for, and their site."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.text_columns import decode_texts
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_list
from faceperc.base.message import Message, Option
from faceperc.base.parameters import to_list
from faceperc.base.result import Note
from faceperc.data.groups import Covariate
from faceperc.data.questions import QuestionCollector
from faceperc.data.sample import Sample
from faceperc.instruments.adjustments import Adjustment, FactorAdjustment, Sites
from faceperc.instruments.model import AnyModel
from faceperc.io.cells import Reasons, normalize_label, parse_number, quote_values
from faceperc.io.column_names import match_column


@dataclass(frozen=True, eq=False)
class Profiles:
    """Everyone's `predictors` other than age and sex.

    `reasons` has an array for each adjustment, of why a row's value cannot be used. `descriptions`
    has an array of each row's value in words, such as "education: College".
    """

    predictors: dict[str, Floats]
    reasons: list[Reasons]
    descriptions: list[pd.Series[str]]
    notes: list[Note]


def read_profiles(model: AnyModel, sample: Sample, options: ScoreOptions) -> Profiles:
    """Read what `model` needs of each person in `sample`, or ask for it."""
    sources = _parse_sources(model, options)
    profiles, collector = Profiles({}, [], [], []), QuestionCollector()
    for adjustment in model.adjustments:
        with collector.collect_questions():
            covariate = _read_adjusted_column(adjustment, sample, sources.get(adjustment.column))
            _add_adjustment(profiles, adjustment, covariate)
    collector.raise_questions()
    if model.sites and options.site:
        _add_sites(profiles, model.sites, _read_source(sample, options.site))
    elif (
        model.sites
        and not model.adaptation
        and match_column(list(sample.table.columns), model.sites.column)
    ):
        # Another study's "site 1" is not this one's, so a matching label is not evidence.
        advice = Message(t"If they are the norms' own, set {Option('site', model.sites.column)}.")
        text = f"The sites in column '{model.sites.column}' were scored as new ones."
        profiles.notes.append(Note(text, code="new-site", advice=advice))
    return profiles


def _parse_sources(model: AnyModel, options: ScoreOptions) -> dict[str, str]:
    """Map each adjusted column that `options` mention to its stated value or column."""
    if options.site and not model.sites:
        raise InputError(
            t"{Option('site')} applies to norms that were fitted with site effects.",
            code="conflicting-options",
        )
    if options.site and model.adaptation:
        raise InputError(
            t"{Option('site')} does not apply to adapted norms, whose site is the lab's.",
            code="conflicting-options",
        )
    columns, sources = [adjustment.column for adjustment in model.adjustments], {}
    for text in map(str, to_list(options.adjust)):
        name, separator, source = text.partition("=")
        if not separator and len(columns) == 1:
            name, source = columns[0], text
        if (column := match_column(columns, name.strip())) is None or not source.strip():
            raise InputError(
                t"{Option('adjust')} takes COLUMN=VALUE for a column that the norms are adjusted "
                t"for ({quote_values(columns) or 'there is none'}), got '{text}'.",
                code="invalid-option",
            )
        sources[column] = source.strip()
    return sources


def _read_source(sample: Sample, source: str) -> Covariate:
    """Read the column `source`, or else take `source` as everyone's value."""
    if column := match_column(list(sample.table.columns), source):
        return sample.read_covariate(column)
    return Covariate(np.zeros(len(sample.table)), (source,), "")


def _read_adjusted_column(adjustment: Adjustment, sample: Sample, source: str | None) -> Covariate:
    column = adjustment.column
    if source or match_column(list(sample.table.columns), column):
        return _read_source(sample, source or column)
    choices = {}
    if isinstance(adjustment, FactorAdjustment):
        choices = {f"{column}={level}": f"{column}={level}" for level in adjustment.levels}
    raise Question(
        f"These norms are adjusted for '{column}' ({_describe_coverage(adjustment)}), and no "
        f"column has that name. Give everyone's value, or the column with it, as {column}=VALUE.",
        code="missing-adjustment",
        parameter="adjust",
        choices=choices,
    )


def _describe_coverage(adjustment: Adjustment) -> str:
    if isinstance(adjustment, FactorAdjustment):
        return format_list(adjustment.levels, joiner="or")
    return " to ".join(map(adjustment.format_value, (adjustment.minimum, adjustment.maximum)))


def _factorize_cells(covariate: Covariate) -> tuple[list[str], np.ndarray]:
    """Return the text of each distinct value in `covariate`, and each row's index among them."""
    values, codes = np.unique(covariate.values, return_inverse=True)
    return covariate.format_values(values), codes


def _find_level_indices(texts: list[str], levels: tuple[str, ...]) -> Floats:
    indices = {normalize_label(level): index for index, level in enumerate(levels)}
    return np.array([indices.get(normalize_label(text), np.nan) for text in texts], float)


def _add_adjustment(profiles: Profiles, adjustment: Adjustment, covariate: Covariate) -> None:
    (texts, codes), column = _factorize_cells(covariate), adjustment.column
    if isinstance(adjustment, FactorAdjustment):
        values = _find_level_indices(texts, adjustment.levels)
    else:
        values = np.array([parse_number(text) for text in texts])
    predictors = adjustment.build_predictors(values)
    is_valid = np.isfinite(predictors[adjustment.predictors[0]])
    coverage, reasons, descriptions = _describe_coverage(adjustment), [], []
    for text, value, is_usable in zip(texts, values, is_valid, strict=True):
        reason = (
            f"For {column}, the norms cover {coverage}, and not '{text}'."
            if text
            else f"No {column}."
        )
        reasons.append("" if is_usable else reason)
        descriptions.append(f"{column}: {adjustment.format_value(value)}" if is_usable else "")
    profiles.predictors.update({name: values[codes] for name, values in predictors.items()})
    profiles.reasons.append(np.array(reasons, dtype=object)[codes])
    profiles.descriptions.append(decode_texts(descriptions, codes))


def _add_sites(profiles: Profiles, sites: Sites, covariate: Covariate) -> None:
    texts, codes = _factorize_cells(covariate)
    indices = _find_level_indices(texts, sites.labels)
    if not covariate.column and np.isnan(indices).all():
        raise InputError(
            t"{Option('site')} must be a column, or one of the norms' sites, got '{texts[0]}'. "
            t"Leave it unset for a new site.",
            code="invalid-option",
            choices={label: label for label in sites.labels},
        )
    labels = ["new" if np.isnan(index) else sites.labels[int(index)] for index in indices]
    profiles.predictors.update(sites.build_predictors(indices[codes]))
    profiles.descriptions.append(
        decode_texts([f"{sites.column}: {label}" for label in labels], codes)
    )
    if new_texts := [
        text or "(blank)" for text, index in zip(texts, indices, strict=True) if np.isnan(index)
    ]:
        text = f"The norms do not have {quote_values(new_texts)}, so each was scored as a new site."
        profiles.notes.append(Note(text, code="new-site"))
