"""All about a network that is fixed before training: its words, and how they are grouped."""

import json
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural import clustering
from vsmcore.lm.neural.morphology import Morphology
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.lm.neural.short_list import ShortList
from vsmcore.lm.neural.word_files import Segmentation
from vsmcore.lm.ngram.stores import Store
from vsmcore.text import Vocabulary
from vsmcore.text.streams import TrainingText
from vsmcore.vectors.measures import unit_rows


@dataclass
class NetworkSpec:
    """Arrays have an entry for each id of the lexicon."""

    settings: NetworkSettings
    lexicon: Lexicon
    counts: NDArray[np.int64]
    classes: NDArray[np.int32] | None = None
    paths: Ragged | None = None
    tags: NDArray[np.int32] | None = None
    morphology: Morphology | None = None
    short_list: ShortList | None = None

    def group_words(
        self,
        text: TrainingText,
        seed: int,
        draft_vectors: NDArray[np.float32] | None,
        progress: bool | None,
    ) -> None:
        """Makes the output layer's classes or tree. A tree also uses `draft_vectors`."""
        settings = self.settings
        counts = self.counts
        if settings.output == "class" and self.classes is None:
            n_classes = settings.n_classes or math.isqrt(len(counts))
            if settings.clustering == "brown":
                pairs = clustering.pair_counts(text, len(counts), 1, progress)
                self.classes = clustering.brown_classes(pairs, counts, n_classes, progress)
            else:
                self.classes = clustering.frequency_classes(counts, n_classes)
        elif settings.output == "tree" and settings.tree == "huffman":
            self.paths = clustering.huffman_tree(counts)
        elif settings.output == "tree":
            vectors = clustering.context_vectors(text, counts, seed, progress)
            if draft_vectors is not None:
                vectors = np.hstack([unit_rows(part) for part in (vectors, draft_vectors)])
            self.paths = clustering.learned_tree(vectors, counts, progress)

    def contents(self) -> _storage.Contents:
        records: dict[str, object] = {"tokenizer": self.lexicon.tokenizer}
        arrays = {"marker_counts": self.counts[-2:], **self.lexicon.vocabulary._arrays()}
        if self.classes is not None:
            arrays["classes"] = self.classes
        if self.tags is not None:
            arrays["tags"] = self.tags
        if self.paths:
            arrays |= {"tree.offsets": self.paths.offsets, "tree.steps": self.paths.ids}
        if self.morphology:
            text = json.dumps(self.morphology.segmentation, separators=(",", ":"))
            arrays["segmentation"] = np.frombuffer(text.encode(), np.uint8)
        if self.short_list:
            ngram_records, ngram_arrays = self.short_list.ngrams.store.contents()
            records |= ngram_records
            arrays |= ngram_arrays
        return records, arrays

    @classmethod
    def from_stored(cls, stored: _storage.Stored, settings: NetworkSettings) -> "NetworkSpec":
        """Kernels trust the row numbers in these arrays, so each is checked."""
        lexicon = Lexicon(Vocabulary._from_stored(stored))
        counts = np.append(lexicon.vocabulary.counts, stored.array("marker_counts", np.int64, 2))
        if counts.min() < 1:
            raise stored.damaged("a count is not positive")
        spec = cls(settings, lexicon, counts)
        if settings.output == "class":
            spec.classes = _without_gaps(stored, "classes", len(counts))
        if settings.output == "tree":
            offsets = stored.array("tree.offsets", np.int64, len(counts) + 1)
            steps = _without_gaps(stored, "tree.steps", None)
            is_full = steps.max() == 2 * len(counts) - 3 and np.diff(offsets).min() > 0
            if not (is_full and Ragged(steps, offsets).is_valid()):
                raise stored.damaged("its tree does not fit its words")
            spec.paths = Ragged(steps, offsets)
        if settings.output == "short-list":
            spec.short_list = ShortList(
                lexicon, settings.short_list, Store.inside(stored, len(lexicon))
            )
        if "tags" in stored.arrays:
            spec.tags = stored.array("tags", np.int32, len(counts))
        if "segmentation" in stored.arrays:
            spec.morphology = Morphology(lexicon, stored.json_array("segmentation", Segmentation))
        return spec


def _without_gaps(stored: _storage.Stored, name: str, size: int | None) -> NDArray[np.int32]:
    numbers = stored.array(name, np.int32, size)
    if len(numbers) == 0 or not np.array_equal(numbers, clustering.renumbered(numbers)):
        raise stored.damaged(f"its {name} are not numbered from 0")
    return numbers
