"""Word2vec on a GPU: the tables stay there, and the corpus stays or streams."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DeviceError
from vsmcore.backend import crowding
from vsmcore.backend.device import Array, Device
from vsmcore.backend.word2vec_job import (
    BLOCK_TOKENS,
    Block,
    Rules,
    Tally,
    Text,
    Weights,
    slices,
    stretch_length,
    token_counts,
)

WARPS_PER_BLOCK = 4
_WORK_PER_WARP = 2e8  # For one launch, which Ctrl-C must wait for: 20 stretches of the usual model.
_KEPT_TOKEN_BYTES = 16
_MOST_SCRATCH_BYTES = 1 << 28
_SPARE_BYTES = 1 << 28  # Left free of the corpus, for the blocks in flight and for other work.

Arrays = TypeVar("Arrays", Rules, Weights)


class Gpu(Device, Protocol):
    index: int
    kernels: Any

    def queue(self) -> tuple[int, int]: ...
    def free_bytes(self) -> int: ...


@dataclass(frozen=True)
class Crew:
    """The warps' own arrays. cuda/word2vec.h says what each means."""

    damping: crowding.Damping
    kept: Array
    rings: Array
    progress: Array
    warps_per_block: int


class CudaWord2Vec:
    """Is built with its device active."""

    def __init__(self, gpu: Gpu, rules: Rules, weights: Weights, n_tokens: int) -> None:
        self._gpu, self._host_weights = gpu, weights
        longest = 2 * stretch_length(rules.window)
        places = 0 if rules.parts is None else gpu.kernels.ring_size(rules.window, longest)
        ring = 2 * places, weights.input.shape[1]
        scratch_bytes = longest * _KEPT_TOKEN_BYTES + 4 * ring[0] * ring[1]
        self._warps = min(
            _resident_warps(gpu, rules),
            crowding.useful_warps(rules, n_tokens),
            max(_MOST_SCRATCH_BYTES // scratch_bytes, 1),
        )
        damping = crowding.damping_for(rules, self._warps)
        tables = sum(array.nbytes for array in _arrays_of(weights).values())
        other = sum(array.nbytes for array in [*_arrays_of(rules).values(), *damping])
        other += self._warps * scratch_bytes + 4 * min(n_tokens, 2 * BLOCK_TOKENS)
        if tables + other > (free := gpu.free_bytes()):
            raise DeviceError(
                f"{len(weights.output):,} words at dimension {rules.dim} need "
                f"{tables / 1e6:,.0f} MB for tables and {other / 1e6:,.0f} MB to work in, but "
                f"{gpu.name} has {free / 1e6:,.0f} MB free; lower dim or max_vocabulary, or use "
                "the CPU"
            )
        xp = gpu.xp
        self._rules, self._weights = _uploaded(xp, rules), _uploaded(xp, weights)
        self._crew = Crew(
            crowding.Damping(*map(xp.asarray, damping)),
            xp.empty((self._warps, longest, _KEPT_TOKEN_BYTES // 4), np.int32),
            xp.empty((self._warps, *ring), np.float32),
            xp.empty(3, np.float64),
            WARPS_PER_BLOCK,
        )
        self._room_for_text = free - tables - other - _SPARE_BYTES
        self._resident_text: dict[int, tuple[Array, Array]] = {}
        self._copies = xp.cuda.Stream(non_blocking=True)

    def train(self, blocks: Iterable[Block]) -> Iterator[Tally]:
        staged_blocks = map(self._staged, blocks)
        following = next(staged_blocks, None)
        while following:
            text, stretches, on_device = following
            for part in slices(stretches, self._rules, _WORK_PER_WARP * self._warps, self._warps):
                self._launch(text, on_device, part)
                if part.stop >= len(stretches):
                    following = next(staged_blocks, None)  # While the kernel runs.
                with self._gpu.active():
                    loss, predictions, _ = self._crew.progress.get().tolist()
                yield Tally(int(token_counts(stretches[part]).sum()), loss, predictions)

    def weights(self) -> Weights:
        with self._gpu.active():
            for name, host in _arrays_of(self._host_weights).items():
                getattr(self._weights, name).get(out=host)
        return self._host_weights

    def rows(self, table: str, rows: NDArray[Any]) -> NDArray[np.float32]:
        with self._gpu.active():
            matrix = self._weights.matrix(table, self._rules.dim)
            return self._gpu.to_host(matrix[self._gpu.xp.asarray(rows)])

    def set_rows(self, table: str, rows: NDArray[Any], values: NDArray[np.float32]) -> None:
        with self._gpu.active():
            matrix, xp = self._weights.matrix(table, self._rules.dim), self._gpu.xp
            matrix[xp.asarray(rows)] = xp.asarray(values)

    def _launch(self, text: Text, stretches: Array, part: slice) -> None:
        with self._gpu.active():
            self._gpu.kernels.word2vec(
                self._rules, self._weights, text, stretches[part], self._crew, self._gpu.queue()
            )

    def _staged(self, block: Block) -> tuple[Text, NDArray[np.int64], Array]:
        """Puts a block on the device, where its text stays if there is room."""
        text, stretches = block
        if token_counts(stretches).max() > self._crew.kept.shape[1]:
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
            array = xp.empty(host.shape, host.dtype)
        array.set(pinned, stream=self._copies)
        self._copies.synchronize()
        return array


def _resident_warps(gpu: Gpu, rules: Rules) -> int:
    subwords = rules.parts is not None
    warps: int = gpu.kernels.resident_word2vec_warps(rules.cbow, subwords, rules.dim, gpu.index)
    if warps == 0:
        raise DeviceError(f"dimension {rules.dim} is too large for CBOW on a GPU; use the CPU")
    return warps


def _arrays_of(record: Rules | Weights) -> dict[str, NDArray[Any]]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def _uploaded(xp: Any, record: Arrays) -> Arrays:
    return replace(record, **{name: xp.asarray(host) for name, host in _arrays_of(record).items()})
