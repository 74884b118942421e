"""The native `CorpusEncoder`, with the steps of a tokeniser that run in Python."""

import codecs
import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import CorpusEncoder
from vsmcore.backend.parallel import slices_of
from vsmcore.text.subword_models import LinePart, parts_of
from vsmcore.text.tokenizer import Tokenizer

_ASCII_SPACES = b" \t\n\v\f\r"
_WORDS_PER_BLOCK = 1 << 16


def encoder_for(tokenizer: Tokenizer, threads: int) -> CorpusEncoder:
    """Its words are not yet folded, nor joined into phrases."""
    if tokenizer._is_subword:
        return _SubwordEncoder(tokenizer, threads)
    if tokenizer.normalize:
        return _NormalizingEncoder(tokenizer, threads)
    return CorpusEncoder(tokenizer._splitter, threads)


def fold_words(encoder: CorpusEncoder, tokenizer: Tokenizer) -> NDArray[np.int32]:
    """Leaves the folded forms as the encoder's words, and returns the new id of each old word.

    Folding each distinct word once is far less work than folding the text. Only a block of them
    are Python objects at a time, since those take many times the memory.
    """
    ids = np.arange(len(encoder.counts()))
    blocks = [encoder.words(ids[block]) for block in slices_of(len(ids), _WORDS_PER_BLOCK)]
    encoder.clear()
    while blocks:
        letters, ends = blocks.pop(0)
        utf8 = letters.tobytes()
        words = [utf8[start:end].decode() for start, end in itertools.pairwise([0, *ends.tolist()])]
        encoder.add_tokens(map(tokenizer._fold, words))
    return encoder.take()[0]


class _NormalizingEncoder(CorpusEncoder):
    """A block is cut at white space, since no normal form reaches across that."""

    def __init__(self, tokenizer: Tokenizer, threads: int) -> None:
        super().__init__(tokenizer._splitter, threads)
        self._tokenizer = tokenizer
        self._held_back: list[bytes] = []

    def add_text(self, block: bytes, /) -> None:
        end = len(block) if block.endswith(b"\n") else max(map(block.rfind, _ASCII_SPACES)) + 1
        if end:
            text = b"".join([*self._held_back, block[:end]])
            self._held_back.clear()
            if not text.isascii():
                text = self._tokenizer._normalized(text.decode()).encode()
            super().add_text(text)
        self._held_back.append(block[end:])


class _SubwordEncoder(CorpusEncoder):
    """Text waits until ids are taken, so that the library gets it in large batches."""

    def __init__(self, tokenizer: Tokenizer, threads: int) -> None:
        super().__init__(Tokenizer()._splitter, 1)
        self._tokenizer = tokenizer
        self._threads = threads
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._unfinished = ""  # The last part of a line that has not ended.
        self._parts: list[str] = []
        self._ends_line: list[bool] = []
        self._at_line_start = True

    def add_text(self, block: bytes, /) -> None:
        *lines, rest = (self._unfinished + self._decoder.decode(block)).split("\n")
        for line in lines:
            *parts, last = parts_of(line.rstrip("\r"))
            self._parts += [*parts, last]
            self._ends_line += [False] * len(parts) + [True]
        *parts, self._unfinished = parts_of(rest)
        self._parts += parts
        self._ends_line += [False] * len(parts)

    def add_tokens(self, tokens: Iterable[str], ends_line: bool = True) -> None:
        self._split_waiting_text()
        super().add_tokens(tokens, ends_line)

    def take(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        self._split_waiting_text()
        return super().take()

    def _split_waiting_text(self) -> None:
        if not self._parts:
            return
        starts_line = [self._at_line_start, *self._ends_line[:-1]]
        self._at_line_start = self._ends_line[-1]
        parts = list(map(LinePart, self._parts, starts_line, self._ends_line))
        pieces_of_parts = self._tokenizer._pieces_of(parts, self._threads)
        for pieces, ends_line in zip(pieces_of_parts, self._ends_line, strict=True):
            super().add_tokens(pieces, ends_line)
        self._parts.clear()
        self._ends_line.clear()
