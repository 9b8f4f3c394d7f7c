"""The programs that faceperc is compared with. Each is installed when a job first needs it."""

import shutil
import subprocess
import sys
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path

INSTALL_DIRECTORY = Path(__file__).resolve().parents[1] / ".peers"
PYPI_REQUIREMENTS = ("mirt==1.2.0", "dask[distributed]")
R_PACKAGES = ("mirt", "lavaan", "gamlss")
# Stan compiles each model against the headers of BH and RcppEigen.
CONDA_PACKAGES = [
    f"r-{name}" for name in ("base", *R_PACKAGES, "jsonlite", "brms", "bh", "rcppeigen")
]


class Peers:
    """The peers' installations. `versions` holds the version of each peer that was used.

    `rscript` and `brms_rscript` are paths of existing Rscript programs, or None to install R.
    """

    def __init__(self, rscript, brms_rscript):
        self._rscript, self._brms_rscript = rscript, brms_rscript
        self.versions = {}

    @cached_property
    def package_directory(self):
        """The Python peers' directory. Append it to `sys.path`, so that they use our numpy."""
        directory = INSTALL_DIRECTORY / "python"
        if not directory.exists():
            command = [sys.executable, "-m", "pip", "install", "--quiet", "--target", directory]
            subprocess.run([*command, *PYPI_REQUIREMENTS], check=True)
        versions = {
            package.name: package.version for package in distributions(path=[str(directory)])
        }
        self.versions["Peers from PyPI"] = f"mirt {versions['mirt']}, dask {versions['dask']}"
        return directory

    @cached_property
    def rscript(self):
        return self._resolve_rscript(self._rscript, "Peers in R", R_PACKAGES)

    @cached_property
    def brms_rscript(self):
        return self._resolve_rscript(self._brms_rscript, "Stan", ("brms", "rstan"))

    def _resolve_rscript(self, rscript, label, packages):
        """Return `rscript` or else conda's, and record the versions of `packages` under `label`."""
        rscript = rscript or _install_r()
        versions = ", ".join(f"paste('{name}', packageVersion('{name}'))" for name in packages)
        code = f"cat(paste('R', getRversion()), {versions}, sep = ', ')"
        self.versions[label] = subprocess.check_output([rscript, "-e", code], text=True)
        return rscript


def _install_r():
    """Install R from conda-forge unless it is there already, and return the path of its Rscript."""
    prefix = INSTALL_DIRECTORY / "r"
    rscript = prefix / "bin" / "Rscript"
    if not rscript.exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if conda is None:
            sys.exit("micromamba is not on PATH. Install it, or pass --rscript and --brms.")
        command = [conda, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
        subprocess.run([*command, "-c", "conda-forge", *CONDA_PACKAGES], check=True)
    return rscript
