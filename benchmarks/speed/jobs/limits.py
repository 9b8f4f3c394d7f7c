"""Workloads that have a limit on their time or memory, and no peer."""

import sys

from benchmarks.speed.cells import (
    build_row,
    format_approximate_status,
    format_cost,
    format_duration,
    format_ratio,
    format_status,
)
from benchmarks.speed.jobs.norms import PPVT_MAX_SCORE

MEGABYTES_PER_GIGABYTE = 1000


def benchmark_million_rows(runner):
    for missing_rate, suffix in ((0, ""), (0.1, ", 10% blank")):
        path, _ = runner.write_responses(1_000_000, missing_rate=missing_rate, is_full_length=True)
        baseline = runner.measure_python("import pandas", f"pandas.read_csv({str(path)!r})")
        library = runner.measure_call(f"faceperc.score(faceperc.read_table('{path}'), 'cfmt')")
        command = runner.measure_command("score FILE --with cfmt --out o.csv", path)
        for interface, scoring in (("library", library), ("command, with `--out`", command)):
            ratio = scoring.seconds / baseline.seconds
            yield build_row(
                "limits",
                f"Read and score 1,000,000 × 72{suffix}: {interface}",
                format_cost(scoring),
                f"{format_ratio(ratio)} `read_csv`'s {format_duration(baseline.seconds)}",
                "3×, 2 GB",
                format_status(ratio <= 3 and scoring.megabytes < 2 * MEGABYTES_PER_GIGABYTE),
            )


def benchmark_norm_scoring(runner):
    path, person_count = runner.get_data_path("ppvt.csv"), 300 if runner.is_trial else 100_000
    fit = runner.measure_call(
        f"faceperc.fit_norms(table, max_score={PPVT_MAX_SCORE})",
        path,
        "str(faceperc.save_model(result, 'ppvt.json'))",
    )
    # The ages are jittered, so that no two rows share a calculation.
    setup = (
        f"import numpy, pandas; table = pandas.read_csv('{path}')\n"
        f"table = table.sample({person_count}, replace=True, random_state=1, ignore_index=True)\n"
        f"table['age'] += numpy.random.default_rng(1).uniform(-0.01, 0.01, {person_count})"
    )
    scoring = runner.measure_call("faceperc.score(table, 'ppvt.json')", setup=setup)
    yield build_row(
        "limits",
        "Score 100,000 people on the norms of ppvt.csv",
        format_cost(scoring),
        f"{format_ratio(scoring.seconds / fit.seconds)} the fit's {format_duration(fit.seconds)}",
        "1×, 1 GB",
        format_status(scoring.seconds < fit.seconds and scoring.megabytes < MEGABYTES_PER_GIGABYTE),
    )


def benchmark_startup(runner):
    imports = "import pandas, scipy.special"
    for command_line, max_ratio in (
        ("score --with bfrt --age 8 --sex female --raw 30", 1.5),
        ("score --with cfmt --age 25 --sex male --raw 50", 1.5),
        ("--help", 1),
    ):
        baseline = runner.measure_program(sys.executable, "-c", imports)
        command = runner.measure_command(command_line)
        ratio = command.seconds / baseline.seconds
        yield build_row(
            "limits",
            f"`faceperc {command_line}`",
            format_cost(command),
            f"{format_ratio(ratio)} the {format_duration(baseline.seconds)} of `{imports}`",
            f"{max_ratio}×",
            format_status(ratio <= max_ratio),
        )


def benchmark_person_reports(runner):
    path = runner.write_scores(5 if runner.is_trial else 500)
    command = runner.measure_command("score FILE --with bfrt --reports people", path)
    pdf_count = len(list((runner.scratch_directory / "people").glob("*.pdf")))
    pdfs_per_second = pdf_count / command.seconds
    yield build_row(
        "limits",
        f"{pdf_count} one-page PDFs, by the command",
        format_cost(command),
        f"{pdfs_per_second:.1f} a second",
        "About 10 a second",
        format_approximate_status(1 / pdfs_per_second, 0.1),
    )


def benchmark_study(runner):
    path, _ = runner.write_responses(2497, has_dif=True)
    command_line = "study FILE --group sex --group age:20 --report study.pdf"
    command = runner.measure_command(command_line, path)
    label = "`study` of 2,497 × 72, with two groupings and its PDF"
    status = format_approximate_status(command.seconds, 60)
    yield build_row("limits", label, format_cost(command), "", "About a minute", status)


JOBS = {
    "million": benchmark_million_rows,
    "norm-scores": benchmark_norm_scoring,
    "start-up": benchmark_startup,
    "pdfs": benchmark_person_reports,
    "study": benchmark_study,
}
