"""Equally spaced nodes over θ, as fine as the narrowest posterior needs.

The trapezoid rule with step h misses a normal posterior of SD s by about 2 exp(−2π² s² / h²).
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats

# The step in SDs of the narrowest posterior: an error near 1e-5 there, and far less elsewhere.
STEP_IN_SDS = 1.25
# Short tests have wide posteriors, but the nodes must still resolve their item curves.
MAX_STEP = 0.4
# How many SDs the nodes extend beyond the most extreme prior mean.
RANGE_IN_SDS = 6.0
# Bounds the time of a fit whose slopes diverge.
MAX_NODES = 401
# Nodes are reused until the requirement exceeds them by this proportion, so they seldom change.
REUSE_TOLERANCE = 0.12


@dataclass(frozen=True)
class QuadratureRequirement:
    """The range to cover, and the greatest posterior precision (1 / variance) within it."""

    lower: float
    upper: float
    precision: float

    @property
    def step(self) -> float:
        """The largest distance between nodes that is accurate enough."""
        accurate_step: float = min(MAX_STEP, STEP_IN_SDS / self.precision**0.5)
        return max(accurate_step, (self.upper - self.lower) / (MAX_NODES - 1))

    def build_nodes(self) -> Floats:
        """Return nodes that meet the requirement."""
        step_count = int(np.ceil((self.upper - self.lower) / self.step))
        return np.linspace(self.lower, self.upper, step_count + 1)

    def is_met_by(self, nodes: Floats) -> bool:
        """Return whether `nodes` meet the requirement to within `REUSE_TOLERANCE`."""
        margin = REUSE_TOLERANCE * RANGE_IN_SDS
        is_covered = nodes[0] <= self.lower + margin and nodes[-1] >= self.upper - margin
        return bool(is_covered and nodes[1] - nodes[0] <= self.step * (1 + REUSE_TOLERANCE))
