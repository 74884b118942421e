"""The sections of an ARPA file, in order, with errors that name the line."""

import codecs
import dataclasses
import io
import json
import re
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from vsmcore import _files
from vsmcore._cpu import ArpaWords, parse_arpa_rows
from vsmcore._decoding import check_uncompressed, whole_lines
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.backend.parallel import in_parallel
from vsmcore.lm.lexicon import END
from vsmcore.lm.ngram.levels import LOG_ZERO
from vsmcore.lm.ngram.listing import Listing
from vsmcore.text.normalization import NormalForm
from vsmcore.text.subword_models import is_sentencepiece
from vsmcore.text.tokenizer import Mode, Tokenizer

Part = TypeVar("Part")

COMMENT = b"# vsmcore "  # Settings that ARPA has no field for. Other readers skip it.
_NUMBER = rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)"
_UNIGRAM = re.compile(rb"(?i)(%s)\s+(\S+)(?:\s+(%s))?" % (_NUMBER, _NUMBER))
_HUGE = 1e30  # Some programs write the least float for the logarithm of 0.
_ROUNDING = 1e-3  # The most that a log probability may be above 0.


@dataclasses.dataclass
class Remarks:
    lowercase: bool = False
    split_punctuation: bool = False
    characters: bool = False
    integers: bool = False
    is_normalized: bool = True
    mode: Mode | None = None  # Only if `split_punctuation` cannot name it.
    normalize: NormalForm | None = None

    def with_tokenizer(self, tokenizer: Tokenizer) -> "Remarks":
        """Subwords are left out, so that whoever loads the file can give it the pieces."""
        if tokenizer._is_subword:
            return self
        return dataclasses.replace(
            self,
            lowercase=tokenizer.lowercase,
            split_punctuation=tokenizer.mode == "punctuation",
            mode="words" if tokenizer.mode == "words" else None,
            normalize=tokenizer.normalize,
        )

    def tokenizer(self) -> Tokenizer:
        mode = self.mode or ("punctuation" if self.split_punctuation else "whitespace")
        return Tokenizer(mode, lowercase=self.lowercase, normalize=self.normalize)

    def as_comment(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if value is not None}
        return COMMENT + json.dumps(fields).encode() + b"\n"


class _Parsed(NamedTuple):
    """What the checks need to know of a block of rows."""

    n_rows: int
    n_lines: int
    bad_line: bytes  # The line that stopped the parser, if one did.
    highest: float  # Of the log probabilities.
    has_backoffs: bool


class Reader:
    """With `clamps_positive`, a log probability above 0 is read as 0 however large it is."""

    def __init__(self, path: PathLike, clamps_positive: bool = False) -> None:
        self.name = _files.display_name(path)
        self.sizes: list[int] = []  # As the header has them.
        self._clamps_positive = clamps_positive
        self._blocks = whole_lines(_files.read_blocks(path))
        self._block = next(self._blocks, b"").removeprefix(codecs.BOM_UTF8)
        check_uncompressed(self._block, path)
        if is_sentencepiece(self._block):
            raise DataError(
                f"{self.name} is a SentencePiece model, which only splits text, not an n-gram model"
            )
        self._at = 0
        self._line = 1

    def header(self) -> Remarks:
        import msgspec

        remarks = Remarks()
        while (line := self._peek()) != b"\\data\\":
            if not line:
                raise DataError(f"{self.name} is not an ARPA file: it has no \\data\\ line")
            if b"\\data\\\r" in line:
                raise self._error("lines end in CR alone; save the file with LF or CRLF")
            if line.startswith((b"iARPA", b"qARPA")):
                raise self._error("this is IRSTLM's own format; use its compile-lm --text=yes")
            if line.startswith(COMMENT):
                try:
                    remarks = msgspec.json.decode(line.removeprefix(COMMENT), type=Remarks)
                except msgspec.DecodeError as error:
                    raise self._error(str(error)) from None
            self._skip_line()
        self._skip_line()
        sizes = self.sizes
        while count := re.fullmatch(
            rb"ngram\s+%d\s*=\s*(\d{1,18})" % (len(sizes) + 1), self._peek()
        ):
            sizes.append(int(count[1]))
            self._skip_line()
        if not sizes:
            raise self._unexpected("ngram 1=COUNT", self._peek())
        return remarks

    def unigrams(self) -> tuple[list[str], Listing]:
        """The words in the file's order, and their values."""
        self.expect(b"\\1-grams:")
        rows: dict[str, tuple[float, float]] = {}
        n_rows = 0
        heading = self._heading_after(1)
        for line in self._lines_before(heading):
            if not (fields := _UNIGRAM.fullmatch(line)):
                raise self._unexpected_row("a number, a word and perhaps a number", heading, line)
            probability, spelling, backoff = fields.groups(b"0")
            if (word := self._text_of(spelling)) not in rows:
                rows[word] = float(probability), float(backoff)
            elif word == END:  # A well-known recipe for speech decoders adds it.
                self.warn(f"{END} is listed twice, and the first counts")
            else:
                raise self._error(f"the word {quoted(word)} is listed twice")
            n_rows += 1
        values = np.array(list(rows.values())).reshape(-1, 2).T
        values = np.where(values < -_HUGE, LOG_ZERO, np.minimum(values, _HUGE))
        probabilities, backoffs = np.ascontiguousarray(values, np.float32)
        listing = Listing(np.arange(len(rows), dtype=np.uint32)[:, None], probabilities, backoffs)
        self._check(1, [_Parsed(n_rows, n_rows, b"", _clamp(listing), bool(backoffs.any()))])
        return list(rows), listing

    def ngrams(
        self, order: int, words: ArpaWords, convert: Callable[[Listing], Part], threads: int
    ) -> Iterator[Part]:
        """What `convert` makes of each block of rows."""

        def parse(text: bytes) -> tuple[Part, _Parsed]:
            ngrams, probabilities, backoffs, n_rows, n_lines, size = parse_arpa_rows(
                text, order, words
            )
            listing = Listing(ngrams.reshape(-1, order), probabilities, backoffs)
            bad_line = text[size:].partition(b"\n")[0].strip()
            parsed = _Parsed(n_rows, n_lines, bad_line, _clamp(listing), bool(backoffs.any()))
            return convert(listing), parsed

        self.expect(b"\\%d-grams:" % order)
        heading = self._heading_after(order)
        blocks = []
        for part, parsed in in_parallel(parse, self._blocks_before(heading), threads):
            self._line += parsed.n_lines
            if parsed.bad_line:
                row = f"a number, {order} of the unigrams and perhaps a number"
                raise self._unexpected_row(row, heading, parsed.bad_line)
            blocks.append(parsed)
            yield part
        self._check(order, blocks)

    def _heading_after(self, order: int) -> bytes:
        return b"\\end\\" if order == len(self.sizes) else b"\\%d-grams:" % (order + 1)

    def _lines_before(self, heading: bytes) -> Iterator[bytes]:
        """Those that are not blank, stripped."""
        for block in self._blocks_before(heading):
            for line in io.BytesIO(block):
                if stripped := line.strip():
                    yield stripped
                self._line += 1

    def _blocks_before(self, heading: bytes) -> Iterator[bytes]:
        """Up to the line that starts with `heading`. The caller counts their lines."""
        while (end := _line_with(heading, self._block, self._at)) is None:
            yield self._block[self._at :]
            self._block = next(self._blocks, b"")
            self._at = 0
            if not self._block:
                return
        yield self._block[self._at : end]
        self._at = end

    def _check(self, order: int, blocks: list[_Parsed]) -> None:
        if (found := sum(block.n_rows for block in blocks)) != self.sizes[order - 1]:
            promise = f"the header promises {self.sizes[order - 1]:,} {order}-grams"
            raise DataError(f"{self.name} is cut short or damaged: {promise}, not {found:,}")
        highest = max(block.highest for block in blocks)
        if highest > _ROUNDING and not self._clamps_positive:
            raise DataError(
                f"{self.name}: a {order}-gram has the log probability {highest:g}, which is above 0"
            )
        if highest > 0 and not self._clamps_positive:
            self.warn(
                f"some {order}-grams have log probabilities just above 0, which are read as 0"
            )
        if order == len(self.sizes) and any(block.has_backoffs for block in blocks):
            self.warn("its longest n-grams have back-offs, which are ignored")

    def expect(self, line: bytes) -> None:
        if (found := self._peek()) != line:
            raise self._unexpected(line.decode(), found)
        self._skip_line()

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", stacklevel=5)

    def _peek(self) -> bytes:
        """The next line that is not blank, stripped. It is empty at the end of the file."""
        while True:
            if self._at == len(self._block):
                self._block = next(self._blocks, b"")
                self._at = 0
            if (line := self._block[self._at : self._end_of_line()].strip()) or not self._block:
                self._text_of(line)
                return line
            self._skip_line()

    def _end_of_line(self) -> int:
        return self._block.find(b"\n", self._at) + 1 or len(self._block)

    def _skip_line(self) -> None:
        self._at = self._end_of_line()
        self._line += 1

    def _text_of(self, line: bytes) -> str:
        """Rows of longer n-grams need no check, since they can hold only the unigrams' words."""
        try:
            text = line.decode()
        except UnicodeDecodeError:
            raise self._error("not utf-8 text; save it as UTF-8") from None
        if "\0" in text:
            raise self._error(
                "a NUL character, which text never has; remove it or, if the file is UTF-16, "
                "save it as UTF-8"
            )
        return text

    def _unexpected_row(self, row: str, heading: bytes, line: bytes) -> DataError:
        return self._unexpected(heading.decode() if line.startswith(b"\\") else row, line)

    def _unexpected(self, wanted: str, line: bytes) -> DataError:
        if not line:
            return DataError(f"{self.name} is cut short: {wanted} is missing")
        return self._error(f"expected {wanted}, not {quoted(self._text_of(line))}")

    def _error(self, message: str) -> DataError:
        return DataError(f"{self.name}, line {self._line}: {message}")


def _clamp(listing: Listing) -> float:
    """Lowers log probabilities above 0 to 0, and returns the highest that there was."""
    highest = float(listing.probabilities.max(initial=0))
    if highest > 0:
        np.minimum(listing.probabilities, 0, out=listing.probabilities)
    return highest


def _line_with(heading: bytes, text: bytes, start: int) -> int | None:
    """Where the first line that starts with `heading` does."""
    at = text.find(heading[:1], start)  # One byte is found many times faster than several.
    while at >= 0 and (at := text.find(heading, at)) >= 0:
        line_start = max(text.rfind(b"\n", start, at) + 1, start)
        if not text[line_start:at].strip():
            return line_start
        at += 1
    return None
