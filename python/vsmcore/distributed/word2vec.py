"""Word2vec on replicas. The driver says who does what, and sees weights only to save them."""

import contextlib
import copy
import functools
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import ray

from vsmcore import _storage, _supervisor
from vsmcore._signals import interrupts_deferred
from vsmcore._supervisor import Step, Supervisor
from vsmcore.backend.word2vec_job import Tally, Weights
from vsmcore.distributed.balancing import balanced, gains_by_balancing
from vsmcore.distributed.cluster import WorkerPool
from vsmcore.distributed.corpus import DistributedCorpus
from vsmcore.distributed.exchange import STEPS_PER_ROUND, ExchangeSchedule
from vsmcore.distributed.reading import ShardReader
from vsmcore.distributed.replicas import Replicas
from vsmcore.text import Corpus
from vsmcore.text.keys import Key
from vsmcore.vectors import Vectors
from vsmcore.words import Word2Vec
from vsmcore.words.fitted import FittedWord2Vec, Word2VecState
from vsmcore.words.start import InputRows, frozen_words
from vsmcore.words.training import NothingKeptError, Word2VecEpochs


def fit(
    model: Word2Vec,
    shards: list[str],
    reader: ShardReader,
    supervisor: Supervisor,
    pool: WorkerPool,
    pretrained: Vectors | None,
    frozen: list[Key],
) -> Word2Vec:
    read = functools.partial(_read, reader)
    corpus = DistributedCorpus.read(shards, read, pool, supervisor.progress)
    rows = InputRows.of(model._limited(corpus.without_text()).vocabulary, model._hashing)
    state = Word2VecState(corpus.fingerprint(rows.vocabulary), workers=pool.workers)
    is_frozen = frozen_words(frozen, rows, None if pretrained is None else pretrained._keys)
    fitted = model._resumed(supervisor, state) or model._untrained(rows, state, pretrained)
    fitted.settle()
    schedule = ExchangeSchedule.of(model, rows, corpus.n_tokens, pool.workers, is_frozen)
    with contextlib.closing(Replicas(model, corpus, schedule, pool)) as replicas:
        replicas.start(fitted.weights())
        # Balancing stretches the whole space, which would move it away from the pretrained one.
        balances = pretrained is None and gains_by_balancing(model)
        supervisor.run(
            _ClusterTraining(fitted, replicas, pool, supervisor.needs_each_epoch, balances)
        )
    return model


class _ClusterTraining(Word2VecEpochs):
    """`state` is where the replicas are, and `fitted` the latest copy that the driver holds."""

    def __init__(
        self,
        fitted: FittedWord2Vec,
        replicas: Replicas,
        pool: WorkerPool,
        copies_each_epoch: bool,
        balances: bool,
    ) -> None:
        super().__init__(fitted, f"{pool.workers} workers", replicas.n_tokens)
        self._replicas = replicas
        self._copies_each_epoch = copies_each_epoch
        self._balances = balances
        self._copied_at = time.monotonic()

    def run_epoch(self) -> Iterator[Step]:
        epoch = len(self.history)
        while len(self.history) <= epoch:
            try:
                step = self._run_round()
            except ray.exceptions.RayError as error:
                self._recover_from(error)
            else:
                yield step

    def checkpoint(self) -> _storage.Contents:
        self._catch_up()
        return super().checkpoint()

    def close(self, is_complete: bool) -> None:
        self._catch_up()

    def _run_round(self) -> Step:
        """A round counts once its tallies are in, and with them the weights if they are wanted."""
        state = copy.deepcopy(self.state)
        clock = time.perf_counter()
        tallies = self._replicas.train(range(state.steps, state.steps + STEPS_PER_ROUND))
        total = Tally(*map(sum, zip(*tallies, strict=True)))
        state.add(total, time.perf_counter() - clock)
        state.steps += STEPS_PER_ROUND
        step = Step(total.tokens, state.mean_loss)
        ends_epoch = state.tokens_done == (len(state.history) + 1) * self.tokens_per_epoch
        if ends_epoch:
            state.close_epoch(self.tokens_per_epoch)
        is_last = len(state.history) == self.n_epochs
        if is_last and not state.total_loss:
            raise NothingKeptError
        # If every worker is lost, training goes back to the driver's copy.
        is_overdue = time.monotonic() - self._copied_at > _supervisor.CHECKPOINT_SECONDS
        weights = None
        if is_last or is_overdue or (ends_epoch and self._copies_each_epoch):
            weights = self._checked(self._replicas.agreed())
            if is_last and self._balances:
                weights = balanced(weights)
        with interrupts_deferred():
            self._replicas.settle()
            self.state = state
            if weights:
                self._hold(weights)
        return step

    def _catch_up(self) -> None:
        if self.state.steps > self.fitted.state.steps and (weights := self._replicas.settled()):
            self._hold(self._checked(weights))

    def _hold(self, weights: Weights) -> None:
        self.fitted.source = weights
        self.fitted.state = self.state
        self.fitted.cached_vectors = None
        self._copied_at = time.monotonic()

    def _checked(self, weights: Weights) -> Weights:
        """Copies, since what is in Ray's store goes when Ray does."""
        copies = Weights(
            *(None if table is None else np.array(table) for table in vars(weights).values())
        )
        return replace(self.fitted, source=lambda: copies).weights()

    def _recover_from(self, error: BaseException) -> None:
        self._replicas.count_failure(error, self.state.steps)
        warnings.warn("a worker was lost, so its round is being redone", stacklevel=2)
        if (weights := self._replicas.settled()) is None:
            weights = self.fitted.weights()
            self.state = self.fitted.state
        self._replicas.start(weights)


def _read(reader: ShardReader, shard: str) -> tuple[Corpus, None]:
    return reader.corpus_of(shard), None
