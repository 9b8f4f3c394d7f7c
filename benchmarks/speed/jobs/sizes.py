"""Scaling of time and memory with the person count, the item count and the missing rate."""

from itertools import pairwise

from benchmarks.speed.accuracy import ITEM_PARAMETERS_EXPRESSION, compute_curve_error
from benchmarks.speed.cells import build_row, format_cost, format_ratio, format_status

PERSON_COUNTS = (100, 1000, 10_000, 100_000, 1_000_000)
# The limits for each tenfold increase in the person count.
MAX_TIME_RATIO, MAX_MEMORY_RATIO = 12, 10
ITEM_COUNTS, MISSING_RATES, FIXED_PERSON_COUNT = (10, 200, 500), (0, 0.2), 2000
MAX_FACTOR_ITEMS, MAX_FACTOR_MEGABYTES = 200, 2000


def benchmark_person_counts(runner):
    def write_complete_file(person_count):
        return runner.write_responses(person_count, missing_rate=0, is_full_length=True)[0]

    def write_incomplete_file(person_count):
        return runner.write_responses(person_count, missing_rate=0.1, is_full_length=True)[0]

    for label, write_sample, call, max_person_count in (
        ("`score`, BFRT", runner.write_scores, "score(table, 'bfrt')", 1_000_000),
        ("`score`, CFMT", write_complete_file, "score(table, 'cfmt')", 1_000_000),
        ("`score`, CFMT, 10% blank", write_incomplete_file, "score(table, 'cfmt')", 1_000_000),
        ("`norm`", runner.write_scores, "fit_norms(table)", 1_000_000),
        ("`compare`", runner.write_scores, "compare_groups(table, group='sex')", 1_000_000),
        ("`calibrate`", write_complete_file, "calibrate(table)", 1_000_000),
        ("`calibrate`, 10% blank", write_incomplete_file, "calibrate(table)", 1_000_000),
        ("`dimensions`", write_complete_file, "assess_dimensions(table)", 100_000),
        ("`dif`", write_complete_file, "detect_dif(table, 'sex', model='3pl')", 100_000),
        ("`explain`", write_complete_file, "explain(table, model='3pl')", 100_000),
    ):
        runs = [
            runner.measure_call(f"faceperc.{call}", write_sample(person_count))
            for person_count in PERSON_COUNTS
            if person_count <= (1000 if runner.is_trial else max_person_count)
        ]
        time_ratio = max(larger.seconds / smaller.seconds for smaller, larger in pairwise(runs))
        memory_ratio = max(
            larger.megabytes / smaller.megabytes for smaller, larger in pairwise(runs)
        )
        cost_cells = [*map(format_cost, runs), *[""] * (len(PERSON_COUNTS) - len(runs))]
        ratio_cell = f"{format_ratio(time_ratio)}, {format_ratio(memory_ratio)}"
        status = format_status(time_ratio <= MAX_TIME_RATIO and memory_ratio <= MAX_MEMORY_RATIO)
        yield build_row("people", label, *cost_cells, ratio_cell, status)


def benchmark_item_counts(runner):
    for item_count in ITEM_COUNTS[: 1 if runner.is_trial else None]:
        for missing_rate in MISSING_RATES:
            path, true_model = runner.write_responses(
                FIXED_PERSON_COUNT, item_count, missing_rate=missing_rate
            )
            fit = runner.measure_call("faceperc.calibrate(table)", path, ITEM_PARAMETERS_EXPRESSION)
            regression = runner.measure_call("faceperc.explain(table, model='3pl')", path)
            dif_cell = ""
            # DIF on the longest test is among the slowest workloads, so it runs once.
            if item_count < max(ITEM_COUNTS) or not missing_rate:
                call = "faceperc.detect_dif(table, 'sex', purify=False, model='3pl')"
                dif_cell = format_cost(runner.measure_call(call, path))
            factor_cells = ("Over the limit", "")
            if item_count <= MAX_FACTOR_ITEMS:
                factor_fit = runner.measure_call("faceperc.assess_dimensions(table)", path)
                status = format_status(factor_fit.megabytes < MAX_FACTOR_MEGABYTES)
                factor_cells = (format_cost(factor_fit), status)
            error_cell = f"{compute_curve_error(fit.output, true_model):.2f}"
            cells = (format_cost(fit), error_cell, dif_cell, format_cost(regression), *factor_cells)
            yield build_row("items", item_count, f"{missing_rate:.0%}", *cells)


JOBS = {"people": benchmark_person_counts, "items": benchmark_item_counts}
