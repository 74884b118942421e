"""Replicas that exchange their changes in this process, with no cluster."""

import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_sentences
from vsmcore._ragged import Ragged
from vsmcore.distributed.exchange import ExchangeSchedule
from vsmcore.distributed.replica import Replica
from vsmcore.words.fitted import Word2VecState
from vsmcore.words.start import InputRows

CORPUS = vsm.Corpus.from_tokens(topic_sentences(3000))
DIM = 12  # Rows are padded, so the two vectors of an output row do not touch.


def train_replicas(model, n_replicas, is_frozen=None):
    """Returns the weights at the start, each replica's at the end, and the last epoch's loss."""
    rows = InputRows.of(CORPUS.vocabulary, None)
    schedule = ExchangeSchedule.of(model, rows, CORPUS.n_tokens, n_replicas, is_frozen)
    start = model._untrained(rows, Word2VecState("")).weights()
    replicas = []
    for number, ids in enumerate(np.split(CORPUS.ids, n_replicas)):
        share = Ragged(ids, CORPUS.offsets[: len(CORPUS) // n_replicas + 1])
        replicas.append(Replica(number, model, schedule, vsm.Corpus(share, CORPUS.vocabulary)))
        replicas[-1].start_from(start)
    tallies = []
    for step in range(model.epochs * schedule.steps_per_epoch):
        step_tallies, *parts = zip(*(replica.train(step) for replica in replicas), strict=True)
        tallies += step_tallies
        combined = [replicas[0].combine(step, *part) for part in parts]
        for replica in replicas:
            replica.apply(*combined)
    last = tallies[-n_replicas * schedule.steps_per_epoch :]
    loss = sum(tally.loss for tally in last) / sum(tally.predictions for tally in last)
    return start, [replica.agreed() for replica in replicas], loss


@pytest.mark.parametrize("loss", ["ns", "nce", "hs", "hs+ns"])
@pytest.mark.parametrize(
    ("architecture", "combine"), [("skipgram", "mean"), ("cbow", "mean"), ("cbow", "sum")]
)
def test_replicas_agree_and_learn_what_one_machine_does(architecture, combine, loss):
    model = vsm.Word2Vec(
        architecture=architecture, combine=combine, loss=loss, dim=DIM, threads=1, device="cpu"
    )
    _, (first, *others), last_loss = train_replicas(model, 4)
    for other in others:
        np.testing.assert_equal(vars(other), vars(first))
    local = model.fit(CORPUS)._fitted.weights()
    assert last_loss == pytest.approx(model.history[-1].loss, rel=0.05)
    sizes = [np.linalg.norm(one.output_vectors(DIM), axis=(0, 2)) for one in (first, local)]
    np.testing.assert_allclose(*sizes, rtol=0.3)


def test_frozen_words_stay_as_they_start():
    is_frozen = np.arange(len(CORPUS.vocabulary)) % 2 == 0
    model = vsm.Word2Vec(dim=DIM, epochs=1, threads=1, device="cpu")
    start, (end, _), _ = train_replicas(model, 2, is_frozen)
    np.testing.assert_array_equal((end.input == start.input).all(axis=1), is_frozen)
