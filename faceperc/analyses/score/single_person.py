"""Scoring one person, whose values are typed on the command line or in the dashboard's form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from faceperc.analyses.models import require_totals
from faceperc.analyses.score.api import score
from faceperc.analyses.score.members import Member, resolve_members
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.result import ScoreResult
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.measure_options import assign_test_values


def score_person(values: Mapping[str, object], options: ScoreOptions) -> ScoreResult:
    """Run `score` on one row.

    Parameters
    ----------
    values : mapping
        The row's cells, keyed by the options that would name their columns. The score's key is
        "raw". With several tests it has their scores in order or as "TEST=N", or each test's name
        is a key. None and "" are omitted.
    options : ScoreOptions
        The other options.

    Raises
    ------
    InputError
        If the person or their retest cannot be scored, where `score` would give a `reason`.
    """
    cells = {name: str(value) for name, value in values.items() if value not in (None, "")}
    if cells.pop("raw", None):
        members = resolve_members(options.model or ())
        for member in members:
            require_totals(member.instrument, "A typed score")
        cells |= _assign_raw_scores(values["raw"], members)
        options = replace(options, model={member.name: member.instrument for member in members})
    if ("birth" in cells) != ("tested" in cells) and "age" not in cells:
        raise InputError(
            t"An age from dates requires both {Option('birth')} and {Option('tested')}.",
            code="missing-option",
        )
    defaults = {"id": ""} if "birth" in cells else {"id": "", "age": ""}
    table = pd.DataFrame([defaults | cells])
    table.attrs["is_typed"] = True
    options = replace(
        options,
        score="raw" if "raw" in cells else options.score,
        age="age" if "age" in cells else options.age,
        retest="retest" if "retest" in cells else options.retest,
        retest_age="retest_age" if "retest_age" in cells else options.retest_age,
    )
    result = score.run(table, options)
    for scores in result.battery:
        if not scores.is_scored[0] and cells.get(scores.name or "raw") != "":
            reason = scores.reason.iloc[0]
            if scores.prefix:
                reason = f"{scores.instrument.label}: {reason}"
            if (
                scores.norm_model
                and scores.norm_model.needs_age
                and cells.keys().isdisjoint({"age", "birth"})
            ):
                advice = t"Give the age with {Option('age')}."
                raise InputError(reason, advice=advice, code="missing-option")
            raise InputError(reason, code="unscorable")
    if options.retest and result.table["change"].isna().all():
        raise InputError(
            f"The retest cannot be scored. {result.table['retest_reason'].iloc[0]}",
            code="unscorable",
        )
    return replace(result, notes=tuple(note for note in result.notes if note.level != "read"))


def _assign_raw_scores(raw: object, members: Sequence[Member]) -> dict[str, str]:
    """Return a cell for each of `members`, by column. A test that was not taken has ""."""
    if len(members) == 1 and len(texts := to_list(raw)) == 1:
        return {"raw": str(texts[0])}
    scores, unnamed = assign_test_values("raw", raw, [member.aliases for member in members])
    if unnamed and len(unnamed) != scores.count(None):
        raise InputError(
            t"{Option('raw')} has {format_count(len(unnamed), 'score')} for "
            t"{format_count(scores.count(None), 'test')}. Give one for each, or name the test, as "
            t"in {Option('raw', f'{members[0].name}={unnamed[0]}')}.",
            code="repeated-option" if len(members) == 1 else "conflicting-options",
        )
    remaining = iter(unnamed)
    return {
        member.name: next(remaining, "") if text is None else text
        for member, text in zip(members, scores, strict=True)
    }
