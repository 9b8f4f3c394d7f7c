"""Documents as PDF, typeset by Typst with its embedded fonts."""

import json
from functools import cache, lru_cache
from importlib.resources import files

import typst

from faceperc.base.paper import DEFAULT_PAPER, Paper
from faceperc.base.result import Note, Result
from faceperc.reports.document import Block, Document, Notes, Table, build_document
from faceperc.reports.renderers.table_parts import split_columns
from faceperc.reports.renderers.template_data import (
    TemplateData,
    serialize_block,
    serialize_document,
)

_TEMPLATE = files("faceperc.reports.renderers").joinpath("templates/report.typ").read_bytes()
_GLYPH_PROBE = b"#set document(date: datetime(year: 2000, month: 1, day: 1))\n#sys.inputs.report"
# The end of Latin Extended-A. The embedded fonts cover every character up to it.
_MAX_LATIN_CHARACTER = "\N{LATIN SMALL LETTER LONG S}"
_MISSING_FONT_WARNING = Note(
    "Some characters print as boxes, because no font on the computer that made this PDF has them. "
    "Install a font for their script, such as Noto, or use the HTML report.",
    "warning",
)


def render_pdf_report(result: Result, paper: Paper = DEFAULT_PAPER) -> bytes:
    """Render the document of `result` as a PDF on `paper`."""
    return render_pdf(build_document(result), paper)


def render_pdf(document: Document, paper: Paper = DEFAULT_PAPER) -> bytes:
    """Render `document` as a PDF on `paper`."""
    report = serialize_document(document, _serialize_pdf_block)
    report["paper"] = paper
    # Scanning the system's fonts is slow, and only non-Latin scripts need them.
    characters = set(json.dumps(report, ensure_ascii=False))
    missing_characters = [
        character
        for character in sorted(characters)
        if character > _MAX_LATIN_CHARACTER and not _has_glyph(character, use_system_fonts=False)
    ]
    if not all(_has_glyph(character, use_system_fonts=True) for character in missing_characters):
        report["opening"].append(serialize_block(Notes([_MISSING_FONT_WARNING])))
    return _compile_pdf(_TEMPLATE, json.dumps(report), use_system_fonts=bool(missing_characters))


def _serialize_pdf_block(block: Block) -> TemplateData:
    """Serialize `block`, with a table's columns split into groups that fit the page."""
    block_data = serialize_block(block)
    if isinstance(block, Table) and not block.is_dense:
        block_data["column_groups"] = split_columns(
            block_data.pop("columns"), block.label_column_count
        )
    return block_data


@lru_cache(maxsize=4096)
def _has_glyph(character: str, *, use_system_fonts: bool) -> bool:
    """Return whether any font has `character`. Typst refuses to compile a PDF/A if none has."""
    try:
        _compile_pdf(_GLYPH_PROBE, character, use_system_fonts=use_system_fonts, standard="a-2b")
    except typst.TypstError:
        return False
    return True


def _compile_pdf(
    source: bytes, report: str, *, use_system_fonts: bool, standard: typst.PDFStandard = "1.7"
) -> bytes:
    return typst.compile(
        source,
        font_paths=_load_fonts(use_system_fonts),
        sys_inputs={"report": report},
        pdf_standards=[standard],
    )


@cache
def _load_fonts(use_system_fonts: bool) -> typst.Fonts:
    return typst.Fonts(include_system_fonts=use_system_fonts)
