"""Item analyses against R's mirt, PyPI's mirt and lavaan."""

import numpy as np
from scipy.special import chdtri

import faceperc
from benchmarks.speed.accuracy import (
    ITEM_PARAMETERS_EXPRESSION,
    compute_curve_error,
    compute_graded_log_likelihood,
    compute_log_likelihood,
)
from benchmarks.speed.cells import build_peer_row
from benchmarks.speed.samples import (
    SEED,
    SEX_DIFFERENCE,
    TESTLET_VARIANCE,
    simulate_ratings,
    simulate_testlet_responses,
    write_csv,
)
from benchmarks.validate_dimensions import simulate_four_factors
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_TABLE
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

PERSON_COUNT = 2497
# How far faceperc's log-likelihood may be under a peer's, with priors and without.
MAP_TOLERANCE, ML_TOLERANCE = 10, 0.1
PEER_TIMEOUT_SECONDS = 600


def benchmark_calibration(runner):
    for person_count in (PERSON_COUNT, 25_000):
        path, true_model = runner.write_responses(person_count)
        base_label = f"3PL with SEs, {person_count:,} × 72"
        map_fit, ml_fit = (
            runner.measure_call(call, path, ITEM_PARAMETERS_EXPRESSION)
            for call in ("faceperc.calibrate(table)", "faceperc.calibrate(table, priors=False)")
        )
        pypi_fit = _measure_pypi_mirt(runner, path)
        comparisons = [
            (base_label, map_fit, "PyPI mirt", pypi_fit, 10, MAP_TOLERANCE),
            (f"{base_label}, no priors", ml_fit, "PyPI mirt", pypi_fit, 4, ML_TOLERANCE),
        ]
        if person_count == PERSON_COUNT:
            r_fit = runner.measure_r(runner.peers.rscript, "items.R", "calibrate", path)
            comparisons.append((base_label, map_fit, "R mirt", r_fit, 50, MAP_TOLERANCE))
        for label, fit, peer_name, peer_fit, target_speedup, tolerance in comparisons:
            difference = compute_log_likelihood(fit.output, path)
            difference -= compute_log_likelihood(peer_fit.output, path)
            errors = " and ".join(
                f"{compute_curve_error(parameters, true_model):.2f}"
                for parameters in (fit.output, peer_fit.output)
            )
            accuracy = f"{_format_likelihood_difference(difference)}; curve error {errors}"
            is_accurate = difference >= -tolerance
            yield build_peer_row(
                label, fit, peer_name, peer_fit, target_speedup, accuracy, is_accurate=is_accurate
            )


def _measure_pypi_mirt(
    runner, path, model="3PL", keys=("discrimination", "difficulty", "guessing")
):
    setup = (
        f"import sys; sys.path.append({str(runner.peers.package_directory)!r})\n"
        "import mirt, pandas\n"
        f"responses = pandas.read_csv({str(path)!r}).filter(like='item_').to_numpy()\n"
        "responses = responses - responses.min()"
    )
    output = f"[result.model.parameters[key] for key in {keys}]"
    call = f"mirt.fit_mirt(responses, model={model!r}, n_quadpts=61)"
    return runner.measure_python(setup, call, output)


def benchmark_ratings(runner):
    path = runner.scratch_directory / "ratings.csv"
    write_csv(simulate_ratings(500 if runner.is_trial else 5000, 40), path)
    fit = runner.measure_call(
        "faceperc.calibrate(table, model='grm', priors=False)",
        path,
        "[result.table['a'].to_numpy(), result.table[['b1', 'b2', 'b3', 'b4']].to_numpy()]",
    )
    peer_fit = _measure_pypi_mirt(runner, path, "GRM", ("discrimination", "thresholds"))
    difference = compute_graded_log_likelihood(*fit.output, path)
    difference -= compute_graded_log_likelihood(*peer_fit.output, path)
    yield build_peer_row(
        "Graded model with SEs, 5,000 × 40, no priors",
        fit,
        "PyPI mirt",
        peer_fit,
        10,
        _format_likelihood_difference(difference),
        is_accurate=difference >= -ML_TOLERANCE,
    )


def benchmark_testlets(runner):
    path = runner.scratch_directory / "testlets.csv"
    write_csv(simulate_testlet_responses(PERSON_COUNT), path)
    fit = runner.measure_call(
        "faceperc.calibrate(table, priors=False, testlets='targets')",
        path,
        "result.tables['testlets']['variance']",
    )
    design_path = runner.scratch_directory / "design.csv"
    CFMT.item_design.to_csv(design_path, index=False)
    timeout = 5 if runner.is_trial else PEER_TIMEOUT_SECONDS
    peer_fit = runner.measure_r(
        runner.peers.rscript, "items.R", "testlets", path, design_path, timeout
    )
    variances = f"True variances of {TESTLET_VARIANCE}: {np.mean(fit.output):.2f} on average"
    if peer_fit.output:
        accuracy = f"{variances}, and {np.mean(peer_fit.output):.2f}"
    else:
        accuracy = f"{variances}. R was stopped, so its cost and the ratio are lower bounds"
    label = f"Testlet 3PL with SEs, {PERSON_COUNT:,} × 72, no priors"
    yield build_peer_row(label, fit, "R mirt", peer_fit, 50, accuracy)


def _format_likelihood_difference(difference):
    return f"Log-likelihood {abs(difference):.1f} {'lower' if difference < 0 else 'higher'}"


def benchmark_eap(runner):
    path, _ = runner.write_responses(100_000, is_full_length=True)
    scoring = runner.measure_call("faceperc.score(table, 'cfmt')", path, "result.table['theta']")
    items_path = runner.scratch_directory / "cfmt_items.csv"
    ITEM_TABLE.to_csv(items_path, index=False)
    peer_scoring = runner.measure_r(runner.peers.rscript, "items.R", "eap", path, items_path)
    max_difference = np.abs(np.subtract(scoring.output, peer_scoring.output)).max()
    accuracy = f"θ agrees within {max_difference:.1g}"
    yield build_peer_row("EAP scores, 100,000 × 72", scoring, "R mirt", peer_scoring, 50, accuracy)


def benchmark_wlsmv(runner):
    path = runner.scratch_directory / "four-factors.csv"
    write_csv(simulate_four_factors(PERSON_COUNT, SEED, 36 if runner.is_trial else 72), path)
    fit = runner.measure_call(
        "faceperc.assess_dimensions(table, max_factors=4, factors=4, keep_rare=True)",
        path,
        "result.table[['chi_square', 'rmsea']].iloc[-1]",
    )
    peer_fit = runner.measure_r(runner.peers.rscript, "items.R", "wlsmv", path)
    chi_squares, rmseas = zip(fit.output, peer_fit.output, strict=True)
    accuracy = "χ² {:,.1f} and {:,.1f}; RMSEA {:.3f} and {:.3f}".format(*chi_squares, *rmseas)
    label = f"Four-factor WLSMV, {PERSON_COUNT:,} × 72"
    yield build_peer_row(label, fit, "lavaan", peer_fit, 20, accuracy)


def benchmark_dif(runner):
    # R's 3PL without priors stalls or fails on the other jobs' files, and converges on this one.
    path, table = runner.scratch_directory / "simulated.csv", faceperc.simulate("cfmt")
    write_csv(table.drop(columns=table.columns[3:-4] if runner.is_trial else []), path)
    fit = runner.measure_call(
        "faceperc.detect_dif(table, 'sex', purify=False, model='3pl')", path, "result.table.lrt"
    )
    peer_fit = runner.measure_r(runner.peers.rscript, "items.R", "dif", path)
    likelihood_ratios = np.array([fit.output, peer_fit.output], dtype=float)
    is_tested = np.isfinite(likelihood_ratios).all(axis=0)
    likelihood_ratios = likelihood_ratios[:, is_tested]
    flag_count, peer_flag_count = (likelihood_ratios > chdtri(2, SIGNIFICANCE_LEVEL)).sum(axis=1)
    accuracy = (
        f"{flag_count} and {peer_flag_count} false flags; ratios correlate "
        f"{np.corrcoef(likelihood_ratios)[0, 1]:.3f} on the {is_tested.sum()} items "
        "that both tested"
    )
    label = f"DIF without purification, {PERSON_COUNT:,} × 72"
    yield build_peer_row(label, fit, "R mirt", peer_fit, 200, accuracy)


def benchmark_latent_regression(runner):
    path, _ = runner.write_responses(PERSON_COUNT)
    output = "result.table.set_index('term').loc['sex[male]', 'estimate']"
    fit = runner.measure_call("faceperc.explain(table, formula='sex', model='3pl')", path, output)
    peer_fit = runner.measure_r(runner.peers.rscript, "items.R", "explain", path)
    accuracy = f"A true gap of {SEX_DIFFERENCE}: {-fit.output:.3f} and {-peer_fit.output:.3f}"
    label = f"Latent regression, {PERSON_COUNT:,} × 72"
    yield build_peer_row(label, fit, "R mirt", peer_fit, 10, accuracy)


JOBS = {
    "calibrate": benchmark_calibration,
    "ratings": benchmark_ratings,
    "testlets": benchmark_testlets,
    "eap": benchmark_eap,
    "wlsmv": benchmark_wlsmv,
    "dif": benchmark_dif,
    "explain": benchmark_latent_regression,
}
