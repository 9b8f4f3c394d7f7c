"""A saved model: one JSON file with a format version, checked on loading. Nothing is pickled.

Every release must load every earlier format. To change the format, raise `FORMAT_VERSION`, add a
step to `migrations`, and add files of the new format to tests/storage/released.
"""

from typing import Annotated, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from faceperc.base.errors import InputError
from faceperc.base.version import VERSION
from faceperc.instruments.model import AnyModel, Model
from faceperc.irt.model import ItemModel
from faceperc.norms.model import NormModel
from faceperc.norms.tabulated import TabulatedNorms
from faceperc.storage.adaptation_schema import AdaptationSchema
from faceperc.storage.item_schema import ItemSchema
from faceperc.storage.metadata_schema import MetadataSchema
from faceperc.storage.migrations import JsonObject, migrate_file
from faceperc.storage.norm_schema import NormSchema
from faceperc.storage.table_schema import TableSchema

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 20 * 2**20


class _Header(BaseModel):
    format: Literal["faceperc model"]
    format_version: Annotated[PositiveInt, Field(strict=True)]


class _File(_Header):
    model_config = ConfigDict(extra="forbid")

    made_with: str
    about: MetadataSchema
    norms: NormSchema | None = None
    norm_table: TableSchema | None = None
    item_model: ItemSchema | None = None
    adaptation: AdaptationSchema | None = None

    @model_validator(mode="before")
    @classmethod
    def _migrate_fields(cls, fields: JsonObject) -> JsonObject:
        return migrate_file(fields, FORMAT_VERSION)

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if sum(part is not None for part in (self.norms, self.norm_table, self.item_model)) != 1:
            raise ValueError("it must hold either norms or an item model")
        return self


def serialize_model(model: AnyModel) -> bytes:
    """Return the content of the file that holds `model`."""
    parameters = model.parameters
    is_fitted_norms = isinstance(parameters, NormModel) and not parameters.is_tabulated
    file = _File(
        format="faceperc model",
        format_version=FORMAT_VERSION,
        made_with=f"faceperc {VERSION}",
        about=MetadataSchema.from_metadata(model.metadata),
        norms=NormSchema.from_model(cast(Model[NormModel], model)) if is_fitted_norms else None,
        norm_table=TableSchema.from_norms(parameters)
        if isinstance(parameters, TabulatedNorms)
        else None,
        adaptation=AdaptationSchema.from_adaptation(model.adaptation) if model.adaptation else None,
        item_model=ItemSchema.from_model(parameters) if isinstance(parameters, ItemModel) else None,
    )
    return file.model_dump_json(exclude_none=True).encode()


def parse_model(content: bytes, name: str) -> AnyModel:
    """Parse the `content` of the model file `name`, or raise an `InputError` that names it."""
    if len(content) > MAX_MODEL_BYTES:
        raise InputError(
            f"{name} is over {MAX_MODEL_BYTES // 2**20} MB, too large for a model file.",
            code="limit-exceeded",
        )
    # An editor on Windows may have added a byte order mark.
    text = content.decode("utf-8-sig", errors="replace")
    try:
        version = _Header.model_validate_json(text).format_version
    except ValidationError as error:
        is_truncated = error.errors()[0]["type"] == "json_invalid"
        fault = "is cut short, damaged or not JSON" if is_truncated else "is not a faceperc model"
        raise InputError(
            f"{name} {fault}. Use a model file as faceperc saved it.", code="invalid-model"
        ) from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} is from a newer version of faceperc (format {version}; this is faceperc "
            f"{VERSION}, which reads up to format {FORMAT_VERSION}). Upgrade faceperc to use it.",
            code="model-version",
        )
    try:
        file = _File.model_validate_json(text)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "the file"
        raise InputError(
            f"{name} is damaged ({location}: {first_error['msg']}). "
            "Use a model file as faceperc saved it.",
            code="invalid-model",
        ) from error
    model = _build_model(file)
    return model.with_adaptation(file.adaptation.to_adaptation()) if file.adaptation else model


def _build_model(file: _File) -> AnyModel:
    metadata = file.about.to_metadata()
    if file.norms:
        return file.norms.to_model(metadata)
    if file.norm_table:
        return Model(metadata, file.norm_table.to_norms())
    assert file.item_model
    return Model(metadata, file.item_model.to_model())
