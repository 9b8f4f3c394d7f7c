"""`faceperc adapt` and `faceperc convert`, which each make a model file from another model."""

from pathlib import Path
from typing import Annotated

import typer

import faceperc
from faceperc.analyses.adapt_norms.options import AdaptOptions
from faceperc.base.parameters import to_list
from faceperc.cli.job import Job
from faceperc.cli.options import DecodingOptions, FilesArgument, OutputOptions, SaveOption
from faceperc.cli.output_paths import check_output, list_model_files
from faceperc.cli.terminal import print_message


def run_adapt(
    files: FilesArgument,
    options: AdaptOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
    save: SaveOption = None,
) -> None:
    """Move a model to the level of your own controls.

    `faceperc adapt lab.csv --with norms.json --controls group=Control --save our-norms.json`
    """
    job = Job("adapt", files, decoding, output, save, list_model_files(to_list(options.model)))
    job.run(faceperc.adapt_norms.run, job.read_table, options)


def run_convert(
    table: Annotated[Path, typer.Argument(help="A table of norms, or of item parameters.")],
    save: Annotated[Path, typer.Option(help="The model file to write.", metavar="FILE.json")],
) -> None:
    """Check a table of norms or of item parameters, and save it as a model file."""
    check_output("--save", save, (".json",), [table])
    model = faceperc.load_model(table)
    path = faceperc.save_model(model, save)
    print_message(f"{model.metadata.test}. {model.metadata.sample}")
    print_message(f"Wrote {path}")
