"""Registries whose names are known before any member is imported."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import cast


class Registry[Member](Mapping[str, Member]):
    """Members by name, in order. `import_paths` gives each as "package.module:attribute".

    Listing the names imports nothing, so `--help` can show them without loading numpy.
    """

    def __init__(self, import_paths: Mapping[str, str]) -> None:
        self._import_paths = dict(import_paths)

    def __getitem__(self, name: str) -> Member:
        return cast(Member, pkgutil.resolve_name(self._import_paths[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._import_paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._import_paths)

    def __len__(self) -> int:
        return len(self._import_paths)
