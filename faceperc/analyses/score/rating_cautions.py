"""The cautions about responses, in the words that suit ratings."""

from collections.abc import Sequence
from dataclasses import replace

from faceperc.analyses.score.cautions import MAX_BLANK_PROPORTION
from faceperc.analyses.score.instrument_scores import Caution

_TEXT_BY_LABEL = {
    "poor person fit": (
        "These ratings disagree with each other far more than is usual. θ weighs each item and the "
        "total does not, so read the two percentiles together. The pattern does not show its "
        "cause: items may have been misread, answered carelessly or reversed twice, or this person "
        "may differ from most."
    ),
    "many blanks": (
        f"Over {MAX_BLANK_PROPORTION:.0%} of the items are blank. The raw score adds only the "
        "others. θ allows for the blanks, and is less precise."
    ),
    "total differs": (
        "The file's total differs from the sum of the ratings after any reversal. The ratings were "
        "scored."
    ),
    "scored by total": "The sum of the ratings was scored, and not their pattern.",
}


def reword_cautions(cautions: Sequence[Caution]) -> list[Caution]:
    """Return `cautions` with no word of right and wrong answers."""
    return [replace(each, text=_TEXT_BY_LABEL.get(each.label, each.text)) for each in cautions]
