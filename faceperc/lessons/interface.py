"""The interface between a lesson and its page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.data.sample import SIMULATED_ID_PREFIX
from faceperc.reports.document import Block


@dataclass(frozen=True, kw_only=True, eq=False)
class LessonResult:
    """The outcome of a lesson's simulation. Each lesson's subclass adds what its charts show.

    Attributes
    ----------
    sample
        One row for each simulated person. Columns of true values have the prefix "true_".
    verdict
        What the data show.
    truth
        How that compares with the values that the data were simulated from.
    """

    sample: pd.DataFrame
    verdict: str
    truth: str

    def build_export_table(self) -> pd.DataFrame:
        """Return `sample` with an "id" column first, whose values mark the rows as simulated."""
        ids = [f"{SIMULATED_ID_PREFIX}{number:04}" for number in range(1, len(self.sample) + 1)]
        return self.sample.assign(id=ids)[["id", *self.sample.columns]]


@dataclass(frozen=True)
class Lesson[SettingsT, ResultT: LessonResult]:
    """What a page needs to run a lesson.

    Attributes
    ----------
    name
        The lesson's key in the cache of results, and part of its download's file name.
    simulate
        Computes the result of the given settings, a frozen dataclass. It is deterministic.
    build_blocks
        Builds a result's charts, with the true values if its second argument is true. The page
        shows the verdict under the first block.
    """

    name: str
    simulate: Callable[[SettingsT], ResultT]
    build_blocks: Callable[[ResultT, bool], Sequence[Block]]


def build_response_table(
    responses: Responses, item_names: Sequence[str], theta: Floats
) -> pd.DataFrame:
    """Build a `sample` from `responses`, (people, items), and each person's true `theta`.

    A `BLANK` response becomes a missing value.
    """
    table = pd.DataFrame(responses, columns=list(item_names))
    return table.mask(responses == BLANK).assign(true_theta=theta.round(3))
