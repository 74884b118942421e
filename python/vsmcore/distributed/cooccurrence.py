"""A count model's counts, from the pieces of a corpus."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import ray

from vsmcore.backend.sparse import Sparse
from vsmcore.distributed.cluster import Ref, WorkerPool
from vsmcore.distributed.corpus import Annotations, DistributedCorpus, Piece
from vsmcore.distributed.reading import ShardReader
from vsmcore.distributed.shuffle import map_and_reduce, word_ranges
from vsmcore.text import Corpus
from vsmcore.words import CountModel, Counts
from vsmcore.words.counting import counter
from vsmcore.words.counting.compound_contexts import Arcs, ContextCounts, Parses, Patterns, keys_of
from vsmcore.words.counting.contexts import Documents, Windows
from vsmcore.words.start import USUAL_MIN_COUNT


@dataclass(frozen=True)
class _CountingJob:
    """What each worker does with a piece."""

    model: CountModel
    words: Ref
    n_words: int
    n_sentences: int
    frequencies: ContextCounts | None = None

    def count_contexts_in(self, piece: Piece) -> list[ContextCounts]:
        return [self._contexts_in(piece).count_contexts()]

    def names_in(self, piece: Piece) -> list[dict[int, str]]:
        return [self._contexts_in(piece).names()]

    def rows_of(self, ranges: list[slice], piece: Piece) -> list[Sparse]:
        contexts = self._contexts_in(piece)
        matrix = counter.count_units(contexts, self.model.memory, self.model._threads)
        return [matrix[rows] for rows in ranges]

    def _contexts_in(self, piece: Piece) -> Any:
        text, arcs = piece.fetched()
        words = ray.get(self.words)
        corpus = Corpus(text, words, words._head(self.n_words))
        match self.model.context:
            case "window":
                return Windows(corpus, self.model, self.model.seed, piece.first_token)
            case "document":
                return Documents(corpus, piece.first_sentence, self.n_sentences)
        contexts = Arcs(corpus, *arcs) if arcs else Patterns(corpus, self.model._window_size)
        if self.frequencies:
            contexts.keep(self.frequencies)
        return contexts


def count(
    model: CountModel,
    shards: list[str],
    reader: ShardReader,
    pool: WorkerPool,
    progress: bool | None,
) -> Counts:
    on_worker = model._changed(threads=pool.threads)
    corpus = DistributedCorpus.read(
        shards, functools.partial(_read, on_worker, reader), pool, progress
    )
    least = model.min_count or USUAL_MIN_COUNT
    words_only = corpus.without_text()._with_limits(least, model.max_vocabulary)
    job = _CountingJob(on_worker, corpus.words, len(words_only.vocabulary), corpus.n_sentences)
    unit = 1
    if model.context == "window":
        windows = Windows(words_only, model, model.seed)
        keys = windows.keys
        unit = windows.unit
    elif model.context == "document":
        keys = Documents(words_only, 0, corpus.n_sentences).keys
    else:
        (frequencies,) = map_and_reduce(
            corpus, job.count_contexts_in, ContextCounts.joined, 1, pool, progress
        )
        job = replace(job, frequencies=frequencies.at_least(least))
        (keys,) = map_and_reduce(corpus, job.names_in, keys_of, 1, pool, progress)
    ranges = word_ranges(words_only.vocabulary.counts, pool)
    rows_of = functools.partial(job.rows_of, ranges)
    parts = map_and_reduce(corpus, rows_of, counter.sum_of, len(ranges), pool, progress)
    matrix = counter.joined(parts, unit, len(keys))
    return model._counts_of(words_only.vocabulary, keys, matrix)


def _read(model: CountModel, reader: ShardReader, shard: str) -> tuple[Corpus, Annotations | None]:
    if model.context != "dependency":
        return reader.corpus_of(shard), None
    parses = Parses(shard, reader.tokenizer, reader.options.encoding, model.lemmas)
    return parses.corpus, (parses.arcs, parses.relations)
