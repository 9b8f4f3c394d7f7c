"""The arguments and options that only the command line has."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from faceperc.analyses.options import OUTPUT_PANEL
from faceperc.base.paper import DEFAULT_PAPER, PAPER_PARAMETER, Paper
from faceperc.base.parameters import Flag, FreeText, TableFile
from faceperc.data.options import AMBIGUITY_PANEL

_FILES = typer.Argument(
    metavar="FILE",
    help="A CSV, TSV, Excel, ODS, SPSS, Stata, Parquet or JSON file, or a program's export; "
    'or several files ("data/*.csv"), a directory or a ZIP, with one file a participant.',
    show_default=False,
)
FilesArgument = Annotated[list[Path], _FILES]
OptionalFilesArgument = Annotated[list[Path] | None, _FILES]
SaveOption = Annotated[
    Path | None,
    typer.Option(
        help="Save the model, for `faceperc score --with`.",
        metavar="MODEL.json",
        rich_help_panel=OUTPUT_PANEL,
    ),
]


@dataclass(frozen=True, kw_only=True)
class DecodingOptions:
    """The keywords of `read_table`."""

    sheet: Annotated[
        str | None,
        FreeText("Sheet", "The workbook's sheet.", metavar="NAME", panel=AMBIGUITY_PANEL),
    ] = None
    encoding: Annotated[
        str | None,
        FreeText(
            "Encoding", "The text encoding, such as cp1250.", metavar="NAME", panel=AMBIGUITY_PANEL
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where a result goes."""

    out: Annotated[
        Path | None,
        TableFile("Out", "Write the main table (.csv) or all tables (.xlsx).", panel=OUTPUT_PANEL),
    ] = None
    report: Annotated[
        Path | None, TableFile("Report", "Write a report (.pdf or .html).", panel=OUTPUT_PANEL)
    ] = None
    paper: Annotated[Paper, replace(PAPER_PARAMETER, panel=OUTPUT_PANEL)] = DEFAULT_PAPER
    json: Annotated[
        bool, Flag("JSON", "Print all tables and notes as JSON.", panel=OUTPUT_PANEL)
    ] = False
