"""Time a Python expression, as timeit does: call.py REPORT.json SETUP EXPRESSION OUTPUT [cached]

The report holds the median seconds and the value of OUTPUT, an expression of `result`. With
"cached", the output is instead the median seconds of a second call on the same cache.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

# After the first call, the expression is repeated until either of these limits is reached.
MAX_REPEAT_COUNT, REPEAT_BUDGET_SECONDS = 5, 0.7
# This budget includes the first call, so a slow expression runs once.
TOTAL_BUDGET_SECONDS = 3


def main(report_path, setup, expression, output, mode=""):
    namespace, code = {}, compile(expression, "call", "eval")
    durations, cached_durations = [], []
    exec(setup, namespace)

    def time_call():
        namespace["result"] = None
        start_time = time.perf_counter()
        namespace["result"] = eval(code, namespace)
        return time.perf_counter() - start_time

    while (
        len(durations) <= MAX_REPEAT_COUNT
        and sum(durations[1:]) < REPEAT_BUDGET_SECONDS
        and sum(durations) < TOTAL_BUDGET_SECONDS
    ):
        with tempfile.TemporaryDirectory() as cache_directory:
            os.environ["FACEPERC_CACHE"] = cache_directory
            durations.append(time_call())
            if mode == "cached":
                cached_durations.append(time_call())
    report = {
        # The first call includes the lazy imports, so it counts only if it is the only one.
        "seconds": statistics.median(durations[1:] or durations),
        "output": statistics.median(cached_durations)
        if cached_durations
        else eval(output, namespace),
    }
    Path(report_path).write_text(json.dumps(report, default=lambda array: array.tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
