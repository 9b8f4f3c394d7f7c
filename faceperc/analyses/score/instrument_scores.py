"""One test's scores for a table of people, from either kind of model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.block_scores import BlockScores
from faceperc.analyses.score.cutoffs import ResolvedCutoff
from faceperc.analyses.score.text_columns import decode_texts, join_labels
from faceperc.base.arrays import Floats, Mask
from faceperc.base.result import Note
from faceperc.instruments.schema import Instrument
from faceperc.io.cells import Reasons
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import RatingScale
from faceperc.item_norms.model import ABILITY_NAME
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import compute_percentile_bounds
from faceperc.norms.predictors import Predictors


@dataclass(frozen=True, eq=False)
class Caution:
    """A qualification of some people's scores.

    Attributes
    ----------
    label, text : str
        The short form for a table, and the sentences for a report.
    is_affected : (people,) bool array
        The people to whom it applies.
    needs_review : bool
        Whether the person's data are in doubt, and not the norms. The `second_look` table lists
        these people.
    """

    label: str
    text: str
    is_affected: Mask
    needs_review: bool = False

    def to_note(self, prefix: str = "") -> Note:
        """Return `prefix` and the text as a note, which is a warning if the data need review."""
        return Note(prefix + self.text, "warning" if self.needs_review else "info")


@dataclass(frozen=True, kw_only=True, eq=False)
class InstrumentScores:
    """Everyone's scores on one instrument. Arrays are (people,), with NaN for an unknown value.

    Attributes
    ----------
    z, standard_error
        The headline score as a normal deviate, and its SE.
    raw, max_score
        The raw score, and the highest possible one if the test is scored in whole points.
    age, age_unit, female
        The age and the sex that scoring used.
    compared_with
        The reference population, as a sentence names it.
    reason
        Why a row has no score.
    model_columns
        The score columns that are specific to the kind of model.
    score_unit
        The unit in which a column of totals was read.
    has_responses, has_poor_fit
        Whether item responses were scored, and which of their patterns misfit severely.
    population_sd
        The SD of `z` in the population that the model describes.
    blocks
        The subtotals, if the test has blocks and responses were scored.
    prefix
        What this test's columns and tables begin with. Empty unless there are several tests.
    predictors
        Each person's values of the predictors of the norms, other than age and sex.
    reference_counts
        The number of people behind each row's band of a norm table, or infinity if not known.
    item_model
        The model of the items that were scored.
    is_reversed
        Whether `z` is −θ, as a high θ is a poor result.
    is_latest
        If people have several visits, each one's latest scored row, or else their latest.
    tie_bounds
        With norms from item responses, the (people, 2) percentiles that each score spans.
    """

    instrument: Instrument[Any]
    z: Floats
    standard_error: Floats
    raw: Floats
    max_score: float | None
    age: Floats
    female: Floats
    compared_with: pd.Series[str]
    reason: pd.Series[str]
    model_columns: Mapping[str, Floats]
    cutoffs: Sequence[ResolvedCutoff]
    cautions: Sequence[Caution]
    notes: Sequence[Note]
    age_unit: str = "years"
    score_unit: str = "raw"
    has_responses: bool = False
    has_poor_fit: Mask | None = None
    population_sd: float = 1.0
    blocks: BlockScores | None = None
    prefix: str = ""
    predictors: Predictors = field(default_factory=dict)
    reference_counts: float | Floats = np.inf
    item_model: ItemModel | None = None
    is_reversed: bool = False
    is_latest: Mask | None = None
    tie_bounds: Floats | None = None

    @property
    def name(self) -> str:
        """The name by which options refer to this test among several, or ""."""
        return self.prefix.removesuffix("_")

    @property
    def is_counted(self) -> Mask:
        """The rows that stand for the people in a cohort's summaries: one for each person."""
        return np.ones(len(self.z), dtype=bool) if self.is_latest is None else self.is_latest

    @property
    def rating_scale(self) -> RatingScale | None:
        """The scale of the items, if they are ratings."""
        model = self.item_model or self.instrument.model.parameters
        return model.rating_scale if isinstance(model, ItemModel) else None

    @property
    def item_count(self) -> float | None:
        """The number of items that were scored, or else `max_score`."""
        return len(self.item_model.all_names) if self.item_model else self.max_score

    @property
    def is_scored(self) -> Mask:
        """Whether each person has a score."""
        return np.isfinite(self.z)

    @property
    def norm_model(self) -> NormModel | None:
        """The age norms, or None if the instrument has an item model."""
        model = self.instrument.model.parameters
        return model if isinstance(model, NormModel) else None

    @property
    def has_item_norms(self) -> bool:
        """Whether `norm_model` is of θ, and was applied to item responses."""
        return self.instrument.model.normed_items is not None

    @property
    def has_total_norms(self) -> bool:
        """Whether `norm_model` is of the raw score."""
        return self.norm_model is not None and not self.has_item_norms

    @property
    def normed_values(self) -> tuple[Floats, str]:
        """Everyone's values on the scale of `norm_model`, and the name of that scale."""
        if self.has_item_norms:
            return self.model_columns["theta"], ABILITY_NAME
        return self.raw, "Raw score"

    @property
    def age_column(self) -> str:
        """The name of the norms' substitute for age, such as "grade", or ""."""
        return self.instrument.model.metadata.age_column

    @property
    def lower_is_better(self) -> bool:
        """Whether a low raw score, such as a time, has a high standard score."""
        return self.norm_model.scale.lower_is_better if self.norm_model else self.is_reversed

    @property
    def probability_columns(self) -> dict[str, Floats]:
        """The probability that the true score is beyond each cut-off, where it is known."""
        return {
            resolved.cutoff.probability_column: resolved.probability
            for resolved in self.cutoffs
            if resolved.probability is not None
        }

    def get_person_norms(self, row: int) -> NormModel | None:
        """Return the age norms for people with the adjustments and the site of `row`."""
        if (model := self.norm_model) is None:
            return None
        profile = {name: float(values[row]) for name, values in self.predictors.items()}
        return model.with_profile(profile)

    def get_misfit_percentile(self, row: int) -> float:
        """Return the total's percentile if the response pattern of `row` misfits, or else NaN."""
        if self.has_poor_fit is None or not self.has_poor_fit[row]:
            return np.nan
        return float(self.model_columns["total_percentile"][row])

    def compute_tie_bounds(self, row: int) -> tuple[float, float]:
        """Return the percentiles that the raw score of `row` spans on norms, or (0, 0) for θ.

        The reported percentile is their midpoint.
        """
        if self.tie_bounds is not None:
            return self.tie_bounds[row, 0], self.tie_bounds[row, 1]
        model, rows = self.get_person_norms(row), slice(row, row + 1)
        if model is None:
            return 0, 0
        sex_codes = [self.female[row]]
        if np.isnan(self.female[row]):
            sex_codes = [model.get_sex_code(index) for index in range(len(model.groups))]
        bounds = [
            compute_percentile_bounds(model, self.age[rows], np.array([code]), self.raw[rows])[0]
            for code in sex_codes
        ]
        lower, upper = np.sort(np.mean(bounds, axis=0))
        return lower, upper

    def join_caution_labels(self, *, review_only: bool = False) -> pd.Series[str]:
        """Join each scored person's caution labels, or with `review_only` those to review."""
        is_scored = self.is_scored
        flags = {
            caution.label: caution.is_affected & is_scored
            for caution in self.cautions
            if caution.needs_review or not review_only
        }
        return join_labels(flags, len(self.z))


def merge_reasons(*reason_arrays: Reasons) -> pd.Series[str]:
    """Join each row's non-empty sentences in `reason_arrays`. A row with none is missing."""
    rows = np.flatnonzero(np.any([reasons.astype(bool) for reasons in reason_arrays], axis=0))
    row_sentences = zip(*(reasons[rows] for reasons in reason_arrays), strict=True)
    texts = np.array([" ".join(filter(None, sentences)) for sentences in row_sentences], object)
    text_codes, distinct_texts = pd.factorize(texts)
    codes = np.zeros(len(reason_arrays[0]), dtype=np.int64)
    codes[rows] = text_codes + 1
    return decode_texts(["", *distinct_texts], codes)
