"""The same joblib refits on threads, on processes, and on a local Dask cluster."""

from benchmarks.speed.cells import build_row, format_duration, format_status

_FIT_EXPRESSION = "faceperc.fit_norms(table, curve='inverse', family='normal', cross_validate=True)"
_OUTPUT_EXPRESSION = "result.tables['cross_validation'][['r', 'rmse']].to_numpy()"
_DASK_SETUP = """
from distributed import Client, LocalCluster
address = "127.0.0.1:0"
client = Client(LocalCluster(
    n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=address,
    worker_dashboard_address=address, scheduler_kwargs={"dashboard": False},
))
joblib.parallel_config("dask")
"""


def benchmark_backends(runner):
    path, baseline = runner.write_scores(518), None
    imports = f"import sys; sys.path.append('{runner.peers.package_directory}'); import joblib\n"
    for label, setup in (
        ("One thread, the default", ""),
        ("Two threads", "joblib.parallel_config('threading', n_jobs=2)"),
        ("Two processes", "joblib.parallel_config('loky', n_jobs=2)"),
        ("A local Dask cluster of two", _DASK_SETUP),
    ):
        fit = runner.measure_call(_FIT_EXPRESSION, path, _OUTPUT_EXPRESSION, setup=imports + setup)
        baseline = baseline or fit
        mean_cells = [
            f"{sum(column) / len(column):.6f}" for column in zip(*fit.output, strict=True)
        ]
        status = format_status(fit.output == baseline.output)
        yield build_row("refits", label, format_duration(fit.seconds), *mean_cells, status)


JOBS = {"refits": benchmark_backends}
