"""The forms of a test within one table, which show as blocks of items that a group left blank."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.irt.model import split_into_chunks

# Two items are in one block if their blanks correlate more than this. The first tolerates scattered
# blanks, and the later ones separate the blocks of forms that overlap widely.
BLOCK_CORRELATIONS = (0.5, 0.7, 0.9)
# Those who were not given a block have answered under this proportion of it, by a slip. People who
# stop early answer more, so they make no form.
MAX_STRAY_PROPORTION = 0.02
# A form needs this many people for a mean and an SD of its own.
MIN_FORM_SIZE = 20
MAX_FORM_COUNT = 20
# If the shared items' total leaves under this proportion of the errors in guessing a person's form,
# the form was chosen by those responses.
MAX_ROUTING_ERROR_RATIO = 0.1
# The blocks are sought in about this many rows.
MAX_SEARCHED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Forms:
    """Each person's form in `codes`, (people,), and the items in `has_item`, (forms, items).

    The forms are numbered from 0 in the order in which they first appear.
    """

    codes: Ints
    has_item: Mask

    @property
    def sizes(self) -> Ints:
        """(forms,): the number of people."""
        return np.bincount(self.codes)

    @property
    def shared_counts(self) -> Ints:
        """(forms,): the number of items that another form has too."""
        return np.asarray((self.has_item & (self.has_item.sum(axis=0) > 1)).sum(axis=1))


def find_forms(responses: Responses) -> Forms | None:
    """Find the forms in `responses`, (people, items), or return None if there is only one.

    A person with a rare combination of blocks joins the nearest form.
    """
    if responses.min() != BLANK:
        return None
    (forms, _), *others = (_group_by_blocks(responses, value) for value in BLOCK_CORRELATIONS)
    # Narrow blocks that leave the blanks unexplained come from a rule for stopping.
    candidates = [forms, *(other for other, strays in others if strays < MAX_STRAY_PROPORTION)]
    return max(filter(None, candidates), key=lambda forms: len(forms.has_item), default=None)


def is_routed(forms: Forms, responses: Responses) -> bool:
    """Return whether the responses to the shared items decide the form, as in a multistage test.

    The blanks of such a design are missing at random, and one population is the right model.
    """
    totals = (responses[:, forms.has_item.all(axis=0)].clip(min=0)).sum(axis=1)
    counts = np.zeros((totals.max() + 1, len(forms.has_item)))
    np.add.at(counts, (totals, forms.codes), 1)
    error_count = len(responses) - counts.max(axis=1).sum()
    return bool(error_count < MAX_ROUTING_ERROR_RATIO * (len(responses) - forms.sizes.max()))


def compute_form_span(forms: Forms, responses: Responses) -> float:
    """Return the distance between the least and the most able form's group, in log odds.

    It needs no fit. Each form's log odds on each of its items is taken as a group effect plus an
    item effect, by weighted least squares. A rating counts as a proportion of its highest code.
    """
    groups = [responses[forms.codes == code] for code in range(len(forms.has_item))]
    counts = np.array([(group != BLANK).sum(axis=0) for group in groups])
    sums = np.array([group.clip(min=0).sum(axis=0) for group in groups])
    proportions = (sums / np.maximum(responses.max(axis=0), 1) + 0.5) / (counts + 1)
    weights = forms.has_item * counts * proportions * (1 - proportions)
    shares = weights / np.maximum(weights.sum(axis=0), np.finfo(float).eps)
    residuals = logit(proportions) - np.sum(shares * logit(proportions), axis=0)
    normal_matrix = np.diag(weights.sum(axis=1)) - shares @ weights.T
    effects = np.linalg.pinv(normal_matrix, rtol=1e-9) @ np.sum(weights * residuals, axis=1)
    return float(np.ptp(effects))


def label_linked_items(responses: Responses, forms: Forms | None) -> Ints:
    """Label each item of `responses`, (people, items), with the first item that it is linked to.

    Two items are linked if one person answered both, or a chain of such pairs joins them. With
    `forms`, a stray answer outside a person's form links nothing.
    """
    is_adjacent = np.eye(responses.shape[1], dtype=bool)
    for rows in split_into_chunks(*responses.shape):
        is_answered = responses[rows] != BLANK
        if forms:
            is_answered &= forms.has_item[forms.codes[rows]] | ~forms.has_item.any(axis=0)
        indicators = is_answered.astype(np.float32)
        is_adjacent |= indicators.T @ indicators > 0
        if is_adjacent[0].all():
            break
    return label_components(is_adjacent)


def _group_by_blocks(responses: Responses, correlation: float) -> tuple[Forms | None, float]:
    """Return the forms that blocks at `correlation` give, and how much they leave unexplained.

    That is the proportion of the responses that are to an item which most of their form left blank.
    """
    sampled = responses[:: -(-len(responses) // MAX_SEARCHED_ROWS)]
    if not (blocks := _find_blocks(sampled != BLANK, correlation)):
        return None, 1.0
    is_answered = responses != BLANK
    has_block = np.column_stack([is_answered[:, block].mean(axis=1) >= 0.5 for block in blocks])
    patterns, first_rows, counts = np.unique(
        has_block, axis=0, return_index=True, return_counts=True
    )
    is_form = counts >= MIN_FORM_SIZE
    if not 2 <= is_form.sum() <= MAX_FORM_COUNT:
        return None, 1.0
    patterns = patterns[is_form][np.argsort(first_rows[is_form])]
    codes = np.argmin([(has_block != pattern).sum(axis=1) for pattern in patterns], axis=0)
    rates = np.array([is_answered[codes == code].mean(axis=0) for code in range(len(patterns))])
    forms = Forms(codes, rates > MAX_STRAY_PROPORTION)
    return forms, float(forms.sizes @ (rates * (rates < 0.5)).sum(axis=1) / is_answered.sum())


def _find_blocks(is_answered: Mask, correlation: float) -> list[Ints]:
    """Return the indices of each set of items that people were either given or not given."""
    centred: Floats = is_answered - is_answered.mean(axis=0)
    covariances = centred.T @ centred
    sds = np.sqrt(covariances.diagonal())
    labels = label_components(covariances > correlation * np.outer(sds, sds))
    blocks = []
    for label in np.flatnonzero(np.bincount(labels) > 1):
        rates = is_answered[:, labels == label].mean(axis=1)
        if (rates < 0.5).any() and rates[rates < 0.5].mean() < MAX_STRAY_PROPORTION:
            blocks.append(np.flatnonzero(labels == label))
    return blocks


def label_components(is_adjacent: Mask) -> Ints:
    """Label each node with the lowest index in its component. Importing scipy's would be slower."""
    labels = np.arange(len(is_adjacent))
    while True:
        updated = np.where(is_adjacent, labels, labels[:, np.newaxis]).min(axis=1)
        if np.array_equal(updated, labels):
            return labels
        labels = updated[updated]
