"""What a calibration fits beside its item family: forms, anchors and testlets."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from faceperc.analyses.items.linked_items import require_linked_items
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import Ints, Responses
from faceperc.base.errors import InputError
from faceperc.base.message import Command, Option
from faceperc.base.progress import Progress
from faceperc.irt.diagnostics.population import Population
from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.pooling import compute_pooled_moments, pool_groups
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.forms import Forms, compute_form_span, find_forms, is_routed
from faceperc.irt.model import ItemModel
from faceperc.storage.cache import load_or_compute

# In log odds, which are roughly the groups' own SDs. Further apart, the items' priors compress
# the scale, the fit stops at local maxima, and one normal prior misplaces the people's scores.
MAX_FORM_SPAN = 6


@dataclass(frozen=True, eq=False)
class FitSpecification:
    """The `responses`, (people, items), and the structure of their model.

    Attributes
    ----------
    forms : Forms or None
        The forms whose groups each get a mean and an SD of θ.
    anchors : Anchors or None
    testlet_codes : ndarray, (items,), or None
    """

    responses: Responses
    forms: Forms | None = None
    anchors: Anchors | None = None
    testlet_codes: Ints | None = None

    def fit_groups(
        self, family: ItemFamily, progress: Progress, *, priors: bool, covariance: bool = True
    ) -> IrtFit:
        """Fit `family` with a group for each form, through the cache."""
        return load_or_compute(
            fit_items,
            self.responses,
            family,
            priors=priors,
            groups=self.forms.codes if self.forms else None,
            anchors=self.anchors,
            testlets=self.testlet_codes,
            covariance=covariance,
            progress=progress,
        )

    def pool_fit(self, fit: IrtFit) -> IrtFit:
        """Return a result of `fit_groups` as the fit of one population."""
        return pool_groups(fit, self.forms.sizes) if self.forms else fit

    def fit_family(self, family: ItemFamily, progress: Progress, *, priors: bool) -> IrtFit:
        """Fit `family`, and pool the groups of the forms."""
        return self.pool_fit(self.fit_groups(family, progress, priors=priors))

    def split_groups(self, fit: IrtFit) -> list[tuple[ItemModel, Responses]]:
        """Return each form's responses, with the items of `fit` standardised for its group."""
        model = fit.to_item_model(("",) * self.responses.shape[1])
        return [
            (
                Population(mean, sd).standardize_model(model),
                self.responses[self.forms.codes == code] if self.forms else self.responses,
            )
            for code, (mean, sd) in enumerate(zip(fit.means, fit.sds, strict=True))
        ]

    def select_subsample(self, max_person_count: int) -> FitSpecification:
        """Return evenly spaced rows, plus the first of each form and of each item's categories."""
        responses = self.responses
        if len(responses) <= max_person_count:
            return self
        rows = [np.linspace(0, len(responses) - 1, max_person_count).astype(np.int64)]
        for category in range(responses.max() + 1):
            is_absent = ~(responses[rows[0]] == category).any(axis=0)
            rows.append((responses[:, is_absent] == category).argmax(axis=0))
        if self.forms:
            rows.append(np.unique(self.forms.codes, return_index=True)[1])
        selected = np.unique(np.concatenate(rows))
        forms = self.forms and replace(self.forms, codes=self.forms.codes[selected])
        return replace(self, responses=responses[selected], forms=forms)


def specify_fit(usable: UsableItems, anchors: Anchors | None = None) -> FitSpecification:
    """Find the forms of the `usable` responses.

    Raises
    ------
    InputError
        If some items are joined to the others neither by a person nor, with `anchors`, by those,
        or the forms' groups are over `MAX_FORM_SPAN` apart.
    """
    forms = find_forms(usable.values)
    require_linked_items(usable, forms, anchors.indices if anchors else None)
    if forms is None or is_routed(forms, usable.values):
        return FitSpecification(usable.values, anchors=anchors)
    if (span := compute_form_span(forms, usable.values)) > MAX_FORM_SPAN:
        raise InputError(
            f"The blanks show {len(forms.sizes)} forms, whose groups differ in ability by "
            f"{span:.0f} in log odds, as groups of very different ages do. Over {MAX_FORM_SPAN}, "
            "they are too far apart to be calibrated and scored as one population.",
            advice=t"Calibrate a few neighbouring forms, with {Option('where')} or "
            t"{Option('items')}. With ages, {Command('norm', 'fit_norms')} fits them all.",
            code="distant-forms",
        )
    return FitSpecification(usable.values, forms, anchors)


def build_form_table(fit: IrtFit, forms: Forms, names: tuple[str, ...]) -> pd.DataFrame:
    """Build each form's size, and its group's θ under the grouped `fit`, on the reported scale."""
    mean, sd = compute_pooled_moments(fit.means, fit.sds, forms.sizes)
    if fit.constraints.anchors:
        mean, sd = 0, 1
    return pd.DataFrame(
        {
            "form": np.arange(1, len(forms.sizes) + 1),
            "people": forms.sizes,
            "items": forms.has_item.sum(axis=1),
            "shared_items": forms.shared_counts,
            "mean": (fit.means - mean) / sd,
            "sd": fit.sds / sd,
            "members": [", ".join(compress(names, has_item)) for has_item in forms.has_item],
        }
    )
