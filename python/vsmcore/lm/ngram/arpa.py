"""Between ARPA files and models."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsmcore import _files, _storage
from vsmcore._cpu import WordIds, format_arpa_rows
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.backend.parallel import in_parallel
from vsmcore.lm.lexicon import END, RESERVED, START, UNKNOWN, Lexicon
from vsmcore.lm.ngram.arpa_reader import Reader, Remarks, rows_in
from vsmcore.lm.ngram.levels import LOG_ZERO, Level, Rows, words_in
from vsmcore.lm.ngram.listing import Listing, levels_from
from vsmcore.lm.ngram.spelling import with_markers
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text import Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.word_index import word_ids_of
from vsmcore.vectors.keyed_matrix import writable_keys

SUFFIXES = (".arpa", ".lm")


class Arpa(NamedTuple):
    lexicon: Lexicon
    levels: list[Level]
    is_normalized: bool


def is_arpa(path: PathLike) -> bool:
    head = _files.head_of(path)[: 1 << 16]
    has_header = re.search(rb"\\data\\\s*\n\s*ngram\s", head) is not None
    return not _storage.is_stored(head) and (has_header or _files.suffix_of(path) in SUFFIXES)


def write(path: PathLike, model: Arpa, space: Workspace) -> None:
    lexicon, levels, is_normalized = model
    keys, tokenizer = lexicon.vocabulary._keys, lexicon.tokenizer
    if tokenizer._is_subword:
        warnings.warn(
            f"{path} cannot hold the subword tokeniser, so text must be split into its pieces "
            "first; a .vsm file holds it",
            stacklevel=3,
        )
    if tokenizer._phrases:
        warnings.warn(f"{path} will not join phrases in text; a .vsm file does", stacklevel=3)
    words = with_markers(writable_keys(keys))
    remarks = Remarks(
        characters=lexicon.characters, integers=keys.are_integers, is_normalized=is_normalized
    ).with_tokenizer(tokenizer)
    sizes = [len(level) for level in levels]
    sizes[0] += 1  # <s> and </s> share a unigram here, and each has its own in the file.
    with _files.write_whole(path) as stream:
        if remarks != Remarks():
            stream.write(remarks.as_comment())
        stream.write(
            b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % pair for pair in enumerate(sizes, 1))
        )
        stream.write(b"\n\\1-grams:\n" + _unigram_rows(levels[0], words))
        for order in range(2, len(levels) + 1):
            stream.write(b"\n\\%d-grams:\n" % order)
            for text in _rows(levels[:order], words, space):
                stream.write(text)
        stream.write(b"\n\\end\\\n")


def _unigram_rows(level: Level, words: WordIds) -> bytes:
    """<unk>, <s> and </s> come first. Some decoders drop a row that has no back-off."""
    end, unknown, start = range(len(level) - 2, len(level) + 1)
    ids = np.array([unknown, start, end, *range(end)], np.uint32)
    probabilities = np.append(level.probabilities, np.float32(LOG_ZERO))
    backoffs = np.zeros(len(ids), np.float32)
    if level.backoffs is not None:
        backoffs[:start] = level.backoffs
        backoffs[start] = backoffs[end]
        backoffs[end] = 0
    return format_arpa_rows(ids[:, None], probabilities[ids], backoffs[ids], words)


def _rows(levels: list[Level], words: WordIds, space: Workspace) -> Iterator[bytes]:
    level = levels[-1]
    end = len(levels[0]) - 2
    start = len(levels[0])

    def rows_in(block: slice) -> bytes:
        ngrams = words_in(levels, block)
        ngrams[ngrams[:, 0] == end, 0] = start
        backoffs = None if level.backoffs is None else level.backoffs[block]
        return format_arpa_rows(ngrams, level.probabilities[block], backoffs, words)

    return in_parallel(rows_in, space.blocks(len(level)), space.threads)


def read(path: PathLike) -> Arpa:
    if _files.head_of(path).startswith(b"mmap lm "):
        raise DataError(f"{path} is a KenLM binary; load the ARPA file that it was built from")
    reader = Reader(path)
    remarks, sizes = reader.header()
    words, rows = reader.unigrams()
    table = word_ids_of(Keys.of(words, Tokenizer()))
    listings = [reader.checked(rows_in(rows, 1, table)[0], 1, sizes)]
    listings += [
        reader.checked(reader.ngrams(n, table), n, sizes) for n in range(2, len(sizes) + 1)
    ]
    reader.expect(b"\\end\\")
    if END not in words:
        raise DataError(f"{reader.name} has no unigram {END}, so no sentence could end")
    unknown = UNKNOWN if UNKNOWN in words else UNKNOWN.upper()
    if unknown not in words:
        reader.warn(f"it has no {UNKNOWN}, so an unknown word's log10 probability is {LOG_ZERO:g}")
    known = [word for word in words if word not in RESERVED and word != unknown]
    if not known:
        raise DataError(f"{reader.name} has no words but {START}, {END} and {UNKNOWN}")
    ids = {word: row for row, word in enumerate([*known, END, unknown, START])}
    new_ids = np.array([ids[word] for word in words], np.uint32)
    listings = [_renumbered(listings.pop(0), new_ids, len(known)) for _ in sizes]
    are_integers = remarks.integers and all(re.fullmatch(r"-?[0-9]+", word) for word in known)
    keys = Keys.of(map(int, known) if are_integers else known, remarks.tokenizer())
    lexicon = Lexicon(Vocabulary(keys, np.zeros(len(keys), np.int64)), remarks.characters)
    return Arpa(lexicon, levels_from(listings), remarks.is_normalized)


def _renumbered(listing: Listing, new_ids: Rows, end: int) -> Listing:
    """With the lexicon's ids. SRILM and IRSTLM list n-grams, such as <s> <s>, that no text has."""
    ngrams = new_ids[listing.ngrams]
    start = end + 2
    if ngrams.shape[1] == 1:
        probabilities = np.full(start + 1, LOG_ZERO, np.float32)
        backoffs = np.zeros(start + 1, np.float32)
        probabilities[ngrams[:, 0]] = listing.probabilities
        backoffs[ngrams[:, 0]] = listing.backoffs
        backoffs[end] = backoffs[start]
        return Listing(
            np.arange(start, dtype=np.uint32)[:, None], probabilities[:-1], backoffs[:-1]
        )
    can_occur = ~((ngrams[:, 1:] == start) | (ngrams[:, :-1] == end)).any(axis=1)
    ngrams[ngrams == start] = end
    return Listing(ngrams[can_occur], listing.probabilities[can_occur], listing.backoffs[can_occur])
