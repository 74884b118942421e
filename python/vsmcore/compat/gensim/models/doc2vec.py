"""gensim's Doc2Vec, over vsmcore's, and its readers of documents."""

import operator
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from vsmcore import _storage, words
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore._settings import checked_count
from vsmcore.backend.word2vec_job import Weights
from vsmcore.compat.gensim.embeddings import table_contents
from vsmcore.compat.gensim.embeddings.building import VocabularyBuilder
from vsmcore.compat.gensim.embeddings.documents import (
    TaggedBrownCorpus,
    TaggedCorpus,
    TaggedDocument,
    TaggedLineDocument,
    add_tags,
    rows_of_tags,
    tagged_corpus_of,
)
from vsmcore.compat.gensim.embeddings.errors import TokenTypeError
from vsmcore.compat.gensim.embeddings.queries import cosine
from vsmcore.compat.gensim.embeddings.saving import held, refuse_load_on_instance
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.compat.gensim.embeddings.table import Floats, is_key, with_random_rows
from vsmcore.compat.gensim.embeddings.training import Rows, checked, placed
from vsmcore.compat.gensim.embeddings.vocabulary import NULL_WORD
from vsmcore.compat.gensim.models.callbacks import CallbackAny2Vec
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.word2vec import FAST_VERSION as FAST_VERSION
from vsmcore.compat.gensim.models.word2vec import Word2Vec
from vsmcore.compat.gensim.utils import TrimRule
from vsmcore.text import Corpus
from vsmcore.text.keys import Key, Keys
from vsmcore.words.doc2vec.fitted import FittedDoc2Vec
from vsmcore.words.doc2vec.inference import Inference
from vsmcore.words.start import InputRows

__all__ = ["Doc2Vec", "TaggedBrownCorpus", "TaggedDocument", "TaggedLineDocument"]

_TAGS = "gensim.dv."
_INFERENCE_SETTINGS = operator.attrgetter(
    *["sg", "cbow_mean", "window", "shrink_windows", "hs", "negative", "ns_exponent"],
    *["sample", "seed"],
)


class _Prepared(NamedTuple):
    """What inference needs, with the arrays and the settings that it was made from."""

    arrays: tuple[object, ...]
    settings: tuple[object, ...]
    ids: Mapping[Key, int]
    inference: Inference


class Doc2Vec(Word2Vec):
    """`dv` has a vector for each tag. Other keyword arguments are those of `Word2Vec`."""

    _saved_as = "Doc2Vec"
    _prepared: _Prepared | None = None

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: KeyedVectors | None = None,
        dv_mapfile: str | None = None,
        comment: str | None = None,
        trim_rule: TrimRule | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
        window: int = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        **kwargs: Any,
    ) -> None:
        refuse_load_on_instance(self)
        self.dbow_words = int(dbow_words)
        self.dm_concat = int(dm_concat)
        self.dm_tag_count = int(dm_tag_count)
        self.dv = KeyedVectors(max(int(vector_size), 0)) if dv is None else dv
        if dm_mean is not None:
            kwargs["cbow_mean"] = dm_mean
        super().__init__(
            documents,
            corpus_file,
            vector_size=vector_size,
            sg=int(not dm),
            null_word=self.dm_concat,
            comment=comment,
            trim_rule=trim_rule,
            callbacks=callbacks,
            window=window,
            epochs=epochs,
            shrink_windows=shrink_windows,
            **kwargs,
        )

    def _start_with_defaults(self) -> None:
        Doc2Vec.__init__(self)

    @property
    def dm(self) -> bool:
        return not self.sg

    @property
    def dbow(self) -> bool:
        return bool(self.sg)

    @property
    def docvecs(self) -> KeyedVectors:
        """An older name of `dv`."""
        return self.dv

    @docvecs.setter
    def docvecs(self, dv: KeyedVectors) -> None:
        self.dv = dv

    def __getitem__(self, tag: Any) -> Floats:
        """A word's vector or, if there is no such word, a tag's. An integer is always a tag."""
        if not is_key(tag):
            return np.vstack([self[one] for one in tag])
        if tag in self.wv.key_to_index:
            return self.wv[tag]
        return self.dv[tag]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_prepared": None}

    def __repr__(self) -> str:
        if self.sg:
            kind = "dbow+w" if self.dbow_words else "dbow"
        else:
            kind = "dm/c" if self.dm_concat else "dm/m" if self.cbow_mean else "dm/s"
        parts = {
            f'"{self.comment}"': self.comment,
            kind: True,
            f"d{self.vector_size}": True,
            f"n{self.negative}": self.negative,
            "hs": self.hs,
            f"w{self.window}": kind != "dbow",
            f"mc{self.min_count}": self.min_count > 1,
            f"s{self.sample or 0:g}": self.sample,
            f"t{self.workers}": self.workers > 1,
        }
        return f"{type(self).__name__}<{','.join(part for part in parts if parts[part])}>"

    def train(  # type: ignore[override]
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Iterable[CallbackAny2Vec] = (),
        **kwargs: object,
    ) -> None:
        changes = {
            "epochs": epochs,
            "alpha": start_alpha,
            "min_alpha": end_alpha,
            "compute_loss": kwargs.get("compute_loss", False),
        }
        self._train(corpus_iterable, corpus_file, (total_examples, total_words), changes, callbacks)

    def infer_vector(
        self,
        doc_words: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """The same words always get the same vector. With no known word, it is small and random."""
        if isinstance(doc_words, str):
            raise TokenTypeError("infer_vector takes a list of words, not a string")
        doc_words = list(doc_words)
        prepared = self._prepared_for_inference()
        known = [word for word in map(prepared.ids.get, doc_words) if word is not None]
        text = Ragged(np.array(known, np.int32), np.array([0, len(known)]))
        rates = alpha or self.alpha, min_alpha or self.min_alpha
        epochs = checked_count("epochs", epochs) if epochs else self.epochs
        vector = prepared.inference.vectors(text, epochs, 1, rates)[0]
        if not vector.any():
            seed = zlib.crc32(ascii(list(map(str, doc_words))).encode())
            vector = with_random_rows(None, (1, self.vector_size), seed)[0]
        return vector  # type: ignore[no-any-return]

    def _prepared_for_inference(self) -> _Prepared:
        arrays = self.wv.vectors, getattr(self, "syn1", None), getattr(self, "syn1neg", None)
        settings = _INFERENCE_SETTINGS(self)
        old = self._prepared
        if old and old.settings == settings and all(map(operator.is_, old.arrays, arrays)):
            return old
        fitted = self._fitted_model()._fitted
        ids = fitted.vocabulary._keys.rows
        self._prepared = _Prepared(arrays, settings, ids, fitted.inference())
        return self._prepared

    def similarity_unseen_docs(
        self,
        doc_words1: Iterable[Key],
        doc_words2: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.float32:
        first = self.infer_vector(doc_words1, alpha, min_alpha, epochs)
        second = self.infer_vector(doc_words2, alpha, min_alpha, epochs)
        return cosine(first, second)

    def init_sims(self, replace: bool = False) -> None:
        """Needed only with `replace`, which scales the tags' vectors to length 1 for good."""
        self.dv.init_sims(replace)

    def save_word2vec_format(
        self,
        fname: PathOrFile,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathOrFile | None = None,
        binary: bool = False,
    ) -> None:
        """Writes the words, or the tags with `prefix` before each, or the one after the other."""
        if word_vec:
            total = len(self.wv._exported_rows("count")) + (len(self.dv) if doctag_vec else 0)
            self.wv.save_word2vec_format(fname, fvocab, binary, total)
        if doctag_vec:
            self.dv.allocate_vecattrs(["doc_count"], [np.int64])
            self.dv.save_word2vec_format(
                fname,
                fvocab,
                binary,
                write_header=not word_vec,
                prefix=prefix,
                append=word_vec,
                sort_attr="doc_count",
            )

    def to_model(self) -> words.Doc2Vec:  # type: ignore[override]
        """A copy with vsmcore's own interface. If only some tags are integers, they become text."""
        return super().to_model()  # type: ignore[return-value]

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
            KeyedVectors.__init__(self.dv, self.vector_size)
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
        if not isinstance(other_model, Doc2Vec):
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
        tables = [super()._input_table(input_rows, rows), checked(self.dv.vectors)]
        if self._concatenates:
            tables.append(checked(self.wv[[NULL_WORD]]))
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
        self.wv.vectors = placed(word_rows, rows)
        self.dv.vectors = tag_rows.copy()
        if self._concatenates:
            self.wv.vectors[self.wv.key_to_index[NULL_WORD]] = padding

    def _contents(self) -> tuple[str, _storage.Contents]:
        kind, (records, arrays) = super()._contents()
        own_records, own_arrays = table_contents.contents_of(self.dv)
        arrays |= _storage.under(_TAGS, own_arrays)
        arrays.setdefault("documents.vectors", checked(self.dv.vectors))
        return kind, (records | _storage.under(_TAGS, own_records), arrays)

    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        super()._restore(stored, is_mapped)
        self.dv.vector_size = self.vector_size
        table_contents.restore(self.dv, stored.part(_TAGS))
        table = stored.mapped_array("documents.vectors", np.float32, len(self.dv), self.vector_size)
        self.dv.vectors = held(table, is_mapped)
