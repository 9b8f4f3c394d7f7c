import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from faceperc.base.arrays import BLANK
from faceperc.dif.categories import merge_sparse_categories


def merge_item(reference_counts, focal_counts):
    """Merge the categories of one item, which has these counts in the two groups."""
    codes = np.arange(len(reference_counts), dtype=np.int8)
    responses = np.concatenate([codes.repeat(reference_counts), codes.repeat(focal_counts)])
    is_focal = np.arange(responses.size) >= sum(reference_counts)
    return merge_sparse_categories(responses[:, np.newaxis], is_focal, np.array([codes.size]))


@pytest.mark.parametrize(
    ("reference_counts", "focal_counts", "expected"),
    [
        ([50, 30, 9, 1], [50, 30, 8, 2], [0, 1, 2, 3]),
        ([50, 30, 9, 3], [50, 30, 8, 0], [0, 1, 2, 2]),
        ([0, 30, 9, 3], [5, 30, 8, 3], [0, 0, 1, 2]),
        ([50, 0, 9, 5], [50, 4, 8, 5], [0, 1, 1, 2]),
        ([500, 300, 90, 4], [20, 10, 5, 1], [0, 1, 2, 2]),
        ([50, 30, 9, 3], [50, 0, 0, 0], [0, 1, 1, 1]),
        ([50, 30, 9, 3], [0, 0, 0, 0], [0, 1, 2, 3]),
    ],
    ids=["rare", "top", "bottom", "middle", "low expected count", "constant", "unanswered"],
)
def test_merge_sparse_categories_joins_rarer_neighbor(reference_counts, focal_counts, expected):
    categories = merge_item(reference_counts, focal_counts)
    assert categories.codes.tolist() == [expected]
    assert categories.category_counts.tolist() == [expected[-1] + 1]


def test_average_points_weights_merged_categories_by_frequency():
    points = merge_item([50, 30, 4, 2], [50, 30, 4, 0]).average_points(np.array([[0.0, 1, 3, 4]]))
    assert points[0, :3] == pytest.approx([0, 1, 3.2])


def test_is_improbably_empty_requires_frequent_category():
    assert merge_item([50, 30, 40], [60, 60, 0]).is_improbably_empty.all()
    assert not merge_item([50, 30, 4], [60, 60, 0]).is_improbably_empty.any()


@given(arrays(np.int8, (24, 3), elements=st.integers(BLANK, 4), fill=st.nothing()))
def test_recode_responses_preserves_order_and_fills_every_category(responses):
    responses[:2], is_focal = 0, np.arange(24) % 2 == 1
    responses[:, 0] = responses[:, 0].clip(max=2)
    categories = merge_sparse_categories(responses, is_focal, np.array([3, 5, 5]))
    recoded = categories.recode_responses(responses)
    assert ((recoded == BLANK) == (responses == BLANK)).all()
    assert set(np.diff(categories.codes).ravel()) <= {0, 1}
    for codes, count in zip(recoded.T, categories.category_counts, strict=True):
        common_codes = set(codes[is_focal]) & set(codes[~is_focal]) - {BLANK}
        assert count == 2 or common_codes == set(range(count))
