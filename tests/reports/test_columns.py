"""Column labels and number formats."""

import pandas as pd
import pytest

from faceperc.instruments.registry import INSTRUMENTS
from faceperc.reports.columns import format_cells, get_column_label
from faceperc.reports.document import Table


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_get_column_label_uses_label_of_each_instrument(name):
    label = get_column_label(Table(pd.DataFrame()), f"{name}_theta_se")
    assert label == f"{INSTRUMENTS[name].label} θ SE"


def test_format_cells_selects_format_by_column_name_unless_overridden():
    frame = pd.DataFrame({"p": [0.0004], "item_p": 0.0004, "standard_score": 99.96, "size": 0.0123})
    cells = format_cells(Table(frame, digits={"item_p": 4}), max_rows=1)
    assert cells == [["< 0.001"], ["0.0004"], ["100.0"], ["0.012"]]


@pytest.mark.parametrize(
    ("column", "expected_cells"),
    [
        ("standard_score", ["< 40", "60.0", "> 160"]),
        ("bfrt_standard_score_lower", ["< 40", "60.0", "> 160"]),
        ("true_score_upper", ["< 40", "60.0", "> 160"]),
        ("t_score", ["< 10", "60.0", "> 90"]),
        ("test_score", ["5", "60", "170"]),
    ],
)
def test_format_cells_limits_scaled_scores(column, expected_cells):
    assert format_cells(Table(pd.DataFrame({column: [5.0, 60, 170]})), 3) == [expected_cells]
