"""Norms for people who differ in predictors other than age and sex.

A profile is one value of each such predictor, and `NormModel.with_profile` gives its norms. A
covariate can have any value, so its profiles lie on a grid, between whose nodes a person's z is
interpolated. The grid depends only on the model, so no score depends on another row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.base.threads import map_in_threads
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import Prediction, compute_percentile_bounds, predict_scores
from faceperc.norms.predictors import SITE, Predictors
from faceperc.norms.sample import NormSample

# Adjacent nodes differ by at most this much in the z of a median score. z is nearly linear there.
MAX_Z_STEP = 0.3
# The effect of a covariate on z is probed at this many ages.
PROBE_AGE_COUNT = 5


@dataclass(frozen=True, eq=False)
class GridNode:
    """The norms of one profile, the `rows` that they bear on, and each row's weight."""

    model: NormModel
    rows: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class ProfileGrid:
    """The nodes that `row_count` people need. A row with a missing predictor has none."""

    model: NormModel
    row_count: int
    nodes: tuple[GridNode, ...] | None
    """None if everyone has the profile of `model`."""

    @classmethod
    def from_predictors(cls, model: NormModel, predictors: Predictors, row_count: int) -> Self:
        """Locate each row of `predictors`, which are those other than age and sex, on the grid."""
        if not predictors:
            return cls(model, row_count, None)
        node_counts = np.array([_count_nodes_per_unit(model, name) for name in predictors])
        positions = np.column_stack(list(predictors.values())) * node_counts
        rows = np.flatnonzero(np.isfinite(positions).all(axis=1))
        lower_nodes, fractions = np.divmod(positions[rows], 1)
        corners = []
        for offsets in product(*((0, 1) if column.any() else (0,) for column in fractions.T)):
            weights = np.where(offsets, fractions, 1 - fractions).prod(axis=1)
            corners.append(np.column_stack([rows, weights, lower_nodes + offsets])[weights > 0])
        entries = np.vstack(corners)
        profiles, codes = np.unique(entries[:, 2:], axis=0, return_inverse=True)
        nodes = (
            GridNode(
                model.with_profile(dict(zip(predictors, values.tolist(), strict=True))),
                entries[codes == code, 0].astype(np.int64),
                entries[codes == code, 1],
            )
            for code, values in enumerate(profiles / node_counts)
        )
        return cls(model, row_count, tuple(nodes))

    @classmethod
    def from_sample(cls, model: NormModel, sample: NormSample) -> Self:
        """Locate the people of `sample` on the grid of `model`."""
        return cls.from_predictors(model, sample.adjustments, len(sample))

    def evaluate(self, function: Callable[[NormModel, Ints | slice], Floats]) -> Floats:
        """Return `function(model, rows)`, (..., rows), for everyone on their own norms."""
        if self.nodes is None:
            return function(self.model, slice(None))
        leading_shape = function(self.model, np.empty(0, np.int64)).shape[:-1]
        values, has_node = (
            np.zeros((*leading_shape, self.row_count)),
            np.zeros(self.row_count, bool),
        )
        node_values = map_in_threads(lambda node: function(node.model, node.rows), self.nodes)
        for node, node_value in zip(self.nodes, node_values, strict=True):
            values[..., node.rows] += node.weights * node_value
            has_node[node.rows] = True
        return np.where(has_node, values, np.nan)

    def predict_scores(self, age: Floats, female: Floats, raw: Floats) -> Prediction:
        """Score everyone on their own norms, as `prediction.predict_scores` does."""
        if self.nodes is None:
            return predict_scores(self.model, age, female, raw)

        def predict_rows(model: NormModel, rows: Ints | slice) -> Floats:
            scores = predict_scores(model, age[rows], female[rows], raw[rows])
            return np.stack([scores.expected, scores.z, scores.z_lower, scores.z_upper])

        return Prediction(*self.evaluate(predict_rows))

    def compute_percentile_bounds(self, age: Floats, female: Floats, raw: Floats) -> Floats:
        """Return the (2, people) percentiles that each score in `raw` spans."""
        return self.evaluate(
            lambda model, rows: (
                compute_percentile_bounds(model, age[rows], female[rows], raw[rows]).T
            )
        )


def _count_nodes_per_unit(model: NormModel, predictor: str) -> int:
    """Return the nodes from 0 to 1 of `predictor`. Every whole number, so every code, is one."""
    if predictor == SITE:
        return 1
    ages = np.linspace(*model.groups[0].age_range, PROBE_AGE_COUNT)
    reference, shifted = (
        model.with_profile(profile).compute_group_parameters(ages, 0, use_posterior_mean=True)
        for profile in ({}, {predictor: 1.0})
    )
    medians = model.family.compute_quantile(reference, np.zeros((1, 1)))
    return 1 + int(np.abs(model.family.compute_z(shifted, medians)).max() / MAX_Z_STEP)
