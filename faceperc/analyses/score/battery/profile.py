"""Each person's profile: their low scores, their composite and their differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from faceperc.analyses.score.battery.margins import Margins
from faceperc.analyses.score.cutoffs import ResolvedCutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.stats.battery import (
    Correlations,
    attenuate_correlations,
    compute_composite,
    compute_count_base_rates,
    compute_count_tails,
    compute_difference_base_rates,
    group_rows,
)
from faceperc.stats.score_scales import STANDARD_SCALE


@dataclass(frozen=True, eq=False)
class Profile:
    """The joint results of the tests in `battery`. A base rate is a proportion of typical people.

    Whatever needs a correlation that is NaN in `correlations` is NaN.
    """

    battery: Sequence[InstrumentScores]
    margins: Margins
    correlations: Correlations

    @property
    def cutoffs(self) -> Sequence[ResolvedCutoff]:
        """The cut-offs, which are in SDs and so the same on every test."""
        return self.battery[0].cutoffs

    @property
    def has_stated_correlations(self) -> bool:
        """Whether the correlations, if any, are the user's and not estimates from controls."""
        return bool(np.isinf(self.correlations.counts).all())

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The indices of each pair of tests."""
        return list(combinations(range(len(self.battery)), 2))

    @cached_property
    def is_present(self) -> Mask:
        """(people, tests): whether each score is part of the profile."""
        return np.isfinite(self.margins.z)

    @cached_property
    def test_counts(self) -> Ints:
        """The number of each person's scores that are part of the profile."""
        return np.asarray(self.is_present.sum(axis=1))

    @cached_property
    def counts(self) -> Floats:
        """(cut-offs, people): the number of scores at or beyond it, or NaN with under two tests."""
        return np.where(self.test_counts > 1, self.margins.is_beyond.sum(axis=2), np.nan)

    @cached_property
    def count_base_rates(self) -> Floats:
        """(cut-offs, people): the base rate of `counts` or more, on the same tests."""
        base_rates = np.full(self.counts.shape, np.nan)
        for index, is_beyond in enumerate(self.margins.is_beyond):
            for rows, proportions, correlations in self._iterate_populations(index):
                base_rates[index, rows] = compute_count_base_rates(
                    is_beyond[rows], self.is_present[rows], proportions, correlations
                )
        return base_rates

    @cached_property
    def composite(self) -> Floats:
        """The deviate of the equally weighted sum of each person's scores."""
        composite = np.full(len(self.test_counts), np.nan)
        for rows, correlations in self._norm_groups:
            composite[rows] = compute_composite(self._unit_z[rows], correlations)
        return composite

    def compute_differences(self, first: int, second: int) -> tuple[Floats, Floats]:
        """Return everyone's standard score on `first` less that on `second`, and its base rate."""
        base_rates = np.full(len(self.test_counts), np.nan)
        for rows, correlations in self._norm_groups:
            base_rates[rows] = self._compute_base_rates(rows, first, second, correlations)
        z = self.margins.z
        return STANDARD_SCALE.sd * (z[:, first] - z[:, second]), base_rates

    def iterate_person_base_rates(self, row: int) -> Iterator[tuple[int, int, float]]:
        """Yield each pair of the tests that `row` has, with the base rate of their difference."""
        rows, correlations = np.array([row]), self._get_row_correlations(row)
        for first, second in combinations(np.flatnonzero(self.is_present[row]).tolist(), 2):
            yield first, second, self._compute_base_rates(rows, first, second, correlations)[0]

    def compute_expected_tails(self, cutoff_index: int, is_included: Mask) -> Floats:
        """Return the base rates of 0, 1, … or more among `is_included`, who have every test."""
        tails = np.zeros(len(self.battery) + 1)
        for rows, proportions, correlations in self._iterate_populations(cutoff_index):
            if not correlations.is_valid:
                return tails + np.nan
            if person_count := is_included[rows].sum():
                tails += person_count * compute_count_tails(correlations.matrix, proportions)
        return tails / max(int(is_included.sum()), 1)

    @cached_property
    def _unit_z(self) -> Floats:
        return self.margins.z / self.margins.sds

    @cached_property
    def _is_normed_together(self) -> Mask:
        """(tests, tests): whether two tests cite one source, and so are taken to share a sample."""
        metadata = [scores.instrument.model.metadata for scores in self.battery]
        return np.array(
            [[a.has_source and a.author == b.author for a in metadata] for b in metadata]
        )

    @cached_property
    def _norm_groups(self) -> list[tuple[Ints, Correlations]]:
        """The rows whose norm samples have the same sizes, each with their correlations."""
        groups = group_rows(self.margins.norm_counts)
        return [(rows, self._get_row_correlations(rows[0])) for rows in groups]

    def _get_row_correlations(self, row: int) -> Correlations:
        norm_counts = self.margins.norm_counts[row]
        return attenuate_correlations(self.correlations, norm_counts, self._is_normed_together)

    def _iterate_populations(
        self, cutoff_index: int
    ) -> Iterator[tuple[Ints, Floats, Correlations]]:
        """Yield the rows that share their proportions beyond a cut-off and their correlations."""
        for rows, correlations in self._norm_groups:
            proportions = np.nan_to_num(self.margins.proportions[cutoff_index, rows])
            for indices in group_rows(proportions):
                yield rows[indices], proportions[indices[0]], correlations

    def _compute_base_rates(
        self, rows: Ints, first: int, second: int, correlations: Correlations
    ) -> Floats:
        tests = np.array([first, second])
        sds = self.margins.sds[first], self.margins.sds[second]
        z = self._unit_z[np.ix_(rows, tests)]
        return compute_difference_base_rates(z, 0, 1, correlations.select_tests(tests), sds)
