"""The forms in which a model is queried and saved. Each is only arrays, which a file maps."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._cpu import NgramQueries
from vsmcore._errors import SettingError
from vsmcore.lm.ngram.levels import Level
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.lm.ngram.stores import bloom, hashed, trie
from vsmcore.lm.ngram.workspace import Workspace

_KINDS: dict[str, Any] = {"hash": hashed, "trie": trie, "bloom": bloom}
_CHECKED_PAGES, _PAGE = 1024, 4096


@dataclass(frozen=True)
class StoreHeader:
    kind: str
    sizes: list[int]  # The n-grams of each order.
    penalty: float  # In log10, for each order that a token backs off.
    checksum: int


class Store:
    def __init__(self, stored: _storage.Stored) -> None:
        """Whatever the file holds, queries stay inside its arrays."""
        self.stored, self._header = stored, stored.record("layout", StoreHeader)
        self.kind = kind = self._header.kind
        self.sizes = sizes = self._header.sizes
        self.penalty = self._header.penalty
        if _checksum(stored.arrays) != self._header.checksum:
            raise stored.damaged("its n-grams do not match their checksum")
        if kind not in _KINDS or not sizes or not 0 <= min(sizes) <= max(sizes) < 2**32:
            raise stored.damaged("its layout is out of range")
        self._probabilities = stored.array("1.probabilities", np.float32, sizes[0])
        self._backoffs = stored.array("1.backoffs", np.float32, sizes[0])
        try:
            self.queries = NgramQueries(
                self._probabilities, self._backoffs, sizes[0] - 2, self._header.penalty
            )
            for order in range(2, len(sizes) + 1):
                _KINDS[kind].add_to(
                    self.queries, stored.part(f"{order}."), *sizes[order - 2 : order]
                )
        except (TypeError, ValueError) as error:
            raise stored.damaged(f"its n-grams do not fit their layout ({error})") from None

    @classmethod
    def of(
        cls, levels: list[Level], penalty: float, settings: ConversionSettings, space: Workspace
    ) -> "Store":
        unigrams = levels[0]
        backoffs = (
            np.zeros(len(unigrams), np.float32) if unigrams.backoffs is None else unigrams.backoffs
        )
        arrays: _storage.Arrays = {
            "1.probabilities": unigrams.probabilities,
            "1.backoffs": backoffs,
        }
        for order, part in enumerate(_KINDS[settings.store].build(levels, settings, space), 2):
            arrays |= _storage.under(f"{order}.", part)
        layout = StoreHeader(settings.store, list(map(len, levels)), penalty, _checksum(arrays))
        return cls(_storage.in_memory("ngrams", {"layout": layout}, arrays))

    @classmethod
    def inside(cls, stored: _storage.Stored, n_words: int) -> "Store":
        store = cls(stored.part("ngrams."))
        if store.sizes[0] != n_words:
            raise stored.damaged("its n-grams do not fit its words")
        return store

    def contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        return {"ngrams.layout": self._header}, _storage.under("ngrams.", self.stored.arrays)

    def levels(self, space: Workspace) -> list[Level]:
        kind, sizes = self._header.kind, self._header.sizes
        if kind == "bloom":
            raise SettingError("a Bloom model does not hold its n-grams; start from its source")
        backoffs = self._backoffs if len(sizes) > 1 else None
        levels = [Level.of_unigrams(sizes[0], probabilities=self._probabilities, backoffs=backoffs)]
        parts = [self.stored.part(f"{order}.") for order in range(2, len(sizes) + 1)]
        try:
            _KINDS[kind].restore(levels, parts, sizes[1:], space)
        except (IndexError, ValueError):
            raise self.stored.damaged("its n-grams do not fit together") from None
        return levels


def _checksum(arrays: _storage.Arrays) -> int:
    """Of small arrays whole, and of pages spread over large ones, which are then opened at once."""
    checksum = 0
    for name in sorted(arrays):
        data = arrays[name].reshape(-1).view(np.uint8)
        for start in range(0, len(data), _PAGE * (len(data) // (_CHECKED_PAGES * _PAGE) + 1)):
            checksum = zlib.crc32(data[start : start + _PAGE].data, checksum)
    return checksum
