"""The forms in which a model is queried and saved. Each is only arrays, which a file maps."""

import dataclasses
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vsmcore import _storage
from vsmcore._cpu import NgramQueries, WordScorer
from vsmcore._errors import SettingError
from vsmcore._files.checksums import mapping_of
from vsmcore._files.huge_pages import use_huge_pages
from vsmcore._storage import Arrays, Stored
from vsmcore.backend.memory import allowed_memory
from vsmcore.lm.ngram.levels import Level
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.lm.ngram.stores import bloom, hashed, trie
from vsmcore.lm.ngram.stores.dead_ends import marked, unmarked
from vsmcore.lm.ngram.workspace import Workspace

_BYTES_PER_TOKEN_SCORED = 4096


class _Kind(NamedTuple):
    """The functions of one kind of store. All three are about the orders from bigrams up."""

    # Gives the arrays of each order.
    build: Callable[[list[Level], ConversionSettings, Workspace], Iterator[Arrays]]
    # Hands one order to the scorer, given the number of n-grams of every order.
    add_to: Callable[[NgramQueries, Stored, list[int], int], None]
    # Appends the levels that the arrays were built from. None if they cannot be recovered.
    restore: Callable[[list[Level], list[Stored], list[int], Workspace], None] | None


_KINDS = {
    "hash": _Kind(hashed.build, hashed.add_to, hashed.restore),
    "trie": _Kind(trie.build, trie.add_to, trie.restore),
    "bloom": _Kind(bloom.build, bloom.add_to, None),
}


@dataclasses.dataclass(frozen=True)
class StoreHeader:
    kind: str
    sizes: list[int]  # The number of n-grams of each order.
    penalty: float  # In log10, for each order that a token backs off.
    marks_dead_ends: bool = False  # With a back-off of -0.0, on n-grams that are no context.


@dataclasses.dataclass(frozen=True)
class _HeaderOfAnyVersion(StoreHeader):
    checksum: int | None = None  # Only in format version 1, whose files have no other.


class Store:
    """A model's n-grams, ready to score."""

    word_scorer: WordScorer | None = None  # The first `NgramState` makes it.
    _n_scored = 0

    def __init__(self, stored: Stored) -> None:
        """Whatever the file holds, queries stay inside its arrays."""
        header = stored.record("layout", _HeaderOfAnyVersion)
        sizes = header.sizes
        if header.checksum is not None and header.checksum != _version_1_checksum(stored.arrays):
            raise stored.damaged("its n-grams do not match their checksum")
        if header.kind not in _KINDS or not sizes or not 0 <= min(sizes) <= max(sizes) < 2**32:
            raise stored.damaged("its layout is out of range")
        self.stored = stored
        self.kind = header.kind
        self.sizes = sizes
        self.penalty = header.penalty
        self._marks_dead_ends = header.marks_dead_ends
        self._probabilities = stored.array("1.probabilities", np.float32, sizes[0])
        self._backoffs = stored.array("1.backoffs", np.float32, sizes[0])
        end = sizes[0] - 2
        try:
            self.queries = NgramQueries(
                self._probabilities, self._backoffs, end, self.penalty, header.marks_dead_ends
            )
            for order in range(2, self.order + 1):
                part = stored.part(f"{order}.")
                _KINDS[self.kind].add_to(self.queries, part, sizes, order)
        except (TypeError, ValueError) as error:
            raise stored.damaged(f"its n-grams do not fit their layout ({error})") from None

    @classmethod
    def of(
        cls, levels: list[Level], penalty: float, settings: ConversionSettings, space: Workspace
    ) -> "Store":
        """The levels may be used up."""
        sizes = [len(level) for level in levels]
        unigrams = levels[0]
        backoffs = unigrams.backoffs
        if backoffs is None:
            backoffs = np.zeros(len(unigrams), np.float32)
        marks_dead_ends = settings.store == "hash"
        if marks_dead_ends and len(levels) > 1:
            backoffs = marked(backoffs, levels[1].starts)
        arrays: Arrays = {"1.probabilities": unigrams.probabilities, "1.backoffs": backoffs}
        for order, part in enumerate(_KINDS[settings.store].build(levels, settings, space), 2):
            arrays |= _storage.under(f"{order}.", part)
        header = StoreHeader(settings.store, sizes, penalty, marks_dead_ends)
        return cls(_storage.in_memory("ngrams", {"layout": header}, arrays))

    @classmethod
    def inside(cls, stored: Stored, n_words: int) -> "Store":
        store = cls(stored.part("ngrams."))
        if store.sizes[0] != n_words:
            raise stored.damaged("its n-grams do not fit its words")
        return store

    @property
    def order(self) -> int:
        return len(self.sizes)

    def expect(self, n_tokens: int) -> None:
        """Moves a mapped file to huge pages, once its tokens have touched most of it anyway."""
        before = self._n_scored
        self._n_scored += n_tokens
        mapping = mapping_of(self._mapped_array())
        if mapping is None or len(mapping) > allowed_memory() // 2:
            return
        if before <= len(mapping) // _BYTES_PER_TOKEN_SCORED < self._n_scored:
            use_huge_pages(mapping)

    def _mapped_array(self) -> object:
        return self._probabilities

    def contents(self) -> tuple[dict[str, object], Arrays]:
        header = StoreHeader(self.kind, self.sizes, self.penalty, self._marks_dead_ends)
        return {"ngrams.layout": header}, _storage.under("ngrams.", self.stored.arrays)

    def levels(self, space: Workspace) -> list[Level]:
        """The model as a plain trie again."""
        restore = _KINDS[self.kind].restore
        if restore is None:
            raise SettingError("a Bloom model does not hold its n-grams; start from its source")
        for array in self.stored.arrays.values():
            _storage.verify_array(array)
        backoffs = unmarked(self._backoffs) if self.order > 1 else None
        levels = [Level.of_unigrams(self.sizes[0], self._probabilities, backoffs)]
        parts = [self.stored.part(f"{order}.") for order in range(2, self.order + 1)]
        try:
            restore(levels, parts, self.sizes[1:], space)
        except (IndexError, ValueError):
            raise self.stored.damaged("its n-grams do not fit together") from None
        return levels


def _version_1_checksum(arrays: Arrays) -> int:
    """The CRC-32 of at most 1,024 evenly spaced pages of each array."""
    page = 4096
    checksum = 0
    for name in sorted(arrays):
        data = arrays[name].reshape(-1).view(np.uint8)
        for start in range(0, len(data), page * (len(data) // (1024 * page) + 1)):
            checksum = zlib.crc32(data[start : start + page].data, checksum)
    return checksum
