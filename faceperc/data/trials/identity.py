"""Resolves which trials of different people are the same item, and the items' order and names.

An item is its stimulus, or its row in the program's list. It is its position only where nothing
shows that the order was shuffled.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Ints
from faceperc.data.trials.stimuli import rank_by_names
from faceperc.data.trials.table import TrialTable
from faceperc.io.column_types import make_names_unique

# A longer stimulus is a sentence or markup, and not a usable item name.
_MAX_NAME_LENGTH = 60
_ITEM_COLUMNS = ["section", "loop", "block", "repeat", "index", "slot", "stimulus", "is_stable"]


@dataclass(frozen=True, eq=False)
class ItemIdentity:
    """Each trial's `item`, as an index into `names`, and a `description` of the criterion."""

    item: Ints
    names: list[str]
    is_ordered: bool
    has_repeats: bool
    description: str


def number_trials(table: TrialTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Add each trial's `section`, and its `index` within that, which is fixed if `is_stable`."""
    layout = table.layout
    if layout.index is not None and layout.index_kind != "condition":
        index = trials["index"].to_numpy()
        if layout.index_kind == "counter" and not table.practice.empty:
            index = _remove_practice(table, trials)
        return trials.assign(
            section=0, index=_continue_blocks(trials, index), is_stable=layout.index_kind == "item"
        )
    is_stable = trials["index"].notna().groupby(trials["loop"]).transform("all")
    sections = [trials["loop"], trials["block"], trials["label"].mask(is_stable, "")]
    trials = trials.assign(
        section=trials.groupby(sections, sort=False).ngroup(), is_stable=is_stable
    )
    row_numbers = trials.groupby(["person", "section"])["row"].rank(method="dense") - 1
    return trials.assign(index=trials["index"].where(is_stable, row_numbers))


def _remove_practice(table: TrialTable, trials: pd.DataFrame) -> Floats:
    """Subtract the preceding practice and instruction rows from a counter that includes them."""
    assert table.layout.index is not None
    practice = table.practice.assign(index=table.layout.index[table.practice["row"]], is_other=True)
    practice = practice.dropna().drop_duplicates(["person", "index"])
    test_trials = trials[["row", "person", "index"]].drop_duplicates().assign(is_other=False)
    combined = pd.concat([test_trials, practice]).sort_values(["person", "index"]).set_index("row")
    if combined.duplicated(["person", "index"]).any() or combined["index"].min() < 0:
        return trials["index"].to_numpy()
    shifted = combined["index"] - combined.groupby("person")["is_other"].cumsum()
    return shifted.reindex(trials["row"]).to_numpy()


def _continue_blocks(trials: pd.DataFrame, index: Floats) -> Floats:
    """Continue a count that starts again in each block."""
    if trials.assign(index=index).duplicated(["person", "slot", "index"]).any():
        trial_counts = pd.Series(index + 1).groupby(trials["label"].to_numpy(), sort=False).max()
        return index + (trial_counts.cumsum() - trial_counts).reindex(trials["label"]).to_numpy()
    return index


def identify_items(table: TrialTable, trials: pd.DataFrame) -> ItemIdentity:
    """Identify the items of `trials`, which `number_trials` has numbered and given a `stimulus`."""
    uses_stimulus = pd.Series(False, trials.index)
    for _, section in trials.groupby("section"):
        uses_stimulus[section.index] = bool(table.layout.item_column) or _needs_stimulus(section)
    keys = trials.assign(
        key=trials["stimulus"].where(uses_stimulus, ""),
        index=trials["index"].mask(uses_stimulus, -1),
        slot=trials.groupby("row").cumcount(),
    )
    items = _number_items(keys)
    if keys["section"][uses_stimulus].nunique() > 1:
        # Stimuli that were shuffled across blocks are the same items in whichever block.
        pooled = _number_items(keys.assign(section=keys["section"].mask(uses_stimulus, -1)))
        items = pooled if pooled["item"].max() < items["item"].max() else items
    groups = items.groupby("item")
    summary = groups[_ITEM_COLUMNS].first()
    summary = summary.assign(position=groups["position"].median(), person_count=groups.size())
    ordered, is_ordered = _order_items(summary)
    return ItemIdentity(
        item=ordered.index.get_indexer(pd.Index(items["item"])).astype(np.int64),
        names=_name_items(ordered),
        is_ordered=is_ordered,
        has_repeats=bool(summary["repeat"].any()),
        description=_format_identity(table, ordered),
    )


def _order_items(items: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Sort the items, and return whether that is known to be the test's order."""
    loop_starts = items.groupby("loop")["position"].min()

    def get_start(section: pd.DataFrame) -> tuple[float, float]:
        # The blocks of a loop follow their list, in whichever order they were shown.
        first = section.iloc[0]
        start = loop_starts[first["loop"]] if first["is_stable"] else section["position"].min()
        return start, first["block"]

    sections = sorted((section for _, section in items.groupby("section")), key=get_start)
    parts, are_ordered = zip(*map(_order_section, sections), strict=True)
    return pd.concat(parts), all(are_ordered)


def _needs_stimulus(section: pd.DataFrame) -> bool:
    """Return whether people were shown different stimuli at the same index."""
    if (section["stimulus"] == "").mean() > 0.1:
        return False
    repeat = section.groupby(["person", "index", "slot"]).cumcount()
    cells = section.groupby([section["index"], section["slot"], repeat])["stimulus"]
    # Beside a list's row, a column of few values is a random feature and not the stimulus.
    is_identifying = section["stimulus"].nunique() >= 0.9 * section["index"].nunique()
    return bool(
        (cells.nunique() > 1).any() and (is_identifying or not section["is_stable"].iloc[0])
    )


def _number_items(keys: pd.DataFrame) -> pd.DataFrame:
    """Number the distinct items. Each showing of a repeated stimulus is an item of its own."""
    identity = ["section", "key", "index", "slot"]
    keys = keys.assign(repeat=keys.groupby(["person", *identity]).cumcount())
    return keys.assign(item=keys.groupby([*identity, "repeat"], sort=False).ngroup())


def _order_section(items: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Sort a section's items, and return whether that is known to be the test's order."""
    is_indexed = bool(items["index"].iloc[0] >= 0)
    keys = ["repeat", "index", "slot"] if is_indexed else ["repeat", "position"]
    items = items.sort_values(keys, kind="stable")
    # One person's distinct stimuli may have been shuffled, unless a list's rows identify them.
    is_fixed = is_indexed and bool(items["is_stable"].iloc[0] or items["person_count"].max() > 1)
    if not (items["stimulus"].is_unique and (items["stimulus"] != "").all() and len(items) > 1):
        return items, is_indexed
    ranks = rank_by_names(items["stimulus"].tolist(), items["position"].tolist())
    if is_fixed:
        # Numbers in the names that disagree with a fixed order make it ambiguous.
        return items, ranks is None or ranks == sorted(ranks)
    return (items.iloc[np.argsort(ranks)], True) if ranks else (items, False)


def _name_items(items: pd.DataFrame) -> list[str]:
    """Name the items by their stimuli if those tell them apart, and else by their numbers."""
    stimuli = items["stimulus"].map(lambda name: f"item_{name}" if name.isdecimal() else name)
    is_by_stimulus = (items["index"] < 0).all()
    if (
        (stimuli != "").all()
        and (is_by_stimulus or stimuli.is_unique)
        and (stimuli.str.len() <= _MAX_NAME_LENGTH).all()
    ):
        return make_names_unique(stimuli)
    numbers = np.arange(len(items))
    # Gaps are kept, so that an unfinished run keeps its items' numbers.
    if (items["index"] >= 0).all() and not items["repeat"].any():
        sections = items.groupby("section", sort=False)
        widths = sections["slot"].transform("max") + 1
        offsets = items["index"] * widths + items["slot"]
        trial_counts = (offsets + 1).groupby(items["section"], sort=False).max()
        gapped_numbers = (
            offsets + items["section"].map(trial_counts.cumsum() - trial_counts)
        ).to_numpy()
        numbers = gapped_numbers if (np.diff(gapped_numbers) > 0).all() else numbers
    return [f"item_{number + 1:.0f}" for number in numbers]


def _format_identity(table: TrialTable, items: pd.DataFrame) -> str:
    if table.layout.item_column:
        return f"its name in column '{table.layout.item_column}'"
    if (items["stimulus"] != "").all() and (
        (items["index"] < 0).all() or items["stimulus"].is_unique
    ):
        return "its stimulus"
    if table.layout.index_kind == "item":
        return "its number"
    return (
        "its row in the loop's list"
        if items["is_stable"].all()
        else "its position, as nothing shows a shuffled order"
    )
