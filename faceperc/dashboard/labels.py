"""The dashboard's spelling of the options and commands that messages refer to."""

from faceperc.analyses.adapt_norms.options import AdaptOptions
from faceperc.analyses.assess_dimensions.options import DimensionsOptions
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.compare_cases.options import CasesOptions
from faceperc.analyses.detect_dif.options import DifOptions
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.lookup_tables.options import LookupOptions
from faceperc.analyses.run_study.options import StudyOptions
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.shorten_test.options import ShortenOptions
from faceperc.base.message import Command, Option
from faceperc.base.parameters import Flag, get_option_fields
from faceperc.cli.options import DecodingOptions

_PARAMETERS = {
    name: field.parameter
    for options_class in (
        AdaptOptions,
        CalibrationOptions,
        CasesOptions,
        DecodingOptions,
        DifOptions,
        DimensionsOptions,
        LookupOptions,
        NormsOptions,
        ScoreOptions,
        ShortenOptions,
        StudyOptions,
    )
    for name, field in get_option_fields(options_class).items()
}
CONTROL_LABELS = {name: parameter.label for name, parameter in _PARAMETERS.items()} | {
    "overwrite": "Overwrite",
    "people": "Number of people",
    "raw": "Raw score",
}
"""The label of the control for each Python keyword. A keyword has one label in all analyses."""

_CONTROL_LOCATIONS = {"reverse": " (on the Ratings tab of “Check or correct how it was read”)"}
"""The hidden controls that a note sends most visitors to, with no question to show them."""

PAGE_TITLES = {
    "adapt": "Adapt",
    "calibrate": "Items",
    "case": "Cases",
    "compare": "Groups",
    "dif": "DIF",
    "dimensions": "Items",
    "explain": "Groups",
    "lookup": "Norms",
    "norm": "Norms",
    "score": "Score",
    "shorten": "Shorten",
    "study": "Study",
}
"""The title of the page that runs each command."""


def format_for_dashboard(reference: Option | Command) -> str:
    """Spell a reference as the label of a control or the title of a page."""
    if isinstance(reference, Command):
        return f"the {PAGE_TITLES[reference.name]} page"
    label = f"“{CONTROL_LABELS.get(reference.name, reference.name.replace('_', ' '))}”"
    match reference.value:
        case None:
            return label + _CONTROL_LOCATIONS.get(reference.name, "")
        case bool(value):
            parameter = _PARAMETERS.get(reference.name)
            is_ticked = value != (isinstance(parameter, Flag) and parameter.is_inverted)
            return label if is_ticked else f"{label} unticked"
        case tuple(values):
            return f"{label} set to {', '.join(map(str, values))}"
        case value:
            return f"{label} set to {value}"
