"""The paper sizes of a PDF."""

from typing import Literal

from faceperc.base.parameters import Choice

type Paper = Literal["a4", "letter"]

DEFAULT_PAPER: Paper = "a4"
PAPER_PARAMETER = Choice(
    "Paper for PDFs",
    "The paper size of every PDF: A4, or US Letter.",
    choices=("a4", "letter"),
    labels={"a4": "A4", "letter": "Letter"},
)
