"""What a fastText file holds, and the records in which it holds it."""

import struct
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore.vectors.fasttext.matrices import AnyMatrix, QuantizedMatrix
from vsmcore.vectors.subwords import Hashing

MAGIC = struct.pack("<i", 793712314)
VERSION = 12
END_OF_LINE = "</s>"  # A word like any other, but it has no character n-grams.

Loss = Literal["hs", "ns", "softmax", "ova"]
Architecture = Literal["cbow", "skipgram", "supervised"]

# The file numbers these from 1.
LOSSES: tuple[Loss, ...] = ("hs", "ns", "softmax", "ova")
ARCHITECTURES: tuple[Architecture, ...] = ("cbow", "skipgram", "supervised")

HEADER = struct.Struct("<4si12id")  # The magic number, the version, and `Arguments` in order.
DICTIONARY_SIZES = struct.Struct("<3i2q")  # Entries, words, labels, tokens, and kept buckets or -1.
AFTER_ENTRY = np.dtype([("zero", "u1"), ("count", "<i8"), ("is_label", "u1")])
FLAG = struct.Struct("<B")
SHAPE = struct.Struct("<2q")
QUANTIZED_SIZES = struct.Struct("<B2qi")  # Whether norms are apart, the shape, and bytes of codes.
QUANTIZER_SIZES = struct.Struct("<4i")  # Columns, parts, and the columns of a part and of the last.

_MOST_LABELS_SEEN = 10**15  # fastText's Huffman tree takes this count for infinity.


@dataclass(frozen=True, kw_only=True)
class Arguments:
    """The settings that a file keeps. The defaults are those of `fasttext supervised`."""

    dim: int = 100
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negatives: int = 5
    word_ngrams: int = 1
    loss: Loss = "softmax"
    model: Architecture = "supervised"
    n_buckets: int = 0
    shortest: int = 0
    longest: int = 0
    rate_update_interval: int = 100
    sample: float = 1e-4

    @property
    def hashing(self) -> Hashing | None:
        """How words are cut into character n-grams, if they are."""
        shortest = max(self.shortest, 1)
        return Hashing(shortest, self.longest, self.n_buckets) if self.longest >= shortest else None


@dataclass(frozen=True, kw_only=True, eq=False)
class Dictionary:
    """Bytes that are not UTF-8 are lone surrogates, as `errors="surrogateescape"` makes them."""

    words: list[str]
    word_counts: NDArray[np.int64]
    labels: list[str]
    label_counts: NDArray[np.int64]
    n_tokens: int
    # If pruned: (bucket, position) for each bucket that has a row. The others count for nothing.
    kept_buckets: NDArray[np.int32] | None = None


@dataclass(frozen=True, eq=False)
class FastTextFile:
    """`input` has a row for each word and then each bucket; `output` for each label, or word."""

    arguments: Arguments
    dictionary: Dictionary
    input: AnyMatrix
    output: AnyMatrix
    trailer: bytes = b""  # fastText never reads it.

    def fault(self) -> str | None:
        """Why fastText could not use this model, if it could not."""
        arguments = self.arguments
        dictionary = self.dictionary
        kept = dictionary.kept_buckets
        is_supervised = arguments.model == "supervised"
        n_inputs = len(dictionary.words) + (arguments.n_buckets if kept is None else len(kept))
        n_outputs = len(dictionary.labels if is_supervised else dictionary.words)
        if not is_supervised and kept is not None:
            n_outputs = self.output.shape[0]  # Pruning leaves the rows of the words that it drops.
        if (
            arguments.dim < 1
            or arguments.n_buckets < (is_supervised and arguments.word_ngrams > 1)
            or (arguments.hashing and not arguments.hashing.is_valid())
        ):
            return "its settings are out of range"
        if self.input.shape != (n_inputs, arguments.dim):
            return "its input matrix does not fit its dictionary"
        if self.output.shape != (n_outputs, arguments.dim):
            return "its output matrix does not fit its dictionary"
        if not isinstance(self.input, QuantizedMatrix) and (
            kept is not None or isinstance(self.output, QuantizedMatrix)
        ):
            return "it is pruned or has quantised output, but its input is not quantised"
        return _fault_in(dictionary, arguments.n_buckets)


def _fault_in(dictionary: Dictionary, n_buckets: int) -> str | None:
    n_entries = len(dictionary.words) + len(dictionary.labels)
    if not n_entries or len({*dictionary.words, *dictionary.labels}) < n_entries:
        return "its dictionary is empty or has an entry twice"
    counts = dictionary.label_counts
    if counts.min(initial=0) < 0 or counts.sum(dtype=np.float64) >= _MOST_LABELS_SEEN:
        return "the counts of its labels are out of range"
    if (kept := dictionary.kept_buckets) is not None and len(kept):
        buckets, positions = np.sort(kept.T)
        if (
            not np.array_equal(positions, np.arange(len(kept)))
            or not 0 <= buckets[0] <= buckets[-1] < n_buckets
            or np.any(buckets[1:] == buckets[:-1])
        ):
            return "its list of kept buckets is wrong"
    return None
