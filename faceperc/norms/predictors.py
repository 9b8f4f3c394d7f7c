"""The table of predictors that terms read, and the names of its standard columns."""

from collections.abc import Mapping
from typing import Final

from faceperc.base.arrays import Floats

type Predictors = Mapping[str, Floats]
"""Columns of one length, by name."""

AGE: Final = "age"
# A two-level factor is coded 0 and 1, and is named for level 1, as its coefficients are.
FEMALE: Final = "female"
# Each site has a code from 1. A site that the sample did not have is NEW_SITE_CODE.
SITE: Final = "site"
NEW_SITE_CODE: Final = 0
