"""Every feature through the library and the command line, on simulated and on real files."""

from benchmarks.speed.cells import (
    build_row,
    format_approximate_status,
    format_cost,
    format_duration,
)

MAX_CACHED_SECONDS = 1 / 3


def benchmark_simulated_files(runner):
    paths = {
        "bfrt.csv": runner.write_scores(518),
        "cfmt.csv": runner.write_responses(2497, has_dif=True, is_full_length=True)[0],
    }
    for name, command_line, call in (
        ("bfrt.csv", "score FILE --with bfrt", "score(table, 'bfrt')"),
        (
            "bfrt.csv",
            "score FILE --with bfrt --report o.pdf",
            "write_report(faceperc.score(table, 'bfrt'), 'o.pdf')",
        ),
        ("bfrt.csv", "case FILE --value 30", "compare_cases(table, value=30)"),
        ("bfrt.csv", "lookup bfrt --out o.csv", "lookup_tables('bfrt')"),
        ("bfrt.csv", "simulate cfmt --out new.csv", "simulate('cfmt')"),
        ("cfmt.csv", "score FILE --with cfmt", "score(table, 'cfmt')"),
    ):
        yield _measure_feature(runner, name, paths[name], command_line, call, uses_cache=False)
    paths["cfmt.csv"], _ = runner.write_responses(2497, has_dif=True)
    for name, command_line, call in (
        ("bfrt.csv", "norm FILE", "fit_norms(table)"),
        ("bfrt.csv", "compare FILE --group sex", "compare_groups(table, group='sex')"),
        ("cfmt.csv", "calibrate FILE", "calibrate(table)"),
        ("cfmt.csv", "calibrate FILE --checks", "calibrate(table, checks=True)"),
        ("cfmt.csv", "dimensions FILE", "assess_dimensions(table)"),
        ("cfmt.csv", "dif FILE --group sex", "detect_dif(table, 'sex')"),
        ("cfmt.csv", "dif FILE --along age", "detect_dif(table, along='age')"),
        ("cfmt.csv", "explain FILE", "explain(table)"),
        ("cfmt.csv", "study FILE", "run_study(table)"),
    ):
        yield _measure_feature(runner, name, paths[name], command_line, call)


def benchmark_real_files(runner):
    key_path = runner.get_data_path("sat12_key.csv")
    (runner.scratch_directory / key_path.name).write_bytes(key_path.read_bytes())
    path = runner.get_data_path("cfmt_percent.tsv")
    yield _measure_feature(
        runner, path.name, path, "score FILE --with cfmt", "score(table, 'cfmt')", uses_cache=False
    )
    for name, command_line, call in (
        ("ppvt.csv", "norm FILE --max-score 228", "fit_norms(table, max_score=228)"),
        ("lsat7.csv", "calibrate FILE --model 2pl", "calibrate(table, '2pl')"),
        ("ability.csv", "calibrate FILE", "calibrate(table)"),
        (
            "sat12.csv",
            f"calibrate FILE --key {key_path.name} --missing 8",
            f"calibrate(table, key='{key_path.name}', missing='8')",
        ),
        ("ability.csv", "dimensions FILE", "assess_dimensions(table)"),
        ("msatb.csv", "dif FILE --group gender", "detect_dif(table, 'gender')"),
        ("verbal.csv", "explain FILE --formula Anger", "explain(table, formula='Anger')"),
    ):
        yield _measure_feature(runner, name, runner.get_data_path(name), command_line, call)


def _measure_feature(runner, file_label, path, command_line, call, *, uses_cache=True):
    """Measure `call` and `command_line` on `path`, and a repeated `call` if it `uses_cache`."""
    library = runner.measure_call(f"faceperc.{call}", path, time_cached=uses_cache)
    command = runner.measure_command(command_line, path)
    cache_cells = ("", "")
    if uses_cache:
        status = format_approximate_status(library.output, MAX_CACHED_SECONDS)
        cache_cells = (format_duration(library.output), status)
    label = f"`{command_line.replace('FILE', file_label)}`"
    return build_row("features", label, format_cost(library), format_cost(command), *cache_cells)


JOBS = {"features": benchmark_simulated_files, "real": benchmark_real_files}
