"""What a word2vec kernel is given. csrc/common/word2vec.h says what each field means."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

_FLOATS_PER_LINE = 16

# Text is shuffled within blocks of this many tokens, which the page cache or a GPU can hold.
BLOCK_TOKENS = 1 << 25

# The columns of an array of stretches.
BEGIN, END, SENTENCE, TOKENS_DONE = range(4)


@dataclass(frozen=True)
class Word2VecSpec:
    cbow: bool
    loss: str
    dim: int
    window: int
    negatives: int
    first_rate: float
    rate_drop_per_token: float
    keep: Any
    kept_shares: Any  # Of the tokens left after subsampling. With `noise_shares`, sets the damping.
    noise_shares: Any = None
    noise: Any = None
    path_offsets: Any = None
    path_steps: Any = None
    noise_uses: int = 5
    full_windows: bool = False
    part_offsets: Any = None
    parts: Any = None
    frozen: Any = None
    deterministic: bool = False
    most_contexts: float = math.inf  # What the sentences' lengths allow, on average.

    @property
    def contexts(self) -> float:
        """About how many words are around each."""
        return min(2 * self.window if self.full_windows else self.window + 1, self.most_contexts)


@dataclass(frozen=True)
class Weights:
    input: Any
    output: Any
    shift: Any = None

    def matrix(self, table: str, dim: int) -> Any:
        """A view without padding, in which a shift is a row of one number."""
        return self.shift[:, None] if table == "shift" else getattr(self, table)[:, :dim]


@dataclass(frozen=True)
class Text:
    """A block of the corpus, and the keys of one epoch's random numbers."""

    ids: Any
    offsets: Any
    first_token: int
    first_sentence: int
    token_key: int
    noise_key: int


Block = tuple[Text, NDArray[np.int64]]  # With at least one stretch.


class Tally(NamedTuple):
    tokens: int
    loss: float
    predictions: float


class Word2VecKernel(Protocol):
    def train(self, blocks: Iterable[Block]) -> Iterator[Tally]:
        """Trains on the stretches in order, a fraction of a second for each item."""

    def weights(self) -> Weights:
        """The weights in host memory. More training may change them."""

    def rows(self, table: str, rows: NDArray[Any]) -> NDArray[np.float32]:
        """A matrix in host memory, with those rows of "input", "output" or "shift"."""

    def set_rows(self, table: str, rows: NDArray[Any], values: NDArray[np.float32]) -> None: ...


def stretch_length(window: int) -> int:
    """Short enough to give thousands of GPU warps work, long enough to cut few windows.

    A stretch that is moved to meet a sentence or a block's edge is at most twice as long.
    """
    return min(max(512, 32 * window), 16384)


def new_table(rows: int, dim: int) -> NDArray[np.float32]:
    """Zeros, with each row padded to whole cache lines. NumPy asks for huge pages."""
    stride = -(-dim // _FLOATS_PER_LINE) * _FLOATS_PER_LINE
    memory = np.empty(rows * stride + _FLOATS_PER_LINE, np.float32)
    memory.fill(0)
    start = -memory.ctypes.data // memory.itemsize % _FLOATS_PER_LINE
    return memory[start : start + rows * stride].reshape(rows, stride)


def slices(
    stretches: NDArray[np.int64], spec: Word2VecSpec, work: float, least: int
) -> Iterator[slice]:
    """Runs of at least `least` stretches that take about `work` multiplications each.

    Sizes do not depend on the clock, so a seed fixes the order in which losses are added.
    """
    outputs = 12 if spec.loss == "hs" else spec.negatives + 1
    rows = spec.contexts + 3 * outputs if spec.cbow else 3 * spec.contexts * outputs
    rows += 0 if spec.parts is None else 10 * len(spec.parts) / len(spec.keep)
    # The constants stand for the cost of fetching rows, which small models cannot avoid.
    work_per_stretch = (rows + 50) * (spec.dim + 32) * np.mean(token_counts(stretches))
    step = max(least, int(work / work_per_stretch))
    return (slice(start, start + step) for start in range(0, len(stretches), step))


def token_counts(stretches: NDArray[np.int64]) -> NDArray[np.int64]:
    return stretches[:, END] - stretches[:, BEGIN]
