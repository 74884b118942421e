"""Labelled texts as the rows of a model's tables, ready for the native trainer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._cpu import LinearTrainer, TrainingTexts
from vsmcore._ragged import Ragged
from vsmcore.backend.cores import thread_count
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.fitted import FittedLinear
from vsmcore.sentences.linear.rows import stored_rows
from vsmcore.sentences.linear.settings import LinearSettings
from vsmcore.text import Corpus
from vsmcore.text.keys import Keys
from vsmcore.text.labelled_corpus import LabelledCorpus
from vsmcore.text.labels import NO_CLASS, Classes
from vsmcore.text.retokenizing import with_words_split_at
from vsmcore.vectors import fasttext

NO_ROW = np.uint32(2**32 - 1)

_TOKENS_PER_THREAD = 250_000  # With fewer, threads would mostly wait for each other's rows.
_BLOCK = 1 << 22


class BucketCounts:
    """A corpus's n-grams, with how often each bucket holds one of either kind."""

    def __init__(self, corpus: Corpus, arguments: fasttext.Arguments) -> None:
        letters = words_of(corpus).arrays
        self.texts = TrainingTexts(
            corpus._text, letters["keys.utf8"], letters["keys.ends"], arguments
        )
        self.of_words = np.zeros(arguments.n_buckets, np.float32)
        self.of_characters = np.zeros(arguments.n_buckets, np.float32)
        self.texts.count_buckets(corpus._all_words.counts, self.of_words, self.of_characters)

    def used_buckets(self) -> NDArray[np.intp]:
        return np.flatnonzero((self.of_words > 0) | (self.of_characters > 0))


class Rows(NamedTuple):
    """Where the words of a corpus, then the end of a text, and the buckets are in a table."""

    of_words: NDArray[np.uint32]
    of_buckets: NDArray[np.uint32]
    counts: NDArray[np.float32]  # How often the texts use each row.
    subword_counts: NDArray[np.float32]  # How often they use it as a character n-gram.


class Labels(NamedTuple):
    of_texts: Ragged  # The numbers of the data's classes.
    outputs: NDArray[np.int32]  # For each of those classes, the model's label or -1.
    counts: NDArray[np.int64]
    weights: NDArray[np.float32]


@dataclass
class Examples:
    data: LabelledCorpus
    rows: Rows
    trainer: LinearTrainer
    threads: int
    n_labels: int

    @classmethod
    def of(
        cls,
        data: LabelledCorpus,
        ngrams: BucketCounts,
        fitted: FittedLinear,
        settings: LinearSettings,
        threads: int | None,
    ) -> "Examples":
        arguments = fitted.model.arguments
        rows = _rows_in(fitted.model, data.corpus, ngrams)
        labels = _labels_in(fitted, data, settings)
        threads = min(thread_count(threads), data.corpus.n_tokens // _TOKENS_PER_THREAD + 1)
        trainer = LinearTrainer(
            ngrams.texts, rows, labels, arguments.loss, arguments.negatives, threads, simd_level()
        )
        return cls(data, rows, trainer, threads, len(labels.counts))

    def __len__(self) -> int:
        return len(self.data.corpus)

    def sample(self, n_texts: int, seed: int) -> NDArray[np.int64]:
        generator = np.random.default_rng(seed)
        return generator.choice(len(self), min(n_texts, len(self)), replace=False)

    @property
    def mean_length(self) -> float:
        """In tokens, with the one that ends each text."""
        return self.data.corpus.n_tokens / len(self) + 1


def fingerprint_of(data: LabelledCorpus) -> str:
    targets = data.targets.ids
    sample = targets[:: len(targets) // 10_000 + 1]
    names = "\n".join([data.corpus._fingerprint(), *data.classes.names])
    return _storage.fingerprint_of([sample], names.encode("utf-8", "surrogatepass"))


def words_of(corpus: Corpus) -> Keys:
    """Items are known by their names."""
    keys = corpus._all_words._keys
    return Keys.of(map(str, keys.in_order), keys.tokenizer) if keys.are_integers else keys


def class_counts(data: LabelledCorpus) -> NDArray[np.int64]:
    counts = np.zeros(len(data.classes), np.int64)
    for block in slices_of(len(data.targets.ids), _BLOCK):
        counts += np.bincount(data.targets.ids[block], minlength=len(counts))
    return counts


def outputs_of(classes: Classes, fitted: FittedLinear) -> NDArray[np.int32]:
    """For each of the classes, its number among the model's labels, or NO_CLASS."""
    numbers = fitted.classes.numbers_of(classes.labels)
    outputs = np.argsort(fitted.class_numbers)[numbers]
    return np.where(numbers == NO_CLASS, NO_CLASS, outputs).astype(np.int32)


def split_at_nul(data: LabelledCorpus) -> LabelledCorpus:
    """NUL separates tokens when a text is scored, as in fastText, so it must in training too."""
    if words_of(data.corpus).arrays["keys.utf8"].all():
        return data
    return data._replace(corpus=with_words_split_at(data.corpus, "\0"))


def _rows_in(model: fasttext.FastTextFile, corpus: Corpus, ngrams: BucketCounts) -> Rows:
    words = model.dictionary.words
    row_of = dict(zip(words, range(len(words)), strict=True))
    wanted = [*words_of(corpus).in_order, fasttext.END_OF_LINE]
    of_words = np.array([row_of.get(word, -1) for word in wanted]).astype(np.uint32)

    stored = stored_rows(model)
    if stored.kept_buckets is None:
        buckets = positions = np.arange(model.arguments.n_buckets)
    else:
        buckets, positions = stored.kept_buckets.T
    bucket_rows = len(words) + positions
    of_buckets = np.full(model.arguments.n_buckets, NO_ROW)
    of_buckets[buckets] = bucket_rows

    subword_counts = np.zeros(stored.table.shape[0], np.float32)
    subword_counts[bucket_rows] = ngrams.of_characters[buckets]
    counts = subword_counts.copy()
    counts[bucket_rows] += ngrams.of_words[buckets]
    has_row = of_words != NO_ROW
    counts[of_words[has_row]] = np.append(corpus._all_words.counts, len(corpus))[has_row]
    return Rows(of_words, of_buckets, counts, subword_counts)


def _labels_in(fitted: FittedLinear, data: LabelledCorpus, settings: LinearSettings) -> Labels:
    outputs = outputs_of(data.classes, fitted)
    weights = np.ones(len(fitted.classes), np.float32)
    if settings.class_weight:
        of_classes = data.classes.weights(settings.class_weight, data.targets.ids)
        weights[outputs[outputs >= 0]] = of_classes[outputs >= 0]
    counts = np.require(fitted.model.dictionary.label_counts, np.int64, ["C", "A"])
    return Labels(data.targets, outputs, counts, weights)
