"""The terms in an item report that differ between a test of ability and a questionnaire."""

from dataclasses import dataclass

from faceperc.irt.families.interface import ItemFamily


@dataclass(frozen=True)
class ItemWording:
    """The nouns and phrases of captions and axes, in lower case.

    Attributes
    ----------
    trait : str
        What θ is.
    location, locations : str
        What b is, in the singular and the plural.
    total : str
    proportion : str
        What S-X² compares at each total.
    pattern : str
        What makes θ differ between people with one total.
    misfit : str
        What a low lz* means.
    """

    trait: str
    location: str
    locations: str
    total: str
    proportion: str
    pattern: str
    misfit: str

    @property
    def theta_title(self) -> str:
        """The title of an axis of θ."""
        return f"{self.trait.capitalize()} θ"


TEST_WORDING = ItemWording(
    trait="ability",
    location="difficulty",
    locations="difficulties",
    total="total right",
    proportion="share right",
    pattern="which items they got right",
    misfit="easy items missed and hard ones passed",
)
QUESTIONNAIRE_WORDING = ItemWording(
    trait="trait level",
    location="threshold",
    locations="thresholds",
    total="total score",
    proportion="share of each rating",
    pattern="which items they rated highly",
    misfit="ratings that disagree with each other, as careless answers do",
)


def get_wording(family: ItemFamily) -> ItemWording:
    """Return the wording for the items of `family`."""
    return QUESTIONNAIRE_WORDING if family.is_ordinal else TEST_WORDING
