"""One person's report, written for a reader without training, such as a parent."""

from collections.abc import Sequence

import numpy as np

from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.messages import format_person_finding
from faceperc.analyses.score.norm_scores import get_sex_labels
from faceperc.analyses.score.result import ScoreResult
from faceperc.base.arrays import Ints
from faceperc.base.formatting import format_count, format_list, format_percentile
from faceperc.data.dates import strip_time
from faceperc.instruments.model import ModelMetadata
from faceperc.io.cells import format_cell
from faceperc.norms.model import SEXES
from faceperc.reports.builders.changes import build_change_blocks
from faceperc.reports.builders.person_charts import (
    build_person_chart,
    build_visit_chart,
    has_age_curves,
)
from faceperc.reports.builders.person_facts import SCALE_TEXT, format_age_clause, list_score_facts
from faceperc.reports.builders.person_headline import (
    LABEL_SOURCE,
    build_headline,
    count_blanks,
    is_rated,
)
from faceperc.reports.builders.person_raw_scores import format_expected_score
from faceperc.reports.builders.profile import build_profile_blocks
from faceperc.reports.document import Block, Chart, Document, Facts, Figures, Heading, Notes, Text
from faceperc.stats.score_scales import format_label_range

MAX_ONE_PAGE_TESTS = 3
"""With more tests, the title counts them, and the report takes the pages that it needs."""
MAX_ONE_PAGE_VISITS = 3
MAX_IDENTITY_FIELD_LENGTH = 80
"""Longer values are truncated, so that the report stays on one page."""
_MIN_MONTHS_SHOWN_AS_YEARS = 36
_MONTH_TOLERANCE = 0.02
"""Added before truncating to whole months, as 8;4 is stored as slightly under 8⅓ years."""

type Figure = tuple[str, str, str]
"""A headline number's label, value and detail."""


def build_person_document(result: ScoreResult, row: int) -> Document:
    """Build the report of the person at `row`, whose headline is their latest scored visit."""
    row = get_report_row(result, row)
    subtitle = "Score report"
    if (visit_count := len(_get_visit_rows(result, row))) > 1:
        subtitle += f" ({visit_count} visits; the headline is the latest score)"
    if result.is_simulated:
        subtitle += " on simulated data, about no real person"
    blocks = [*build_person_blocks(result, row), Notes(result.general_notes)]
    for scores in result.battery:
        metadata = scores.instrument.model.metadata
        heading = (
            f"About the norms: {metadata.test}" if len(result.battery) > 1 else "About the norms"
        )
        blocks += [Heading(heading), build_metadata_facts(metadata)]
    person_id = format_cell(result.people["id"].iloc[row])[:MAX_IDENTITY_FIELD_LENGTH]
    is_one_page = len(result.battery) <= MAX_ONE_PAGE_TESTS and visit_count <= MAX_ONE_PAGE_VISITS
    return Document(
        _format_title(result.battery),
        subtitle,
        blocks,
        is_one_page=is_one_page,
        page_label=person_id and f"ID: {person_id}",
    )


def build_person_blocks(result: ScoreResult, row: int) -> list[Block]:
    """Build the blocks that are specific to the person and the visit at `row`."""
    scored_tests = [scores for scores in result.battery if scores.is_scored[row]]
    blocks: list[Block] = [Text(_format_identity(result, row))]
    if not scored_tests:
        return [*blocks, _build_finding(result, row)]
    facts = [("Standard score", SCALE_TEXT)]
    if len(result.battery) > 1:
        blocks += build_profile_blocks(result, row)
    else:
        (scores,) = scored_tests
        facts = list_score_facts(scores, row)
        blocks += [Figures(_list_figures(scores, row)), _build_finding(result, row)]
    blocks += _list_charts(result, row)
    if not all(map(is_rated, scored_tests)):
        facts.insert(1, ("Description", LABEL_SOURCE))
    notes = [
        caution.to_note(f"{scores.instrument.label}: " * (len(result.battery) > 1))
        for scores in scored_tests
        for caution in scores.cautions
        if caution.is_affected[row]
    ]
    if notes:
        blocks.append(Notes(notes))
    if change_blocks := build_change_blocks(result, row):
        blocks += [*change_blocks, Heading("Reading the scores at the top")]
    return [*blocks, Facts(facts)]


def get_report_row(result: ScoreResult, row: int) -> int:
    """Return the latest scored row of the person at `row`, or else their latest row."""
    return result.visits.get_latest_row(row, result.is_scored) if result.visits else row


def build_metadata_facts(metadata: ModelMetadata) -> Facts:
    """List the source, sample, conditions and limits in `metadata`, omitting empty ones."""
    texts = {
        "Source": metadata.author,
        "Sample": metadata.sample,
        "Conditions": metadata.conditions,
        "Limits": " ".join(metadata.limits),
    }
    return Facts([(label, text) for label, text in texts.items() if text])


def format_test_names(battery: Sequence[InstrumentScores]) -> str:
    """Join the full names of the tests in `battery`, or count them if there are many."""
    if len(battery) > MAX_ONE_PAGE_TESTS:
        return f"Profile on {len(battery)} tests"
    return format_list(scores.instrument.model.metadata.test for scores in battery)


def find_age(battery: Sequence[InstrumentScores], row: int) -> tuple[float, str] | None:
    """Return the age of `row` with its unit, from the first test of `battery` that used one."""
    ages = ((scores.age[row], scores.age_unit) for scores in battery if not scores.age_column)
    return next(((age, unit) for age, unit in ages if np.isfinite(age)), None)


def to_years_and_months(age_in_years: float) -> tuple[int, int]:
    """Convert `age_in_years` to completed years and months."""
    return divmod(int(12 * age_in_years + _MONTH_TOLERANCE), 12)


def _get_visit_rows(result: ScoreResult, row: int) -> Ints:
    return result.visits.get_rows(row) if result.visits else np.array([row])


def _build_finding(result: ScoreResult, row: int) -> Text:
    texts = (format_person_finding(scores, row) for scores in result.battery)
    return Text(" ".join(texts), is_lead=True)


def _list_charts(result: ScoreResult, row: int) -> list[Chart]:
    """Return the person's chart, which joins their visits. A profile has its own for one visit."""
    rows, (first, *others) = _get_visit_rows(result, row), result.battery
    has_visits = result.is_scored[rows].sum() > 1
    if result.visits and has_visits and (others or not has_age_curves(first)):
        age_title = first.instrument.model.metadata.format_age_title(result.visits.age_unit)
        times = result.visits.age[rows]
        if result.visits.is_dated[row]:
            times, age_title = result.visits.years[rows], "Years since the first visit"
        return [build_visit_chart(result.battery, rows, times, age_title)]
    return [] if others else [build_person_chart(first, row, rows)]


def _format_title(battery: Sequence[InstrumentScores]) -> str:
    constructs = [scores.instrument.construct for scores in battery]
    if 1 < len(battery) <= MAX_ONE_PAGE_TESTS and all(constructs):
        title = format_list(dict.fromkeys(constructs))
        return title[0].upper() + title[1:]
    return format_test_names(battery)


def _format_identity(result: ScoreResult, row: int) -> str:
    person, age = result.people.iloc[row], find_age(result.battery, row)
    has_ages = not any(scores.age_column for scores in result.battery)
    if not age and has_ages and result.visits and np.isfinite(result.visits.age[row]):
        age = result.visits.age[row], result.visits.age_unit
    fields = {
        "ID": person["id"],
        "Age": _format_age(*age) if age else "",
        **{
            scores.instrument.model.metadata.age_name: scores.age[row]
            for scores in result.battery
            if scores.age_column
        },
        "Sex": _find_sex_label(result.battery, row),
        "Born": strip_time(format_cell(person.get("birth"))),
        "Tested": strip_time(format_cell(person.get("tested"))),
        "Examiner": person.get("examiner"),
    }
    return "  ·  ".join(
        f"{label}: {text[:MAX_IDENTITY_FIELD_LENGTH]}"
        for label, value in fields.items()
        if (text := format_cell(value))
    )


def _find_sex_label(battery: Sequence[InstrumentScores], row: int) -> str:
    for scores in battery:
        if np.isfinite(sex_code := scores.female[row]):
            labels = get_sex_labels(scores.norm_model) if scores.norm_model else SEXES
            return labels[int(sex_code)]
    return ""


def _format_age(age: float, unit: str) -> str:
    if unit == "months" and age >= _MIN_MONTHS_SHOWN_AS_YEARS:
        return f"{age:.4g} months ({_format_age(age / 12, 'years')})"
    if unit != "years":
        return f"{age:.4g} {unit}"
    years, months = to_years_and_months(age)
    years_text = format_count(years, "year")
    return f"{years_text} {format_count(months, 'month')}" if months else years_text


def _list_figures(scores: InstrumentScores, row: int) -> list[Figure]:
    headline = build_headline(scores, row)
    interval_text = f"95% interval {headline.interval}, allowing for measurement error"
    figures = [
        (
            "Raw score" if scores.has_total_norms else "Total",
            headline.raw,
            _describe_raw(scores, row),
        ),
        (
            "Standard score",
            headline.standard_score,
            interval_text if headline.interval else "the average is 100",
        ),
        ("Percentile", headline.percentile, "the middle is 50"),
    ]
    if headline.label:
        label_range = f"standard scores {format_label_range(headline.label)}"
        figures.append(("Description", headline.label.capitalize(), label_range))
    if np.isfinite(percentile := scores.get_misfit_percentile(row)):
        figures.append(
            ("Total's percentile", format_percentile(percentile), "from the total alone")
        )
    return figures


def _describe_raw(scores: InstrumentScores, row: int) -> str:
    if scores.has_item_norms:
        return "the sum of the ratings given" if is_rated(scores) else "of the items given"
    if scores.norm_model:
        return f"the average{format_age_clause(scores)} is {format_expected_score(scores, row)}"
    if blank_count := count_blanks(scores, row):
        return f"{format_count(blank_count, 'item')} left blank"
    return "the sum of the ratings" if is_rated(scores) else "correct"
