"""The result of `run_study`."""

from dataclasses import dataclass, replace
from typing import Self, override

import pandas as pd

from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.analyses.model_result import ModelResult
from faceperc.analyses.run_study.options import StudyOptions
from faceperc.analyses.run_study.steps import StudyStep
from faceperc.base.result import Note, Result
from faceperc.irt.model import ItemModel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StudyResult(ModelResult[ItemModel]):
    """The results of all steps of a study. `model` is that of the calibration.

    Attributes
    ----------
    steps : tuple of StudyStep
        Each step's `name`, `title`, `verdict` and `result`, with one DIF step a grouping.
    calibration : CalibrationResult
        The result of step 1.
    sample : DataFrame
        The size, totals and ages of the whole sample and of each group.
    shared_notes : tuple of Note
        The notes that belong to no one step.
    options : StudyOptions
        The options that reproduce the study, with `group` and `formula` resolved, and without the
        progress callback.
    """

    kind = "study"

    steps: tuple[StudyStep, ...]
    calibration: CalibrationResult
    sample: pd.DataFrame
    shared_notes: tuple[Note, ...]
    options: StudyOptions

    def find_result[StepResult: Result](self, result_class: type[StepResult]) -> StepResult | None:
        """Find the first step's result that is a `result_class`, or None if no such step ran."""
        results = (step.result for step in self.steps)
        return next((result for result in results if isinstance(result, result_class)), None)

    @override
    def rename_model(self, test: str, author: str) -> Self:
        """Set `test` and `author` in the model, in the calibration and in the options."""
        calibration = self.calibration.rename_model(test, author)
        options = replace(self.options, test=test, author=author)
        return replace(self, model=calibration.model, calibration=calibration, options=options)

    @property
    def summary(self) -> pd.DataFrame:
        """The sample table, as no step's table represents the whole study."""
        return self.sample
