import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from faceperc.irt.diagnostics.cell_merging import EXPECTED, merge_sparse_cells


def test_merge_sparse_cells_joins_sparse_total_to_neighbour_with_fewer_people():
    sizes, probabilities = (
        np.array([[10], [4], [20]]),
        np.array([[0.5, 0.5], [0.9, 0.1], [0.5, 0.5]]),
    )
    table = np.stack([sizes * [0.5, 0.5], sizes * probabilities], axis=1)
    assert_allclose(merge_sparse_cells(table)[:, EXPECTED], [[8.6, 5.4], [10, 10]])


@given(st.integers(0, 2**32), st.integers(2, 7), st.integers(1, 30))
def test_merge_sparse_cells_keeps_every_count_and_leaves_no_sparse_cell(seed, width, row_count):
    generator = np.random.default_rng(seed)
    sizes = generator.geometric(0.15, row_count) - 1
    probabilities = generator.dirichlet(np.ones(width), row_count)
    table = np.stack(
        [generator.multinomial(sizes, probabilities), sizes[:, None] * probabilities], 1
    )
    merged = merge_sparse_cells(table)
    assert_allclose(merged.sum(axis=(0, 2)), sizes.sum())
    assert_allclose(*merged.sum(axis=2).T)
    expected = merged[:, EXPECTED]
    assert len(merged) <= 1 or (expected[expected > 0] >= 1).all()
