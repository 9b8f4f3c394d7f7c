"""The lines under a person's chart, for a reader without training: the scale, error, cut-offs."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from faceperc.analyses.score.cutoffs import ResolvedCutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.messages import format_percentage
from faceperc.base.formatting import (
    format_percentile,
    format_signed,
    format_standard_score,
)
from faceperc.reports.builders.person_headline import build_headline, count_blanks, is_rated
from faceperc.reports.builders.person_raw_scores import (
    find_raw_cutoff,
    format_raw_score,
    selects_low_raw,
)

type Fact = tuple[str, str]
"""A label and its text."""

SCALE_TEXT = (
    "100 is the average, and about two people in three score from 85 to 115. The percentile is "
    "how many in 100 have a lower standard score."
)


def list_score_facts(scores: InstrumentScores, row: int) -> list[Fact]:
    """List all the facts of the person at `row`, in a report of one test."""
    direction_text = " On this test a lower raw score is better." * scores.lower_is_better
    return [
        ("Standard score", SCALE_TEXT + direction_text),
        *_iterate_error_facts(scores, row),
        *_list_cutoff_facts(scores, row),
        *_iterate_adjusted_facts(scores, row),
        *_iterate_block_facts(scores, row),
        ("For specialists", " ".join(_iterate_technical_sentences(scores, row))),
    ]


def _list_cutoff_facts(scores: InstrumentScores, row: int) -> list[Fact]:
    """State which scores each cut-off marks, and whether that of `row` is among them."""
    return [
        (f"Cut-off at {resolved.cutoff.label}", _describe_cutoff(scores, resolved, row))
        for resolved in scores.cutoffs
    ]


def format_age_clause(scores: InstrumentScores) -> str:
    """Return " at this age", or "" if the model of `scores` is the same at every age."""
    model = scores.norm_model
    is_by_age = model is not None and model.needs_age
    return f" at this {scores.age_column or 'age'}" if is_by_age else ""


def _describe_cutoff(scores: InstrumentScores, resolved: ResolvedCutoff, row: int) -> str:
    tail_text, is_beyond = _describe_tail(scores, resolved, row), bool(resolved.is_beyond[row])
    if scores.has_item_norms and resolved.probability is not None:
        return (
            f"This marks {tail_text}. This score is {'in' if is_beyond else 'not in'} that range. "
            f"{_describe_probability(resolved.probability[row], is_beyond=is_beyond)}"
        )
    if np.isnan(raw := find_raw_cutoff(scores, resolved, row)):
        return f"This marks {tail_text}, which no raw score on this test reaches."
    is_low = selects_low_raw(scores, resolved)
    noun = "raw score" if scores.norm_model else "total"
    raw_range = f"a {noun} of {format_raw_score(raw)} or {'less' if is_low else 'more'}"
    is_weighted = scores.has_responses and resolved.cutoff.is_in_sds
    text = (
        f"This marks {tail_text}: {'usually ' * is_weighted}{raw_range}. "
        f"This score is {'in' if is_beyond else 'not in'} that range"
    )
    is_raw_beyond = scores.raw[row] <= raw if is_low else scores.raw[row] >= raw
    if scores.has_responses and count_blanks(scores, row):
        text += ", judged by the items that were answered"
    elif is_weighted and is_raw_beyond != is_beyond:
        text += ", as some items count for more than others"
    if resolved.probability is None:
        return f"{text}."
    return f"{text}. {_describe_probability(resolved.probability[row], is_beyond=is_beyond)}"


def _describe_tail(scores: InstrumentScores, resolved: ResolvedCutoff, row: int) -> str:
    """Describe the part of the population that the cut-off marks, as "about the lowest 2%"."""
    proportion = np.broadcast_to(resolved.expected_proportion, scores.z.shape)[row]
    if resolved.cutoff.is_in_sds:
        proportion = ndtr(resolved.cutoff.value * (1 if resolved.is_lower_tail else -1))
    low_word, high_word = ("weakest", "best") if scores.lower_is_better else ("lowest", "highest")
    side = low_word if resolved.is_lower_tail else high_word
    if (percent := 100 * proportion) < 0.1:
        extent = f"less than the {side} 0.1%"
    elif percent >= 99.5:
        extent = "more than 99%"
    else:
        extent = f"about the {side} {percent:.{int(percent < 1)}f}%"
    return f"{extent} of scores{format_age_clause(scores)}"


def _describe_probability(probability: float, *, is_beyond: bool) -> str:
    """State the `probability` that the true score reaches a cut-off, and any conflict with it."""
    percent_text = format_percentage(100 * probability)
    if is_beyond == (probability >= 0.5):
        return f"The chance that the person's true level lies there is {percent_text}."
    return (
        "But one testing cannot settle this: allowing for measurement error, the chance that the "
        f"person's true level lies in that range is {'only ' * is_beyond}{percent_text}."
    )


def _iterate_error_facts(scores: InstrumentScores, row: int) -> Iterator[Fact]:
    if not (interval := build_headline(scores, row).interval):
        return
    text = (
        "No test is exact. The person's true level, the standard score that a perfect test would "
        f"give, is very likely (95%) in the range {interval}."
    )
    if scores.has_total_norms:
        text += " The range leans toward 100, because part of an unusual score is often chance."
    yield "Measurement error", text


def _iterate_adjusted_facts(scores: InstrumentScores, row: int) -> Iterator[Fact]:
    if np.isfinite(adjusted_score := _get_value(scores, row, "adjusted_standard_score")):
        group = "age" if np.isnan(scores.female[row]) else "age and sex"
        text = (
            f"Compared only with people of the same {group}, the standard score is "
            f"{format_standard_score(adjusted_score, 0)} (percentile "
            f"{format_percentile(_get_value(scores, row, 'adjusted_percentile'))})."
        )
        yield "Adjusted score", text


def _iterate_block_facts(scores: InstrumentScores, row: int) -> Iterator[Fact]:
    if scores.blocks is None:
        return
    columns = scores.blocks.columns
    if text := "; ".join(
        f"{block.replace('_', ' ')}: {columns[block][row]:g}"
        + ("" if is_rated(scores) else f" of {len(item_names)}")
        for block, item_names in scores.blocks.item_names.items()
        if np.isfinite(columns[block][row])
    ):
        yield "By block", f"{text[:1].upper()}{text[1:]}."


def _iterate_technical_sentences(scores: InstrumentScores, row: int) -> Iterator[str]:
    """Yield the statistics that a psychologist needs, and that other readers can skip."""
    if np.isfinite(theta_se := _get_value(scores, row, "theta_se")):
        yield f"θ = {format_signed(_get_value(scores, row, 'theta'))} (SE {theta_se:.2f})."
    else:
        z_text = format_standard_score(scores.z[row], 2, mean=0, sd=1)
        yield f"z {z_text}." if z_text.startswith(("<", ">")) else f"z = {z_text}."
    if scores.has_item_norms:
        yield "The percentile is the rank among people who are given the same items."
        return
    if np.isfinite(percentile := _get_value(scores, row, "total_percentile")):
        yield f"The total alone is at percentile {format_percentile(percentile)}."
    if np.isfinite(true_score := _get_value(scores, row, "true_score")):
        yield f"Kelley's estimate of the true score is {format_standard_score(true_score, 0)}."
    if np.isfinite(lower := _get_value(scores, row, "percentile_lower")):
        upper = _get_value(scores, row, "percentile_upper")
        yield (
            f"The size of the norm sample leaves the percentile between {format_percentile(lower)} "
            f"and {format_percentile(upper)} (95% interval), before any measurement error."
        )


def _get_value(scores: InstrumentScores, row: int, column: str) -> float:
    """Return the value of `row` in one of the model's columns, or NaN if it has no such column."""
    values = scores.model_columns.get(column)
    return np.nan if values is None else float(values[row])
