"""The decisions that turn trials into item columns."""

from collections.abc import Mapping
from dataclasses import dataclass

from faceperc.base.formatting import format_count, format_list, format_person_count
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.io.cells import quote_values


@dataclass(frozen=True)
class TrialPlan:
    """How the trials are read.

    Attributes
    ----------
    program : str
        The program that wrote the file, or "".
    response_columns : tuple of str
        The columns that are read.
    loops, skipped_loops : mapping
        The loops that are the test and those that are not, with their numbers of trials.
    identity : str
        What identifies an item, as a phrase.
    trial_count, person_count, practice_count : int
        The numbers of test trials, of people, and of rows that are not test trials.
    """

    program: str
    response_columns: tuple[str, ...]
    loops: Mapping[str, int]
    skipped_loops: Mapping[str, int]
    identity: str
    trial_count: int
    person_count: int
    practice_count: int

    def build_notes(self) -> list[Note]:
        """Describe the plan."""
        texts = [
            f"{self.program + ' export' if self.program else 'One row a trial'}: "
            f"{format_count(self.trial_count, 'trial')} of "
            f"{format_person_count(self.person_count)}, with the responses in "
            f"{quote_values(self.response_columns)}. An item is {self.identity}."
        ]
        if self.practice_count:
            texts.append(
                f"Set aside {format_count(self.practice_count, 'row')} of practice, "
                "instructions or the like."
            )
        if self.skipped_loops:
            texts.append(f"Set aside the loops {format_loops(self.skipped_loops)}.")
        notes = [Note(text, "read", code="trial-layout") for text in texts]
        if len(self.loops) > 1:
            advice = Message(t"If they are not all the test, choose with {Option('loops')}.")
            text = f"Joined the loops {format_loops(self.loops)}."
            notes.append(Note(text, "read", code="trial-loops", advice=advice))
        return notes


@dataclass(frozen=True)
class TrialItems:
    """The item columns that were made from trials.

    `is_ordered` is whether `names` are known to be in the test's order, and `is_named` whether they
    come from a column of item names. `context` holds texts that may name the test's form.
    """

    names: tuple[str, ...]
    is_ordered: bool
    is_named: bool
    context: tuple[str, ...]


def format_loops(loops: Mapping[str, int]) -> str:
    """List loops with their numbers of trials."""
    return format_list((f"'{name}' ({size})" for name, size in loops.items()), 12)
