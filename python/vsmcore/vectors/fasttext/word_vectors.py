"""From a fastText model to word vectors with subwords, and back."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._ragged import Ragged
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.fasttext.layout import END_OF_LINE, Arguments, Dictionary, FastTextFile
from vsmcore.vectors.fasttext.matrices import ScatteredRows, rows_of
from vsmcore.vectors.keyed_matrix import (
    KeyedMatrix,
    first_row_not_finite,
    without_repeats,
)
from vsmcore.vectors.subwords import Subwords, after_own_rows, mean_rows


def vectors_of(
    file: FastTextFile, name: str, limit: int, encoding: str, errors: str
) -> KeyedMatrix:
    """Takes over a writable input matrix, and changes it."""
    if not (words := file.dictionary.words[:limit]):
        raise DataError(f"{name} is a fastText model that has no words")
    subwords = None
    if hashing := file.arguments.hashing:
        buckets, table = _words_and_buckets(file, len(words))
        subwords = Subwords(hashing, buckets, table[len(words) :])
        with np.errstate(all="ignore"):
            mean_rows(after_own_rows(_parts_of(words, subwords)), table, out=table[: len(words)])
    else:
        table = rows_of(file.input, np.arange(len(words)))
    if first_row_not_finite(table) is not None:
        raise DataError(f"{name} is a damaged fastText model: it holds NaN or infinity")
    keys = _decoded(words, name, encoding, errors)
    return without_repeats(name, keys, table[: len(words)])._replace(subwords=subwords)


def model_of(
    keyed: KeyedMatrix,
    arguments: Arguments | None = None,
    counts: NDArray[np.int64] | None = None,
    output: NDArray[np.float32] | None = None,
) -> FastTextFile:
    """A model in which each key has the vector that it has here. Unseen buckets are zeros.

    The other arguments are what further training needs. Without them, counts only give the order.
    """
    words = [str(key) for key in keyed.keys.in_order]
    n_words, dim = keyed.matrix.shape
    arguments = replace(arguments or Arguments(model="skipgram", loss="ns"), dim=dim)
    inputs = ScatteredRows(n_words, np.arange(n_words), keyed.matrix)
    if subwords := keyed.subwords:
        hashing = subwords.hashing
        arguments = replace(
            arguments,
            shortest=hashing.shortest,
            longest=hashing.longest,
            n_buckets=hashing.n_buckets,
        )
        inputs = _with_own_rows(words, keyed.matrix, subwords)
    counts = np.arange(n_words, 0, -1) if counts is None else counts
    dictionary = Dictionary(
        words=words,
        word_counts=counts,
        labels=[],
        label_counts=counts[:0],
        n_tokens=int(counts.sum()),
    )
    zeros = ScatteredRows(n_words, np.zeros(0, np.int64), np.zeros((0, dim), np.float32))
    return FastTextFile(arguments, dictionary, inputs, zeros if output is None else output)


def spellings_of(words: list[str]) -> Keys:
    """The words' bytes in the file, which are what fastText hashes."""
    encoded = [word.encode("utf-8", "surrogateescape") for word in words]
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return Keys.of_utf8(np.frombuffer(b"".join(encoded), np.uint8), ends, Tokenizer())


def _parts_of(words: list[str], subwords: Subwords) -> Ragged:
    parts = subwords.parts_of(spellings_of(words))
    has_ngrams = np.array([word != END_OF_LINE for word in words])
    return parts.where(has_ngrams.repeat(parts.lengths))


def _words_and_buckets(
    file: FastTextFile, n_wanted: int
) -> tuple[NDArray[np.uint32] | None, NDArray[np.float32]]:
    """The buckets that are kept, if not all are, and the rows of the first words and of those."""
    n_words = len(file.dictionary.words)
    table = file.input
    if isinstance(table, np.ndarray) and table.flags.writeable:
        table[n_words - n_wanted : n_words] = table[:n_wanted]  # The buckets are not copied.
        return None, table[n_words - n_wanted :]
    buckets = None
    positions = np.arange(table.shape[0] - n_words)
    if (kept := file.dictionary.kept_buckets) is not None:
        kept = kept[np.argsort(kept[:, 0])]
        buckets = kept[:, 0].astype(np.uint32)
        positions = kept[:, 1].astype(np.int64)
    return buckets, rows_of(table, np.concatenate([np.arange(n_wanted), n_words + positions]))


def _with_own_rows(
    words: list[str], vectors: NDArray[np.floating], subwords: Subwords
) -> ScatteredRows:
    """Solves for each word's own row, so that the mean of it and its n-grams is its vector."""
    n_words = len(words)
    n_buckets = subwords.hashing.n_buckets
    table = np.concatenate([vectors, subwords.matrix], dtype=np.float32)
    parts = _parts_of(words, subwords)
    sums = mean_rows(parts, table[n_words:])
    sums *= parts.lengths[:, None]
    table[:n_words] *= _parts_of(words, replace(subwords, buckets=None)).lengths[:, None] + 1
    table[:n_words] -= sums
    buckets = np.arange(n_buckets) if subwords.buckets is None else subwords.buckets
    positions = np.concatenate([np.arange(n_words), n_words + buckets.astype(np.int64)])
    return ScatteredRows(n_words + n_buckets, positions, table)


def _decoded(words: list[str], name: str, encoding: str, errors: str) -> list[str]:
    try:
        return [word.encode("utf-8", "surrogateescape").decode(encoding, errors) for word in words]
    except UnicodeError:
        remedy = "--errors replace or errors='replace' loads it anyway"
        raise DataError(f"{name}: a word is not {encoding}; {remedy}") from None
