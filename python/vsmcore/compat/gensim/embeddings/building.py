"""The part of gensim's models that builds the vocabulary and the first weights."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import huffman_paths
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.backend.memory import require_memory
from vsmcore.compat.gensim.embeddings import trees
from vsmcore.compat.gensim.embeddings.errors import NoVocabularyError
from vsmcore.compat.gensim.embeddings.sentences import corpus_of
from vsmcore.compat.gensim.embeddings.table import Floats, KeyedTable, with_rows
from vsmcore.compat.gensim.embeddings.vocabulary import (
    NULL_WORD,
    kept_words,
    least_count,
    raw_counts,
)
from vsmcore.compat.gensim.lifecycle import Lifecycle
from vsmcore.compat.gensim.utils import TrimRule
from vsmcore.text import Corpus
from vsmcore.text.keys import Key
from vsmcore.words.spec import keep_probabilities

_ALWAYS_KEPT = 2**32 - 1  # As a word's "sample_int".


class VocabularyBuilder(Lifecycle):
    wv: KeyedTable
    vector_size: int
    layer1_size: int
    min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sample: float
    sorted_vocab: int
    null_word: int
    hs: int
    negative: int
    ns_exponent: float
    seed: int | None
    syn1: Floats  # The output vectors of the tree's nodes, with `hs`.
    syn1neg: Floats  # The output vectors of the words, with `negative`.

    def _start_empty(self) -> None:
        self.raw_vocab: dict[Key, int] = {}
        self.corpus_count = 0
        self.corpus_total_words = 0
        self.effective_min_count = self.min_count
        self.cum_table: NDArray[np.uint32] | None = None
        self._applied_sample = self.sample  # What the words' "sample_int" was worked out from.

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        """With `update`, new words go after the old ones, which keep their rows and weights."""
        corpus = self._read(corpus_iterable, corpus_file)
        self._build_vocab(corpus, update, keep_raw_vocab, trim_rule, **kwargs)

    def _read(self, corpus_iterable: Any, corpus_file: PathLike | None) -> Corpus:
        return corpus_of(corpus_iterable, corpus_file)

    def _build_vocab(
        self,
        corpus: Corpus,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **options: Any,
    ) -> None:
        needs_all = update or keep_raw_vocab or trim_rule is not None or bool(options)
        self.raw_vocab = raw_counts(
            corpus,
            self.max_vocab_size,
            trim_rule,
            least=1 if needs_all else self.min_count,
            in_reading_order=needs_all or not self.sorted_vocab,
        )
        self.prepare_vocab(update, keep_raw_vocab, trim_rule, **options)
        self._note_size_of(corpus, update)
        self.prepare_weights(update)
        self.add_lifecycle_event("build_vocab", update=update, trim_rule=str(trim_rule))

    def _note_size_of(self, corpus: Corpus, update: bool) -> None:
        self.corpus_count = len(corpus)
        self.corpus_total_words = corpus.n_tokens

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        self.raw_vocab = dict(word_freq)
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)
        self.corpus_count = corpus_count or 0
        self.prepare_weights(update)

    def scan_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """The first step of `build_vocab`: fills `raw_vocab`. Returns the words and sentences."""
        corpus = self._read(corpus_iterable, corpus_file)
        self.raw_vocab = raw_counts(corpus, self.max_vocab_size, trim_rule)
        self._note_size_of(corpus, update=bool(len(self.wv)))
        return corpus.n_tokens, len(corpus)

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """The second step: chooses the words of `raw_vocab`, and reports how many are left."""
        if update and not len(self.wv):
            raise NoVocabularyError("there is no vocabulary to update; first build it without")
        min_count = min_count or self.min_count
        sample = sample or self.sample
        keys = list(self.raw_vocab)
        counts = np.array(list(self.raw_vocab.values()), np.int64)
        self.effective_min_count = least_count(counts, min_count, self.max_final_vocab)
        is_kept = kept_words(keys, counts, self.effective_min_count, trim_rule)
        if update:
            is_kept |= np.array([key in self.wv.key_to_index for key in keys], bool)
        kept = np.flatnonzero(is_kept)
        counts = counts[kept]
        shares = _kept_shares(counts, sample)
        if not dry_run:
            self.min_count = min_count
            self.sample = sample
            self._take_words([keys[at] for at in kept.tolist()], counts, update)
            if not keep_raw_vocab:
                self.raw_vocab = {}
            message = f"kept {len(kept)} of {len(keys)} words, with {counts.sum()} occurrences"
            self.add_lifecycle_event("prepare_vocab", msg=message)
        return {
            "drop_unique": len(keys) - len(kept),
            "retain_total": int(counts.sum()),
            "downsample_unique": int(np.count_nonzero(shares < 1)),
            "downsample_total": int(shares @ counts),
            "num_retained_words": len(kept),
        }

    def _take_words(self, keys: list[Key], counts: NDArray[np.int64], update: bool) -> None:
        wv = self.wv
        if update:
            self._apply_sample()
            wv._set_keys(dict.fromkeys([*wv.index_to_key, *keys]))
            wv.allocate_vecattrs()
            wv.allocate_vecattrs(["count"], [np.int64])
            rows = [wv.key_to_index[key] for key in keys]
            wv.expandos["count"][rows] += counts
            # As in gensim, the words of the new text are subsampled by their counts in it alone.
            wv.expandos["sample_int"][rows] = _sample_ints(counts, self.sample)
        else:
            order = np.argsort(-counts, kind="stable") if self.sorted_vocab else range(len(keys))
            wv._set_keys(keys[at] for at in order)
            wv.expandos = {"count": counts[order]}
        if self.null_word and len(wv) and NULL_WORD not in wv.key_to_index:
            self.add_null_word()
        self._apply_sample()
        if self.hs:
            self.create_binary_tree()
        if self.negative:
            self.make_cum_table()

    def _apply_sample(self) -> None:
        """Gives the words their "sample_int", if they lack it or `sample` has changed since."""
        column = self.wv.expandos.get("sample_int")
        if column is None or column.dtype != np.uint32 or self.sample != self._applied_sample:
            self.wv.expandos["sample_int"] = _sample_ints(self._counts(), self.sample)
        self._applied_sample = self.sample

    def _keep_probabilities(self) -> NDArray[np.float64]:
        """In the order of `wv`. A word that was added by hand has 0, and is always kept."""
        self._apply_sample()
        self.wv.allocate_vecattrs()
        column = self.wv.expandos["sample_int"]
        return np.where(column > 0, column / _ALWAYS_KEPT, 1.0)

    def add_null_word(self) -> None:
        self.wv._set_keys([*self.wv.index_to_key, NULL_WORD])
        self.wv.allocate_vecattrs()
        self.wv.set_vecattr(NULL_WORD, "count", 1)

    def create_binary_tree(self) -> None:
        """Gives each word its "code" and "point". Weights of another tree are set to zero."""
        paths = self._huffman_paths()
        if hasattr(self, "syn1") and not self._has_paths(paths):
            self.syn1 = np.zeros(self.syn1.shape, np.float32)
        self.wv.expandos |= trees.attributes_of(paths)

    def _huffman_paths(self) -> Ragged:
        order = self._frequency_order()
        offsets, steps = huffman_paths(self._counts()[order])
        return Ragged(steps, offsets).take(np.argsort(order))

    def _has_paths(self, paths: Ragged) -> bool:
        try:
            return trees.are_same(paths, trees.paths_in(self.wv.expandos))
        except (DataError, KeyError):  # There was no tree, or there are new words.
            return False

    def make_cum_table(self, domain: int = 2147483647) -> None:
        """Sets `cum_table`, the cumulative distribution of noise. Training does not read it."""
        totals = np.cumsum(self._counts().astype(np.float64) ** self.ns_exponent)
        self.cum_table = np.round(totals / totals.max(initial=1e-300) * domain).astype(np.uint32)

    def prepare_weights(self, update: bool = False) -> None:
        """The last step: gives the words their weights."""
        if update:
            self.update_weights()
        else:
            self.init_weights()

    def init_weights(self) -> None:
        """Forgets all that has been learned, and keeps the vocabulary."""
        self._forget_weights()
        self.update_weights()

    def _forget_weights(self) -> None:
        self.wv.vector_size = self.vector_size
        self.wv.vectors = np.zeros((0, self.vector_size), np.float32)
        vars(self).pop("syn1", None)
        vars(self).pop("syn1neg", None)

    def update_weights(self) -> None:
        """New words get random input vectors, and output vectors of zeros."""
        n_words = len(self.wv)
        n_bytes = self.estimate_memory()["total"]
        require_memory(n_bytes, f"the tables of {n_words:,} words", "lower vector_size")
        n_old = len(self.wv.vectors)
        self.wv.resize_vectors(self.seed)
        if len(self.wv.vectors_lockf) == n_old > 1:
            self.wv.vectors_lockf = with_rows(self.wv.vectors_lockf, n_words, fill=1)
        no_rows = np.zeros((0, self.layer1_size), np.float32)
        if self.hs:
            self.syn1 = with_rows(getattr(self, "syn1", no_rows), n_words)
        if self.negative:
            self.syn1neg = with_rows(getattr(self, "syn1neg", no_rows), n_words)

    def reset_from(self, other_model: "VocabularyBuilder") -> None:
        """Takes a copy of another model's vocabulary, and starts with fresh weights."""
        self.wv._set_keys(other_model.wv.index_to_key)
        self.wv.expandos = copy.deepcopy(other_model.wv.expandos)
        self._applied_sample = other_model._applied_sample
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        if self.hs:
            self.create_binary_tree()
        self.make_cum_table()
        self.init_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """The bytes of each part of the model, and their "total"."""
        report = (report or {}) | self._memory_of_parts(vocab_size or len(self.wv))
        return report | {"total": sum(report.values())}

    def _memory_of_parts(self, n_words: int) -> dict[str, int]:
        parts = {
            "vocab": n_words * (700 if self.hs else 500),
            "vectors": 4 * n_words * self.vector_size,
        }
        if self.hs:
            parts["syn1"] = 4 * n_words * self.layer1_size
        if self.negative:
            parts["syn1neg"] = 4 * n_words * self.layer1_size
        return parts

    def _counts(self) -> NDArray[np.int64]:
        """A word that has no count is taken to have occurred once."""
        self.wv.allocate_vecattrs(["count"], [np.int64])
        return np.asarray(np.maximum(self.wv.expandos["count"], 1), np.int64)

    def _frequency_order(self) -> NDArray[np.int64]:
        return np.argsort(-self._counts(), kind="stable")


def as_share(sample: float, n_tokens: int) -> float:
    """From 1 up, gensim reads `sample` as the count above which a word is subsampled."""
    return min(sample * (3 + 5**0.5) / 2 / max(n_tokens, 1), 1) if sample >= 1 else sample


def _kept_shares(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    return keep_probabilities(counts, as_share(sample or 0, int(counts.sum())))


def _sample_ints(counts: NDArray[np.int64], sample: float) -> NDArray[np.uint32]:
    return np.maximum(_kept_shares(counts, sample) * _ALWAYS_KEPT, 1).astype(np.uint32)
