"""One step of a study, with its result or its failure."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

from faceperc.analyses.detect_dif.result import DifResult
from faceperc.analyses.explain.result import ExplainResult
from faceperc.analyses.items.wording import get_wording
from faceperc.base.result import Note, Result


class StepName(StrEnum):
    """The steps in order. Each value is the step's command, and the prefix of its tables."""

    DIMENSIONS = "dimensions"
    CALIBRATE = "calibrate"
    DIF = "dif"
    EXPLAIN = "explain"

    def __repr__(self) -> str:
        # The manual documents a step's name as a string.
        return repr(self.value)


_STEP_TITLES = {
    StepName.DIMENSIONS: "Step 0: dimensions",
    StepName.CALIBRATE: "Step 1: item model",
    StepName.DIF: "Step 2: DIF",
    StepName.EXPLAIN: "Step 3: explaining {trait}",
}


@dataclass(frozen=True, eq=False)
class StudyStep:
    """One analysis of a study.

    Attributes
    ----------
    name : StepName
        Equal to "dimensions", "calibrate", "dif" or "explain".
    grouping : str
        The `group` option of a DIF step, and otherwise "".
    result : Result or None
        The analysis's own result, or None if it could not run.
    failure : Note or None
        The cause and the remedy, if it could not run.
    """

    name: StepName
    grouping: str = ""
    result: Result | None = None
    failure: Note | None = None

    @property
    def reason(self) -> str:
        """The cause of the failure, which names no option or command, or "" if the step ran."""
        if self.failure is None:
            return ""
        return self.failure.text or "Its settings do not suit these data."

    @property
    def grouping_label(self) -> str:
        """The grouping as a sentence names it: "age:20" is "age (cut at 20)"."""
        # A column's own name can contain a colon.
        is_cut = isinstance(self.result, DifResult) and self.result.column != self.grouping
        column, _, cut_point = self.grouping.rpartition(":")
        return f"{column} (cut at {cut_point})" if is_cut and column else self.grouping

    @property
    def title(self) -> str:
        """The heading, such as "Step 2: DIF by sex"."""
        trait = (
            get_wording(self.result.family).trait
            if isinstance(self.result, ExplainResult)
            else "ability"
        )
        title = _STEP_TITLES[self.name].format(trait=trait)
        return title + (f" by {self.grouping_label}" if self.grouping else "")

    @property
    def verdict(self) -> str:
        """The result's verdict, or the cause of the failure."""
        return self.result.verdict if self.result else f"Not run. {self.reason}"

    @property
    def verdict_note(self) -> Note:
        """The verdict as a note, which is a warning with the remedy if the step did not run."""
        if self.failure is None:
            return Note(self.verdict)
        return replace(self.failure, text=self.verdict, level="warning")

    def prefix_note(self, note: Note) -> Note:
        """Return `note` with this step's title before its text."""
        return replace(note, text=f"{self.title}. {note.text}")

    def select_notes(self, shared_notes: Collection[Note]) -> list[Note]:
        """Select the result's notes, except `shared_notes` and those on how the table was read."""
        notes = self.result.notes if self.result else ()
        return [note for note in notes if note not in shared_notes and note.level != "read"]
