"""Measurements of time and memory. Each runs in a separate process, with an empty cache."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.speed import samples
from benchmarks.speed.peers import Peers

SPEED_DIRECTORY = Path(__file__).resolve().parent
REPOSITORY_ROOT = SPEED_DIRECTORY.parents[1]
TRIAL_PERSON_COUNT, TRIAL_ITEM_COUNT = 300, 12
# A program is rerun until either limit is reached.
MAX_RUN_COUNT, TIME_BUDGET_SECONDS = 5, 2


class MissingDataError(Exception):
    """A real data set is missing. They are not part of the repository."""


@dataclass(frozen=True)
class Measurement:
    """Wall-clock time, the largest process's peak memory, and the `output` that it reported."""

    seconds: float
    megabytes: float
    output: Any = None


@dataclass(frozen=True)
class Runner:
    """Runs programs in `scratch_directory`. If `is_trial`, samples are small, to check the jobs."""

    scratch_directory: Path
    data_directory: Path
    peers: Peers
    is_trial: bool

    def get_data_path(self, name):
        """Return the path of the real data set `name`."""
        path = self.data_directory / name
        if not path.exists():
            raise MissingDataError(f"{name} is not in --data={self.data_directory}.")
        return path

    def write_scores(self, person_count):
        """Write a file of simulated BFRT scores, and return its path."""
        person_count = self._limit_person_count(person_count)
        return self._write_sample("bfrt", samples.simulate_scores, person_count)

    def write_responses(
        self,
        person_count,
        item_count=None,
        *,
        missing_rate=0.0,
        has_dif=False,
        is_full_length=False,
    ):
        """Write a file of simulated responses, and return its path and the true model.

        The model is the CFMT, or `item_count` random items. A trial run uses `TRIAL_ITEM_COUNT`
        items unless `is_full_length`.
        """
        if self.is_trial and not is_full_length:
            item_count = TRIAL_ITEM_COUNT
        arguments = (self._limit_person_count(person_count), item_count, missing_rate, has_dif)
        path = self._write_sample("responses", samples.simulate_responses, *arguments)
        return path, samples.build_item_model(item_count)

    def measure_call(self, expression, path=None, output="None", *, setup="", time_cached=False):
        """Measure `expression` with faceperc imported, and the file `path` read as `table`."""
        read_statement = f"table = faceperc.read_table({str(path)!r})" if path else ""
        setup = f"import faceperc\n{read_statement}\n{setup}"
        return self.measure_python(setup, expression, output, time_cached=time_cached)

    def measure_python(self, setup, expression, output="None", *, time_cached=False):
        """Measure `expression` after the statements `setup`.

        The measurement's output is the expression `output`, in which `result` is the value of
        `expression`. With `time_cached`, it is the seconds of a second call on the same cache.
        """
        command = [sys.executable, SPEED_DIRECTORY / "child" / "call.py"]
        mode = "cached" if time_cached else ""
        return self._run_timed_script(command, setup, expression, output, mode)

    def measure_r(self, rscript, script_name, *arguments):
        """Measure `script_name` of the directory r/, run by the program `rscript`."""
        return self._run_timed_script([rscript, SPEED_DIRECTORY / "r" / script_name], *arguments)

    def measure_command(self, command_line, path=""):
        """Measure faceperc's `command_line`, with `path` substituted for the argument FILE."""
        arguments = [path if token == "FILE" else token for token in shlex.split(command_line)]
        return self.measure_program(sys.executable, "-m", "faceperc", *arguments)

    def measure_program(self, *command):
        """Measure `command` from start to exit. The time is the median of several runs."""
        runs = []
        while len(runs) < MAX_RUN_COUNT and sum(run.seconds for run in runs) < TIME_BUDGET_SECONDS:
            runs.append(self._run_process(command))
        seconds = statistics.median(run.seconds for run in runs)
        return Measurement(seconds, max(run.megabytes for run in runs))

    def _limit_person_count(self, person_count):
        return min(person_count, TRIAL_PERSON_COUNT) if self.is_trial else person_count

    def _write_sample(self, prefix, simulate_table, *arguments):
        path = self.scratch_directory / f"{'-'.join(map(str, (prefix, *arguments)))}.csv"
        if not path.exists():
            samples.write_csv(simulate_table(*arguments), path)
        return path

    def _run_timed_script(self, command, *arguments):
        """Run a script that writes its own `seconds` and `output` to its first argument's path."""
        report_path = self.scratch_directory / "report.json"
        measurement = self._run_process([*command, report_path, *arguments])
        return replace(measurement, **json.loads(report_path.read_text()))

    def _run_process(self, command):
        usage_path = self.scratch_directory / "usage.txt"
        wrapper = [sys.executable, "-S", SPEED_DIRECTORY / "child" / "measure.py", usage_path]
        # conda's R needs the compilers in its own directory.
        search_path = f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
        with tempfile.TemporaryDirectory() as cache_directory:
            process = subprocess.run(
                list(map(str, [*wrapper, *command])),
                cwd=self.scratch_directory,
                env=os.environ | {"FACEPERC_CACHE": cache_directory, "PATH": search_path},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
        if process.returncode:
            raise RuntimeError(
                f"{command} exited with status {process.returncode}:\n{process.stderr[-2000:]}"
            )
        seconds, kilobytes = map(float, usage_path.read_text().split())
        return Measurement(seconds, kilobytes * 1024 / 1e6)
