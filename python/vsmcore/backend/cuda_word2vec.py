"""Word2vec on a GPU: the tables stay there, and the corpus stays or streams."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DeviceError
from vsmcore.backend import crowding
from vsmcore.backend.array import Array, GpuArray
from vsmcore.backend.cuda_protocol import Gpu
from vsmcore.backend.word2vec_job import (
    BLOCK_TOKENS,
    Block,
    Tally,
    Text,
    Weights,
    Word2VecSpec,
    slices,
    stretch_length,
    token_counts,
)

KernelName = Literal["ring", "general"]

KERNEL: KernelName | Literal["auto"] = "auto"  # Benchmarks and tests set it, to compare the two.
WARPS_PER_BLOCK = 4  # Of the general kernel.
_LEAST_RING_OCCUPANCY = 0.25  # Of the general kernel's: one warp for each scheduler. An estimate.
_WORK_PER_WARP = 2e8  # For one launch, which Ctrl-C must wait for: 20 stretches of the usual model.
_KEPT_TOKEN_BYTES = 16
_MOST_SCRATCH_BYTES = 1 << 28
_SPARE_BYTES = 1 << 28  # Left free of the corpus, for the blocks in flight and for other work.

Arrays = TypeVar("Arrays", Word2VecSpec, Weights)


@dataclass(frozen=True)
class WarpArrays:
    """What the warps need beside the job. cuda/word2vec.h says what each means."""

    damping: crowding.Damping
    kept: Array
    subword_rings: Array
    progress: Array


class CudaWord2Vec:
    """Is built with its device active."""

    def __init__(self, gpu: Gpu, spec: Word2VecSpec, weights: Weights, n_tokens: int) -> None:
        self._gpu = gpu
        self._host_spec = spec
        self._host_weights = weights
        self.kernel_name, resident_warps = _choose_kernel(gpu, spec)

        longest = 2 * stretch_length(spec.window)
        stride = weights.input.shape[1]
        ring_rows = 0
        if self.kernel_name == "general" and spec.parts is not None:
            ring_rows = 2 * gpu.kernels.ring_size(spec.window, longest)
        scratch_bytes = longest * _KEPT_TOKEN_BYTES + 4 * ring_rows * stride
        self.warps = min(
            resident_warps,
            crowding.useful_warps(spec, n_tokens),
            max(_MOST_SCRATCH_BYTES // scratch_bytes, 1),
        )
        damping = crowding.gpu_damping_for(spec, self.warps, self.kernel_name == "ring")

        working_bytes = sum(array.nbytes for array in [*_arrays_of(spec).values(), *damping])
        working_bytes += self.warps * scratch_bytes + 4 * min(n_tokens, 2 * BLOCK_TOKENS)
        self._room_for_text = _bytes_left(gpu, spec, weights, working_bytes) - _SPARE_BYTES
        self._resident_text: dict[int, tuple[Array, Array]] = {}

        xp = gpu.xp
        self._spec = _uploaded(gpu, spec)
        self._weights = _uploaded(gpu, weights)
        self._arrays = WarpArrays(
            damping=crowding.Damping(*map(gpu.upload, damping)),
            kept=xp.empty((self.warps, longest, _KEPT_TOKEN_BYTES // 4), np.int32),
            subword_rings=xp.empty((self.warps, ring_rows, stride), np.float32),
            progress=xp.empty(3, np.float64),
        )
        self._copies = xp.cuda.Stream(non_blocking=True)

    def train(self, blocks: Iterable[Block]) -> Iterator[Tally]:
        """Asks for each block, or learns that there is none, while the card is busy."""
        staged_blocks = map(self._staged, blocks)
        following = next(staged_blocks, None)
        while following:
            text, stretches, on_device = following
            for part in slices(stretches, self._host_spec, _WORK_PER_WARP * self.warps, self.warps):
                self._launch(text, on_device, part)
                if part.start == 0:  # The first launch is the longest.
                    following = next(staged_blocks, None)
                tokens = int(token_counts(stretches[part]).sum())
                with self._gpu.active():
                    loss, predictions, _ = self._arrays.progress.tolist()
                yield Tally(tokens, loss, predictions)

    def weights(self) -> Weights:
        with self._gpu.active():
            for name, host in _arrays_of(self._host_weights).items():
                getattr(self._weights, name).get(out=host)
        return self._host_weights

    def rows(self, table: str, rows: NDArray[Any]) -> NDArray[np.float32]:
        with self._gpu.active():
            matrix = self._weights.matrix(table, self._spec.dim)
            return self._gpu.to_host(matrix[self._gpu.upload(rows)])

    def set_rows(self, table: str, rows: NDArray[Any], values: NDArray[np.float32]) -> None:
        with self._gpu.active():
            matrix = self._weights.matrix(table, self._spec.dim)
            matrix[self._gpu.upload(rows)] = self._gpu.upload(values)

    def _launch(self, text: Text, stretches: Array, part: slice) -> None:
        with self._gpu.active():
            job = self._spec, self._weights, text, stretches[part], self._arrays
            if self.kernel_name == "ring":
                self._gpu.kernels.word2vec_ring(*job, self._gpu.queue())
            else:
                self._gpu.kernels.word2vec_general(*job, WARPS_PER_BLOCK, self._gpu.queue())

    def _staged(self, block: Block) -> tuple[Text, NDArray[np.int64], Array]:
        """Puts a block on the device, where its text stays if there is room."""
        text, stretches = block
        if token_counts(stretches).max() > self._arrays.kept.shape[1]:
            raise ValueError("a stretch is longer than a warp's working memory")
        with self._gpu.active():
            if (arrays := self._resident_text.get(text.first_token)) is None:
                arrays = self._streamed(text.ids), self._streamed(text.offsets)
                if (size := text.ids.nbytes + text.offsets.nbytes) <= self._room_for_text:
                    self._resident_text[text.first_token] = arrays
                    self._room_for_text -= size
            on_device = replace(text, ids=arrays[0], offsets=arrays[1])
            return on_device, stretches, self._streamed(stretches)

    def _streamed(self, host: NDArray[Any]) -> Array:
        """Copies through a pinned buffer on a stream of its own, so a running kernel goes on."""
        xp = self._gpu.xp
        buffer = xp.cuda.alloc_pinned_memory(host.nbytes)
        pinned = np.frombuffer(buffer, host.dtype, host.size).reshape(host.shape)
        pinned[...] = host
        with self._copies:  # CuPy's pool then hands out no memory that another stream is using.
            array: GpuArray = xp.empty(host.shape, host.dtype)
        array.set(pinned, stream=self._copies)
        self._copies.synchronize()
        return array


def _choose_kernel(gpu: Gpu, spec: Word2VecSpec) -> tuple[KernelName, int]:
    """Also gives the number of its warps that the card runs at once."""
    general = gpu.kernels.resident_word2vec_warps(
        spec.cbow, spec.parts is not None, spec.tags is not None, spec.combined_dim, gpu.index
    )
    if general == 0:
        if spec.n_concatenated > 1:
            raise DeviceError(
                f"{spec.n_concatenated} vectors of dimension {spec.dim} are too many to "
                "concatenate on a GPU; lower window or dim, or use the CPU"
            )
        raise DeviceError(f"dimension {spec.dim} is too large for CBOW on a GPU; use the CPU")
    ring = gpu.kernels.resident_ring_warps(spec, gpu.index)
    if KERNEL == "ring" and ring == 0:
        raise DeviceError("the dimension, window or negatives are too large for the ring kernel")
    # Wide windows take so much shared memory that too few rings fit to keep a processor busy.
    has_room = ring >= _LEAST_RING_OCCUPANCY * general
    if KERNEL == "ring" or (KERNEL == "auto" and has_room):
        return "ring", ring
    return "general", general


def _bytes_left(gpu: Gpu, spec: Word2VecSpec, weights: Weights, working_bytes: int) -> int:
    """Once the tables and the working memory are on the card, which must have room for them."""
    table_bytes = sum(array.nbytes for array in _arrays_of(weights).values())
    free_bytes = gpu.free_bytes()
    if table_bytes + working_bytes > free_bytes:
        raise DeviceError(
            f"{len(weights.output):,} words at dimension {spec.dim} need "
            f"{table_bytes / 1e6:,.0f} MB for tables and {working_bytes / 1e6:,.0f} MB to work in, "
            f"but {gpu.name} has {free_bytes / 1e6:,.0f} MB free; lower dim or max_vocabulary, or "
            "use the CPU"
        )
    return free_bytes - table_bytes - working_bytes


def _arrays_of(record: Word2VecSpec | Weights) -> dict[str, NDArray[Any]]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def _uploaded(gpu: Gpu, record: Arrays) -> Arrays:
    arrays: dict[str, Any] = {name: gpu.upload(host) for name, host in _arrays_of(record).items()}
    return replace(record, **arrays)
