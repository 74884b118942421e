"""A KenLM binary as a store, which is queried where it lies."""

from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._cpu import NgramQueries
from vsmcore._errors import SettingError
from vsmcore._storage import Arrays
from vsmcore.lm.ngram.kenlm.file import KenlmFile
from vsmcore.lm.ngram.kenlm.layout import ProbingLayout, TrieLayout
from vsmcore.lm.ngram.kenlm.unpacking import levels_of_trie
from vsmcore.lm.ngram.levels import Level
from vsmcore.lm.ngram.settings import UNQUANTIZED
from vsmcore.lm.ngram.stores import Store
from vsmcore.lm.ngram.stores.dead_ends import unmarked
from vsmcore.lm.ngram.workspace import Workspace

KENLM_ARRAY = "kenlm"  # A .vsm file holds the whole binary under this name.
_LARGEST_VALUE = 1000  # In log10. Only damage comes near it.


class KenlmStore(Store):
    def __init__(self, file: KenlmFile) -> None:
        self.file = file
        self.kind = "trie" if file.header.structure.is_trie else "hash"
        self.sizes = [len(file.ids), *file.header.counts[1:]]
        self.penalty = 0.0
        unigrams = file.array(file.layout.unigrams)[: file.n_ids]
        probabilities = unigrams["probability"]
        if not file.header.structure.is_trie:
            probabilities = -np.abs(probabilities)
        if not (np.all(probabilities <= 0) and np.all(unigrams["backoff"] < _LARGEST_VALUE)):
            raise file.damaged("a unigram's values are out of range")
        self._probabilities = probabilities[file.ids]
        self._backoffs = unigrams["backoff"][file.ids]
        end = len(file.ids) - 2
        self._backoffs[end] = unigrams["backoff"][file.start_id]
        self.queries = NgramQueries(self._probabilities, self._backoffs, end, self.penalty, True)
        self.queries.start_probability = float(probabilities[file.start_id])
        if isinstance(file.layout, TrieLayout):
            self._add_trie(file.layout)
        else:
            self._add_probing(file.layout)

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the nearest of vsmcore's own stores."""
        header = self.file.header
        bits = UNQUANTIZED if header.structure.is_trie else None
        if header.structure.is_quantized:
            most = max(header.probability_bits, header.backoff_bits, 2)
            bits = most if most <= 16 else UNQUANTIZED
        return {"order": self.order, "store": self.kind, "bits": bits}

    def contents(self) -> tuple[dict[str, object], Arrays]:
        return {}, {KENLM_ARRAY: self.file.contents}

    def levels(self, space: Workspace) -> list[Level]:
        if not isinstance(self.file.layout, TrieLayout):
            raise SettingError(
                f"{self.file.name} is a probing model, which holds only the hashes of its n-grams; "
                "start from its ARPA file, or from a trie"
            )
        _storage.verify_array(self.file.contents)
        unigrams = Level.of_unigrams(self.sizes[0], self._probabilities, unmarked(self._backoffs))
        return levels_of_trie(self.file, self.file.layout, unigrams, space)

    def _mapped_array(self) -> object:
        return self.file.contents

    def _add_probing(self, layout: ProbingLayout) -> None:
        file = self.file
        for table in layout.levels:
            buckets = file.bytes_of(table).reshape(table.length, -1)
            self.queries.add_kenlm_probing((file.start_id, file.end_id), buckets)

    def _add_trie(self, layout: TrieLayout) -> None:
        file = self.file
        for level in layout.levels:
            self.queries.add_kenlm_trie(
                (file.start_id, file.end_id),
                file.bytes_of(layout.unigrams),
                level.n_ngrams,
                (level.word_bits, level.probability_bits, level.backoff_bits, level.pointer_bits),
                file.bytes_of(level.records),
                file.bytes_of(level.probability_codebook),
                file.bytes_of(level.backoff_codebook),
                file.bytes_of(level.pointer_array),
            )
