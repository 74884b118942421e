"""What vsmcore does not replace of gensim, such as topic models, from the real one if it is there.

None of its code runs until a program needs some. The *body* of a replaced module, which is its
real source, then runs in the replacement's namespace, so its classes pickle under their usual
names. A package's body runs before anything in that package: gensim's cyclic imports need that.
"""

import copy
import importlib.util
import sys
from importlib.abc import Loader
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# Running the body of `gensim.utils` is importing `_original_gensim.utils`. Python's own locks then
# see that it runs once, and after its parents', whatever the threads do.
PREFIX = "_original_"

_public_names: dict[str, list[str]] = {}


def advice_on(name: str) -> str:
    return (
        f"vsmcore has no {name}: it replaces only gensim's embeddings and phrases; "
        "pip install gensim, and the rest will come from there"
    )


def find(name: str) -> ModuleSpec | None:
    """Where a module of the real gensim is. Nothing is imported."""
    parent = name.rpartition(".")[0]
    if parent:
        package = find(parent)
        folders = package and package.submodule_search_locations
        return PathFinder.find_spec(name, list(folders)) if folders else None
    if name != "gensim":
        return None
    for finder in list(sys.meta_path):
        if _is_ours(finder) or not hasattr(finder, "find_spec"):
            continue
        spec = finder.find_spec(name, None)
        if spec and not _is_ours(spec.loader):  # Some finders ask all the others.
            return spec if spec.origin and spec.submodule_search_locations else None
    return None


def _is_ours(finder_or_loader: object) -> bool:
    return hasattr(finder_or_loader, "replaces_packages")


def may_define(module: str, name: str) -> bool:
    """Tools ask every module for all sorts of names, and that should not load gensim."""
    spec = find(module)
    if not (spec and spec.origin and isinstance(spec.loader, SourceFileLoader)):
        return spec is not None
    return name.encode() in spec.loader.get_data(spec.origin)


def run_body(name: str) -> None:
    """Does nothing if it has been run, or is being run by the caller."""
    __import__(PREFIX + name)


def public_names(name: str) -> list[str]:
    if find(name):
        run_body(name)
    return _public_names.get(name, [])


def spec_of_body(name: str) -> ModuleSpec:
    return ModuleSpec(name, _BodyLoader(), is_package=True)


def spec_of_submodule(name: str) -> ModuleSpec | None:
    """Of a module that is not replaced, in a package that is."""
    parent = sys.modules.get(name.rpartition(".")[0])
    spec = find(name) if _is_ours(getattr(parent, "__loader__", None)) else None
    if spec is None or spec.loader is None:
        return spec
    deferred = copy.copy(spec)
    deferred.loader = _SubmoduleLoader(spec)
    return deferred


class _BodyLoader(Loader):
    def exec_module(self, marker: ModuleType) -> None:
        name = marker.__name__.removeprefix(PREFIX)
        spec = find(name)
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(advice_on(name), name=name)
        __import__(name)
        module = sys.modules[name]
        namespace = vars(module)
        kept = dict(namespace)
        try:
            if isinstance(spec.loader, ExtensionFileLoader):  # It can fill only its own module.
                compiled = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(compiled)
                namespace.update(vars(compiled))
            else:
                spec.loader.exec_module(module)
            _public_names[name] = [key for key in namespace if not key.startswith("_")]
        finally:
            # Some classes have a second name, which must lead to ours as well.
            displaced = {
                id(namespace[key]): value
                for key, value in kept.items()
                if isinstance(namespace.get(key), type)
            }
            for key, value in list(namespace.items()):
                namespace[key] = displaced.get(id(value), value)
            namespace.update(kept)
        if name == "gensim.utils":
            from vsmcore.compat.installing.save_load import open_our_files_with

            open_our_files_with(module.SaveLoad)


class _SubmoduleLoader(Loader):
    """Runs the parent's body first, which may well import this very module."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._is_loaded = False

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        run_body(spec.name.rpartition(".")[0])
        self._is_loaded = spec.name in sys.modules
        if self._is_loaded:
            return sys.modules[spec.name]
        return importlib.util.module_from_spec(self._spec)

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._spec
        if not self._is_loaded:
            self._loader.exec_module(module)
            if self._spec.name == "gensim.models.poincare":
                _restore_base_of(module.PoincareKeyedVectors)

    def __getattr__(self, name: str) -> Any:
        """`python -m` asks for the code, and other tools for the source or for resources."""
        return getattr(self._loader, name)


def _restore_base_of(subclass: type) -> None:
    """It depends on the insides of the real `KeyedVectors`, so it gets a private copy of that."""
    spec = find("gensim.models.keyedvectors")
    if spec and spec.loader:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        subclass.__bases__ = (module.KeyedVectors,)
