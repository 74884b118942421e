"""From whatever a user gives as text to a model's own ids."""

import array
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._cpu import WordIds
from vsmcore._decoding import has_surrogate
from vsmcore._errors import DataError
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import in_parallel, slices_of
from vsmcore.text import sources
from vsmcore.text.corpus import Corpus
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Keys
from vsmcore.text.piece_cache import PieceIds
from vsmcore.text.reading import TextData, as_corpus, source_of
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.vocabulary import Vocabulary

_TEXTS_PER_BLOCK = 4096
_LONG_BLOCK = 1 << 24  # Bytes. Only a very long line makes a block of so many.
_PART = 1 << 20


class OpenLines(NamedTuple):
    """Lines over an open vocabulary: ids past the model's own are of the `unseen` words."""

    lines: Ragged
    unseen: Keys | None


class WordIndex:
    """A key's id is its row, and every other token has the id `unknown`."""

    def __init__(self, keys: Keys, unknown: int) -> None:
        self.keys = keys
        self.unknown = unknown

    @property
    def tokenizer(self) -> Tokenizer:
        return self.keys.tokenizer

    def id_of(self, key: object) -> int:
        """An item is the same written as 7 or as "7", since files hold only the second."""
        row = self.keys.find(self.keys.as_typed(str(key)))
        return self.unknown if row is None else row

    def ids_of(self, words: Vocabulary) -> NDArray[np.int32]:
        """The id of each word of a corpus that this tokeniser has split."""
        if words._keys.are_integers or self.keys.are_integers:
            ids: Iterator[int] = map(self.id_of, words.keys)
        else:
            ids = map(self.keys.rows.get, words.keys, itertools.repeat(self.unknown))
        return np.fromiter(ids, np.int32, len(words))

    def read(self, data: TextData, options: FileOptions | None = None) -> Ragged:
        """The ids of every sentence, blank ones included. The data is as for `as_corpus`."""
        return Ragged.concatenate(self.blocks(data, options))

    def blocks(self, data: TextData, options: FileOptions | None = None) -> Iterator[Ragged]:
        """The same in blocks of whole sentences. A pipe's come as soon as they have arrived."""
        data, names_text_files = source_of(data)
        if names_text_files:
            for path in sources.find_files(data):
                for block in sources.read_undecoded_blocks(path, options or FileOptions()):
                    yield from self.blocks_in(block)
        elif isinstance(data, list | tuple) and all(map(_is_plain_line, data)):
            for part in slices_of(len(data), _TEXTS_PER_BLOCK):
                yield from self.blocks_of_lines("\n".join(data[part]) + "\n")
        else:
            yield from self._blocks_of_corpus(data, options)

    def blocks_in(self, block: sources.Block | bytes) -> Iterator[Ragged]:
        """Of a block of a file: lines, or a table's lists of tokens."""
        if isinstance(block, bytes):
            if len(block) > _LONG_BLOCK and self._can_be_cut(block):
                return iter([self._read_in_parts(block)])
            if self.tokenizer._only_splits and self._can_look_up_natively(block):
                lines = block if block.endswith(b"\n") else block + b"\n"
                return iter(
                    [Ragged(*self._table.ids_of(lines, self.tokenizer._splitter, self.unknown))]
                )
            block = block.decode()
        return self.blocks_of_lines(block) if isinstance(block, str) else self.blocks(block)

    def blocks_of_lines(self, lines: str) -> Iterator[Ragged]:
        lines = lines if lines.endswith("\n") else lines + "\n"
        is_native = self._can_look_up_natively(lines)
        if is_native and (pieces := self.tokenizer._cached_pieces(lines)):
            yield self._piece_ids.of(pieces, self._ids_of_tokens)
        elif is_native and (folded := self.tokenizer._folded_lines(lines)) is not None:
            yield Ragged(*self._table.ids_of(folded, self.tokenizer._splitter, self.unknown))
        else:
            yield from self._blocks_of_corpus(lines[:-1].split("\n"), None)

    def open_blocks(
        self, data: TextData, first_unseen: int, options: FileOptions | None, threads: int
    ) -> Iterator[OpenLines]:
        """As `blocks`, but each block numbers its unknown words from `first_unseen`.

        Anything but a list of strings gives one block.
        """
        if not are_strings(data):
            return iter([self._open_corpus(data, first_unseen, options)])
        parts = [data[part] for part in slices_of(len(data), _TEXTS_PER_BLOCK)]
        threads = min(threads, len(parts))
        return in_parallel(lambda texts: self._open_strings(texts, first_unseen), parts, threads)

    def _open_strings(self, texts: Sequence[str], first_unseen: int) -> OpenLines:
        lines = "\n".join(texts) + "\n"
        if lines.count("\n") > len(texts):
            lines = "".join(text.replace("\n", " ") + "\n" for text in texts)
        is_plain = lines.isascii() or not ("\ufeff" in lines or has_surrogate(lines))
        is_native = is_plain and self._can_look_up_natively(lines)
        folded = self.tokenizer._folded_lines(lines) if is_native else None
        if folded is None:
            return self._open_corpus(texts, first_unseen, None)
        splitter = self.tokenizer._splitter
        ids, offsets, unseen = self._table.ids_and_unseen(folded, splitter, first_unseen)
        return OpenLines(Ragged(ids, offsets), Keys.of_utf8(*unseen, self.tokenizer))

    def _open_corpus(
        self, data: TextData, first_unseen: int, options: FileOptions | None
    ) -> OpenLines:
        corpus = self._prepared(as_corpus(data, self.tokenizer, options, known=self.keys.rows))
        words = corpus._all_words
        model_ids = self.ids_of(words)
        unseen = np.flatnonzero(model_ids == self.unknown)
        model_ids[unseen] = first_unseen + np.arange(len(unseen))
        lines = Ragged.concatenate(
            block.with_ids(model_ids[block.ids]) for block in corpus._blocks()
        )
        return OpenLines(lines, Keys.of([str(words.keys[row]) for row in unseen], self.tokenizer))

    def _can_be_cut(self, lines: bytes) -> bool:
        """Whether the tokens on each side of a space are the same without the other side."""
        is_by_word = not (self.tokenizer._is_subword or self.tokenizer._phrases)
        return is_by_word and self._can_look_up_natively(lines)

    def _read_in_parts(self, lines: bytes) -> Ragged:
        """Decoding and folding make several copies, which are then only of a part."""
        ids = array.array("i")  # It grows in place.
        offsets = [0]
        start = 0
        while start < len(lines):
            cut = lines.find(b" ", start + _PART)
            end = cut if cut >= 0 else len(lines)
            text = lines[start:end].decode() + ("\n" if cut >= 0 else "")
            part = Ragged.concatenate(self.blocks_of_lines(text))
            line_ends = part.offsets[1:-1] if cut >= 0 else part.offsets[1:]
            offsets += (line_ends + len(ids)).tolist()
            ids.frombytes(part.ids.tobytes())
            start = end
        return Ragged(np.frombuffer(ids, np.int32), np.array(offsets, np.int64))

    def _blocks_of_corpus(self, data: TextData, options: FileOptions | None) -> Iterator[Ragged]:
        corpus = self._prepared(as_corpus(data, self.tokenizer, options, known=self.keys.rows))
        model_ids = self.ids_of(corpus._all_words)
        return (block.with_ids(model_ids[block.ids]) for block in corpus._blocks())

    def _prepared(self, corpus: Corpus) -> Corpus:
        """For a subclass that changes the tokens before they are looked up."""
        return corpus

    def _can_look_up_natively(self, lines: str | bytes) -> bool:
        """Whether the tokens of the lines can be looked up just as the tokeniser gives them."""
        return not self.keys.are_integers

    @cached_property
    def _piece_ids(self) -> PieceIds:
        return PieceIds()

    def _ids_of_tokens(self, tokens: list[str]) -> NDArray[np.int32]:
        keys = Keys.of(tokens, self.tokenizer)
        return self.ids_of(Vocabulary(keys, np.zeros(len(tokens), np.int64)))

    @cached_property
    def _table(self) -> WordIds:
        try:
            return word_ids_of(self.keys)
        except ValueError:
            raise DataError("the model's file is damaged: a word is there twice") from None


def are_strings(data: object) -> TypeGuard[Sequence[str]]:
    """Whether it is a list of them, and not empty."""
    return isinstance(data, list | tuple) and set(map(type, data)) == {str}


def word_ids_of(keys: Keys) -> WordIds:
    return WordIds(keys.arrays["keys.utf8"], keys.arrays["keys.ends"])


def _is_plain_line(text: object) -> bool:
    if not isinstance(text, str) or "\n" in text:
        return False
    return text.isascii() or not (text.startswith("\ufeff") or has_surrogate(text))
