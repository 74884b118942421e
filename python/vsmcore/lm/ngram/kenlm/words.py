"""The words of a KenLM binary. They are found by their hashes, since it need not hold more."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._cpu import WordIds, kenlm_word_hash, kenlm_word_ids
from vsmcore._errors import DataError
from vsmcore._storage import Arrays
from vsmcore.lm.lexicon import END, START, UNKNOWN, Lexicon
from vsmcore.lm.ngram.kenlm.file import KenlmFile
from vsmcore.text import Tokenizer, Vocabulary
from vsmcore.text.keys import Key, Keys


class KenlmLexicon(Lexicon):
    """Its words keep the file's order."""

    def __init__(self, file: KenlmFile, tokenizer: Tokenizer) -> None:
        self._keys = _HashedKeys(file, tokenizer)
        super().__init__(Vocabulary(self._keys, np.zeros(len(self._keys), np.int64)))

    def ids_with_markers(self) -> WordIds:
        markers = np.array([kenlm_word_hash(word) for word in (END, UNKNOWN, START)], np.uint64)
        return self._keys.table_of(np.concatenate([self._keys.hashes(), markers]))

    @cached_property
    def _table(self) -> WordIds:
        return self._keys.table


class _HashedKeys(Keys):
    """Only listing the words needs their strings."""

    def __init__(self, file: KenlmFile, tokenizer: Tokenizer) -> None:
        self._file = file
        self.tokenizer = tokenizer

    @cached_property
    def arrays(self) -> Arrays:
        words = self._file.words()
        # KenLM takes any bytes for a word.
        strings = [
            words[row].decode(errors="backslashreplace") for row in self._rows_in_file.tolist()
        ]
        return Keys.of(strings, self.tokenizer).arrays

    @property
    def are_integers(self) -> bool:
        return False

    @cached_property
    def rows(self) -> Mapping[Key, int]:
        return _RowsByHash(self.table, len(self))

    def __len__(self) -> int:
        return len(self._rows_in_file)

    def hashes(self) -> NDArray[np.uint64]:
        return self._file.word_hashes()[self._rows_in_file]

    @cached_property
    def table(self) -> WordIds:
        return self.table_of(self.hashes())

    def table_of(self, hashes: NDArray[np.uint64]) -> WordIds:
        try:
            return kenlm_word_ids(hashes)
        except ValueError:
            raise DataError(f"{self._file.name} is damaged: a word is there twice") from None

    @property
    def _rows_in_file(self) -> NDArray[np.uint32]:
        return self._file.ids[:-2]

    def _hint_for(self, key: object) -> str:
        return super()._hint_for(key) if self._file.header.has_vocabulary else ""


class _RowsByHash(Mapping[Key, int]):
    def __init__(self, table: WordIds, size: int) -> None:
        self._table = table
        self._size = size

    def __getitem__(self, key: Key) -> int:
        if isinstance(key, str):
            row = self._table.find(key.encode(errors="surrogatepass"))
            if row is not None:
                return row
        raise KeyError(key)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Key]:
        raise TypeError("hashes cannot be listed")
