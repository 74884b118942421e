"""An emulated GPU for tests. docs/gpu.md says what it catches."""

import importlib
import os
import sys

import pytest


def emulated_kernels():
    """The stand-in for vsmcore._cuda. `make test-races` names its own build."""
    if sys.platform == "win32":
        pytest.skip("the emulator is not built for Windows", allow_module_level=True)
    package = os.environ.get("VSMCORE_SHIM_PACKAGE", "vsmcore_shim")
    return importlib.import_module(f"{package}._cuda")
