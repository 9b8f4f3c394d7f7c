"""The correlations of a battery's standard scores: as stated, or else from the controls."""

from collections.abc import Sequence

import numpy as np

from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.options import CORRELATION_SCALES, ScoreOptions
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.errors import Question
from faceperc.base.formatting import format_signed
from faceperc.data.correlations import parse_correlations
from faceperc.data.measure_options import TestAliases
from faceperc.data.person_rows import select_person_rows
from faceperc.stats.battery import Correlations, estimate_correlations


def resolve_stated_correlations(
    battery: Sequence[InstrumentScores], aliases: TestAliases, options: ScoreOptions
) -> Correlations:
    """Parse `options.correlation`, and give it the signs that standard scores have.

    Tests of related abilities correlate positively. So between tests of opposite directions a
    positive value is of standard scores, and a negative one may be a paper's, of raw scores.
    """
    matrix = parse_correlations(options.correlation, aliases)
    signs = np.array([-1 if scores.lower_is_better else 1 for scores in battery])
    sign_products = np.outer(signs, signs)
    doubtful_pairs = np.argwhere((sign_products < 0) & (matrix < 0))
    if options.correlation_of is None and len(doubtful_pairs):
        first, second = doubtful_pairs[0].tolist()
        raise Question(
            f"The {battery[first].instrument.label} and the {battery[second].instrument.label} "
            "are scored in opposite directions, so their raw scores and their standard scores "
            f"correlate with opposite signs. Which is {format_signed(matrix[first, second])}?",
            code="correlation-sign",
            parameter="correlation_of",
            choices=CORRELATION_SCALES,
        )
    return Correlations.from_matrix(
        matrix * sign_products if options.correlation_of == "raw" else matrix
    )


def estimate_control_correlations(
    z: Floats, is_control: Mask, person_codes: Ints | None, age: Floats
) -> Correlations:
    """Estimate the correlations of `z` from each control's earliest row with the most tests."""
    missing_counts = np.isnan(z).sum(axis=1).astype(float)
    return estimate_correlations(
        z[select_person_rows(person_codes, is_control, missing_counts, age)]
    )
