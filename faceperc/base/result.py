"""A result: tidy tables, a verdict, and the notes that travel with them into every output."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from html import escape
from typing import ClassVar, Literal

import pandas as pd

from faceperc.base.message import Formatter, Message, format_for_python

MAX_REPR_ROWS = 12


@dataclass(frozen=True)
class Note:
    """What was read, set aside, assumed or found unreliable, in plain sentences.

    Attributes
    ----------
    text : str
        The finding. It names no option, so a report or a saved model can hold it.
    level : {"read", "info", "warning"}
        How the input was taken, what a reader should know, or what makes a figure unsafe.
    code : str
        The kind of note, such as "score-column", or "" for a note that only informs.
    advice : Message
        What to change, for the person who runs the analysis. Reports leave it out.
    choices : tuple
        The values that `parameter` may take, if they are few.
    """

    text: str
    level: Literal["read", "info", "warning"] = "info"
    _: KW_ONLY
    code: str = ""
    advice: Message = field(default_factory=Message)
    choices: tuple[object, ...] = ()

    @property
    def parameter(self) -> str | None:
        """The keyword that `advice` refers to."""
        return next((option.name for option in self.advice.options), None)

    def render(self, formatter: Formatter) -> str:
        """Return the text and the advice, with each parameter spelt by `formatter`."""
        return f"{self.text} {self.advice.render(formatter)}".rstrip()

    def __str__(self) -> str:
        return self.render(format_for_python)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """The outcome of an analysis. It can be pickled.

    Each analysis has a subclass, which adds what its report needs. Its `kind` names the module of
    `faceperc.reports.builders` that builds its document.

    Attributes
    ----------
    tables : mapping of str to DataFrame
        The tables by name, with the main table first.
    notes : tuple of Note
        How the input was read, what was excluded, and what makes a figure unreliable.
    verdict : str
        The main finding, in one or a few sentences.
    """

    kind: ClassVar[str]

    tables: Mapping[str, pd.DataFrame]
    notes: tuple[Note, ...] = ()
    verdict: str = ""

    @property
    def table(self) -> pd.DataFrame:
        """The main table."""
        return next(iter(self.tables.values()))

    @property
    def summary(self) -> pd.DataFrame:
        """The columns of the main table that the terminal and `repr` show."""
        return self.table

    def __repr__(self) -> str:
        main = self.summary.to_string(
            index=False, max_rows=MAX_REPR_ROWS, float_format=_format_float
        )
        parts = [self.verdict, main, "Tables: " + ", ".join(self.tables)]
        parts.append("\n".join(f"- {note}" for note in self.notes))
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{escape(self.verdict)}</strong></p>"] if self.verdict else []
        for index, (name, table) in enumerate(self.tables.items()):
            body = table.to_html(
                index=False, max_rows=MAX_REPR_ROWS, float_format=_format_float, na_rep=""
            )
            # The class keeps MathJax from reading users' dollar signs as mathematics.
            parts.append(
                f'<details class="tex2jax_ignore mathjax_ignore"{"" if index else " open"}>'
                f"<summary>{escape(name)} ({len(table):,} rows)</summary>{body}</details>"
            )
        notes = "".join(f"<li>{escape(str(note))}</li>" for note in self.notes)
        return "".join(parts) + f"<ul>{notes}</ul>"


def _format_float(value: float) -> str:
    if 0 < abs(value) < 0.01:
        return f"{value:.2g}"
    return f"{value:.2f}" if abs(value) >= 100 else f"{value:.3f}"
