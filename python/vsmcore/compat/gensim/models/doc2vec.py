"""gensim's Doc2Vec, over vsmcore's, and its readers of documents."""

import operator
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from vsmcore import words
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore._settings import checked_count
from vsmcore.compat.gensim.embeddings.document_model import DocumentModel
from vsmcore.compat.gensim.embeddings.documents import (
    TaggedBrownCorpus,
    TaggedDocument,
    TaggedLineDocument,
)
from vsmcore.compat.gensim.embeddings.errors import TokenTypeError
from vsmcore.compat.gensim.embeddings.queries import cosine
from vsmcore.compat.gensim.embeddings.saving import refuse_load_on_instance
from vsmcore.compat.gensim.embeddings.streams import PathOrFile
from vsmcore.compat.gensim.embeddings.table import Floats, is_key, with_random_rows
from vsmcore.compat.gensim.models.callbacks import CallbackAny2Vec
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.word2vec import FAST_VERSION as FAST_VERSION
from vsmcore.compat.gensim.models.word2vec import Word2Vec
from vsmcore.compat.gensim.utils import TrimRule
from vsmcore.text.keys import Key
from vsmcore.words.doc2vec.inference import Inference

__all__ = ["Doc2Vec", "TaggedBrownCorpus", "TaggedDocument", "TaggedLineDocument"]

_INFERENCE_SETTINGS = operator.attrgetter(
    *["sg", "cbow_mean", "window", "shrink_windows", "hs", "negative", "ns_exponent"],
    *["sample", "seed"],
)


class _InferenceCache(NamedTuple):
    """What inference needs, with the arrays and the settings that it was made from."""

    arrays: tuple[object, ...]
    settings: tuple[object, ...]
    ids: Mapping[Key, int]
    inference: Inference


class Doc2Vec(DocumentModel, Word2Vec):
    """`dv` has a vector for each tag. Other keyword arguments are those of `Word2Vec`."""

    dv: KeyedVectors

    _saved_as = "Doc2Vec"
    _inference_cache: _InferenceCache | None = None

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
        return vars(self) | {"_inference_cache": None}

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
        cache = self._current_inference()
        known = [word for word in map(cache.ids.get, doc_words) if word is not None]
        text = Ragged(np.array(known, np.int32), np.array([0, len(known)]))
        rates = alpha or self.alpha, min_alpha or self.min_alpha
        epochs = checked_count("epochs", epochs) if epochs else self.epochs
        vector = cache.inference.vectors(text, epochs, 1, rates)[0]
        if not vector.any():
            seed = zlib.crc32(ascii(list(map(str, doc_words))).encode())
            vector = with_random_rows(None, (1, self.vector_size), seed)[0]
        return vector  # type: ignore[no-any-return]

    def _current_inference(self) -> _InferenceCache:
        arrays = self.wv.vectors, getattr(self, "syn1", None), getattr(self, "syn1neg", None)
        settings = _INFERENCE_SETTINGS(self)
        old = self._inference_cache
        if old and old.settings == settings and all(map(operator.is_, old.arrays, arrays)):
            return old
        fitted = self._fitted_model()._fitted
        ids = fitted.vocabulary._keys.rows
        self._inference_cache = _InferenceCache(arrays, settings, ids, fitted.inference())
        return self._inference_cache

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
