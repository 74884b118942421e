"""A GPU: CuPy arrays and the kernels of cuda/."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DeviceError
from vsmcore.backend.array import Array, GpuArray
from vsmcore.backend.cuda_support import probe, summary_of
from vsmcore.backend.cuda_top_k import merge_top_k
from vsmcore.backend.cuda_word2vec import CudaWord2Vec
from vsmcore.backend.word2vec_job import Weights, Word2VecKernel, Word2VecSpec

_UPLOAD_PIECE_BYTES = 1 << 24


class Cuda:
    """Inside `active`, a failure of CuPy or of the card becomes a DeviceError."""

    block_floats = 1 << 26
    steps_per_report = 50

    def __init__(self, index: int) -> None:
        self.index = index
        self.name = f"cuda:{index}"
        if missing := probe().lacks(index):
            raise DeviceError(f"cannot use {self.name}: {'; '.join(missing)}")
        self.xp: Any = importlib.import_module("cupy")
        self.kernels: Any = importlib.import_module("vsmcore._cuda")

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        try:
            with self.xp.cuda.Device(self.index):
                yield
        except self.xp.cuda.memory.OutOfMemoryError as error:
            raise DeviceError(
                f"{self.name} is full: {summary_of(error)} (use a smaller model, or the CPU)"
            ) from error
        except Exception as error:
            if not _is_from_cuda(error):
                raise
            raise DeviceError(f"{self.name} failed: {summary_of(error)}") from error

    def from_any(self, values: Any) -> Array:
        return cast(Array, self.xp.from_dlpack(values))

    def upload(self, host: NDArray[Any]) -> Array:
        # cupy.asarray stages the whole array in pinned memory, which its pool then keeps.
        if host.nbytes <= _UPLOAD_PIECE_BYTES:
            return cast(Array, self.xp.asarray(np.asarray(host, order="C")))
        array: Array = self.xp.empty(host.shape, host.dtype)
        self._copy_in_pieces(host, array)
        return array

    def to_host(self, array: Array) -> NDArray[Any]:
        return cast(GpuArray, array).get()

    def queue(self) -> tuple[int, int]:
        """Kernels run on CuPy's current stream, in order with its own work."""
        return self.index, self.xp.cuda.get_current_stream().ptr

    def free_bytes(self) -> int:
        pooled = self.xp.get_default_memory_pool().free_bytes()
        return int(self.xp.cuda.runtime.memGetInfo()[0] + pooled)

    def widened(self, array: Array) -> Array:
        return array.astype("float32", copy=False)

    def dot_products(self, queries: Array, rows: Array) -> Array:
        return queries @ self.widened(rows).T

    def top_k(
        self, scores: Array, scales: Array, first_row: int, best_scores: Array, best_rows: Array
    ) -> None:
        merge_top_k(self, scores, scales, first_row, best_scores, best_rows)

    def matmul(self, left: Array, right: Array, bias: Array | None, out: Array, adds: bool) -> None:
        from cupy import cublas

        if left.size and right.size:  # cuBLAS refuses an empty matrix.
            cublas.gemm("N", "N", left, right, out=out, beta=float(adds))
        elif not adds:
            out.fill(0)
        if bias is not None:
            out += bias

    def run(self, kernel: str, *arguments: Any) -> None:
        getattr(self.kernels, kernel)(self.queue(), *arguments)

    def word2vec(self, spec: Word2VecSpec, weights: Weights, n_tokens: int) -> Word2VecKernel:
        with self.active():
            return CudaWord2Vec(self, spec, weights, n_tokens)

    def _copy_in_pieces(self, host: NDArray[Any], array: Array) -> None:
        rows_per_piece = _UPLOAD_PIECE_BYTES // (host.nbytes // len(host))
        if rows_per_piece == 0:
            for row in range(len(host)):
                self._copy_in_pieces(host[row], array[row])
            return
        for first in range(0, len(host), rows_per_piece):
            rows = slice(first, first + rows_per_piece)
            piece = np.ascontiguousarray(host[rows])
            cast(GpuArray, array[rows]).set(piece)
            self.xp.cuda.get_current_stream().synchronize()  # `piece` must outlive the copy.


def _is_from_cuda(error: Exception) -> bool:
    """CuPy's errors have no common base. Those of our kernels come from cuda/launch.h."""
    is_from_kernels = type(error) is RuntimeError and str(error).startswith("CUDA: ")
    return is_from_kernels or type(error).__module__.startswith(("cupy", "cuda."))
