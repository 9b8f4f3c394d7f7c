"""Time faceperc and its peers, and rewrite the tables of docs/performance.md. Requires Linux.

python -m benchmarks.speed [--only JOB]...
"""

import argparse
import compileall
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.speed.jobs import dashboard, features, items, lessons, limits, norms, refits, sizes
from benchmarks.speed.machine import describe_machine, describe_run
from benchmarks.speed.peers import Peers
from benchmarks.speed.performance_page import replace_job_rows, update_setup_table
from benchmarks.speed.runner import REPOSITORY_ROOT, MissingDataError, Runner

PAGE_PATH = REPOSITORY_ROOT / "docs" / "performance.md"
JOBS = {
    name: job
    for module in (items, norms, limits, features, sizes, dashboard, lessons, refits)
    for name, job in module.JOBS.items()
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "--only", action="append", choices=JOBS, help="rerun this job, and replace only its rows"
    )
    parser.add_argument("--rscript", help="an Rscript with mirt, lavaan, gamlss and jsonlite")
    parser.add_argument("--brms", help="an Rscript with brms and jsonlite")
    parser.add_argument(
        "--data",
        type=Path,
        default=REPOSITORY_ROOT.parent / "shared" / "data",
        help="the directory of the real data sets",
    )
    parser.add_argument(
        "--trial", action="store_true", help="use small samples, and do not modify the page"
    )
    return parser.parse_args()


def run_job(job, runner):
    """Run `job`, and return its rows. Each is printed as soon as it is measured."""
    rows = []
    for row in job(runner):
        print(" ", *row.cells, sep=" | ", flush=True)
        rows.append(row)
    return rows


def main():
    arguments = parse_arguments()
    # Every program uses its default thread count, and starts from bytecode as after pip install.
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        del os.environ[name]
    os.environ["PYTHONPATH"] = str(REPOSITORY_ROOT)
    compileall.compile_dir(REPOSITORY_ROOT / "faceperc", quiet=1)

    start_time, failed_jobs = time.monotonic(), []
    peers, run_label = Peers(arguments.rscript, arguments.brms), describe_run()
    with tempfile.TemporaryDirectory() as scratch_directory:
        runner = Runner(Path(scratch_directory), arguments.data.resolve(), peers, arguments.trial)
        for name in arguments.only or JOBS:
            print(f"{name}, at {time.monotonic() - start_time:.0f} s", flush=True)
            try:
                rows = run_job(JOBS[name], runner)
            except MissingDataError as error:
                print(f"  Skipped: {error}")
            except Exception:
                # The remaining jobs still run.
                traceback.print_exc()
                failed_jobs.append(name)
            else:
                if not arguments.trial:
                    replace_job_rows(PAGE_PATH, name, rows, run_label, list(JOBS))
    if not arguments.trial:
        update_setup_table(PAGE_PATH, describe_machine() | peers.versions)
    print(f"Finished in {(time.monotonic() - start_time) / 60:.1f} minutes.")
    if failed_jobs:
        sys.exit(f"These jobs failed, and their rows are unchanged: {', '.join(failed_jobs)}")


if __name__ == "__main__":
    main()
