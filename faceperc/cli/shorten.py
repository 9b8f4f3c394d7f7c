"""`faceperc shorten`."""

from typing import Annotated

import typer

import faceperc
from faceperc.analyses.shorten_test.options import ShortenOptions
from faceperc.cli.job import Job
from faceperc.cli.options import DecodingOptions, OutputOptions, SaveOption
from faceperc.cli.output_paths import list_model_files


def run_shorten(
    model: Annotated[
        str,
        typer.Option(
            "--with",
            help="The name of a published test with item parameters, or a saved item model.",
            metavar="MODEL",
        ),
    ],
    options: ShortenOptions,
    output: OutputOptions,
    save: SaveOption = None,
) -> None:
    """Choose the items of a shorter test, which scores on the full test's scale.

    `faceperc shorten --with items.json --length 20 --keep item_1:item_4 --save short.json`
    """
    job = Job("shorten", (), DecodingOptions(), output, save)
    job.check_outputs(list_model_files([model]))
    result = faceperc.shorten_test.run(model, options)
    job.print_outcome(result, job.write_outputs(result))
