"""`adapt_norms`: a shift and a scale that move a model to the level of a lab's own controls."""

from dataclasses import replace

import pandas as pd

from faceperc.analyses.adapt_norms import messages, tables
from faceperc.analyses.adapt_norms.controls import find_controls, fit_adaptation, screen_controls
from faceperc.analyses.adapt_norms.options import AdaptOptions
from faceperc.analyses.adapt_norms.result import AdaptationResult
from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.models import require_totals, require_unadapted
from faceperc.analyses.score.api import score
from faceperc.analyses.score.controls import run_lab_check
from faceperc.analyses.score.options import ScoreOptions
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.data.questions import QuestionCollector
from faceperc.data.sample import Sample


@define_analysis(AdaptOptions)
def adapt_norms(table: pd.DataFrame, options: AdaptOptions) -> AdaptationResult:
    """Move a model to the level and the spread of a lab's own controls, and keep its age curve.

    The controls' deviates on the model are normal, with a shift that has the prior N(0, 0.5²) and
    a scale whose log has the prior N(0, 0.25²). Outlying controls are excluded first, and named.
    The adapted model scores by the posterior predictive distribution, with no random draw.

    Parameters
    ----------
    table : DataFrame
        The controls, and any other people, as `score` reads them. It is not modified.
    {options}

    Returns
    -------
    AdaptationResult
        `score` and `save_model` accept it. The table `adaptation` has the shift and the scale with
        their 95% intervals. `cutoffs` counts the people at or beyond each cut-off on the original
        and the adapted model, and `scores` has each row's role in the fit and its scores.

    Raises
    ------
    InputError
        If there are under 5 scored controls, or the model is already adapted.

    Examples
    --------
    >>> controls = pd.DataFrame({"cfmt": [55, 61, 66, 58, 63, 52, 69, 60, 57, 64]})
    >>> adapted = adapt_norms(controls, "cfmt")
    >>> adapted.table["parameter"].tolist()
    ['shift', 'scale']
    """
    score_options = replace(
        options.convert_to(ScoreOptions),
        model=options.model,
        adjust=options.adjust,
        direction=options.direction,
        subset=options.subset,
    )
    sample, collector = Sample(table, options), QuestionCollector()
    with collector.collect_questions():
        scored = score.run(table, score_options)
    with collector.collect_questions():
        is_selected = find_controls(sample, options.controls)
    collector.raise_questions()
    if len(scored.battery) > 1:
        labels = format_list(scores.instrument.label for scores in scored.battery)
        raise InputError(
            t"{Option('model')} must be one test, got {labels}.", code="conflicting-options"
        )
    (original,) = scored.battery
    require_unadapted(original.instrument, "adapt")
    require_totals(original.instrument, "Adapting age norms")

    controls = screen_controls(sample, original, is_selected, keep_outliers=options.keep_outliers)
    adaptation = fit_adaptation(original, controls.is_used)
    metadata = messages.build_metadata(
        original, controls, adaptation, is_simulated=sample.is_simulated
    )
    if original.norm_model and len(columns := scored.plan.measures[0].columns) == 1:
        # The lab's next file is likely to have the same header.
        metadata = replace(metadata, score_column=columns[0])
    model = replace(original.instrument.model, metadata=metadata, retest=())
    model = model.with_adaptation(adaptation)
    (adapted,) = score.run(table, replace(score_options, model=model)).battery

    cutoffs = tables.build_cutoff_table(original, adapted, controls)
    misfits = run_lab_check(adapted, controls.is_used, None).misfits
    return AdaptationResult(
        tables={
            "adaptation": tables.build_adaptation_table(adaptation),
            "cutoffs": cutoffs,
            "scores": tables.build_score_table(original, adapted, controls, sample.ids),
        },
        notes=(
            *messages.iterate_control_notes(original, controls, sample.ids),
            *messages.iterate_model_notes(original, adaptation, misfits),
            *(
                note
                for note in scored.general_notes
                if note.level == "warning" or note.code == "score-direction"
            ),
            *(note for note in scored.notes if note.level == "read"),
        ),
        verdict=messages.format_verdict(original, adaptation, cutoffs),
        model=model,
        histogram=tables.build_control_histogram(original, adapted, controls.is_used),
        source=str(table.attrs.get("source", "")),
    )
