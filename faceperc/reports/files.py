"""Result files, in the format that the path's suffix selects."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.paper import DEFAULT_PAPER, PAPER_PARAMETER, Paper
from faceperc.base.registry import Registry
from faceperc.base.result import Result
from faceperc.storage.atomic import expand_home, write_output

RENDERERS: Registry[Callable[..., bytes]] = Registry(
    {
        ".pdf": "faceperc.reports.renderers.pdf:render_pdf_report",
        ".html": "faceperc.reports.renderers.html:render_html_report",
        ".xlsx": "faceperc.reports.renderers.workbook:render_workbook",
        ".csv": "faceperc.reports.renderers.exports:render_main_table",
    }
)
"""The renderer of each suffix. Its module is imported on first use."""
_PAGED_SUFFIXES = (".pdf",)
"""Their renderers take the paper size after the result."""


def write_report(
    result: Result, path: str | PathLike[str], *, paper: Paper = DEFAULT_PAPER
) -> Path:
    """Write a result as a report, a workbook or a CSV file.

    The write is atomic: an existing file is replaced only by a complete one.

    Parameters
    ----------
    result : Result
        The result of any analysis, such as `score` or `calibrate`.
    path : str or path-like
        The file to write. A leading ``~`` is expanded, and missing directories are created. The
        suffix selects the format, in upper or lower case:

        - ``.pdf``: the report, with its charts.
        - ``.html``: the same report as one self-contained file.
        - ``.xlsx``: a sheet for each table, and one for the verdict and the notes.
        - ``.csv``: the main table only, in UTF-8.
    paper : {'a4', 'letter'}, default 'a4'
        The paper size of a PDF. The other formats have no pages.

    Returns
    -------
    pathlib.Path
        `path`, with ``~`` expanded.

    Raises
    ------
    InputError
        With code "file-format" for any other suffix, "file-access" if the file cannot be written,
        or "limit-exceeded" if a table or a cell is too large for Excel.

    Examples
    --------
    >>> import tempfile
    >>> import faceperc
    >>> result = faceperc.score(faceperc.simulate("bfrt", 20), "bfrt")
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     faceperc.write_report(result, f"{directory}/scores.csv").name
    'scores.csv'
    """
    output_path = expand_home(path)
    write_output(output_path, render_result(result, output_path.suffix, paper))
    return output_path


def render_result(result: Result, suffix: str, paper: Paper = DEFAULT_PAPER) -> bytes:
    """Render `result` as the content of a file with `suffix`, a key of `RENDERERS` in any case."""
    if suffix.lower() not in RENDERERS:
        raise InputError(
            f"path must end in {format_list(RENDERERS, joiner='or')}, got suffix {suffix!r}.",
            code="file-format",
        )
    PAPER_PARAMETER.validate_value("paper", paper)
    render = RENDERERS[suffix.lower()]
    return render(result, paper) if suffix.lower() in _PAGED_SUFFIXES else render(result)
