"""`faceperc lookup`."""

from typing import Annotated

import typer

import faceperc
from faceperc.analyses.lookup_tables.options import LookupOptions
from faceperc.cli.options import OutputOptions
from faceperc.cli.output_paths import check_result_outputs, list_model_files
from faceperc.cli.terminal import print_message, print_result


def run_lookup(
    norms: Annotated[
        str, typer.Argument(help="The name of a published test with age norms, or a saved model.")
    ],
    options: LookupOptions,
    output: OutputOptions,
) -> None:
    """Make a manual's tables: raw scores to standard, T, scaled or stanine scores, by age band."""
    check_result_outputs(output, list_model_files([norms]))
    result = faceperc.lookup_tables.run(norms, options)
    paths = [
        faceperc.write_report(result, path, paper=output.paper)
        for path in (output.out, output.report)
        if path
    ]
    print_result(result, as_json=output.json)
    for path in paths:
        print_message(f"Wrote {path}")
