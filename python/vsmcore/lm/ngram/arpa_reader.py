"""The sections of an ARPA file, in order, with errors that name the line."""

import dataclasses
import json
import re
import warnings

import numpy as np

from vsmcore import _files
from vsmcore._cpu import WordIds, parse_arpa_rows
from vsmcore._decoding import decode_blocks, whole_lines
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.lm.ngram.listing import Listing
from vsmcore.text.normalization import NormalForm
from vsmcore.text.tokenizer import Mode, Tokenizer

COMMENT = b"# vsmcore "  # Settings that ARPA has no field for. Other readers skip it.
_NUMBER = re.compile(rb"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)")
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


def rows_in(text: bytes, order: int, words: WordIds) -> tuple[Listing, int]:
    """The rows that `text` starts with, and how many bytes they take."""
    ngrams, probabilities, backoffs, size = parse_arpa_rows(text, order, words)
    return Listing(ngrams.reshape(-1, order), probabilities, backoffs), size


class Reader:
    def __init__(self, path: PathLike) -> None:
        self.name = _files.display_name(path)
        text = decode_blocks(_files.read_blocks(path), path, "utf-8", remedy="save it as UTF-8")
        self._blocks = map(str.encode, whole_lines(text))
        self._block = b""
        self._at = 0
        self._line = 1

    def header(self) -> tuple[Remarks, list[int]]:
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
        parts = [rows_in(b"", order, words)[0]]
        while (line := self._peek()) and not line.startswith(b"\\"):
            part, size = rows_in(self._block[self._at :], order, words)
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
                self._block = next(self._blocks, b"")
                self._at = 0
            if (line := self._block[self._at : self._end_of_line()].strip()) or not self._block:
                return line
            self._skip_line()

    def _end_of_line(self) -> int:
        return self._block.find(b"\n", self._at) + 1 or len(self._block)

    def _skip_line(self) -> None:
        self._advance(self._end_of_line())

    def _advance(self, place: int) -> None:
        self._line += self._block.count(b"\n", self._at, place)
        self._at = place

    def _unexpected(self, wanted: str) -> DataError:
        if not (line := self._peek()):
            return DataError(f"{self.name} is cut short: {wanted} is missing")
        return self._error(f"expected {wanted}, not {quoted(line.decode())}")

    def _error(self, message: str) -> DataError:
        return DataError(f"{self.name}, line {self._line}: {message}")
