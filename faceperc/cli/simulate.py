"""`faceperc simulate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import faceperc
from faceperc.analyses.simulate.examples import EXAMPLE_TESTS
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_person_count
from faceperc.base.message import Option
from faceperc.base.seed import DEFAULT_SEED
from faceperc.cli.output_paths import check_output, resolve_path
from faceperc.cli.terminal import print_message, print_result
from faceperc.instruments.registry import INSTRUMENTS

_TestName: Any = Literal[(*INSTRUMENTS, *EXAMPLE_TESTS)]


def run_simulate(
    test: Annotated[_TestName, typer.Argument(help="Whose sample to imitate.")],
    people: Annotated[
        int | None, typer.Option(help="How many; by default the paper's number.", metavar="N")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write them to a .csv or .xlsx file.", metavar="FILE")
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Let --out replace a file that is not simulated data.", metavar=""
        ),
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print them as JSON.", metavar="")] = False,
    seed: Annotated[
        int, typer.Option(help="The seed of every random draw.", metavar="N")
    ] = DEFAULT_SEED,
) -> None:
    """Draw simulated people like a paper's sample, or for a made-up test."""
    check_output("--out", out, (".csv", ".xlsx"))
    if out and not overwrite and resolve_path(out).is_file():
        from faceperc.cli.simulated_file import is_simulated_file

        if not is_simulated_file(resolve_path(out)):
            raise InputError(
                f"{out} already exists, and is not an earlier output of this command.",
                advice=t"Choose another name, or replace it with {Option('overwrite', True)}.",
                code="file-exists",
            )
    table = faceperc.simulate(test, people, seed=seed)
    origin = f"the published {test.upper()} model" if test in INSTRUMENTS else "a made-up test"
    verdict = f"Simulated {format_person_count(len(table))} from {origin}."
    result = faceperc.Result(tables={"people": table}, verdict=verdict)
    if out:
        faceperc.write_report(result, out)
        print_message(f"Wrote {out}. {result.verdict}")
    if json or not out:
        print_result(result, as_json=json)
