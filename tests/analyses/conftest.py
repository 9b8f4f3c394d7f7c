import pytest

from faceperc.factor import least_squares
from faceperc.irt.diagnostics import posterior_predictive


@pytest.fixture(scope="module")
def short_checks(tmp_path_factory):
    """Shorten the predictive check and diverging factor fits, which take most of a small analysis.

    This suits a module that asserts nothing about either. Its fits get a cache of their own.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEPERC_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(posterior_predictive, "DRAWS", 40)
        patch.setattr(least_squares, "MAX_EXTRACTION_ITERATIONS", 200)
        yield
