"""Resolves which loops or blocks of a run are the test."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd

from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.options import split_names
from faceperc.data.questions import QuestionCollector
from faceperc.data.source import Source
from faceperc.data.trials.plan import format_loops
from faceperc.io.column_names import find_named_tests, normalize_name

# Fewer trials than this can all be incorrect by chance. All correct takes three times as many.
_MIN_CONSTANT_TRIALS = 8
# Keeps the question short.
_MAX_SUGGESTIONS = 4


def count_loop_trials(trials: pd.DataFrame) -> dict[str, int]:
    """Map each label, in the order shown, to the largest number of trials that a person has."""
    trial_counts = trials.groupby(["label", "person"]).size().groupby("label").max()
    order = trials["position"].groupby(trials["label"]).median().sort_values(kind="stable")
    return {str(label): int(trial_counts[label]) for label in order.index}


def resolve_loops(
    source: Source,
    trials: pd.DataFrame,
    trial_counts: dict[str, int],
    item_counts: Collection[int],
    collector: QuestionCollector,
) -> list[str]:
    """Return the labels of the test's loops. `item_counts` are the test's possible lengths.

    If that is ambiguous, add the question to `collector`, and return the likeliest answer.
    """
    labels = list(trial_counts)
    if stated := split_names(source.options.loops, labels):
        return labels if stated == ["all"] else _match_labels(trials, trial_counts, stated)

    def count_trials(selected: list[str]) -> int:
        return int(trials["person"][trials["label"].isin(selected)].value_counts().max())

    trial_count = count_trials(labels)
    if len(labels) == 1 or trial_count in item_counts or source.options.item_map is not None:
        return labels
    suspect_loops = _find_suspect_loops(trials, trial_counts)
    is_too_long = item_counts and trial_count > max(item_counts) and source.options.items is None
    if not suspect_loops and not is_too_long:
        return labels
    candidates = _suggest_selections(trials, trial_counts, suspect_loops, item_counts)
    choices = {",".join(selection): f"{count_trials(selection)} trials" for selection in candidates}
    expected = f" The test has {max(item_counts)} items." if item_counts else ""
    collector.questions.append(
        Question(
            f"The trials are in the loops {format_loops(trial_counts)}.{expected} "
            + "".join(f"'{label}' {reason}. " for label, reason in list(suspect_loops.items())[:3])
            + "Which loops are the test?",
            code="trial-loops",
            parameter="loops",
            choices=choices | {"all": f"{trial_count} trials"},
        )
    )
    return next(iter(candidates), labels)


def _suggest_selections(
    trials: pd.DataFrame,
    trial_counts: dict[str, int],
    suspect_loops: Collection[str],
    item_counts: Collection[int],
) -> list[list[str]]:
    """Suggest the adjacent loops that have the test's length, or else the unsuspected ones."""
    labels_with_correct = set(trials["label"][trials["accuracy"] == 1])
    eligible_labels = [
        label
        for label in trial_counts
        if label not in suspect_loops or label in labels_with_correct
    ]
    spans = (
        eligible_labels[start:end]
        for start, end in combinations(range(len(eligible_labels) + 1), 2)
    )
    matching_spans = [
        span for span in spans if sum(map(trial_counts.__getitem__, span)) in item_counts
    ]
    unsuspected_labels = [label for label in trial_counts if label not in suspect_loops]
    selections = matching_spans[::-1][:_MAX_SUGGESTIONS] or [unsuspected_labels]
    return [selection for selection in selections if 0 < len(selection) < len(trial_counts)]


def _find_suspect_loops(trials: pd.DataFrame, trial_counts: dict[str, int]) -> dict[str, str]:
    """Find the loops that look like unmarked practice, unscored screens or other tests."""
    suspect_loops = {}
    accuracy = trials["accuracy"].groupby(trials["label"]).agg(["nunique", "count", "max"])
    for label, row in accuracy.iterrows():
        is_constant = row["nunique"] == 1 and row["count"] >= _MIN_CONSTANT_TRIALS * (
            1 if row["max"] == 0 else 3
        )
        if is_constant and accuracy["nunique"].max() > 1:
            suspect_loops[str(label)] = f"is always marked {'right' if row['max'] else 'wrong'}"
    first, *later = [label for label in trial_counts if label not in suspect_loops] or [""]
    if later and trial_counts[first] < np.median([trial_counts[label] for label in later]) / 2:
        suspect_loops = {first: "may be practice"} | suspect_loops
    columns = trials["accuracy_column"].groupby(trials["label"]).first()
    main_column = trials["accuracy_column"].mode()[0]
    suspect_loops |= {
        str(label): f"is scored in column '{column}'"
        for label, column in columns.items()
        if column != main_column
    }
    tests = {label: find_named_tests(label) for label in trial_counts}
    if len(set().union(*tests.values())) > 1:
        first_test = next(filter(None, tests.values()))
        suspect_loops |= {
            label: "is of another test"
            for label, named_tests in tests.items()
            if named_tests and named_tests != first_test
        }
    return suspect_loops


def _match_labels(
    trials: pd.DataFrame, trial_counts: dict[str, int], stated: list[str]
) -> list[str]:
    """Match labels, or a program's loop with all of its blocks."""
    pairs = trials[["label", "loop"]].drop_duplicates().to_numpy().tolist()
    selected = set()
    for name in stated:
        matches = {
            label
            for label, loop in pairs
            if normalize_name(name) in map(normalize_name, (label, loop))
        }
        if not matches:
            raise InputError(
                t"{Option('loops')} names '{name}', but the loops are "
                t"{format_loops(trial_counts)}.",
                code="invalid-option",
            )
        selected |= matches
    return [label for label in trial_counts if label in selected]
