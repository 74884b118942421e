"""Word2vec on replicas. The driver says who does what, and sees weights only to save them."""

import contextlib
import copy
import functools
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import ray

from vsmcore._model import CHECKPOINT_SECONDS, Supervision
from vsmcore._progress import Progress, interrupts_deferred
from vsmcore.backend.word2vec_job import Tally, Weights
from vsmcore.distributed.balancing import balanced, gains_by_balancing
from vsmcore.distributed.cluster import WorkerPool
from vsmcore.distributed.corpus import SpreadCorpus
from vsmcore.distributed.exchange import STEPS_PER_ROUND, Schedule
from vsmcore.distributed.replicas import Replicas
from vsmcore.text.corpus import encode_files
from vsmcore.text.encoding import Encoded
from vsmcore.text.settings import TextSettings
from vsmcore.words import Word2Vec
from vsmcore.words.learned import Learned
from vsmcore.words.start import InputRows, random_weights
from vsmcore.words.training import NothingKeptError, Run
from vsmcore.words.word2vec import MIN_COUNT_FOR_TEXT


def fit(
    model: Word2Vec,
    shards: list[str],
    text: TextSettings,
    supervision: Supervision,
    pool: WorkerPool,
) -> Word2Vec:
    resumed = model._resumed(supervision)
    reader = functools.partial(_read, text, pool.threads)
    corpus = SpreadCorpus.read(shards, reader, pool, supervision.progress)
    least = model.min_count or MIN_COUNT_FOR_TEXT
    outline = model._corpus_of(corpus.outline()._with_limits(least, None), None)
    input_rows = InputRows.of(outline.vocabulary, model._hashing)
    run = Run(corpus.fingerprint(input_rows.vocabulary), workers=pool.workers)
    if resumed:
        resumed.run.require_same_start(run)
    schedule = Schedule.of(model, input_rows, corpus.n_tokens, pool.workers)
    learned = resumed or Learned(
        model.get_params(), input_rows, run, _first_weights(model, input_rows)
    )
    with contextlib.closing(Replicas(model, corpus, schedule, pool)) as replicas:
        _Training(model, learned, replicas, supervision).finish()
    return model


class _Training:
    """`_saved` is the latest state that the driver holds, and `_run` is where the replicas are."""

    def __init__(
        self, model: Word2Vec, saved: Learned, replicas: Replicas, supervision: Supervision
    ) -> None:
        self._model, self._replicas, self._supervision = model, replicas, supervision
        self._saved, self._run, self._saved_at = saved, copy.deepcopy(saved.run), time.monotonic()
        self._epochs, self._n_tokens = model.epochs, replicas.n_tokens

    def finish(self) -> None:
        previous, total = self._model._learned, self._epochs * self._n_tokens
        bar = Progress(
            "training", total, " words", self._supervision.progress, self._run.tokens_done
        )
        try:
            with bar, contextlib.suppress(StopIteration):
                self._replicas.start(self._saved.weights())
                while len(self._run.history) < self._epochs:
                    with self._surviving_losses():
                        self._next_round(bar)
            self._model._learned = self._saved
        except KeyboardInterrupt:
            if self._run.steps > self._saved.run.steps:
                self._save()
            raise
        except BaseException:
            self._model._learned = previous
            raise

    def _next_round(self, bar: Progress) -> None:
        """A round counts once its tallies are in, and with them the weights if they are wanted."""
        run, clock, supervision = copy.deepcopy(self._run), time.perf_counter(), self._supervision
        tallies = self._replicas.train(range(run.steps, run.steps + STEPS_PER_ROUND))
        total = Tally(*map(sum, zip(*tallies, strict=True)))
        run.add(total, time.perf_counter() - clock)
        run.steps += STEPS_PER_ROUND
        if ends_epoch := run.tokens_done == (len(run.history) + 1) * self._n_tokens:
            run.close_epoch(self._n_tokens)
        if (is_last := len(run.history) == self._epochs) and not run.total_loss:
            raise NothingKeptError
        is_overdue = time.monotonic() - self._saved_at > CHECKPOINT_SECONDS
        is_wanted = is_last or is_overdue or (ends_epoch and supervision.is_watching)
        weights = self._replicas.agreed() if is_wanted else None
        if weights and is_last and gains_by_balancing(self._model):
            weights = balanced(_checked(weights, self._saved))
        with interrupts_deferred():
            self._replicas.settle()
            self._run = run
            if weights:
                self._save(weights)
        bar.advance(total.tokens, f"epoch {min(len(run.history) + 1, self._epochs)}/{self._epochs}")
        if ends_epoch:
            bar.clear()
            supervision.call(self._model, run.history[-1])

    def _save(self, weights: Weights | None = None) -> None:
        weights = weights or self._replicas.settled()
        if weights is not None:
            saved, run = self._saved, copy.deepcopy(self._run)
            self._saved = Learned(saved.settings, saved.input_rows, run, _checked(weights, saved))
        self._model._learned, self._saved_at = self._saved, time.monotonic()
        if self._supervision.checkpoint:
            self._saved.save(self._supervision.checkpoint)

    @contextlib.contextmanager
    def _surviving_losses(self) -> Iterator[None]:
        try:
            yield
        except ray.exceptions.RayError as error:
            self._replicas.count_loss(error, self._run.steps)
            warnings.warn("a worker was lost, so its round is being redone", stacklevel=2)
            if (weights := self._replicas.settled()) is None:
                weights, self._run = self._saved.weights(), copy.deepcopy(self._saved.run)
            self._replicas.start(weights)


def _checked(weights: Weights, like: Learned) -> Weights:
    """Copies, since what is in Ray's store goes when Ray does."""
    copies = Weights(*(None if one is None else np.array(one) for one in vars(weights).values()))
    return Learned(like.settings, like.input_rows, like.run, lambda: copies).weights()


def _first_weights(model: Word2Vec, input_rows: InputRows) -> Weights:
    weights = random_weights(model, input_rows, model.seed)
    return Weights(weights.input[:, : model.dim], weights.output[:, : model.dim], weights.shift)


def _read(text: TextSettings, threads: int, shard: str) -> tuple[Encoded, Any]:
    return encode_files(shard, text, threads, False)[0], None
