"""The import hook: which names lead to vsmcore, and which packages seem to be installed."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from vsmcore.compat._versions import VERSIONS
from vsmcore.compat.installing import originals
from vsmcore.compat.installing.replacements import ReplacementLoader

_COMPAT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Finder:
    """For the front of `sys.meta_path`."""

    replaces_packages = True  # So the search for the real gensim passes it over.

    def __init__(self) -> None:
        self.packages: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package.removeprefix(originals.PREFIX) not in self.packages:
            return None
        if package.startswith(originals.PREFIX):
            return originals.spec_of_body(name)
        if ours := _spec_of_ours(name):
            return _spec_of_replacement(name, ours)
        if spec := originals.spec_of_submodule(name):
            return spec
        if package == "gensim" and not originals.find(package):
            raise ModuleNotFoundError(originals.advice_on(name), name=name)
        return None

    def find_distributions(self, context: Any = None) -> list[Any]:
        """For `importlib.metadata`. Tools such as pip name their folders, and see what is there."""
        from vsmcore.compat.installing.distributions import distributions_of

        if getattr(context, "path", sys.path) is not sys.path:
            return []
        versions = {package: VERSIONS[package] for package in sorted(self.packages)}
        return distributions_of(versions, getattr(context, "name", None))

    def invalidate_caches(self) -> None:
        pass


def _spec_of_ours(name: str) -> ModuleSpec | None:
    *parents, last = name.split(".")
    spec = PathFinder.find_spec(last, [os.path.join(_COMPAT, *parents)])
    return spec if spec and spec.origin else None  # Without an origin, it is only a folder.


def _spec_of_replacement(name: str, ours: ModuleSpec) -> ModuleSpec:
    loader = ReplacementLoader(VERSIONS.get(name))
    spec = ModuleSpec(name, loader, origin=ours.origin)
    spec.has_location = True
    if ours.submodule_search_locations is not None:
        # gensim's own folder, in which programs look for its data.
        original = originals.find(name)
        spec.submodule_search_locations = list(
            (original and original.submodule_search_locations) or []
        )
    return spec
