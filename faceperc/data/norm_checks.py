"""What a norm sample's trend with age says about the age unit and the score's direction."""

import re

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.errors import Question
from faceperc.data.age_plan import ADULT_YEARS, AgePlan
from faceperc.data.ages import Ages
from faceperc.data.contradictions import build_reverse_question
from faceperc.data.options import select_choices
from faceperc.data.questions import QuestionCollector
from faceperc.data.request import NormRequest
from faceperc.data.scores import TotalScores
from faceperc.data.segments import Segments, scope_question
from faceperc.data.source import Source
from faceperc.io.column_names import build_vocabulary, has_word, split_words

_LOWER_IS_BETTER = build_vocabulary(
    "error errors err incorrect wrong mistake mistakes miss misses omissions commissions fehler "
    "erreurs errores time times rt rts latency duration sec secs seconds ms msec deviation "
    "deviations"
)
_MATURE_YEARS = 20
"""Few abilities rise much after this age, so a sample that does may be in months."""
# A trend needs this many people and this t, so that noise seldom raises a question.
_MIN_TREND_PEOPLE = 8
_MIN_T_STATISTIC = 3.0
# In NHANES, systolic pressure has r = .45 with adults' age, at a quarter of the children's slope.
_STRONG_CORRELATION, _SIMILAR_SLOPE_RATIO = 0.55, 0.5


def check_norm_sample(
    source: Source,
    request: NormRequest,
    scores: TotalScores,
    ages: Ages | None,
    segments: Segments[AgePlan],
) -> bool:
    """Return whether lower scores are better. Ask at once about the direction and the age unit."""
    # Until the direction is stated, the evidence that raised the question is the best guess.
    collector, lower_is_better = QuestionCollector(), True
    with collector.collect_questions():
        lower_is_better = _resolve_direction(source, scores, ages, request.lower_is_better)
    if ages:
        with collector.collect_questions():
            _check_age_unit(source, segments, ages, (-1 if lower_is_better else 1) * scores.values)
    collector.raise_questions()
    return lower_is_better


def check_ability_trend(
    source: Source, abilities: Floats, ages: Ages, segments: Segments[AgePlan], *, is_binary: bool
) -> None:
    """Ask about the coding of binary items and the age unit, given each row's fitted θ.

    The mean response is no evidence, because it hardly changes if each age gets its own items.
    """
    if is_binary and source.options.reverse is None and _has_childhood_decline(ages, abilities):
        raise build_reverse_question(
            "Older children have fewer 1s than younger ones on the same items, as if 1 meant "
            "failed. The wrong coding would reverse every percentile.",
            "all",
        )
    _check_age_unit(source, segments, ages, abilities)


def suggests_lower_is_better(heading: str) -> bool:
    """Return whether `heading` names a time or a count of errors."""
    # "Time 1" is an occasion, and not a duration.
    return has_word(re.sub(r"\btime \d+", "", " ".join(split_words(heading))), _LOWER_IS_BETTER)


def _resolve_direction(
    source: Source, scores: TotalScores, ages: Ages | None, stated: bool | None
) -> bool:
    """Return whether lower scores are better. Ask if the header or the children suggest it."""
    if stated is not None:
        return stated
    if suggests_lower_is_better(source.get_heading(scores.column)):
        problem = f"The header of '{scores.column}' suggests a time or a count of errors."
    elif ages and _has_childhood_decline(ages, scores.values):
        problem = (
            f"Older children have lower values of '{scores.column}', as with times and errors."
        )
    else:
        return False
    raise Question(
        f"{problem} The wrong direction would reverse every percentile.",
        code="score-direction",
        parameter="lower_is_better",
        choices={True: "lower scores are better", False: "higher scores are better"},
    )


def _check_age_unit(
    source: Source, segments: Segments[AgePlan], ages: Ages, ability: Floats
) -> None:
    """Ask for the unit if ages were assumed to be years, but scores improve as in months."""
    is_assumed = np.zeros(len(ages.values), dtype=bool)
    for segment in segments:
        is_assumed[segment.get_rows(source)] = segment.plan.is_unit_assumed
    age = np.where(is_assumed, ages.values, np.nan)
    problem = (
        f"Column '{ages.column}' states no unit, and the scores keep improving past "
        f"{_MATURE_YEARS}, as they would if the ages were in months."
    )
    choices = select_choices("age_unit", "months", "years")
    question = Question(problem, code="age-unit", parameter="age_unit", choices=choices)
    file_rows = source.file_rows.items()
    if files := [
        file for file, rows in file_rows if _has_adult_improvement(age[rows], ability[rows])
    ]:
        raise scope_question(source, question, files)
    if _has_adult_improvement(age, ability):
        raise question


def _has_adult_improvement(age: Floats, ability: Floats) -> bool:
    slope, correlation, t_statistic = _fit_trend(age, ability, age >= _MATURE_YEARS)
    child_slope, _, child_t_statistic = _fit_trend(age, ability, age < ADULT_YEARS)
    # A slight rise is significant in any large sample of adults.
    if t_statistic <= 2 or correlation <= 0.2:
        return False
    if child_t_statistic <= _MIN_T_STATISTIC:
        return True
    # Where children improve too, a few adults' chance trend must not raise the question.
    discount, child_discount = (
        1 - 1 / t_statistic,
        1 - 1 / child_t_statistic,
    )  # One standard error each.
    is_steep = discount * slope >= _SIMILAR_SLOPE_RATIO * child_discount * child_slope
    return is_steep or discount * correlation > _STRONG_CORRELATION


def _has_childhood_decline(ages: Ages, scores: Floats) -> bool:
    """Return whether `scores` decline with age in childhood, but not in adulthood.

    A lifelong decline, as in cortical thickness, is no evidence about the direction.
    """
    years = ages.values / (12 if ages.unit == "months" else 1)
    has_adult_decline = _fit_trend(years, scores, years >= _MATURE_YEARS)[2] < -_MIN_T_STATISTIC
    return (
        _fit_trend(years, scores, years < ADULT_YEARS)[2] < -_MIN_T_STATISTIC
        and not has_adult_decline
    )


def _fit_trend(age: Floats, scores: Floats, rows: np.ndarray) -> tuple[float, float, float]:
    """Return the slope, the correlation and its t in `rows`, or zeros if they are undefined."""
    rows = rows & np.isfinite(scores)
    age, scores = age[rows], scores[rows]
    if len(age) < _MIN_TREND_PEOPLE or np.ptp(age) == 0 or np.ptp(scores) == 0:
        return 0.0, 0.0, 0.0
    # A mistyped score must not make or hide a trend.
    scores = np.clip(scores, *np.quantile(scores, [0.02, 0.98]))
    if np.ptp(scores) == 0:
        return 0.0, 0.0, 0.0
    correlation = float(np.corrcoef(age, scores)[0, 1])
    t_statistic = correlation * np.sqrt((len(age) - 2) / max(1 - correlation**2, 1e-12))
    return correlation * float(scores.std() / age.std()), correlation, float(t_statistic)
