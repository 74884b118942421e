"""SentencePiece's pieces, remembered by word for the models where that changes no result."""

import enum
import math
import os
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import PieceCache
from vsmcore._ragged import Ragged

SPACE_MARK = "\N{LOWER ONE EIGHTH BLOCK}"

# A full cache is dropped. It holds some 300,000 words, and the frequent ones are soon back.
MOST_BYTES = 32 << 20

_FIRST_VERSION_THAT_ROUNDS_ALIKE = (0, 2, 2)  # As csrc/text/unigram.h.
_UNKNOWN_PENALTY = 10
# None of their rules reaches across a space, as one of a user's own could.
_BUILT_IN_NORMALIZERS = (b"nmt_nfkc", b"nmt_nfkc_cf", b"nfkc", b"nfkc_cf", b"identity")


class _PieceType(enum.IntEnum):
    NORMAL = 1
    USER_DEFINED = 4


class _ModelType(enum.IntEnum):
    UNIGRAM = 1
    BPE = 2


class _Model(NamedTuple):
    """What sentencepiece_model.proto says of a model."""

    pieces: list[str]
    scores: list[float]
    types: list[int]
    model_type: int
    byte_fallback: bool
    marks_each_word_once: bool  # Each word gets one space mark, at its start.
    normalizer: bytes


class CachedPieces(NamedTuple):
    """`cache.pieces` spells the ids."""

    ids: Ragged
    cache: PieceCache


class WordSplitter:
    """Splits each distinct word once. Any number of threads may share it."""

    def __init__(self, model: _Model, processor: Any) -> None:
        self._model = model
        self._processor = processor
        self._cache = self._new_cache()
        self._process = os.getpid()

    @classmethod
    def of(cls, contents: bytes, processor: Any, version: str) -> "WordSplitter | None":
        """None if a word's pieces could depend on the words around it."""
        try:
            model = _read_model(contents)
        except (ValueError, TypeError, IndexError, AttributeError, struct.error):
            return None  # The library has accepted the file, so it is left to the library.
        numbers = tuple(map(int, re.findall(r"\d+", version)))
        if model.model_type == _ModelType.UNIGRAM and numbers < _FIRST_VERSION_THAT_ROUNDS_ALIKE:
            return None
        return cls(model, processor) if _splits_words_alone(model) else None

    def split(self, texts: Sequence[str]) -> CachedPieces:
        """No text may hold `SPACE_MARK`, which the library drops only from the end of a line."""
        if self._process != os.getpid():  # A thread of the parent may have held the cache's lock.
            self._cache = self._new_cache()
            self._process = os.getpid()
        cache = self._cache
        if cache.n_bytes() > MOST_BYTES:
            cache = self._cache = self._new_cache()
        return CachedPieces(Ragged(*cache.split(tuple(texts), self._ask_library)), cache)

    def _ask_library(self, words: list[str]) -> list[str]:
        if self._model.model_type == _ModelType.UNIGRAM:
            return list(self._processor.normalize(words))
        return list(map(" ".join, self._processor.encode(words, out_type=str, num_threads=1)))

    def _new_cache(self) -> PieceCache:
        model = self._model
        if model.model_type != _ModelType.UNIGRAM:
            return PieceCache(model.pieces, None, 0, False)
        types = np.array(model.types)
        scores = np.where(types == _PieceType.NORMAL, model.scores, np.nan).astype(np.float32)
        unknown_score = float(np.nanmin(scores) - np.float32(_UNKNOWN_PENALTY))
        for row in np.flatnonzero(types == _PieceType.USER_DEFINED):
            scores[row] = 0.1 * (len(model.pieces[row].encode()) - 1)  # So that it always wins.
        return PieceCache(model.pieces, scores, unknown_score, model.byte_fallback)


class PieceIds:
    """From the ids of a cache to those of one model. Any number of threads may share it."""

    def __init__(self) -> None:
        self._known: tuple[PieceCache, NDArray[np.int32]] | None = None

    def of(self, pieces: CachedPieces, look_up: Callable[[list[str]], NDArray[np.int32]]) -> Ragged:
        known = self._known
        model_ids = known[1] if known and known[0] is pieces.cache else np.zeros(0, np.int32)
        if new_pieces := pieces.cache.pieces(len(model_ids)):
            model_ids = np.concatenate([model_ids, look_up(new_pieces)])
            self._known = pieces.cache, model_ids
        return pieces.ids.with_ids(model_ids.take(pieces.ids.ids))


def _splits_words_alone(model: _Model) -> bool:
    pieces = model.pieces
    return (
        model.model_type in (_ModelType.UNIGRAM, _ModelType.BPE)
        and model.marks_each_word_once
        and model.normalizer in _BUILT_IN_NORMALIZERS
        and not any(SPACE_MARK in piece[1:] or " " in piece for piece in pieces)
        and len(set(pieces)) == len(pieces)
        and all(map(math.isfinite, model.scores))
        # Otherwise a run of unknown characters would go on through a space.
        and (SPACE_MARK, _PieceType.NORMAL) in zip(pieces, model.types, strict=True)
    )


def _read_model(contents: bytes) -> _Model:
    """The numbers are those of the fields in sentencepiece_model.proto."""
    pieces: list[dict[int, Any]] = []
    trainer: dict[int, Any] = {}
    normalizer: dict[int, Any] = {}
    for number, message in _fields_of(contents):
        if number == 1:
            pieces.append(dict(_fields_of(message)))
        elif number == 2:
            trainer.update(_fields_of(message))
        elif number == 3:
            normalizer.update(_fields_of(message))
    treats_space_as_suffix = trainer.get(24, False)
    adds_prefix = normalizer.get(3, True)
    removes_extra_spaces = normalizer.get(4, True)
    escapes_spaces = normalizer.get(5, True)
    return _Model(
        pieces=[piece[1].decode() for piece in pieces],
        scores=[float(piece.get(2, 0)) for piece in pieces],
        types=[piece.get(3, _PieceType.NORMAL) for piece in pieces],
        model_type=trainer.get(3, _ModelType.UNIGRAM),
        byte_fallback=bool(trainer.get(35, False)),
        marks_each_word_once=all(
            [adds_prefix, removes_extra_spaces, escapes_spaces, not treats_space_as_suffix]
        ),
        normalizer=normalizer.get(1, b""),
    )


def _fields_of(message: bytes) -> Iterator[tuple[int, Any]]:
    """The numbers and values of a protocol buffer whose fields are integers, bytes and floats."""
    at = 0
    while at < len(message):
        tag, at = varint_at(message, at)
        wire_type = tag & 7
        if wire_type == 0:
            value, at = varint_at(message, at)
            yield tag >> 3, value
        elif wire_type == 2:
            size, at = varint_at(message, at)
            yield tag >> 3, message[at : at + size]
            at += size
        elif wire_type == 5:
            yield tag >> 3, struct.unpack_from("<f", message, at)[0]
            at += 4
        else:
            raise ValueError(f"a field of wire type {wire_type}")


def varint_at(message: bytes, at: int) -> tuple[int, int]:
    """Its value and its end."""
    value = 0
    shift = 0
    while (byte := message[at]) >= 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
        at += 1
    return value | byte << shift, at + 1
