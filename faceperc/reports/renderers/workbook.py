"""A result's tables as an Excel workbook (ECMA-376), compressed a batch of rows at a time.

XlsxWriter and openpyxl either hold an object for every cell or pass the rows through temporary
files. Here memory holds one batch and the compressed file, and no row reaches the disk. Text is
an inline string, so it never becomes a formula.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from faceperc.base.errors import InputError
from faceperc.base.result import Result
from faceperc.base.version import VERSION

# Excel's limits. The header takes one of the rows.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT_LENGTH = 32_767
MAX_SHEET_NAME_LENGTH = 31
BATCH_CELLS = 250_000

_MAX_MARKUP_BYTES_PER_CELL = 64
_WIDTH_SAMPLE_ROWS = 50
_MIN_WIDTH, _MAX_WIDTH = 9, 60
_EPOCH = pd.Timestamp("1899-12-30")
# Excel counts a 29 February 1900, so serial numbers before this one are off by a day.
_MIN_DATE_SERIAL = 61
# Characters that XML cannot hold, and an underscore that would be read as the start of an escape.
_UNSAFE_CHARACTER = re.compile(
    r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
)

_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS_URL = "http://schemas.openxmlformats.org"
_MAIN_NAMESPACE = f"{_SCHEMAS_URL}/spreadsheetml/2006/main"
_RELATIONSHIPS_NAMESPACE = f"{_SCHEMAS_URL}/officeDocument/2006/relationships"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_HEADER_STYLE, _DATE_STYLE = ' s="1"', ' s="2"'
_STYLES = (
    f'<styleSheet xmlns="{_MAIN_NAMESPACE}">'
    '<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/></numFmts>'
    '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>'
    '<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)


def render_workbook(result: Result) -> bytes:
    """Render `result` as a workbook with a sheet for each table, and one for the notes.

    Raises
    ------
    InputError
        If a table or a cell exceeds Excel's limits. Nothing is ever truncated.
    """
    note_texts = [result.verdict, *(note.text for note in result.notes)]
    note_texts.append(f"Made with faceperc {VERSION}.")
    notes = pd.DataFrame({"note": list(filter(None, note_texts))})
    sheets = []
    for name in result.tables:
        _check_shape(name, table := result.tables[name])
        sheets.append(table)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in _build_package_parts(_build_sheet_names([*result.tables, "notes"])):
            archive.writestr(name, _XML_DECLARATION + xml)
        for sheet_number, table in enumerate([*sheets, notes], 1):
            # ZIP64 must be chosen before a part is written, and some readers reject it.
            markup_bytes = table.size * _MAX_MARKUP_BYTES_PER_CELL
            max_bytes = markup_bytes + 2 * table.memory_usage(deep=True).sum()
            name = f"xl/worksheets/sheet{sheet_number}.xml"
            with archive.open(name, "w", force_zip64=max_bytes > zipfile.ZIP64_LIMIT) as part:
                for chunk in _render_sheet(table):
                    part.write(chunk.encode())
    return buffer.getvalue()


def _check_shape(name: str, table: pd.DataFrame) -> None:
    limits = {"rows": MAX_ROWS - 1, "columns": MAX_COLUMNS}
    for size, (unit, limit) in zip(table.shape, limits.items(), strict=True):
        if size > limit:
            raise InputError(
                f"Table '{name}' has {size:,} {unit}, and an Excel sheet holds {limit:,}. "
                "Use CSV instead.",
                code="limit-exceeded",
            )


def _build_sheet_names(table_names: Iterable[str]) -> list[str]:
    names: list[str] = []
    for index, table_name in enumerate(table_names):
        name = re.sub(r"[\[\]:*?/\\'\"\x00-\x1f]", "_", table_name)[:MAX_SHEET_NAME_LENGTH]
        if name.lower() in map(str.lower, names):
            name = f"{name[: MAX_SHEET_NAME_LENGTH - 4]} {index}"
        names.append(name)
    return names


def _build_package_parts(sheet_names: list[str]) -> list[tuple[str, str]]:
    """Return the name and the XML of every part apart from the sheets."""
    parts = {f"worksheets/sheet{index + 1}.xml": "worksheet" for index in range(len(sheet_names))}
    parts["styles.xml"] = "styles"
    overrides = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_CONTENT_TYPE}.{kind}+xml"/>'
        for name, kind in {"workbook.xml": "sheet.main", **parts}.items()
    )
    content_types = (
        f'<Types xmlns="{_SCHEMAS_URL}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    )
    sheets = "".join(
        f'<sheet name="{escape(name)}" sheetId="{number}" r:id="rId{number}"/>'
        for number, name in enumerate(sheet_names, 1)
    )
    workbook = (
        f'<workbook xmlns="{_MAIN_NAMESPACE}" xmlns:r="{_RELATIONSHIPS_NAMESPACE}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>"
    )
    return [
        ("[Content_Types].xml", content_types),
        ("_rels/.rels", _render_relationships({"xl/workbook.xml": "officeDocument"})),
        ("xl/workbook.xml", workbook),
        ("xl/_rels/workbook.xml.rels", _render_relationships(parts)),
        ("xl/styles.xml", _STYLES),
    ]


def _render_relationships(parts: dict[str, str]) -> str:
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONSHIPS_NAMESPACE}/{kind}" Target="{name}"/>'
        for number, (name, kind) in enumerate(parts.items(), 1)
    )
    namespace = f"{_SCHEMAS_URL}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{entries}</Relationships>'


def _render_sheet(table: pd.DataFrame) -> Iterator[str]:
    yield f'{_XML_DECLARATION}<worksheet xmlns="{_MAIN_NAMESPACE}">'
    if table.columns.empty:
        yield "<sheetData/></worksheet>"
        return
    letters = [_format_column_letters(index) for index in range(len(table.columns))]
    widths = "".join(
        f'<col min="{number}" max="{number}" width="{_compute_width(name, values)}" '
        'customWidth="1"/>'
        for number, (name, values) in enumerate(table.items(), 1)
    )
    header = "".join(
        f'<c r="{letter}1"{_HEADER_STYLE}{_render_text(str(name))}</c>'
        for letter, name in zip(letters, table.columns, strict=True)
    )
    yield f'<dimension ref="A1:{letters[-1]}{len(table) + 1}"/>{_FROZEN_HEADER}'
    yield f'<cols>{widths}</cols><sheetData><row r="1">{header}</row>'
    batch_rows = max(BATCH_CELLS // len(letters), 1)
    for start in range(0, len(table), batch_rows):
        yield _render_rows(table.iloc[start : start + batch_rows], start + 2, letters)
    yield "</sheetData></worksheet>"


def _render_rows(batch: pd.DataFrame, first_row: int, letters: list[str]) -> str:
    row_numbers = pa.array(np.arange(len(batch)) + first_row).cast(pa.string())
    # A null value makes the cell's markup null, so the cell is omitted from the row.
    cells = [
        _concatenate_strings(
            f'<c r="{letter}', row_numbers, '"', _render_values(values), "</c>"
        ).fill_null("")
        for letter, (_, values) in zip(letters, batch.items(), strict=True)
    ]
    return "".join(
        _concatenate_strings('<row r="', row_numbers, '">', *cells, "</row>").to_pylist()
    )


def _render_values(values: pd.Series[Any]) -> Any:
    """Return each cell's attributes and content, or null for a missing value."""
    kind = values.dtype.kind
    if kind in "iu" or (kind == "f" and not np.isinf(values).any()):
        return _concatenate_strings("><v>", pa.array(values).cast(pa.string()), "</v>")
    if kind == "M":
        values = values.dt.tz_localize(None)
    render = _render_date if kind == "M" else _render_value
    if values.dtype == object:
        # Factorizing would merge 1, 1.0 and True.
        objects = values.where(values.notna(), None)
        return pa.array(
            [None if value is None else render(value) for value in objects], pa.string()
        )
    codes, unique_values = pd.factorize(values)
    rendered = pa.array([render(value) for value in unique_values.tolist()], pa.string())
    return rendered.take(pa.array(codes, mask=codes < 0))


def _render_value(value: Any) -> str | None:
    if isinstance(value, bool | np.bool_):
        return f' t="b"><v>{int(value)}</v>'
    if isinstance(value, int | float | np.integer | np.floating):
        return ' t="e"><v>#NUM!</v>' if abs(value) == math.inf else f"><v>{value}</v>"
    return _render_text(text) if (text := str(value)) else None


def _render_date(value: Any) -> str:
    serial = (value.as_unit("ms") - _EPOCH.as_unit("ms")).total_seconds() / 86_400
    if serial < _MIN_DATE_SERIAL:
        return _render_text(str(value).removesuffix(" 00:00:00"))
    return f"{_DATE_STYLE}><v>{serial}</v>"


def _render_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            f"A cell has {len(text):,} characters, and an Excel cell holds {MAX_TEXT_LENGTH:,}. "
            "Use CSV instead.",
            code="limit-exceeded",
        )
    escaped = escape(_UNSAFE_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", text))
    space_attribute = ' xml:space="preserve"' if text != text.strip() else ""
    return f' t="inlineStr"><is><t{space_attribute}>{escaped}</t></is>'


def _concatenate_strings(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")


def _compute_width(name: object, values: pd.Series[Any]) -> int:
    sample = [] if values.dtype.kind in "biuf" else list(values.head(_WIDTH_SAMPLE_ROWS))
    return min(max(max(len(str(cell)) for cell in [name, *sample]) + 2, _MIN_WIDTH), _MAX_WIDTH)


def _format_column_letters(index: int) -> str:
    """Return "A" for index 0, and "AA" for 26."""
    quotient, remainder = divmod(index, 26)
    return (_format_column_letters(quotient - 1) if quotient else "") + chr(ord("A") + remainder)
