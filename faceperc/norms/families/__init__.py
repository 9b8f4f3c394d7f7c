"""Score families: the distribution of scores at given values of the predictors.

`SCORE_FAMILIES` is the only registration, and `interface.ScoreFamily` is what a member implements.
Importing this package does not import numpy.
"""

from typing import TYPE_CHECKING

from faceperc.base.registry import Registry

if TYPE_CHECKING:
    from faceperc.norms.families.interface import ScoreFamily

SCORE_FAMILIES: Registry[type[ScoreFamily]] = Registry(
    {
        "normal": "faceperc.norms.families.normal:Normal",
        "beta-binomial": "faceperc.norms.families.beta_binomial:BetaBinomial",
        "shash": "faceperc.norms.families.sinh_arcsinh:SinhArcsinh",
        "flexible": "faceperc.norms.families.flexible:Flexible",
    }
)
