"""Parquet files, whose columns keep the types that they were saved with."""

import io

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from faceperc.io.column_types import make_names_unique
from faceperc.io.limits import LimitError, check_shape

MAX_UNPACKED_BYTES = 700 * 2**20
"""Enough for a million people's 72 answers as 64-bit numbers."""


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read the table, with a named index as a column."""
    file = parquet.ParquetFile(io.BytesIO(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    file_types = {field.name: field.type for field in file.schema_arrow}
    row_groups = map(file.metadata.row_group, range(file.num_row_groups))
    _check_unpacked_size(sum(group.total_byte_size for group in row_groups))
    # Read as a dictionary, a repeated text is stored only once.
    text_columns = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
    file = parquet.ParquetFile(io.BytesIO(data), read_dictionary=text_columns)
    columns, size = [], 0
    for name in file.schema_arrow.names:
        if not name.startswith("__index_level_"):
            cells = file.read([name], use_threads=False).column(0)
            size += sum(map(_compute_decoded_size, cells.chunks))
            _check_unpacked_size(size)
            columns.append(cells.cast(file_types[name]).to_pandas().rename(name))
    names = make_names_unique(column.name for column in columns)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def _compute_decoded_size(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return int(cells.nbytes)
    return compute.sum(compute.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0


def _check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(f"It unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB. Split it.")
