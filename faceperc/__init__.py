"""Test scores that a psychologist can defend: age norms, item response theory and reports.

>>> import pandas as pd, faceperc
>>> people = pd.DataFrame({"age": [8.0], "sex": ["female"], "raw": [30]})
>>> round(float(faceperc.score(people, "bfrt").tables["scores"]["percentile"].iloc[0]), 1)
2.8
"""

import lazy_loader

from faceperc.base.version import VERSION

__version__ = VERSION

# __init__.pyi lists the public names. Each is imported on first use, so that scoring does not load
# the sampler or the charts.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
