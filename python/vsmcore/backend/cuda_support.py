"""The four things that a GPU needs: the build, CuPy, a driver and a device."""

import importlib
from dataclasses import dataclass, field
from types import ModuleType


@dataclass
class CudaSupport:
    """Each is None, or empty, if it is missing."""

    build: str | None = None  # The CUDA version that the kernels were compiled with.
    cupy: str | None = None
    driver: str | None = None  # The newest CUDA version that it runs.
    devices: list[str] = field(default_factory=list)

    def lacks(self, index: int) -> list[str]:
        """What keeps device `index` from working, each with its remedy."""
        if self.build is None:
            return ["this build has no CUDA kernels (reinstall from source with nvcc on the PATH)"]
        major, missing = self.build.split(".")[0], []
        if self.cupy is None:
            missing.append(f"CuPy is missing (pip install 'cupy-cuda{major}x[ctk]')")
        if self.driver is None:
            missing.append("there is no NVIDIA driver (install one; in Docker, add --gpus all)")
        elif int(self.driver.split(".")[0]) < int(major):
            missing.append(f"the driver runs CUDA {self.driver}, not {self.build} (upgrade it)")
        elif not self.devices:
            missing.append("no GPU is visible (check nvidia-smi and CUDA_VISIBLE_DEVICES)")
        elif index >= len(self.devices):
            missing.append(f"the last GPU is cuda:{len(self.devices) - 1} (choose a lower number)")
        return missing


def probe() -> CudaSupport:
    """Without the build, there is nothing with which to ask about a driver or a device."""
    cupy, kernels = optional_module("cupy"), optional_module("vsmcore._cuda")
    support = CudaSupport(cupy=cupy.__version__ if cupy else None)
    if kernels:
        support.build, support.driver = map(_dotted, kernels.versions())
        support.devices = kernels.device_names()
    return support


def optional_module(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _dotted(version: int) -> str | None:
    return f"{version // 1000}.{version % 1000 // 10}" if version else None
