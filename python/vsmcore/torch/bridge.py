"""Running kernels on tensors in place, on PyTorch's current stream."""

from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from vsmcore._errors import DataError, DeviceError
from vsmcore.backend import Device
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda_support import optional_module


class _TorchDevice:
    """As much of a `Device` as `nn_kernels` uses."""

    def __init__(self, like: Tensor) -> None:
        self.xp = self
        self._place = like.device
        self._is_cuda = like.is_cuda

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> Tensor:
        return torch.empty(
            shape, dtype=torch.int32 if dtype is np.int32 else dtype, device=self._place
        )

    def run(self, kernel: str, *arguments: object) -> None:
        views = map(self._view_of, arguments)
        if not self._is_cuda:
            Cpu(torch.get_num_threads()).run(kernel, *views)
        elif kernels := optional_module("vsmcore._cuda"):
            queue = self._place.index or 0, torch.cuda.current_stream(self._place).cuda_stream
            getattr(kernels, kernel)(queue, *views)
        else:
            raise DeviceError("this build has no CUDA kernels; reinstall with nvcc on the PATH")

    def _view_of(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return type(value)(*map(self._view_of, value))
        if not isinstance(value, Tensor):
            return value
        if value.device != self._place:
            raise DeviceError(f"the tensors are on both {value.device} and {self._place}")
        return value.detach() if self._is_cuda else value.detach().numpy()


def device_of(tensor: Tensor) -> Device:
    return cast(Device, _TorchDevice(tensor))


def floats(tensor: Tensor) -> Tensor:
    """The tensor, checked for the kernels. It is copied only if it is not contiguous."""
    if tensor.dtype != torch.float32:
        raise DataError(f"the kernels take float32, not {tensor.dtype}; call .float()")
    if tensor.device.type not in ("cpu", "cuda"):
        raise DeviceError(f"the kernels run on cpu and cuda, not on {tensor.device}")
    return tensor.contiguous()


def integers(name: str, values: Any, least: int, most: int) -> Tensor:
    """Kernels trust row numbers and lengths, so they are checked here."""
    tensor = torch.as_tensor(values)
    if tensor.is_floating_point() or tensor.is_complex() or tensor.dtype == torch.bool:
        raise DataError(f"{name} must be integers, not {tensor.dtype}")
    if ((tensor.long() < least) | (tensor.long() > most)).any():
        raise DataError(f"{name} must be from {least:,} to {most:,}")
    return tensor.long()
