"""The result of `score`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.battery.profile import Profile
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.tables import select_identifiers
from faceperc.analyses.score.visit_changes import Changes
from faceperc.analyses.score.visits import Visits, format_test_dates
from faceperc.base.arrays import Mask
from faceperc.base.result import Note, Result
from faceperc.data.plan import ReadPlan

_SUMMARY_COLUMNS = (
    "age_used",
    "age_unit",
    "score_used",
    "expected",
    "theta",
    "theta_se",
    "standard_score",
    "percentile",
)
_PAIR_SUMMARY_COLUMNS = ("score_used", "standard_score", "percentile", "reason")
_PROFILE_DETAIL_COLUMNS = ("test_count", "profile_reason")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScoreResult(Result):
    """People's scores on one test or several.

    Attributes
    ----------
    findings : tuple of str
        The parts of `verdict`: each test's finding, followed by its lab check's.
    battery : tuple of InstrumentScores
        The scores on each test.
    people : DataFrame
        Each row's `id`, and where known its `group`, `examiner`, `birth` and `tested`.
    general_notes : tuple of Note
        The notes that hold for everyone, which each person's report repeats.
    score_columns : tuple of str
        The columns of `table` that scoring appended to the input.
    comparison_columns : tuple of str
        Those of `score_columns` that compare a test with its retest or with the other tests.
    has_lab_check : bool
        Whether the norms were checked against controls.
    is_simulated : bool
        Whether the input was simulated.
    plan : ReadPlan
        How the input was read.
    profile : Profile or None
        With several tests, each row's composite, low scores and differences.
    visits : Visits or None
        The rows of each person, if any person has several visits.
    changes : Changes or None
        The changes between visits, or to a retest.
    """

    kind = "scores"

    findings: tuple[str, ...]
    battery: tuple[InstrumentScores, ...]
    people: pd.DataFrame
    general_notes: tuple[Note, ...]
    score_columns: tuple[str, ...]
    comparison_columns: tuple[str, ...]
    has_lab_check: bool
    is_simulated: bool
    plan: ReadPlan
    profile: Profile | None = None
    visits: Visits | None = None
    changes: Changes | None = None

    @property
    def person_count(self) -> int:
        """The number of people, each of whom may have several rows."""
        return self.visits.person_count if self.visits else len(self.people)

    @property
    def summary(self) -> pd.DataFrame:
        """Each person's ID and headline scores, or all the score columns of a single person."""
        columns = self.table[self._list_summary_columns()]
        # Everyone has zero low scores or more, so that base rate says nothing.
        for name in columns.columns[columns.columns.str.endswith("_base_rate")]:
            columns[name] = columns[name].mask(columns[name] == 100)
        if self.visits and "age_used" not in columns:
            columns.insert(0, "age", self.visits.age)
        if self.visits and self.visits.is_dated.any():
            columns.insert(0, "tested", format_test_dates(self.people, np.arange(len(columns))))
        columns = columns.dropna(axis="columns", how="all")
        return pd.concat([select_identifiers(self.people), columns], axis="columns")

    @property
    def is_scored(self) -> Mask:
        """Whether each person has a score on any test."""
        return np.asarray(np.any([scores.is_scored for scores in self.battery], axis=0))

    def get_person_values(self, row: int, prefix: str = "") -> dict[str, Any]:
        """Return the score columns of `row` by name, with a test's `prefix` removed."""
        values = self.table[list(self.score_columns)].iloc[row]
        own_values = {
            str(name).removeprefix(prefix): value
            for name, value in values.items()
            if str(name).startswith(prefix)
        }
        return {str(name): value for name, value in values.items()} | own_values

    def _list_summary_columns(self) -> list[str]:
        if len(self.people) == 1:
            return list(self.score_columns)
        if len(self.battery) > 1:
            is_pair = len(self.battery) == 2
            suffixes = _PAIR_SUMMARY_COLUMNS if is_pair else ("standard_score",)
            names = [scores.prefix + name for scores in self.battery for name in suffixes]
            joint_names = (n for n in self.comparison_columns if n not in _PROFILE_DETAIL_COLUMNS)
            return [*names, *joint_names]
        (scores,) = self.battery
        names = [name for name in _SUMMARY_COLUMNS if name in self.score_columns]
        if scores.has_item_norms:
            names += ["standard_score_lower", "standard_score_upper"]
        if scores.has_poor_fit is not None and scores.has_poor_fit.any():
            names.append("total_percentile")
        return [*names, *scores.probability_columns, *self.comparison_columns, "caution", "reason"]
