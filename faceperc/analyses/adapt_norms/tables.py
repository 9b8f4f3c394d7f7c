"""The tables of `adapt_norms`."""

import numpy as np
import pandas as pd

from faceperc.analyses.adapt_norms.controls import Controls
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.tables import build_histogram_table
from faceperc.base.arrays import Mask
from faceperc.stats.adaptation import Adaptation
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile


def build_adaptation_table(adaptation: Adaptation) -> pd.DataFrame:
    """Build the `estimate` of the shift and of the scale, and the controls' `observed` value."""
    rows = [
        ("shift", *adaptation.shift, adaptation.mean),
        ("scale", *adaptation.scale, adaptation.sd / adaptation.reference_sd),
    ]
    table = pd.DataFrame(rows, columns=["parameter", "estimate", "lower", "upper", "observed"])
    return table.assign(n=adaptation.control_count)


def build_cutoff_table(
    original: InstrumentScores, adapted: InstrumentScores, controls: Controls
) -> pd.DataFrame:
    """Count the people at or beyond each cut-off on both models, for controls and for others."""
    is_other = ~controls.is_selected & adapted.is_scored & adapted.is_counted
    groups = {"controls": controls.is_eligible, "others": is_other}
    return pd.DataFrame(
        {
            "group": group,
            "cutoff": before.cutoff.label,
            "n": is_member.sum(),
            "original": before.is_beyond[is_member].sum(),
            "adapted": after.is_beyond[is_member].sum(),
        }
        for group, is_member in groups.items()
        for before, after in zip(original.cutoffs, adapted.cutoffs, strict=True)
        if is_member.any()
    )


def build_score_table(
    original: InstrumentScores, adapted: InstrumentScores, controls: Controls, ids: pd.Series[str]
) -> pd.DataFrame:
    """Build each row's `role` in the fit, and its scores on both models."""
    conditions = {
        "outlying control": controls.is_outlier,
        "control": controls.is_used,
        "unused control": controls.is_selected,
    }
    return pd.DataFrame(
        {
            "id": ids.array,
            "role": np.select(list(conditions.values()), list(conditions), "other"),
            "score_used": original.raw,
            "original_standard_score": STANDARD_SCALE.from_z(original.z),
            "standard_score": STANDARD_SCALE.from_z(adapted.z),
            "percentile": to_percentile(adapted.z),
            "reason": adapted.reason.array,
        }
    )


def build_control_histogram(
    original: InstrumentScores, adapted: InstrumentScores, is_used: Mask
) -> pd.DataFrame:
    """Bin the standard scores of the rows in `is_used`, with each model as a `group`."""
    histograms = []
    for label, scores in (("original", original), ("adapted", adapted)):
        groups = pd.Categorical.from_codes(np.where(is_used, 0, -1), pd.Index([label]))
        histograms.append(build_histogram_table(scores, pd.DataFrame({"group": groups})))
    return pd.concat(histograms, ignore_index=True)
