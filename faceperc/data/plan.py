"""The `ReadPlan`: every decision about a table that could change a score."""

from dataclasses import dataclass

from faceperc.base.result import Note
from faceperc.data.age_plan import AgePlan
from faceperc.data.measures import MeasurePlan
from faceperc.data.segments import Segments
from faceperc.data.sexes import SexPlan
from faceperc.data.trials.plan import TrialPlan


@dataclass(frozen=True)
class ReadPlan:
    """Each decision was stated by the user, or follows unambiguously from the evidence.

    Attributes
    ----------
    id_column : str or None
        The column of person IDs.
    trials : TrialPlan or None
        With one row a trial: the program, the loops of the test, and what identifies an item.
    measures : tuple of MeasurePlan
        For each test: its columns, their unit, which is which item, and what a blank means.
    ages : tuple of Segment
        For each group of stacked files: the columns of the age, its unit and the date order.
    sex : SexPlan or None
        The column of sex, and the meaning of each label.
    lower_is_better : bool
        For a norm sample, the direction of the score.
    """

    id_column: str | None
    trials: TrialPlan | None = None
    measures: tuple[MeasurePlan, ...] = ()
    ages: Segments[AgePlan] = ()
    sex: SexPlan | None = None
    lower_is_better: bool = False

    @property
    def person_columns(self) -> set[str]:
        """The columns of the totals, the age and the sex."""
        columns = {self.sex.column} if self.sex else set()
        for segment in self.ages:
            columns |= {*segment.plan.columns, *(segment.plan.dates or ())}
        return columns.union(
            *(segment.plan.columns for measure in self.measures for segment in measure.totals)
        )

    def build_notes(self) -> list[Note]:
        """Describe the plan."""
        notes = self.trials.build_notes() if self.trials else []
        if self.id_column:
            notes.append(Note(f"ID: column '{self.id_column}'.", "read", code="id-column"))
        notes += [note for measure in self.measures for note in measure.build_notes()]
        notes += [
            Note(segment.plan.format_description(), "read", code="age-column")
            for segment in self.ages
        ]
        if self.sex:
            notes.append(Note(self.sex.format_description(), "read", code="sex-column"))
        return notes
