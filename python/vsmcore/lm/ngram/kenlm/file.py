"""An open KenLM binary. Opening reads its header and its vocabulary, and none of its n-grams."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import kenlm_word_hash
from vsmcore._errors import DataError, SettingError
from vsmcore.lm.lexicon import END, START, UNKNOWN
from vsmcore.lm.ngram.kenlm import layout
from vsmcore.lm.ngram.kenlm.layout import Table


class KenlmFile:
    def __init__(self, name: str, contents: NDArray[np.uint8]) -> None:
        self.name = name
        self.contents = contents
        self.header = layout.read_header(contents.data, name)
        self.layout = layout.layout_of(self.header)
        self.n_ids = self._count_ids()
        hashes = self.word_hashes()
        # Only `build_binary -s` accepts a model without these, and KenLM then takes them for <unk>.
        self.start_id = int(np.argmax(hashes == kenlm_word_hash(START)))
        self.end_id = int(np.argmax(hashes == kenlm_word_hash(END)))
        words = np.delete(np.arange(self.n_ids, dtype=np.uint32), [0, self.start_id, self.end_id])
        if len(words) == 0:
            raise DataError(f"{name} has no words but {START}, {END} and {UNKNOWN}")
        # The file's id for each of a lexicon's: the words, </s> and <unk>.
        self.ids = np.concatenate([words, np.array([self.end_id, 0], np.uint32)])
        if self.header.has_vocabulary:
            self._check_words()

    def array(self, table: Table) -> NDArray[Any]:
        return self.bytes_of(table).view(table.dtype)

    def bytes_of(self, table: Table) -> NDArray[np.uint8]:
        return self.contents[table.offset : table.end]

    def word_hashes(self) -> NDArray[np.uint64]:
        """By the file's id. That of <unk> is 0."""
        stored = self.array(self.layout.vocabulary)
        hashes = np.zeros(self.n_ids, np.uint64)
        if self.header.structure.is_trie:
            hashes[1:] = stored[: self.n_ids - 1]
            is_sound = np.all(hashes[1:-1] < hashes[2:])
        else:
            ids = stored["id"]
            hashes.put(ids, stored["hash"], mode="clip")  # An empty bucket has the id of <unk>.
            is_sound = ids.max() < self.n_ids and hashes[1:].all()
        if not is_sound:
            raise self.damaged("the hashes of its words do not fit their ids")
        return hashes

    def words(self) -> list[bytes]:
        """By the file's id."""
        if not self.header.has_vocabulary:
            raise SettingError(
                f"{self.name} holds only the hashes of its words, so it can score text but cannot "
                "name a word; use its ARPA file, or run build_binary without -v"
            )
        return self._strings.tobytes().split(b"\0")[:-1]

    def damaged(self, reason: str) -> DataError:
        return DataError(f"{self.name} is damaged: {reason}")

    @property
    def _strings(self) -> NDArray[np.uint8]:
        return self.contents[self.layout.words_offset :]

    def _count_ids(self) -> int:
        numbers: list[int] = self.array(self.layout.vocabulary_header).tolist()
        n_unigrams = self.header.counts[0]
        if self.header.structure.is_trie:
            count = numbers[0] + 1
        else:
            version, count = numbers
            if version != 0:
                raise self.damaged(f"there is no vocabulary of version {version}")
        if not 0 < count <= n_unigrams + 1:  # The header need not count <unk>.
            raise self.damaged("its number of words does not fit its header")
        return count

    def _check_words(self) -> None:
        strings = self._strings
        n_words = len(strings) - np.count_nonzero(strings)
        if n_words != self.n_ids or strings[-1] != 0 or strings[:6].tobytes() != b"<unk>\0":
            raise DataError(
                f"{self.name} is cut short or damaged: it does not end in its {self.n_ids:,} words"
            )
