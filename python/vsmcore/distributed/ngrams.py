"""An n-gram model's counts: a trie for each piece, merged by first word."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.distributed.cluster import WorkerPool
from vsmcore.distributed.corpus import DistributedCorpus, Piece
from vsmcore.distributed.reading import ShardReader
from vsmcore.distributed.shuffle import map_and_reduce, word_ranges
from vsmcore.lm import NgramLM
from vsmcore.lm.lexicon import as_sentences
from vsmcore.lm.ngram.counting import NEVER, Counted, count_levels, linked, require_room
from vsmcore.lm.ngram.levels import Level
from vsmcore.lm.ngram.vocabulary import Words
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text import Corpus
from vsmcore.text.characters import code_of
from vsmcore.text.streams import TrainingText


class _Order(NamedTuple):
    fanouts: NDArray[Any]  # How many of these n-grams each n-gram of the order below has.
    words: NDArray[np.uint32]
    counts: NDArray[np.int64]


class _Branch(NamedTuple):
    """The n-grams that start with a run of words."""

    counts: NDArray[np.int64]
    first_places: NDArray[np.int64]
    orders: list[_Order]  # From the bigrams up.


def fit(
    model: NgramLM,
    shards: list[str],
    reader: ShardReader,
    vocabulary: Words | None,
    pool: WorkerPool,
    progress: bool | None,
) -> NgramLM:
    read = functools.partial(_read, reader, model.characters)
    corpus = DistributedCorpus.read(
        shards, read, pool, progress, code_of if model.characters else None
    )
    words_only = corpus.without_text()
    lexicon = model._lexicon_for(words_only, vocabulary, reader.options)
    model_ids = lexicon.ids_of(words_only._all_words)
    counts = np.bincount(model_ids, words_only._all_words.counts, len(lexicon)).astype(np.int64)
    counts[lexicon.end] = corpus.n_sentences
    ranges = word_ranges(counts, pool)
    budget = (model.memory, pool.threads)
    count = functools.partial(_branches_of, model_ids, len(lexicon), model.order, budget, ranges)
    branches = list(map_and_reduce(corpus, count, _merged, len(ranges), pool, progress))
    space = model._workspace()
    model._store(model._smoothed(lexicon, _trie_of(branches, space), space), space)
    return model


def _read(reader: ShardReader, characters: bool, shard: str) -> tuple[Corpus, None]:
    return as_sentences(reader.corpus_of(shard), characters), None


def _branches_of(
    model_ids: NDArray[np.int32],
    n_words: int,
    order: int,
    budget: tuple[int | None, int],
    ranges: list[slice],
    piece: Piece,
) -> list[_Branch]:
    sentences = TrainingText(piece.fetched()[0], model_ids, n_words - 2)
    levels, counts, places = count_levels(sentences, n_words, order, Workspace(*budget))
    places[places != NEVER] += piece.first_token + piece.first_sentence
    branches = [_Branch(counts[0][words], places[words], []) for words in ranges]
    for branch, rows in zip(branches, ranges, strict=True):
        for level, level_counts in zip(levels[1:], counts[1:], strict=True):
            starts = level.starts[rows.start : rows.stop + 1]
            rows = slice(int(starts[0]), int(starts[-1]))
            branch.orders.append(_Order(np.diff(starts), level.words[rows], level_counts[rows]))
    return branches


def _merged(*branches: _Branch) -> _Branch:
    """An order at a time. `rows` is where each branch's n-grams of the order below have gone."""
    counts = sum(branch.counts for branch in branches)
    merged = _Branch(counts, np.min([branch.first_places for branch in branches], axis=0), [])  # type: ignore[arg-type]
    n_below = len(merged.counts)
    rows = np.tile(np.arange(n_below), len(branches))
    for parts in zip(*(branch.orders for branch in branches), strict=True):
        fanouts, words, counts = map(np.concatenate, zip(*parts, strict=True))
        keys = rows.repeat(fanouts) << 32 | words
        order = np.argsort(keys, kind="stable")  # It merges runs that are sorted already.
        keys = keys[order]
        is_new = np.diff(keys, prepend=-1) != 0
        rows = np.empty_like(order)
        rows[order] = is_new.cumsum() - 1
        keys = keys[is_new]
        totals = np.add.reduceat(counts[order], np.flatnonzero(is_new))
        fanouts = np.bincount(keys >> 32, minlength=n_below).astype(np.uint32)
        merged.orders.append(_Order(fanouts, keys.astype(np.uint32), totals))
        n_below = len(keys)
    return merged


def _trie_of(branches: list[_Branch], space: Workspace) -> Counted:
    def joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(parts, out=space.zeros(sum(map(len, parts)), parts[0].dtype))

    unigrams, first_places, orders = zip(*branches, strict=True)
    counts = [joined(unigrams)]
    levels = [Level.of_unigrams(len(counts[0]))]
    for parts in zip(*orders, strict=True):
        fanouts, words, level_counts = zip(*parts, strict=True)
        require_room(sum(map(len, words)))
        starts = joined([np.zeros(1, np.uint32), *fanouts])
        levels.append(Level(np.cumsum(starts, dtype=np.uint32, out=starts), joined(words)))
        counts.append(joined(level_counts))
    return linked(levels, counts, joined(first_places), space)
