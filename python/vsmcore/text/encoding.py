"""From text, tokens or integers to ids that are ordered by frequency."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._cpu import CorpusEncoder, renumber
from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore.backend.cores import useful_threads
from vsmcore.text import phrases
from vsmcore.text.encoders import encoder_for, fold_words
from vsmcore.text.keys import Keys, is_integer, is_missing
from vsmcore.text.spool import RaggedSpool, Spool
from vsmcore.text.streams import first_places
from vsmcore.text.tables import warn_of_printed_list
from vsmcore.text.tokenizer import Tokenizer, as_line
from vsmcore.text.trees import Tree
from vsmcore.text.vocabulary import Vocabulary

_BLOCK = 1 << 18  # Tokens or characters handled at a time.


class Encoded(NamedTuple):
    """What a `Corpus` is made from."""

    text: Ragged
    words: Vocabulary  # Every word, however rare.


def encode_text(blocks: Iterable[bytes], tokenizer: Tokenizer, threads: int | None) -> Encoded:
    """Blocks of UTF-8, the last of which ends a line."""
    encoder = encoder_for(tokenizer, useful_threads(threads))
    encoded = _collect(encoder, map(encoder.add_text, blocks), tokenizer)
    return with_phrases_of(tokenizer, encoded, threads)


def encode_sentences(sentences: Any, tokenizer: Tokenizer, threads: int | None) -> Encoded:
    """Each sentence is a string or a tree, or holds strings, or holds integers, or is missing."""
    require_sentences(sentences)
    encoder = encoder_for(tokenizer, useful_threads(threads))
    feeder = _SentenceFeeder(encoder, tokenizer)
    encoded = _collect(encoder, feeder.feed(sentences), tokenizer)
    if not feeder.has_integers:
        return with_phrases_of(tokenizer, encoded, threads)
    keys = Keys.of(map(int, encoded.words.keys), Tokenizer())
    return encoded._replace(words=Vocabulary(keys, encoded.words.counts))


def require_sentences(sentences: object) -> None:
    if isinstance(sentences, str | bytes | Mapping) or not isinstance(sentences, Iterable):
        raise SettingError(
            f"expected an iterable of sentences, not {type(sentences).__name__}; "
            "Corpus.from_text reads files"
        )
    refuse_data_frame(sentences)
    if isinstance(sentences, list | tuple) or hasattr(sentences, "dtype"):
        warn_of_printed_list(next(iter(sentences), None), "the first text")


def refuse_data_frame(texts: object) -> None:
    """Iterating over one gives its column names."""
    if hasattr(texts, "columns"):
        raise SettingError("expected one column of a data frame, such as frame['text']")


def recounted(blocks: Iterable[Ragged], keys: Sequence[str], tokenizer: Tokenizer) -> Encoded:
    """From sentences whose ids are indices into `keys`, as if their text had just been read."""
    counts = np.zeros(len(keys), np.int64)
    with RaggedSpool() as spool:
        for block in blocks:
            spool.append(block)
            np.add.at(counts, block.ids, 1)
        text = spool.ragged()
    reading_order = np.argsort(first_places(text.ids, len(keys), len(text.ids)), kind="stable")
    ranks = renumber_by_count(text.ids, counts[reading_order], np.argsort(reading_order))
    order = reading_order[ranks[: np.count_nonzero(counts)]]
    used = Keys.of([keys[word] for word in order.tolist()], tokenizer)
    return Encoded(text, Vocabulary(used, counts[order]))


def with_phrases_of(
    tokenizer: Tokenizer, encoded: Encoded, threads: int | None = None, done: int = 0
) -> Encoded:
    """Makes the tokeniser's passes over the text, after the first `done`."""
    for followers in tokenizer._followers[done:]:
        text, words, counts = phrases.joined(
            encoded.text, encoded.words.keys, followers, useful_threads(threads)
        )
        order = renumber_by_count(text.ids, counts)[: np.count_nonzero(counts)]
        keys = Keys.of([words[word] for word in order.tolist()], tokenizer)
        encoded = Encoded(text, Vocabulary(keys, counts[order]))
    return encoded


def encode_integers(items: ArrayLike, offsets: ArrayLike | None) -> Encoded:
    flat, starts = _flat_with_offsets(items, offsets)
    encoder = CorpusEncoder(Tokenizer()._splitter, 1)
    with Spool(np.int32) as spool:
        for start in range(0, len(flat), _BLOCK):
            block = flat[start : start + _BLOCK]
            if block.max() > np.iinfo(np.int64).max:
                raise DataError(f"ids must fit in signed 64 bits, and {block.max()} does not")
            encoder.add_integers(np.ascontiguousarray(block, np.int64))
            spool.append(encoder.take()[0])
        ids = spool.array()
    counts = encoder.counts()
    order = renumber_by_count(ids, counts)
    keys = Keys.of_integers(encoder.words(order)[0].view(np.int64))
    return Encoded(Ragged(ids, starts), Vocabulary(keys, counts[order]))


def _flat_with_offsets(
    items: ArrayLike, offsets: ArrayLike | None
) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
    flat = _integer_array("ids", items)
    if offsets is None and flat.ndim in (1, 2):
        rows = np.atleast_2d(flat)
        return flat.reshape(-1), np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1]
    if flat.ndim != 1:
        raise DataError("ids must be flat, or a matrix with one sequence a row and no offsets")
    starts = _integer_array("offsets", offsets).astype(np.int64)
    if not Ragged(flat, starts).is_valid():
        raise DataError(f"offsets must rise from 0 to the number of ids, {len(flat):,}")
    return flat, starts


def _integer_array(name: str, values: ArrayLike | None) -> NDArray[np.integer]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"{name} has rows of unequal length; use Corpus.from_tokens") from None
    if array.size and array.dtype.kind not in "iu":
        raise DataError(f"{name} must be integers, not {array.dtype}")
    return array


class _SentenceFeeder:
    def __init__(self, encoder: CorpusEncoder, tokenizer: Tokenizer) -> None:
        self._encoder = encoder
        self._tokenizer = tokenizer
        self._lines: list[bytes] = []  # They go in together, so that threads can share them.
        self._has_strings = False
        self.has_integers = False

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
                self._add_lines()
                yield
        self._add_lines()

    def _add_lines(self) -> None:
        if self._lines:
            self._encoder.add_text(b"\n".join([*self._lines, b""]))
            self._lines.clear()

    def _add(self, sentence: object) -> int:
        if isinstance(sentence, str):
            text = as_line(sentence)
            self._lines.append(text.encode())
            self._has_strings |= bool(text.strip())
            return len(text)
        if is_missing(sentence):
            return self._add("")
        if isinstance(sentence, Tree):
            if self._tokenizer._is_subword:
                raise DataError(
                    "a tree's leaves are words, but the tokeniser makes subword pieces; "
                    "give the text itself, or use a tokeniser of words"
                )
            return self._add(sentence._nodes.words)
        if isinstance(sentence, np.ndarray):
            return self._add(sentence.tolist())
        if isinstance(sentence, bytes | bytearray | Mapping) or not isinstance(sentence, Iterable):
            raise DataError(f"expected a string or a list of tokens, not {type(sentence).__name__}")
        tokens = list(sentence)
        if tokens and all(map(is_integer, tokens)):
            tokens = list(map(str, tokens))
            self.has_integers = True
        else:
            self._has_strings |= bool(tokens)
        self._add_lines()
        try:
            self._encoder.add_tokens(tokens)
        except TypeError:
            missing = list(filter(is_missing, tokens))
            misfit = (missing or [token for token in tokens if not isinstance(token, str)])[0]
            remedy = "; drop the missing values first" if missing else ""
            raise DataError(
                f"tokens must be all strings or all integers, not {misfit!r:.60}{remedy}"
            ) from None
        return len(tokens)


def _collect(encoder: CorpusEncoder, feeding: Iterable[None], tokenizer: Tokenizer) -> Encoded:
    """Empties the encoder after each step of `feeding`, so that memory stays bounded."""
    with RaggedSpool() as spool:
        for _ in itertools.chain(feeding, [None]):
            spool.append_ids(*encoder.take())
        text = spool.ragged()
    counts = encoder.counts()
    merged = None
    if tokenizer._folds:
        merged = fold_words(encoder, tokenizer)
        unfolded_counts = counts
        counts = np.zeros_like(encoder.counts())
        np.add.at(counts, merged, unfolded_counts)
    order = renumber_by_count(text.ids, counts, merged)
    keys = Keys.of_utf8(*encoder.words(order), tokenizer)
    return Encoded(text, Vocabulary(keys, counts[order]))


def renumber_by_count(
    ids: NDArray[np.int32], counts: NDArray[np.int64], merged: NDArray[np.integer] | None = None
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
