"""What a word2vec kernel is given. csrc/common/word2vec.h says what each field means."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.memory import FLOATS_PER_LINE, stride_for
from vsmcore.backend.parallel import slices_of

_USUAL_PATH_LENGTH = 12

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
    combine: str = "mean"
    n_concatenated: int = 1
    tag_offsets: Any = None
    tags: Any = None
    tags_only: bool = False
    tag_shares: Any = None  # For each input row after the words', the share of windows it is in.

    @property
    def has_tree(self) -> bool:
        return self.loss in ("hs", "hs+ns")

    @property
    def has_noise(self) -> bool:
        return self.loss != "hs"

    @property
    def contexts(self) -> float:
        """About how many words around each are its inputs."""
        if self.tags_only:
            return 0
        return min(2 * self.window if self.full_windows else self.window + 1, self.most_contexts)

    @property
    def inputs(self) -> float:
        """The same, with its document's tags."""
        return self.contexts + (0 if self.tag_shares is None else float(self.tag_shares.sum()))

    @property
    def decisions(self) -> int:
        """About how many output rows predict a word."""
        return _USUAL_PATH_LENGTH * self.has_tree + (self.negatives + 1) * self.has_noise

    @property
    def combined_dim(self) -> int:
        return (self.n_concatenated - 1) * stride_for(self.dim) + self.dim


@dataclass(frozen=True)
class Weights:
    """A row of `output` has several vectors, side by side, for two losses or a concatenation."""

    input: Any
    output: Any
    shift: Any = None

    @property
    def vectors_per_output(self) -> int:
        return int(self.output.shape[1] // self.input.shape[1])

    def matrix(self, table: str, dim: int) -> Any:
        """A view without the padding at the rows' ends, in which a shift is a row of one number.

        "words" and "nodes" are the vectors of `output` that noise and a tree use.
        """
        if table == "shift":
            return self.shift[:, None]
        if table in ("words", "nodes"):
            start = 0 if table == "words" else self.output.shape[1] - self.input.shape[1]
            return self.output[:, start : start + dim]
        rows = getattr(self, table)
        return rows[:, : rows.shape[1] - self.input.shape[1] + dim]

    def output_vectors(self, dim: int) -> Any:
        """A view without any padding, whose second axis runs over the vectors of a row."""
        return self.output.reshape(len(self.output), self.vectors_per_output, -1)[:, :, :dim]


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
        """A matrix in host memory, with those rows of a table that `Weights.matrix` names."""

    def set_rows(self, table: str, rows: NDArray[Any], values: NDArray[np.float32]) -> None: ...


def stretch_length(window: int) -> int:
    """Short enough to give thousands of GPU warps work, long enough to cut few windows.

    A stretch that is moved to meet a sentence or a block's edge is at most twice as long.
    """
    return min(max(512, 32 * window), 16384)


def new_table(rows: int, dim: int) -> NDArray[np.float32]:
    """Zeros, with each row padded to whole cache lines. NumPy asks for huge pages."""
    stride = stride_for(dim)
    memory = np.empty(rows * stride + FLOATS_PER_LINE, np.float32)
    memory.fill(0)
    start = -memory.ctypes.data // memory.itemsize % FLOATS_PER_LINE
    return memory[start : start + rows * stride].reshape(rows, stride)


def slices(
    stretches: NDArray[np.int64], spec: Word2VecSpec, work: float, least: int
) -> Iterator[slice]:
    """Runs of at least `least` stretches that take about `work` multiplications each.

    Sizes do not depend on the clock, so a seed fixes the order in which losses are added.
    """
    outputs = spec.decisions * spec.n_concatenated
    rows = spec.inputs + 3 * outputs if spec.cbow else 3 * spec.inputs * outputs
    rows += 0 if spec.parts is None else 10 * len(spec.parts) / len(spec.keep)
    # The constants stand for the cost of fetching rows, which small models cannot avoid.
    work_per_stretch = (rows + 50) * (spec.dim + 32) * np.mean(token_counts(stretches))
    step = max(least, int(work / work_per_stretch))
    return slices_of(len(stretches), step)


def token_counts(stretches: NDArray[np.int64]) -> NDArray[np.int64]:
    return stretches[:, END] - stretches[:, BEGIN]
