"""Text files: decoding, and the choice of a reader by the first characters."""

import codecs
import io
import re

import charset_normalizer
import pandas as pd

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.io.delimited import read_delimited
from faceperc.io.metadata import TableMetadata, add_guess
from faceperc.io.records import EPRIME_LOG_START, read_eprime_log, read_json

# Left to choose among every code page, the detector reads Hélène as Hélčne.
DETECTED_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251"]
ENCODINGS = {
    "utf-8": "Unicode",
    "cp1252": "Windows, Western European",
    "cp1250": "Windows, Central European",
    "cp1251": "Windows, Cyrillic",
    "mac_roman": "Macintosh",
    "cp1253": "Windows, Greek",
    "cp1254": "Windows, Turkish",
    "cp1255": "Windows, Hebrew",
    "cp1256": "Windows, Arabic",
    "cp1257": "Windows, Baltic",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "utf-16": "Unicode, 16-bit",
}
"""The encodings that are offered. Any other that Python knows is accepted."""

# Enough lines to detect the format and the separator.
_SNIFFED_CHARACTERS = 2**16
_MARKUP = re.compile(r"\s*(%PDF|<(html|table|!doctype|\?xml)|\{\\)", re.I)
_JSON = re.compile(r'\s*(\[\s*\{|\{\s*")')
_NOT_A_TABLE = "It is not a table in a format that can be read. Save it as CSV or Excel."


def read_text(data: bytes, encoding: str | None) -> tuple[pd.DataFrame, TableMetadata]:
    """Read a delimited file, JSON records or an E-Prime log. Detect `encoding` if it is None."""
    codec = _detect_encoding(data) if encoding is None else _check_encoding(data, encoding)
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if codec == "utf-8" else codec)
    start = text.read(_SNIFFED_CHARACTERS)
    text.seek(0)
    if _MARKUP.match(start):
        raise InputError(_NOT_A_TABLE, code="unreadable-file")
    if _JSON.match(start):
        table, metadata = read_json(text.read())
    elif start.lstrip("\ufeff \n").startswith(EPRIME_LOG_START):
        table, metadata = read_eprime_log(text)
    else:
        table, metadata = read_delimited(text, data, start)
    if encoding is None and not codec.startswith("utf"):
        word = re.search(r"\w{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}", start)
        example = f", which gives '{word[0]}'" if word else ""
        note = f"The file does not state its encoding. It was read as {codec}{example}."
        add_guess(metadata, "encoding", note)
    return table, metadata


def _detect_encoding(data: bytes) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=DETECTED_ENCODINGS, threshold=1).best()
    if match is None:
        raise InputError(
            t"{_NOT_A_TABLE} If it is text, name its encoding with {Option('encoding')}.",
            code="encoding",
            choices=ENCODINGS,
        )
    return codecs.lookup(match.encoding).name


def _check_encoding(data: bytes, encoding: str) -> str:
    try:
        data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        problem = "is not an encoding" if isinstance(error, LookupError) else "does not decode it"
        raise InputError(
            t"{Option('encoding', encoding)} {problem}. Try utf-8, cp1252, cp1250 or mac_roman.",
            code="encoding",
            choices=ENCODINGS,
        ) from None
    return codecs.lookup(encoding).name
