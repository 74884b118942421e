"""The driver's hold on the replicas of word2vec."""

import itertools
import time
from typing import Any

import numpy as np
import ray

from vsmcore._ragged import Ragged
from vsmcore.backend.word2vec_job import Tally, Weights
from vsmcore.distributed.cluster import WorkerPool, own_error_in
from vsmcore.distributed.corpus import Piece, SpreadCorpus
from vsmcore.distributed.exchange import Schedule
from vsmcore.distributed.replica import Replica
from vsmcore.text import Corpus
from vsmcore.words import Word2Vec
from vsmcore.words.rules import LONGEST_WHOLE_SEQUENCE
from vsmcore.words.schedule import at_sentence_starts

MOST_LOSSES = 3  # In one round.
WAIT_SECONDS = 300  # For a node to take the place of a lost one.


class Replicas:
    """Each runs its calls in the order that they were made. Messages go from worker to worker."""

    def __init__(
        self, model: Word2Vec, corpus: SpreadCorpus, schedule: Schedule, pool: WorkerPool
    ) -> None:
        self.n_tokens, self._schedule, self._pool = corpus.n_tokens, schedule, pool
        own = model._changed(threads=pool.threads, device=pool.device)
        self._job = own, ray.put(schedule)
        edges = [corpus.n_tokens * number // pool.workers for number in range(pool.workers + 1)]
        self._shares = [
            pool.task(_share_of)(_pieces_around(corpus.pieces, *span), *span, corpus.words)
            for span in itertools.pairwise(edges)
        ]
        self._actors: list[Any] = [None] * pool.workers
        self._losses: list[int] = []

    def start(self, weights: Weights) -> None:
        """Takes every replica to these weights, with a new worker for each that is missing."""
        kind = ray.remote(**self._pool.resources, scheduling_strategy="SPREAD")(Replica)
        for number, share in enumerate(self._shares):
            self._actors[number] = self._actors[number] or kind.remote(number, *self._job, share)
        shared = ray.put(weights)
        self._starts = [actor.start_from.remote(shared) for actor in self._actors]

    def train(self, steps: range) -> list[Tally]:
        self._wait_for_starts()
        tallies, applied = list[Any](), list[Any]()
        for step in steps:
            n_parts = self._schedule.n_parts(step)
            own, *parts = zip(
                *(one.train.options(num_returns=1 + n_parts).remote(step) for one in self._actors),
                strict=True,
            )
            owners = itertools.islice(itertools.cycle(self._actors), step % len(own), None)
            combined = [next(owners).combine.remote(step, *part) for part in parts]
            tallies += own
            applied += [actor.apply.remote(*combined) for actor in self._actors]
        return ray.get(tallies + applied)[: len(tallies)]  # type: ignore[no-any-return]

    def agreed(self) -> Weights:
        """As the round has left them."""
        return ray.get(self._actors[0].agreed.remote())  # type: ignore[no-any-return]

    def settle(self) -> None:
        for actor in self._actors:
            actor.settle.remote()

    def settled(self) -> Weights | None:
        """As the round began, from any replica that is left. It notes which are not."""
        weights = None
        for number, actor in enumerate(self._actors):
            try:
                ray.get(self._starts[number])
                weights = ray.get(actor.settled.remote(weights is None)) or weights
            except ray.exceptions.RayError:
                ray.kill(actor)
                self._actors[number] = None
        return weights

    def count_loss(self, error: BaseException, step: int) -> None:
        """Raises the error again if another try is of no use."""
        self._losses.append(step)
        if own_error_in(error) or self._losses.count(step) > MOST_LOSSES:
            raise error

    def close(self) -> None:
        for actor in filter(None, self._actors):
            ray.kill(actor)

    def _wait_for_starts(self) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while ray.wait(self._starts, num_returns=len(self._starts), timeout=1)[1]:
            if time.monotonic() > deadline and not self._pool.fits():
                raise self._pool.lacking()
        ray.get(self._starts)


def _pieces_around(pieces: list[Piece], begin: int, end: int) -> list[Piece]:
    return [one for one in pieces if begin - one.n_tokens <= one.first_token <= end]


def _share_of(pieces: list[Piece], begin: int, end: int, words: Any) -> Corpus:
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
