"""Saving and loading models, and resolving the `model` option to an instrument."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.model_result import ModelResult
from faceperc.base.errors import InputError
from faceperc.base.message import Command
from faceperc.base.result import Result
from faceperc.data.norm_table import is_norm_table, parse_norm_table
from faceperc.data.parameter_table import parse_parameter_table
from faceperc.instruments.model import AnyModel, Model, ModelMetadata
from faceperc.instruments.registry import INSTRUMENTS
from faceperc.instruments.schema import AgeCaution, Instrument
from faceperc.io.reading import read_table
from faceperc.norms.model import NormModel
from faceperc.storage.atomic import expand_home, write_output

type ModelSource = str | PathLike[str] | AnyModel | Instrument[Any] | Result | pd.DataFrame
"""A published test's name, a file, a model, a result that has one, or a table that defines one."""


def save_model(fitted: ModelSource, path: str | PathLike[str]) -> Path:
    """Save a model as one JSON file, which holds no participant's row.

    Parameters
    ----------
    fitted : Result, Model, path or DataFrame
        A result that has a model, such as that of `fit_norms` or `calibrate`, a model, or a table
        of norms or of item parameters.
    path : str or path
        The file to write. It is written atomically, and replaces an existing file.

    Returns
    -------
    Path
        The file, with "~" expanded. `score` and `load_model` accept it.

    Raises
    ------
    InputError
        If `fitted` has no model, or `path` cannot be written.

    Examples
    --------
    >>> save_model(fit_norms(table), "norms.json")  # doctest: +SKIP
    PosixPath('norms.json')
    """
    from faceperc.storage.model_file import serialize_model

    output_path = expand_home(path)
    write_output(output_path, serialize_model(resolve_instrument(fitted).model))
    return output_path


def load_model(
    source: str | PathLike[str] | bytes, *, name: str = "", lower_is_better: bool | None = None
) -> AnyModel:
    """Load a file that `save_model` wrote, a table of norms, or a table of item parameters.

    A table of norms has the columns mean and sd, and one of item parameters has a, b and c.

    Parameters
    ----------
    source : str, path or bytes
        The file's path, or its content.
    name : str, optional
        The file's name, which defaults to that of the path. A suffix other than ".json" selects
        a table. Content without a name is parsed as a saved model.
    lower_is_better : bool, optional
        The direction of the score, for a table of norms that does not state it.

    Returns
    -------
    Model
        The `metadata` and the `parameters`. `score` accepts it as its `model`.

    Raises
    ------
    InputError
        If the file is missing, unreadable, too large, or not a valid model.

    Examples
    --------
    >>> content = b"item,a,b,c\\nq1,1.2,-1,0.2\\nq2,0.8,0.5,0.2\\n"
    >>> load_model(content, name="items.csv").parameters.names
    ('q1', 'q2')
    """
    name = name or ("model.json" if isinstance(source, bytes) else Path(source).name)
    if not isinstance(source, bytes) and not Path(source).is_file():
        raise InputError(
            f"There is no model '{source}'. Give {', '.join(INSTRUMENTS)} or a model file.",
            code="file-not-found",
        )
    if Path(name).suffix.lower() not in (".json", ""):
        return _parse_model_table(read_table(source, name=name), lower_is_better)

    from faceperc.storage.model_file import MAX_MODEL_BYTES, parse_model

    if not isinstance(source, bytes):
        try:
            with Path(source).open("rb") as file:
                source = file.read(MAX_MODEL_BYTES + 1)
        except OSError as error:
            raise InputError(
                f"Cannot read {name}: {error.strerror}.", code="file-access"
            ) from error
    return parse_model(source, name)


def resolve_instrument(
    source: ModelSource, *, lower_is_better: bool | None = None
) -> Instrument[Any]:
    """Return the published instrument that `source` names, or wrap a user's model as one.

    `lower_is_better` is the direction that the user stated. It applies to a table of norms that
    states none, and must agree with any other norms.
    """
    match source:
        case str() if source.lower() in INSTRUMENTS:
            instrument = INSTRUMENTS[source.lower()]
        case Instrument():
            instrument = source
        case str() | PathLike():
            instrument = _wrap_model(load_model(source, lower_is_better=lower_is_better))
        case pd.DataFrame():
            instrument = _wrap_model(_parse_model_table(source, lower_is_better))
        case ModelResult():
            instrument = _wrap_model(source.model)
        case Model():
            instrument = _wrap_model(source)
        case _:
            raise InputError(
                t"This {type(source).__name__} has no model. Give a result of "
                t"{Command('norm', 'fit_norms')} or {Command('calibrate', 'calibrate')}.",
                code="model-type",
            )
    return instrument if lower_is_better is None else _apply_direction(instrument, lower_is_better)


def require_unadapted(instrument: Instrument[Any], verb: str) -> None:
    """Raise an `InputError` if `instrument` is adapted to a lab. `verb` is what was asked of it."""
    if instrument.model.adaptation:
        raise InputError(
            f"Cannot {verb} '{instrument.label}', as it is already adapted to a lab's controls. "
            "Give the model that it was adapted from.",
            code="model-type",
        )


def require_totals(instrument: Instrument[Any], subject: str) -> None:
    """Raise an `InputError`, about `subject`, if the norms of `instrument` take item responses."""
    if instrument.model.normed_items:
        raise InputError(
            t"{subject} needs norms of a total, and those of '{instrument.label}' are from item "
            t"responses. Give {Command('score', 'score')} a table of each person's responses.",
            code="model-type",
        )


def _wrap_model(model: AnyModel) -> Instrument[Any]:
    """Wrap `model`, with the facts of the published test that it was adapted from, if any."""
    name = model.metadata.instrument
    published = INSTRUMENTS[name] if name in INSTRUMENTS else None
    is_published = published and type(published.model.parameters) is type(model.parameters)
    instrument: Instrument[Any] = Instrument(model)
    if published and is_published:
        # The published regression on age and sex is on the scale of the published sample.
        instrument = replace(published, model=model, ability_regression=None)
    if isinstance(model.parameters, NormModel) or not model.adaptation:
        return instrument
    cautions = _build_control_age_cautions(instrument)
    return replace(instrument, population="people like the lab's controls", age_cautions=cautions)


def _build_control_age_cautions(instrument: Instrument[Any]) -> tuple[AgeCaution, ...]:
    """Move the age cautions of a published item model to the controls that it was adapted to.

    Controls whose ages overlap the published range extend it, and others replace it.
    """
    if not instrument.age_cautions:
        return ()
    min_age = min(caution.max_age for caution in instrument.age_cautions)
    max_age = max(caution.min_age for caution in instrument.age_cautions)
    first, last = instrument.model.metadata.control_ages or (min_age, max_age)
    if first < max_age and last > min_age:
        first, last = min(first, min_age), max(last, max_age)
    text = (
        "At this age the comparison is still with the lab's controls, not with people of the same "
        "age."
    )
    return (
        AgeCaution(f"under {first:g}", text, max_age=first),
        AgeCaution(f"over {np.ceil(last) - 1:g}", text, min_age=last),
    )


def _apply_direction(instrument: Instrument[Any], lower_is_better: bool) -> Instrument[Any]:
    model = instrument.model
    if not isinstance(norms := model.parameters, NormModel):
        return instrument
    if model.metadata.is_direction_assumed:
        scale = replace(norms.scale, lower_is_better=lower_is_better)
        metadata = replace(model.metadata, is_direction_assumed=False)
        model = replace(model, metadata=metadata, parameters=replace(norms, scale=scale))
        return replace(instrument, model=model)
    if norms.scale.lower_is_better != lower_is_better:
        stated, actual = ("lower", "higher") if lower_is_better else ("higher", "lower")
        raise InputError(
            f"The norms of '{instrument.label}' take {actual} scores as better, got the direction "
            f"'{stated} is better'.",
            code="conflicting-options",
        )
    return instrument


def _parse_model_table(table: pd.DataFrame, lower_is_better: bool | None) -> AnyModel:
    if is_norm_table(table):
        return parse_norm_table(table, lower_is_better)
    return _build_item_model(table)


def _build_item_model(parameter_table: pd.DataFrame) -> AnyModel:
    parameters, notes = parse_parameter_table(parameter_table)
    origin = parameter_table.attrs.get("source") or "a table"
    metadata = ModelMetadata(
        test="Item test",
        sample=f"Not stated. The item parameters are from {origin}.",
        limits=tuple(note.text for note in notes),
    )
    return Model(metadata, parameters)
