"""`detect_dif`: differential item functioning. Step 2 of Cho et al. (2015)."""

import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.detect_dif import inputs, messages
from faceperc.analyses.detect_dif.checks import check_groups
from faceperc.analyses.detect_dif.contrasts import fit_group_contrasts, fit_trend_contrast
from faceperc.analyses.detect_dif.options import DifOptions
from faceperc.analyses.detect_dif.result import DifResult
from faceperc.analyses.detect_dif.tables import build_dif_tables
from faceperc.analyses.items.age_routing import check_age_routing
from faceperc.analyses.items.answer_key import build_key_notes, build_option_table
from faceperc.analyses.items.item_fits import resolve_family
from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.analyses.items.visits import build_visit_notes, select_visits
from faceperc.base.arrays import BLANK
from faceperc.base.progress import scale_progress
from faceperc.data.groups import Groups
from faceperc.data.sample import Sample
from faceperc.dif.decision import has_dif
from faceperc.dif.findings import DifSettings

# The fraction of the progress that the contrasts take if the checks follow them.
CONTRAST_PROGRESS_WITH_CHECKS = 0.8


@define_analysis(DifOptions)
def detect_dif(table: pd.DataFrame, options: DifOptions) -> DifResult:
    """Test each item for differential item functioning between groups, or along a number.

    Each focal group is calibrated together with the `reference`, with its own mean and variance.
    An item is flagged if two of Lord's χ², Raju's z and the likelihood ratio are significant (Cho
    et al., 2015), after purification of the anchors or against the given `anchors`. With `along`,
    it is flagged by a score test. `model` defaults to the GRM for ratings, and otherwise to
    "auto": the model that `run_study` selects, or with `free_guessing` the 3PL. Of rows with one
    ID, one is drawn with `seed`.

    Between groups, binary items also get the Mantel–Haenszel test and its ETS class, which flag
    nothing. In ratings, a category that one group lacks is merged with a neighbour.

    Parameters
    ----------
    table : DataFrame
        Item responses, and the column that `group` or `along` names.
    {options}

    Returns
    -------
    DifResult
        With the tables `items`, `groups`, `impact`, `parameters` and `test_curves`. `checks` with
        `group` adds `within`.

    Raises
    ------
    InputError
        If the responses cannot be read, not exactly one of `group` and `along` is given, the
        options conflict, or the groups are too small or have too few items in common.

    Examples
    --------
    >>> import faceperc
    >>> result = detect_dif(faceperc.simulate("cfmt", 400), group="sex", purify=False)
    >>> result.tables["groups"]["group"].tolist()
    ['female', 'male']
    """
    inputs.validate_contrast_options(options)
    sample = Sample(table, options)
    variable, is_included = inputs.read_dif_variable(sample, options)
    data = sample.read_responses([variable.column])
    required_family = inputs.get_required_family(options, data)
    check_age_routing(sample, data)
    is_selected = select_visits(sample, data, options.seed, is_included)
    notes = [*sample.notes, *build_visit_notes(sample)]
    notes += build_key_notes(build_option_table(data.select_rows(is_selected)))
    notes += messages.build_exclusion_notes(variable.column, is_included[is_selected])
    if isinstance(variable, Groups):
        has_answer = is_selected & (data.values.max(axis=1) != BLANK)
        variable, group_notes = inputs.drop_small_groups(
            variable, has_answer, is_reference_specified=options.reference is not None
        )
        is_included = variable.codes >= 0
        notes += group_notes
    usable = select_usable_items(
        data.names, data.values, is_included & is_selected, rating_scale=data.rating_scale
    )
    anchors = inputs.select_anchors(options.anchors, data.names, usable)
    family, family_notes, progress = resolve_family(required_family, sample, data, options)
    settings = DifSettings(
        family=family,
        priors=options.priors,
        free_guessing=options.free_guessing,
        purify=options.purify and not options.anchors,
        fdr=options.fdr,
    )

    contrast_end = CONTRAST_PROGRESS_WITH_CHECKS if options.checks else 1
    if isinstance(variable, Groups):
        contrast_progress = scale_progress(progress, 0, contrast_end)
        contrasts = fit_group_contrasts(usable, variable, anchors, settings, contrast_progress)
    else:
        contrasts = [fit_trend_contrast(usable, variable, anchors, settings, progress)]
    tables = build_dif_tables(contrasts, usable, fdr=options.fdr)
    notes += [*family_notes, *usable.notes]
    notes += messages.build_contrast_notes(
        contrasts, usable, settings, has_user_anchors=bool(options.anchors)
    )
    if options.checks and isinstance(variable, Groups):
        tables["within"], check_notes = check_groups(
            usable, variable, settings, options.seed, scale_progress(progress, contrast_end, 1)
        )
        notes += check_notes

    sides = [contrasts[0].reference, *(contrast.focal for contrast in contrasts)]
    return DifResult(
        tables=tables,
        notes=tuple(notes),
        verdict=messages.format_verdict(contrasts, usable.names),
        column=variable.column,
        is_continuous=not options.group,
        has_dif=any(has_dif(contrast.estimates) for contrast in contrasts),
        group_labels={side.level: side.label for side in sides},
        test_names=tuple(contrasts[0].estimates.tests),
        contrasts=tuple(contrasts),
        person_count=len(usable.rows),
        settings=settings,
        source=sample.source,
    )
