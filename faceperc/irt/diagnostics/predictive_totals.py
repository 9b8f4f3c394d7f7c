"""The observed frequency of each total, against its posterior predictive interval."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Ints, Mask
from faceperc.irt.diagnostics.posterior_predictive import EXTREME_P_VALUE, PredictiveCheck


@dataclass(frozen=True, eq=False)
class TotalFrequencies:
    """The number of people with each total from 0, observed and replicated. Each is (totals,)."""

    observed: Ints
    median: Ints
    lower: Ints
    upper: Ints

    @property
    def is_outside(self) -> Mask:
        """Whether each observed frequency is outside its interval."""
        return (self.observed < self.lower) | (self.observed > self.upper)


def compare_total_frequencies(check: PredictiveCheck) -> TotalFrequencies:
    """Compare the observed totals in `check` with their replications."""
    probabilities = [EXTREME_P_VALUE, 0.5, 1 - EXTREME_P_VALUE]
    lower, median, upper = np.quantile(
        check.total_frequencies, probabilities, axis=0, method="inverted_cdf"
    )
    return TotalFrequencies(check.observed_frequencies, median, lower, upper)
