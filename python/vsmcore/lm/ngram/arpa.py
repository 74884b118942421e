"""ARPA files."""

import dataclasses
import json
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsmcore import _files, _storage
from vsmcore._cpu import WordIds, format_arpa_rows, parse_arpa_rows
from vsmcore._decoding import decode_blocks, whole_lines
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.backend.parallel import in_parallel
from vsmcore.lm.lexicon import END, RESERVED, START, UNKNOWN, Lexicon, word_ids_of
from vsmcore.lm.ngram.levels import LOG_ZERO, Level, Rows, words_in
from vsmcore.lm.ngram.listing import Listing, levels_from
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text import Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.table import writable_keys

SUFFIXES = (".arpa", ".lm")

_COMMENT = b"# vsmcore "  # What the format has no place for. Other readers pass over it.
_NUMBER = re.compile(rb"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)")
_ROUNDING = 1e-3  # The most that a log probability may be above 0.


class Arpa(NamedTuple):
    lexicon: Lexicon
    levels: list[Level]
    is_normalized: bool


@dataclasses.dataclass
class _Remarks:
    lowercase: bool = False
    split_punctuation: bool = False
    characters: bool = False
    integers: bool = False
    is_normalized: bool = True


def is_arpa(path: PathLike) -> bool:
    head = _files.head_of(path)[: 1 << 16]
    has_header = re.search(rb"\\data\\\s*\n\s*ngram\s", head) is not None
    return not _storage.is_stored(head) and (has_header or _files.suffix_of(path) in SUFFIXES)


def write(path: PathLike, model: Arpa, space: Workspace) -> None:
    lexicon, levels, is_normalized = model
    keys, tokenizer = lexicon.vocabulary._keys, lexicon.tokenizer
    words = word_ids_of(Keys.of([*writable_keys(keys), END, UNKNOWN, START], tokenizer))
    remarks = _Remarks(
        tokenizer.lowercase,
        tokenizer.split_punctuation,
        lexicon.characters,
        keys.are_integers,
        is_normalized,
    )
    sizes = [len(level) + (level is levels[0]) for level in levels]
    with _files.write_whole(path) as stream:
        if remarks != _Remarks():
            stream.write(_COMMENT + json.dumps(vars(remarks)).encode() + b"\n")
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
        backoffs[[start, end]] = backoffs[end], 0
    return format_arpa_rows(ids[:, None], probabilities[ids], backoffs[ids], words)


def _rows(levels: list[Level], words: WordIds, space: Workspace) -> Iterator[bytes]:
    level, end, start = levels[-1], len(levels[0]) - 2, len(levels[0])

    def rows_in(block: slice) -> bytes:
        ngrams = words_in(levels, block)
        ngrams[ngrams[:, 0] == end, 0] = start
        backoffs = None if level.backoffs is None else level.backoffs[block]
        return format_arpa_rows(ngrams, level.probabilities[block], backoffs, words)

    return in_parallel(rows_in, space.blocks(len(level)), space.threads)


def read(path: PathLike) -> Arpa:
    if _files.head_of(path).startswith(b"mmap lm "):
        raise DataError(f"{path} is a KenLM binary; load the ARPA file that it was built from")
    reader = _Reader(path)
    remarks, sizes = reader.header()
    words, rows = reader.unigrams()
    table = word_ids_of(Keys.of(words, Tokenizer()))
    listings = [reader.checked(_listing(rows, 1, table)[0], 1, sizes)]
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
    keys = Keys.of(
        map(int, known) if are_integers else known,
        Tokenizer(remarks.lowercase, remarks.split_punctuation),
    )
    lexicon = Lexicon(Vocabulary(keys, np.zeros(len(keys), np.int64)), remarks.characters)
    return Arpa(lexicon, levels_from(listings), remarks.is_normalized)


def _listing(text: bytes, order: int, words: WordIds) -> tuple[Listing, int]:
    """The rows that `text` starts with, and how many bytes they take."""
    ngrams, probabilities, backoffs, size = parse_arpa_rows(text, order, words)
    return Listing(ngrams.reshape(-1, order), probabilities, backoffs), size


def _renumbered(listing: Listing, new_ids: Rows, end: int) -> Listing:
    """With the lexicon's ids. SRILM and IRSTLM list n-grams, such as <s> <s>, that no text has."""
    ngrams, start = new_ids[listing.ngrams], end + 2
    if ngrams.shape[1] == 1:
        probabilities, backoffs = (
            np.full(start + 1, LOG_ZERO, np.float32),
            np.zeros(start + 1, np.float32),
        )
        probabilities[ngrams[:, 0]], backoffs[ngrams[:, 0]] = (
            listing.probabilities,
            listing.backoffs,
        )
        backoffs[end] = backoffs[start]
        return Listing(
            np.arange(start, dtype=np.uint32)[:, None], probabilities[:-1], backoffs[:-1]
        )
    can_occur = ~((ngrams[:, 1:] == start) | (ngrams[:, :-1] == end)).any(axis=1)
    ngrams[ngrams == start] = end
    return Listing(ngrams[can_occur], listing.probabilities[can_occur], listing.backoffs[can_occur])


class _Reader:
    def __init__(self, path: PathLike) -> None:
        self.name = _files.display_name(path)
        text = decode_blocks(_files.read_blocks(path), path, "utf-8", remedy="save it as UTF-8")
        self._blocks = map(str.encode, whole_lines(text))
        self._block, self._at, self._line = b"", 0, 1

    def header(self) -> tuple[_Remarks, list[int]]:
        import msgspec

        remarks = _Remarks()
        while (line := self._peek()) != b"\\data\\":
            if not line:
                raise DataError(f"{self.name} is not an ARPA file: it has no \\data\\ line")
            if line.startswith((b"iARPA", b"qARPA")):
                raise self._error("this is IRSTLM's own format; use its compile-lm --text=yes")
            if line.startswith(_COMMENT):
                try:
                    remarks = msgspec.json.decode(line.removeprefix(_COMMENT), type=_Remarks)
                except msgspec.DecodeError as error:
                    raise self._error(str(error)) from None
            self._skip_line()
        self._skip_line()
        sizes: list[int] = []
        while count := re.fullmatch(
            rb"ngram\s+%d\s*=\s*(\d{1,18})" % (len(sizes) + 1), self._peek()
        ):
            sizes.append(int(count[1]))
            self._skip_line()
        if not sizes:
            raise self._unexpected("ngram 1=COUNT")
        return remarks, sizes

    def unigrams(self) -> tuple[list[str], bytes]:
        """The words, and their rows."""
        self.expect(b"\\1-grams:")
        rows: dict[bytes, bytes] = {}
        while (line := self._peek()) and not line.startswith(b"\\"):
            fields = line.split()
            if not (len(fields) in (2, 3) and all(map(_NUMBER.fullmatch, fields[::2]))):
                raise self._unexpected("a number, a word and perhaps a number")
            if fields[1] in rows:
                raise self._error(f"the word {quoted(fields[1].decode())} is listed twice")
            rows[fields[1]] = line
            self._skip_line()
        return [word.decode() for word in rows], b"\n".join(rows.values())

    def ngrams(self, order: int, words: WordIds) -> Listing:
        self.expect(b"\\%d-grams:" % order)
        parts = [_listing(b"", order, words)[0]]
        while (line := self._peek()) and not line.startswith(b"\\"):
            part, size = _listing(self._block[self._at :], order, words)
            if not size:
                raise self._unexpected(f"a number, {order} of the unigrams and perhaps a number")
            parts.append(part)
            self._advance(self._at + size)
        return Listing.joined(parts)

    def checked(self, listing: Listing, order: int, sizes: list[int]) -> Listing:
        if (found := len(listing.ngrams)) != sizes[order - 1]:
            promise = f"the header promises {sizes[order - 1]:,} {order}-grams"
            raise DataError(f"{self.name} is cut short or damaged: {promise}, not {found:,}")
        if (highest := listing.probabilities.max(initial=0)) > _ROUNDING:
            raise DataError(
                f"{self.name}: a {order}-gram has the log probability {highest:g}, which is above 0"
            )
        if highest > 0:
            self.warn(
                f"some {order}-grams have log probabilities just above 0, which are read as 0"
            )
            np.minimum(listing.probabilities, 0, out=listing.probabilities)
        if order == len(sizes) and listing.backoffs.any():
            self.warn("its longest n-grams have back-offs, which are ignored")
        return listing

    def expect(self, line: bytes) -> None:
        if self._peek() != line:
            raise self._unexpected(line.decode())
        self._skip_line()

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", stacklevel=5)

    def _peek(self) -> bytes:
        """The next line that is not blank, stripped. It is empty at the end of the file."""
        while True:
            if self._at == len(self._block):
                self._block, self._at = next(self._blocks, b""), 0
            if (line := self._block[self._at : self._end_of_line()].strip()) or not self._block:
                return line
            self._skip_line()

    def _end_of_line(self) -> int:
        return self._block.find(b"\n", self._at) + 1 or len(self._block)

    def _skip_line(self) -> None:
        self._advance(self._end_of_line())

    def _advance(self, place: int) -> None:
        self._line, self._at = self._line + self._block.count(b"\n", self._at, place), place

    def _unexpected(self, wanted: str) -> DataError:
        if not (line := self._peek()):
            return DataError(f"{self.name} is cut short: {wanted} is missing")
        return self._error(f"expected {wanted}, not {quoted(line.decode())}")

    def _error(self, message: str) -> DataError:
        return DataError(f"{self.name}, line {self._line}: {message}")
