import numpy as np
import pytest

from faceperc.factor import wlsmv
from faceperc.factor.polychoric import compute_polychorics


def compute_indices(responses, max_factors):
    polychorics, rng = compute_polychorics(responses), np.random.default_rng(0)
    fits = wlsmv.fit_factor_models(responses, polychorics, max_factors, rng)
    return [fit.indices for fit in fits]


@pytest.mark.parametrize("name", ["ability", "verbal", "msatb", "pi20", "anxiety"])
def test_fit_factor_models_matches_lavaan_on_complete_rows(name, read_responses, reference):
    model_count = len(reference(name)["dimensions"]["wlsmv"])
    fits = compute_indices(read_responses(name, drop_incomplete=True), model_count)
    for fit, lavaan_fit in zip(fits, reference(name)["dimensions"]["wlsmv"], strict=True):
        assert fit.df == lavaan_fit["df"]
        assert fit.chi_square == pytest.approx(lavaan_fit["chisq.scaled"], rel=1e-4)
        expected = [lavaan_fit[key] for key in ("rmsea.scaled", "cfi.scaled", "tli.scaled", "srmr")]
        assert [fit.rmsea, fit.cfi, fit.tli, fit.rmsr] == pytest.approx(expected, abs=5e-5)


# efa(x, 2, ordered = names(x), missing = "pairwise"), lavaan 0.7.2
@pytest.mark.parametrize(
    ("name", "row_count", "chi_square", "interval", "cfi"),
    [
        ("ability", None, 239.36799, (0.02840, 0.03862), 0.98345),
        ("sat12", 150, 496.34208, (0.01388, 0.04358), 0.90788),
    ],
    ids=["blanks", "empty cells"],
)
def test_fit_factor_models_matches_lavaan_on_sparse_data(
    name, row_count, chi_square, interval, cfi, read_responses
):
    fit = compute_indices(read_responses(name)[:row_count], 2)[1]
    assert fit.chi_square == pytest.approx(chi_square, rel=1e-4)
    assert (fit.rmsea_lower, fit.rmsea_upper, fit.cfi) == pytest.approx((*interval, cfi), abs=5e-5)


def test_fit_factor_models_approximates_exact_chi_square_from_blocks(
    simulate_responses, bifactor_loadings, monkeypatch
):
    responses = simulate_responses(bifactor_loadings, 3000)
    exact_values = [fit.chi_square for fit in compute_indices(responses, 3)]
    monkeypatch.setattr(wlsmv, "MAX_BLOCK_SIZE", 700)
    monkeypatch.setattr(wlsmv, "MAX_BLOCK_COUNT", 3)
    estimates = [fit.chi_square for fit in compute_indices(responses, 3)]
    assert estimates == pytest.approx(exact_values, rel=0.01)


@pytest.mark.slow
def test_fit_factor_models_has_nominal_chi_square_under_true_model(simulate_responses):
    loadings = np.linspace(0.4, 0.8, 8)[:, np.newaxis]
    fits = [compute_indices(simulate_responses(loadings, 400, seed), 1)[0] for seed in range(150)]
    assert np.mean([fit.chi_square for fit in fits]) == pytest.approx(20, abs=1.5)
    assert 0.01 < np.mean([fit.p < 0.05 for fit in fits]) < 0.1


# efa(x, 1, ordered = names(x), missing = "pairwise"), lavaan 0.7.2
def test_fit_factor_models_matches_lavaan_with_unequal_category_counts(mixed_ratings):
    (indices,) = compute_indices(mixed_ratings, 1)
    assert indices.chi_square == pytest.approx(92.2523, rel=1e-4)
