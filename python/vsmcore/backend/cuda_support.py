"""The four things that a GPU needs: the build, CuPy, a driver and a device."""

import contextlib
import importlib
from dataclasses import dataclass, field
from types import ModuleType

_OLDEST_CUDA = 12
_NEWEST_CUDA = 13


@dataclass
class CudaSupport:
    """Each is None, or empty, if it is missing."""

    build: str | None = None  # The CUDA version that the kernels were compiled with.
    cupy: str | None = None
    cupy_build: str | None = None  # The CUDA version that CuPy was compiled with.
    cupy_error: str | None = None  # Why it cannot be imported, though it is installed.
    driver: str | None = None  # The newest CUDA version that it runs.
    devices: list[str] = field(default_factory=list)

    def lacks(self, index: int) -> list[str]:
        """What keeps device `index` from working, each with its remedy."""
        if self.build is None:
            return [
                "this build has no CUDA kernels (on Linux, reinstall from source with nvcc on the "
                "PATH, and with the extra cuda12 or cuda13)"
            ]
        missing = [self._cupy_lacks(), self._driver_lacks(self.build, index)]
        return [fault for fault in missing if fault]

    def _cupy_lacks(self) -> str | None:
        major = min(max(_major(self.driver or self.build), _OLDEST_CUDA), _NEWEST_CUDA)
        install = cupy_install_command(major)
        if self.cupy_error is not None:
            return f"CuPy cannot be imported: {self.cupy_error} (uninstall it, then {install})"
        if self.cupy is None:
            return f"CuPy is missing ({install})"
        if _OLDEST_CUDA <= _major(self.driver) < _major(self.cupy_build):
            return (
                f"CuPy is for CUDA {_major(self.cupy_build)}, but the driver runs {self.driver} "
                f"(pip uninstall cupy-cuda{_major(self.cupy_build)}x, then {install})"
            )
        return None

    def _driver_lacks(self, build: str, index: int) -> str | None:
        if self.driver is None:
            return "there is no NVIDIA driver (install one; in Docker, add --gpus all)"
        if _major(self.driver) < _major(build):
            remedy = "upgrade it"
            if _major(self.driver) >= _OLDEST_CUDA:
                remedy += f", or reinstall vsmcore from source with nvcc {_major(self.driver)}"
            return f"the driver runs CUDA {self.driver}, not {build} ({remedy})"
        if not self.devices:
            return "no GPU is visible (check nvidia-smi and CUDA_VISIBLE_DEVICES)"
        if index >= len(self.devices):
            return f"the last GPU is cuda:{len(self.devices) - 1} (choose a lower number)"
        return None


def probe() -> CudaSupport:
    """Without the build, there is nothing with which to ask about a driver or a device."""
    support = CudaSupport()
    try:
        cupy = importlib.import_module("cupy")
        support.cupy_build = _dotted(cupy.cuda.driver.get_build_version())
        support.cupy = cupy.__version__
    except Exception as error:  # A broken install raises OSError and others too.
        if not _is_missing_cupy(error):
            support.cupy_error = summary_of(error)
    if kernels := optional_module("vsmcore._cuda"):
        support.build, support.driver = map(_dotted, kernels.versions())
        with contextlib.suppress(RuntimeError):  # A faulty card is listed, but has no name.
            support.devices = kernels.device_names()
    return support


def is_cupy_installed() -> bool:
    """It may be broken. This does not start the driver."""
    try:
        importlib.import_module("cupy")
    except Exception as error:
        return not _is_missing_cupy(error)
    return True


def cupy_install_command(cuda_major: int) -> str:
    return f"pip install 'cupy-cuda{cuda_major}x[ctk]'"


def summary_of(error: Exception) -> str:
    """One line. CuPy's messages can be pages long, between rules of equals signs."""
    lines = (line.strip("= ") for line in str(error).splitlines())
    return next(filter(None, lines), type(error).__name__)


def optional_module(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _is_missing_cupy(error: Exception) -> bool:
    return isinstance(error, ModuleNotFoundError) and error.name == "cupy"


def _major(version: str | None) -> int:
    return int(version.split(".")[0]) if version else 0


def _dotted(version: int) -> str | None:
    return f"{version // 1000}.{version % 1000 // 10}" if version else None
