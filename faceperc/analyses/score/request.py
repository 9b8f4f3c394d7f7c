"""The tests to score, what they read, and validation of the options against them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.cutoffs import RATING_CUTOFFS, Cutoff, parse_cutoffs
from faceperc.analyses.score.member_options import (
    apply_member_options,
    check_subset,
    get_scope,
    normalize_scopes,
)
from faceperc.analyses.score.members import Member, resolve_members
from faceperc.analyses.score.norm_scores import get_max_score, get_sex_labels
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.subset import select_subset
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Message, Option
from faceperc.base.parameters import to_list
from faceperc.data.forms import find_test_columns
from faceperc.data.request import AgeRequest, MeasureRequest, ReadRequest, SexRequest
from faceperc.instruments.registry import INSTRUMENTS
from faceperc.instruments.schema import Instrument
from faceperc.io.column_names import find_named_tests
from faceperc.irt.diagnostics.classical import compute_chance_totals
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.model import SEXES, NormModel

MAX_INSPECTED_TEST_NAMES = 50
"""The distinct values that are searched in a column that names each row's test."""


@dataclass(frozen=True, kw_only=True)
class ScoreRequest:
    """The tests in the order given, the cut-offs, and the `options` as the readers take them."""

    members: Sequence[Member]
    cutoffs: Sequence[Cutoff]
    options: ScoreOptions


def resolve_request(table: pd.DataFrame, options: ScoreOptions) -> ScoreRequest:
    """Resolve the tests of `options`, or of the headers of `table`, and validate the rest."""
    model = find_named_instruments(table) if options.model is None else options.model
    members = apply_member_options(resolve_members(model), options)
    cutoffs = parse_cutoffs(options.cutoff)
    is_rated = not members[0].has_norms and members[0].instrument.model.parameters.family.is_ordinal
    if is_rated and len(members) == 1 and not to_list(options.cutoff):
        cutoffs = RATING_CUTOFFS
    check_subset(members, options.subset)
    _check_test_count(options, len(members), cutoffs)
    return ScoreRequest(
        members=members, cutoffs=cutoffs, options=normalize_scopes(options, members)
    )


def to_retest_options(options: ScoreOptions) -> ScoreOptions:
    """Return `options` with the retest's columns in place of the first test's."""
    options = replace(options, score=options.retest, items=None, key=None)
    if options.retest_age:
        return replace(options, age=options.retest_age, birth=None, tested=None)
    return options


def find_named_instruments(table: pd.DataFrame) -> list[str]:
    """Find the published tests named in the headers, labels or column of tests of `table`."""
    columns = [str(column) for column in table.columns]
    texts = [*columns, *table.attrs.get("labels", {}).values()]
    for name in find_test_columns(columns):
        # The table's own labels may be duplicates or not strings, so select by position.
        values = table.iloc[:, columns.index(name)].dropna().unique()
        texts += map(str, values[:MAX_INSPECTED_TEST_NAMES])
    test_names = {name for text in texts for name in find_named_tests(text)}
    return [name for name in INSTRUMENTS if name in test_names]


def build_read_request(members: Sequence[Member], subset: str | None) -> ReadRequest:
    """State what scoring on `members` reads, with the items in `subset` or with all.

    If they differ in their substitute for age or their codes of sex, this has the first of each.
    """
    measures = tuple(
        _build_measure_request(member, subset, is_in_battery=len(members) > 1) for member in members
    )
    instruments = [member.instrument for member in members]
    age_columns = sorted(
        request.column for request in map(build_age_request, instruments) if request
    )
    return ReadRequest(
        measures,
        merge_age_requests(members, age_columns[0]) if age_columns else None,
        next(filter(None, map(build_sex_request, instruments)), None),
    )


def _build_measure_request(
    member: Member, subset: str | None, *, is_in_battery: bool
) -> MeasureRequest:
    instrument, score_column = member.instrument, member.instrument.model.metadata.score_column
    request = MeasureRequest(
        kind="totals",
        test=get_scope(member) if is_in_battery else instrument.name or score_column,
        score_column=score_column,
        aliases=() if instrument.name else _list_header_names(member),
        is_in_battery=is_in_battery,
        chance_probability=instrument.chance_probability,
        chance_total=instrument.chance_total,
        form=instrument.form,
        other_forms=instrument.other_forms,
    )
    if normed := instrument.model.normed_items:
        items = normed.items
        return replace(
            request,
            kind="responses",
            model=items,
            all_items=items.ordered_names,
            is_age_routed=True,
        )
    if isinstance(instrument.model.parameters, NormModel):
        return replace(request, maximum=get_max_score(instrument))
    model = select_subset(instrument.model.parameters, subset)
    item_count, chance_total = len(model.all_names), -np.inf
    if instrument.chance_probability:
        chance_total = compute_chance_totals(item_count, instrument.chance_probability)[-1]
    return replace(
        request,
        kind="either",
        maximum=item_count,
        model=model,
        all_items=instrument.model.parameters.ordered_names,
        is_subset_stated=bool(subset),
        chance_total=chance_total,
    )


def _list_header_names(member: Member) -> tuple[str, ...]:
    """List the aliases of `member`, and their counts of errors if a low score is the better."""
    if member.has_norms and member.instrument.model.parameters.scale.lower_is_better:
        return (*member.aliases, *(f"{alias} errors" for alias in member.aliases))
    return member.aliases


def build_age_request(instrument: Instrument[Any]) -> AgeRequest | None:
    """State the ages that `instrument` reads, if any."""
    if isinstance(model := instrument.model.parameters, NormModel):
        age_column = instrument.model.metadata.age_column
        return AgeRequest(
            unit=model.age_unit,
            age_range=model.age_range,
            column=age_column,
            is_optional=not model.needs_age,
        )
    return AgeRequest(unit="years", is_optional=True) if instrument.age_cautions else None


def merge_age_requests(members: Sequence[Member], column: str) -> AgeRequest | None:
    """Merge the requests for ages, or for their substitute `column`, into one for all their ranges.

    It is in years if their units differ.
    """
    candidates = (build_age_request(member.instrument) for member in members)
    requests = [request for request in candidates if request and request.column == column]
    if not requests:
        return None
    unit = requests[0].unit if len({request.unit for request in requests}) == 1 else "years"
    required = [request for request in requests if not request.is_optional]
    limits = [
        age if request.unit == unit else age / UNITS_PER_YEAR[str(request.unit)]
        for request in required
        for age in request.age_range or ()
    ]
    if not required:
        return replace(requests[0], unit=unit)
    return replace(required[0], unit=unit, age_range=(min(limits), max(limits)))


def build_sex_request(instrument: Instrument[Any]) -> SexRequest | None:
    """State the sexes that `instrument` reads, if any."""
    labels: tuple[str, ...] = SEXES if instrument.ability_regression else ()
    if isinstance(model := instrument.model.parameters, NormModel):
        labels = get_sex_labels(model)
    return SexRequest(labels) if labels else None


def _check_test_count(options: ScoreOptions, test_count: int, cutoffs: Sequence[Cutoff]) -> None:
    """Raise an `InputError` if an option does not apply to `test_count` tests."""
    raw_labels = [cutoff.label for cutoff in cutoffs if not cutoff.is_in_sds]
    InputError.raise_first(
        {
            Message(t"{Option('retest')} takes one test at a time, got {test_count}."): (
                options.retest and test_count > 1
            ),
            Message(
                t"{Option('correlation')} applies to several tests that are scored together."
            ): (options.correlation is not None and test_count == 1),
            Message(
                t"With several tests, {Option('cutoff')} must be in SDs, got "
                t"{format_list(raw_labels)}."
            ): raw_labels and test_count > 1,
        },
        code="conflicting-options",
    )
