import pickle

import numpy as np
import pandas as pd
import pytest

import faceperc
from faceperc import InputError, assess_dimensions
from faceperc.base.progress import CancelledError
from faceperc.reports.document import Chart, Table, build_document


def simulate_table(loadings, person_count=800):
    """Simulate a normal-ogive model with `loadings` on uncorrelated factors, and thresholds 0."""
    rng = np.random.default_rng(0)
    common_parts = rng.standard_normal((person_count, loadings.shape[1])) @ loadings.T
    unique_sds = np.sqrt(1 - np.square(loadings).sum(axis=1))
    latent_responses = common_parts + rng.standard_normal(common_parts.shape) * unique_sds
    return pd.DataFrame((latent_responses > 0).astype(int)).add_prefix("q")


def assert_tables_equal(result, expected):
    assert list(result.tables) == list(expected.tables)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table)


@pytest.fixture(scope="module")
def cfmt_result():
    return assess_dimensions(faceperc.simulate("cfmt", 400), max_factors=3, factors=3)


def test_assess_dimensions_matches_lavaan_and_notes_indefinite_matrix(shared, reference):
    result = assess_dimensions(faceperc.read_table(shared / "data/verbal.csv"), max_factors=3)
    expected = reference("verbal")["dimensions"]
    expected_chi_squares = [fit["chisq.scaled"] for fit in expected["wlsmv"]]
    assert result.table["chi_square"].tolist() == pytest.approx(expected_chi_squares, rel=1e-4)
    eigenvalues = result.tables["eigenvalues"]["eigenvalue"].tolist()
    assert eigenvalues == pytest.approx(expected["eigenvalues"], abs=1e-4)
    assert any("not positive definite" in note.text for note in result.notes)
    assert result.verdict.startswith("One dimension dominates")


@pytest.mark.parametrize(
    ("loadings", "verdict", "factor_columns"),
    [
        (np.full((10, 1), 0.7), "One dimension is enough", ["factor_1"]),
        (
            np.kron(np.eye(2), np.full((5, 1), 0.8)),
            "One dimension is not",
            ["factor_1", "factor_2"],
        ),
        (np.zeros((10, 1)), "No common dimension", ["factor_1"]),
    ],
)
def test_assess_dimensions_reports_simulated_dimensionality(loadings, verdict, factor_columns):
    result = assess_dimensions(simulate_table(loadings), max_factors=3)
    assert result.verdict.startswith(verdict)
    assert list(result.tables["loadings"]) == ["item", *factor_columns, "communality"]


def test_assess_dimensions_reports_one_dimension_for_short_lsat(shared):
    result = assess_dimensions(faceperc.read_table(shared / "data/lsat7.csv"))
    assert result.verdict.startswith("One dimension stands out")


def test_assess_dimensions_warns_of_reversed_item_and_heywood_case():
    table = simulate_table(np.full((8, 1), 0.45))
    table["q0"] = (table.drop(columns="q0").sum(axis=1) > 3).astype(int)
    table["q7"] = 1 - table["q7"]
    notes = assess_dimensions(table, factors=1).notes
    warnings = [note.text for note in notes if note.level == "warning"]
    assert any(text.startswith("Heywood cases with 1 factor: q0.") for text in warnings)
    assert any(text.startswith("Running against the other items: q7.") for text in warnings)


def test_assess_dimensions_aligns_item_design_after_dropping_rare_items(cfmt_result):
    loadings = cfmt_result.tables["loadings"].set_index("item")
    assert "item_1" not in loadings.index
    assert ("rare-items", "keep_rare") in [
        (note.code, note.parameter) for note in cfmt_result.notes
    ]
    assert loadings.loc["item_23", ["block", "target"]].tolist() == [2, 1]
    assert cfmt_result.tables["factor_correlations"]["factor"].tolist() == ["specific_1"]


def test_build_document_shows_every_loading_with_asterisks(cfmt_result):
    _, blocks, (table,) = (section.build() for section in build_document(cfmt_result).sections)
    cells = pd.concat(block.datasets["cells"] for block in blocks if isinstance(block, Chart))
    loading_tests = cfmt_result.tables["loading_tests"]
    salient_count = (loading_tests["significant"] & loading_tests["salient"]).sum()
    assert len(cells) == len(loading_tests)
    assert cells["text"].str.endswith("**").sum() == salient_count
    assert "Block 2, target 1: item_23" in set(cells["row"])
    assert isinstance(table, Table)
    assert table.frame["general_mark"].isin(["", "*", "**"]).all()


@pytest.mark.slow
def test_write_report_names_rotation(cfmt_result, tmp_path):
    faceperc.write_report(cfmt_result, tmp_path / "report.html")
    assert "bi-geomin" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_assess_dimensions_is_cancellable_until_cached():
    def cancel_analysis(step, fraction):
        raise CancelledError

    table = simulate_table(np.full((6, 1), 0.5))
    with pytest.raises(CancelledError):
        assess_dimensions(table, progress=cancel_analysis)
    fitted_result = assess_dimensions(table)
    cached_result = assess_dimensions(table, progress=cancel_analysis)
    assert_tables_equal(cached_result, fitted_result)
    assert cached_result.notes == fitted_result.notes


def test_dimensions_result_can_be_pickled(cfmt_result):
    restored_result = pickle.loads(pickle.dumps(cfmt_result))
    assert_tables_equal(restored_result, cfmt_result)
    assert restored_result.solution.dimensionality is cfmt_result.solution.dimensionality


@pytest.mark.parametrize("options", [{"max_factors": 0}, {"max_factors": 11}, {"factors": 0}])
def test_assess_dimensions_rejects_factor_count_out_of_range(options):
    with pytest.raises(InputError, match="from 1 to 10"):
        assess_dimensions(simulate_table(np.full((6, 1), 0.5)), **options)
