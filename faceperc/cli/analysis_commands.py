"""The commands that only pass a file and their options to an analysis. Docstrings are `--help`."""

from dataclasses import replace

import faceperc
from faceperc.analyses.assess_dimensions.options import DimensionsOptions
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.compare_cases.options import CasesOptions
from faceperc.analyses.compare_groups.options import CompareOptions
from faceperc.analyses.detect_dif.options import DifOptions
from faceperc.analyses.explain.options import ExplainOptions
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.cli.job import Job
from faceperc.cli.options import (
    DecodingOptions,
    FilesArgument,
    OptionalFilesArgument,
    OutputOptions,
    SaveOption,
)


def run_case(
    *,
    files: OptionalFilesArgument = None,
    options: CasesOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
) -> None:
    """Test single cases against your own controls.

    `faceperc case controls.csv --score faces --value 40`, or with the cases in the same file,
    `faceperc case lab.csv --score faces --controls group=Control`. Repeat --score for a profile.
    """
    job = Job("case", files or (), decoding, output)
    job.run(faceperc.compare_cases.run, lambda: job.read_table() if files else None, options)


def run_norm(
    files: FilesArgument,
    options: NormsOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
    save: SaveOption = None,
) -> None:
    """Fit age norms to a sample's scores, or with --model to its item responses."""
    job = Job("norm", files, decoding, output, save)
    job.run(faceperc.fit_norms.run, job.read_table, options)


def run_calibrate(
    files: FilesArgument,
    options: CalibrationOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
    save: SaveOption = None,
) -> None:
    """Fit an item response model to right/wrong items, and score the people.

    --report implies --checks.
    """
    job = Job("calibrate", files, decoding, output, save)
    options = replace(options, checks=options.checks or output.report is not None)
    job.run(faceperc.calibrate.run, job.read_table, options)


def run_dimensions(
    files: FilesArgument,
    options: DimensionsOptions,
    decoding: DecodingOptions,
    output: OutputOptions,
) -> None:
    """Check whether a test's items measure one thing, by factor analysis."""
    job = Job("dimensions", files, decoding, output)
    job.run(faceperc.assess_dimensions.run, job.read_table, options)


def run_dif(
    files: FilesArgument, options: DifOptions, decoding: DecodingOptions, output: OutputOptions
) -> None:
    """Find items that work differently for people of equal ability (DIF).

    --report implies --checks.
    """
    job = Job("dif", files, decoding, output)
    options = replace(options, checks=options.checks or output.report is not None)
    job.run(faceperc.detect_dif.run, job.read_table, options)


def run_explain(
    files: FilesArgument, options: ExplainOptions, decoding: DecodingOptions, output: OutputOptions
) -> None:
    """Estimate the effects of age, sex or other columns on ability, from item responses."""
    job = Job("explain", files, decoding, output)
    job.run(faceperc.explain.run, job.read_table, options)


def run_compare(
    files: FilesArgument, options: CompareOptions, decoding: DecodingOptions, output: OutputOptions
) -> None:
    """Estimate how far apart groups score, from a score column or from item responses."""
    job = Job("compare", files, decoding, output)
    job.run(faceperc.compare_groups.run, job.read_table, options)
