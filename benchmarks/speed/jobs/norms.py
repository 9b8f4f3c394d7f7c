"""Norms against brms and gamlss."""

import numpy as np
import pandas as pd

from benchmarks.speed.accuracy import compute_centile_gap
from benchmarks.speed.cells import build_peer_row

PPVT_MAX_SCORE = 228


def benchmark_brms(runner):
    path = runner.write_scores(518)
    fit = runner.measure_call(
        "faceperc.fit_norms(table, curve='inverse', family='normal')",
        path,
        "[result.table['estimate'], result.tables['sampling']['ess']]",
    )
    runner.measure_r(runner.peers.brms_rscript, "brms.R", "compile", path)
    peer_fit = runner.measure_r(runner.peers.brms_rscript, "brms.R", "sample", path)
    (estimates, ess), peer_output = fit.output, peer_fit.output
    differences = np.subtract(estimates, peer_output["estimates"]) / peer_output["sds"]
    for label, min_ess, peer_min_ess, target_speedup, agreement in (
        (
            "The BFRT paper's model, 518 people: ESS a second",
            min(ess),
            peer_output["ess"],
            200,
            f"; coefficients agree within {np.abs(differences).max():.2f} posterior SD",
        ),
        (
            "The same, for its three coefficients",
            min(ess[:3]),
            peer_output["coefficient_ess"],
            None,
            "",
        ),
    ):
        accuracy = f"Least ESS {min_ess:,.0f} and {peer_min_ess:,.0f}{agreement}"
        ess_ratio = min_ess / peer_min_ess
        yield build_peer_row(
            label, fit, "brms", peer_fit, target_speedup, accuracy, output_ratio=ess_ratio
        )


def benchmark_gamlss(runner):
    table = pd.read_csv(runner.get_data_path("ppvt.csv"))[:: 10 if runner.is_trial else 1]
    holdout = table[4::5]
    train_path = runner.scratch_directory / "train.csv"
    holdout_path = runner.scratch_directory / "holdout.csv"
    table.drop(holdout.index).to_csv(train_path, index=False)
    holdout.to_csv(holdout_path, index=False)
    fit = runner.measure_call(
        f"faceperc.fit_norms(table, max_score={PPVT_MAX_SCORE})",
        train_path,
        f"faceperc.score(faceperc.read_table('{holdout_path.name}'), result).table['percentile']",
    )
    peer_fit = runner.measure_r(
        runner.peers.rscript, "gamlss.R", train_path, holdout_path, PPVT_MAX_SCORE
    )
    # faceperc does not score ages outside the fitted range, so those rows count for neither.
    is_scored = np.isfinite(fit.output)
    gap, *peer_gaps = (
        compute_centile_gap(holdout["age"][is_scored], np.array(percentiles)[is_scored])
        for percentiles in (fit.output, *peer_fit.output)
    )
    accuracy = f"Held-out centile gap {gap:.2f}, and {min(peer_gaps):.2f} for its best family"
    yield build_peer_row("Default norms on ppvt.csv", fit, "gamlss", peer_fit, 15, accuracy)


JOBS = {"brms": benchmark_brms, "gamlss": benchmark_gamlss}
