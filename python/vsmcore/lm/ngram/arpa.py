"""Between ARPA files and models."""

import functools
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._cpu import ArpaWords, format_arpa_rows
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.backend.parallel import in_parallel, slices_of
from vsmcore.lm.lexicon import END, RESERVED, START, UNKNOWN, Lexicon, with_markers
from vsmcore.lm.ngram.arpa_reader import Reader, Remarks
from vsmcore.lm.ngram.levels import LOG_ZERO, Floats, Level, Rows, words_in
from vsmcore.lm.ngram.listing import Located, extended
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text import Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.word_index import word_ids_of
from vsmcore.vectors.keyed_matrix import writable_keys

SUFFIXES = (".arpa", ".lm")
KENLM_UNKNOWN_PROBABILITY = -100.0  # What KenLM gives <unk> in a file that has none.
_BLOCK_ROWS = 1 << 15  # Their text stays in the cache until it is written.
_BLOCKS_PER_FLUSH = 16


class Arpa(NamedTuple):
    lexicon: Lexicon
    levels: list[Level]
    is_normalized: bool
    start_probability: float = LOG_ZERO  # Of <s>, which lmplz gives as 0. It is never predicted.
    listed_ids: Rows | None = None  # See `unigram_order`.

    def sizes(self) -> list[int]:
        """<s> and </s> share a unigram in the levels, and each has its own in a file."""
        return [len(self.levels[0]) + 1, *map(len, self.levels[1:])]

    def unigram_order(self) -> Rows:
        """The lexicon's ids, and the next for <s>, as the file lists them."""
        if self.listed_ids is not None:
            return self.listed_ids
        end = self.lexicon.end
        return np.concatenate([[end + 1, end + 2, end], np.arange(end)]).astype(np.uint32)

    def unigram_values(self) -> tuple[Floats, Floats]:
        """The probabilities and back-offs of the lexicon's ids, and then of <s>."""
        unigrams = self.levels[0]
        end = self.lexicon.end
        backoffs = np.zeros(len(unigrams) + 1, np.float32)
        if unigrams.backoffs is not None:
            backoffs[:-1] = unigrams.backoffs
            backoffs[[end, -1]] = 0, backoffs[end]
        return np.append(unigrams.probabilities, np.float32(self.start_probability)), backoffs


def is_arpa(path: PathLike) -> bool:
    head = _files.head_of(path)[: 1 << 16]
    has_header = re.search(rb"\\data\\\s*\n\s*ngram\s", head) is not None
    return not _storage.is_stored(head) and (has_header or _files.suffix_of(path) in SUFFIXES)


def write(path: PathLike, model: Arpa, space: Workspace, comments: bytes = b"") -> None:
    lexicon = model.lexicon
    levels = model.levels
    keys = lexicon.vocabulary._keys
    tokenizer = lexicon.tokenizer
    if tokenizer._is_subword:
        warnings.warn(
            f"{path} cannot hold the subword tokeniser, so text must be split into its pieces "
            "first; a .vsm file holds it",
            stacklevel=3,
        )
    if tokenizer._phrases:
        warnings.warn(f"{path} will not join phrases in text; a .vsm file does", stacklevel=3)
    words = ArpaWords(with_markers(writable_keys(keys)))
    remarks = Remarks(
        characters=lexicon.characters, integers=keys.are_integers, is_normalized=model.is_normalized
    ).with_tokenizer(tokenizer)
    with _files.write_whole(path) as stream:
        stream.write(comments)
        if remarks != Remarks():
            stream.write(remarks.as_comment())
        stream.write(
            b"\\data\\\n"
            + b"".join(b"ngram %d=%d\n" % pair for pair in enumerate(model.sizes(), 1))
        )
        stream.write(b"\n\\1-grams:\n" + _unigram_rows(model, words))
        for order in range(2, len(levels) + 1):
            stream.write(b"\n\\%d-grams:\n" % order)
            for number, text in enumerate(_rows(levels[:order], words, space)):
                stream.write(text.data)
                if number % _BLOCKS_PER_FLUSH == 0:
                    _files.start_flushing(stream)
        stream.write(b"\n\\end\\\n")


def _unigram_rows(model: Arpa, words: ArpaWords) -> bytes:
    """Each has a back-off, since some decoders drop a row that has none."""
    ids = model.unigram_order()
    probabilities, backoffs = model.unigram_values()
    return format_arpa_rows(ids[:, None], probabilities[ids], backoffs[ids], words).tobytes()


def _rows(levels: list[Level], words: ArpaWords, space: Workspace) -> Iterator[NDArray[np.uint8]]:
    level = levels[-1]

    def rows_in(block: slice) -> NDArray[np.uint8]:
        ngrams = words_in(levels, block)
        backoffs = None if level.backoffs is None else level.backoffs[block]
        return format_arpa_rows(ngrams, level.probabilities[block], backoffs, words)

    return in_parallel(rows_in, slices_of(len(level), min(space.block, _BLOCK_ROWS)), space.threads)


def read(
    path: PathLike,
    space: Workspace | None = None,
    *,
    tokenizer: Tokenizer | None = None,
    unknown_probability: float = LOG_ZERO,
    clamps_positive: bool = False,
    needs_end: bool = True,
) -> Arpa:
    """`unknown_probability` is for a file without <unk>. Unless it `needs_end`, </s> is alike."""
    space = space or Workspace(None, None)
    reader = Reader(path, clamps_positive)
    remarks = reader.header()
    words, listed = reader.unigrams()
    if needs_end and END not in words:
        raise DataError(f"{reader.name} has no unigram {END}, so no sentence could end")
    unknown = UNKNOWN if UNKNOWN in words else UNKNOWN.upper()
    if unknown not in words:
        reader.warn(
            f"it has no {UNKNOWN}, so an unknown word's log10 probability is "
            f"{unknown_probability:g}"
        )
    known = [word for word in words if word not in RESERVED and word != unknown]
    if not known:
        raise DataError(f"{reader.name} has no words but {START}, {END} and {UNKNOWN}")
    id_of = {word: row for row, word in enumerate([*known, END, unknown, START])}
    ids = np.array([id_of[word] for word in words], np.uint32)
    probabilities = np.full(len(id_of), unknown_probability, np.float32)
    probabilities[ids] = listed.probabilities
    unlisted = np.setdiff1d(np.arange(len(known), len(id_of), dtype=np.uint32), ids)
    probabilities[unlisted] = probabilities[id_of[unknown]]
    backoffs = np.zeros(len(id_of), np.float32)
    backoffs[ids] = listed.backoffs
    backoffs[id_of[END]] = backoffs[id_of[START]]
    unigrams = Level.of_unigrams(len(id_of) - 1, probabilities[:-1], backoffs[:-1])
    table = ArpaWords(word_ids_of(Keys.of(id_of, Tokenizer())))
    levels = _levels_in(reader, unigrams, table, space)

    are_integers = remarks.integers and all(re.fullmatch(r"-?[0-9]+", word) for word in known)
    keys = Keys.of(map(int, known) if are_integers else known, tokenizer or remarks.tokenizer())
    lexicon = Lexicon(Vocabulary(keys, np.zeros(len(keys), np.int64)), remarks.characters)
    listed_ids = np.append(ids, unlisted)
    return Arpa(lexicon, levels, remarks.is_normalized, float(probabilities[-1]), listed_ids)


def _levels_in(reader: Reader, unigrams: Level, words: ArpaWords, space: Workspace) -> list[Level]:
    levels = [unigrams]
    for order, size in enumerate(reader.sizes[1:], 2):
        parts = reader.ngrams(order, words, functools.partial(Located.of, levels), space.threads)
        levels = extended(levels, parts, size, space)
    reader.expect(b"\\end\\")
    levels[-1].backoffs = None
    return levels
