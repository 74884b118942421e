"""A corpus whose ids lie in pieces in Ray's object store. The driver has only its words."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore._storage import fingerprint_of
from vsmcore.backend.parallel import runs_of
from vsmcore.distributed.cluster import Ref, WorkerPool
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.streams import first_places

PIECE_TOKENS = 1 << 24

# A row for each token, and the names that the rows use.
Annotations = tuple[NDArray[np.int32], list[str]]
Reader = Callable[[str], tuple[Corpus, Annotations | None]]  # Reads one shard.


@dataclass(frozen=True)
class Piece:
    """Whole sentences, in the ids of their shard. `new_ids` turns those into the corpus's."""

    sentences: Ref
    new_ids: Ref
    first_token: int
    first_sentence: int
    n_tokens: int

    def fetched(self) -> tuple[Ragged, Annotations | None]:
        (text, annotations), new_ids = ray.get([self.sentences, self.new_ids])
        return text.with_ids(new_ids[text.ids]), annotations


@dataclass(frozen=True)
class DistributedCorpus:
    pieces: list[Piece]  # Each has some tokens.
    words: Ref  # A `Vocabulary` of them all, as one machine would have made it.
    n_tokens: int
    n_sentences: int

    @classmethod
    def read(
        cls,
        shards: list[str],
        reader: Reader,
        pool: WorkerPool,
        progress: bool | None,
        tie_order: Callable[[Any], Any] | None = None,
    ) -> "DistributedCorpus":
        """Words of equal count stand in reading order, or by `tie_order`."""
        outputs = _read_all(shards, reader, pool, progress)
        words, *tables = pool.task(_united, num_returns=1 + len(shards))(
            [output[1] for output in outputs], tie_order
        )
        pieces = []
        n_tokens = 0
        n_sentences = 0
        for (sizes, _, *refs), table in zip(outputs, tables, strict=True):
            for (tokens, sentences), ref in zip(sizes, refs, strict=True):
                if tokens:
                    pieces.append(Piece(ref, table, n_tokens, n_sentences, tokens))
                n_tokens += tokens
                n_sentences += sentences
        if not n_tokens:
            raise DataError("the text is empty: it holds no tokens")
        return cls(pieces, words, n_tokens, n_sentences)

    def without_text(self) -> Corpus:
        """A corpus with the words and their counts, but no sentences."""
        return Corpus(Ragged.concatenate([]), ray.get(self.words))

    def fingerprint(self, vocabulary: Vocabulary) -> str:
        sizes = b"%d %d" % (self.n_tokens, self.n_sentences)
        return fingerprint_of(vocabulary._arrays().values(), sizes)


def _read_all(
    shards: list[str], reader: Reader, pool: WorkerPool, progress: bool | None
) -> list[Any]:
    read = pool.task(_read)
    waiting = iter(enumerate(shards))
    running: dict[Ref, tuple[int, Any]] = {}
    outputs: list[Any] = [None] * len(shards)
    with Progress("reading", len(shards), " shards", progress) as bar:
        while True:
            for number, shard in itertools.islice(waiting, pool.workers - len(running)):
                stream = read(shard, reader, PIECE_TOKENS)
                running[stream.completed()] = number, stream
            if not running:
                return outputs
            (done,), _ = ray.wait(list(running))
            number, stream = running.pop(done)
            sizes, *rest = stream
            outputs[number] = [ray.get(sizes), *rest]  # An error would be in their place.
            bar.advance(1)


def _read(shard: str, reader: Reader, piece_tokens: int) -> Iterator[Any]:
    """The sizes of the pieces, the words with where each first occurs, and then the pieces."""
    corpus, annotations = reader(shard)
    words = corpus._all_words
    runs = list(runs_of(corpus.offsets, piece_tokens))
    spans = [slice(int(corpus.offsets[run.start]), int(corpus.offsets[run.stop])) for run in runs]
    yield [
        (span.stop - span.start, run.stop - run.start)
        for span, run in zip(spans, runs, strict=True)
    ]
    yield words, np.argsort(first_places(corpus.ids, len(words), corpus.n_tokens))
    for span, run in zip(spans, runs, strict=True):
        of_piece = (annotations[0][span], annotations[1]) if annotations else None
        yield corpus._text[run], of_piece


def _united(shards: list[Ref], tie_order: Callable[[Any], Any] | None) -> list[Any]:
    """All the words, and then the new ids of each shard's."""
    rows: dict[Any, int] = {}
    tables = []
    counts = np.zeros(0, np.int64)
    for words, order in map(ray.get, shards):
        table = np.empty(len(words), np.int32)
        keys = words.keys
        table[order] = [rows.setdefault(keys[word], len(rows)) for word in order.tolist()]
        counts = np.pad(counts, (0, len(rows) - len(counts)))
        counts[table] += words.counts
        tables.append(table)
    keys = list(rows)
    ties = [rows[key] for key in sorted(keys, key=tie_order)] if tie_order else range(len(keys))
    order = np.array(ties, np.int64)[np.argsort(-counts[ties], kind="stable")]
    ranks = np.argsort(order).astype(np.int32)
    ordered = Keys.of([keys[row] for row in order.tolist()], words._keys.tokenizer)
    return [Vocabulary(ordered, counts[order]), *(ranks[table] for table in tables)]
