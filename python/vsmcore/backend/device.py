"""What a device must provide."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

from numpy.typing import NDArray

from vsmcore.backend.array import Array, ArrayModule
from vsmcore.backend.word2vec_job import Weights, Word2VecKernel, Word2VecSpec


class Device(Protocol):
    name: str
    block_floats: int  # A good size for a temporary matrix.
    steps_per_report: int  # Training steps between readings of the loss, which wait for them.

    @property
    def xp(self) -> ArrayModule:
        """The module whose arrays live here: numpy or cupy."""

    def active(self) -> AbstractContextManager[None]:
        """All work on this device's arrays goes inside it."""

    def from_any(self, values: Any) -> Array:
        """Another library's array that is on this device, without a copy."""

    def upload(self, host: NDArray[Any]) -> Array:
        """A host array of any size on this device. Only the CPU shares its memory."""

    def to_host(self, array: Array) -> NDArray[Any]: ...

    def widened(self, array: Array) -> Array:
        """As float32, from float16 or float32."""

    def dot_products(self, queries: Array, rows: Array) -> Array:
        """`queries @ rows.T` in float32, for rows of float16 or float32."""

    def top_k(
        self, scores: Array, scales: Array, first_row: int, best_scores: Array, best_rows: Array
    ) -> None:
        """Merges a block of scores into each query's best. See csrc/common/top_k.h."""

    def matmul(self, left: Array, right: Array, bias: Array | None, out: Array, adds: bool) -> None:
        """Sets `out` to `left @ right + bias`, or adds the product. Either may be transposed."""

    def run(self, kernel: str, *arguments: Any) -> None:
        """Runs a kernel of csrc/nn/. csrc/bindings/nn/ gives its arguments."""

    def word2vec(self, spec: Word2VecSpec, weights: Weights, n_tokens: int) -> Word2VecKernel:
        """Takes over `weights`, to train them on a corpus of `n_tokens`."""
