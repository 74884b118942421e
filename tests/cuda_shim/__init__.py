"""An emulated GPU for tests. docs/gpu.md says what it catches."""

import importlib
import os


def emulated_kernels():
    """The stand-in for vsmcore._cuda. `make test-races` names its own build."""
    package = os.environ.get("VSMCORE_SHIM_PACKAGE", "vsmcore_shim")
    return importlib.import_module(f"{package}._cuda")
