"""The verdict and the notes of `run_study`."""

from collections.abc import Collection, Sequence

from faceperc.analyses.assess_dimensions.result import DimensionsResult
from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.analyses.detect_dif.result import DifResult
from faceperc.analyses.run_study.steps import StudyStep
from faceperc.base.formatting import format_count, format_list, format_signed
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.factor.efa import Dimensionality

STEP_DEFAULTS_NOTE = Note(
    "Each step used its own defaults for the settings that a study does not have.",
    "read",
    code="step-defaults",
    advice=Message("To change one of those, run that step's analysis alone."),
)
MISSING_GROUP_NOTE = Note(
    "There is no sex column.",
    code="missing-option",
    advice=Message(t"Name the groups with {Option('group')}."),
)
_DIMENSIONALITY_CAVEATS = {
    Dimensionality.NONE: "Its items have no common dimension, so those scores mean little.",
    Dimensionality.SEVERAL: "But its items measure more than one thing, which that model ignores.",
}


def collect_notes(steps: Sequence[StudyStep], shared_notes: Collection[Note]) -> tuple[Note, ...]:
    """Collect the verdicts of `steps`, then `shared_notes`, then each step's other notes."""
    verdict_notes = [step.prefix_note(step.verdict_note) for step in steps]
    return (*verdict_notes, *shared_notes, *collect_step_notes(steps, shared_notes))


def collect_step_notes(steps: Sequence[StudyStep], shared_notes: Collection[Note]) -> list[Note]:
    """Collect the notes of `steps` that are not in `shared_notes`, each with its step's title."""
    return [step.prefix_note(note) for step in steps for note in step.select_notes(shared_notes)]


def format_verdict(steps: Sequence[StudyStep], calibration: CalibrationResult) -> str:
    """Format the model and reliability of `calibration`, and the findings of the other `steps`."""
    family = calibration.family
    if not calibration.converged:
        return (
            f"The {family.label} did not converge, so the steps that rest on it should not be used."
        )
    reliability = format_signed(calibration.tables["summary"]["reliability"].item())
    sentences = [
        f"Under the {family.label}, the test's scores have a reliability of {reliability}."
    ]
    if "testlets" in calibration.tables:
        sentences.append("That allows for items that share more than θ (testlets).")
    has_dif: dict[str, bool] = {}
    for step in steps:
        match step.result:
            case DimensionsResult(solution=solution):
                if caveat := _DIMENSIONALITY_CAVEATS.get(solution.dimensionality):
                    sentences.append(caveat)
            case DifResult():
                has_dif[step.grouping_label] = step.result.has_dif
    if labels := [label for label in has_dif if has_dif[label]]:
        sentences.append(f"Some items work differently (DIF) by {format_list(labels)}.")
    if labels := [label for label in has_dif if not has_dif[label]]:
        sentences.append(
            f"No item clearly works differently by {format_list(labels, joiner='or')}."
        )
    if failure_count := sum(step.result is None for step in steps):
        sentences.append(f"{format_count(failure_count, 'step')} could not run on these data.")
    return " ".join(sentences)
