"""A device that runs the references of tests/backend/nn/."""

import contextlib
import importlib
import pkgutil

import numpy as np

from tests.backend import nn

_MODULES = [
    importlib.import_module(f"{nn.__name__}.{found.name}")
    for found in pkgutil.iter_modules(nn.__path__)
    if found.name != "common"
]
MODULE_BY_KERNEL = {
    name: module
    for module in _MODULES
    for name in vars(module.Cases)
    if hasattr(module, name) and name[0] != "_"
}


class Float64:
    """NumPy, except that what is put on the device becomes float64."""

    def __getattr__(self, name):
        return getattr(np, name)

    def asarray(self, values, dtype=None):
        array = np.array(values, dtype)
        return array.astype(np.float64) if array.dtype == np.float32 else array


class ReferenceDevice:
    """Runs whole networks on these functions, precisely enough for finite differences."""

    name, xp = "reference", Float64()
    active, to_host = contextlib.nullcontext, staticmethod(np.asarray)

    def upload(self, host):
        return self.xp.asarray(host)

    def run(self, kernel, *arguments):
        getattr(MODULE_BY_KERNEL[kernel], kernel)(*arguments)

    def matmul(self, left, right, bias, out, adds):
        out[...] = left @ right + (out if adds else 0 if bias is None else bias)
