"""Carries `vsmcore.compat.install()` into a new Python, which finds this file on PYTHONPATH.

That may be any Python 3, even one without vsmcore, and it may never need gensim. So this file uses
no recent syntax, and vsmcore is imported only when it is asked for.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _LazyFinder:
    replaces_packages = True

    def __init__(self, packages: "list[str]") -> None:
        self.packages = packages

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name.partition(".")[0].replace("_original_", "", 1) not in self.packages:
            return None
        finder = self._finder()
        return finder and finder.find_spec(name, path, target)

    def find_distributions(self, context: "Any" = None) -> "Any":
        finder = self._finder()
        return finder.find_distributions(context) if finder else []

    def invalidate_caches(self) -> None:
        pass

    def _finder(self) -> "Any":
        try:
            from vsmcore.compat.installing import finder_for
        except ModuleNotFoundError:
            return None
        finder = finder_for(self.packages)
        return None if finder in sys.meta_path else finder


def _run_hidden_sitecustomize() -> None:
    """Python runs only the first on its path, and the user may have one too."""
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _here]
sys.meta_path.insert(0, _LazyFinder(os.environ.get("VSMCORE_REPLACES", "").split(",")))
_run_hidden_sitecustomize()
