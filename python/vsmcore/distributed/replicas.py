"""The driver's handles to the replicas of word2vec."""

import itertools
import time
from typing import Any

import numpy as np
import ray

from vsmcore._ragged import Ragged
from vsmcore.backend.word2vec_job import Tally, Weights
from vsmcore.distributed.cluster import Ref, WorkerPool, own_error_in
from vsmcore.distributed.corpus import DistributedCorpus, Piece
from vsmcore.distributed.exchange import ExchangeSchedule
from vsmcore.distributed.replica import Replica
from vsmcore.text import Corpus, Vocabulary
from vsmcore.words import Word2Vec
from vsmcore.words.schedule import at_sentence_starts
from vsmcore.words.spec import LONGEST_WHOLE_SEQUENCE

MOST_FAILURES = 3  # In one round.
WAIT_SECONDS = 300  # For a node to take the place of a lost one.


class Replicas:
    """Each runs its calls in the order that they were made. Messages go from worker to worker."""

    def __init__(
        self,
        model: Word2Vec,
        corpus: DistributedCorpus,
        schedule: ExchangeSchedule,
        pool: WorkerPool,
    ) -> None:
        self.n_tokens = corpus.n_tokens
        self._schedule = schedule
        self._pool = pool
        on_worker = model._changed(threads=pool.threads, device=pool.device)
        self._job = on_worker, ray.put(schedule)
        edges = [corpus.n_tokens * number // pool.workers for number in range(pool.workers + 1)]
        self._shares = [
            pool.task(_share_of)(_pieces_around(corpus.pieces, *span), *span, corpus.words)
            for span in itertools.pairwise(edges)
        ]
        self._actors: list[Any] = [None] * pool.workers
        self._failures: list[int] = []

    def start(self, weights: Weights) -> None:
        """Takes every replica to these weights, with a new worker for each that is missing."""
        kind = ray.remote(**self._pool.resources, scheduling_strategy="SPREAD")(Replica)
        for number, share in enumerate(self._shares):
            self._actors[number] = self._actors[number] or kind.remote(number, *self._job, share)
        shared = ray.put(weights)
        self._starts = [actor.start_from.remote(shared) for actor in self._actors]

    def train(self, steps: range) -> list[Tally]:
        self._wait_for_starts()
        tallies: list[Ref] = []
        applied: list[Ref] = []
        for step in steps:
            n_parts = self._schedule.n_parts(step)
            results = [
                actor.train.options(num_returns=1 + n_parts).remote(step) for actor in self._actors
            ]
            step_tallies, *parts = zip(*results, strict=True)
            owners = itertools.islice(itertools.cycle(self._actors), step % len(results), None)
            combined = [next(owners).combine.remote(step, *part) for part in parts]
            tallies += step_tallies
            applied += [actor.apply.remote(*combined) for actor in self._actors]
        return ray.get(tallies + applied)[: len(tallies)]  # type: ignore[no-any-return]

    def agreed(self) -> Weights:
        """The weights as the round has left them."""
        return ray.get(self._actors[0].agreed.remote())  # type: ignore[no-any-return]

    def settle(self) -> None:
        for actor in self._actors:
            actor.settle.remote()

    def settled(self) -> Weights | None:
        """The weights as the round began, from any surviving replica. Lost ones are forgotten."""
        weights = None
        for number, actor in enumerate(self._actors):
            try:
                ray.get(self._starts[number])
                weights = ray.get(actor.settled.remote(weights is None)) or weights
            except ray.exceptions.RayError:
                ray.kill(actor)
                self._actors[number] = None
        return weights

    def count_failure(self, error: BaseException, step: int) -> None:
        """Raises the error again if another attempt would not help."""
        self._failures.append(step)
        if own_error_in(error) or self._failures.count(step) > MOST_FAILURES:
            raise error

    def close(self) -> None:
        for actor in filter(None, self._actors):
            ray.kill(actor)

    def _wait_for_starts(self) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while ray.wait(self._starts, num_returns=len(self._starts), timeout=1)[1]:
            if time.monotonic() > deadline and not self._pool.fits():
                raise self._pool.shortage_error()
        ray.get(self._starts)


def _pieces_around(pieces: list[Piece], begin: int, end: int) -> list[Piece]:
    return [piece for piece in pieces if begin - piece.n_tokens <= piece.first_token <= end]


def _share_of(pieces: list[Piece], begin: int, end: int, words: Vocabulary) -> Corpus:
    """The tokens from about `begin` to about `end`. Two shares move their common edge alike."""
    parts = []
    for piece in pieces:
        text, _ = piece.fetched()
        edges = np.clip([begin - piece.first_token, end - piece.first_token], 0, piece.n_tokens)
        first, last = at_sentence_starts(edges, text.offsets, LONGEST_WHOLE_SEQUENCE)
        parts.append(
            Ragged(text.ids[first:last], np.unique(text.offsets.clip(first, last)) - first)
        )
    return Corpus(Ragged.concatenate(parts), words)
