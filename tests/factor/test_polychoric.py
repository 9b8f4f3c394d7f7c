import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from faceperc.base.arrays import BLANK
from faceperc.factor.polychoric import compute_polychorics


@pytest.mark.parametrize("name", ["ability", "verbal", "msatb", "pi20", "anxiety"])
def test_compute_polychorics_matches_lavaan_on_complete_rows(name, read_responses, reference):
    expected = reference(name)["dimensions"]
    polychorics = compute_polychorics(read_responses(name, drop_incomplete=True))
    assert polychorics.matrix[0] == pytest.approx(expected["correlations_of_first_item"], abs=2e-5)
    assert polychorics.compute_eigenvalues() == pytest.approx(expected["eigenvalues"], abs=2e-5)


# eigen(lavCor(x, ordered = names(x), missing = "pairwise")), lavaan 0.7.2
def test_compute_polychorics_matches_lavaan_with_blanks(read_responses):
    eigenvalues = compute_polychorics(read_responses("ability")).compute_eigenvalues()
    assert eigenvalues[:3] == pytest.approx([6.94688, 1.56196, 1.00383], abs=2e-5)


def test_compute_polychorics_matches_lavaan_with_empty_cells(read_responses):
    polychorics = compute_polychorics(read_responses("sat12")[:150])
    eigenvalues = polychorics.compute_eigenvalues()
    assert polychorics.is_on_boundary.any()
    assert eigenvalues[:3] == pytest.approx([8.05513, 3.85812, 2.48721], abs=2e-5)


@given(st.integers(1, 500), st.integers(1, 500))
def test_compute_polychorics_matches_sheppard_formula_at_median_splits(
    concordant_count, discordant_count
):
    patterns = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.int8)
    counts = [concordant_count, discordant_count, discordant_count, concordant_count]
    correlation = compute_polychorics(patterns.repeat(counts, axis=0)).correlations[0]
    expected = np.cos(np.pi * discordant_count / (concordant_count + discordant_count))
    assert correlation == pytest.approx(np.clip(expected, -0.999, 0.999), abs=2e-5)


@given(
    arrays(np.int8, (14, 4), elements=st.integers(BLANK, 3), fill=st.nothing()), st.integers(1, 3)
)
def test_compute_polychorics_negates_correlations_of_reversed_item(responses, max_code):
    responses = responses.clip(max=max_code)
    # These two rows make every pair estimable.
    responses[:2] = [[0], [1]]
    reversed_responses = responses.copy()
    reversed_responses[:, 0] = np.where(responses[:, 0] == BLANK, BLANK, max_code - responses[:, 0])
    polychorics = compute_polychorics(responses)
    reversed_matrix = compute_polychorics(reversed_responses).matrix
    assert polychorics.is_estimable.all()
    assert np.abs(polychorics.correlations).max() < 1
    assert reversed_matrix[0, 1:] == pytest.approx(-polychorics.matrix[0, 1:], abs=1e-4)


def test_compute_polychorics_flags_pair_without_common_respondents(simulate_responses):
    responses = simulate_responses(np.full((4, 1), 0.6), 200)
    responses[:100, 0] = responses[100:, 1] = BLANK
    polychorics = compute_polychorics(responses)
    assert polychorics.is_estimable.tolist() == [False, True, True, True, True, True]
    assert polychorics.counts[2, 2, 0] == 0
    assert (polychorics.counts.sum(axis=(0, 1)) == 200).all()


# eigen(lavCor(x, ordered = names(x), missing = "pairwise")), lavaan 0.7.2
def test_compute_polychorics_matches_lavaan_with_unequal_category_counts(mixed_ratings):
    eigenvalues = compute_polychorics(mixed_ratings).compute_eigenvalues()
    assert eigenvalues[:3] == pytest.approx([4.02411, 0.97557, 0.74584], abs=2e-5)


def test_compute_polychorics_ignores_unused_categories(mixed_ratings):
    spread_codes = np.where(mixed_ratings == BLANK, BLANK, 1 + 2 * mixed_ratings).astype(np.int8)
    expected = compute_polychorics(mixed_ratings).correlations
    assert compute_polychorics(spread_codes).correlations == pytest.approx(expected, abs=1e-5)


def test_compute_polychorics_keeps_duplicate_ratings_inside_boundary():
    polychorics = compute_polychorics(np.arange(5, dtype=np.int8).repeat(40).reshape(-1, 2))
    assert polychorics.is_on_boundary.all()
    assert 0.95 < polychorics.correlations[0] < 0.999
