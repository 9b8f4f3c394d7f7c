import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEPERC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The directory of real data and R's reference values, which is not part of the repository."""
    if not SHARED.is_dir():
        if os.environ.get("FACEPERC_REQUIRE_SHARED"):
            pytest.fail(f"{SHARED} is missing")
        pytest.skip("needs the real data sets in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    """R's values for a data set, by its name."""
    return lambda name: json.loads((shared / "reference" / f"{name}.json").read_text())
