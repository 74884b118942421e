"""CountModel."""

import dataclasses
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._model import Estimator, Model
from vsmcore._settings import checked_count, with_default
from vsmcore.backend.cores import blas_threads, useful_threads
from vsmcore.backend.sparse import Sparse
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.file_options import FileOptions, Reading
from vsmcore.text.keys import Keys
from vsmcore.text.reading import TextData, as_corpus, is_saved_corpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import Vectors
from vsmcore.words.counting import counter, reductions
from vsmcore.words.counting.compound_contexts import Arcs, Parses, Patterns
from vsmcore.words.counting.contexts import Contexts, Documents, Windows
from vsmcore.words.counting.counts import Counts
from vsmcore.words.counting.phrases import count_phrases, templates_of
from vsmcore.words.counting.reductions import Reducer
from vsmcore.words.counting.settings import ContextSettings, CountModelSettings
from vsmcore.words.counting.weighting import Weigher
from vsmcore.words.start import USUAL_MIN_COUNT

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclasses.dataclass
class _ContextSpace:
    vocabulary: Vocabulary
    contexts: Keys
    weigher: Weigher
    reducer: Reducer

    def vectors_of(self, keys: Keys, weights: Sparse, threads: int) -> Vectors:
        names = self.contexts
        reduction = self.reducer.settings.reduction
        if reduction == "select":
            names = Keys.of([names.in_order[row] for row in self.reducer.basis], names.tokenizer)
        is_named = reduction in ("none", "select")
        return Vectors._of(
            keys, self.reducer.reduced(weights, threads), names if is_named else None
        )


@dataclasses.dataclass
class _FittedCountModel:
    settings: dict[str, Any]
    space: _ContextSpace
    vectors: Vectors


class CountModel(CountModelSettings, TokenizerSettings, Estimator[_FittedCountModel]):
    """Word vectors by counting contexts, weighting the counts and reducing them."""

    seed: int = with_default(Model, "seed", 1)
    threads: int | None = with_default(Model, "threads", None)

    _kind = "count-model"
    _counts: Counts | None = None

    def count(
        self, data: TextData, *, progress: bool | None = None, **reading: "Unpack[Reading]"
    ) -> Counts:
        """Counts contexts without weighting or reducing them.

        For dependency contexts, `data` names CoNLL-U files.
        """
        self._check_settings()
        contexts = self._contexts_in(data, self, self._make_tokenizer(), reading, progress)
        return self._count(contexts, progress)

    def fit(
        self,
        data: TextData | Counts | Vectors,
        *,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "CountModel":
        """Builds the vectors from text, a `Corpus` or existing counts.

        Counts may be `Counts`, `Vectors`, or a file of either.
        """
        self._check_settings()
        if not isinstance(counts := self._opened(data), Counts):
            contexts = self._contexts_in(counts, self, self._make_tokenizer(), reading, progress)
            reductions.require_room(self, contexts.n_words, len(contexts.keys))
            counts = self._count(contexts, progress)
        reductions.require_room(self, *counts.matrix.shape)
        settings = self.get_params() | counts._settings.get_params()
        effective = type(self)(**settings)._part(CountModelSettings)
        threads = self._threads
        weigher = Weigher.of(counts.matrix, effective)
        if not (weights := weigher.weighted(counts.matrix, threads)).nnz:
            raise DataError("every weight is 0; use more text, a lower shift or another weighting")
        with blas_threads(threads):
            reducer = Reducer.of(weights, weigher.totals, effective, self.seed, threads, progress)
            space = _ContextSpace(counts.vocabulary, counts._contexts, weigher, reducer)
            vectors = space.vectors_of(counts.vocabulary._keys, weights, threads)
        self._fitted = _FittedCountModel(settings, space, vectors)
        self._counts = counts
        return self

    @property
    def vectors(self) -> Vectors:
        """Each word's vector, most frequent word first."""
        return self._require_fitted().vectors

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that have vectors, with their counts."""
        return self._require_fitted().space.vocabulary

    @property
    def counts(self) -> Counts:
        """The co-occurrence counts. They are not in the model's file; use `counts.save`."""
        self._require_fitted()
        if self._counts is None:
            raise DataError("a model's file does not hold its counts; model.counts.save does")
        return self._counts

    def phrase_vectors(
        self,
        data: TextData,
        phrases: Iterable[Any],
        *,
        min_count: int = 5,
        gap: int = 0,
        **reading: "Unpack[Reading]",
    ) -> Vectors:
        """Counts each of `phrases` in `data` as if it were a word, and returns their vectors.

        The vectors are in the same space as the words'. In a phrase, * matches any word. Up to
        `gap` other words may stand between two of its words. Phrases that occur fewer than
        `min_count` times are left out.
        """
        if isinstance(phrases, str):
            raise SettingError(f"expected a list of phrases; for one, write [{phrases!r}]")
        min_count = checked_count("min_count", min_count)
        gap = checked_count("gap", gap, 0)
        space = self._require_fitted().space
        tokenizer = space.vocabulary.tokenizer
        contexts = self._contexts_in(data, space.weigher.settings, tokenizer, reading, None)
        keys, counts = count_phrases(
            contexts, templates_of(phrases, contexts.corpus), gap, min_count
        )
        if not keys:
            raise DataError(f"none of the phrases occurs {min_count} times; lower min_count")
        weights = space.weigher.weighted(_in_columns(counts, contexts.keys, space.contexts), 1)
        return space.vectors_of(Keys.of(keys, tokenizer), weights, self._threads)

    def _contents(self) -> _storage.Contents:
        """Without the counts."""
        fitted = self._require_fitted()
        space = fitted.space
        columns = {"totals": space.weigher.totals, "spreads": space.weigher.word_shares}
        columns |= {"basis": space.reducer.basis, **space.contexts.arrays}
        arrays = fitted.vectors._arrays() | space.vocabulary._arrays()
        records = {"settings": fitted.settings, "tokenizer": fitted.vectors._keys.tokenizer}
        return records, arrays | _storage.under("columns.", columns)

    def _summary(self) -> dict[str, object]:
        return {"n_words": len(self.vocabulary), "dim": self.vectors.dim}

    def _restore(self, stored: _storage.Stored) -> _FittedCountModel:
        settings = self._part(CountModelSettings)
        columns = stored.part("columns.")
        contexts = Keys.from_stored(columns)
        vectors = Vectors._from_stored(stored)
        totals = columns.array("totals", np.float64, len(contexts))
        word_shares = columns.array("spreads", np.float64, len(contexts))
        if settings.reduction in ("none", "select"):
            basis = columns.array("basis", np.int32, None)
            if basis.view(np.uint32).max(initial=0) >= len(contexts):
                raise stored.damaged("its chosen contexts are out of range")
        else:
            basis = columns.array("basis", np.float32, len(contexts), vectors.dim)
        weigher = Weigher(settings, totals, word_shares)
        reducer = Reducer(settings, self.seed, basis)
        space = _ContextSpace(Vocabulary._from_stored(stored), contexts, weigher, reducer)
        return _FittedCountModel(self.get_params(), space, vectors)

    @property
    def _threads(self) -> int:
        return useful_threads(self.threads)

    def _opened(self, data: Any) -> Any:
        """`Counts`, if that is what `data` holds."""
        if is_saved_corpus(data) and (stored := _storage.read(data)).kind == Counts._kind:
            data = Counts._from_stored(stored)
        if isinstance(data, str | os.PathLike) and _files.suffix_of(data) in (".sm", ".dm"):
            data = Vectors.load(data)
        if isinstance(data, Vectors):
            return Counts._of_vectors(data, self._part(ContextSettings))
        if isinstance(data, Counts):
            self._require_settings_of(data)
        return data

    def _require_settings_of(self, counts: Counts) -> None:
        for name, counted in counts._settings.get_params().items():
            if (wanted := getattr(self, name)) not in (counted, self._declared[name].default):
                raise SettingError(f"the counts were made with {name}={counted!r}, not {wanted!r}")

    def _contexts_in(
        self,
        data: Any,
        settings: ContextSettings,
        tokenizer: Tokenizer,
        reading: Reading,
        progress: bool | None,
    ) -> Contexts:
        options = FileOptions().set_params(**reading)
        parses = None
        if settings.context == "dependency":
            if isinstance(data, Corpus):
                raise SettingError("a Corpus has no arcs; give the paths of CoNLL-U files")
            parses = Parses(data, tokenizer, options.encoding, settings.lemmas)
            text = parses.corpus
        else:
            text = as_corpus(data, tokenizer, options, threads=self.threads, progress=progress)
        corpus = text._with_limits(settings.min_count, settings.max_vocabulary, USUAL_MIN_COUNT)
        least = min(settings.min_count or USUAL_MIN_COUNT, int(corpus.vocabulary.counts[-1]))
        if parses:
            return Arcs(corpus, parses.arcs, parses.relations).keep_frequent(least)
        if settings.context == "pattern":
            return Patterns(corpus, settings._window_size).keep_frequent(least)
        if settings.context == "document":
            return Documents(corpus)
        return Windows(corpus, settings, self.seed)

    def _count(self, contexts: Contexts, progress: bool | None) -> Counts:
        matrix = counter.count(contexts, self.memory, self._threads, progress)
        return self._counts_of(contexts.corpus.vocabulary, contexts.keys, matrix)

    def _counts_of(self, words: Vocabulary, contexts: Keys, matrix: Sparse) -> Counts:
        if not matrix.nnz:
            raise DataError(
                "no word has a context; lower min_count, or give lines of several words"
            )
        return Counts(words, contexts, matrix, self._part(ContextSettings))


def _in_columns(counts: Sparse, contexts: Keys, wanted: Keys) -> Sparse:
    """Another corpus numbers its contexts another way, and may have more."""
    from scipy import sparse

    columns = np.array([wanted.rows.get(key, -1) for key in contexts.in_order])
    entries = counts.tocoo()
    is_kept = columns[entries.col] >= 0
    places = entries.row[is_kept], columns[entries.col[is_kept]]
    return sparse.csr_array((entries.data[is_kept], places), (counts.shape[0], len(wanted)))
