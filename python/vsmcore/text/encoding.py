"""From text, tokens or integers to ids that are ordered by frequency."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._cpu import Encoder, renumber
from vsmcore._errors import DataError
from vsmcore.text import phrases
from vsmcore.text.keys import Keys, is_integer
from vsmcore.text.spool import Spool
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.vocabulary import Vocabulary

_BLOCK = 1 << 18  # Tokens or characters handled at a time.


class Encoded(NamedTuple):
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    words: Vocabulary  # Every word, however rare.


def encode_text(blocks: Iterable[bytes], tokenizer: Tokenizer, threads: int) -> Encoded:
    """Blocks of UTF-8, the last of which ends a line."""
    encoder = Encoder(tokenizer._splitter, threads)
    encoded = _collect(encoder, map(encoder.add_text, blocks), tokenizer)
    return with_phrases_of(tokenizer, encoded, threads)


def encode_sentences(sentences: Iterable[Any], tokenizer: Tokenizer, threads: int) -> Encoded:
    """Each sentence is a string, or holds strings, or holds integers."""
    encoder = Encoder(tokenizer._splitter, threads)
    feeder = _SentenceFeeder(encoder)
    encoded = _collect(encoder, feeder.feed(sentences), tokenizer)
    if not feeder.has_integers:
        return with_phrases_of(tokenizer, encoded, threads)
    keys = Keys.of(map(int, encoded.words.keys), Tokenizer())
    return encoded._replace(words=Vocabulary(keys, encoded.words.counts))


def with_phrases_of(tokenizer: Tokenizer, encoded: Encoded, threads: int, done: int = 0) -> Encoded:
    """Makes the tokeniser's passes over the text, after the first `done`."""
    for followers in tokenizer._followers[done:]:
        text = encoded.ids, encoded.offsets, encoded.words.keys
        ids, offsets, words, counts = phrases.joined(*text, followers, threads)
        order = _renumber(ids, counts)[: np.count_nonzero(counts)]
        keys = Keys.of([words[word] for word in order.tolist()], tokenizer)
        encoded = Encoded(ids, offsets, Vocabulary(keys, counts[order]))
    return encoded


def encode_integers(items: ArrayLike, offsets: ArrayLike | None) -> Encoded:
    flat, starts = _flat_with_offsets(items, offsets)
    encoder = Encoder(Tokenizer()._splitter, 1)
    with Spool(np.int32) as spool:
        for start in range(0, len(flat), _BLOCK):
            block = flat[start : start + _BLOCK]
            if block.max() > np.iinfo(np.int64).max:
                raise DataError(f"ids must fit in signed 64 bits, and {block.max()} does not")
            encoder.add_integers(np.ascontiguousarray(block, np.int64))
            spool.append(encoder.take()[0])
        ids = spool.array()
    counts = encoder.counts()
    order = _renumber(ids, counts)
    keys = Keys.of_integers(encoder.words(order)[0].view(np.int64))
    return Encoded(ids, starts, Vocabulary(keys, counts[order]))


def _flat_with_offsets(
    items: ArrayLike, offsets: ArrayLike | None
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    flat = _integer_array("ids", items)
    if offsets is None and flat.ndim in (1, 2):
        rows = np.atleast_2d(flat)
        return flat.reshape(-1), np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1]
    if flat.ndim != 1:
        raise DataError("ids must be flat, or a matrix with one sequence a row and no offsets")
    starts = _integer_array("offsets", offsets).astype(np.int64)
    if not are_offsets(starts, len(flat)):
        raise DataError(f"offsets must rise from 0 to the number of ids, {len(flat):,}")
    return flat, starts


def _integer_array(name: str, values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"{name} has rows of unequal length; use Corpus.from_tokens") from None
    if array.size and array.dtype.kind not in "iu":
        raise DataError(f"{name} must be integers, not {array.dtype}")
    return array


def are_offsets(offsets: NDArray[np.int64], n_tokens: int) -> bool:
    if offsets.ndim != 1 or len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != n_tokens:
        return False
    blocks = (offsets[start : start + _BLOCK + 1] for start in range(0, len(offsets), _BLOCK))
    return all(np.all(block[:-1] <= block[1:]) for block in blocks)


class _SentenceFeeder:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._has_strings = self.has_integers = False

    def feed(self, sentences: Iterable[Any]) -> Iterator[None]:
        """Yields whenever about a block has gone in."""
        waiting = 0
        for number, sentence in enumerate(sentences, 1):
            try:
                waiting += 1 + self._add(sentence)
            except UnicodeEncodeError:
                raise DataError(f"sentence {number} holds a lone surrogate") from None
            except DataError as error:
                raise DataError(f"sentence {number}: {error}") from None
            if self._has_strings and self.has_integers:
                raise DataError(f"sentence {number}: tokens must be all strings or all integers")
            if waiting >= _BLOCK:
                waiting = 0
                yield

    def _add(self, sentence: Any) -> int:
        if isinstance(sentence, str):
            text = sentence.replace("\n", " ").removeprefix("\ufeff")
            self._encoder.add_text(text.encode() + b"\n")
            self._has_strings |= bool(text.strip())
            return len(text)
        if isinstance(sentence, np.ndarray):
            return self._add(sentence.tolist())
        if isinstance(sentence, bytes | bytearray | Mapping) or not isinstance(sentence, Iterable):
            raise DataError(f"expected a string or a list of tokens, not {type(sentence).__name__}")
        tokens = list(sentence)
        if tokens and all(map(is_integer, tokens)):
            tokens, self.has_integers = list(map(str, tokens)), True
        else:
            self._has_strings |= bool(tokens)
        try:
            self._encoder.add_tokens(tokens)
        except TypeError:
            odd = next(token for token in tokens if not isinstance(token, str))
            raise DataError(
                f"tokens must be all strings or all integers, not {odd!r:.60}"
            ) from None
        return len(tokens)


def _collect(encoder: Encoder, feeding: Iterable[None], tokenizer: Tokenizer) -> Encoded:
    """Empties the encoder after each step of `feeding`, so that memory stays bounded."""
    with Spool(np.int32) as id_spool, Spool(np.int64) as offset_spool:
        offset_spool.append(np.zeros(1))
        for _ in itertools.chain(feeding, [None]):
            ids, line_ends = encoder.take()
            id_spool.append(ids)
            offset_spool.append(line_ends)
        ids, offsets = id_spool.array(), offset_spool.array()
    counts = encoder.counts()
    if not tokenizer.lowercase:
        order = _renumber(ids, counts)
        keys = Keys.of_utf8(*encoder.words(order), tokenizer)
        return Encoded(ids, offsets, Vocabulary(keys, counts[order]))
    # Lowering each distinct word once is far less work than lowering the text.
    cased = Keys.of_utf8(*encoder.words(np.arange(len(counts))), tokenizer).in_order
    lowered: dict[str, int] = {}
    merged = np.array([lowered.setdefault(word.lower(), len(lowered)) for word in cased], np.int64)
    merged_counts = np.zeros(len(lowered), np.int64)
    np.add.at(merged_counts, merged, counts)
    order = _renumber(ids, merged_counts, merged)
    words = list(lowered)
    keys = Keys.of([words[word] for word in order.tolist()], tokenizer)
    return Encoded(ids, offsets, Vocabulary(keys, merged_counts[order]))


def _renumber(
    ids: NDArray[np.int32], counts: NDArray[np.int64], merged: NDArray[np.int64] | None = None
) -> NDArray[np.int64]:
    """Rewrites `ids` as ranks by count, and returns the old id of each rank."""
    order = np.argsort(-counts, kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    if merged is not None:
        rank = rank[merged]
    for start in range(0, len(ids), _BLOCK):
        renumber(ids[start : start + _BLOCK], rank)
    return order
