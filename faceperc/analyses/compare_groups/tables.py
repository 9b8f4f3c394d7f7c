"""The tables and the histograms of `compare_groups`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.stats.best import BestPosterior, compute_cohens_d
from faceperc.stats.binning import compute_bin_edges
from faceperc.stats.intervals import compute_probability_positive, summarize_draws

# Omitted at each end of a posterior's histogram, so that a few draws do not stretch its axis.
POSTERIOR_TAIL_PROPORTION = 0.002


def build_difference_table(
    scores: Mapping[str, Floats], posteriors: Mapping[str, BestPosterior]
) -> pd.DataFrame:
    """Build a row for each group in `posteriors`, against the first group in `scores`."""
    reference, reference_scores = next(iter(scores.items()))
    rows = []
    for level, posterior in posteriors.items():
        difference = summarize_draws(posterior.difference)
        effect_size = summarize_draws(posterior.effect_size)
        rows.append(
            {
                "group": level,
                "reference": reference,
                "difference": difference.median,
                "lower": difference.lower,
                "upper": difference.upper,
                "probability_positive": compute_probability_positive(posterior.difference),
                "d": compute_cohens_d(reference_scores, scores[level]),
                "mean_difference": scores[level].mean() - reference_scores.mean(),
                "robust_d": effect_size.median,
                "robust_d_lower": effect_size.lower,
                "robust_d_upper": effect_size.upper,
                "normality": float(np.median(posterior.normality)),
                "ess": posterior.ess,
            }
        )
    return pd.DataFrame(rows)


def build_group_table(scores: Mapping[str, Floats]) -> pd.DataFrame:
    """Build the descriptive statistics of each group in `scores`."""
    rows = [
        (level, len(values), values.mean(), values.std(ddof=1), *np.quantile(values, [0.5, 0, 1]))
        for level, values in scores.items()
    ]
    return pd.DataFrame(rows, columns=["group", "n", "mean", "sd", "median", "lowest", "highest"])


def build_histogram(groups: Mapping[str, Floats], tail_proportion: float = 0) -> pd.DataFrame:
    """Build the proportion of each of `groups` in common bins, which omit `tail_proportion`."""
    edges = compute_bin_edges(np.concatenate(list(groups.values())), tail_proportion)
    bins = pd.DataFrame({"start": edges[:-1], "end": edges[1:]})
    histograms = [
        bins.assign(group=level, share=np.histogram(values, edges)[0] / len(values))
        for level, values in groups.items()
    ]
    return pd.concat(histograms, ignore_index=True)


def build_posterior_histogram(posteriors: Mapping[str, BestPosterior]) -> pd.DataFrame:
    """Build the histogram of the difference in each of `posteriors`, with separate bins."""
    histograms = [
        build_histogram({level: posterior.difference}, POSTERIOR_TAIL_PROPORTION)
        for level, posterior in posteriors.items()
    ]
    return pd.concat(histograms, ignore_index=True)
