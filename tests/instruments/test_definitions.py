"""The definitions and their simulators, against Wang et al. (2020) and Cho et al. (2015)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faceperc import simulate
from faceperc.instruments.definitions import bfrt
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_TABLE


def test_cfmt_parameters_reproduce_published_means():
    nodes, weights = np.polynomial.hermite_e.hermegauss(61)
    total = weights @ CFMT.model.parameters.compute_probabilities(nodes).sum(axis=1) / weights.sum()
    assert total == pytest.approx(54.37, abs=0.005)
    assert ITEM_TABLE.groupby("block")["b"].mean()[3] == pytest.approx(0.25, abs=0.005)


def test_cfmt_items_equal_reference_table(shared):
    reference_items = pd.read_csv(shared / "papers/cfmt_items.csv")
    assert np.array_equal(ITEM_TABLE[["a", "b", "c"]], reference_items[["a", "b", "c"]])


@pytest.mark.parametrize(
    ("age", "female", "expected_se"),
    [(10, 0, 0.245), (8, 1, 0.430), (16, 0, 0.235), (30, 1, 0.434)],
)
def test_compute_covariance_reproduces_worked_standard_errors(age, female, expected_se):
    predictors = np.array([1, 1 / age, female])
    assert np.sqrt(predictors @ bfrt.compute_covariance() @ predictors) == pytest.approx(
        expected_se, abs=0.001
    )


def test_simulate_bfrt_matches_published_sample():
    table = simulate("bfrt", 50_000)
    assert (table["age"] < 18).mean() == pytest.approx(398 / 518, abs=0.01)
    assert (table["sex"] == "female").mean() == pytest.approx(156 / 518, abs=0.01)
    assert table["raw"].mean() == pytest.approx((156 * 43.03 + 362 * 41.20) / 518, abs=0.2)


def test_simulate_cfmt_matches_published_sample():
    table = simulate("cfmt", 20_000)
    assert table["age"].mean() == pytest.approx(23.2, abs=0.3)
    assert table.filter(like="item").sum(axis=1).mean() == pytest.approx(54.29, abs=0.5)


def test_simulate_is_determined_by_seed():
    assert simulate("bfrt", 9).equals(simulate("bfrt", 9))
    assert not simulate("bfrt", 9).equals(simulate("bfrt", 9, seed=1))


def test_cfmt_items_match_blocks_and_targets_in_manual():
    text = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8")
    documented_items = [
        [item, int(block), int(target)]
        for block, first, last, targets in re.findall(
            r"\| (\d) \| (\d+)–(\d+) \| ([\d ]+) \|", text
        )
        for item, target in zip(range(int(first), int(last) + 1), targets.split(), strict=True)
    ]
    assert documented_items == ITEM_TABLE[["item", "block", "target"]].to_numpy().tolist()
