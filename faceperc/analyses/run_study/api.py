"""`run_study`: steps 0 to 3 of Cho et al. (2015), on one table."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.assess_dimensions.api import assess_dimensions
from faceperc.analyses.assess_dimensions.options import DimensionsOptions
from faceperc.analyses.assess_dimensions.result import DimensionsResult
from faceperc.analyses.calibrate.api import calibrate
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.analyses.detect_dif.api import detect_dif
from faceperc.analyses.detect_dif.options import DifOptions
from faceperc.analyses.explain.api import explain
from faceperc.analyses.explain.options import ExplainOptions
from faceperc.analyses.items.age_routing import check_age_routing
from faceperc.analyses.items.answer_key import build_key_notes, build_option_table
from faceperc.analyses.items.item_fits import get_requested_family
from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.analyses.items.visits import build_visit_notes, select_visits
from faceperc.analyses.options import AUTOMATIC_MODEL
from faceperc.analyses.run_study.covariates import (
    apply_grouping_types,
    build_default_formulas,
    pair_references,
    parse_formulas,
    read_groupings,
)
from faceperc.analyses.run_study.messages import (
    MISSING_GROUP_NOTE,
    STEP_DEFAULTS_NOTE,
    collect_notes,
    format_verdict,
)
from faceperc.analyses.run_study.options import StudyOptions
from faceperc.analyses.run_study.result import StudyResult
from faceperc.analyses.run_study.steps import StepName, StudyStep
from faceperc.analyses.run_study.tables import build_sample_tables, merge_step_tables
from faceperc.base.error_notes import convert_to_note
from faceperc.base.errors import InputError
from faceperc.base.parameters import to_list
from faceperc.base.progress import ignore_progress, scale_progress
from faceperc.base.result import Result
from faceperc.data.groups import Groups
from faceperc.data.sample import Sample

# Each step's part of the progress range.
_PROGRESS_RANGES = {
    StepName.DIMENSIONS: (0.0, 0.25),
    StepName.CALIBRATE: (0.25, 0.5),
    StepName.DIF: (0.5, 0.95),
    StepName.EXPLAIN: (0.95, 1.0),
}


@define_analysis(StudyOptions)
def run_study(table: pd.DataFrame, options: StudyOptions) -> StudyResult:
    """Assess dimensionality, calibrate the items, test for DIF and explain ability.

    These are steps 0 to 3 of Cho et al. (2015). DIF is tested for each `group`, against the
    `reference` at the same index, or by sex if no group is given. Without a `formula`, ability is
    explained by age, sex and the groups. Steps 2 and 3 use the item model of step 1, and step 3
    takes a grouping as groups, against the same `reference`. A step that cannot run gives its
    reason, and the others still run.

    Parameters
    ----------
    table : DataFrame
        The item responses and the covariates, as `read_table` returns them.
    {options}

    Returns
    -------
    StudyResult
        Its tables are those of `assess_dimensions`, `calibrate`, `detect_dif` and `explain`, with
        the prefixes `dimensions_`, `calibrate_`, `dif_` and `explain_`. The main table is
        `calibrate_items`. The DIF tables have the further column `grouping`. `sample_crossed` is
        the paper's Table 1: the sexes, ages and totals within each group of one grouping.

    Raises
    ------
    InputError
        If the table cannot be read, the items cannot be calibrated, or `reference` has more values
        than `group`.

    Examples
    --------
    >>> import faceperc
    >>> study = run_study(faceperc.simulate("cfmt", 200), items="item_19:item_30")
    >>> [step.name for step in study.steps if step.result]
    ['dimensions', 'calibrate', 'dif', 'explain']
    """
    sample = Sample(table, options)
    grouping_names = to_list(options.group) or (["sex"] if sample.has_sex else [])
    references = pair_references(grouping_names, to_list(options.reference))
    groupings = read_groupings(sample, references)
    group_columns = [groups.column for groups in groupings.values()]
    formula_columns = [
        column for formula in parse_formulas(sample, options.formula) for column in formula.columns
    ]
    responses = sample.read_responses([*group_columns, *formula_columns])
    check_age_routing(sample, responses)
    is_selected = select_visits(sample, responses, options.seed)
    usable_items = select_usable_items(
        responses.names, responses.values, is_selected, rating_scale=responses.rating_scale
    )
    family = get_requested_family(options.model, responses, AUTOMATIC_MODEL)
    options = replace(options, model=family.name if family else AUTOMATIC_MODEL)

    # Naming the items gives every step the same ones, whichever other columns it reads.
    step_options = replace(options, items=list(responses.columns))
    dimensions_step = _run_dimensions_step(table, step_options)
    calibration = _run_calibration(table, step_options, dimensions_step)
    step_options = replace(step_options, model=calibration.family.name)
    dif_steps = _run_dif_steps(table, step_options, references)
    formulas = to_list(options.formula) or build_default_formulas(sample, group_columns)
    step_options = replace(step_options, formula=formulas)
    explain_step = _run_explain_step(table, step_options, sample, groupings, references)
    calibration_step = StudyStep(StepName.CALIBRATE, result=calibration)
    steps = (dimensions_step, calibration_step, *dif_steps, explain_step)

    # This reads the ages, which adds to `sample.notes`.
    sample_table, crossed_table = build_sample_tables(
        sample, responses, list(groupings.values()), is_selected
    )
    key_notes = build_key_notes(build_option_table(responses.select_rows(is_selected)))
    shared_notes = (
        *sample.notes,
        *build_visit_notes(sample),
        *usable_items.notes,
        *key_notes,
        STEP_DEFAULTS_NOTE,
    )
    return StudyResult(
        tables=merge_step_tables(steps)
        | ({} if crossed_table.empty else {"sample_crossed": crossed_table}),
        notes=collect_notes(steps, shared_notes),
        verdict=format_verdict(steps, calibration),
        model=calibration.model,
        steps=steps,
        calibration=calibration,
        sample=sample_table,
        shared_notes=shared_notes,
        options=replace(options, group=grouping_names, formula=formulas, progress=ignore_progress),
    )


def _run_dimensions_step(table: pd.DataFrame, options: StudyOptions) -> StudyStep:
    dimensions_options = replace(
        options.convert_to(DimensionsOptions),
        progress=scale_progress(options.progress, *_PROGRESS_RANGES[StepName.DIMENSIONS]),
    )
    return _try_step(StepName.DIMENSIONS, assess_dimensions.run, table, dimensions_options)


def _run_calibration(
    table: pd.DataFrame, options: StudyOptions, dimensions_step: StudyStep
) -> CalibrationResult:
    """Run step 1 with the solution of `dimensions_step`. Its errors end the study."""
    dimensions = dimensions_step.result
    calibration_options = replace(
        options.convert_to(CalibrationOptions),
        model=options.model,
        priors=options.priors,
        checks=True,
        testlets=options.testlets,
        choices=options.choices,
        blocks=options.blocks,
        test=options.test,
        author=options.author,
        factor_solution=dimensions.solution if isinstance(dimensions, DimensionsResult) else None,
        progress=scale_progress(options.progress, *_PROGRESS_RANGES[StepName.CALIBRATE]),
    )
    return calibrate.run(table, calibration_options)


def _run_dif_steps(
    table: pd.DataFrame, options: StudyOptions, references: Mapping[str, object]
) -> list[StudyStep]:
    """Run step 2 for each grouping in `references`, or return one failed step if there is none."""
    if not references:
        return [StudyStep(StepName.DIF, failure=MISSING_GROUP_NOTE)]
    progress = scale_progress(options.progress, *_PROGRESS_RANGES[StepName.DIF])
    steps, step_count = [], len(references)
    for index, (grouping, reference) in enumerate(references.items()):
        dif_options = replace(
            options.convert_to(DifOptions),
            group=grouping,
            reference=reference,
            model=options.model,
            priors=options.priors,
            checks=True,
            progress=scale_progress(progress, index / step_count, (index + 1) / step_count),
        )
        steps.append(_try_step(StepName.DIF, detect_dif.run, table, dif_options, grouping))
    return steps


def _run_explain_step(
    table: pd.DataFrame,
    options: StudyOptions,
    sample: Sample,
    groupings: Mapping[str, Groups],
    references: Mapping[str, object],
) -> StudyStep:
    explain_options = replace(
        options.convert_to(ExplainOptions),
        formula=options.formula,
        categorical=options.categorical,
        numeric=options.numeric,
        model=options.model,
        priors=options.priors,
        progress=scale_progress(options.progress, *_PROGRESS_RANGES[StepName.EXPLAIN]),
    )
    explain_options = apply_grouping_types(explain_options, sample, groupings, references)
    return _try_step(StepName.EXPLAIN, explain.run, table, explain_options)


def _try_step[Options](
    name: StepName,
    run_analysis: Callable[[pd.DataFrame, Options], Result],
    table: pd.DataFrame,
    options: Options,
    grouping: str = "",
) -> StudyStep:
    """Call `run_analysis(table, options)`, and record an `InputError` as the step's failure."""
    try:
        return StudyStep(name, grouping, result=run_analysis(table, options))
    except InputError as error:
        return StudyStep(name, grouping, failure=convert_to_note(error))
