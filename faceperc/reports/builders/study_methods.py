"""A study's methods, as a paragraph that a researcher can adapt, and its settings."""

from faceperc.analyses.assess_dimensions.result import DimensionsResult
from faceperc.analyses.explain.result import ExplainResult
from faceperc.analyses.items.wording import get_wording
from faceperc.analyses.options import AUTOMATIC_MODEL
from faceperc.analyses.run_study.result import StudyResult
from faceperc.analyses.run_study.settings import list_settings
from faceperc.analyses.run_study.steps import StepName
from faceperc.base.formatting import format_count, format_list, format_person_count, format_signed
from faceperc.base.parameters import get_option_fields
from faceperc.base.version import VERSION
from faceperc.dif.effects import NEGLIGIBLE_NCDIF
from faceperc.instruments.registry import get_example_instrument
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.model import MAX_ITEMS, ItemModel
from faceperc.reports.document import Block, Facts, Heading, Text
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

REFERENCES = {
    "Bock & Aitkin, 1981": "Psychometrika, 46, 443–459.",
    "Bradlow, Wainer & Wang, 1999": "Psychometrika, 64, 153–168.",
    "Cho et al., 2015": "Psychological Assessment, doi:10.1037/pas0000068.",
    "De Boeck & Wilson, 2004": "Explanatory item response models. Springer.",
    "Holland & Thayer, 1988": "In Wainer & Braun (Eds.), Test validity, 129–145. Erlbaum.",
    "Hu & Bentler, 1999": "Structural Equation Modeling, 6, 1–55.",
    "Jennrich & Bentler, 2012": "Psychometrika, 77, 442–454.",
    "Lord, 1980": "Applications of item response theory to practical testing problems. Erlbaum.",
    "Muraki, 1992": "Applied Psychological Measurement, 16, 159–176.",
    "Orlando & Thissen, 2000": "Applied Psychological Measurement, 24, 50–64.",
    "Raju, 1990": "Applied Psychological Measurement, 14, 197–207.",
    "Raju, van der Linden & Fleer, 1995": "Applied Psychological Measurement, 19, 353–368.",
    "Samejima, 1969": "Psychometrika Monograph No. 17.",
    "Sinharay, 2005": "Journal of Educational Measurement, 42, 375–394.",
    "Snijders, 2001": "Psychometrika, 66, 331–342.",
    "Yen, 1984": "Applied Psychological Measurement, 8, 125–145.",
}
_FAMILY_CITATIONS = {GRM.name: "Samejima, 1969", GPCM.name: "Muraki, 1992"}

# The label of a flag that defaults to True describes False.
_SETTING_LABELS = {
    "group": "Groups tested for DIF",
    "reference": "Reference groups",
    "formula": "Formulas for θ",
    "categorical": "Columns taken as groups",
    "numeric": "Columns taken as numbers",
    "model": "Item model",
    "priors": "Fitted without priors",
    "choices": "Options to an item",
    "blocks": "Block sizes",
    "test": "Test name",
    "id": "ID column",
    "age": "Age column",
    "sex": "Sex column",
    "birth": "Birth date column",
    "tested": "Test date column",
    "trial": "Column of each trial's item",
    "response": "Column of each trial's response",
    "where": "Rows used",
    "female": "Code for female",
    "male": "Code for male",
    "missing": "Missing-value codes",
    "key": "Answer key",
    "blank_wrong": "Blanks counted as wrong",
    "ratings": "Responses taken as ratings",
    "reverse": "Reversed items",
    "seed": "Random seed",
}


def build_methods_blocks(result: StudyResult) -> list[Block]:
    """Build the methods of the steps of `result` that ran, their references and the settings."""
    family = result.calibration.family
    dimensions, explanation = (
        result.find_result(DimensionsResult),
        result.find_result(ExplainResult),
    )
    descriptions = [
        _describe_data(result),
        _describe_dimensions(dimensions) if dimensions else "",
        _describe_calibration(result, family),
        _describe_dependence(result),
        _describe_dif(result, family),
        _describe_regression(explanation) if explanation else "",
    ]
    paragraph = " ".join(filter(None, descriptions))
    references = [
        (citation, publication)
        for citation, publication in REFERENCES.items()
        if citation in paragraph
    ]
    return [
        Text(paragraph),
        Heading("References"),
        Facts(references),
        Heading("To reproduce this study"),
        Facts([("Version", f"faceperc {VERSION}"), *_list_setting_facts(result)]),
    ]


def _list_setting_facts(result: StudyResult) -> list[tuple[str, str]]:
    """List a label and a value for the source of `result`, and for each setting in effect."""
    source = result.calibration.source
    facts = [("Data", source)] if source else []
    for name, value in list_settings(result.options).items():
        label = _SETTING_LABELS.get(name, name.replace("_", " ").capitalize())
        if isinstance(value, bool):
            is_inverted = bool(get_option_fields(type(result.options))[name].default)
            facts.append((label, "Yes" if value != is_inverted else "No"))
        else:
            facts.append((label, "; ".join(value)))
    return facts


def _describe_data(result: StudyResult) -> str:
    summary = result.calibration.tables["summary"]
    person_count, item_count = summary["people"].item(), summary["items"].item()
    example_test = get_example_instrument(ItemModel).model.metadata.test
    has_visits = "in_calibration" in result.calibration.tables["scores"]
    scale = result.model.parameters.rating_scale
    reversal = ""
    if scale and scale.reversed_items:
        reversal = f" The ratings of {format_list(scale.reversed_items, MAX_ITEMS)} were reversed."
    return (
        f"The responses of {format_person_count(person_count)} to "
        f"{format_count(item_count, 'item')} were analysed with faceperc {VERSION}, in the steps "
        f"used for the {example_test} (Cho et al., 2015).{reversal}"
    ) + (" Of each person's visits, one was drawn at random." if has_visits else "")


def _describe_dimensions(result: DimensionsResult) -> str:
    solution = result.solution
    text = (
        f"Dimensionality was assessed from the {solution.correlation_name} correlations, by "
        "parallel analysis and by exploratory factor analysis (WLSMV) with up to "
        f"{format_count(len(solution.models), 'factor')}, judged against the usual cut-offs "
        "(Hu & Bentler, 1999)."
    )
    if solution.factor_count == 1:
        return text
    rotation = "bi-geomin (Jennrich & Bentler, 2012)" if solution.is_bifactor else "geomin"
    return f"{text} The {solution.factor_count}-factor solution was rotated by oblique {rotation}."


def _describe_calibration(result: StudyResult, family: ItemFamily) -> str:
    selection = "selected" if result.options.model == AUTOMATIC_MODEL else "specified in advance"
    refit = _describe_priors(family) if result.options.priors else ""
    tables = result.calibration.tables
    estimator = "marginal maximum likelihood (Bock & Aitkin, 1981)"
    if not family.is_ordinal:
        fits = (
            f"{_describe_candidate_families()} models were fitted by {estimator} and compared by "
            "likelihood ratio, AIC and BIC."
        )
    else:
        models = [
            f"{each.description} model ({each.label}; {_FAMILY_CITATIONS[each.name]})"
            for each in ITEM_FAMILIES.values()
            if each.name in set(tables["fit"]["model"])
        ]
        verb = "were fitted" if len(models) > 1 else "was fitted"
        comparison = " and compared by AIC and BIC" * (len(models) > 1)
        fits = f"The {' and the '.join(models)} {verb} by {estimator}{comparison}."
    text = (
        f"{fits} The {family.label} was {selection}{refit}. "
        f"{'Scores' if family.is_ordinal else 'Abilities'} are expected a posteriori estimates. "
        "Fit was checked by S-X² (Orlando & Thissen, 2000), lz* (Snijders, 2001) and posterior "
        "predictive checks (Sinharay, 2005)."
    )
    if "bifactor" in tables:
        compared = family.label if family.is_ordinal else "2PL"
        return f"{text} The {compared} was also compared with a bifactor model's general factor."
    return text


def _describe_dependence(result: StudyResult) -> str:
    tables = result.calibration.tables
    if "local_dependence" not in tables:
        return ""
    text = (
        "Local dependence was tested by comparing the residual correlations Q3 (Yen, 1984) with "
        "their null distribution"
    )
    if "testlets" not in tables:
        return f"{text}, and no testlet model was needed."
    model = (
        f"a testlet model (Bradlow, Wainer & Wang, 1999) with "
        f"{format_count(len(tables['testlets']), 'testlet')}"
    )
    if result.model.parameters.testlets:
        return (
            f"{text}. The items and θ were estimated in {model}, specified in advance. The later "
            "steps take the items as locally independent."
        )
    return (
        f"{text}. It was found, so the reliability and the errors of θ are from {model}. The later "
        "steps take the items as locally independent."
    )


def _describe_candidate_families() -> str:
    """List the compared families, with their common ending once: "One- and two-parameter …"."""
    *leading_descriptions, last_description = (
        family.description for family in ITEM_FAMILIES.values() if family.is_selection_candidate
    )
    _, _, ending = last_description.partition("-")
    prefixes = [description.removesuffix(ending) for description in leading_descriptions]
    text = format_list([*prefixes, last_description])
    return text[0].upper() + text[1:]


def _describe_priors(family: ItemFamily) -> str:
    priors = "; ".join(
        f"{prior.label}: mean {format_signed(prior.mean, 1)}, SD {prior.sd:g}"
        for prior in dict.fromkeys(family.normal_priors)
    )
    return f", and refitted with normal priors ({priors}) and a bounded penalty on slopes near 0"


def _describe_dif(result: StudyResult, family: ItemFamily) -> str:
    grouping_labels = [
        step.grouping_label for step in result.steps if step.name is StepName.DIF and step.result
    ]
    if not grouping_labels:
        return ""
    constraint = " and guessing held equal" if family.has_guessing else ""
    unit = " times the square of the item's range" if family.is_ordinal else ""
    has_classes = "ets_class" in result.tables.get("dif_items", ())
    classes = " Mantel–Haenszel statistics and ETS classes are also given (Holland & Thayer, 1988)."
    return (
        f"Differential item functioning by {format_list(grouping_labels)} was tested by Lord's χ² "
        "(Lord, 1980), the signed area (Raju, 1990) and the likelihood ratio, with the focal "
        f"group's mean and variance free{constraint}, and iterative purification of the anchors. "
        "An item was flagged if two of the three tests were significant at "
        f"{SIGNIFICANCE_LEVEL:.0%}, and an NCDIF under {NEGLIGIBLE_NCDIF}{unit} was taken as "
        f"negligible (Raju, van der Linden & Fleer, 1995).{classes * has_classes}"
    )


def _describe_regression(result: ExplainResult) -> str:
    return (
        f"{get_wording(result.family).trait.capitalize()} was regressed on {result.formula} in an "
        "explanatory item response model (De Boeck & Wilson, 2004), with the items and the "
        "regression fitted together and the residual SD fixed at 1."
    )
