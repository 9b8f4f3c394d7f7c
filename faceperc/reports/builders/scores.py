"""The report of `score`: one person's page, or a summary of the cohort."""

from collections.abc import Callable
from functools import partial

from faceperc.analyses.centile_table import build_centile_table
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.result import ScoreResult
from faceperc.analyses.score.tables import build_histogram_table
from faceperc.base.formatting import format_person_count
from faceperc.reports.builders.changes import build_change_section
from faceperc.reports.builders.person import (
    build_metadata_facts,
    build_person_blocks,
    build_person_document,
    format_test_names,
)
from faceperc.reports.builders.person_charts import build_cutoff_dataset, label_sexes
from faceperc.reports.builders.profile import build_cohort_blocks, label_profile_columns
from faceperc.reports.charts.score_distribution import build_cohort_chart
from faceperc.reports.charts.trajectory import build_trajectory_chart
from faceperc.reports.document import Block, Document, Heading, Notes, Section, Table, Text
from faceperc.reports.person_reports import build_person_download
from faceperc.stats.score_scales import STANDARD_SCALE

type _BlockBuilder = Callable[[ScoreResult, InstrumentScores], list[Block]]
"""Builds one test's part of a section."""

MAX_LEAD_TEST_COUNT = 2
_COLUMN_LABELS = {
    "score_used": "Raw score",
    "reason": "Why no score",
    "sd": "SD",
    "cutoff": "Cut-off",
    "percent": "Per cent",
    "expected_percent": "Per cent expected",
    "change_p": "Change p",
}
_HEADLINE_LABELS = {"standard_score": "Standard score", "percentile": "Percentile"}


def build_document(result: ScoreResult) -> Document:
    """Build the cohort's report, or the person's if `result` has only one."""
    if result.person_count == 1:
        return build_person_document(result, 0)

    def build_section(title: str, build_blocks: _BlockBuilder) -> Section:
        return Section(title, partial(_concatenate_tests, build_blocks, result))

    sections = [
        build_section("Overview", _build_overview),
        Section("Scores", partial(_build_score_table, result)),
        *([Section("Profiles", partial(build_cohort_blocks, result))] if result.profile else ()),
        *([build_change_section(result)] if result.changes else ()),
        build_section("Cut-offs", _build_cutoff_tables),
        build_section("Second look", _build_review_table),
    ]
    if result.has_lab_check:
        sections.append(build_section("Your controls", _build_lab_check_table))
    if any(scores.blocks for scores in result.battery):
        sections.append(build_section("Blocks", _build_block_table))
    sections.append(build_section("About the norms", _build_norm_description))
    subtitle = f"Scores of {format_person_count(result.person_count)}"
    return Document(
        format_test_names(result.battery),
        f"{subtitle}, simulated" if result.is_simulated else subtitle,
        [*_build_finding_blocks(result), Notes(result.notes)],
        sections,
    )


def _build_finding_blocks(result: ScoreResult) -> list[Block]:
    """Highlight the findings, unless there are so many tests that they would fill the page."""
    return [
        Text(text, is_lead=len(result.battery) <= MAX_LEAD_TEST_COUNT) for text in result.findings
    ]


def _concatenate_tests(build_blocks: _BlockBuilder, result: ScoreResult) -> list[Block]:
    """Call `build_blocks` for each test, and give each a heading if there are several."""
    blocks: list[Block] = []
    for scores in result.battery:
        test_blocks = build_blocks(result, scores)
        if test_blocks and len(result.battery) > 1:
            blocks.append(Heading(scores.instrument.label))
        blocks += test_blocks
    return blocks


def _build_column_labels(scores: InstrumentScores) -> dict[str, str]:
    labels = {
        f"{scores.prefix}{name}": f"{scores.instrument.label} {label.lower()}"
        for name, label in (_COLUMN_LABELS | _HEADLINE_LABELS).items()
        if scores.prefix
    }
    for cutoff in (resolved.cutoff for resolved in scores.cutoffs):
        unbreakable_label = cutoff.label.replace(" ", "\N{NO-BREAK SPACE}")
        labels[cutoff.count_column] = f"Beyond {cutoff.label}"
        labels[cutoff.probability_column] = f"Chance beyond {unbreakable_label}"
    return _COLUMN_LABELS | labels


def _build_overview(result: ScoreResult, scores: InstrumentScores) -> list[Block]:
    blocks: list[Block] = []
    if scores.is_scored.any():
        # People with other adjustments or sites have other curves.
        if (model := scores.norm_model) and model.needs_age and not scores.predictors:
            sexes = label_sexes(model, scores.female)
            values, title = scores.normed_values
            people = result.people[["id"]].assign(age=scores.age, raw=values, sex=sexes)
            if result.visits:
                people["person"] = result.visits.person_codes
            curves, points = build_centile_table(model), people[scores.is_scored]
            age_title = scores.instrument.model.metadata.format_age_title(model.age_unit)
            blocks.append(
                build_trajectory_chart(curves, points, score_title=title, age_title=age_title)
            )
        bins = build_histogram_table(scores, result.people)
        expected_sd = STANDARD_SCALE.sd * scores.population_sd
        blocks.append(build_cohort_chart(bins, build_cutoff_dataset(scores), expected_sd))
    caption = "Each group's standard scores, and how many of its people are at or beyond a cut-off."
    cohort = result.tables[f"{scores.prefix}cohort"]
    return [*blocks, Table(cohort, caption, _build_column_labels(scores), {"mean": 1, "sd": 1})]


def _build_score_table(result: ScoreResult) -> list[Block]:
    caption = (
        f"Standard scores have a mean of {STANDARD_SCALE.mean:g} and an SD of "
        f"{STANDARD_SCALE.sd:g}."
    )
    # The summary of several tests has no column of θ or of probabilities.
    if len(result.battery) == 1:
        (scores,) = result.battery
        if scores.norm_model is None:
            caption += (
                " θ is the score in SDs from the mean, and its SE is the error of measuring it."
            )
        if scores.has_item_norms:
            caption += " θ is ability on one scale for all ages."
        if scores.probability_columns:
            caption += " A chance is the probability that the true score is beyond that cut-off."
    labels = label_profile_columns(result.profile) if result.profile else {}
    if result.profile:
        caption += (
            " A base rate is the per cent of typical people with as many such scores or more."
        )
    for scores in result.battery:
        labels |= _build_column_labels(scores)
    detail, download = partial(build_person_blocks, result), partial(build_person_download, result)
    return [
        Table(result.summary, caption, labels, {"difference": 1}, detail=detail, download=download)
    ]


def _build_cutoff_tables(result: ScoreResult, scores: InstrumentScores) -> list[Block]:
    cutoffs = result.tables[f"{scores.prefix}cutoffs"].dropna(axis="columns", how="all")
    caption = (
        "No one cut-off is the answer. The per cent expected is that of the norms' own sample."
    )
    if "raw" not in cutoffs:
        caption += " The raw score at a cut-off depends on age; the exports give each person's."
    digits = {"percent": 1, "expected_percent": 1}
    blocks: list[Block] = [Table(cutoffs, caption, _COLUMN_LABELS, digits)]
    if len(beyond := result.tables[f"{scores.prefix}beyond"]):
        blocks.append(Table(beyond, "Who is at or beyond a cut-off, lowest first.", _COLUMN_LABELS))
    return blocks


def _build_review_table(result: ScoreResult, scores: InstrumentScores) -> list[Block]:
    table = result.tables[f"{scores.prefix}second_look"]
    if table.empty:
        text = "No one is at chance, or has an unusual pattern, many blanks or a repeated ID."
        return [Text(text)]
    caption = "These people have scores, but their answers or their rows are in doubt."
    return [Table(table, caption, _COLUMN_LABELS)]


def _build_lab_check_table(result: ScoreResult, scores: InstrumentScores) -> list[Block]:
    caption = (
        "The controls' standard scores, with 95% intervals, against what the norms expect. A check "
        "fails when the gap is both beyond chance and large enough to matter."
    )
    if scores.population_sd < 1:
        caption += (
            f" The SD expected is under {STANDARD_SCALE.sd:g}, as θ shrinks a little toward the "
            "mean."
        )
    return [Table(result.tables[f"{scores.prefix}lab_check"], caption)]


def _build_block_table(result: ScoreResult, scores: InstrumentScores) -> list[Block]:
    caption = "Each block's total, and the θ from that block alone, with its SE."
    return [Table(result.tables[f"{scores.prefix}blocks"], caption)] if scores.blocks else []


def _build_norm_description(result: ScoreResult, scores: InstrumentScores) -> list[Block]:
    return [build_metadata_facts(scores.instrument.model.metadata)]
