"""The part of gensim's Doc2Vec that gives the tags their rows, trains them and saves them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vsmcore import _storage, words
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.backend.word2vec_job import Weights
from vsmcore.compat.gensim.embeddings import table_contents
from vsmcore.compat.gensim.embeddings.building import VocabularyBuilder
from vsmcore.compat.gensim.embeddings.documents import (
    TaggedCorpus,
    add_tags,
    rows_of_tags,
    tagged_corpus_of,
)
from vsmcore.compat.gensim.embeddings.model_files import SavedModel
from vsmcore.compat.gensim.embeddings.saving import mapped_or_copied
from vsmcore.compat.gensim.embeddings.table import Floats, KeyedTable, with_random_rows
from vsmcore.compat.gensim.embeddings.training import Rows, scattered, verified
from vsmcore.compat.gensim.embeddings.vocabulary import NULL_WORD
from vsmcore.compat.gensim.utils import TrimRule
from vsmcore.text import Corpus
from vsmcore.text.keys import Keys
from vsmcore.words.doc2vec.fitted import FittedDoc2Vec
from vsmcore.words.start import InputRows

_TAGS = "gensim.dv."


class DocumentModel(SavedModel):
    dv: KeyedTable
    dbow_words: int
    dm_concat: int
    dm_tag_count: int

    @property
    def dm(self) -> bool:
        return not self.sg

    @property
    def dbow(self) -> bool:
        return bool(self.sg)

    # The vocabulary and the first weights.

    def scan_vocab(  # type: ignore[override]
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        progress_per: int = 100000,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Fills `raw_vocab`, and gives the tags their rows. Returns the words and documents."""
        return super().scan_vocab(corpus_iterable, corpus_file, trim_rule=trim_rule)

    def _read(self, corpus_iterable: Any, corpus_file: PathLike | None) -> TaggedCorpus:
        return tagged_corpus_of(corpus_iterable, corpus_file)

    def _note_size_of(self, corpus: Corpus, update: bool) -> None:
        assert isinstance(corpus, TaggedCorpus)
        super()._note_size_of(corpus, update)
        if not update:
            KeyedTable.__init__(self.dv, self.vector_size)
        add_tags(self.dv, corpus, self._seed_of_tags)

    @property
    def _seed_of_tags(self) -> list[int] | None:
        """Or else each tag would start as a copy of a word."""
        return None if self.seed is None else [self.seed, 1]

    def _forget_weights(self) -> None:
        super()._forget_weights()
        self.layer1_size = self.vector_size * self._n_concatenated
        self.dv.vector_size = self.vector_size
        self.dv.vectors = self.wv.vectors

    def update_weights(self) -> None:
        super().update_weights()
        shape = len(self.dv), self.vector_size
        self.dv.vectors = with_random_rows(self.dv.vectors, shape, self._seed_of_tags)

    def reset_from(self, other_model: VocabularyBuilder) -> None:
        """Takes a copy of another model's words and tags, and starts with fresh weights."""
        if not isinstance(other_model, DocumentModel):
            raise SettingError("reset_from needs another Doc2Vec")
        other = other_model.dv
        self.dv.index_to_key = list(other.index_to_key)
        self.dv.key_to_index = dict(other.key_to_index)
        self.dv.expandos = {name: column.copy() for name, column in other.expandos.items()}
        super().reset_from(other_model)

    def estimated_lookup_memory(self) -> int:
        """The bytes of the tags' keys."""
        return 200 * len(self.dv)

    def _memory_of_parts(self, n_words: int) -> dict[str, int]:
        return {
            "doctag_lookup": self.estimated_lookup_memory(),
            "doctag_syn0": 4 * len(self.dv) * self.vector_size,
            **super()._memory_of_parts(n_words),
        }

    # To vsmcore's model, and back.

    @property
    def _concatenates(self) -> bool:
        return bool(self.dm and self.dm_concat)

    @property
    def _n_concatenated(self) -> int:
        return self.dm_tag_count + 2 * self.window if self._concatenates else 1

    def _unfitted_model(self) -> words.Doc2Vec:
        settings = self._settings()
        settings["inference_epochs"] = self.epochs
        if self.window == 0 and not self._concatenates:  # Then only tags predict the words.
            settings |= {"architecture": "dbow", "train_words": False, "window": 1}
        elif self.dbow:
            settings |= {"architecture": "dbow", "train_words": bool(self.dbow_words)}
        else:
            combine = "concat" if self.dm_concat else "mean" if self.cbow_mean else "sum"
            settings |= {"architecture": "dm", "combine": combine}
        return words.Doc2Vec(**settings)

    def _require_weights(self) -> None:
        super()._require_weights()
        if self.dv.vectors.shape != (shape := (len(self.dv), self.vector_size)):
            raise DataError(f"dv.vectors has the shape {self.dv.vectors.shape}, not {shape}")
        if self.layer1_size != self.vector_size * self._n_concatenated:
            raise SettingError("dm_concat fixes window and dm_tag_count once there are weights")

    def _input_table(self, input_rows: InputRows, rows: Rows) -> Floats:
        tables = [super()._input_table(input_rows, rows), verified(self.dv.vectors)]
        if self._concatenates:
            tables.append(verified(self.wv[[NULL_WORD]]))
        return np.concatenate(tables)

    def _as_fitted(
        self, settings: dict[str, Any], input_rows: InputRows, weights: Weights
    ) -> FittedDoc2Vec:
        tags = Keys.of_integers(np.arange(len(self.dv)))
        return FittedDoc2Vec(
            settings, input_rows, self._run, weights, tags=tags, n_concatenated=self._n_concatenated
        )

    def _exported_model(self) -> Any:
        model = self._fitted_model()
        model._fitted.tags = table_contents.keys_of(self.dv)
        return model

    def _tags_of(self, text: Corpus) -> dict[str, Ragged]:
        assert isinstance(text, TaggedCorpus)
        if np.any(self.dv.vectors_lockf != 1):
            raise SettingError("only words can be locked, so dv.vectors_lockf must be 1")
        tags = rows_of_tags(self.dv, text)
        if self._concatenates and len(odd := np.flatnonzero(tags.lengths != self.dm_tag_count)):
            raise DataError(
                f"dm_tag_count is {self.dm_tag_count}, but document {odd[0] + 1:,} has "
                f"{tags.lengths[odd[0]]} known tags"
            )
        return {"tags": tags}

    def _take_inputs(self, table: Floats, input_rows: InputRows, rows: Rows) -> None:
        word_rows, tag_rows, padding = np.split(table, np.cumsum([len(self.wv), len(self.dv)]))
        self.wv.vectors = scattered(word_rows, rows)
        self.dv.vectors = tag_rows.copy()
        if self._concatenates:
            self.wv.vectors[self.wv.key_to_index[NULL_WORD]] = padding

    def _contents(self) -> tuple[str, _storage.Contents]:
        kind, (records, arrays) = super()._contents()
        own_records, own_arrays = table_contents.contents_of(self.dv)
        arrays |= _storage.under(_TAGS, own_arrays)
        arrays.setdefault("documents.vectors", verified(self.dv.vectors))
        return kind, (records | _storage.under(_TAGS, own_records), arrays)

    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        super()._restore(stored, is_mapped)
        self.dv.vector_size = self.vector_size
        table_contents.restore(self.dv, stored.part(_TAGS))
        table = stored.mapped_array("documents.vectors", np.float32, len(self.dv), self.vector_size)
        self.dv.vectors = mapped_or_copied(table, is_mapped)
