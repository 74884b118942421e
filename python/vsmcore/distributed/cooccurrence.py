"""A count model's counts, from the pieces of a corpus."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import ray

from vsmcore.backend.sparse import Sparse
from vsmcore.distributed.cluster import Ref, WorkerPool
from vsmcore.distributed.corpus import Annotations, Piece, SpreadCorpus
from vsmcore.distributed.reading import ShardReader
from vsmcore.distributed.shuffle import map_and_reduce, word_ranges
from vsmcore.text import Corpus
from vsmcore.words import CountModel, Counts
from vsmcore.words.counting import counter
from vsmcore.words.counting.compound_contexts import Arcs, Census, Parses, Patterns, keys_of
from vsmcore.words.counting.contexts import Documents, Windows
from vsmcore.words.word2vec import USUAL_MIN_COUNT


@dataclass(frozen=True)
class _Counter:
    """What each worker does with a piece."""

    model: CountModel
    words: Ref
    n_words: int
    n_sentences: int
    census: Census | None = None

    def census_of(self, piece: Piece) -> list[Census]:
        return [self._contexts_in(piece).census()]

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
        contexts = Arcs(corpus, *arcs) if arcs else Patterns(corpus, self.model._reach)
        if self.census:
            contexts.keep(self.census)
        return contexts


def count(
    model: CountModel,
    shards: list[str],
    reader: ShardReader,
    pool: WorkerPool,
    progress: bool | None,
) -> Counts:
    own = model._changed(threads=pool.threads)
    corpus = SpreadCorpus.read(shards, functools.partial(_read, own, reader), pool, progress)
    least = model.min_count or USUAL_MIN_COUNT
    outline = corpus.outline()._with_limits(least, model.max_vocabulary)
    job = _Counter(own, corpus.words, len(outline.vocabulary), corpus.n_sentences)
    unit = 1
    if model.context == "window":
        windows = Windows(outline, model, model.seed)
        keys, unit = windows.keys, windows.unit
    elif model.context == "document":
        keys = Documents(outline, 0, corpus.n_sentences).keys
    else:
        (census,) = map_and_reduce(corpus, job.census_of, Census.joined, 1, pool, progress)
        job = replace(job, census=census.at_least(least))
        (keys,) = map_and_reduce(corpus, job.names_in, keys_of, 1, pool, progress)
    ranges = word_ranges(outline.vocabulary.counts, pool)
    rows_of = functools.partial(job.rows_of, ranges)
    parts = map_and_reduce(corpus, rows_of, counter.sum_of, len(ranges), pool, progress)
    matrix = counter.joined(parts, unit, len(keys))
    return model._counts_of(outline.vocabulary, keys, matrix)


def _read(model: CountModel, reader: ShardReader, shard: str) -> tuple[Corpus, Annotations | None]:
    if model.context != "dependency":
        return reader.corpus_of(shard), None
    parses = Parses(shard, reader.tokenizer, reader.options.encoding, model.lemmas)
    return parses.corpus, (parses.arcs, parses.relations)
