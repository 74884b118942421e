"""The modules that a program gets under the other libraries' names.

`gensim.utils` is a module of its own that holds the objects of `vsmcore.compat.gensim.utils`.
Whatever it lacks, it takes from the real gensim on first use, which leaves vsmcore's unchanged.
"""

import functools
import importlib
import importlib.util
import opcode
import sys
from importlib.abc import Loader
from types import FrameType, ModuleType

from vsmcore.compat.installing import originals


class ReplacementLoader(Loader):
    replaces_packages = True

    def __init__(self, version: str | None) -> None:
        self._version = version

    def exec_module(self, module: ModuleType) -> None:
        ours = _ours_of(module)
        for name, value in list(vars(ours).items()):
            if not name.startswith("__") and not isinstance(value, ModuleType):
                setattr(module, name, value)
        module.__doc__ = ours.__doc__
        if self._version:
            vars(module)["__version__"] = self._version
        vars(module)["__getattr__"] = functools.partial(_missing_attribute, module)


def _ours_of(module: ModuleType) -> ModuleType:
    return importlib.import_module(f"vsmcore.compat.{module.__name__}")


def _missing_attribute(module: ModuleType, name: str) -> object:
    if name == "__all__":
        return _public_names(module)
    full_name = f"{module.__name__}.{name}"
    if name.isidentifier() and not name.startswith("__"):
        if _is_submodule(module, full_name):
            __import__(full_name)
            return sys.modules[full_name]
        if originals.may_define(module.__name__, name):
            originals.run_body(module.__name__)
            if name in vars(module):
                return vars(module)[name]
        if full_name.startswith("gensim.") and not originals.find("gensim"):
            # `from ... import` would swap an AttributeError for a message of its own.
            error = ImportError if _is_importing(sys._getframe(1)) else AttributeError
            raise error(originals.advice_on(full_name))
    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


def _is_submodule(module: ModuleType, full_name: str) -> bool:
    if full_name in sys.modules:
        return True
    try:
        return "__path__" in vars(module) and importlib.util.find_spec(full_name) is not None
    except ModuleNotFoundError:
        return False


def _is_importing(caller: FrameType) -> bool:
    return caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]


def _public_names(module: ModuleType) -> list[str]:
    """What `import *` takes."""
    ours = _ours_of(module)
    listed = getattr(ours, "__all__", [name for name in vars(module) if name[0] != "_"])
    return sorted({*listed, *originals.public_names(module.__name__)})
