"""Scoring on an item model on which a high θ is a poor result, as for a scale of symptoms."""

from collections.abc import Sequence
from dataclasses import replace

from faceperc.analyses.score.cutoffs import Cutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.item_scores import score_on_items
from faceperc.data.ages import Ages
from faceperc.data.measures import MeasureData
from faceperc.data.sexes import Sexes
from faceperc.instruments.schema import Instrument
from faceperc.irt.model import ItemModel
from faceperc.stats.score_scales import STANDARD_SCALE


def score_on_reversed_items(
    instrument: Instrument[ItemModel],
    measure: MeasureData,
    ages: Ages | None,
    sexes: Sexes | None,
    cutoffs: Sequence[Cutoff],
    subset: str | None,
) -> InstrumentScores:
    """Score as `score_on_items` does, with −θ as the headline. `cutoffs` are in SDs of that.

    The columns of θ keep the model's direction.
    """
    mirrored_cutoffs = [
        Cutoff(-cutoff.value, sign=">" if cutoff.is_lower_tail(default=cutoff.value <= 0) else "<")
        for cutoff in cutoffs
    ]
    scores = score_on_items(instrument, measure, ages, sexes, mirrored_cutoffs, subset)
    sums = {
        "total_percentile": 100,
        "adjusted_percentile": 100,
        "adjusted_standard_score": 2 * STANDARD_SCALE.mean,
    }
    return replace(
        scores,
        z=-scores.z,
        is_reversed=True,
        model_columns={
            name: sums[name] - values if name in sums else values
            for name, values in scores.model_columns.items()
        },
        cutoffs=[
            replace(
                resolved, cutoff=cutoff, is_lower_tail=not resolved.is_lower_tail, z=-resolved.z
            )
            for cutoff, resolved in zip(cutoffs, scores.cutoffs, strict=True)
        ],
    )
