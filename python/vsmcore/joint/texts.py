"""Texts that belong together line by line, as ids."""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._settings import Settings, with_default
from vsmcore.backend.parallel import runs_of
from vsmcore.lm.lexicon import Lexicon
from vsmcore.sentences.words import ranges
from vsmcore.text.corpus import encode_files
from vsmcore.text.encoding import Encoded, with_phrases_of
from vsmcore.text.settings import TextSettings
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.training_data import as_encoded, is_corpus, looked_at

_BATCH_TOKENS = 1 << 13


class TokenSettings(Settings):
    lowercase: bool = with_default(TextSettings, "lowercase", True)
    split_punctuation: bool = with_default(TextSettings, "split_punctuation", True)

    @property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(
            "punctuation" if self.split_punctuation else "whitespace", lowercase=self.lowercase
        )


class Lines(NamedTuple):
    """Line i is `ids[offsets[i]:offsets[i + 1]]`, in a model's own ids."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, text: Encoded, lexicon: Lexicon) -> "Lines":
        return cls(
            lexicon.ids_of(text.words)[checked_ids(text.ids, len(text.words))],
            np.asarray(text.offsets),
        )

    @classmethod
    def sized(cls, ids: NDArray[np.int32], lengths: NDArray[Any]) -> "Lines":
        return cls(ids, np.append(0, np.cumsum(lengths)))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def n_lines(self) -> int:
        return len(self.offsets) - 1

    def taken(self, rows: NDArray[Any]) -> "Lines":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return Lines.sized(
            self.ids[ranges(self.offsets[rows], lengths) if len(rows) else rows], lengths
        )

    def without(self, word: int) -> "Lines":
        is_kept = self.ids != word
        return Lines(self.ids[is_kept], np.append(0, np.cumsum(is_kept))[self.offsets])

    def batches(self) -> Iterator[NDArray[np.intp]]:
        """All the rows in order, a few thousand tokens at a time."""
        return (np.arange(run.start, run.stop) for run in runs_of(self.offsets, _BATCH_TOKENS))


def read(data: Any, tokenizer: Tokenizer) -> Encoded:
    """A file, a `Corpus` or sentences. Blank lines keep their places."""
    data, are_files = looked_at(data)
    if are_files and not is_corpus(data):
        encoded, _ = encode_files(data, TextSettings().set_params(**tokenizer.options), None, False)
        return with_phrases_of(tokenizer, encoded, 1)
    return as_encoded(data, tokenizer)


def read_queries(texts: Any, tokenizer: Tokenizer) -> Encoded:
    """As `read`, except that a string is the text itself."""
    return read([texts] if isinstance(texts, str) else texts, tokenizer)


def name_of(data: Any, role: str) -> str:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else role


def require_pair(validation: Any, sides: str) -> None:
    is_pair = isinstance(validation, tuple | list) and len(validation) == 2
    if validation is not None and not is_pair:
        raise SettingError(f"validation must be ({sides})")


def require_aligned(sizes: Mapping[str, int]) -> None:
    if len(set(sizes.values())) > 1:
        found = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
        raise DataError(
            f"each line needs its counterpart, but the numbers of lines differ: {found}"
        )


def whole_pairs(name: str, *lengths: NDArray[Any]) -> NDArray[np.intp]:
    """The rows that are blank on no side."""
    is_whole = np.all([one > 0 for one in lengths], axis=0)
    if not is_whole.any():
        raise DataError(f"{name}: no line has text on both sides")
    if n_dropped := int((~is_whole).sum()):
        first = int(is_whole.argmin()) + 1
        message = f"{name}: {n_dropped:,} pairs with a blank side are left out, from line {first:,}"
        warnings.warn(message, stacklevel=4)
    return np.flatnonzero(is_whole)
