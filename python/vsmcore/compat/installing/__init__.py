"""Answering `import gensim`, `import fasttext` and `import kenlm` with vsmcore's modules.

Nothing here imports NumPy, or any of those modules before the program does.
"""

import os
import sys
import warnings
from collections.abc import Iterable, MutableMapping

from vsmcore.compat._versions import VERSIONS
from vsmcore.compat.installing.finder import Finder

# Every Python that has this folder on its path runs the sitecustomize.py in it as it starts.
_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
_VARIABLE = "VSMCORE_REPLACES"  # That file reads it.

_finder = Finder()


def install() -> None:
    """From now on `import gensim`, `import fasttext` and `import kenlm` give vsmcore's modules.

    So they do in the Python processes that this one starts. A package that is imported already
    stays as it is, with a warning. Calling this again changes nothing.
    """
    packages = []
    for package in VERSIONS:
        if _is_original_in_use(package):
            message = (
                f"{package} was imported before install(), so vsmcore does not replace it; "
                "call install() first, or start the program with vsmcore run"
            )
            warnings.warn(message, stacklevel=2)
        else:
            packages.append(package)
    finder = finder_for(packages)
    if finder not in sys.meta_path:
        sys.meta_path.insert(0, finder)
    pass_on(os.environ, packages)


def finder_for(packages: Iterable[str]) -> Finder:
    """The one finder, which from now on answers for these packages too."""
    _finder.packages.update(VERSIONS.keys() & packages)
    return _finder


def pass_on(environment: MutableMapping[str, str], packages: Iterable[str] = VERSIONS) -> None:
    """Changes an environment, so that a Python that starts in it replaces these packages."""
    environment[_VARIABLE] = ",".join(packages)
    path = environment.get("PYTHONPATH", "")
    if path.split(os.pathsep)[0] != _STARTUP:
        environment["PYTHONPATH"] = _STARTUP + os.pathsep + path if path else _STARTUP


def _is_original_in_use(package: str) -> bool:
    """Its objects could no longer be pickled, and so saved, if its name led elsewhere."""
    module = sys.modules.get(package)
    if module is None or package in _finder.packages:
        return False
    return not module.__name__.startswith("vsmcore.")
