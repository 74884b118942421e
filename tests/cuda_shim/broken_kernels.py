"""Runs a kernel of broken_kernels.cu."""

import ctypes

from tests.cuda_shim import emulated_kernels, fake_cupy


def launch(name, out, blocks=1, threads=64, shared_bytes=256, device=0, stream=None):
    """Returns the error, or an empty string."""
    function = ctypes.CDLL(emulated_kernels().__file__).run_broken_kernel
    function.restype = ctypes.c_char_p
    stream_address = ctypes.c_void_p(stream.ptr if stream else 0)
    out_address = ctypes.c_void_p(out.__cuda_array_interface__["data"][0])
    grid = blocks, threads, shared_bytes
    return function(name.encode(), *grid, device, stream_address, out_address).decode()


def run(name, size=64, **grid):
    """The error, and what the kernel made of `size` zeros."""
    out = fake_cupy.zeros(size, "f4")
    return launch(name, out, **grid), out.get()
