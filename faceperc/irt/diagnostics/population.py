"""The normal distribution of θ in a sample, which is not standard on a linked scale."""

from dataclasses import dataclass, replace
from typing import Self

from faceperc.base.arrays import Floats
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.model import ItemModel


@dataclass(frozen=True)
class Population:
    """The mean and the SD of θ.

    The checks assume a standard normal θ. They hold for any other population on
    `standardize_model(model)`, whose θ is (θ − `mean`) / `sd`.
    """

    mean: float
    sd: float

    @classmethod
    def from_fit(cls, fit: IrtFit) -> Self:
        """Return the population of the first group of `fit`."""
        return cls(float(fit.means[0]), float(fit.sds[0]))

    def standardize_model(self, model: ItemModel) -> ItemModel:
        """Return the items of `model` on the scale where this population is standard normal."""
        testlets = model.testlets
        return replace(
            model,
            error_model=model.error_model and self.standardize_model(model.error_model),
            testlets=testlets and replace(testlets, variances=testlets.variances / self.sd**2),
            discrimination=model.discrimination * self.sd,
            difficulty=(model.difficulty - self.mean) / self.sd,
        )

    def restore_theta(self, standardized: Floats) -> Floats:
        """Convert `standardized` values of θ back to the scale of this population."""
        return self.mean + self.sd * standardized


def build_standardized_model(fit: IrtFit) -> ItemModel:
    """Return the unnamed items of `fit`, on the scale where its sample's θ is standard normal."""
    names = ("",) * fit.parameters.item_shape[1]
    return Population.from_fit(fit).standardize_model(fit.to_item_model(names))
