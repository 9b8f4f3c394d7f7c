"""Labels each trial with the loop and the block by which users select it."""

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints, Mask
from faceperc.data.exports.layout import Labels, TrialLayout, find_changes
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.column_names import build_vocabulary, split_words

_BLOCK_WORDS = build_vocabulary("block phase part stage section task type")
_BLOCK_QUALIFIERS = build_vocabulary(
    "spreadsheet experiment exp test trial of name number num nr no id run"
)
# A column with more distinct values does not name blocks.
_MAX_BLOCKS = 40


def label_blocks(
    source: Source, layout: TrialLayout, loops: Labels, runs: Ints, is_trial: Mask
) -> Labels:
    """Label each row by its loop, and by the columns that divide the loop into blocks."""
    labels = loops.copy()
    if layout.blocks is not None:
        is_divided = pd.Series(layout.blocks).groupby(loops).transform("nunique").to_numpy() > 1
        rows = is_divided & np.isfinite(layout.blocks)
        labels[rows] += [f" {block + 1:g}" for block in layout.blocks[rows]]
    rows = np.flatnonzero(is_trial)
    for column in source.columns:
        words = [word for word in split_words(column) if word not in _BLOCK_QUALIFIERS]
        if len(words) != 1 or words[0] not in _BLOCK_WORDS or not len(rows):
            continue
        cells = Cells(source.table[column].iloc[rows])
        values = pd.DataFrame({"run": runs[rows], "label": labels[rows], "value": cells.codes})
        block_count = len(values.drop_duplicates())
        divides_loop = block_count > len(values[["run", "label"]].drop_duplicates())
        # A block is a stretch of trials, whereas a condition recurs among the others.
        stretch_count = find_changes(runs[rows], cells.codes).sum()
        if (
            divides_loop
            and len(cells.texts) <= _MAX_BLOCKS
            and stretch_count <= block_count < len(rows)
        ):
            needs_noun = np.isfinite(cells.numbers).any() and words[0] not in loops[rows]
            prefix = f"{words[0]} " if needs_noun else ""
            texts = np.array(
                [f" {prefix}{text}" if text else "" for text in cells.texts], dtype=object
            )
            labels[rows] += texts[cells.codes]
    codes, distinct = pd.factorize(labels)
    return np.array(
        [text.replace(",", " ").strip() or "trials" for text in distinct], dtype=object
    )[codes]
