"""How the norming sample's scores changed between visits, in a model file."""

from typing import Annotated, Self

from pydantic import BaseModel, Field

from faceperc.norms.retest import RetestCorrelation
from faceperc.stats.change import RetestRegression
from faceperc.storage.adjustment_schema import STRICT_CONFIG, Number

_Correlation = Annotated[float, Field(ge=-1, le=1)]
_PersonCount = Annotated[int, Field(ge=2, le=10**9)]


class _RegressionSchema(BaseModel):
    """The regression of z at a later visit on z at an earlier one."""

    model_config = STRICT_CONFIG

    correlation: _Correlation
    intercept: Number
    slope: Number
    residual_sd: Annotated[Number, Field(ge=0)]
    people: _PersonCount

    @classmethod
    def from_regression(cls, regression: RetestRegression[float] | None) -> Self | None:
        if regression is None:
            return None
        return cls(
            correlation=regression.correlation,
            intercept=regression.intercept,
            slope=regression.slope,
            residual_sd=regression.residual_sd,
            people=int(regression.sample_size),
        )

    def to_regression(self) -> RetestRegression[float]:
        return RetestRegression(
            correlation=self.correlation,
            intercept=self.intercept,
            slope=self.slope,
            residual_sd=self.residual_sd,
            sample_size=self.people,
        )


class RetestSchema(BaseModel):
    """The correlation of z between visits that are `years` apart on average."""

    model_config = STRICT_CONFIG

    years: Annotated[Number, Field(ge=0)]
    correlation: _Correlation
    people: _PersonCount
    from_first: _RegressionSchema | None = None
    from_later: _RegressionSchema | None = None
    first_ages: tuple[Number, Number] | None = None

    @classmethod
    def from_retest(cls, retest: RetestCorrelation) -> Self:
        return cls(
            years=retest.interval,
            correlation=retest.correlation,
            people=retest.person_count,
            from_first=_RegressionSchema.from_regression(retest.from_first),
            from_later=_RegressionSchema.from_regression(retest.from_later),
            first_ages=retest.first_ages,
        )

    def to_retest(self) -> RetestCorrelation:
        return RetestCorrelation(
            interval=self.years,
            correlation=self.correlation,
            person_count=self.people,
            from_first=self.from_first.to_regression() if self.from_first else None,
            from_later=self.from_later.to_regression() if self.from_later else None,
            first_ages=self.first_ages,
        )
