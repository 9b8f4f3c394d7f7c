"""The report of a study: the verdicts, each step's own sections, and the methods."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from faceperc.analyses.assess_dimensions.result import DimensionsResult
from faceperc.analyses.calibrate.result import DEFAULT_TEST_NAME, CalibrationResult
from faceperc.analyses.detect_dif.result import DifResult
from faceperc.analyses.run_study.messages import collect_step_notes
from faceperc.analyses.run_study.result import StudyResult
from faceperc.analyses.run_study.steps import StudyStep
from faceperc.base.result import Note, Result
from faceperc.reports import document
from faceperc.reports.builders import calibration, dif, dimensions, item_fit
from faceperc.reports.builders.study_methods import build_methods_blocks
from faceperc.reports.builders.study_sample import build_sample_blocks
from faceperc.reports.document import Block, Document, Facts, Heading, Notes, Section, Text

PAPER_COUNTERPARTS: Mapping[Callable[..., Sequence[Block]], str] = {
    dimensions.build_factor_count_blocks: "Table 2",
    dimensions.build_loading_table_blocks: "Table 3",
    calibration.build_item_blocks: "Table 4",
    item_fit.build_fit_blocks: "Figure 2",
    calibration.build_precision_blocks: "Figure 3",
    calibration.build_score_blocks: "Figure 4",
    dif.build_item_test_blocks: "Table 5",
}
"""The table or figure of Cho et al. (2015) that corresponds to each section, by its builder."""


def build_document(result: StudyResult) -> Document:
    """Build the report of `result`. It opens with every verdict, like the paper's Figure 1."""
    test_name = result.model.metadata.test
    step_notes = collect_step_notes(result.steps, result.shared_notes)
    warnings = [note for note in step_notes if note.level == "warning"]
    step_sections = [
        Section(step.title, partial(_build_step_blocks, step, result.shared_notes))
        for step in result.steps
    ]
    is_unnamed = test_name == DEFAULT_TEST_NAME
    return Document(
        "Psychometric study" if is_unnamed else f"{test_name}: psychometric study",
        calibration.build_document(result.calibration).subtitle,
        [
            Text(result.verdict, is_lead=True),
            Facts([(step.title, step.verdict) for step in result.steps]),
            Notes([*result.shared_notes, *warnings]),
        ],
        [
            Section("Sample", partial(build_sample_blocks, result)),
            *step_sections,
            Section("Methods", partial(build_methods_blocks, result)),
        ],
    )


def _build_step_blocks(step: StudyStep, shared_notes: Sequence[Note]) -> list[Block]:
    """Flatten the report of `step` into one section, without `shared_notes`."""
    if step.result is None:
        return [Notes([step.verdict_note])]
    step_document = document.build_document(step.result)
    step_notes = step.select_notes(shared_notes)
    blocks: list[Block] = [
        replace(block, notes=[note for note in block.notes if note in step_notes])
        if isinstance(block, Notes)
        else block
        for block in step_document.opening
    ]
    for section in _list_annotated_sections(step.result) or step_document.sections:
        blocks += [Heading(section.title), *section.build()]
    return blocks


def _list_annotated_sections(result: Result) -> list[Section]:
    """List the sections of `result` with their counterparts, or none if the paper has none."""
    match result:
        case DimensionsResult():
            return _annotate_sections(result, dimensions.list_sections())
        case CalibrationResult():
            return _annotate_sections(result, calibration.list_sections(result))
        case DifResult():
            return _annotate_sections(result, dif.list_sections(result))
    return []


def _annotate_sections[StepResult: Result](
    result: StepResult, builders: Iterable[tuple[str, Callable[[StepResult], Sequence[Block]]]]
) -> list[Section]:
    """Bind each of `builders` to `result`, and append its counterpart to its title."""
    sections = []
    for title, build_blocks in builders:
        counterpart = PAPER_COUNTERPARTS.get(build_blocks)
        suffix = f" (the paper's {counterpart})" if counterpart else ""
        sections.append(Section(title + suffix, partial(build_blocks, result)))
    return sections
